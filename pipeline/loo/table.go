package loo

import "metrofit/output/result"

var numberColumns = []string{"elpd_loo", "pareto_k", "lpd", "response", "weight"}

func (s *Scores) numbers() []*[]float64 {
	return []*[]float64{&s.ELPD, &s.ParetoK, &s.LPD, &s.Response, &s.Weight}
}

// Table lays the scores out as the loo table.
func (s *Scores) Table() result.Table {
	t := result.Table{Rows: len(s.Row), Columns: []result.Column{{Name: ".row", Ints: s.Row}}}
	for i, values := range s.numbers() {
		t.Columns = append(t.Columns, result.Column{Name: numberColumns[i], Floats: *values})
	}
	t.Columns = append(t.Columns, result.Column{Name: "measure", Strings: s.Measure})
	return t
}

// ScoresOf reads a loo table back. It counts from the end, since a group's columns come first and may have any name.
func ScoresOf(t result.Table) *Scores {
	own := t.Columns[len(t.Columns)-len(numberColumns)-2:]
	s := &Scores{Row: own[0].Ints, Measure: own[len(own)-1].Strings}
	for i, values := range s.numbers() {
		*values = own[1+i].Floats
	}
	return s
}
