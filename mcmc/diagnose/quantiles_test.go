package diagnose

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestQuantilesAgreeWithSorting(t *testing.T) {
	rng, probabilities := rand.New(rand.NewPCG(1, 2)), []float64{0, 0.025, 0.03, 0.5, 0.975, 1}
	for n := 1; n < 300; n++ {
		values := make([]float64, n)
		for i := range values {
			values[i] = float64(rng.IntN(1 + n*(n%7)))
		}
		sorted := slices.Sorted(slices.Values(values))
		for k, got := range Quantiles(values, probabilities...) {
			if want := quantile(sorted, probabilities[k]); got != want {
				t.Fatalf("%d values at %v: got %v, want %v", n, probabilities[k], got, want)
			}
		}
	}
}
