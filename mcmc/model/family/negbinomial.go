package family

import (
	"math"
	"math/rand/v2"

	sym "metrofit/internal/symbolic"
	"metrofit/internal/vec"
)

// negbinomial has mean mu and variance mu + mu^2/shape.
var negbinomial = &Family{
	Name: "negbinomial", Links: positiveLinks, Extras: []Extra{{"shape", Precision, true}}, Support: counts, MeanRange: positive, Case: countCase,
	Notation: plain("NegativeBinomial(mean=mu, variance=mu + mu^2 / shape)", "dnegbin(shape / (shape + mu), shape)", "neg_binomial_2(mu, shape)").
		fused("log", "neg_binomial_2_log(eta, shape)", "neg_binomial_2_log_glm(X, alpha, b, shape)").withZero("(shape / (shape + mu))^shape"),
	LogDensity: func(r Row) sym.Node {
		shape := r.Extras[0]
		logRatio := sym.Softplus.Of(sym.Sub(r.Mu.Log, shape.Log))
		if r.Case == zeroCase {
			return sym.Neg(sym.Mul(shape.Value, logRatio))
		}
		ways := sym.Sub(logRisingExcess.Of(r.Y, shape.Value), logFactorial(r.Y))
		return sym.Add(ways, sym.Sub(sym.Mul(r.Y, r.Mu.Log), sym.Mul(sym.Add(r.Y, shape.Value), logRatio)))
	},
	LogTail: func(r Row, above bool) sym.Node {
		return logBetaTail(r.Extras[0].Value, plusOne(r.Y), sym.Sub(r.Extras[0].Log, r.Mu.Log), above)
	},
	Draw: func(rng *rand.Rand, v []float64) float64 { return drawPoisson(rng, drawGamma(rng, v[0], v[1])) },
}

// logRisingExcess is lgamma(y + k) - lgamma(k) - y log k. Written so, it would be all rounding
// error at the huge shapes that nearly Poisson data allow.
var logRisingExcess = sym.Special(2, func(y, k, _ float64) float64 {
	if k < 20 {
		return vec.LgammaOf(y+k) - vec.LgammaOf(k) - y*math.Log(k)
	}
	stirling := func(x float64) float64 {
		w := 1 / (x * x)
		return (1.0/12 - w*(1.0/360-w*(1.0/1260-w/1680))) / x
	}
	return (y+k-0.5)*math.Log1p(y/k) - y + stirling(y+k) - stirling(k)
})
