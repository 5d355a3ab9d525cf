package mcmc

import (
	"context"
	"math"
	"slices"

	"metrofit/internal/dense"
	"metrofit/internal/vec"
	"metrofit/internal/work"
	"metrofit/mcmc/diagnose"
)

// pilot is a sample from an independence proposal, with its importance weights, which sum to 1.
type pilot struct {
	proposal        mixture
	points, weights []float64
	// efficiency is about the effective draws per independence move.
	efficiency, paretoK float64
}

// trustworthy says that the proposal's tails cover the target's. Pareto k ignores scale, so it
// counts only where some weight stands out.
func (p *pilot) trustworthy() bool { return p.paretoK < 0.7 || p.heaviest() < 5 }

// heaviest is the largest weight over the mean one: about how long a chain would stick there.
func (p *pilot) heaviest() float64 { return slices.Max(p.weights) * float64(len(p.weights)) }

// try draws about the given number of points from a proposal, on all chains.
func (s *Sampler) try(ctx context.Context, proposal mixture, count int) *pilot {
	dim, each := s.target.Dim(), (count+len(s.chains)-1)/len(s.chains)
	p := &pilot{proposal: proposal, points: make([]float64, each*len(s.chains)*dim), weights: make([]float64, each*len(s.chains))}
	s.eachChain(float64(count)*s.jumpCost(proposal), func(i int, c *chain) {
		for done := 0; done < each; done += c.queue.size {
			c.refill(ctx, proposal, each-done)
			q, first := &c.queue, i*each+done
			copy(p.points[first*dim:], q.points[:q.size*dim])
			for k := range q.size {
				held := q.state(k, dim)
				if held.slack > 1 {
					c.settle(&held)
				}
				p.weights[first+k] = held.logDensity - q.logProposal[k]
			}
		}
	})
	top := slices.Max(p.weights)
	if !dense.Finite(top) {
		clear(p.weights)
		p.paretoK = math.Inf(1)
		return p
	}
	p.paretoK = diagnose.ParetoK(p.weights)
	vec.Affine(p.weights, p.weights, 1, -top)
	vec.Exp(p.weights, p.weights)
	vec.Affine(p.weights, p.weights, 1/vec.Sum(p.weights), 0)
	p.efficiency = jumpEfficiency(p.weights, dim)
	return p
}

// jumpEfficiency takes a chain to stay at a state of weight w for a geometric time, leaving with
// probability E min(1, w'/w), and to forget the state when it leaves.
func jumpEfficiency(weights []float64, dim int) float64 {
	sorted := slices.Sorted(slices.Values(weights))
	count, below, time := float64(len(sorted)), 0.0, 0.0
	for i, w := range sorted {
		if w > 0 {
			time += w * (2*count/(below/w+count-float64(i)) - 1)
		}
		below += w
	}
	if dim > mostMixtureDim {
		// In many dimensions the weights are lognormal, and a pilot is too short to meet the ones that matter.
		spread := math.Log(sorted[len(sorted)*9/10]/sorted[len(sorted)/2]) / 1.28
		if expected := 2*math.Exp(1.2*spread*spread) - 1; expected > time {
			time = expected
		}
	}
	return 1 / time
}

// recentre moves a shape from the mode toward the mean, by a Newton step on the gradient averaged
// over antithetic pairs of points.
func (s *Sampler) recentre(from *shape, pairs int) *shape {
	dim, each := len(from.centre), (pairs+len(s.chains)-1)/len(s.chains)
	sums := make([][]float64, len(s.chains))
	s.eachChain(float64(2*pairs)*s.gradientCost(), func(i int, c *chain) {
		sums[i] = make([]float64, dim)
		for k := range 2 * each {
			for j := range c.z {
				if c.z[j] = -c.z[j]; k%2 == 0 {
					c.z[j] = c.rng.NormFloat64()
				}
			}
			from.place(c.trial.point, c.z)
			c.e.Gradient(c.trial.point, c.pull)
			from.force(c.force, c.pull)
			dense.AddScaled(sums[i], c.force, 1/float64(2*each*len(s.chains)))
		}
	})
	for _, sum := range sums[1:] {
		dense.AddScaled(sums[0], sum, 1)
	}
	if !(dense.Dot(sums[0], sums[0]) < float64(4*dim)) {
		return from
	}
	moved := *from
	moved.centre = make([]float64, dim)
	from.place(moved.centre, sums[0])
	return &moved
}

