package model

import (
	"math"

	"metrofit/internal/vec"
	"metrofit/internal/work"
	"metrofit/preprocess/design"
)

// moments describe a column, with its rows counted by their weights.
type moments struct{ mean, sd, rms float64 }

func momentsOf(column, weights []float64) moments {
	if len(column) == 0 {
		return moments{}
	}
	// Measuring from the first value keeps the digits of a column with a large mean, and gives a constant one no spread.
	var tile, weighted [512]float64
	count, sum, squares := 0.0, 0.0, 0.0
	for from := 0; from < len(column); from += len(tile) {
		x := tile[:min(len(tile), len(column)-from)]
		vec.Affine(x, column[from:], 1, -column[0])
		w, total := x, float64(len(x))
		if weights != nil {
			w, total = weighted[:len(x)], vec.Sum(weights[from:][:len(x)])
			vec.Mul(w, x, weights[from:])
		}
		count, sum, squares = count+total, sum+vec.Sum(w), squares+vec.Dot(w, x)
	}
	return newMoments(column[0]+sum/count, squares-sum*sum/count, count)
}

func newMoments(mean, squares, count float64) moments {
	squares = max(squares, 0)
	m := moments{mean: mean, rms: math.Sqrt(mean*mean + squares/count)}
	if count > 1 {
		m.sd = math.Sqrt(squares / (count - 1))
	}
	return m
}

// size is the sd, or where a column does not vary, the next best measure in its units.
func (m moments) size() float64 { return firstPositive(m.sd, m.rms, 1) }

func firstPositive(values ...float64) float64 {
	for _, value := range values {
		if value > 0 && !math.IsInf(value, 0) {
			return value
		}
	}
	return math.NaN()
}

// Count is the number of observations, with each row counted by its weight.
func (m *Model) Count() float64 {
	if m.Design.Weights == nil {
		return float64(len(m.Design.Rows))
	}
	return vec.Sum(m.Design.Weights)
}

func (m *Model) columnMoments(p design.Predictor) []moments {
	all, weights := make([]moments, len(p.Columns)), m.Design.Weights
	measure := func(k int) { all[k] = momentsOf(p.Columns[k], weights) }
	if len(m.Design.Rows) > 1<<14 {
		work.Each(len(all), measure)
	} else {
		for k := range all {
			measure(k)
		}
	}
	sums, squares, count := make([]float64, len(all)), make([]float64, len(all)), m.Count()
	for _, s := range p.Sparse {
		for row, k := range s.Coefficient {
			if k >= 0 {
				x, w := valueOr1(s.Values, row), valueOr1(weights, row)
				sums[k], squares[k] = sums[k]+w*x, squares[k]+w*x*x
			}
		}
	}
	for k, column := range p.Columns {
		if column == nil {
			all[k] = newMoments(sums[k]/count, squares[k]-sums[k]*sums[k]/count, count)
		}
	}
	return all
}

func valueOr1(column []float64, row int) float64 {
	if column == nil {
		return 1
	}
	return column[row]
}
