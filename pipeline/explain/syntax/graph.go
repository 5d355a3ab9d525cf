package syntax

import (
	"unicode"

	"metrofit/internal/expr"
	sym "metrofit/internal/symbolic"
)

// FromGraph writes a graph as a tree. Known is asked about each node that is no constant, and must know the leaves.
func FromGraph(root sym.Node, known func(sym.Node) Node) Node {
	done := map[sym.Node]Node{}
	var visit func(n sym.Node) Node
	visit = func(n sym.Node) Node {
		if value, constant := n.Constant(); constant {
			return Number(value)
		}
		if done[n] == nil {
			if done[n] = known(n); done[n] == nil {
				done[n] = operation(n, visit)
			}
		}
		return done[n]
	}
	return visit(root)
}

// operation undoes the forms in which the graph keeps signs, squares, extremes and the normal distribution function.
func operation(n sym.Node, visit func(sym.Node) Node) Node {
	name, inputs := n.Operation()
	args := make([]Node, len(inputs))
	for i, input := range inputs {
		args[i] = visit(input)
	}
	switch first := args[0]; {
	case name == "*" && first.Kind == expr.Number:
		return Scale(first.Value, args[1])
	case name == "*":
		return multiply(first, args[1])
	case name == "+":
		return Sum(args...)
	case name == "square":
		return Op("^", first, Number(2))
	case name == "log_pnorm":
		return Call("log", Call("Phi", first))
	case name == "exp" && Is(first, "log") && Is(first.Args[0], "Phi"):
		return first.Args[0]
	case name == "ifelse" && Is(first, "<") && first.Args[0] == args[1] && first.Args[1] == args[2]:
		return Call("pmin", args[2], args[1])
	case name == "ifelse" && Is(first, "<") && first.Args[1] == args[1] && first.Args[0] == args[2]:
		return Call("pmax", args[2], args[1])
	case unicode.IsLetter(rune(name[0])):
		return Call(name, args...)
	}
	return Op(name, args...)
}

// multiply gathers the numbers and signs of two factors in front.
func multiply(a, b Node) Node {
	left, a := unscale(a)
	right, b := unscale(b)
	if a == b {
		return Scale(left*right, Op("^", a, Number(2)))
	}
	return Scale(left*right, Op("*", a, b))
}

// unscale undoes Scale.
func unscale(n Node) (weight float64, rest Node) {
	switch {
	case Is(n, "-") && len(n.Args) == 1:
		weight, rest = unscale(n.Args[0])
		return -weight, rest
	case Is(n, "*") && n.Args[0].Kind == expr.Number:
		return n.Args[0].Value, n.Args[1]
	}
	return 1, n
}

// Exceeds reports whether a tree has more than a number of nodes. Shared subtrees can make that vast.
func Exceeds(n Node, most int) bool {
	var count func(n Node) bool
	count = func(n Node) bool {
		most--
		for _, arg := range n.Args {
			if most < 0 || count(arg) {
				return true
			}
		}
		return most < 0
	}
	return count(n)
}