// refit takes steps of the EM algorithm for t mixtures on weighted points. Each component is held
// toward its old shape by a few points' worth, so that none collapses.
func (m mixture) refit(points, weights []float64, steps int) mixture {
	dim, count := len(m[0].centre), len(weights)
	worth := 1 / vec.Dot(weights, weights)
	rooms, shares, total := make([]*room, len(m)), make([][]float64, len(m)), make([]float64, count)
	for k := range m {
		rooms[k], shares[k] = newRoom(dim, count), make([]float64, count)
	}
	for range steps {
		m = slices.Clone(m)
		heavy := count*len(m) > 2000
		eachIf(heavy, len(m), func(k int) { m[k].logDensities(points, shares[k], rooms[k]) })
		copy(total, shares[0])
		for _, share := range shares[1:len(m)] {
			for i, value := range share {
				total[i] = max(total[i], value)
			}
		}
		for k := range m {
			vec.Sub(shares[k], shares[k], total)
			vec.Exp(shares[k], shares[k])
		}
		vec.Combine(total, 0, shares[:len(m)], 0, count, slices.Repeat([]float64{1}, len(m)), 0, 1)
		vec.Div(total, weights, total)
		eachIf(heavy, len(m), func(k int) {
			vec.MulOrZero(shares[k], shares[k], total)
			m[k].update(shares[k], rooms[k], worth)
		})
		m.normalize()
	}
	return m
}

func eachIf(parallel bool, n int, job func(int)) {
	if parallel {
		work.Each(n, job)
		return
	}
	for i := range n {
		job(i)
	}
}

func (c *component) update(shares []float64, r *room, worth float64) {
	dim := len(c.centre)
	c.weight = vec.Sum(shares)
	anchor := float64(dim+2) / worth
	// Columns of z, times the square root of each point's weight, and that root itself.
	columns := slices.Collect(slices.Chunk(r.offsets, len(shares)))
	roots := r.one
	for i, share := range shares {
		roots[i] = math.Sqrt(share * (c.freedom + float64(dim)) / (c.freedom + r.distances[i]))
		for j, column := range columns {
			column[i] = roots[i] * r.z[i*dim+j]
		}
	}
	mass, mean, covariance := vec.Dot(roots, roots)+anchor, make([]float64, dim), dense.Identity(dim)
	vec.Affine(covariance.Data, covariance.Data, anchor, 0)
	vec.Inner(covariance.Data, dim, columns, 0, columns, 0, len(shares))
	vec.Inner(mean, 0, columns, 0, [][]float64{roots}, 0, len(shares))
	vec.Affine(mean, mean, 1/mass, 0)
	covariance.AddOuter(-mass, mean)
	vec.Affine(covariance.Data, covariance.Data, 1/(c.weight+anchor), 0)
	if dense.Finite(covariance.Data...) {
		c.shape = c.compose(mean, covariance)
	}
}

// normalize keeps every component alive, so that a light mode or a thin tail is still visited.
func (m mixture) normalize() {
	floor, total := 0.05/float64(len(m)), 0.0
	for k := range m {
		m[k].weight = max(m[k].weight, floor)
		total += m[k].weight
	}
	for k := range m {
		m[k].weight /= total
	}
}

// defended adds a wide, heavy-tailed component at each mode, which bounds the weights in the tails.
func (m mixture) defended(around []*metric) mixture {
	const share = 0.08
	defended := slices.Clone(m)
	for k := range defended {
		defended[k].weight *= 1 - share
	}
	for _, local := range around {
		dim := len(local.centre)
		wide := dense.Identity(dim)
		vec.Affine(wide.Data, wide.Data, 2, 0)
		defended = append(defended, component{local.compose(make([]float64, dim), wide), share / float64(len(around)), 3})
	}
	return defended
}
