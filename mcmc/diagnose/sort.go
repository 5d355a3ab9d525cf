package diagnose

import (
	"cmp"
	"slices"

	"metrofit/internal/dense"
)

// An item packs a sort key above the position of its value.
const (
	keyShift  = 32
	digitBits = 10
	digits    = 1 << digitBits

	fewestForRadix = 48
	deepestRadix   = 6
)

func position(item uint64) int { return int(uint32(item)) }

// sorter sorts in linear time. It rounds values onto a million even steps and sorts those by
// radix. Values that share a step are few unless the draws are very skewed, and are sorted again.
type sorter struct {
	sorted       []float64
	order, spare []uint64
}

// sort returns the values in ascending order, and an item for each that gives its position.
func (s *sorter) sort(values []float64, low, high float64) ([]float64, []uint64) {
	n := len(values)
	sorted, order := resize(&s.sorted, n), resize(&s.order, n)
	resize(&s.spare, n)
	for i := range order {
		order[i] = uint64(i)
	}
	s.sortRange(values, sorted, order, low, high, 0)
	return sorted, order
}

func (s *sorter) sortRange(values, sorted []float64, order []uint64, low, high float64, depth int) {
	scale := (digits*digits - 1) / (high - low)
	byRadix := len(order) >= fewestForRadix && depth < deepestRadix && scale > 0 && dense.Finite(scale)
	if byRadix {
		radixSort(values, order, s.spare[:len(order)], low, scale)
	} else {
		slices.SortFunc(order, func(a, b uint64) int {
			return cmp.Compare(values[position(a)], values[position(b)])
		})
	}
	for i, item := range order {
		sorted[i] = values[position(item)]
	}
	for i := 1; i < len(sorted); i++ {
		if sorted[i] < sorted[i-1] {
			from, to := sameKey(order, i)
			low, high := extremes(sorted[from:to])
			s.sortRange(values, sorted[from:to], order[from:to], low, high, depth+1)
			i = to
		}
	}
}

// sameKey returns the bounds of the items that share the key of item i.
func sameKey(order []uint64, i int) (from, to int) {
	key := order[i] >> keyShift
	for from = i; from > 0 && order[from-1]>>keyShift == key; {
		from--
	}
	for to = i; to < len(order) && order[to]>>keyShift == key; {
		to++
	}
	return from, to
}

func radixSort(values []float64, order, spare []uint64, low, scale float64) {
	var lows, highs [digits]int32
	for i, item := range order {
		at := position(item)
		key := uint64(int64((values[at] - low) * scale))
		order[i] = key<<keyShift | uint64(at)
		lows[key%digits]++
		highs[key>>digitBits%digits]++
	}
	var lowStart, highStart int32
	for d := range digits {
		lows[d], lowStart = lowStart, lowStart+lows[d]
		highs[d], highStart = highStart, highStart+highs[d]
	}
	for _, item := range order {
		next := &lows[item>>keyShift%digits]
		spare[*next] = item
		*next++
	}
	for _, item := range spare {
		next := &highs[item>>(keyShift+digitBits)%digits]
		order[*next] = item
		*next++
	}
}
