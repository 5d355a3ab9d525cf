package stan

import (
	"slices"

	"metrofit/internal/expr"
	"metrofit/pipeline/explain/program"
	sx "metrofit/pipeline/explain/syntax"
)

// Stan's comparisons give integers, which would then divide as integers.
var dialect = sx.Dialect{
	Spelling: map[string]string{"pmin": "fmin", "pmax": "fmax", "ceiling": "ceil"},
	Forms: map[string]string{
		"<": "(1.0 * (%s < %s))", "<=": "(1.0 * (%s <= %s))", ">": "(1.0 * (%s > %s))", ">=": "(1.0 * (%s >= %s))",
		"==": "(1.0 * (%s == %s))", "!=": "(1.0 * (%s != %s))", "&": "(1.0 * (%s != 0 && %s != 0))", "|": "(1.0 * (%s != 0 || %s != 0))",
		"ifelse": "(1.0 * (%s != 0 ? %s : %s))", "sign": "(1.0 * (%[1]s > 0) - (%[1]s < 0))", "%%": "(%[1]s - %[2]s * floor(%[1]s / %[2]s))",
	},
}

// shape says what an expression is once it stands for all the counter's values.
type shape int

const (
	scalar shape = iota
	vector
	// looped expressions have no form for whole vectors.
	looped
)

// vectorize rewrites an expression in the counter as one in whole vectors.
func vectorize(n sx.Node) (sx.Node, shape) {
	if sx.Is(n, sx.Subscript) && n.Args[1].Kind == expr.Name && n.Args[1].Text == program.Counter {
		if len(n.Args) == 2 {
			return n.Args[0], vector
		}
		return sx.Op(sx.Subscript, n.Args[0], sx.Name(":"), n.Args[2]), vector
	}
	whole, shapes := vectorizeArguments(n)
	switch widest := slices.Max(append(shapes, scalar)); {
	case widest != vector:
		return n, widest
	case dialect.Forms[n.Text] != "":
		return n, looped
	case n.Text == "*" && shapes[0] == shapes[1], n.Text == "/" && shapes[1] == vector:
		whole.Text = "." + n.Text
	case n.Text == "^" && n.Args[1].Kind == expr.Number && n.Args[1].Value == 2:
		whole = sx.Call("square", whole.Args[0])
	case n.Text == "^":
		whole = sx.Call("pow", whole.Args...)
	}
	return whole, vector
}

func vectorizeArguments(n sx.Node) (sx.Node, []shape) {
	whole, shapes := *n, make([]shape, len(n.Args))
	whole.Args = make([]sx.Node, len(n.Args))
	for i, arg := range n.Args {
		whole.Args[i], shapes[i] = vectorize(arg)
	}
	return &whole, shapes
}

// vectorizeCall rewrites the arguments of a distribution, and reports whether all have such a form.
func vectorizeCall(n sx.Node) (sx.Node, bool) {
	whole, shapes := vectorizeArguments(n)
	return whole, !slices.Contains(shapes, looped)
}
