package family

import (
	"math/rand/v2"

	sym "metrofit/internal/symbolic"
)

// zeroOneInflatedBeta is 0 or 1 with probability zoi, and then 1 with probability coi; otherwise it is beta.
var zeroOneInflatedBeta = &Family{
	Name: "zero_one_inflated_beta", Links: unitLinks, MeanRange: unit,
	Extras:  []Extra{beta.Extras[0], {Name: "zoi", Kind: Probability}, {Name: "coi", Kind: Probability}},
	Support: Support{"numbers from 0 to 1", func(y, _ float64) bool { return y >= 0 && y <= 1 }, false},
	Case:    func(y, _ float64, _ *Link) int { return trialsCase(y, 1, nil) },
	Notation: Notation{
		Math: "zoi * Bernoulli(coi) + (1 - zoi) * " + beta.Notation.Math,
		Pieces: []Piece{
			event("is_edge", "y == 0 | y == 1", "zoi"),
			event("is_one", "y == 1", "coi").only("edge", "y == 0 | y == 1"),
			beta.Notation.Pieces[0].only("inner", "y > 0 & y < 1"),
		},
	},
	LogDensity: func(r Row) sym.Node {
		zoi, coi := r.Extras[1], r.Extras[2]
		switch r.Case {
		case zeroCase:
			return sym.Add(zoi.Log, coi.LogComplement)
		case topCase:
			return sym.Add(zoi.Log, coi.Log)
		}
		return sym.Add(zoi.LogComplement, beta.LogDensity(r))
	},
	Draw: func(rng *rand.Rand, v []float64) float64 {
		if rng.Float64() < v[2] {
			return bernoulli.Draw(rng, v[3:])
		}
		return beta.Draw(rng, v)
	},
	expected: func(r Row) sym.Node {
		zoi, coi := r.Extras[1].Value, r.Extras[2].Value
		return sym.Add(sym.Mul(zoi, coi), sym.Mul(sym.OneMinus(zoi), r.Mu.Value))
	},
}
