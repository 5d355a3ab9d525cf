package model

import (
	"math"
	"slices"

	"metrofit/internal/dense"
	"metrofit/mcmc/model/prior"
)

// covariance returns that of a level's effects, given the value of each parameter.
func (f *Factor) covariance(value func(parameter int) float64) dense.Matrix {
	covariance := dense.New(len(f.Terms))
	for _, block := range f.Blocks {
		correlations := block.Correlations
		for j := block.First; j < block.First+block.Size; j++ {
			sd := value(f.Terms[j].SD)
			covariance.Row(j)[j] = sd * sd
			for i := block.First; i < j; i++ {
				product := value(correlations[0]) * sd * value(f.Terms[i].SD)
				covariance.Row(j)[i], covariance.Row(i)[j], correlations = product, product, correlations[1:]
			}
		}
	}
	return covariance
}

func (f *Factor) root(value func(parameter int) float64) dense.Matrix {
	factor, _ := f.covariance(value).FactorDamped(0)
	return factor.Matrix
}

// population is the distribution of a factor's effects. Its coordinates are the terms' sds, then
// the partial correlations of each block, each through a warp. Under an LKJ prior the partial
// correlations are independent (Lewandowski, Kurowicka and Joe, 2009).
type population struct {
	*Factor
	beliefs []Belief
	warps   []warp
	// parameters has the one that each coordinate reports.
	parameters []int
	start      []float64
}

func newPopulation(m *Model, f *Factor, beliefs []Belief) *population {
	p := &population{Factor: f}
	add := func(k int, b Belief) {
		p.beliefs, p.parameters = append(p.beliefs, b), append(p.parameters, k)
		p.warps = append(p.warps, newWarp(b, m.Parameters[k].Range, 0, Sampling))
	}
	for _, term := range f.Terms {
		add(term.SD, beliefs[term.SD])
	}
	for _, block := range f.Blocks {
		correlations := block.Correlations
		for j := range block.Size {
			for i := range j {
				b := beliefs[correlations[0]]
				if b.Prior.Name == "lkj" {
					b.Prior = prior.LKJ(b.Prior.Args[0] + float64(block.Size-2-i)/2)
				}
				add(correlations[0], b)
				correlations = correlations[1:]
			}
		}
	}
	return p
}

// Start implements multilevel.Population.
func (p *population) Start() []float64 { return slices.Clone(p.start) }

// Root sets the Cholesky factor of the covariance and returns the log prior of the coordinates.
func (p *population) Root(coordinates []float64, root dense.Matrix) (logPrior float64) {
	p.fill(root, func(i int) float64 {
		w := p.warps[i].at(coordinates[i])
		logPrior += w.logDensity
		return w.value
	})
	return possible(logPrior)
}

// fill builds the factor from the value of each coordinate, which it asks for once.
func (p *population) fill(root dense.Matrix, value func(coordinate int) float64) {
	clear(root.Data)
	next := len(p.Terms)
	for _, block := range p.Blocks {
		for j := block.First; j < block.First+block.Size; j++ {
			left := value(j)
			for i := block.First; i < j; i++ {
				partial := value(next)
				root.Row(j)[i], left, next = partial*left, left*math.Sqrt(1-partial*partial), next+1
			}
			root.Row(j)[j] = left
		}
	}
}

// Report sets the sds and correlations of a full draw.
func (p *population) Report(coordinates []float64, root dense.Matrix, draw []float64) {
	p.report(root, func(i int) float64 { return p.warps[i].at(coordinates[i]).value }, draw)
}

func (p *population) report(root dense.Matrix, value func(coordinate int) float64, draw []float64) {
	next := len(p.Terms)
	for _, block := range p.Blocks {
		for j := block.First; j < block.First+block.Size; j++ {
			draw[p.Terms[j].SD] = value(j)
			for i := block.First; i < j; i++ {
				// A first partial correlation is the correlation itself, and so stays exact under a constant prior.
				correlation := value(next)
				if i > block.First {
					correlation = dense.Dot(root.Row(i), root.Row(j)) / (value(i) * value(j))
				}
				draw[p.parameters[next]], next = correlation, next+1
			}
		}
	}
}
