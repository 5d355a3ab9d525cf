// Package syntax builds expressions and prints them as text, LaTeX, JAGS or Stan.
package syntax

import (
	"math"

	"metrofit/internal/expr"
)

// Node is an expression. Nodes are shared, so they are never changed.
type Node = *expr.Node

// Subscript is the operator that indexes its first argument by the others.
const Subscript = "["

// Name is a variable.
func Name(text string) Node { return &expr.Node{Kind: expr.Name, Text: text} }

// Number is a literal.
func Number[T int | float64](value T) Node {
	return &expr.Node{Kind: expr.Number, Value: float64(value)}
}

// Call applies a function.
func Call(name string, args ...Node) Node { return &expr.Node{Kind: expr.Call, Text: name, Args: args} }

// Op applies an operator.
func Op(operator string, args ...Node) Node {
	return &expr.Node{Kind: expr.Operator, Text: operator, Args: args}
}

// At is an element of an array.
func At(name string, indices ...Node) Node {
	return Op(Subscript, append([]Node{Name(name)}, indices...)...)
}

// Is reports whether a node is a use of an operator or function.
func Is(n Node, operation string) bool { return len(n.Args) > 0 && n.Text == operation }

// Scale is weight * n, written as people would.
func Scale(weight float64, n Node) Node {
	switch {
	case weight == 1:
		return n
	case weight < 0:
		return Op("-", Scale(math.Abs(weight), n))
	}
	return Op("*", Number(weight), n)
}

// Sum adds terms, and subtracts those that are negated.
func Sum(terms ...Node) Node {
	if len(terms) == 0 {
		return Number(0)
	}
	total := terms[0]
	for _, term := range terms[1:] {
		switch {
		case Is(term, "-") && len(term.Args) == 1:
			total = Op("-", total, term.Args[0])
		case term.Kind == expr.Number && term.Value < 0:
			total = Op("-", total, Number(-term.Value))
		default:
			total = Op("+", total, term)
		}
	}
	return total
}

// Rewrite rebuilds a tree from the top, without its parentheses. Where with returns a node, that replaces the subtree.
func Rewrite(n Node, with func(Node) Node) Node {
	if n.Kind == expr.Group {
		return keyed(Rewrite(n.Args[0], with), n.Keyword)
	}
	if replaced := with(n); replaced != nil {
		return keyed(replaced, n.Keyword)
	}
	rebuilt := *n
	rebuilt.Args = make([]Node, len(n.Args))
	for i, arg := range n.Args {
		rebuilt.Args[i] = Rewrite(arg, with)
	}
	return &rebuilt
}

func keyed(n Node, keyword string) Node {
	copied := *n
	copied.Keyword = keyword
	return &copied
}

// Substitute replaces names.
func Substitute(n Node, values map[string]Node) Node {
	return Rewrite(n, func(n Node) Node {
		if n.Kind != expr.Name {
			return nil
		}
		return values[n.Text]
	})
}

// Fill parses a text that is known to be valid, and replaces names in it.
func Fill(text string, values map[string]Node) Node {
	parsed, err := expr.Parse(text)
	if err != nil {
		panic(err)
	}
	return Substitute(parsed, values)
}
