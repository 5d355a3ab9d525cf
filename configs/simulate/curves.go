package main

import "math"

var curves = []dataset{
	{"uptake", "nitrate,uptake", func(s *sheet) {
		for _, nitrate := range []float64{0.5, 1, 2, 4, 8, 16, 32, 64} {
			for range 4 {
				s.row(nitrate, s.normal(12*nitrate/(5+nitrate), 0.5))
			}
		}
	}},
	{"perch", "age,length", func(s *sheet) {
		for range 70 {
			age := float64(1 + s.IntN(12))
			s.row(age, 38*(1-math.Exp(-0.28*(age+0.4)))*math.Exp(s.normal(0, 0.07)))
		}
	}},
	{"elk", "year,count", func(s *sheet) { ricker(s, nil) }},
	{"elk-gaps", "year,count", func(s *sheet) { ricker(s, map[int]bool{1985: true, 1997: true, 2009: true, 2010: true}) }},
	{"wings", "wing", func(s *sheet) {
		for range 12 {
			s.row(math.Round(s.normal(66, 3)))
		}
	}},
}

func ricker(s *sheet, missed map[int]bool) {
	count := 120.0
	for year := 1985; year < 2025; year++ {
		if missed[year] {
			s.row(year, "NA")
		} else {
			s.row(year, int(count))
		}
		count *= math.Exp(s.normal(0.35*(1-count/1000), 0.08))
	}
}
