package result

// Summary describes one variable on the original scale. What is undefined is NaN.
type Summary struct {
	Variable                         string
	Mean, SD, Median, Lower, Upper   float64
	PPositive                        float64
	MCSEMean, Rhat, ESSBulk, ESSTail float64
}

var summaryColumns = []string{"mean", "sd", "median", "lower", "upper", "p_positive", "mcse_mean", "rhat", "ess_bulk", "ess_tail"}

func (s *Summary) numbers() []*float64 {
	return []*float64{&s.Mean, &s.SD, &s.Median, &s.Lower, &s.Upper, &s.PPositive, &s.MCSEMean, &s.Rhat, &s.ESSBulk, &s.ESSTail}
}

// SummaryTable lays summaries out as the summary table.
func SummaryTable(summaries []Summary) Table {
	names := make([]string, len(summaries))
	t := Table{Rows: len(summaries), Columns: []Column{{Name: "variable", Strings: names}}}
	for _, name := range summaryColumns {
		t.Columns = append(t.Columns, Column{Name: name, Floats: make([]float64, len(summaries))})
	}
	for i := range summaries {
		names[i] = summaries[i].Variable
		for k, number := range summaries[i].numbers() {
			t.Columns[1+k].Floats[i] = *number
		}
	}
	return t
}

// SummariesOf reads a summary table back.
func SummariesOf(t Table) []Summary {
	summaries := make([]Summary, t.Rows)
	for i := range summaries {
		summaries[i].Variable = t.Column("variable").Strings[i]
		for k, number := range summaries[i].numbers() {
			*number = t.Column(summaryColumns[k]).Floats[i]
		}
	}
	return summaries
}

// DrawsTable puts the columns that number the draws before the variables, which hold chain after chain.
func DrawsTable(chains, draws int, variables []Column) Table {
	total := chains * draws
	chain, iteration, draw := make([]int32, total), make([]int32, total), make([]int32, total)
	for i := range total {
		chain[i], iteration[i], draw[i] = int32(i/draws+1), int32(i%draws+1), int32(i+1)
	}
	numbering := []Column{{Name: ".chain", Ints: chain}, {Name: ".iteration", Ints: iteration}, {Name: ".draw", Ints: draw}}
	return Table{Rows: total, Columns: append(numbering, variables...)}
}
