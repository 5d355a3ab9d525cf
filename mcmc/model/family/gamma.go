package family

import (
	"math/rand/v2"

	sym "metrofit/internal/symbolic"
)

// gamma has mean mu and a constant shape, so that its coefficient of variation is 1/sqrt(shape).
var gamma = &Family{
	Name: "gamma", Links: positiveLinks, Extras: []Extra{{Name: "shape", Kind: Precision}}, Support: positives, MeanRange: positive,
	Notation:   plain("Gamma(shape, rate=shape / mu)", "dgamma(shape, shape / mu)", "gamma(shape, shape / mu)"),
	LogDensity: func(r Row) sym.Node { return logGamma(r, r.Extras[0]) },
	LogTail:    func(r Row, above bool) sym.Node { return gammaTail(r, r.Extras[0], above) },
	Variance:   func(r Row) sym.Node { return sym.Square.Of(r.Mu.Value) },
	Draw:       func(rng *rand.Rand, v []float64) float64 { return drawGamma(rng, v[0], v[1]) },
}

func logGamma(r Row, shape Quantity) sym.Node {
	logY := sym.Log.Of(r.Y)
	inside := sym.Sub(sym.Sub(sym.Add(shape.Log, logY), r.Mu.Log), sym.Div(r.Y, r.Mu.Value))
	return sym.Sub(sym.Mul(shape.Value, inside), sym.Add(sym.Lgamma.Of(shape.Value), logY))
}

func gammaTail(r Row, shape Quantity, above bool) sym.Node {
	return logGammaTail(shape.Value, sym.Mul(shape.Value, sym.Div(r.Y, r.Mu.Value)), above)
}
