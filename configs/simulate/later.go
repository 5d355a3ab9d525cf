package main

import (
	"math"
)

// later has the data of the examples that predict and compare.
var later = []dataset{
	{"curlews", "moor,year,heather,hours,pairs", func(s *sheet) {
		for moor, effect := range s.normals(curlewMoors, 0.4) {
			for year := range curlewYears {
				if hours := 2 + s.IntN(4); s.chance(0.75) {
					mean := float64(hours) * math.Exp(0.2+0.8*heather(moor)-0.07*float64(year)+effect)
					s.row(label("M", moor), 2016+year, heather(moor), hours, s.poisson(mean))
				}
			}
		}
	}},
	{"curlews-all-moors", "moor,year,heather,hours", func(s *sheet) {
		for moor := range curlewMoors + 2 {
			for year := range curlewYears {
				s.row(label("M", moor), 2016+year, heather(moor), 4)
			}
		}
	}},
	{"mayflies", "flow,silt,larvae", func(s *sheet) {
		for range 150 {
			flow, patchiness := s.uniform(0.1, 1.5), s.gamma(1, 4)
			s.row(flow, s.uniform(0, 1), s.poisson(patchiness*math.Exp(0.8+0.9*flow)))
		}
	}},
}

const curlewMoors, curlewYears = 14, 8

func heather(moor int) float64 { return float64(1+moor*5%9) / 10 }
