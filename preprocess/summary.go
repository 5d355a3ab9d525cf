package preprocess

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"metrofit/internal/expr"
)

// summarize describes the values that are not missing. Frequencies may be nil.
func summarize(values, frequencies []float64) Summary {
	s := Summary{Min: math.Inf(1), Max: math.Inf(-1)}
	first := slices.IndexFunc(values, func(x float64) bool { return !math.IsNaN(x) })
	if first < 0 {
		return Summary{}
	}
	for _, x := range values {
		if x < s.Min {
			s.Min = x
		}
		if x > s.Max {
			s.Max = x
		}
	}
	if s.Min == s.Max {
		s.Mean = s.Min
		return s
	}
	// Working in units of the range keeps the squares of huge and tiny values finite.
	unit := math.Ldexp(1, min(max(math.Ilogb(s.Max-s.Min), -1000), 1000))
	total, sum, _ := moments(values, frequencies, values[first], 1/unit)
	s.Mean = values[first] + unit*sum/total
	if _, _, squares := moments(values, frequencies, s.Mean, 1/unit); total > 1 {
		s.SD = unit * math.Sqrt(squares/(total-1))
	}
	return s
}

func moments(values, frequencies []float64, origin, scale float64) (total, sum, squares float64) {
	for i, x := range values {
		if math.IsNaN(x) {
			continue
		}
		weight, distance := 1.0, (x-origin)*scale
		if frequencies != nil {
			weight = frequencies[i]
		}
		total += weight
		sum += weight * distance
		squares += weight * distance * distance
	}
	return total, sum, squares
}

// asFrequencies returns weights for statistics. Those that average below one cannot be counts
// of rows, and are scaled up so that n - 1 keeps its meaning.
func asFrequencies(weights []float64) []float64 {
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	if total >= float64(len(weights)) {
		return weights
	}
	scaled := make([]float64, len(weights))
	for i, weight := range weights {
		scaled[i] = weight / total * float64(len(weights))
	}
	return scaled
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// checkFinite refuses the values of an expression that are not finite, unless they are excused.
func (f *frame) checkFinite(node *expr.Node, values []float64, excused ...func(float64) bool) bool {
	valid := isFinite
	for _, excuse := range excused {
		valid = func(x float64) bool { return isFinite(x) || excuse(x) }
	}
	return f.check(node, values, valid, "must be a finite number", "correct the value, change the term, or leave the row out with data.where")
}

// check refuses the first row in focus whose value is not valid, and says what it was computed from.
func (f *frame) check(node *expr.Node, values []float64, valid func(float64) bool, rule, remedy string) bool {
	first, count := -1, 0
	for i, x := range values {
		if !valid(x) {
			if count++; first < 0 {
				first = i
			}
		}
	}
	if count > 0 {
		f.refuseRow(f.rows[first], fault("%s %s, but is %v%s%s", node, rule, values[first], f.given(node, first), others(count)).Fix("%s", remedy))
	}
	return count == 0
}

// given words the values, at one row, of the leaves from which a node is computed.
func (f *frame) given(node *expr.Node, row int) string {
	if _, isLeaf := f.program.leafOf(node, 0); isLeaf {
		return ""
	}
	var causes []string
	scratch := *f.program
	scratch.uses, scratch.constants, scratch.problems = nil, nil, nil
	for _, u := range scratch.collect(node, use{}) {
		if column := f.taken[u.leaf]; column != nil {
			if cause := u.String() + " is " + column.Label(row); !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
	}
	if len(causes) == 0 {
		return ""
	}
	return " where " + strings.Join(causes, " and ")
}

// others words how many rows share a fault with the one that is named.
func others(count int) string {
	if count < 2 {
		return ""
	}
	return fmt.Sprintf(" (the first of %d such rows)", count)
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

func (f *frame) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); f.learning && !slices.Contains(f.plan.Notes, text) {
		f.plan.Notes = append(f.plan.Notes, text)
	}
}
