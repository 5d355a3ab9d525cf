package family

import (
	"math/rand/v2"

	sym "metrofit/internal/symbolic"
)

// zeroInflated gives a zero with probability zi, and otherwise a count from the base family, which may be zero too.
func zeroInflated(base *Family) *Family {
	f := withZeros(base, "zero_inflated_", "zi")
	f.ManyPeaks = true
	f.Notation.Pieces = []Piece{
		event("is_zero", "1", "zi + (1 - zi) * "+base.Notation.zero).only("zero", "y == 0"),
		event("is_inflated", "0", "zi").only("nonzero", "y > 0"),
		base.Notation.Pieces[0].only("nonzero", "y > 0"),
	}
	f.LogDensity = func(r Row) sym.Node {
		zi := r.Extras[len(base.Extras)]
		counted := sym.Add(zi.LogComplement, base.LogDensity(r))
		if r.Case == zeroCase {
			return sym.Add(zi.Log, sym.Softplus.Of(sym.Sub(counted, zi.Log)))
		}
		return counted
	}
	return f
}

// hurdle gives a zero with probability hu, and otherwise a positive response from the base family.
func hurdle(base *Family) *Family {
	f := withZeros(base, "hurdle_", "hu")
	f.Notation.Pieces = []Piece{event("is_zero", "y == 0", "hu"), base.Notation.Pieces[0].only("nonzero", "y > 0")}
	f.Support = Support{"numbers from 0", func(y, _ float64) bool { return y == 0 || base.Support.Contains(y, 1) }, false}
	f.LogDensity = func(r Row) sym.Node {
		hu := r.Extras[len(base.Extras)]
		if r.Case == zeroCase {
			return hu.Log
		}
		return sym.Add(hu.LogComplement, base.LogDensity(r))
	}
	return f
}

func withZeros(base *Family, prefix, probability string) *Family {
	last := len(base.Extras)
	return &Family{
		Name: prefix + base.Name, Links: base.Links, Support: base.Support, MeanRange: base.MeanRange, LogScale: base.LogScale,
		Extras:   append(base.Extras[:last:last], Extra{Name: probability, Kind: Probability}),
		Notation: Notation{Math: probability + " * Point(0) + (1 - " + probability + ") * " + base.Notation.Math},
		Case:     func(y, _ float64, _ *Link) int { return countCase(y, 1, nil) },
		Draw: func(rng *rand.Rand, v []float64) float64 {
			if rng.Float64() < v[1+last] {
				return 0
			}
			return base.Draw(rng, v)
		},
		expected: func(r Row) sym.Node { return sym.Mul(sym.OneMinus(r.Extras[last].Value), base.Expected(r)) },
	}
}
