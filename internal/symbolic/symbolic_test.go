package symbolic

import (
	"math"
	"math/rand/v2"
	"testing"
)

// reference evaluates one row by plain recursion.
func reference(n Node, leaves map[Node]float64) float64 {
	if value, ok := n.Constant(); ok {
		return value
	}
	if n.op() == nil {
		return leaves[n]
	}
	var args [3]float64
	for i, arg := range n.args() {
		args[i] = reference(arg, leaves)
	}
	return n.op().scalar(args[0], args[1], args[2])
}

func randomNode(rng *rand.Rand, depth int) Node {
	if depth == 0 {
		return []Node{Data(0), Data(1), Scalar(0), Scalar(1), Row(0), Const(rng.NormFloat64())}[rng.IntN(6)]
	}
	a, b := randomNode(rng, depth-1), randomNode(rng, rng.IntN(depth))
	positive := Add(Const(0.5), Softplus.Of(b))
	return []Node{
		Add(a, b), Add(a, b), Sub(a, b), Mul(a, b), Mul(a, b), Div(a, positive), Square.Of(a), Softplus.Of(a), Logistic.Of(a), LogPhi.Of(a),
		Log.Of(positive), Lgamma.Of(positive), Sqrt.Of(positive), pow.Of(positive, Logistic.Of(a)), Log1mExp.Of(Neg(positive)),
		ExpExcess.Of(Scale(0.02, Logistic.Of(a))), GammaExcess.Of(Scale(900, positive), Log.Of(Scale(900, positive))),
	}[rng.IntN(17)]
}

func TestProgramsAndDerivativesOfRandomExpressions(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	const rows = 13
	column := func() []float64 {
		values := make([]float64, rows)
		for i := range values {
			values[i] = rng.NormFloat64()
		}
		return values
	}
	for trial := range 400 {
		n := randomNode(rng, 1+trial%4)
		data, input, scalars := [][]float64{column(), column()}, column(), column()
		variable := []Node{Row(0), Scalar(0)}[trial%2]
		program := Compile(&Dataset{Columns: data, Rows: rows}, []Node{n, Derive(n, variable), DeriveGuarded(n, variable)}, []Node{n})
		registers, machine, sums := program.NewRegisters(), program.NewMachine(rows), []float64{0}
		program.Prepare(registers, scalars)
		program.AddBases(sums, registers)
		machine.Seek(0, rows)
		machine.Run(registers, [][]float64{input}, sums)
		total := 0.0
		for i := range rows {
			leaves := map[Node]float64{Data(0): data[0][i], Data(1): data[1][i], Scalar(0): scalars[0], Scalar(1): scalars[1], Row(0): input[i]}
			want := reference(n, leaves)
			total += want
			leaves[variable] += 1e-6
			slope := reference(n, leaves)
			leaves[variable] -= 2e-6
			slope = (slope - reference(n, leaves)) / 2e-6
			for k, c := range []struct{ want, tolerance float64 }{{want, 1e-10}, {slope, 1e-5}, {slope, 1e-5}} {
				if got := machine.Output(k)[i]; !(math.Abs(got-c.want) <= c.tolerance*(1+math.Abs(c.want))) {
					t.Fatalf("trial %d, output %d: got %g, want %g", trial, k, got, c.want)
				}
			}
		}
		if !(math.Abs(sums[0]-total) <= 1e-9*(1+math.Abs(total))) {
			t.Fatalf("trial %d: the sum is %g, want %g", trial, sums[0], total)
		}
	}
}

func TestNamedFunctionsHaveTheRightSlopes(t *testing.T) {
	for _, name := range Functions() {
		n, err := Apply(name, []Node{Scalar(0), Const(0.7), Const(0.2)}[:vocabulary()[name].fewest]...)
		if err != nil {
			t.Fatal(err)
		}
		at := func(n Node, x float64) float64 { return reference(n, map[Node]float64{Scalar(0): x}) }
		if got, want := at(Derive(n, Scalar(0)), 0.3), (at(n, 0.3+1e-6)-at(n, 0.3-1e-6))/2e-6; !(math.Abs(got-want) < 1e-7) {
			t.Errorf("%s has slope %g, want %g", name, got, want)
		}
	}
}

func TestMissingValuesAndEdgesFollowR(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		name       string
		a, b, want float64
	}{{"&", nan, 0, 0}, {"&", nan, 1, nan}, {"|", 1, nan, 1}, {"<", nan, 1, nan}, {"^", -2, 3, -8}, {"^", 0, 0, 1}, {"%%", -1, 3, 2}} {
		n, _ := Apply(c.name, Data(0), Data(1))
		if got := Evaluate(n, [][]float64{{c.a}, {c.b}}, 1)[0]; got != c.want && (!math.IsNaN(got) || !math.IsNaN(c.want)) {
			t.Errorf("%g %s %g = %g, want %g", c.a, c.name, c.b, got, c.want)
		}
	}
	slope := DeriveGuarded(pow.Of(Data(0), Scalar(0)), Scalar(0))
	if got := reference(slope, map[Node]float64{Data(0): 0, Scalar(0): 2}); got != 0 {
		t.Errorf("dose^h has slope %g at a dose of zero", got)
	}
}
