package family

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

// The Kolmogorov distance from gonum's distribution functions, on both sides of each change of method.
func TestSamplersFollowTheirDistributions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	check := func(d interface{ CDF(float64) float64 }, draw func() float64) {
		sample := make([]float64, 40_000)
		for i := range sample {
			sample[i] = draw()
		}
		slices.Sort(sample)
		n := float64(len(sample))
		for i := 0; i < len(sample); i += 40 {
			atMost, _ := slices.BinarySearch(sample, math.Nextafter(sample[i], math.Inf(1)))
			if distance := math.Abs(float64(atMost)/n - d.CDF(sample[i])); distance > 2/math.Sqrt(n) {
				t.Fatalf("%+v is off by %g at %g", d, distance, sample[i])
			}
		}
	}
	for _, mean := range []float64{0.01, 1, 15.9, 16, 70, 1e5} {
		check(distuv.Poisson{Lambda: mean}, func() float64 { return drawPoisson(rng, mean) })
	}
	for _, shape := range []float64{0.05, 0.9, 1, 4, 500} {
		check(distuv.Gamma{Alpha: shape, Beta: shape / 3}, func() float64 { return drawGamma(rng, 3, shape) })
	}
	for _, d := range []distuv.Binomial{{N: 1, P: 0.3}, {N: 12, P: 0.8}, {N: 63, P: 0.5}, {N: 1e4, P: 0.003}, {N: 400, P: 0.4}} {
		check(d, func() float64 { return drawBinomial(rng, d.P, d.N) })
	}
}
