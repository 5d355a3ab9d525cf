package symbolic

import (
	"slices"

	"metrofit/internal/vec"
)

// Program computes some expressions row by row and sums others over the rows. Whatever
// depends on data alone is done when it is compiled, and on scalars alone once per point.
// It is safe to share; each goroutine runs it on a Machine of its own.
type Program struct {
	// registers are the starting values of the scalar registers, which include the constants.
	registers   []float64
	scalarLoads []binding
	scalarSteps []step

	// Slots hold one tile of a column each: of data, of an input or of a step's result.
	slots     int
	dataLoads []dataBinding
	rowLoads  []binding
	steps     []step

	outputs []int
	// bases are the registers with the part of each sum that needs no pass.
	bases      []int
	reductions []reduction
}

type binding struct{ place, input int }

type dataBinding struct {
	slot   int
	column []float64
}

type stepKind int

const (
	callStep stepKind = iota
	// affineStep takes a slot, then the registers of a scale and a shift.
	affineStep
	// spreadStep fills a slot from a register.
	spreadStep
)

type step struct {
	kind   stepKind
	f      *Function
	result int
	args   [3]int
}

// reduction adds scale times a sum over the tile to one of the program's sums.
type reduction struct {
	sum, scale int
	// With two slots it sums their product, and with softplus set the softplus of the one.
	first, second int
	softplus      bool
}

const none = -1

type compiler struct {
	Program
	data *Dataset
	// foldData is off while a column of data is itself being computed.
	foldData         bool
	register, slotOf map[Node]int
}

// Compile prepares the outputs and the sums for a data set.
func Compile(data *Dataset, outputs, sums []Node) *Program {
	return newCompiler(data, true).compile(outputs, sums)
}

func newCompiler(data *Dataset, foldData bool) *compiler {
	return &compiler{data: data, foldData: foldData, register: map[Node]int{}, slotOf: map[Node]int{}}
}

func (c *compiler) compile(outputs, sums []Node) *Program {
	for _, n := range outputs {
		c.outputs = append(c.outputs, c.slot(n))
	}
	for i, n := range sums {
		base := zero
		for _, term := range Terms(n) {
			if term.Core == one {
				base = Add(base, Scale(c.data.sum(term.Weight), term.Scalar))
			} else {
				c.reduce(i, term)
			}
		}
		c.bases = append(c.bases, c.scalar(base))
	}
	program := c.Program
	return &program
}

func (c *compiler) reduce(sum int, term Term) {
	r := reduction{sum: sum, second: none}
	weight, uniform := c.data.Uniform(term.Weight)
	_, computed := c.slotOf[term.Core]
	switch core := term.Core; {
	case !uniform:
		weight, r.first, r.second = 1, c.slot(core), c.slot(term.Weight)
	case computed:
		r.first = c.slot(core)
	case core.op() == Square:
		r.first = c.slot(core.arg(0))
		r.second = r.first
	case core.op() == mul:
		r.first, r.second = c.slot(core.arg(0)), c.slot(core.arg(1))
	case core.op() == Softplus && term.Scalar == one:
		// The fused sum has a small absolute error, which a large scalar would magnify.
		r.first, r.softplus = c.slot(core.arg(0)), true
	default:
		r.first = c.slot(core)
	}
	r.scale = c.scalar(Scale(weight, term.Scalar))
	c.reductions = append(c.reductions, r)
}

func isScalar(n Node) bool { return n.Uses()&^ScalarInput == 0 }

func (c *compiler) scalar(n Node) int {
	if register, ok := c.register[n]; ok {
		return register
	}
	s := step{f: n.op()}
	for i, arg := range n.args() {
		s.args[i] = c.scalar(arg)
	}
	s.result = len(c.registers)
	c.register[n] = s.result
	value, constant := n.Constant()
	c.registers = append(c.registers, value)
	if kind, input := n.Leaf(); kind == ScalarInput {
		c.scalarLoads = append(c.scalarLoads, binding{s.result, input})
	} else if !constant {
		c.scalarSteps = append(c.scalarSteps, s)
	}
	return s.result
}

func (c *compiler) slot(n Node) int {
	if slot, ok := c.slotOf[n]; ok {
		return slot
	}
	slot := c.slots
	c.slots++
	c.slotOf[n] = slot
	switch kind, input := n.Leaf(); {
	case kind == RowInput:
		c.rowLoads = append(c.rowLoads, binding{slot, input})
	case kind == DataInput || n.Uses() == DataInput && c.foldData:
		c.dataLoads = append(c.dataLoads, dataBinding{slot, c.data.Column(n)})
	default:
		s := c.stepFor(n)
		s.result = slot
		c.steps = append(c.steps, s)
	}
	return slot
}

func (c *compiler) stepFor(n Node) step {
	if isScalar(n) {
		return step{kind: spreadStep, args: [3]int{c.scalar(n)}}
	}
	if x, scale, shift, ok := affine(n); ok {
		return step{kind: affineStep, args: [3]int{c.slot(x), c.scalar(scale), c.scalar(shift)}}
	}
	s := step{f: n.op()}
	args := n.args()
	for i := range s.args {
		s.args[i] = c.slot(args[min(i, len(args)-1)])
	}
	return s
}

// affine recognises scale*x + shift with a scalar scale and shift.
func affine(n Node) (x, scale, shift Node, ok bool) {
	if op := n.op(); op != add && op != sub && op != mul && op != div {
		return x, scale, shift, false
	}
	a, b := n.arg(0), n.arg(1)
	x, scalar := a, b
	if isScalar(a) {
		x, scalar = b, a
	}
	switch op := n.op(); {
	case !isScalar(scalar), op == div && (x == b || n.Uses() == DataInput):
		// Data are divided exactly, so that x / 10 == 0.3 holds as in R.
		return x, scale, shift, false
	case op == mul:
		return x, scalar, zero, true
	case op == div:
		return x, Div(one, scalar), zero, true
	case op == add:
		return x, one, scalar, true
	case x == a:
		return x, one, Neg(scalar), true
	}
	return x, minusOne, scalar, true
}

// Dataset is the data that programs are compiled for. It keeps the columns that they derive from it.
// It is not safe for concurrent use.
type Dataset struct {
	Columns [][]float64
	Rows    int
	derived map[Node][]float64
}

// Column returns the values of an expression of the data.
func (d *Dataset) Column(n Node) []float64 {
	if d.derived == nil {
		d.derived = map[Node][]float64{}
	}
	if d.derived[n] == nil {
		d.derived[n] = Evaluate(n, d.Columns, d.Rows)
	}
	return d.derived[n]
}

// Uniform returns the value of an expression of the data, if it is the same in every row.
func (d *Dataset) Uniform(n Node) (float64, bool) {
	if value, ok := n.Constant(); ok || d.Rows == 0 {
		return value, ok
	}
	column := d.Column(n)
	first := column[0]
	if slices.ContainsFunc(column, func(value float64) bool { return value != first }) {
		return 0, false
	}
	d.derived[n] = nil
	return first, true
}

func (d *Dataset) sum(n Node) float64 {
	if value, ok := n.Constant(); ok {
		return value * float64(d.Rows)
	}
	return vec.Sum(Evaluate(n, d.Columns, d.Rows))
}
