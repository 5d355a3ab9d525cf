package model

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"metrofit/internal/dense"
)

// PriorSampler draws independently from the priors alone.
type PriorSampler struct {
	*Model
	quantiles   []func(float64) float64
	populations []*population
	// solve takes the values of what the beliefs are on to the parameters. It is nil if they are the same.
	solve *mat.LU
	// exchangeable says that the thresholds share one prior, so that sorting orders them.
	exchangeable bool
}

// NewPriorSampler fails with an *Improper unless every prior is proper. Gaps within a series are
// responses, which have no prior of their own; they keep their guesses.
func (m *Model) NewPriorSampler(beliefs []Belief) (*PriorSampler, error) {
	s := &PriorSampler{Model: m, exchangeable: true}
	subjects := dense.New(m.Fixed)
	for k, b := range beliefs {
		parameter := m.Parameters[k]
		quantile := b.Quantile(parameter.Range)
		if parameter.Role == Gap && !b.Prior.Proper() {
			quantile = func(float64) float64 { return m.Design.Gaps[k-m.Gaps[0]].Guess }
		}
		if !dense.Finite(quantile(0.5)) {
			return nil, &Improper{[]string{parameter.Name}, fmt.Sprintf("%s has a flat prior, from which nothing can be drawn", parameter.Name), "give it a proper prior"}
		}
		if k < m.Fixed {
			s.quantiles = append(s.quantiles, quantile)
			b.subject(k).addTo(subjects.Row(k), 1)
		}
		if parameter.Role == Threshold {
			first := beliefs[m.Thresholds[0]]
			s.exchangeable = s.exchangeable && b.Prior.String() == first.Prior.String() && len(b.On.Index) == len(first.On.Index)
		}
	}
	if !slices.Equal(subjects.Data, dense.Identity(m.Fixed).Data) {
		s.solve = &mat.LU{}
		s.solve.Factorize(mat.NewDense(m.Fixed, m.Fixed, subjects.Data))
	}
	for i := range m.Factors {
		s.populations = append(s.populations, newPopulation(m, &m.Factors[i], beliefs))
	}
	return s, nil
}

// ErrUnordered says that the thresholds' priors almost never put them in order.
var ErrUnordered = errors.New("the priors of the thresholds almost never put them in increasing order")

// Draw fills a full draw.
func (s *PriorSampler) Draw(rng *rand.Rand, draw []float64) error {
	const mostTries = 100000
	for tries := 0; tries == 0 || !slices.IsSorted(draw[:len(s.Thresholds)]); tries++ {
		if tries == mostTries {
			return ErrUnordered
		}
		s.drawFixed(rng, draw[:s.Fixed])
	}
	for _, p := range s.populations {
		values, root, noise := make([]float64, len(p.beliefs)), dense.New(len(p.Terms)), make([]float64, len(p.Terms))
		for i, b := range p.beliefs {
			values[i] = b.Quantile(s.Parameters[p.parameters[i]].Range)(openUniform(rng))
		}
		value := func(i int) float64 { return values[i] }
		p.fill(root, value)
		p.report(root, value, draw)
		for level := range p.Levels {
			for t := range noise {
				noise[t] = rng.NormFloat64()
				draw[p.Effect(t, level)] = dense.Dot(noise[:t+1], root.Row(t))
			}
		}
	}
	return nil
}

func (s *PriorSampler) drawFixed(rng *rand.Rand, fixed []float64) {
	for k, quantile := range s.quantiles {
		fixed[k] = quantile(openUniform(rng))
	}
	if s.exchangeable {
		slices.Sort(fixed[:len(s.Thresholds)])
	}
	if s.solve != nil {
		values := mat.NewVecDense(len(fixed), fixed)
		// The only error is a poor condition number, which unlike units alone bring about.
		_ = s.solve.SolveVecTo(values, false, values)
	}
}

func openUniform(rng *rand.Rand) float64 { return (float64(rng.Uint64()>>12) + 0.5) / (1 << 52) }
