package dense

import "math"

// Lower is a lower triangular matrix L, as a rule the Cholesky factor of L L'.
type Lower struct{ Matrix }

// Factor overwrites m, of which it reads the lower triangle, with its Cholesky factor.
// It fails if m is not positive definite.
func (m Matrix) Factor() (Lower, bool) {
	for i := range m.N {
		row := m.Row(i)
		for j := range i {
			row[j] = (row[j] - Dot(row[:j], m.Data[j*m.N:])) / m.At(j, j)
		}
		pivot := row[i] - Dot(row[:i], row)
		if !(pivot > 0 && pivot <= math.MaxFloat64) {
			return Lower{}, false
		}
		row[i] = math.Sqrt(pivot)
		clear(row[i+1:])
	}
	return Lower{m}, true
}

// FactorDamped factors a copy of m with its diagonal raised, relative to its own size, by the
// least of damping, 10*damping and so on that makes it positive definite. It returns that amount.
// A matrix that is not finite gives the identity and +Inf.
func (m Matrix) FactorDamped(damping float64) (Lower, float64) {
	work := New(m.N)
	for ; damping < 1e30 && Finite(m.Data...); damping = max(10*damping, 1e-14) {
		copy(work.Data, m.Data)
		for i := range m.N {
			size := math.Abs(m.At(i, i))
			if size == 0 {
				work.Data[i*m.N+i] = max(1, damping)
			}
			work.Data[i*m.N+i] += damping * size
		}
		if l, ok := work.Factor(); ok {
			return l, damping
		}
	}
	return Lower{Identity(m.N)}, math.Inf(1)
}

// Forward overwrites x with the solution of L y = x.
func (l Lower) Forward(x []float64) {
	for i := range l.N {
		x[i] = (x[i] - Dot(x[:i], l.Data[i*l.N:])) / l.At(i, i)
	}
}

// Back overwrites x with the solution of L' y = x.
func (l Lower) Back(x []float64) {
	for i := l.N - 1; i >= 0; i-- {
		x[i] /= l.At(i, i)
		AddScaled(x[:i], l.Data[i*l.N:], -x[i])
	}
}

// Solve overwrites x with the solution of L L' y = x.
func (l Lower) Solve(x []float64) {
	l.Forward(x)
	l.Back(x)
}

// Inverted returns the inverse of L itself.
func (l Lower) Inverted() Matrix {
	inverse := Identity(l.N)
	for i := range l.N {
		l.Back(inverse.Row(i))
	}
	return inverse
}

// Inverse returns the inverse of L L'.
func (l Lower) Inverse() Matrix {
	inverse := l.Inverted()
	return inverse.Transposed().Times(inverse)
}

// LogDet returns the log of the determinant of L, which is half that of L L'.
func (l Lower) LogDet() (total float64) {
	for i := range l.N {
		total += math.Log(l.At(i, i))
	}
	return total
}

// WeakestPivot returns, for the factor of a Gram matrix, the least share of any column's
// square that the columns before it leave unexplained. Columns of zeros do not count.
func (l Lower) WeakestPivot(gram Matrix) float64 {
	weakest := 1.0
	for i := range l.N {
		weakest = min(weakest, l.At(i, i)*l.At(i, i)/math.Abs(gram.At(i, i)))
	}
	return weakest
}
