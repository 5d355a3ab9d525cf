package family

import (
	"math"
	"math/rand/v2"

	sym "metrofit/internal/symbolic"
)

// bernoulli is 1 with probability mu, and otherwise 0.
var bernoulli = &Family{
	Name: "bernoulli", Links: unitLinks, MeanRange: unit, Case: trialsCase,
	Support: Support{"0 and 1", func(y, _ float64) bool { return y == 0 || y == 1 }, true},
	Notation: plain("Bernoulli(mu)", "dbern(mu)", "bernoulli(mu)").
		fused("logit", "bernoulli_logit(eta)", "bernoulli_logit_glm(X, alpha, b)"),
	LogDensity: func(r Row) sym.Node { return logTrials(r, sym.Const(1)) },
	Variance:   func(r Row) sym.Node { return sym.Mul(r.Mu.Value, sym.OneMinus(r.Mu.Value)) },
	Draw:       func(rng *rand.Rand, v []float64) float64 { return math.Floor(rng.Float64() + v[0]) },
}

// trialsCase spares rows with one outcome the other's logarithm. Under the logit link the two share their work.
func trialsCase(y, trials float64, link *Link) int {
	switch {
	case link == logit:
		return generalCase
	case y == 0:
		return zeroCase
	case y == trials:
		return topCase
	}
	return generalCase
}

// logTrials is the log probability of one sequence of trials with Y successes.
func logTrials(r Row, trials sym.Node) sym.Node {
	switch r.Case {
	case zeroCase:
		return sym.Mul(trials, r.Mu.LogComplement)
	case topCase:
		return sym.Mul(trials, r.Mu.Log)
	}
	return sym.Add(sym.Mul(r.Y, r.Mu.Log), sym.Mul(sym.Sub(trials, r.Y), r.Mu.LogComplement))
}
