package dense

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func TestAgainstGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, n := range []int{1, 2, 5, 30} {
		m, x := Identity(n), make([]float64, n)
		for range n {
			for i := range x {
				x[i] = rng.NormFloat64()
			}
			m.AddOuter(1, x)
		}
		var inverse mat.Dense
		if err := inverse.Inverse(mat.NewDense(n, n, m.Data)); err != nil {
			t.Fatal(err)
		}
		l, damping := m.FactorDamped(0)
		want := make([]float64, n)
		Matrix{n, inverse.RawMatrix().Data}.Apply(want, x)
		l.Solve(x)
		if damping != 0 || !floats.EqualApprox(l.Inverse().Data, inverse.RawMatrix().Data, 1e-10) || !floats.EqualApprox(x, want, 1e-10) ||
			math.Abs(2*l.LogDet()-math.Log(mat.Det(mat.NewDense(n, n, m.Data)))) > 1e-9 {
			t.Errorf("size %d differs", n)
		}
	}
}

func TestIndefiniteMatrixIsDamped(t *testing.T) {
	m := Matrix{2, []float64{1, 3, 3, 1}}
	if _, ok := m.Clone().Factor(); ok {
		t.Error("factored an indefinite matrix")
	}
	if _, damping := m.FactorDamped(0); damping < 2 || damping > 20 {
		t.Errorf("damping %g, want the first power of ten over 2", damping)
	}
}
