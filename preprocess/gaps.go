package preprocess

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"metrofit/internal/problem"
	"metrofit/internal/table"
	"metrofit/preprocess/design"
)

// lagsResponse says whether the model looks back at a numeric response, which may therefore have gaps.
func (f *frame) lagsResponse() bool {
	p, column := f.program, f.columns[f.program.responseName]
	if !p.computedResponse() && (column == nil || column.Kind == table.Text || p.Ordered || p.formOf(p.responseName) == asLabel) {
		return false
	}
	return slices.ContainsFunc(f.uses, p.lagsResponse)
}

// estimating says whether every unknown response becomes a gap.
func (f *frame) estimating() bool {
	return f.lagsResponse() && (!f.learning || f.program.Missing == MissingEstimate)
}

// computeLaggedResponse makes a column of a response such as log(y), where the model has lag(log(y)).
func (f *frame) computeLaggedResponse() {
	p := f.program
	if !p.computedResponse() || !slices.ContainsFunc(f.uses, func(u use) bool { return u.column == p.responseName }) {
		return
	}
	column := &table.Column{Name: p.responseName, Numbers: make([]float64, f.size)}
	copy(column.Numbers, f.compute(p.response))
	for row, value := range column.Numbers {
		unknown := func(u use) bool { return u.role == forResponse && f.take(u.leaf).Missing(row) }
		// A value that cannot be computed is a fault, and must not pass for a missing one.
		if math.IsNaN(value) && !slices.ContainsFunc(f.uses, unknown) {
			column.Numbers[row] = math.Inf(-1)
		}
	}
	f.recall(p.responseName, column)
	f.columns[p.responseName] = column
}

func (f *frame) isGap(row int32) bool { return f.gapOf != nil && f.gapOf[row] >= 0 }

// findGaps marks the unknown responses that can be estimated. It goes in time order,
// because a step can be estimated only if those that it looks back to are known or estimated.
func (f *frame) findGaps() {
	if !f.lagsResponse() {
		return
	}
	f.gapOf = slices.Repeat([]int32{-1}, f.size)
	response, estimating := f.columns[f.program.responseName], f.estimating()
	lags := slices.DeleteFunc(slices.Clone(f.uses), func(u use) bool { return !f.program.lagsResponse(u) })
	for _, row := range f.line.order {
		unknown := response.Missing(int(row))
		stranded := slices.ContainsFunc(lags, func(u use) bool {
			source := f.line.back[u.shift][row]
			return source < 0 || response.Missing(int(source)) && !f.isGap(source)
		})
		switch {
		case f.line.past[row].Gap != "":
			f.gapOf[row] = 0
		case unknown && f.learning && f.line.opening(row):
			if f.priorOf(row) != "" {
				f.gapOf[row] = 0
			} else if estimating && f.fates[row] == conditioned {
				f.note("%s is missing and has no prior, so it is not estimated and its series starts later", f.stepName(row, true))
			}
		case unknown && f.fates[row] == conditioned:
			f.refuseRow(row, problem.New("%s cannot be forecast, because the steps before it are not known", f.moment(row)).
				Fix("start the series with %s whose %s is given", counted(f.line.reach, "row"), f.program.responseName))
		case f.fates[row] != kept || !estimating:
		case stranded && f.learning:
			f.fates[row] = dropped
		case unknown && !stranded:
			f.gapOf[row] = 0
		}
	}
}

// stepName is count[3] for the third step, or with its series count[A,3].
func (f *frame) stepName(row int32, withSeries bool) string {
	r := f.line.runs[f.line.series[row]]
	index := []string{strconv.FormatInt(f.line.step[row]-r.First+1, 10)}
	if withSeries {
		index = slices.Concat(r.Labels, index)
	}
	return f.program.responseName + "[" + strings.Join(index, ",") + "]"
}

// priorOf returns the name under which a first step has a prior, or "".
func (f *frame) priorOf(row int32) string {
	for _, name := range []string{f.stepName(row, true), f.stepName(row, false)} {
		if slices.Contains(f.program.Priors, name) {
			return name
		}
	}
	return ""
}

// NamesFirstStep says whether a prior's name, such as count[1], is that of a first step of a lagged response.
// Such a prior is valid even where the step is present, and then has no effect.
func (p *Plan) NamesFirstStep(name string) bool {
	index, ok := strings.CutPrefix(name, p.Response.Name+"[")
	index, closed := strings.CutSuffix(index, "]")
	comma := strings.LastIndex(index, ",")
	step, err := strconv.Atoi(index[comma+1:])
	inSeries := func(s Series) bool { return strings.Join(s.Labels, ",") == index[:comma] }
	return ok && closed && err == nil && 1 <= step && step <= p.FirstSteps && (comma < 0 || slices.ContainsFunc(p.History, inSeries))
}

