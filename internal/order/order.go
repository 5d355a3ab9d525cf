// Package order picks values by their position, and finds quantiles by selection in linear time.
package order

import (
	"math"
	"slices"
)

// Quantile reorders x, which holds no NaN. It is R's type 7, or for whole numbers type 1, which is always one of them.
func Quantile(x []float64, p float64, whole bool) float64 {
	if whole {
		// The allowance undoes the rounding of a probability such as (1 - 0.95) / 2.
		return rank(x, max(0, int(math.Ceil(p*float64(len(x))-1e-9))-1))
	}
	position := p * float64(len(x)-1)
	k := int(position)
	var low, high float64
	switch {
	case k == len(x)-1:
		return rank(x, k)
	case p < 0.5:
		high = rank(x, k+1)
		low = slices.Max(x[:k+1])
	default:
		low = rank(x, k)
		high = slices.Min(x[k+1:])
	}
	if low == high || position == float64(k) {
		return low
	}
	return low + (position-float64(k))*(high-low)
}

// Quantiles is Quantile of type 7 at several probabilities.
func Quantiles(x []float64, probabilities ...float64) []float64 {
	found := make([]float64, len(probabilities))
	for k, p := range probabilities {
		found[k] = Quantile(x, p, false)
	}
	return found
}

// rank returns the value that sorting would put at x[k]. It leaves none larger before k and none smaller after.
func rank(x []float64, k int) float64 {
	for len(x) > 1 {
		pivot := threshold(x, k)
		below := moveBelow(x, pivot)
		if k < below {
			x = x[:below]
			continue
		}
		if below == 0 {
			if below = moveBelow(x, math.Nextafter(pivot, math.Inf(1))); k < below || below == 0 {
				return pivot
			}
		}
		x, k = x[below:], k-below
	}
	return x[0]
}

// threshold picks from a sample a value just on the inner side of rank k, so that one pass leaves little more than the tail.
func threshold(x []float64, k int) float64 {
	var sample [64]float64
	if len(x) < 8*len(sample) {
		a, b, c := x[0], x[len(x)/2], x[len(x)-1]
		return max(min(a, b), min(max(a, b), c))
	}
	step := len(x) / len(sample)
	for i := range sample {
		sample[i] = x[i*step]
	}
	outside := float64(min(k, len(x)-1-k)) / float64(step)
	place := int(outside + 2*math.Sqrt(outside) + 1)
	if 2*k > len(x) {
		place = len(sample) - 1 - place
	}
	return rank(sample[:], place)
}

// moveBelow moves the values below a limit to the front and counts them, without a branch to mispredict.
func moveBelow(x []float64, limit float64) (count int) {
	for i, value := range x {
		x[i], x[count] = x[count], value
		count += oneIf(value < limit)
	}
	return count
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
