package main

import "math"

var coreFamilies = []dataset{
	{"toads", "pond,uvb,depth,habitat,hours,count", func(s *sheet) {
		for i := range 120 {
			uvb, depth, hours := s.uniform(0.2, 1.8), s.uniform(20, 150), 1+s.IntN(4)
			habitat, meadow := s.either("forest", "meadow")
			s.row(label("P", i), uvb, depth, habitat, hours, s.poisson(float64(hours)*math.Exp(2-1.6*uvb+0.006*depth+0.4*meadow)))
		}
	}},
	{"budburst", "spring_temp,elevation,day", func(s *sheet) {
		for range 80 {
			temp, elevation := s.uniform(4, 12), s.uniform(200, 1400)
			s.row(temp, elevation, math.Round(s.normal(140-3.5*temp+0.012*elevation, 4)))
		}
	}},
	{"lizards", "area,distance,rats,present", func(s *sheet) {
		for range 150 {
			area, distance := rounded(math.Exp(s.normal(2, 1.2)), 3), s.uniform(0.5, 30)
			rats, infested := s.either("absent", "present")
			s.row(area, distance, rats, s.binomial(1, logistic(-0.5+1.1*math.Log(area)-0.07*distance-1.2*infested)))
		}
	}},
	{"lichen", "stand_age,grazing,cover", func(s *sheet) {
		for range 90 {
			age := math.Round(s.uniform(10, 200))
			grazing, open := s.either("fenced", "open")
			s.row(age, grazing, s.beta(logistic(-1.5+0.012*age-0.8*open), 18))
		}
	}},
	{"trout", "length,lake,mass", func(s *sheet) {
		for range 100 {
			length := s.uniform(12, 55)
			lake, shallow := s.either("deep", "shallow")
			s.row(length, lake, math.Exp(s.normal(-4.6+3.02*math.Log(length)+0.08*shallow, 0.11)))
		}
	}},
	{"biomass", "rainfall,nitrogen,biomass", func(s *sheet) {
		for range 100 {
			rain, nitrogen := s.uniform(250, 900), s.uniform(0, 10)
			s.row(rain, nitrogen, s.gamma(math.Exp(4.2+0.0015*rain+0.02*nitrogen+0.0001*rain*nitrogen), 12))
		}
	}},
	{"respiration", "soil_temp,flux", func(s *sheet) {
		for range 80 {
			temp := s.uniform(2, 26)
			mean := math.Exp(0.2 + 0.07*temp)
			s.row(temp, s.gamma(mean, mean*mean/0.25))
		}
	}},
}
