package spec

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"

	"metrofit/internal/problem"
)

const (
	mostChains     = 256
	mostDraws      = 10_000_000
	mostGridPoints = 10_000_000
	// mostESSShare is about the least that the estimated ESS of independent draws comes to.
	mostESSShare = 0.8
)

func (c checker) fit() {
	chains, draws := path{"fit", "chains"}, path{"fit", "draws"}
	switch {
	case c.isRefused(chains) || c.isRefused(draws):
	case c.Fit.Chains > mostChains:
		c.fail(chains, problem.New("%d is too many", c.Fit.Chains).Fix("give at most %d", mostChains))
	case c.Fit.Draws > mostDraws/c.Fit.Chains:
		c.fail(draws, problem.New("%d chains of %d draws are too many to store", c.Fit.Chains, c.Fit.Draws).Fix("keep at most %d draws in all", mostDraws))
	case c.Fit.Method == "metropolis" || c.Fit.Method == "prior":
		c.targets()
	}
	if !c.isRefused(path{"fit", "method"}) {
		c.grid()
	}
}

// targets refuses checks that even independent draws would fail.
func (c checker) targets() {
	kept := c.Fit.Chains * c.Fit.Draws
	if most := int(mostESSShare * float64(kept)); c.Fit.MinESS > most {
		c.fail(path{"fit", "min_ess"}, problem.New("%d cannot be reached with %d kept draws", c.Fit.MinESS, kept).
			Fix("lower it to %d, or raise fit.draws to %.0f", most, math.Ceil(float64(c.Fit.MinESS)/mostESSShare/float64(c.Fit.Chains))))
	}
	noise := rhatNoise(c.Fit.Chains)
	floor := math.Sqrt(1 + noise/float64(c.Fit.Draws))
	if c.Fit.MaxRhat >= floor || c.isRefused(path{"fit", "max_rhat"}) {
		return
	}
	at := path{"fit", "max_rhat"}
	if !c.places.written(at) {
		at = path{"fit", "draws"}
	}
	found := problem.New("with %d draws a chain, chance alone lifts R-hat above %g", c.Fit.Draws, c.Fit.MaxRhat).
		Fix("raise fit.max_rhat to %g", math.Ceil(floor*1e4)/1e4)
	if needed := math.Ceil(noise / (c.Fit.MaxRhat*c.Fit.MaxRhat - 1)); needed*float64(c.Fit.Chains) <= mostDraws {
		found = found.Fix("raise fit.draws to %.0f, or %s", needed, found.Remedy)
	}
	c.fail(at, found)
}

// rhatNoise is the 99th percentile of draws * (R-hat^2 - 1) for independent draws. With m half
// chains of n draws, R-hat^2 is near 1 + (chi^2/(m-1) - 1)/n, on m-1 degrees of freedom.
func rhatNoise(chains int) float64 {
	freedom := float64(2*chains - 1)
	chiSquare := 2 * mathext.GammaIncRegCompInv(freedom/2, 0.01)
	return 2 * (chiSquare/freedom - 1)
}

func (c checker) grid() {
	at := path{"fit", "grid"}
	if c.Fit.Method != "grid" {
		if len(c.Fit.Grid) == 0 {
			at = path{"fit", "sequential"}
		}
		if len(c.Fit.Grid) > 0 || c.Fit.Sequential {
			c.fail(at, problem.New("the method %s does not use it", c.Fit.Method).Fix("remove it, or write fit.method: grid"))
		}
		return
	}
	if len(c.Fit.Grid) == 0 {
		c.fail(at, problem.New("the grid method needs points").Fix("give each free parameter some, as in b_Intercept: {from: 70, to: 130, by: 1}"))
	}
	points := 1.0
	for _, axis := range c.Fit.Grid {
		if c.axis(at.to(axis.Name), axis.Value) {
			points *= axis.Value.size()
		}
	}
	if points > mostGridPoints {
		c.fail(at, problem.New("it has %.3g points, and the limit is %d", points, mostGridPoints).Fix("take larger steps, or use fit.method: metropolis"))
	}
}

// GridTooLarge reports whether the grid is past its limit, so that its points must not be listed.
func (f Fit) GridTooLarge() bool {
	points := 1.0
	for _, axis := range f.Grid {
		points *= max(1, axis.Value.size())
	}
	return !(points <= mostGridPoints)
}

// axis reports whether an axis is sound.
func (c checker) axis(at path, a Axis) bool {
	size := a.size()
	switch {
	case slices.ContainsFunc(c.refused, at.holds):
	case a.Values != nil && (a.From != 0 || a.To != 0 || a.By != 0):
		c.fail(at, problem.New("it has both a range and values").Fix("keep one"))
	case a.Values == nil && !(a.By > 0 && a.From < a.To && !c.lacksAnEnd(at)) || size == 0:
		c.fail(at, problem.New("it has no points").Fix("give from, a larger to and a positive by, or else values"))
	case len(slices.Compact(slices.Sorted(slices.Values(a.Values)))) < len(a.Values):
		c.fail(at.to("values"), problem.New("a value is listed twice").Fix("keep one"))
	case a.Weights != nil && float64(len(a.Weights)) != size:
		c.fail(at.to("weights"), problem.New("there are %d for %.0f points", len(a.Weights), size).Fix("give one for each"))
	case a.Weights != nil && !(slices.Min(a.Weights) >= 0 && floats.Sum(a.Weights) > 0):
		c.fail(at.to("weights"), problem.New("they are negative or all zero").Fix("give each point's prior probability, or numbers in proportion"))
	case a.Labels != nil && float64(len(a.Labels)) != size:
		c.fail(at.to("labels"), problem.New("there are %d for %.0f points", len(a.Labels), size).Fix("give one for each"))
	default:
		c.distinct(at.to("labels"), a.Labels)
		return true
	}
	return false
}

// lacksAnEnd tells an end that a file left out from one that is zero.
func (c checker) lacksAnEnd(at path) bool {
	return c.places.written(at.to("from")) != c.places.written(at.to("to"))
}
