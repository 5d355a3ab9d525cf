package main

import "math"

// chebyshev returns the powers-of-x form of the Chebyshev polynomials on [low, high], up to a degree.
func chebyshev(low, high float64, degree int) [][]float64 {
	shift, scale := -(high+low)/(high-low), 2/(high-low)
	basis := [][]float64{{1}, {shift, scale}}
	for n := 2; n <= degree; n++ {
		next := make([]float64, n+1)
		for i, c := range basis[n-1] {
			next[i] += 2 * shift * c
			next[i+1] += 2 * scale * c
		}
		for i, c := range basis[n-2] {
			next[i] -= c
		}
		basis = append(basis, next)
	}
	return basis
}

// economize shortens a Taylor series with nearly the least possible error on [low, high].
func economize(taylor []float64, low, high float64, degree int) []float64 {
	basis := chebyshev(low, high, len(taylor)-1)
	for n := len(taylor) - 1; n > degree; n-- {
		multiple := taylor[n] / basis[n][n]
		for i, c := range basis[n] {
			taylor[i] -= multiple * c
		}
	}
	return taylor[:degree+1]
}

func twiceExpSeries() []float64 {
	taylor := []float64{2}
	for n := 1; n <= 17; n++ {
		taylor = append(taylor, taylor[n-1]/float64(n))
	}
	return economize(taylor, -math.Ln2/2, math.Ln2/2, 11)
}

// atanhSeries is 2 atanh(s) / s as a polynomial in s*s.
func atanhSeries(reach float64, degree int) []float64 {
	taylor := make([]float64, 20)
	for n := range taylor {
		taylor[n] = 2 / float64(2*n+1)
	}
	return economize(taylor, 0, reach*reach, degree)
}

// tailSeries interpolates log(erfc(z) / t) + z*z in y = 2t - 1, with t = 2 / (2 + z), at Chebyshev's nodes.
func tailSeries() []float64 {
	const degree, nodes = 24, 200
	series := make([]float64, degree+1)
	for n, polynomial := range chebyshev(-1, 1, degree) {
		weight := 0.0
		for i := range nodes {
			angle := math.Pi * (float64(i) + 0.5) / nodes
			t := (math.Cos(angle) + 1) / 2
			weight += math.Log(scaledErfc(2/t-2)/t) * math.Cos(float64(n)*angle) * float64(min(n+1, 2)) / nodes
		}
		for i, c := range polynomial {
			series[i] += weight * c
		}
	}
	return series
}

// scaledErfc is exp(z*z) erfc(z), by Laplace's continued fraction where the product would lose digits.
func scaledErfc(z float64) float64 {
	if z < 1.5 {
		return math.Exp(z*z) * math.Erfc(z)
	}
	fraction := z
	for n := 400.0; n > 0; n-- {
		fraction = z + n/2/fraction
	}
	return 1 / (math.SqrtPi * fraction)
}
