package diagnose

import (
	"math"
	"sort"
	"sync/atomic"
)

// quantile is R's type 7, rounded as R rounds it: the tail indicators depend on the last bit.
func quantile(sorted []float64, p float64) float64 {
	whole, share := math.Modf(1 + float64(float64(len(sorted)-1)*p))
	i := int(whole) - 1
	if share == 0 || sorted[i] == sorted[i+1] {
		return sorted[i]
	}
	return float64((1-share)*sorted[i]) + float64(share*sorted[i+1])
}

func countUpTo(sorted []float64, limit float64) int {
	return sort.Search(len(sorted), func(i int) bool { return sorted[i] > limit })
}

func shareAbove(sorted []float64, limit float64) float64 {
	return float64(len(sorted)-countUpTo(sorted, limit)) / float64(len(sorted))
}

// dropMiddles removes the draws that splitting chains of odd length leaves over.
func dropMiddles(sorted []float64, order []uint64, kept int) ([]float64, []uint64) {
	if kept == len(sorted) {
		return sorted, order
	}
	n := 0
	for i, item := range order {
		if position(item) < kept {
			sorted[n], order[n] = sorted[i], item
			n++
		}
	}
	return sorted[:n], order[:n]
}

// indicate fills series with one for the given items and zero for the rest.
func indicate(series []float64, items []uint64) []float64 {
	clear(series)
	for _, item := range items {
		series[position(item)] = 1
	}
	return series
}

// fold sorts by distance from the median. The farthest value that is left
// is always at one end of the sorted values, so a merge is enough.
func (s *scratch) fold(sorted []float64, order []uint64, median float64) ([]float64, []uint64) {
	n := len(sorted)
	distances, folded := resize(&s.distances, n), resize(&s.folded, n)
	left := 0
	for i := n - 1; i >= 0; i-- {
		right := left + i
		fromLeft := 0
		if median-sorted[left] > sorted[right]-median {
			fromLeft = 1
		}
		// Arithmetic stands in for a branch that no processor could predict.
		taken := right - i&-fromLeft
		distances[i], folded[i] = math.Abs(sorted[taken]-median), order[taken]
		left += fromLeft
	}
	return distances, folded
}

// score fills series with the normal scores of the ranks. Ties share their average rank.
func (s *scratch) score(series, sorted []float64, order []uint64) []float64 {
	n := len(sorted)
	// A rank is held as the sum of the first and the last index of its tie.
	ranks := resize(&s.ranks, n)
	first, last := int32(0), int32(n-1)
	ranks[0] = 0
	for i := 1; i < n; i++ {
		if sorted[i] > sorted[i-1] {
			first = int32(i)
		}
		ranks[i] = first
	}
	ranks[n-1] += last
	for i := n - 2; i >= 0; i-- {
		if sorted[i+1] > sorted[i] {
			last = int32(i)
		}
		ranks[i] += last
	}
	scores := normalScores(n)
	for i, rank := range ranks {
		series[position(order[i])] = scores[rank]
	}
	return series
}

// scoreTables is a small cache by number of draws, of which a process sees few.
var scoreTables [13]atomic.Pointer[[]float64]

// normalScores returns Blom's scores for the ranks 1, 1.5, 2, ..., n.
func normalScores(n int) []float64 {
	slot := &scoreTables[n%len(scoreTables)]
	if cached := slot.Load(); cached != nil && len(*cached) == 2*n-1 {
		return *cached
	}
	scores := make([]float64, 2*n-1)
	step := 1 / (float64(n) + 0.25)
	for i := 1; i < n; i++ {
		z := math.Sqrt2 * math.Erfinv(float64(i)*step)
		scores[n-1+i], scores[n-1-i] = z, -z
	}
	slot.Store(&scores)
	return scores
}
