package preprocess

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"metrofit/internal/problem"
	"metrofit/internal/table"
)

// maxAddedSteps limits the steps without a row that are estimated or simulated.
const maxAddedSteps = 100_000

// timeline places every row in a series and at a step.
type timeline struct {
	// series is -1 for a row whose time or series is missing.
	series []int32
	step   []int64
	runs   []run
	// order lists the placed rows by series and step.
	order []int32
	// back gives, by shift, each row's predecessor, or -1 if that step has no row.
	back map[int][]int32
	// reach is the longest shift.
	reach int
	// past holds the added rows that come from the plan's history.
	past map[int32]Step
}

// run is one series.
type run struct {
	Series
	// sample is a row that has its labels, and start the earliest step that any row has.
	sample int32
	start  int64
}

// buildTimeline places the table's rows, and adds the steps that it lacks and the model needs.
func (f *frame) buildTimeline(seriesColumns []string) {
	line := &timeline{back: map[int][]int32{}, past: map[int32]Step{}}
	for _, u := range f.uses {
		if u.shift > 0 {
			line.back[u.shift], line.reach = nil, max(line.reach, u.shift)
		}
	}
	if line.reach == 0 {
		return
	}
	f.line = line
	f.placeInSeries(seriesColumns)
	if f.placeInTime(); f.failed() {
		return
	}
	f.recallHistory()
	line.sort()
	if !f.surveying {
		f.checkRepeats()
	}
	if f.estimating() && !f.failed() && !f.surveying {
		f.addAbsentSteps()
	}
	f.size = len(line.step)
	line.link()
}

func (f *frame) placeInSeries(names []string) {
	line := f.line
	var keys labelled
	if len(names) == 0 {
		keys = labelled{labels: []string{""}, codes: make([]int32, f.size)}
	}
	for i, name := range names {
		if next := distinct(f.columns[name]); i == 0 {
			keys = next
		} else {
			keys = combine(keys, next)
		}
	}
	line.series, line.runs = keys.codes, make([]run, len(keys.labels))
	history := map[string]Series{}
	for _, series := range f.plan.History {
		history[strings.Join(series.Labels, separator)] = series
	}
	for i, label := range keys.labels {
		series, known := history[label]
		if !known {
			series = Series{First: math.MaxInt64, Last: -1, Labels: strings.Split(label, separator)[:len(names)]}
		}
		line.runs[i] = run{Series: series, start: math.MaxInt64}
	}
}

func (f *frame) placeInTime() {
	line, times := f.line, f.columns[f.program.Time]
	if times != nil && times.Kind == table.Text {
		f.refuse(timeKey, problem.New("%s holds text, which has no steps", times.Name).Fix("name a column of whole numbers or dates"))
		return
	}
	if times != nil && f.clock == nil {
		f.clock = learnClock(times)
	}
	line.step = make([]int64, f.size)
	for row, series := range line.series {
		switch {
		case times == nil && series < 0:
			f.refuseRow(int32(row), problem.New("the row has no series, so the steps after it cannot be counted").Fix("fill it in, or set data.time"))
			return
		case times == nil:
			line.runs[series].Last++
			line.step[row] = line.runs[series].Last
		case series < 0 || times.Missing(row):
			line.series[row] = -1
			continue
		default:
			var whole bool
			if line.step[row], whole = f.clock.step(times.Numbers[row]); !whole {
				f.refuseRow(int32(row), problem.New("%s is %s, which is not a whole number of steps of 1 %s from the others",
					times.Name, times.Label(row), cmp.Or(f.clock.Unit, "unit")).Fix("use a column that counts the steps"))
				return
			}
		}
		r := &line.runs[series]
		r.sample, r.start, r.First = int32(row), min(r.start, line.step[row]), min(r.First, line.step[row])
	}
}

func (t *timeline) add(series int32, step int64) int32 {
	t.series, t.step = append(t.series, series), append(t.step, step)
	return int32(len(t.step) - 1)
}

// recallHistory adds the stored steps that come before each series of the new data.
func (f *frame) recallHistory() {
	for i := range f.line.runs {
		r := &f.line.runs[i]
		for _, step := range slices.Backward(r.Steps) {
			if step.Step < r.start {
				r.start = step.Step
				f.line.past[f.line.add(int32(i), step.Step)] = step
			}
		}
	}
}

