package syntax

import (
	"math"
	"math/rand/v2"
	"testing"

	"metrofit/internal/expr"
)

func randomTree(rng *rand.Rand, depth int) Node {
	operators := []string{"+", "-", "*", "/", "^", "<", "&", "|"}
	switch {
	case depth == 0:
		return Number(float64(rng.IntN(9)-4) + 0.25)
	case rng.IntN(5) == 0:
		return Op("-", randomTree(rng, depth-1))
	}
	return Op(operators[rng.IntN(len(operators))], randomTree(rng, rng.IntN(depth)), randomTree(rng, depth-1))
}

func TestPrintingKeepsTheValue(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		tree := randomTree(rng, 4)
		text := Dialect{}.Print(tree)
		want, err := expr.Constant(tree)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := expr.Constant(Fill(text, nil)); math.Abs(got-want) > 1e-9*math.Abs(want) || math.IsNaN(got) != math.IsNaN(want) {
			t.Fatalf("%s is %g, want %g", text, got, want)
		}
	}
}
