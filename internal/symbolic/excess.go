package symbolic

import (
	"math"

	"metrofit/internal/vec"
)

// These are small differences of large terms, which written out would lose all their digits.
var (
	// ExpExcess is exp(x) - 1 - x.
	ExpExcess = new(Function)
	// GammaExcess takes k and log k, and is k log k - k - lgamma(k).
	GammaExcess = new(Function)
)

const (
	smallExponent = 1e-2
	largeShape    = 1e3
)

func expExcess(x, exp float64) float64 {
	if math.Abs(x) < smallExponent {
		return x * x * (1.0/2 + x*(1.0/6+x*(1.0/24+x*(1.0/120+x*(1.0/720+x/5040)))))
	}
	return exp - 1 - x
}

func gammaExcess(k, logK, lgamma float64) float64 {
	if k > largeShape {
		return (logK-math.Log(2*math.Pi))/2 - (1-1/(30*k*k))/(12*k)
	}
	return k*(logK-1) - lgamma
}

func init() {
	*ExpExcess = *smooth(func(x float64) float64 { return expExcess(x, math.Exp(x)) }, func(dst, x []float64) {
		vec.Exp(dst, x)
		for i, exp := range dst {
			dst[i] = expExcess(x[i], exp)
		}
	}, func(x, y Node) Node { return Add(y, x) })

	slope := Special(1, func(k, _, _ float64) float64 {
		if k > largeShape {
			return (1 + 1/(6*k)) / (2 * k)
		}
		return math.Log(k) - vec.DigammaOf(k)
	})
	*GammaExcess = Function{
		arity:  2,
		scalar: func(k, logK, _ float64) float64 { return gammaExcess(k, logK, vec.LgammaOf(k)) },
		binary: func(dst, k, logK []float64) {
			vec.Lgamma(dst, k)
			for i, lgamma := range dst {
				dst[i] = gammaExcess(k[i], logK[i], lgamma)
			}
		},
		// The second argument only saves a logarithm, so the first has the whole slope.
		partial: func(n Node, i int) Node { return [2]Node{slope.Of(n.arg(0)), zero}[i] },
	}
}
