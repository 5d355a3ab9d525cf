package family

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	sym "metrofit/internal/symbolic"
)

// student is Student's t with location mu, scale sigma (not its standard deviation) and nu degrees of freedom.
var student = &Family{
	Name: "student", Links: realLinks, Extras: []Extra{sigma, {"nu", Freedom, true}}, Support: reals, MeanRange: unbounded, KnownSE: true, ManyPeaks: true,
	Notation: plain("StudentT(nu, location=mu, scale=sigma)", "dt(mu, 1 / sigma^2, nu)", "student_t(nu, mu, sigma)"),
	LogDensity: func(r Row) sym.Node {
		scale, nu := r.Extras[0], r.Extras[1]
		half := sym.Scale(0.5, plusOne(nu.Value))
		normalizer := sym.Add(sym.Lgamma.Of(sym.Scale(0.5, nu.Value)), sym.Scale(0.5, nu.Log), sym.Const(0.5*math.Log(math.Pi)), scale.Log)
		misfit := sym.Div(sym.Square.Of(sym.Sub(r.Y, r.Mu.Value)), sym.Mul(nu.Value, sym.Square.Of(scale.Value)))
		return sym.Sub(sym.Sub(sym.Lgamma.Of(half), normalizer), sym.Mul(half, sym.Log.Of(plusOne(misfit))))
	},
	LogTail: func(r Row, above bool) sym.Node {
		z := sym.Div(sym.Sub(r.Y, r.Mu.Value), r.Extras[0].Value)
		if above {
			z = sym.Neg(z)
		}
		return logStudentBelow.Of(z, r.Extras[1].Value)
	},
	Draw: func(rng *rand.Rand, v []float64) float64 {
		return v[0] + v[1]*rng.NormFloat64()/math.Sqrt(drawGamma(rng, 1, v[2]/2))
	},
}

var logStudentBelow = sym.Special(2, func(z, nu, _ float64) float64 {
	if !finitePositive(nu) || math.IsNaN(z) {
		return math.NaN()
	}
	return math.Log(distuv.StudentsT{Sigma: 1, Nu: nu}.CDF(z))
})
