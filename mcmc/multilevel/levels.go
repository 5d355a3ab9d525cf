package multilevel

import (
	"math"

	"metrofit/internal/vec"
)

// moveLevels proposes new effects for all levels in one pass, each about its own Newton step, and
// decides on each alone: given the rest, they are independent. A greedy move only climbs.
func (c *chain) moveLevels(g *group, step float64, greedy bool) {
	c.freshen()
	sd, change, whitened, reverse := math.Sqrt(step*(2-step)), g.a, g.b, g.c
	g.roots.factor(g.information, g.covariance.precision)
	c.score(g, whitened, c.current, g.effects)
	g.roots.forward(whitened)
	whitened.scale(step)
	clear(g.logOdds)
	for t := 0; t < len(whitened) && !greedy; t++ {
		for j := range whitened[t] {
			noise := c.rng.NormFloat64()
			whitened[t][j] += sd * noise
			g.logOdds[j] += noise * noise / 2
		}
	}
	change.set(whitened)
	g.roots.back(change)
	c.beginTrial(g, change, 1)
	c.conditional.Scan(c.trial)

	// The prior's log density changes by -change' precision (effects + change/2).
	reverse.clear()
	reverse.addTimes(g.covariance.precision, g.effects, -1)
	reverse.addTimes(g.covariance.precision, change, -0.5)
	for t := range change {
		addProduct(g.logOdds, change[t], reverse[t], 1, g.room)
	}
	vec.Sub(c.rowRoom, c.trial.Density, c.current.Density)
	g.sum(g.gains, c.rowRoom)
	vec.Add(g.logOdds, g.logOdds, g.gains)
	if !greedy {
		c.score(g, reverse, c.trial, g.effects)
		reverse.addTimes(g.covariance.precision, change, -1)
		g.roots.forward(reverse)
		whitened.addScaled(reverse, step)
		for t := range whitened {
			addProduct(g.logOdds, whitened[t], whitened[t], -0.5/(sd*sd), g.room)
		}
	}
	c.decideLevels(g, change, greedy)
}

func (c *chain) decideLevels(g *group, change columns, greedy bool) {
	rejected, gain := 0, 0.0
	for j, logOdds := range g.logOdds {
		if logOdds > 0 || !greedy && c.accept(logOdds) {
			gain += g.gains[j]
			continue
		}
		rejected++
		for t := range change {
			change[t][j] = 0
		}
	}
	c.tried[levelMove] += g.Levels
	c.accepted[levelMove] += g.Levels - rejected
	if !greedy {
		g.levelStep = c.adapted(g.levelStep, 1, 1-float64(rejected)/float64(g.Levels), 0.6)
	}
	g.effects.addScaled(change, 1)
	if rejected == 0 {
		c.current, c.trial = c.trial, c.current
	} else if rejected < g.Levels {
		g.spread(c.current.Shifts, c.current.Shifts, change, 1)
		c.current.LogDensity, c.stale = c.current.LogDensity+gain, true
	}
}