func (t *timeline) sort() {
	t.order = slices.DeleteFunc(table.AllRows(len(t.step)), func(row int32) bool { return t.series[row] < 0 })
	slices.SortFunc(t.order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(t.series[a], t.series[b]), cmp.Compare(t.step[a], t.step[b]), cmp.Compare(a, b))
	})
}

// neighbours calls visit for each two rows that follow each other in a series, until it returns false.
func (t *timeline) neighbours(visit func(earlier, later int32) bool) {
	for i := 1; i < len(t.order); i++ {
		if earlier, later := t.order[i-1], t.order[i]; t.series[earlier] == t.series[later] && !visit(earlier, later) {
			return
		}
	}
}

func (f *frame) checkRepeats() {
	f.line.neighbours(func(earlier, later int32) bool {
		if f.line.step[earlier] == f.line.step[later] {
			f.refuseRow(later, problem.New("%s is repeated from %s, so lag() has no single step to look back to", f.moment(later), f.table.Place(int(earlier))).
				Fix("name the columns that tell the series apart in data.series, or remove a row"))
		}
		return !f.failed()
	})
}

func (f *frame) addAbsentSteps() {
	line := f.line
	line.neighbours(func(earlier, later int32) bool {
		from, to := line.step[earlier]+1, line.step[later]
		if int64(len(line.step)-f.size-len(line.past))+to-from > maxAddedSteps {
			f.refuseRow(later, problem.New("more than %d steps up to %s have no row", maxAddedSteps, f.moment(later)).
				Fix("check that data.time counts the steps of the series"))
			return false
		}
		for step := from; step < to; step++ {
			line.add(line.series[earlier], step)
		}
		return true
	})
	line.sort()
}

func (t *timeline) link() {
	for shift := range t.back {
		back := slices.Repeat([]int32{-1}, len(t.step))
		behind := 0
		for _, row := range t.order {
			wanted := t.step[row] - int64(shift)
			for t.series[t.order[behind]] < t.series[row] || t.step[t.order[behind]] < wanted {
				behind++
			}
			if t.step[t.order[behind]] == wanted {
				back[row] = t.order[behind]
			}
		}
		t.back[shift] = back
	}
}

// opening says whether a row is among the first steps of its series, where the lags reach before the start.
func (t *timeline) opening(row int32) bool {
	return t.series[row] >= 0 && t.step[row]-t.runs[t.series[row]].start < int64(t.reach)
}

// moment words a row's place in time, as in "year 1990 of pond A".
func (f *frame) moment(row int32) string { return f.momentAt(row, f.line.step[row]) }

func (f *frame) momentAt(row int32, step int64) string {
	r := f.line.runs[f.line.series[row]]
	name, when := "step", &table.Column{Numbers: []float64{float64(step - r.First + 1)}}
	if times := f.columns[f.program.Time]; times != nil {
		name, when = times.Name, &table.Column{Kind: times.Kind, Numbers: []float64{f.clock.time(step)}}
	}
	text := name + " " + when.Label(0)
	if len(r.Labels) > 0 {
		text += " of " + strings.Join(r.Labels, ", ")
	}
	return text
}

// extendColumns gives every column its values at the added steps: the series, the time, and what history holds.
func (f *frame) extendColumns() {
	if f.size == f.table.Rows {
		return
	}
	for name, whole := range f.columns {
		rows := table.AllRows(f.size)
		for row := f.table.Rows; row < f.size; row++ {
			rows[row] = -1
			if slices.Contains(f.program.Series, name) || slices.Contains(f.program.By, name) {
				rows[row] = f.line.runs[f.line.series[row]].sample
			}
		}
		column := *whole
		column.Numbers, column.Codes = pick(whole.Numbers, rows, math.NaN()), pick(whole.Codes, rows, -1)
		for row := f.table.Rows; row < f.size && name == f.program.Time; row++ {
			column.Numbers[row] = f.clock.time(f.line.step[row])
		}
		f.recall(name, &column)
		f.columns[name] = &column
	}
}

// recall writes the history of a lagged column into its added rows.
func (f *frame) recall(name string, column *table.Column) {
	for row := f.table.Rows; row < f.size; row++ {
		step := f.line.past[int32(row)]
		if value, ok := step.Numbers[name]; ok && column.Kind != table.Text {
			column.Numbers[row] = value
		}
		if label, ok := step.Labels[name]; ok && column.Kind == table.Text {
			if !slices.Contains(column.Levels, label) {
				column.Levels = append(slices.Clip(column.Levels), label)
			}
			column.Codes[row] = int32(slices.Index(column.Levels, label))
		}
	}
}
