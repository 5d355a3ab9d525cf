package prior

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// These stand in for gonum's distuv, whose Survival methods lose the far tail and whose
// quantiles count from below only.

func (s side) sign() float64 {
	if s == lower {
		return -1
	}
	return 1
}

// outward counts the scales from the location to x, toward a side; a holds location and scale.
func outward(a []float64, x float64, s side) float64 { return s.sign() * (x - a[0]) / a[1] }

// away is the inverse of outward.
func away(a []float64, z float64, s side) float64 { return a[0] + s.sign()*z*a[1] }

// ends orders a pair as seen from a side.
func ends(a []float64, s side) (near, far float64) {
	if s == lower {
		return a[0], a[1]
	}
	return a[1], a[0]
}

func normalTail(a []float64, x float64, s side) float64 {
	return math.Erfc(outward(a, x, s)/math.Sqrt2) / 2
}

func normalQuantile(a []float64, p float64, s side) float64 {
	return away(a, -mathext.NormalQuantile(p), s)
}

func studentTail(a []float64, x float64, s side) float64 {
	nu, z := a[0], outward(a[1:], x, s)
	if z*z < 1 {
		return 0.5 - math.Copysign(mathext.RegIncBeta(0.5, nu/2, z*z/(nu+z*z)), z)/2
	}
	beyond := mathext.RegIncBeta(nu/2, 0.5, nu/(nu+z*z)) / 2
	if z < 0 {
		return 1 - beyond
	}
	return beyond
}

func studentQuantile(a []float64, p float64, s side) float64 {
	nu := a[0]
	if p > 0.4 {
		y := mathext.InvRegIncBeta(0.5, nu/2, 1-2*p)
		return away(a[1:], math.Sqrt(nu*y/(1-y)), s)
	}
	y := mathext.InvRegIncBeta(nu/2, 0.5, 2*p)
	return away(a[1:], math.Sqrt(nu*(1-y)/y), s)
}

func laplaceTail(a []float64, x float64, s side) float64 {
	z := outward(a, x, s)
	if z < 0 {
		return 1 - math.Exp(z)/2
	}
	return math.Exp(-z) / 2
}

func exponentialTail(x float64, s side) float64 {
	if s == lower {
		return -math.Expm1(-x)
	}
	return math.Exp(-x)
}

func exponentialQuantile(p float64, s side) float64 {
	if s == lower {
		return -math.Log1p(-p)
	}
	return -math.Log(p)
}

func gammaTail(shape, x float64, s side) float64 {
	x = min(x, math.MaxFloat64)
	if s == lower {
		return mathext.GammaIncReg(shape, x)
	}
	return mathext.GammaIncRegComp(shape, x)
}

func gammaQuantile(shape, p float64, s side) float64 {
	if s == lower {
		return mathext.GammaIncRegInv(shape, p)
	}
	return mathext.GammaIncRegCompInv(shape, p)
}

func betaTail(a []float64, x float64, s side) float64 {
	below := mathext.RegIncBeta(a[0], a[1], x)
	if s == lower {
		return below
	}
	if below < 0.99 { // 1 - x would lose a small x
		return 1 - below
	}
	return mathext.RegIncBeta(a[1], a[0], 1-x)
}

func betaQuantile(a []float64, p float64, s side) float64 {
	if s == lower {
		return mathext.InvRegIncBeta(a[0], a[1], p)
	}
	return 1 - mathext.InvRegIncBeta(a[1], a[0], p)
}
