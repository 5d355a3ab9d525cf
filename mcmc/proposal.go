package mcmc

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"metrofit/internal/dense"
	"metrofit/internal/vec"
)

// shape is a centre and a scale matrix, kept as a root and its inverse: a point is centre + root z.
type shape struct {
	centre []float64
	// axes are the root's columns, and whiten is its inverse.
	axes        [][]float64
	whiten      dense.Matrix
	whitenAxes  [][]float64
	logDetScale float64
}

func shapeFromPrecision(centre []float64, precision dense.Matrix) *shape {
	factor, _ := precision.FactorDamped(0)
	return &shape{slices.Clone(centre), factor.Inverted().Rows(), factor.Transposed(), factor.Rows(), -factor.LogDet()}
}

func shapeFromCovariance(centre []float64, covariance dense.Matrix) *shape {
	factor, _ := covariance.FactorDamped(0)
	whiten := factor.Inverted()
	return &shape{slices.Clone(centre), factor.Transposed().Rows(), whiten, whiten.Transposed().Rows(), factor.LogDet()}
}

// place sets points to centre + root z, for any number of z one after another.
func (s *shape) place(points, z []float64) {
	dim := len(s.centre)
	vec.Combine(points, dim, s.axes, 0, dim, z, dim, len(z)/dim)
	for from := 0; from < len(z); from += dim {
		dense.AddScaled(points[from:from+dim], s.centre, 1)
	}
}

// locate is the inverse of place. It overwrites offsets.
func (s *shape) locate(z, points, offsets []float64) {
	dim := len(s.centre)
	copy(offsets, points)
	for from := 0; from < len(points); from += dim {
		dense.AddScaled(offsets[from:from+dim], s.centre, -1)
	}
	vec.Combine(z, dim, s.whitenAxes, 0, dim, offsets, dim, len(points)/dim)
}

// force sets the gradient in z, given that in the point.
func (s *shape) force(out, gradient []float64) {
	for i, axis := range s.axes {
		out[i] = dense.Dot(axis, gradient)
	}
}

// compose returns the shape that has the given mean and covariance in s's own z.
// Working there keeps the digits of a posterior whose scales lie far apart.
func (s *shape) compose(mean []float64, covariance dense.Matrix) *shape {
	inner := shapeFromCovariance(mean, covariance)
	axes := dense.Matrix{N: len(mean), Data: slices.Concat(inner.axes...)}.Times(dense.Matrix{N: len(mean), Data: slices.Concat(s.axes...)})
	whiten := inner.whiten.Times(s.whiten)
	centre := make([]float64, len(mean))
	s.place(centre, mean)
	return &shape{centre, axes.Rows(), whiten, whiten.Transposed().Rows(), s.logDetScale + inner.logDetScale}
}

// component is a multivariate t distribution with its share of a mixture.
type component struct {
	*shape
	weight, freedom float64
}

// mixture is the proposal of the independence moves.
type mixture []component

// draw fills points, using z as room.
func (m mixture) draw(rng *rand.Rand, points, z []float64) {
	dim := len(m[0].centre)
	for from := 0; from < len(points); from += dim {
		c := m.pick(rng)
		scale := 1 / math.Sqrt(distuv.Gamma{Alpha: c.freedom / 2, Beta: c.freedom / 2, Src: rng}.Rand())
		for i := range dim {
			z[from+i] = scale * rng.NormFloat64()
		}
		if len(m) > 1 {
			c.place(points[from:from+dim], z[from:from+dim])
		}
	}
	if len(m) == 1 {
		m[0].place(points, z[:len(points)])
	}
}

func (m mixture) pick(rng *rand.Rand) *component {
	if len(m) == 1 {
		return &m[0]
	}
	i := 0
	for left := rng.Float64() - m[0].weight; left > 0 && i+1 < len(m); left -= m[i].weight {
		i++
	}
	return &m[i]
}

// room is working memory for the densities of a number of points.
type room struct{ z, offsets, distances, one []float64 }

func newRoom(dim, points int) *room {
	return &room{make([]float64, dim*points), make([]float64, dim*points), make([]float64, points), make([]float64, points)}
}

// logDensities includes the component's weight. It leaves each point's z and squared distance in r.
func (c *component) logDensities(points, out []float64, r *room) {
	c.locate(r.z, points, r.offsets)
	c.logDensitiesAtZ(out, r)
}

func (c *component) logDensitiesAtZ(out []float64, r *room) {
	dim := len(c.centre)
	for i := range out {
		r.distances[i] = dense.Dot(r.z[i*dim:][:dim], r.z[i*dim:])
	}
	half := (c.freedom + float64(dim)) / 2
	constant := math.Log(c.weight) + vec.LgammaOf(half) - vec.LgammaOf(c.freedom/2) - float64(dim)/2*math.Log(c.freedom) - c.logDetScale
	vec.Affine(out, r.distances, 1/c.freedom, 1)
	vec.Log(out, out)
	vec.Affine(out, out, -half, constant)
}

// logDensities is normalized up to a constant that depends on the dimension alone.
func (m mixture) logDensities(points, out []float64, r *room) {
	m[0].logDensities(points, out, r)
	for i := range m[1:] {
		one := r.one[:len(out)]
		m[1+i].logDensities(points, one, r)
		// log(exp(a) + exp(b)) = a + softplus(b - a)
		vec.Sub(one, one, out)
		vec.Softplus(one, one)
		vec.Add(out, out, one)
	}
}

// propose draws points with their log densities.
func (m mixture) propose(rng *rand.Rand, points, logDensities []float64, r *room) {
	m.draw(rng, points, r.z)
	if len(m) == 1 {
		m[0].logDensitiesAtZ(logDensities, r)
	} else {
		m.logDensities(points, logDensities, r)
	}
}

// cost is in the units of Target.Cost.
func (m mixture) cost() float64 {
	dim := float64(len(m[0].centre))
	return 60 + 8*dim + float64(len(m))*(5+2*dim+dim*dim/16)
}

// step sets to = from + root z.
func (s *shape) step(to, from, z []float64) {
	vec.Combine(to, 0, s.axes, 0, len(z), z, 0, 1)
	dense.AddScaled(to, from, 1)
}
