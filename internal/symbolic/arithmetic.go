package symbolic

import (
	"math"

	"metrofit/internal/vec"
)

// The functions are declared here and defined in init, since their derivatives refer to each other.
var add, sub, mul, mulOrZero, div, pow = new(Function), new(Function), new(Function), new(Function), new(Function), new(Function)

// Add returns the sum of its arguments.
func Add(first Node, rest ...Node) Node { return fold(add, first, rest) }

// Mul returns the product of its arguments.
func Mul(first Node, rest ...Node) Node { return fold(mul, first, rest) }

// Sub returns a - b.
func Sub(a, b Node) Node { return sub.Of(a, b) }

// Div returns a / b.
func Div(a, b Node) Node { return div.Of(a, b) }

// Neg returns -x.
func Neg(x Node) Node { return Mul(minusOne, x) }

// Scale returns factor * x.
func Scale(factor float64, x Node) Node { return Mul(Const(factor), x) }

// OneMinus returns 1 - x.
func OneMinus(x Node) Node { return Sub(one, x) }

func fold(f *Function, total Node, rest []Node) Node {
	for _, n := range rest {
		total = f.Of(total, n)
	}
	return total
}

func init() {
	*add = Function{arity: 2, binary: vec.Add, simplify: simplifyAdd,
		scalar:  func(a, b, _ float64) float64 { return a + b },
		partial: func(Node, int) Node { return one }}
	*sub = Function{arity: 2, binary: vec.Sub, simplify: simplifySub,
		scalar:  func(a, b, _ float64) float64 { return a - b },
		partial: func(_ Node, i int) Node { return [2]Node{one, minusOne}[i] }}
	*mul = Function{arity: 2, binary: vec.Mul, simplify: simplifyMul,
		scalar:  func(a, b, _ float64) float64 { return a * b },
		partial: func(n Node, i int) Node { return n.arg(1 - i) }}
	*mulOrZero = Function{arity: 2, binary: vec.MulOrZero, partial: mul.partial,
		scalar: func(a, b, _ float64) float64 {
			if math.IsNaN(a * b) {
				return 0
			}
			return a * b
		},
		simplify: func(a, b Node) Node {
			if a.Uses() == 0 || b.Uses() == 0 {
				return Mul(a, b)
			}
			return Node{}
		}}
	*div = Function{arity: 2, binary: vec.Div, simplify: simplifyDiv,
		scalar: func(a, b, _ float64) float64 { return a / b },
		partial: func(n Node, i int) Node {
			if i == 0 {
				return Div(one, n.arg(1))
			}
			return Neg(Div(n, n.arg(1)))
		}}
	*pow = Function{arity: 2, binary: powColumns, simplify: simplifyPow,
		scalar: func(a, b, _ float64) float64 { return math.Pow(a, b) },
		partial: func(n Node, i int) Node {
			base, exponent := n.arg(0), n.arg(1)
			if i == 0 {
				return Mul(exponent, pow.Of(base, Sub(exponent, one)))
			}
			return mulOrZero.Of(n, Log.Of(base))
		}}
}

func simplifyAdd(a, b Node) Node {
	switch zero {
	case a:
		return b
	case b:
		return a
	}
	return Node{}
}

func simplifySub(a, b Node) Node {
	switch zero {
	case a:
		return Neg(b)
	case b:
		return a
	}
	return Node{}
}

// simplifyMul keeps a constant factor first.
func simplifyMul(a, b Node) Node {
	switch {
	case b.Uses() == 0:
		return Mul(b, a)
	case a == zero:
		return zero
	case a == one:
		return b
	case a.Uses() == 0 && b.op() == mul && b.arg(0).Uses() == 0:
		return Mul(Mul(a, b.arg(0)), b.arg(1))
	}
	return Node{}
}

func simplifyDiv(a, b Node) Node {
	if b == one {
		return a
	}
	if b.op() == Exp {
		return Mul(a, Exp.Of(Neg(b.arg(0))))
	}
	return Node{}
}

// simplifyPow turns small whole powers into products.
func simplifyPow(base, exponent Node) Node {
	power, fixed := exponent.Constant()
	switch {
	case !fixed || math.Abs(power) > 16:
		return Node{}
	case power == 0.5:
		return Sqrt.Of(base)
	case power != math.Trunc(power):
		return Node{}
	case power < 0:
		return Div(one, pow.Of(base, Const(-power)))
	case power == 0:
		return one
	case math.Mod(power, 2) == 1:
		return Mul(base, pow.Of(base, Const(power-1)))
	}
	return Square.Of(pow.Of(base, Const(power/2)))
}

// powColumns takes exp(exponent * log(base)), and the slow way only where that is undefined.
// Its dst is never one of its arguments.
func powColumns(dst, base, exponent []float64) {
	vec.Log(dst, base)
	vec.Mul(dst, dst, exponent)
	vec.Exp(dst, dst)
	if !math.IsNaN(vec.Sum(dst)) {
		return
	}
	for i := range dst {
		if math.IsNaN(dst[i]) {
			dst[i] = math.Pow(base[i], exponent[i])
		}
	}
}
