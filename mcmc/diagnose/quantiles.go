package diagnose

// Quantiles returns R's type 7 quantiles at rising probabilities, in linear time.
// Unlike the other functions it reorders the values, none of which may be NaN.
func Quantiles(values []float64, probabilities ...float64) []float64 {
	found, settled := make([]float64, len(probabilities)), 0
	for k, p := range probabilities {
		below := int(1+float64(float64(len(values)-1)*p)) - 1
		for i := max(below, settled); i < min(below+2, len(values)); i++ {
			place(values[settled:], i-settled)
			settled = i + 1
		}
		found[k] = quantile(values, p)
	}
	return found
}

// place puts the value of rank k at position k, with none greater before it and none less after it (Hoare's selection).
func place(values []float64, k int) {
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[(low+high)/2], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < k {
			low = i
		}
		if k < i {
			high = j
		}
	}
}