// nameGaps lists the gaps that matter to the rows in focus, and puts guesses in their place.
func (f *frame) nameGaps() {
	if f.gapOf == nil || !slices.Contains(f.gapOf, 0) {
		return
	}
	seen := make([]bool, f.size)
	for _, u := range f.uses {
		if f.program.lagsResponse(u) {
			for _, source := range pick(f.line.back[u.shift], f.rows, -1) {
				if source >= 0 {
					seen[source] = true
				}
			}
		}
	}
	response := f.columns[f.program.responseName]
	guessed := &table.Column{Name: response.Name, Numbers: slices.Clone(response.Numbers)}
	guesses := f.line.interpolate(response.Numbers)
	for _, row := range f.line.order {
		if !f.isGap(row) || f.fates[row] != kept && !seen[row] {
			f.gapOf[row] = -1
			continue
		}
		gap := design.Gap{Name: cmp.Or(f.line.past[row].Gap, f.stepName(row, true)), Row: -1, Guess: guesses[row]}
		if f.fates[row] == kept {
			gap.Row, _ = slices.BinarySearch(f.rows, row)
		} else if f.learning {
			gap.Prior = f.priorOf(row)
		}
		f.gapOf[row], guessed.Numbers[row] = int32(len(f.gaps)), gap.Guess
		f.gaps = append(f.gaps, gap)
	}
	if len(f.gaps) > 0 && math.IsNaN(f.gaps[0].Guess) {
		f.refuseData(problem.New("%s is missing in every row", response.Name).Fix("check the column"))
	}
	f.columns[f.program.responseName] = guessed
}

// interpolate fills in missing values on the line between their neighbours in the series, or from
// the only neighbour. A series with no value at all gets some value of another.
func (t *timeline) interpolate(values []float64) []float64 {
	filled, before := slices.Clone(values), make([]int32, len(values))
	last, fallback := int32(-1), math.NaN()
	inSeries := func(known, row int32) bool { return known >= 0 && t.series[known] == t.series[row] }
	for _, row := range t.order {
		if before[row] = last; isFinite(values[row]) {
			last, fallback = row, values[row]
		}
	}
	next := int32(-1)
	for _, row := range slices.Backward(t.order) {
		switch last := before[row]; {
		case isFinite(values[row]):
			next = row
		case inSeries(last, row) && inSeries(next, row):
			along := float64(t.step[row]-t.step[last]) / float64(t.step[next]-t.step[last])
			filled[row] = values[last] + along*(values[next]-values[last])
		case inSeries(last, row):
			filled[row] = values[last]
		case inSeries(next, row):
			filled[row] = values[next]
		default:
			filled[row] = fallback
		}
	}
	return filled
}

// storeHistory keeps what new data need to carry each series on: the lagged columns from
// the last steps that end in a known or estimated response. Later rows that where left out are for new data to supply.
func (f *frame) storeHistory() {
	if f.line == nil {
		return
	}
	line, response := f.line, f.columns[f.program.responseName]
	f.plan.Clock, f.plan.History = f.clock, make([]Series, len(line.runs))
	if f.clock != nil && f.clock.Unit != "" {
		f.note("lag() counts steps of one %s in %s", f.clock.Unit, f.program.Time)
	}
	anchored := f.lagsResponse()
	if anchored {
		f.plan.FirstSteps = line.reach
	}
	for end := len(line.order); end > 0; {
		id, start := line.series[line.order[end-1]], end
		for start > 0 && line.series[line.order[start-1]] == id {
			start--
		}
		rows, series := line.order[start:end], line.runs[id].Series
		end = start
		for len(rows) > 0 && f.fates[rows[len(rows)-1]] == filtered {
			rows = rows[:len(rows)-1]
		}
		if len(rows) == 0 {
			continue
		}
		series.Last = line.step[rows[len(rows)-1]]
		for anchored && len(rows) > 1 && response.Missing(int(rows[len(rows)-1])) {
			rows = rows[:len(rows)-1]
		}
		for _, row := range rows[max(0, len(rows)-line.reach):] {
			series.Steps = append(series.Steps, f.stepAt(row))
		}
		f.plan.History[id] = series
	}
	f.plan.History = slices.DeleteFunc(f.plan.History, func(s Series) bool { return s.Steps == nil })
}

func (f *frame) stepAt(row int32) Step {
	step := Step{Step: f.line.step[row]}
	for _, u := range f.uses {
		switch column := f.columns[u.column]; {
		case u.shift == 0 || column.Missing(int(row)):
		case column.Kind == table.Text:
			step.Labels = with(step.Labels, u.column, column.Label(int(row)))
		case isFinite(column.Numbers[row]):
			step.Numbers = with(step.Numbers, u.column, column.Numbers[row])
		}
	}
	if f.isGap(row) {
		step.Gap = f.gaps[f.gapOf[row]].Name
	}
	return step
}

func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}
