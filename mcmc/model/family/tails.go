package family

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	sym "metrofit/internal/symbolic"
)

// The guards are here because gonum panics outside a function's domain, where proposals may land.

func finitePositive(x float64) bool { return x > 0 && x < 1e15 }

func logIncompleteGamma(tail func(a, x float64) float64) *sym.Function {
	return sym.Special(2, func(shape, x, _ float64) float64 {
		if !finitePositive(shape) || !(x >= 0 && x < 1e300) {
			return math.NaN()
		}
		return math.Log(tail(shape, x))
	})
}

var logGammaBelow, logGammaAbove = logIncompleteGamma(mathext.GammaIncReg), logIncompleteGamma(mathext.GammaIncRegComp)

// logGammaTail is a tail of the gamma distribution with rate 1.
func logGammaTail(shape, x sym.Node, above bool) sym.Node {
	if above {
		return logGammaAbove.Of(shape, x)
	}
	return logGammaBelow.Of(shape, x)
}

// logBetaBelow takes the log odds of x, so that both x and 1 - x keep their digits.
var logBetaBelow = sym.Special(3, func(a, b, logOdds float64) float64 {
	switch {
	case a == 0 && b > 0:
		return 0
	case b == 0 && a > 0:
		return math.Inf(-1)
	case !finitePositive(a) || !finitePositive(b) || math.IsNaN(logOdds):
		return math.NaN()
	}
	return math.Log(mathext.RegIncBeta(a, b, 1/(1+math.Exp(-logOdds))))
})

func logBetaTail(a, b, logOdds sym.Node, above bool) sym.Node {
	if above {
		return logBetaBelow.Of(b, a, sym.Neg(logOdds))
	}
	return logBetaBelow.Of(a, b, logOdds)
}

func logNormalTail(z sym.Node, above bool) sym.Node {
	if above {
		z = sym.Neg(z)
	}
	return sym.LogPhi.Of(z)
}

func plusOne(x sym.Node) sym.Node { return sym.Add(x, sym.Const(1)) }

func logFactorial(x sym.Node) sym.Node { return sym.Lgamma.Of(plusOne(x)) }
