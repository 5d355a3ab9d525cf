package diagnose

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/dsp/fourier"

	"metrofit/internal/vec"
)

// directLags is about where one dot product for each lag has cost as much as an FFT for all.
const directLags = 256

// halves computes R-hat and ESS over chains that are split in two, following Vehtari,
// Gelman, Simpson, Carpenter and Bürkner (2021), Bayesian Analysis 16(2).
type halves struct {
	count, length int

	fft             *fourier.FFT
	padded          []float64
	spectrum, power []complex128
}

// centered is a series from whose half-chains their own means have been taken.
type centered struct {
	series []float64
	// within is the mean variance of a half-chain; total adds the variance between them.
	within, total, rhat float64
}

func (h *halves) kept() int { return h.count * h.length }

// split copies draws into buffer as half-chains, followed by the middle draws of odd chains.
func (h *halves) split(buffer *[]float64, draws []float64, chains int) []float64 {
	perChain := len(draws) / chains
	h.count, h.length = 2*chains, perChain/2
	values := resize(buffer, len(draws))
	for c := range chains {
		chain := draws[c*perChain:][:perChain]
		copy(values[2*c*h.length:], chain[:h.length])
		copy(values[(2*c+1)*h.length:], chain[perChain-h.length:])
		if perChain%2 == 1 {
			values[h.kept()+c] = chain[h.length]
		}
	}
	return values
}

func (h *halves) half(series []float64, i int) []float64 {
	return series[i*h.length:][:h.length]
}

// center works in place.
func (h *halves) center(series []float64) centered {
	n := float64(h.length)
	var meanOfMeans, squares float64
	for i := range h.count {
		half := h.half(series, i)
		mean := vec.Sum(half) / n
		vec.Affine(half, half, 1, -mean)
		step := mean - meanOfMeans
		meanOfMeans += step / float64(i+1)
		squares += step * (mean - meanOfMeans)
	}
	within := vec.Dot(series, series) / (float64(h.count) * (n - 1))
	total := within*(n-1)/n + squares/float64(h.count-1)
	return centered{series, within, total, math.Sqrt(total / within)}
}

// ess sums autocorrelations in pairs, as far as Geyer's initial monotone sequence reaches.
func (h *halves) ess(c centered) float64 {
	if h.length < 3 || !(c.total > 0) {
		return math.NaN()
	}
	size := float64(h.kept())
	correlation := func(lag int) float64 {
		return 1 - (c.within-h.laggedProducts(c.series, lag)/size)/c.total
	}
	even, odd := 1.0, correlation(1)
	sum, least, lag := 0.0, math.Inf(1), 0
	for lag < h.length-5 && even+odd > 0 {
		least = min(least, even+odd)
		sum += least
		lag += 2
		even, odd = correlation(lag), correlation(lag+1)
	}
	if lag == 0 {
		sum = 1 // posterior counts lag 0 even when it stops there.
	}
	tau := 2*sum - 1
	if even > 0 || even+odd >= 0 {
		tau += even
	}
	return size / max(tau, 1/math.Log10(size))
}

// laggedProducts sums x[t] x[t+lag] within each half-chain. Lags must be asked for in order.
func (h *halves) laggedProducts(series []float64, lag int) float64 {
	if lag == directLags {
		h.transform(series)
	}
	if lag >= directLags {
		return h.padded[lag] / float64(len(h.padded))
	}
	sum := 0.0
	for i := range h.count {
		half := h.half(series, i)
		sum += vec.Dot(half[:h.length-lag], half[lag:])
	}
	return sum
}

// transform leaves the lagged products of every lag in padded, times its length.
func (h *halves) transform(series []float64) {
	n := 2 << bits.Len(uint(h.length-1))
	if h.fft == nil || h.fft.Len() != n {
		h.fft = fourier.NewFFT(n)
	}
	padded, spectrum, power := resize(&h.padded, n), resize(&h.spectrum, n/2+1), resize(&h.power, n/2+1)
	clear(padded)
	clear(power)
	for i := range h.count {
		copy(padded, h.half(series, i))
		for k, z := range h.fft.Coefficients(spectrum, padded) {
			power[k] += complex(real(z)*real(z)+imag(z)*imag(z), 0)
		}
	}
	h.fft.Sequence(padded, power)
}
