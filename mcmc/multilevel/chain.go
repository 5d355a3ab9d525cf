package multilevel

import (
	"math"
	"math/rand/v2"
	"slices"

	"metrofit/internal/dense"
)

// The kinds of move.
const (
	levelMove = iota
	covarianceMove
	fixedMove
	slideMove
	moveKinds
)

type chain struct {
	*Problem
	conditional    Conditional
	rng            *rand.Rand
	current, trial *State
	// stale says that only the current state's point, shifts and log density hold. An accepted move often spares it a pass.
	stale    bool
	groups   []*group
	nestings []nesting

	// curvature and rowCurvature are averages from warm-up.
	curvature    dense.Matrix
	rowCurvature [][]float64
	// rate is how fast step sizes adapt; it is zero once draws are kept.
	rate float64

	rowRoom, draw     []float64
	channelRoom       [][]float64
	step, pull, noise []float64
	tried, accepted   [moveKinds]int
}

// group is a factor's part of a chain.
type group struct {
	*Factor
	effects    columns
	covariance *covariance
	// candidate and other are room for proposed covariances.
	candidate, other *covariance
	picture
	shear shear
	walk  walk
	// levelStep and fixedStep are the shares of a Newton step that those moves take.
	levelStep, fixedStep float64

	roots                *roots
	a, b, c              columns
	room, gains, logOdds []float64
}

// covariance is a value of a population's coordinates, with what follows from it.
type covariance struct {
	coordinates      []float64
	root, precision  dense.Matrix
	logPrior, logDet float64
}

func newCovariance(f *Factor) *covariance {
	v := &covariance{coordinates: f.Population.Start(), root: dense.New(len(f.Terms)), precision: dense.New(len(f.Terms))}
	v.update(f.Population)
	return v
}

// update works from the coordinates. It sets logPrior to -Inf if they are too extreme to use.
func (v *covariance) update(p Population) {
	v.logPrior = p.Root(v.coordinates, v.root)
	root := dense.Lower{Matrix: v.root}
	clear(v.precision.Data)
	for i := range root.N {
		v.precision.Row(i)[i] = 1
		root.Solve(v.precision.Row(i))
	}
	if v.logDet = root.LogDet(); !dense.Finite(v.logDet) || !dense.Finite(v.precision.Data...) {
		v.logPrior = math.Inf(-1)
	}
}

func (v *covariance) set(from *covariance) {
	copy(v.coordinates, from.coordinates)
	copy(v.root.Data, from.root.Data)
	copy(v.precision.Data, from.precision.Data)
	v.logPrior, v.logDet = from.logPrior, from.logDet
}

func newChain(p *Problem, start []float64, rng *rand.Rand) *chain {
	c := &chain{Problem: p, conditional: p.NewConditional(), rng: rng, current: p.newState(), trial: p.newState(),
		curvature: dense.New(p.Dim), rowCurvature: newColumns(triangle(p.Channels, 0), p.Rows), channelRoom: p.newChannels(),
		rowRoom: make([]float64, p.Rows), draw: make([]float64, p.Size),
		step: make([]float64, p.Dim), pull: make([]float64, p.Dim), noise: make([]float64, p.Dim)}
	for i := range p.Factors {
		f := &p.Factors[i]
		vector := func() columns { return newColumns(len(f.Terms), f.Levels) }
		g := &group{Factor: f, effects: vector(), a: vector(), b: vector(), c: vector(), roots: newRoots(len(f.Terms), f.Levels),
			covariance: newCovariance(f), candidate: newCovariance(f), other: newCovariance(f), picture: newPicture(f, p.Dim), shear: newShear(f, p),
			room: make([]float64, f.Levels), gains: make([]float64, f.Levels), logOdds: make([]float64, f.Levels), levelStep: 1, fixedStep: 1}
		g.walk = newWalk(len(g.covariance.coordinates), f.Levels)
		c.groups = append(c.groups, g)
	}
	copy(c.current.Point, start)
	c.conditional.Scan(c.current)
	return c
}

func (p *Problem) newChannels() [][]float64 {
	channels := make([][]float64, p.Channels)
	for _, f := range p.Factors {
		for _, term := range f.Terms {
			if channels[term.Channel] == nil {
				channels[term.Channel] = make([]float64, p.Rows)
			}
		}
	}
	return channels
}

func (p *Problem) newState() *State {
	return &State{Point: make([]float64, p.Dim), Gradient: make([]float64, p.Dim),
		Shifts: p.newChannels(), Density: make([]float64, p.Rows), Slopes: p.newChannels()}
}

// beginTrial makes the trial the current state with a multiple of a change in a group's effects.
func (c *chain) beginTrial(g *group, change columns, scale float64) {
	copy(c.trial.Point, c.current.Point)
	g.spread(c.trial.Shifts, c.current.Shifts, change, scale)
}

func (c *chain) freshen() {
	if c.stale {
		c.conditional.Scan(c.current)
		c.stale = false
	}
}

// accept makes a Metropolis decision; a NaN is a rejection.
func (c *chain) accept(logRatio float64) bool { return logRatio > -c.rng.ExpFloat64() }

// conclude takes the trial if it was accepted.
func (c *chain) conclude(move int, accepted bool) {
	c.tried[move]++
	if accepted {
		c.accepted[move]++
		c.current, c.trial, c.stale = c.trial, c.current, false
	}
}

// adapted moves a size, up to a limit, toward the one at which the acceptance rate is the goal.
func (c *chain) adapted(size, limit, acceptance, goal float64) float64 {
	if c.rate == 0 {
		return size
	}
	return min(max(size*math.Exp(c.rate*(acceptance-goal)), 1e-6), limit)
}

func share(accepted bool) float64 {
	if accepted {
		return 1
	}
	return 0
}

// jittered is now and then a much smaller share of a Newton step, which frees a state where the full one overshoots.
func (c *chain) jittered(step float64) float64 {
	return step * [...]float64{1, 1, 1, 1, 1, 1, 0.3, 0.03}[c.rng.IntN(8)]
}

func (c *chain) sweep() {
	for _, g := range c.groups {
		c.moveLevels(g, c.jittered(g.levelStep), false)
		c.moveCovarianceAlone(g)
		c.moveCovariance(g)
		c.moveFixed(g, c.jittered(g.fixedStep), false)
	}
	for i := range c.nestings {
		c.moveNested(&c.nestings[i])
	}
	for i := range c.Ridges {
		c.slide(&c.Ridges[i])
	}
}

func (c *chain) fullDraw() []float64 {
	c.conditional.Constrain(c.current.Point, c.draw)
	for _, g := range c.groups {
		g.Population.Report(g.covariance.coordinates, g.covariance.root, c.draw)
		for t, effects := range g.effects {
			copy(c.draw[g.First+t*g.Levels:], effects)
		}
	}
	return c.draw
}

// coordinates lists the point and every population's coordinates.
func (c *chain) coordinates() []float64 {
	all := slices.Clone(c.current.Point)
	for _, g := range c.groups {
		all = append(all, g.covariance.coordinates...)
	}
	return all
}

// score sets the gradient of the log posterior in a group's effects.
func (c *chain) score(g *group, out columns, s *State, effects columns) {
	g.collect(out, s.Slopes, c.rowRoom)
	out.addTimes(g.covariance.precision, effects, -1)
}
