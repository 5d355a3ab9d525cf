package main

import "math"

var options = []dataset{
	{"germination", "chilling,sown,germinated", func(s *sheet) {
		for i := range 36 {
			weeks, sown := i%9, 20+s.IntN(11)
			s.row(weeks, sown, s.binomial(sown, logistic(-2+0.5*float64(weeks))))
		}
	}},
	{"ticks", "body_mass,sex,ticks", func(s *sheet) {
		for range 160 {
			mass := s.uniform(14, 34)
			sex, male := s.either("female", "male")
			s.row(mass, sex, s.poisson(s.gamma(math.Exp(0.06*mass+0.5*male), 1.3)))
		}
	}},
	{"streams", "air_temp,water_temp", func(s *sheet) {
		for range 100 {
			air := s.uniform(4, 28)
			s.row(air, 3+0.6*air+s.normal(0, 0.7)/math.Sqrt(s.gamma(1, 1.5)))
		}
	}},
	{"reef", "depth,coral,urchins,snappers,catch,algae", func(s *sheet) {
		for range 250 {
			depth, coral := s.uniform(2, 25), s.uniform(0.05, 0.8)
			urchins := s.binomial(1, 0.7) * s.poisson(math.Exp(2.4-0.06*depth))
			snappers := s.binomial(1, 0.7) * s.poisson(s.gamma(math.Exp(1.6+1.5*coral), 3))
			catch := float64(s.binomial(1, logistic(2.5-0.13*depth))) * s.gamma(math.Exp(0.5+1.4*coral), 4)
			algae := s.beta(logistic(0.8-0.1*depth), 10)
			if s.chance(0.15) {
				algae = float64(s.binomial(1, 0.25))
			}
			s.row(depth, coral, urchins, snappers, catch, algae)
		}
	}},
	{"dieback", "drought,crown", func(s *sheet) {
		for range 180 {
			drought := s.uniform(0, 4)
			u := s.Float64()
			stress := 0.9*drought + math.Log(u/(1-u))
			s.row(drought, []string{"healthy", "thinning", "dying", "dead"}[min(max(int(math.Ceil((stress-0.5)/1.4)), 0), 3)])
		}
	}},
	{"plankton", "day,temperature,depth,chlorophyll", func(s *sheet) {
		for range 200 {
			day, temp, depth := 1+s.IntN(365), s.uniform(4, 24), s.uniform(1, 60)
			season := 2 * math.Pi * float64(day) / 365
			warmth, layer := (temp-15)/10, (depth-20)/15
			level := 0.7*math.Sin(season) + 0.3*math.Cos(2*season) - warmth*warmth + math.Exp(-layer*layer)
			s.row(day, temp, depth, math.Exp(s.normal(level, 0.25)))
		}
	}},
	{"clutches", "habitat,eggs,nests", func(s *sheet) {
		for i, habitat := range []string{"park", "wood"} {
			var nests [30]int
			for range 300 {
				nests[s.poisson(3.2+float64(i))]++
			}
			for eggs, count := range nests {
				if count > 0 {
					s.row(habitat, eggs, count)
				}
			}
		}
	}},
	{"warming", "study,degrees,log_ratio,se", func(s *sheet) {
		for study := range 24 {
			degrees, se := s.uniform(0.5, 5), s.uniform(0.04, 0.2)
			s.row(label("W", study), degrees, s.normal(0.02+0.06*degrees, se), se)
		}
	}},
	{"collars", "condition,days,fate", func(s *sheet) {
		for range 120 {
			condition := s.uniform(1, 5)
			if days := math.Ceil(math.Exp(s.normal(4.3+0.4*condition, 0.7))); days < 365 {
				s.row(condition, days, "died")
			} else {
				s.row(condition, 365, "alive")
			}
		}
	}},
	{"ring-widths", "rainfall,width", func(s *sheet) {
		for range 120 {
			rain := s.uniform(300, 1100)
			s.row(rain, s.normal(1+0.002*rain, math.Exp(-2.6+0.0018*rain)))
		}
	}},
}
