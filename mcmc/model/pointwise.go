package model

import "math"

// Subject returns what the belief about a parameter is on.
func (b Belief) Subject(parameter int) Combination { return b.subject(parameter) }

// LogDensity returns the log density of the belief's subject, up to a constant. It is -Inf wherever it is not finite.
func (b Belief) LogDensity() func(x float64) float64 {
	density := b.density()
	return func(x float64) float64 {
		logDensity, _ := density(x)
		if b.Power != 0 && x <= 0 {
			return math.Inf(-1)
		}
		return possible(logDensity)
	}
}
