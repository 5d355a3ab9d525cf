package grid

import (
	"errors"
	"math"
	"testing"
)

// coin has a flat prior on the second axis, a probability, and sees heads in even rows.
func coin(g Grid, weights []float64) Model {
	return Model{Rows: len(weights), Weights: weights, Block: func(from int, _ []float64) func(int, []float64) {
		return func(row int, out []float64) {
			g.Fill(out, 1, from)
			for i, p := range out {
				out[i] = math.Log([]float64{p, 1 - p}[row%2])
			}
		}
	}}
}

func TestUpdateGivesTheBetaPosterior(t *testing.T) {
	g := Grid{{1, 2, 3}, make([]float64, 5001)}
	for i := range g[1] {
		g[1][i] = float64(i) / 5000
	}
	// The likelihood itself is far below the least float.
	p, err := g.Update(t.Context(), coin(g, []float64{2999, 999}), false)
	if err != nil {
		t.Fatal(err)
	}
	tally := Tally{}
	tally.Add(g[1], g.Marginal(1, p.Probability))
	s, sd := tally.Summary(), math.Sqrt(0.75*0.25/4001)
	if math.Abs(s.Mean-0.75) > 1e-9 || math.Abs(s.SD-sd) > 1e-9 || math.Abs(s.Upper-0.75-1.96*sd) > 3e-4 {
		t.Errorf("got %+v, want the summary of Beta(3000, 1000)", s)
	}
	if idle := g.Marginal(0, p.Probability); math.Abs(idle[2]-1.0/3) > 1e-12 {
		t.Errorf("an axis that the data ignore has %v", idle)
	}
}

func TestNoPossiblePoint(t *testing.T) {
	g := Grid{{1}, {0, 1, 2}}
	if _, err := g.Update(t.Context(), coin(g, []float64{1, 1}), true); !errors.Is(err, ErrImpossible) {
		t.Errorf("got %v", err)
	}
}
