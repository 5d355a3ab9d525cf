package multilevel

import (
	"math"

	"metrofit/internal/dense"
	"metrofit/internal/vec"
	"metrofit/mcmc"
)

// shear describes how a group's effects follow the fixed parameters, and the precision that these
// then have: that of a Gaussian with the effects integrated out.
type shear struct {
	// live says that it is cheap enough to follow the covariance at every move.
	live  bool
	roots *roots
	// coupling has, by term and then parameter, the picture's coupling with each level's root divided out.
	coupling  []columns
	precision dense.Matrix
	root      dense.Lower
	column    columns
	one       columns
}

func newShear(f *Factor, p *Problem) shear {
	size := len(f.Terms)
	s := shear{roots: newRoots(size, f.Levels), precision: dense.New(p.Dim), column: make(columns, size), one: make(columns, 1)}
	s.live = f.Levels*size*p.Dim*(p.Dim/16+3*size)+p.Dim*p.Dim*p.Dim < 40*p.Rows+30000
	for range size {
		s.coupling = append(s.coupling, newColumns(p.Dim, f.Levels))
	}
	return s
}

func (c *chain) refreshShear(g *group) {
	s := &g.shear
	s.roots.factor(g.information, g.covariance.precision)
	for k := range c.Dim {
		for t := range s.column {
			s.column[t] = s.coupling[t][k]
			copy(s.column[t], g.coupling[t][k])
		}
		s.roots.forward(s.column)
	}
	fill := func() {
		clear(s.precision.Data)
		for _, coupling := range s.coupling {
			vec.Inner(s.precision.Data, c.Dim, coupling, 0, coupling, 0, g.Levels)
		}
		vec.Sub(s.precision.Data, c.curvature.Data, s.precision.Data)
	}
	fill()
	var ok bool
	if s.root, ok = s.precision.Factor(); !ok {
		fill()
		_, damping := s.precision.FactorDamped(0)
		s.root, _ = s.precision.FactorDamped(min(3*damping, 1e20))
	}
}

// shearedPull sets c.pull to the gradient along the sheared directions, whitened.
func (c *chain) shearedPull(g *group, state *State, effects columns) {
	s := &g.shear
	c.score(g, g.c, state, effects)
	s.roots.forward(g.c)
	clear(c.pull)
	for t, coupling := range s.coupling {
		s.one[0] = g.c[t]
		vec.Inner(c.pull, 0, coupling, 0, s.one, 0, g.Levels)
	}
	vec.Sub(c.pull, state.Gradient, c.pull)
	s.root.Forward(c.pull)
}

// moveFixed proposes new fixed parameters about their Newton step, with a group's effects following.
func (c *chain) moveFixed(g *group, step float64, greedy bool) {
	c.freshen()
	s, sd, change, moved := &g.shear, math.Sqrt(step*(2-step)), g.a, g.b
	if s.live {
		c.refreshShear(g)
	}
	c.shearedPull(g, c.current, g.effects)
	logRatio := 0.0
	for k, pull := range c.pull {
		if c.noise[k] = step * pull; !greedy {
			noise := c.rng.NormFloat64()
			c.noise[k] += sd * noise
			logRatio += noise * noise / 2
		}
	}
	copy(c.step, c.noise)
	s.root.Back(c.step)
	for t, coupling := range s.coupling {
		vec.Combine(change[t], 0, coupling, 0, g.Levels, c.step, 0, 1)
	}
	s.roots.back(change)
	moved.set(g.effects)
	moved.addScaled(change, -1)

	c.beginTrial(g, change, -1)
	vec.Add(c.trial.Point, c.trial.Point, c.step)
	c.conditional.Scan(c.trial)
	logRatio += c.trial.LogDensity - c.current.LogDensity + g.effectsDensity(moved) - g.effectsDensity(g.effects)
	accepted := logRatio > 0
	if !greedy {
		c.shearedPull(g, c.trial, moved)
		dense.AddScaled(c.noise, c.pull, step)
		accepted = c.accept(logRatio - dense.Dot(c.noise, c.noise)/(2*sd*sd))
		g.fixedStep = c.adapted(g.fixedStep, 1, share(accepted), 0.55)
	}
	if c.conclude(fixedMove, accepted); accepted {
		g.effects.set(moved)
	}
}

// slide moves the fixed parameters along a ridge, and leaves the effects as they are.
func (c *chain) slide(ridge *mcmc.Ridge) {
	logRatio, ok := ridge.Slide(c.rng, c.trial.Point, c.current.Point)
	if ok {
		columns(c.trial.Shifts).set(c.current.Shifts)
		c.conditional.Scan(c.trial)
	}
	c.conclude(slideMove, ok && c.accept(logRatio+c.trial.LogDensity-c.current.LogDensity))
}

// effectsDensity is the part of the effects' log prior that depends on them. It overwrites g.c.
func (g *group) effectsDensity(effects columns) float64 {
	g.c.clear()
	g.c.addTimes(g.covariance.precision, effects, -0.5)
	return g.c.dot(effects)
}
