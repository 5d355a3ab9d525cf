package expr

import (
	"math"
	"slices"
	"strings"
	"testing"

	"metrofit/internal/problem"
	"metrofit/internal/symbolic"
)

func TestConstant(t *testing.T) {
	for text, want := range map[string]float64{
		"-2^2 + +1":                 -3,
		"2^-1 * (3 + 1)":            2,
		"I(log(1000, base = 10))":   3,
		"cos(pi) + sqrt(exp(0))":    0,
		"-7 %% 3 + 7 %/% 2":         5,
		"1 < 2 && !(2 <= 1 || 0)":   1,
		"TRUE + (1 != 1) + (1<Inf)": 2,
	} {
		if got, err := Constant(mustParse(t, text)); err != nil || !(math.Abs(got-want) < 1e-14) {
			t.Errorf("%s = %v (%v), want %v", text, got, err, want)
		}
	}
}

func TestMembership(t *testing.T) {
	data := [][]float64{{1, 2, 2.5, 3, 7}, {0, 1, 0, 0, 1}}
	resolve := func(n *Node) (symbolic.Node, bool, error) {
		if n.String() == `site=="b"` {
			return symbolic.Data(1), true, nil
		}
		return symbolic.Data(0), n.Kind == Name, nil
	}
	for text, want := range map[string][]float64{
		"x %in% c(1, 7)":     {1, 0, 0, 0, 1},
		"x in 3:2":           {0, 1, 0, 1, 0},
		"!x %in% c(1:2, -3)": {0, 0, 1, 1, 1},
		`site %in% c("b")`:   {0, 1, 0, 0, 1},
	} {
		lowered, err := Lower(mustParse(t, text), resolve)
		if err != nil {
			t.Fatal(err)
		}
		if got := symbolic.Evaluate(lowered, data, len(want)); !slices.Equal(got, want) {
			t.Errorf("%s = %v, want %v", text, got, want)
		}
	}
}

func TestLowerRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"sqr(2)":     `did you mean "sqrt"`,
		"ln(2)":      "natural",
		"1 + x":      "x is not a number",
		"'a' * 2":    "text",
		"exp(1, 2)":  "exp",
		"exp(x = 1)": "named x",
		"1:2":        "backticks",
		"1 == c(1)":  "%in%",
		"1 %in% x":   "list of values",
	} {
		_, err := Constant(mustParse(t, text))
		if len(problem.In(err)) != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want a problem with %q", text, err, want)
		}
	}
}
