package mcmc

import (
	"context"
	"math"
	"slices"

	"metrofit/internal/dense"
	"metrofit/internal/vec"
	"metrofit/mcmc/diagnose"
)

const (
	// walkShare is the rate of random-walk moves beside a good independence proposal. They reach
	// what the proposal misses, which chains that share it could not otherwise reveal.
	walkShare = 1.0 / 32
	// MostMixtureDim is the dimension up to which several components per mode can be learned.
	MostMixtureDim = 16
)

// Warm learns the proposals, and returns about the iterations that an effective draw takes and the cost of one.
// Effort counts the earlier attempts.
func (s *Sampler) Warm(ctx context.Context, effort int) (iterations, cost float64) {
	dim := s.target.Dim()
	shapes := make([]*shape, len(s.modes))
	for i, mode := range s.modes {
		shapes[i] = shapeFromPrecision(mode.Point, mode.Curvature)
	}
	if s.Curved || s.Tangled {
		s.traceRidges()
	}
	if s.Tangled {
		return s.piecemeal(ctx, shapes, effort)
	}
	if effort > 0 {
		for i, m := range s.kernel.metrics {
			shapes[i] = m.shape
		}
	} else if len(s.modes) == 1 {
		p, whole := s.fromCurvature(ctx, shapes[0])
		if s.suffices(p) || s.Only == Independence && dim > MostMixtureDim {
			s.kernel = kernel{proposal: p.proposal, metrics: []*metric{newMetric(whole)}}
			s.kernel.rates[Independence], s.kernel.rates[RandomWalk] = 1, walkShare
			if len(p.proposal) > 1 {
				s.kernel.rates[RandomWalk] *= 3
			}
			s.pilot = p
			if s.Only == anyMove || s.Only == Independence {
				return s.settleIn(ctx, 1/p.efficiency)
			}
		}
	}
	s.stretch = max(1+min(effort, 1), 4*s.stretch)
	s.fromDraws(ctx, shapes, s.stretch)
	return s.settleIn(ctx, s.choose(ctx, 1+s.stretch/4))
}

// piecemeal relies on slides and random walks, which alone work the same wherever the chain is.
func (s *Sampler) piecemeal(ctx context.Context, shapes []*shape, effort int) (iterations, cost float64) {
	dim := float64(s.target.Dim())
	s.kernel = kernel{rates: [moveKinds]float64{Independence: 1, RandomWalk: dim / 2, Slide: float64(len(s.ridges))}}
	for i, at := range shapes {
		s.kernel.proposal = append(s.kernel.proposal, component{at, math.Exp(s.modes[i].LogMass() - s.modes[0].LogMass()), 8 + dim})
		s.kernel.metrics = append(s.kernel.metrics, newMetric(at))
	}
	s.kernel.proposal.normalize()
	s.pilot = &pilot{paretoK: math.NaN()}
	return s.settleIn(ctx, float64(int(4)<<(3*effort)))
}

// suffices reports whether a longer warm-up would cost more than it could save.
func (s *Sampler) suffices(p *pilot) bool {
	if s.target.Dim() <= MostMixtureDim {
		return p.trustworthy() && p.efficiency > 0.3 && p.heaviest() < 10
	}
	return p.trustworthy() && p.efficiency > min(0.35, max(0.1, s.jumpCost(p.proposal)/(2*s.gradientCost())))
}

// fromCurvature makes an independence proposal without running a chain, and one shape for the local moves.
func (s *Sampler) fromCurvature(ctx context.Context, laplace *shape) (*pilot, *shape) {
	dim := s.target.Dim()
	single := func(at *shape) mixture { return mixture{{at, 1, float64(8 + 4*dim)}} }
	// Where points are cheap, more of them give a surer verdict on the tails.
	count := int(min(max(1e5/s.jumpCost(single(laplace)), 192), 1000))
	first := laplace
	if s.bracketCost == 0 {
		first = s.recentre(laplace, 12)
	}
	p := s.try(ctx, single(first), count)
	if p.efficiency < 0.6 {
		if second := s.try(ctx, single(s.recentre(first, 32)), count); second.efficiency > p.efficiency {
			p = second
		}
	}
	skewed := p.efficiency < 0.7 || p.paretoK > 0.5 && p.heaviest() > 3
	if skewed {
		s.traceRidges()
	}
	whole, parts := p.proposal[0].shape, p.proposal
	if dim > MostMixtureDim {
		return p, whole
	}
	switch {
	case !skewed:
		covered := s.cover(parts)
		if len(covered) == 1 {
			return p, whole
		}
		if p = s.try(ctx, covered, 2*count); p.efficiency > 0.5 && s.suffices(p) {
			return p, whole
		}
	case p.worth() > float64(10*dim):
		parts = parts.refit(p.points, p.weights, 1)
		if whole = parts[0].shape; p.worth() > float64(2*dim*dim) {
			parts = whole.split(p.points, p.weights).refit(p.points, p.weights, 1)
		}
	case len(s.landmarks) == 0:
		return p, whole
	}
	// This pilot is longer, since a skewed target may have a tail that the first did not reach.
	return s.improve(ctx, parts, []*metric{newMetric(whole)}, 2*count, 2), whole
}

