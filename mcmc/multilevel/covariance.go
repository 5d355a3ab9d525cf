package multilevel

import (
	"math"

	"metrofit/internal/dense"
	"metrofit/internal/vec"
)

// walk is the random walk of a population's coordinates.
type walk struct {
	// shape is the root of their covariance in warm-up; scale tunes a step, and reach a whole move.
	shape        dense.Matrix
	scale, reach float64
	noise        []float64
	squares      dense.Matrix
	// visited has the coordinates after each step of the current window of warm-up.
	visited []float64
}

func newWalk(dim, levels int) walk {
	w := walk{shape: dense.Identity(dim), scale: 2.4 / math.Sqrt(float64(dim)), reach: 1, noise: make([]float64, dim)}
	vec.Affine(w.shape.Data, w.shape.Data, min(0.5, 2/math.Sqrt(float64(levels))), 0)
	return w
}

// marginal is the log density of a covariance with the effects integrated out of the picture, whose
// pull on them is g.a. It leaves the levels' roots, and their whitened means in g.b.
func (g *group) marginal(v *covariance) float64 {
	g.roots.factor(g.information, v.precision)
	g.b.set(g.a)
	g.roots.forward(g.b)
	return v.logPrior - float64(g.Levels)*v.logDet - g.roots.logDet() + g.b.dot(g.b)/2
}

// wander takes Metropolis steps on the marginal, from the current covariance to g.candidate.
// They need no pass over the data. It reports whether any was accepted.
func (c *chain) wander(g *group, steps int, logDensity float64) (moved bool) {
	w := &g.walk
	g.candidate.set(g.covariance)
	for range steps {
		scale := w.reach * w.scale * [...]float64{1, 1, 0.4, 2}[c.rng.IntN(4)]
		for i := range w.noise {
			w.noise[i] = scale * c.rng.NormFloat64()
		}
		w.shape.Apply(g.other.coordinates, w.noise)
		dense.AddScaled(g.other.coordinates, g.candidate.coordinates, 1)
		g.other.update(g.Population)
		proposed := g.marginal(g.other)
		accepted := c.accept(proposed - logDensity)
		if accepted {
			g.candidate, g.other, logDensity, moved = g.other, g.candidate, proposed, true
		}
		if c.rate > 0 {
			w.visited = append(w.visited, g.candidate.coordinates...)
			if w.reach == 1 {
				w.scale = c.adapted(w.scale, 10, share(accepted)/4, 0.35/4)
			}
		}
	}
	return moved
}

// wanderSteps lets the steps cost about as much as a pass over the data, within reason.
func (c *chain) wanderSteps(g *group) int {
	dim, size := len(g.covariance.coordinates), len(g.Terms)
	return min(max(8*c.Rows/(size*size*(g.Levels+200)), 3*dim), 8*dim)
}

// moveCovariance proposes a covariance from the picture's marginal, and keeps each effect at its
// place within its conditional distribution in the picture. That is a non-centered move for a
// level with few data and a centered one for a level with many. What is left for the accept step
// is the picture's error.
func (c *chain) moveCovariance(g *group) {
	c.picturePull(g, g.a)
	logDensity := g.marginal(g.covariance)
	place := g.c
	place.set(g.effects)
	g.roots.transposed(place)
	place.addScaled(g.b, -1)
	if !c.wander(g, c.wanderSteps(g), logDensity) {
		return
	}
	g.marginal(g.candidate)
	moved, change := g.b, g.c
	moved.addScaled(place, 1)
	g.roots.back(moved)
	change.set(moved)
	change.addScaled(g.effects, -1)
	c.beginTrial(g, change, 1)
	c.conditional.Scan(c.trial)

	// The picture's log likelihood changes by change' (pull - information (effects + moved)/2).
	g.a.addEach(g.information, g.effects, -0.5, g.room)
	g.a.addEach(g.information, moved, -0.5, g.room)
	accepted := c.accept(c.trial.LogDensity - c.current.LogDensity - g.a.dot(change))
	g.walk.reach = c.adapted(g.walk.reach, 1, share(accepted), 0.35)
	if c.conclude(covarianceMove, accepted); accepted {
		g.effects.set(moved)
		g.covariance, g.candidate = g.candidate, g.covariance
	}
}

// moveCovarianceAlone is the centered move, which works however wrong the picture is.
func (c *chain) moveCovarianceAlone(g *group) {
	size, squares := len(g.Terms), &g.walk.squares
	if squares.Data == nil {
		*squares = dense.New(size)
	}
	clear(squares.Data)
	vec.Inner(squares.Data, size, g.effects, 0, g.effects, 0, g.Levels)
	logDensity := func(v *covariance) float64 {
		return v.logPrior - float64(g.Levels)*v.logDet - dense.Dot(v.precision.Data, squares.Data)/2
	}
	for k := range g.covariance.coordinates {
		copy(g.other.coordinates, g.covariance.coordinates)
		g.other.coordinates[k] += 2 * c.rng.NormFloat64() / math.Sqrt(float64(g.Levels))
		if g.other.update(g.Population); c.accept(logDensity(g.other) - logDensity(g.covariance)) {
			g.covariance, g.other = g.other, g.covariance
		}
	}
}
