package preprocess

import (
	"math"
	"slices"

	"metrofit/internal/expr"
	"metrofit/internal/problem"
	"metrofit/internal/symbolic"
	"metrofit/internal/table"
	"metrofit/internal/work"
	"metrofit/preprocess/design"
)

// frame is the state of one pass from a table to a design. Learning and applying a plan
// take the same path; only learning writes to the plan.
type frame struct {
	program  *program
	plan     *Plan
	learning bool
	// surveying looks over a whole batch for its levels, and leaves the faults of rows to their own groups.
	surveying bool
	table     *table.Table
	// uses are those of the program that this pass needs.
	uses     []use
	problems problem.List

	// columns hold size rows: the table's, followed by the steps that were added to it.
	columns map[string]*table.Column
	size    int
	fates   []fate
	line    *timeline
	clock   *Clock
	// gapOf indexes gaps by row, with -1 for no gap. It is nil if there can be none.
	gapOf []int32
	gaps  []design.Gap

	view
	// levels are fixed by the plan or the batch, or else learned on first sight.
	levels, sharedLevels map[string]*levelSet
	// chosen overrides whole variables; see Plan.At.
	chosen map[string]*table.Column
	values []values
	// ones is the column of every intercept, and cells counts the numbers that the design holds.
	ones  []float64
	cells int
}

// view is the rows in focus, and the columns taken for them so far.
type view struct {
	rows []int32
	// frequencies weigh the rows in statistics, or are nil.
	frequencies []float64
	statistics  map[string]float64
	taken       map[leaf]*table.Column
	slots       map[leaf]symbolic.Node
	data        [][]float64
	lagSlots    map[int]symbolic.Node
	lags        []design.Lag
}

func newFrame(p *program, plan *Plan, t *table.Table, roles role) *frame {
	f := &frame{program: p, plan: plan, table: t, size: t.Rows, learning: roles == forFitting,
		columns: map[string]*table.Column{}, levels: map[string]*levelSet{}}
	f.uses = slices.DeleteFunc(slices.Clone(p.uses), func(u use) bool { return u.role&roles == 0 })
	return f
}

func (f *frame) refuse(at key, fault error) {
	f.problems = append(f.problems, placed(fault, f.program.place(at))...)
}

func (f *frame) refuseRow(row int32, fault problem.Problem) {
	fault.Place = problem.Place{File: f.table.Source}
	if int(row) < f.table.Rows && f.chosen == nil {
		fault.Place = f.table.Place(int(row))
	}
	f.problems = append(f.problems, fault)
}

func (f *frame) refuseData(fault problem.Problem) { f.refuseRow(math.MaxInt32, fault) }

func (f *frame) failed() bool { return len(f.problems) > 0 }

// bind finds the table's column for every use.
func (f *frame) bind() {
	for _, c := range f.table.Columns {
		f.columns[c.Name] = c
	}
	used := make(map[string]*table.Column, len(f.uses))
	for _, u := range f.uses {
		c := f.columns[u.column]
		switch {
		case u.column == f.program.responseName && f.program.computedResponse():
		case c != nil:
			used[u.column] = c
		case !f.learning && f.program.mayLack(u):
			used[u.column] = f.blank(u.column)
		case f.learning && slices.Equal(u.at, meanKey):
			remedy := "give it a prior in model.priors"
			if nearest, ok := problem.Nearest(u.column, slices.Concat(f.table.Header, f.program.Priors)); ok {
				remedy += `, or did you mean "` + nearest + `"?`
			}
			f.refuse(u.at, problem.New("%s in the mean is neither a column of %s nor has a prior", u.column, f.table.Source).Fix("%s", remedy))
		default:
			f.refuseColumn(u.at, u.column)
		}
	}
	f.columns = used
}

// blank stands in for a response that new data lack.
func (f *frame) blank(name string) *table.Column {
	if f.plan.Columns[name] == Factor {
		return &table.Column{Name: name, Kind: table.Text, Codes: slices.Repeat([]int32{-1}, f.size)}
	}
	return &table.Column{Name: name, Numbers: slices.Repeat([]float64{math.NaN()}, f.size)}
}

func (f *frame) refuseColumn(at key, name string) {
	f.refuse(at, problem.New("%s has no column %q", f.table.Source, name).Fix("%s", problem.Suggest(name, f.table.Header)))
}

// focus starts afresh on some rows, which must be in rising order.
func (f *frame) focus(rows []int32) {
	f.view = view{rows: rows, statistics: map[string]float64{}, taken: map[leaf]*table.Column{}, slots: map[leaf]symbolic.Node{}}
}

// each runs jobs that each pass over the rows, in parallel where that pays.
func (f *frame) each(jobs int, job func(i int)) {
	work.EachIf(f.size > 10_000, jobs, job)
}

// take returns a leaf for the rows in focus. With no row left out, it is the table's own column.
func (f *frame) take(l leaf) *table.Column {
	if f.taken[l] == nil {
		f.taken[l] = f.gather(l)
	}
	return f.taken[l]
}

func (f *frame) gather(l leaf) *table.Column {
	whole := f.columns[l.column]
	if l.shift == 0 && len(f.rows) == f.size {
		return whole
	}
	rows := f.rows
	if l.shift > 0 {
		rows = pick(f.line.back[l.shift], rows, -1)
	}
	column := *whole
	column.Numbers, column.Codes = pick(whole.Numbers, rows, math.NaN()), pick(whole.Codes, rows, -1)
	return &column
}

// pick copies the values at some rows, with absent for a negative row.
func pick[T any](values []T, rows []int32, absent T) []T {
	if values == nil {
		return nil
	}
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = absent
		if row >= 0 {
			picked[i] = values[row]
		}
	}
	return picked
}

// keep makes a column available to expressions.
func (f *frame) keep(column []float64) symbolic.Node {
	f.data = append(f.data, column)
	return symbolic.Data(len(f.data) - 1)
}

func (f *frame) evaluate(node symbolic.Node) []float64 {
	return symbolic.Evaluate(node, f.data, len(f.rows))
}

// compute evaluates an expression on the rows in focus, with guesses for any gaps. It returns nil after a problem.
func (f *frame) compute(e expression) []float64 {
	if e.Node == nil {
		return nil
	}
	node, err := lowering{frame: f}.lower(e.Node)
	if err != nil {
		f.refuse(e.at, err)
		return nil
	}
	return f.evaluate(node)
}

// unsettled returns the true form of an expression that depends on a gap, and otherwise no expression.
func (f *frame) unsettled(node *expr.Node) symbolic.Node {
	if len(f.gaps) > 0 {
		if live, err := (lowering{frame: f, live: true}).lower(node); err == nil && live.Uses()&symbolic.RowInput != 0 {
			return live
		}
	}
	return symbolic.Node{}
}

// categories returns an expression as a column of any kind. It returns nil after a problem.
func (f *frame) categories(e expression) *table.Column {
	if l, ok := f.program.leafOf(e.Node, 0); ok {
		return f.take(l)
	}
	values := f.compute(e)
	if values == nil || !f.checkFinite(e.Node, values) {
		return nil
	}
	column := &table.Column{Numbers: values}
	if isComparison(bare(e.Node)) {
		column.Kind = table.Logical
	}
	return column
}