// fromDraws explores each mode with local moves, and fits a mixture to what they found.
func (s *Sampler) fromDraws(ctx context.Context, shapes []*shape, stretch int) {
	dim := s.target.Dim()
	lengths, mostLeaps := []int{16, 32, 64}, min(6*stretch, 24)
	if dim > MostMixtureDim {
		lengths, mostLeaps = []int{12, 40}, 32*stretch
	}
	for i := range lengths {
		lengths[i] *= stretch * max(1, 4/len(s.chains))
	}
	// Chains that disagreed carry on from where they are, since a common start could hide a mode that one had found.
	restart := len(shapes) > 1 || s.kernel.proposal == nil
	remembered := s.remembered()
	s.kernel = kernel{}
	var fitted mixture
	for i, from := range shapes {
		for _, c := range s.chains {
			if restart {
				c.startNear(from, 0.5)
			}
		}
		m, w := s.explore(ctx, from, lengths, mostLeaps)
		local := s.seedMixture(m, w)
		for _, c := range local {
			c.weight *= math.Exp(s.modes[i].LogMass() - s.modes[0].LogMass())
			fitted = append(fitted, c)
		}
		s.kernel.metrics = append(s.kernel.metrics, m)
	}
	if fitted.normalize(); dim > MostMixtureDim && len(shapes) == 1 {
		s.pilot = s.try(ctx, fitted, 192)
	} else {
		fitted = append(fitted, remembered...)
		fitted.normalize()
		s.traceRidges()
		s.pilot = s.improve(ctx, fitted, s.kernel.metrics, min(stretch, 8)*max(600, 40*len(fitted)*dim), 2+stretch/2)
	}
	s.kernel.proposal = s.pilot.proposal
}

// remembered returns light components for the modes and for the last proposal's main parts.
// Exploring chains may all drift away from a place, and must not thereby forget it.
func (s *Sampler) remembered() (kept mixture) {
	const weight, freedom = 0.03, 8
	for _, mode := range s.modes {
		kept = append(kept, component{shapeFromPrecision(mode.Point, mode.Curvature), weight, freedom})
	}
	for _, c := range s.kernel.proposal {
		if c.weight > 0.08 {
			kept = append(kept, component{c.shape, weight, c.freedom})
		}
	}
	return kept
}

// seedMixture spreads components over a window's points, more of them the more points there are.
func (s *Sampler) seedMixture(m *metric, w window) mixture {
	dim := len(m.centre)
	if dim > MostMixtureDim {
		return mixture{{m.shape, 1, float64(2 * dim)}}
	}
	count := min(max(w.count/(14*dim), 1), 8, max(1, 12/len(s.modes)))
	narrow, z := dense.Identity(dim), make([]float64, dim)
	vec.Affine(narrow.Data, narrow.Data, 0.7, 0)
	var seeds mixture
	for k := range count {
		m.locate(z, w.points[(2*k+1)*w.count/(2*count)*dim:][:dim], make([]float64, dim))
		seeds = append(seeds, component{m.compose(z, narrow), 1 / float64(count), float64(5 + dim)})
	}
	return seeds.refit(w.points, slices.Repeat([]float64{1 / float64(w.count)}, w.count), 8)
}

// improve refits a mixture to its own importance samples, while that helps.
func (s *Sampler) improve(ctx context.Context, fitted mixture, around []*metric, count, rounds int) *pilot {
	try := func() *pilot {
		fitted = s.cover(fitted)
		return s.try(ctx, fitted.defended(around), max(count, 12*len(fitted)*s.target.Dim()))
	}
	best := try()
	for p := best; rounds > 0 && (best.efficiency < 0.5 || best.heaviest() > 8) && p.efficiency > 0 && ctx.Err() == nil; rounds-- {
		// Capping the weights keeps one point from taking a component over.
		limit := 2 / math.Sqrt(float64(len(p.weights)))
		capped := slices.Clone(p.weights)
		for i, weight := range capped {
			capped[i] = min(weight, limit)
		}
		vec.Affine(capped, capped, 1/vec.Sum(capped), 0)
		fitted = fitted.refit(p.points, capped, 3)
		if p = try(); p.efficiency > 0.8*best.efficiency {
			best = p
		}
	}
	return best
}

