package model

import (
	"math"

	"metrofit/internal/vec"
	"metrofit/mcmc/model/family"
	"metrofit/mcmc/model/prior"
)

// warp maps the real line onto the values that a prior allows.
type warp struct {
	family.Range
	// softness, if set, makes the map the identity except within about that distance of a bound.
	// Coefficients need that, since a logarithm would bend the narrow ridges that they lie on.
	softness float64
	density  density
	// jacobian is 1 for sampling and 0 for optimizing.
	jacobian float64
	// idle is the density of the free coordinate of a constant, which has no effect on anything else.
	idle density
}

func newWarp(b Belief, within family.Range, softness float64, goal Goal) warp {
	w := warp{Range: b.Bounds(within), softness: softness, density: flat}
	switch {
	case b.Constant():
		w.idle = prior.Normal(w.Low, firstPositive(softness, math.Abs(w.Low), 1)).Density()
	case goal == Sampling:
		w.density, w.jacobian = b.density(), 1
	case goal == MaximumPosterior:
		w.density = b.density()
	}
	return w
}

// warped is a warp at one coordinate.
type warped struct {
	value, stretch float64
	// logDensity includes the Jacobian; slope is its derivative in the coordinate.
	logDensity, slope float64
}

func (w *warp) at(a float64) warped {
	if w.idle != nil {
		logDensity, slope := w.idle(a)
		return warped{w.Low, 0, logDensity, slope}
	}
	r := w.shape(a)
	logDensity, slope := w.density(r.value)
	return warped{r.value, r.stretch, logDensity + w.jacobian*r.logDensity, slope*r.stretch + w.jacobian*r.slope}
}

// shape is the map alone, with the log of its stretch in place of a density.
func (w *warp) shape(a float64) warped {
	switch below, above := !math.IsInf(w.Low, 0), !math.IsInf(w.High, 0); {
	case w.softness > 0:
		return w.soft(a)
	case below && above:
		small := math.Exp(-math.Abs(a))
		share, width := small/(1+small), w.High-w.Low
		stretch := width * share * (1 - share)
		if a < 0 {
			return warped{w.Low + width*share, stretch, math.Log(stretch), 1 - 2*share}
		}
		return warped{w.High - width*share, stretch, math.Log(stretch), 2*share - 1}
	case below:
		return warped{w.Low + math.Exp(a), math.Exp(a), a, 1}
	case above:
		return warped{w.High - math.Exp(a), -math.Exp(a), a, 1}
	}
	return warped{a, 1, 0, 0}
}

// soft is low + s softplus((a - low)/s) - s softplus((a - high)/s), measured from whichever end is near.
func (w *warp) soft(a float64) warped {
	s := w.softness
	under, over := (w.Low-a)/s, (a-w.High)/s
	pastLow, pastHigh := vec.SoftplusOf(under), vec.SoftplusOf(over)
	value := a + s*(pastLow-pastHigh)
	if under > 0 {
		value = w.Low + s*(vec.SoftplusOf(-under)-pastHigh)
	} else if over > 0 {
		value = w.High - s*(vec.SoftplusOf(-over)-pastLow)
	}
	logStretch := math.Log(-math.Expm1((w.Low-w.High)/s)) - pastLow - pastHigh
	return warped{value, math.Exp(logStretch), logStretch, (vec.LogisticOf(under) - vec.LogisticOf(over)) / s}
}

// coordinate returns a coordinate whose value is x, or near x but well inside the bounds.
func (w *warp) coordinate(x float64) float64 {
	if w.idle != nil {
		return w.Low
	}
	if w.softness > 0 {
		return min(max(x, w.Low+w.softness), w.High-w.softness)
	}
	a := x
	switch below, above := !math.IsInf(w.Low, 0), !math.IsInf(w.High, 0); {
	case below && above:
		a = math.Log((x - w.Low) / (w.High - x))
	case below:
		a = math.Log(x - w.Low)
	case above:
		a = math.Log(w.High - x)
	}
	if !(math.Abs(a) < math.Inf(1)) {
		return 0
	}
	return a
}
