package model

import (
	"math"

	"metrofit/internal/dense"
	"metrofit/mcmc"
	"metrofit/mcmc/model/likelihood"
)

// evaluator computes a Posterior for one goroutine.
type evaluator struct {
	*Posterior
	rows *likelihood.Evaluator
	// coordinates and priors have room for a batch of points; warped is that of the last one.
	coordinates, priors []float64
	warped              []warped
	pulls               []float64
}

// NewEvaluator implements mcmc.Target.
func (p *Posterior) NewEvaluator() mcmc.Evaluator { return p.newEvaluator() }

func (p *Posterior) newEvaluator() *evaluator {
	return &evaluator{
		Posterior: p, rows: p.likelihood.NewEvaluator(), warped: make([]warped, len(p.bends)), pulls: make([]float64, len(p.bends)),
		coordinates: make([]float64, likelihood.Batch*p.Fixed), priors: make([]float64, likelihood.Batch),
	}
}

// bend sets the likelihood's coordinates and returns the log density of the bends.
func (e *evaluator) bend(point, coordinates []float64) (logDensity float64) {
	copy(coordinates, point)
	for i := range e.bends {
		b := &e.bends[i]
		a := b.of.At(point)
		e.warped[i] = b.at(a)
		// Two steps, so that a tiny value is not lost beside its coordinate.
		b.along.addTo(coordinates, -a)
		b.along.addTo(coordinates, e.warped[i].value)
		logDensity += e.warped[i].logDensity
	}
	return logDensity
}

// inBatches has score add the likelihood of each batch of points to its priors.
func (e *evaluator) inBatches(points, out []float64, score func(coordinates []float64, first, count int)) {
	dim := e.Fixed
	for first := 0; first < len(out); first += likelihood.Batch {
		count := min(likelihood.Batch, len(out)-first)
		for i := range count {
			coordinates := e.coordinates[i*dim:][:dim]
			total := e.bend(points[(first+i)*dim:][:dim], coordinates)
			for k := range e.smooth {
				logDensity, _ := e.smooth[k].density(e.smooth[k].on.At(coordinates))
				total += logDensity
			}
			e.priors[i] = total
		}
		score(e.coordinates[:count*dim], first, count)
		for i, logPrior := range e.priors[:count] {
			out[first+i] = possible(out[first+i] + logPrior)
		}
	}
}

func possible(logDensity float64) float64 {
	if dense.Finite(logDensity) {
		return logDensity
	}
	return math.Inf(-1)
}

func (e *evaluator) LogDensities(points, out []float64) {
	e.inBatches(points, out, func(coordinates []float64, first, count int) { e.rows.Values(coordinates, out[first:first+count]) })
}

func (e *evaluator) Gradient(point, gradient []float64) float64 {
	coordinates := e.coordinates[:e.Fixed]
	total := e.bend(point, coordinates)
	total += e.rows.Gradient(coordinates, gradient)
	return possible(total + e.finishGradient(gradient))
}

// finishGradient adds the priors to the likelihood's gradient, carries it back to the point, and
// returns the log density of the smooth priors.
func (e *evaluator) finishGradient(gradient []float64) (total float64) {
	for k := range e.smooth {
		s := &e.smooth[k]
		logDensity, slope := s.density(s.on.At(e.coordinates))
		total += logDensity
		s.on.addTo(gradient, slope)
	}
	e.pullBack(gradient)
	for i := range e.bends {
		e.bends[i].of.addTo(gradient, e.warped[i].slope)
	}
	return total
}

// pullBack multiplies by the transposed Jacobian of the bends.
func (e *evaluator) pullBack(gradient []float64) {
	for i := range e.bends {
		e.pulls[i] = e.bends[i].along.At(gradient)
	}
	for i := range e.bends {
		e.bends[i].of.addTo(gradient, -e.pulls[i])
		e.bends[i].of.addTo(gradient, e.pulls[i]*e.warped[i].stretch)
	}
}

func (e *evaluator) Curvature(point, gradient []float64, curvature dense.Matrix) float64 {
	coordinates := e.coordinates[:e.Fixed]
	total := e.bend(point, coordinates)
	total += e.rows.Curvature(coordinates, gradient, curvature)
	for _, s := range e.smooth {
		x := s.on.At(coordinates)
		_, up := s.density(x + s.step)
		_, down := s.density(x - s.step)
		s.on.addOuter(curvature, (down-up)/(2*s.step))
	}
	e.pullBackMatrix(curvature)
	total += e.finishGradient(gradient)
	for i, b := range e.bends {
		a, step := b.of.At(point), 1e-4*firstPositive(b.softness, 1)
		up, down := b.at(a+step), b.at(a-step)
		b.of.addOuter(curvature, (e.pulls[i]*(down.stretch-up.stretch)+down.slope-up.slope)/(2*step))
	}
	return possible(total)
}

func (e *evaluator) pullBackMatrix(m dense.Matrix) {
	if len(e.bends) == 0 {
		return
	}
	for range 2 {
		for i := range m.N {
			e.pullBack(m.Row(i))
		}
		m.Transpose()
	}
}

func (c Combination) addOuter(m dense.Matrix, scale float64) {
	for k, i := range c.Index {
		c.addTo(m.Row(i), scale*c.Weight[k])
	}
}

func (e *evaluator) Constrain(point, values []float64) {
	coordinates := e.coordinates[:e.Fixed]
	e.bend(point, coordinates)
	copy(values, coordinates)
	for k, row := range e.basis {
		values[k] = row.At(coordinates)
	}
	// A bounded parameter is taken from its warp, so that rounding cannot move a constant or cross a bound.
	for i, b := range e.bends {
		if b.parameter >= 0 && e.Beliefs[b.parameter].On.Index == nil {
			values[b.parameter] = e.warped[i].value
		}
	}
}

// Brackets implements mcmc.Bracketed.
func (p *Posterior) Brackets(mode mcmc.Mode) (func() mcmc.Bracketer, float64) {
	centre := make([]float64, p.Fixed)
	p.newEvaluator().bend(mode.Point, centre)
	expansion := p.likelihood.Expand(centre, mode.Curvature)
	if expansion == nil {
		return nil, 0
	}
	return func() mcmc.Bracketer { return bracketer{p.newEvaluator(), expansion.NewBracketer()} }, expansion.Cost() + p.priorCost()
}

type bracketer struct {
	e    *evaluator
	rows *likelihood.Bracketer
}

func (b bracketer) Bracket(points, values, slack []float64) {
	b.e.inBatches(points, values, func(coordinates []float64, first, count int) {
		b.rows.Bracket(coordinates, values[first:first+count], slack[first:first+count])
	})
	for i, value := range values {
		if !dense.Finite(value, slack[i]) {
			slack[i] = math.Inf(1)
		}
	}
}