// choose sets the rates by effective draws per unit of counted work, and returns the iterations per effective draw.
func (s *Sampler) choose(ctx context.Context, stretch int) float64 {
	k := &s.kernel
	costs := s.moveCosts()
	efficiency := [moveKinds]float64{Independence: s.pilot.efficiency}
	// A chain that sticks at a heavy point costs whole rounds, and in many dimensions a pilot seldom meets one.
	if !s.pilot.trustworthy() || s.target.Dim() > MostMixtureDim && s.pilot.efficiency < 0.3 {
		efficiency[Independence] /= 3
	}
	best := Independence
	for _, move := range []Move{RandomWalk, Hamiltonian} {
		ceiling := map[Move]float64{RandomWalk: 0.3 / float64(s.target.Dim()), Hamiltonian: 1}[move]
		if s.Only == move || s.Only == anyMove && len(s.modes) == 1 && ceiling/costs[move] > efficiency[best]/costs[best] {
			efficiency[move] = min(ceiling, s.measure(ctx, move, stretch*int(max(40, 15/ceiling))))
			if s.Only == move || efficiency[move]/costs[move] > efficiency[best]/costs[best] {
				best = move
			}
		}
	}
	// The other kinds get a part of the work, since each reaches places that the best one may not.
	k.rates = [moveKinds]float64{}
	shares := [moveKinds]float64{Independence: 0.1, RandomWalk: 0.1, Hamiltonian: 0.25}
	if s.target.Dim() > MostMixtureDim {
		shares[RandomWalk] = 0.02
		if s.pilot.efficiency < 0.1 && best != Independence && len(s.modes) == 1 {
			shares[Independence] = 0
		}
	}
	for move, share := range shares {
		k.rates[move] = share * costs[best] / costs[move]
	}
	k.rates[best] = 1
	return 1 / max(efficiency[best], 1e-3)
}

// measure returns the effective draws per move of one kind, in the slowest direction.
func (s *Sampler) measure(ctx context.Context, move Move, length int) float64 {
	only := s.kernel
	only.rates = [moveKinds]float64{}
	only.rates[move] = 1
	dim, total := s.target.Dim(), length*len(s.chains)
	draws := make([]float64, dim*total)
	s.eachChain(float64(total)*s.moveCosts()[move], func(i int, c *chain) {
		c.run(ctx, &only, length, 1, func(t int) {
			for j, value := range c.point {
				draws[j*total+i*length+t] = value
			}
		})
	})
	var sizes []float64
	for column := range slices.Chunk(draws, total) {
		if size := diagnose.ESS(column, len(s.chains)); size > 0 {
			sizes = append(sizes, size)
		}
	}
	if len(sizes) < dim {
		return 0
	}
	// Among many short estimates the very least is mostly noise.
	slices.Sort(sizes)
	return sizes[dim/5] / float64(total)
}

// settleIn starts the chains far apart, over all modes, and runs them until that is forgotten.
func (s *Sampler) settleIn(ctx context.Context, iterations float64) (_, cost float64) {
	k := &s.kernel
	costs := s.moveCosts()
	if k.ridges = s.ridges; len(k.ridges) > 0 && k.rates[Slide] == 0 {
		// Each ridge gets a few slides for every effective draw, as far as that no more than doubles the work.
		k.rates[Slide] = min(3*float64(len(k.ridges))/iterations, dense.Dot(k.rates[:], costs[:])/costs[Slide])
	}
	for move, each := range costs {
		if s.Only != anyMove && s.Only != Move(move) {
			k.rates[move] = 0
		}
		cost += k.rates[move] * each
	}
	length := int(min(10*iterations, 2000)) + 6
	s.eachChain(float64(length*len(s.chains))*cost, func(i int, c *chain) {
		// A chain that has explored is already in a typical place, which a wide Gaussian draw may be far from.
		if c.tried[Hamiltonian] == 0 || len(k.metrics) > 1 {
			c.startNear(k.metrics[i%len(k.metrics)].shape, 1+1/math.Sqrt(float64(len(c.point))))
		}
		c.run(ctx, k, length, 1, func(int) {})
		c.tried, c.accepted = [moveKinds]int{}, [moveKinds]int{}
	})
	return iterations, cost
}
