package grid

import (
	"maps"
	"math"
	"slices"
)

// Tally is the probability of each value that a variable takes on a grid.
type Tally map[float64]float64

// negligible is far below the rounding of a total. Leaving such points out lets a ratio be summarized
// on a grid that passes through a zero which the data rule out.
const negligible = 1e-25

// Add counts some points in, and reports whether the variable is finite at all that matter.
func (t Tally) Add(values, probabilities []float64) (finite bool) {
	for i, value := range values {
		if probabilities[i] < negligible {
			continue
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return false
		}
		t[value] += probabilities[i]
	}
	return true
}

// Summary describes a Tally. A quantile is the least value whose cumulative probability reaches it.
type Summary struct{ Mean, SD, Median, Lower, Upper, PPositive float64 }

// Summary describes the distribution.
func (t Tally) Summary() (s Summary) {
	values := slices.Sorted(maps.Keys(t))
	quantile := func(probability float64) float64 {
		for _, value := range values {
			if probability -= t[value]; probability < 1e-12 {
				return value
			}
		}
		return values[len(values)-1]
	}
	s.Median, s.Lower, s.Upper = quantile(0.5), quantile(0.025), quantile(0.975)
	// Measuring from the median leaves a constant exactly as it is.
	shift, variance := 0.0, 0.0
	for _, value := range values {
		shift += t[value] * (value - s.Median)
	}
	s.Mean = s.Median + shift
	for _, value := range values {
		variance += t[value] * (value - s.Mean) * (value - s.Mean)
		if value > 0 {
			s.PPositive += t[value]
		}
	}
	s.SD, s.PPositive = math.Sqrt(variance), min(s.PPositive, 1)
	return s
}
