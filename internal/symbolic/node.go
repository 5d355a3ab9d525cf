// Package symbolic represents arithmetic on columns as a graph that can be
// differentiated exactly and compiled to the vector kernels. Likelihoods,
// nonlinear means, formula terms, filters and derived values all run on it.
package symbolic

import (
	"math"
	"unique"
)

// Node is an expression. Equal expressions are equal Nodes. The zero Node is no expression.
type Node struct{ handle unique.Handle[node] }

type node struct {
	// op is nil for a leaf.
	op   *Function
	args [3]Node
	// payload is the bits of a constant, or the index of another leaf.
	payload uint64
	uses    Inputs
}

// Inputs is a set of the kinds of leaf.
type Inputs uint8

// The kinds of leaf besides constants.
const (
	// DataInput is a column that never changes.
	DataInput Inputs = 1 << iota
	// ScalarInput is a number that changes from one evaluation to the next.
	ScalarInput
	// RowInput is a column that changes from one evaluation to the next, such as a linear predictor.
	RowInput
)

func intern(n node) Node { return Node{unique.Make(n)} }

// Const is a fixed number.
func Const(value float64) Node { return intern(node{payload: math.Float64bits(value)}) }

// Data is the fixed column i.
func Data(i int) Node { return intern(node{payload: uint64(i), uses: DataInput}) }

// Scalar is the changing number i.
func Scalar(i int) Node { return intern(node{payload: uint64(i), uses: ScalarInput}) }

// Row is the changing column i.
func Row(i int) Node { return intern(node{payload: uint64(i), uses: RowInput}) }

var zero, one, minusOne = Const(0), Const(1), Const(-1)

// IsZero reports whether n is no expression at all.
func (n Node) IsZero() bool { return n == Node{} }

// Uses returns the kinds of leaf that n depends on.
func (n Node) Uses() Inputs { return n.handle.Value().uses }

// Constant returns the value of a node that depends on nothing.
func (n Node) Constant() (float64, bool) {
	v := n.handle.Value()
	return math.Float64frombits(v.payload), v.uses == 0
}

// Leaf returns the kind and index of a leaf. The kind is zero for constants and for all other nodes.
func (n Node) Leaf() (Inputs, int) {
	if v := n.handle.Value(); v.op == nil {
		return v.uses, int(v.payload)
	}
	return 0, 0
}

// ArgumentOf returns the first argument of n, if n is a call of f.
func (n Node) ArgumentOf(f *Function) (Node, bool) { return n.arg(0), n.op() == f }

func (n Node) op() *Function  { return n.handle.Value().op }
func (n Node) arg(i int) Node { return n.handle.Value().args[i] }

func (n Node) args() []Node {
	v := n.handle.Value()
	if v.op == nil {
		return nil
	}
	return v.args[:v.op.arity]
}

// Leaves returns the indices of the leaves of one kind, in order of first use.
func (n Node) Leaves(kind Inputs) []int {
	var found []int
	n.Replace(func(leaf Node) Node {
		if k, i := leaf.Leaf(); k == kind {
			found = append(found, i)
		}
		return leaf
	})
	return found
}

// PartsOf returns the largest parts of n that use one kind of leaf and no other, in order of first use.
func (n Node) PartsOf(kind Inputs) (parts []Node) {
	transform(n, func(n Node, visit func(Node) bool) bool {
		if n.Uses() == kind {
			parts = append(parts, n)
			return true
		}
		for _, arg := range n.args() {
			visit(arg)
		}
		return true
	})
	return parts
}

// Replace rebuilds n with each leaf other than a constant replaced.
func (n Node) Replace(with func(leaf Node) Node) Node {
	return transform(n, func(n Node, visit func(Node) Node) Node {
		switch {
		case n.Uses() == 0:
			return n
		case n.op() == nil:
			return with(n)
		}
		args := n.args()
		for i, arg := range args {
			args[i] = visit(arg)
		}
		return n.op().Of(args...)
	})
}

// transform applies step to each distinct node once, however often the graph shares it.
func transform[T any](root Node, step func(n Node, visit func(Node) T) T) T {
	done := map[Node]T{}
	var visit func(Node) T
	visit = func(n Node) T {
		result, ok := done[n]
		if !ok {
			result = step(n, visit)
			done[n] = result
		}
		return result
	}
	return visit(root)
}
