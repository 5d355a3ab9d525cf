// Package grid applies Bayes' rule at fixed points, a row of data at a time and in logarithms.
package grid

import (
	"context"
	"errors"
	"math"
	"slices"

	"metrofit/internal/vec"
	"metrofit/internal/work"
)

// Grid is every combination of some axes' points. The last axis changes fastest.
type Grid [][]float64

// Size is the number of points.
func (g Grid) Size() int {
	size := 1
	for _, axis := range g {
		size *= len(axis)
	}
	return size
}

// Index returns the function that gives a point's position along an axis. Points past the last start over.
func (g Grid) Index(axis int) func(point int) int {
	stride, length := g[axis+1:].Size(), len(g[axis])
	return func(point int) int { return point / stride % length }
}

// Fill sets dst to one coordinate of the points that begin at from.
func (g Grid) Fill(dst []float64, axis, from int) {
	index := g.Index(axis)
	for i := range dst {
		dst[i] = g[axis][index(from+i)]
	}
}

// Marginal sums the points' probabilities over all axes but one.
func (g Grid) Marginal(axis int, probabilities []float64) []float64 {
	marginal, index := make([]float64, len(g[axis])), g.Index(axis)
	for point, probability := range probabilities {
		marginal[index(point)] += probability
	}
	return marginal
}

// BlockSize is the most points that are evaluated together.
const BlockSize = 2048

// Model is a prior and a likelihood on a run of points.
type Model struct {
	Rows int
	// Weights say how many times each row counts. They may be nil.
	Weights []float64
	// Block sets the log prior of the points that begin at from, and returns the function that gives
	// a row's log density at them. NaN means impossible. It is called concurrently.
	Block func(from int, logPrior []float64) (logDensity func(row int, out []float64))
}

// Posterior holds every point of each step that was kept, step after step.
type Posterior struct {
	// FirstStep is the number of rows that the first step has seen.
	FirstStep                  int
	Probability, LogLikelihood []float64
}

// ErrImpossible says that the prior and the data leave no point any probability.
var ErrImpossible = errors.New("every point of the grid is impossible")

// Update returns the posterior after the last row or, if sequential, before the first and after each.
func (g Grid) Update(ctx context.Context, m Model, sequential bool) (*Posterior, error) {
	size, p := g.Size(), &Posterior{FirstStep: m.Rows}
	if sequential {
		p.FirstStep = 0
	}
	steps, logPrior := m.Rows-p.FirstStep+1, make([]float64, size)
	p.Probability, p.LogLikelihood = make([]float64, steps*size), make([]float64, steps*size)
	work.Each((size+BlockSize-1)/BlockSize, func(block int) {
		from := block * BlockSize
		count := min(BlockSize, size-from)
		logDensity, total, term := m.Block(from, logPrior[from:][:count]), make([]float64, count), make([]float64, count)
		for row := 0; row < m.Rows && ctx.Err() == nil; row++ {
			logDensity(row, term)
			if m.Weights != nil {
				vec.Affine(term, term, m.Weights[row], 0)
			}
			vec.Add(total, total, term)
			if step := row + 1 - p.FirstStep; step >= 0 {
				copy(p.LogLikelihood[step*size+from:], total)
			}
		}
	})
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		if !normalize(p.Probability[step*size:][:size], logPrior, p.LogLikelihood[step*size:][:size]) {
			return nil, ErrImpossible
		}
	}
	return p, ctx.Err()
}

// normalize reports whether any point is possible.
func normalize(probability, logPrior, logLikelihood []float64) bool {
	for i := range probability {
		logLikelihood[i] = orImpossible(logLikelihood[i])
		probability[i] = orImpossible(logPrior[i] + logLikelihood[i])
	}
	highest := slices.Max(probability)
	for i, height := range probability {
		probability[i] = math.Exp(height - highest)
	}
	vec.Affine(probability, probability, 1/vec.Sum(probability), 0)
	return !math.IsInf(highest, -1)
}

func orImpossible(logDensity float64) float64 {
	if logDensity < math.Inf(1) {
		return logDensity
	}
	return math.Inf(-1)
}
