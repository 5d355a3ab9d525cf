package model

import (
	"math"

	"metrofit/internal/dense"
	"metrofit/internal/vec"
	"metrofit/mcmc/model/prior"
)

// addPriors gives each parameter a bend, a smooth prior or, for thresholds, both.
func (p *Posterior) addPriors() {
	var walled []bend
	for k, parameter := range p.Parameters[:p.Fixed] {
		b := p.Beliefs[k]
		on := p.basis.express(b.subject(k), p.Fixed)
		bounded := b.Bounds(parameter.Range) != unbounded
		switch {
		case parameter.Role == Threshold:
			if k != p.Thresholds[0] {
				p.bends = append(p.bends, bend{newWarp(Belief{Prior: prior.Flat()}, positive, 0, p.goal), -1, only(k), only(k)})
			}
		case bounded && parameter.Role == Coefficient:
			walled = append(walled, bend{parameter: k, of: on})
			continue
		case bounded:
			p.bends = append(p.bends, bend{newWarp(b, parameter.Range, 0, p.goal), k, on, on})
			continue
		}
		if p.goal != MaximumLikelihood && b.Prior.Proper() {
			p.smooth = append(p.smooth, newSmoothPrior(b, on))
		}
	}
	p.addWalls(walled)
}

func newSmoothPrior(b Belief, on Combination) smoothPrior {
	s := smoothPrior{on: on, density: b.density()}
	if b.Prior.Name == "normal" {
		s.centre, s.spread = b.Prior.Args[0], b.Prior.Args[1]
	} else {
		s.centre, s.spread = b.middle(unbounded)
	}
	// Any step is exact for a normal. A laplace has all its curvature at a point, which a wide step spreads out.
	if s.step = s.spread; b.Prior.Name != "normal" && b.Prior.Name != "laplace" {
		s.step *= 1e-4
	}
	return s
}

// addWalls bends the coefficients that have bounds. Each moves the point along the direction in
// which the data resist least, and leaves the other bounded combinations as they are.
func (p *Posterior) addWalls(walled []bend) {
	if len(walled) == 0 {
		return
	}
	information := p.information()
	directions, crossed := make([][]float64, len(walled)), dense.New(len(walled))
	for i, w := range walled {
		directions[i] = make([]float64, p.Fixed)
		w.of.addTo(directions[i], 1)
		information.Solve(directions[i])
		for j, other := range walled {
			crossed.Row(i)[j] = other.of.At(directions[i])
		}
	}
	factor, _ := crossed.FactorDamped(0)
	for i, weights := range factor.Inverse().Rows() {
		w, along := walled[i], make([]float64, p.Fixed)
		vec.Combine(along, 0, directions, 0, p.Fixed, weights, 0, 1)
		b := p.Beliefs[w.parameter]
		softness := math.Sqrt(crossed.At(i, i))
		if spread := b.spread(unbounded); spread > 0 {
			softness = min(softness, spread/2)
		}
		w.warp, w.along = newWarp(b, unbounded, softness, p.goal), combinationOf(along)
		p.bends = append(p.bends, w)
	}
}

// information is a rough precision of the coefficients, from the design alone.
func (p *Posterior) information() dense.Lower {
	total := dense.New(p.Fixed)
	for c, scale := range p.defaults.Scales {
		gram := p.channels[c].Gram(p.Fixed, len(p.Design.Rows), p.Design.Weights)
		vec.AddScaled(total.Data, gram.Data, 1/(scale.Spread*scale.Spread))
	}
	for k, parameter := range p.Parameters[:p.Fixed] {
		if parameter.Role == Coefficient && total.At(k, k) == 0 {
			total.Row(k)[k] = math.Pow(p.defaults.Beliefs[k].spread(unbounded), -2)
		}
	}
	factor, _ := total.FactorDamped(1e-9)
	return factor
}
