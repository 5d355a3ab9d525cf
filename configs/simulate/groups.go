package main

import "math"

var groups = []dataset{
	{"chicks", "nest,age,mass", func(s *sheet) {
		for nest := range 20 {
			start := s.normal(0, 1.2)
			growth := s.normal(0.1*start, 0.15)
			for age := 2.0; age <= 12; age += 2 {
				s.row(label("N", nest), age, s.normal(4+start+(1.3+growth)*age, 0.6))
			}
		}
	}},
	{"seedlings", "site,plot,light,seedlings", func(s *sheet) {
		for site, siteEffect := range s.normals(12, 0.5) {
			for plot, plotEffect := range s.normals(4, 0.35) {
				for range 4 {
					light := s.uniform(2, 40)
					s.row(label("S", site), plot+1, light, s.poisson(math.Exp(1.2+0.03*light+siteEffect+plotEffect)))
				}
			}
		}
	}},
	{"skylarks", "route,year,cereal,count", func(s *sheet) {
		years := s.normals(12, 0.25)
		for route, routeEffect := range s.normals(18, 0.5) {
			for year, yearEffect := range years {
				cereal := s.uniform(0.05, 0.9)
				s.row(label("R", route), 2012+year, cereal, s.poisson(math.Exp(1.6+0.9*cereal+routeEffect+yearEffect)))
			}
		}
	}},
	{"daphnia", "site,dose,exposed,dead", func(s *sheet) {
		for site, tolerance := range s.normals(10, 0.4) {
			for _, dose := range []float64{0.5, 1, 2, 4, 8, 16} {
				s.row(label("L", site), dose, 20, s.binomial(20, logistic(2*(math.Log(dose)-1-tolerance))))
			}
		}
	}},
}
