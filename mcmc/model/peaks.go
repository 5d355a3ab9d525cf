package model

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"metrofit/mcmc/mode"
	"metrofit/mcmc/model/family"
)

// singlePeaked reports whether a linear model's likelihood can be trusted to have one maximum.
func (p *Posterior) singlePeaked() bool {
	return !p.Family.ManyPeaks && (len(p.Family.Extras) == 0 || p.Link.Name == p.Family.Links[0])
}

// Peaks finds the modes that hold real mass, the heaviest first. It looks harder the more of them the model could have.
func (p *Posterior) Peaks(ctx context.Context) []mode.Peak {
	search := mode.Search{Starts: [][]float64{p.Start()}, Tolerance: 1e-3, Scatter: p.scatterer()}
	if p.goal != Sampling || len(p.flatParameters()) > 0 {
		search.Tolerance = 1e-14
	}
	if near, ok := p.climbOnSample(ctx, search.Starts[0]); ok {
		search.Starts[0], search.Tolerance = near, 0.05
	}
	curved := !p.Design.Mean.IsZero()
	switch {
	case curved:
		search.Tries = 24
	case !p.singlePeaked():
		search.Tries, search.Starts = 4, append(search.Starts, p.leastSquaresStarts()...)
	}
	for k, parameter := range p.Parameters[:p.Fixed] {
		if parameter.Role == Nonlinear || parameter.Role == Gap && p.Design.Gaps[k-p.Gaps[0]].Row < 0 || curved && p.isIntercept(k) {
			search.Scan, search.Tries = append(search.Scan, k), max(search.Tries, 4)
		}
	}
	if !curved && p.goal != MaximumLikelihood && p.mayConflict() {
		search.Starts = append(search.Starts, p.rivalStarts(ctx)...)
	}
	return mode.Find(ctx, p, search)
}

// climbOnSample makes most of a tall climb on a sample of the rows. It is for likelihoods that
// have one maximum and no walls, which Newton's steps reach from anywhere.
func (p *Posterior) climbOnSample(ctx context.Context, start []float64) ([]float64, bool) {
	if p.Link == nil || p.Link.Name != p.Family.Links[0] || !p.singlePeaked() || p.goal != Sampling || len(p.flatParameters()) > 0 {
		return nil, false
	}
	rough := *p
	if rough.likelihood = p.likelihood.Sample(); rough.likelihood == nil {
		return nil, false
	}
	peak := mode.Climb(ctx, rough.NewEvaluator(), start, 1)
	return peak.Point, peak.Regular && peak.Decrement < 1
}

func (p *Posterior) isIntercept(k int) bool {
	for c, predictor := range p.Design.Predictors {
		if predictor.Intercept && p.Coefficients[c][0] == k {
			return true
		}
	}
	return false
}

// scatterer draws the coordinates of random starts. A vague prior says little about a parameter's
// size, so its draws are shrunk by up to several powers of ten.
func (p *Posterior) scatterer() func(rng *rand.Rand, k int, usual float64) float64 {
	var reach, decades []float64
	return func(rng *rand.Rand, k int, usual float64) float64 {
		if reach == nil {
			reach, decades = p.scatterScales()
		}
		return usual + reach[k]*rng.NormFloat64()*math.Pow(10, -decades[k]*rng.Float64())
	}
}

func (p *Posterior) scatterScales() (reach, decades []float64) {
	reach, decades = make([]float64, p.Fixed), make([]float64, p.Fixed)
	for k, parameter := range p.Parameters[:p.Fixed] {
		b := p.Beliefs[k]
		_, rotated := p.basis[k]
		switch {
		case parameter.Role == Extra || parameter.Role == Threshold:
			reach[k] = 0.5
		case parameter.Role == Gap && p.Design.Gaps[k-p.Gaps[0]].Row >= 0:
		case parameter.Role == Coefficient && rotated:
			reach[k], decades[k] = p.defaults.Scales[0].Spread, 1
		case parameter.Role == Coefficient:
			reach[k], decades[k] = p.defaults.Beliefs[k].spread(unbounded), 3
		case b.Bounds(parameter.Range) != unbounded:
			reach[k], decades[k] = 6, 0.8
		case b.Prior.Proper():
			reach[k], decades[k] = 2*b.spread(parameter.Range), 4
		default:
			reach[k], decades[k] = 1e4, 8
		}
	}
	return reach, decades
}

// extra returns the family's description of a parameter whose role is Extra.
func (m *Model) extra(k int) family.Extra {
	return m.Family.Extras[slices.IndexFunc(m.Family.Extras, func(e family.Extra) bool { return e.Name == m.Parameters[k].Name })]
}
