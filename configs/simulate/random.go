package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

func (s *sheet) uniform(low, high float64) float64 { return rounded(low+(high-low)*s.Float64(), 3) }

func (s *sheet) normal(mean, sd float64) float64 { return mean + sd*s.NormFloat64() }

func (s *sheet) normals(count int, sd float64) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = s.normal(0, sd)
	}
	return values
}

func (s *sheet) poisson(mean float64) int {
	return int(distuv.Poisson{Lambda: mean, Src: s.Rand}.Rand())
}

func (s *sheet) binomial(trials int, probability float64) int {
	return int(distuv.Binomial{N: float64(trials), P: probability, Src: s.Rand}.Rand())
}

func (s *sheet) chance(probability float64) bool { return s.Float64() < probability }

func (s *sheet) gamma(mean, shape float64) float64 {
	return distuv.Gamma{Alpha: shape, Beta: shape / mean, Src: s.Rand}.Rand()
}

// beta stays clear of 0 and 1 after rounding.
func (s *sheet) beta(mean, phi float64) float64 {
	return min(max(distuv.Beta{Alpha: mean * phi, Beta: (1 - mean) * phi, Src: s.Rand}.Rand(), 0.001), 0.999)
}

// either picks one of two labels, and gives 1 with the second.
func (s *sheet) either(first, second string) (string, float64) {
	if s.chance(0.5) {
		return first, 0
	}
	return second, 1
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func label(prefix string, i int) string { return fmt.Sprintf("%s%02d", prefix, i+1) }
