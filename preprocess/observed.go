package preprocess

import "metrofit/internal/table"

// Observed returns by name the values of the inputs, lags included, in the rows of the design
// that the plan learned from this table.
func (p *Plan) Observed(t *table.Table) map[string]*table.Column {
	compiled, _ := p.compile(Options{})
	f := newFrame(compiled, &Plan{}, t, forFitting)
	f.clock = p.Clock
	f.chooseRows(p.Recipe.Series)
	columns := map[string]*table.Column{}
	for _, u := range f.uses {
		if v := p.Variable(u.String()); v != nil && v.Input && columns[v.Name] == nil && !f.failed() {
			columns[v.Name] = f.gather(u.leaf)
		}
	}
	return columns
}
