package result

// Effect is what one change in a variable does, on the scale that people report.
type Effect struct {
	// Parameter is "mu", or the one that a submodel describes.
	Parameter string
	Variable  string
	// Per is "unit", "sd" or "doubling" for a number, and "level" for a factor.
	Per string
	// Level is a factor's, which is compared with the baseline.
	Level string
	// Measure names the scale, such as "difference" or "odds ratio".
	Measure string
	// At lists the values at which the effect holds. It is empty if it holds everywhere.
	At       string
	Sentence string
	// Estimate is the posterior median or the maximum; Lower and Upper bound the 95% interval.
	Estimate, Lower, Upper float64
}

var (
	effectTexts   = []string{"parameter", "variable", "per", "level", "measure", "at", "sentence"}
	effectNumbers = []string{"estimate", "lower", "upper"}
)

func (e *Effect) fields() ([]*string, []*float64) {
	return []*string{&e.Parameter, &e.Variable, &e.Per, &e.Level, &e.Measure, &e.At, &e.Sentence}, []*float64{&e.Estimate, &e.Lower, &e.Upper}
}

// EffectsTable lays effects out as the effects table.
func EffectsTable(effects []Effect) Table {
	t := Table{Rows: len(effects)}
	for _, name := range effectTexts {
		t.Columns = append(t.Columns, Column{Name: name, Strings: make([]string, t.Rows)})
	}
	for _, name := range effectNumbers {
		t.Columns = append(t.Columns, Column{Name: name, Floats: make([]float64, t.Rows)})
	}
	for i := range effects {
		texts, numbers := effects[i].fields()
		for k, text := range texts {
			t.Columns[k].Strings[i] = *text
		}
		for k, number := range numbers {
			t.Columns[len(texts)+k].Floats[i] = *number
		}
	}
	return t
}

// EffectsOf reads an effects table back.
func EffectsOf(t Table) []Effect {
	effects := make([]Effect, t.Rows)
	for i := range effects {
		texts, numbers := effects[i].fields()
		for k, text := range texts {
			*text = t.Column(effectTexts[k]).Strings[i]
		}
		for k, number := range numbers {
			*number = t.Column(effectNumbers[k]).Floats[i]
		}
	}
	return effects
}
