package vec

import "math"

// SoftplusOf returns log(1 + exp(x)) without overflow.
func SoftplusOf(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

// LogisticOf returns 1 / (1 + exp(-x)).
func LogisticOf(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

// LgammaOf returns the log of the gamma function. It is NaN below zero, where no density needs it.
func LgammaOf(x float64) float64 {
	if x < 0 {
		return math.NaN()
	}
	value, _ := math.Lgamma(x)
	return value
}

// DigammaOf returns the derivative of LgammaOf. gonum's keeps only ten digits.
func DigammaOf(x float64) float64 {
	if x < 0 {
		return math.NaN()
	}
	steps := 0.0
	for ; x < 12; x++ {
		steps += 1 / x
	}
	w := 1 / (x * x)
	return math.Log(x) - 0.5/x - steps - w*(1.0/12-w*(1.0/120-w*(1.0/252-w*(1.0/240-w*(1.0/132-w*691.0/32760)))))
}

// LogPhiOf returns the log of the standard normal distribution function, far into the lower tail.
func LogPhiOf(x float64) float64 {
	switch {
	case x > 0:
		return math.Log1p(-0.5 * math.Erfc(x/math.Sqrt2))
	case x > -35:
		return math.Log(0.5 * math.Erfc(-x/math.Sqrt2))
	}
	w := 1 / (x * x)
	return -0.5*x*x - math.Log(-x*math.Sqrt(2*math.Pi)) + math.Log1p(-w*(1-3*w*(1-5*w*(1-7*w*(1-9*w)))))
}
