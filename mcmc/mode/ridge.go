package mode

import (
	"context"
	"math"
	"slices"

	"metrofit/internal/dense"
	"metrofit/internal/work"
	"metrofit/mcmc"
)

const (
	mostStrides = 60
	// mostMiss is the log density that a straight stride may lose by leaving the crest.
	mostMiss = 3
	// mostFall is how much the log of the marginal density may change in a stride, where it still counts.
	mostFall = 4
)

// Ridges follows the crest of a target outward from each mode, both ways along every coordinate, until
// no mass is left. It returns Gaussians that line the way, the inner ones of each walk first.
//
// A curve whose parameters the data bound on one side only has a long, thin and bent ridge. It may hold
// a tenth of the mass, yet chains that start near the mode seldom enter it, and so all agree without it.
func Ridges(ctx context.Context, target mcmc.Target, modes []mcmc.Mode) []mcmc.Mode {
	dim := target.Dim()
	walks := make([][]mcmc.Mode, 2*dim*len(modes))
	evaluators := work.Pool[mcmc.Evaluator]{New: target.NewEvaluator}
	evaluators.Each(len(walks), func(e mcmc.Evaluator, i int) {
		w := walker{e: e, coordinate: i / 2 % dim, floor: modes[0].LogMass() + negligible}
		for k := range dim {
			if k != w.coordinate {
				w.others = append(w.others, k)
			}
		}
		walks[i] = w.walk(ctx, modes[i/(2*dim)], float64(2*(i%2)-1))
	})
	return slices.Concat(walks...)
}

// walker moves one coordinate in strides, and keeps the others at their best.
type walker struct {
	e          mcmc.Evaluator
	coordinate int
	others     []int
	// floor is the log of a mass that no longer counts.
	floor float64
}

// crest is a point of a ridge.
type crest struct {
	mcmc.Mode
	// tangent is the way that the ridge goes on, per unit of the coordinate.
	tangent []float64
	// marginal is the log of the coordinate's density, by Laplace's method, and bend its curvature.
	marginal, bend float64
}

func (w *walker) crestAt(point mcmc.Mode) crest {
	k := w.coordinate
	across := point.Curvature.Clone()
	detach(across, k)
	factor, _ := across.FactorDamped(0)
	tangent := make([]float64, across.N)
	dense.AddScaled(tangent, point.Curvature.Row(k), -1)
	factor.Solve(tangent)
	tangent[k] = 1
	return crest{point, tangent, point.LogDensity - factor.LogDet(), dense.Dot(tangent, point.Curvature.Row(k))}
}

func (w *walker) walk(ctx context.Context, from mcmc.Mode, direction float64) (lining []mcmc.Mode) {
	here, stride := w.crestAt(from), 1.0
	if here.bend > 0 {
		stride = 1.2 / math.Sqrt(here.bend)
	}
	for range mostStrides {
		next, miss := w.step(ctx, here, direction*stride)
		fall, counts := math.Abs(next.marginal-here.marginal), here.marginal+math.Log(stride) > w.floor+5
		if !(miss < mostMiss && (fall < mostFall || !counts)) {
			if stride /= 2; here.marginal+math.Log(stride) < w.floor {
				break
			}
			continue
		}
		if here = next; here.marginal+math.Log(stride) < w.floor || ctx.Err() != nil {
			break
		}
		// Along the ridge it reaches as far as its neighbours, however the marginal bends.
		gaussian := here.Mode
		gaussian.Curvature = here.Curvature.Clone()
		gaussian.Curvature.Row(w.coordinate)[w.coordinate] += 2/(stride*stride) - here.bend
		if lining = append(lining, gaussian); miss < mostMiss/8.0 && fall < mostFall/4.0 {
			stride *= 1.7
		}
	}
	return lining
}

// step goes straight on and climbs back to the crest. It returns the height that this gained, which is NaN at a wall.
func (w *walker) step(ctx context.Context, from crest, stride float64) (next crest, miss float64) {
	guess, height := slices.Clone(from.Point), []float64{0}
	dense.AddScaled(guess, from.tangent, stride)
	if w.e.LogDensities(guess, height); math.IsInf(height[0], -1) {
		return next, math.NaN()
	}
	top := Climb(ctx, Along(w.e, w.others), guess, 0.05)
	w.e.Curvature(top.Point, guess, top.Curvature)
	return w.crestAt(top.Mode), top.LogDensity - height[0]
}
