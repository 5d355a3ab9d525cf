package prior

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Each function here works out its constants once. The tests of the support are
// written so that NaN falls outside it.

func outside() (logDensity, slope float64) { return math.Inf(-1), 0 }

// level is a constant log density on a closed range.
func level(low, high, logDensity float64) density {
	return func(x float64) (float64, float64) {
		if low <= x && x <= high {
			return logDensity, 0
		}
		return outside()
	}
}

func normalDensity(a []float64) density {
	mean, perSD, constant := a[0], 1/a[1], -math.Log(a[1]*math.Sqrt2*math.SqrtPi)
	return func(x float64) (float64, float64) {
		z := (x - mean) * perSD
		return constant - 0.5*z*z, -z * perSD
	}
}

func studentDensity(a []float64) density {
	location, perWidth, power := a[1], 1/(a[2]*math.Sqrt(a[0])), (a[0]+1)/2
	constant := math.Log(perWidth) - mathext.Lbeta(a[0]/2, 0.5)
	return func(x float64) (float64, float64) {
		z := (x - location) * perWidth
		return constant - power*math.Log1p(z*z), -2 * power * perWidth * z / (1 + z*z)
	}
}

func laplaceDensity(a []float64) density {
	location, rate, constant := a[0], 1/a[1], -math.Log(2*a[1])
	return func(x float64) (float64, float64) {
		if x == location {
			return constant, 0
		}
		return constant - rate*math.Abs(x-location), math.Copysign(rate, location-x)
	}
}

func lognormalDensity(a []float64) density {
	normal := normalDensity(a)
	return func(x float64) (float64, float64) {
		if !(x > 0) {
			return outside()
		}
		logX := math.Log(x)
		logDensity, slope := normal(logX)
		return logDensity - logX, (slope - 1) / x
	}
}

func exponentialDensity(a []float64) density {
	rate, constant := a[0], math.Log(a[0])
	return func(x float64) (float64, float64) {
		if !(x >= 0) {
			return outside()
		}
		return constant - rate*x, -rate
	}
}

func gammaConstant(shape, rate float64) float64 {
	logGamma, _ := math.Lgamma(shape)
	return shape*math.Log(rate) - logGamma
}

func gammaDensity(a []float64) density {
	power, rate, constant := a[0]-1, a[1], gammaConstant(a[0], a[1])
	return func(x float64) (float64, float64) {
		if !(x > 0 && x <= math.MaxFloat64) {
			return outside()
		}
		return constant + power*math.Log(x) - rate*x, power/x - rate
	}
}

func inverseGammaDensity(a []float64) density {
	power, scale, constant := a[0]+1, a[1], gammaConstant(a[0], a[1])
	return func(x float64) (float64, float64) {
		if !(x > 0) {
			return outside()
		}
		return constant - power*math.Log(x) - scale/x, (scale/x - power) / x
	}
}

func inverseRootDensity(a []float64) density {
	rate, constant := a[0], math.Log(a[0]/2)
	return func(x float64) (float64, float64) {
		if !(x > 0) {
			return outside()
		}
		u := rate / math.Sqrt(x)
		return constant - u - 1.5*math.Log(x), (u/2 - 1.5) / x
	}
}

func betaDensity(a []float64) density {
	left, right, constant := a[0]-1, a[1]-1, -mathext.Lbeta(a[0], a[1])
	return func(x float64) (float64, float64) {
		if !(0 < x && x < 1) {
			return outside()
		}
		return constant + left*math.Log(x) + right*math.Log1p(-x), left/x - right/(1-x)
	}
}

func lkjDensity(a []float64) density {
	power, constant := a[0]-1, -mathext.Lbeta(a[0], 0.5)
	return func(x float64) (float64, float64) {
		determinant := (1 - x) * (1 + x)
		if !(determinant > 0) {
			return outside()
		}
		return constant + power*math.Log(determinant), -2 * power * x / determinant
	}
}
