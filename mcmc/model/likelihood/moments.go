package likelihood

import (
	"math"

	"metrofit/internal/dense"
	sym "metrofit/internal/symbolic"
	"metrofit/internal/vec"
)

// measurer sums the moments of an Expansion over some of the rows.
type measurer struct {
	moments
	expansion *Expansion
	channel   *Channel
	machine   *sym.Machine
	whitenRow dense.Matrix

	registers, weights []float64
	// x has the whitened columns of a tile, in white, and weighted the same times a weight.
	x, weighted, derivatives   [][]float64
	white, eta, norm, up, down []float64
}

func newMeasurer(x *Expansion, channel *Channel, program *sym.Program, whitenRow dense.Matrix) *measurer {
	size := len(x.index)
	m := &measurer{
		expansion: x, channel: channel, machine: program.NewMachine(sym.Tile), whitenRow: whitenRow,
		registers: program.NewRegisters(), weights: make([]float64, size), white: vec.Aligned(size * sym.Tile),
		eta: vec.Aligned(sym.Tile), norm: vec.Aligned(sym.Tile), up: vec.Aligned(sym.Tile), down: vec.Aligned(sym.Tile),
		moments: moments{slope: make([]float64, size), second: dense.New(size), above: dense.New(size), below: dense.New(size)},
	}
	channel.gather(m.weights, x.centre, x.dim)
	for i := range size {
		m.x = append(m.x, m.white[i*sym.Tile:][:sym.Tile])
		m.third = append(m.third, make([]float64, (i+1)*(i+1)))
	}
	for range crossBlock {
		m.weighted = append(m.weighted, vec.Aligned(sym.Tile))
	}
	for range 5 {
		m.derivatives = append(m.derivatives, vec.Aligned(sym.Tile))
	}
	return m
}

func (m *measurer) addTile(from, rows int) {
	size := len(m.x)
	m.channel.fill(m.eta, m.weights, m.expansion.centre, m.expansion.dim, 1, from, rows)
	m.machine.Seek(from, rows)
	m.machine.Run(m.registers, [][]float64{m.eta}, nil)
	for order, column := range m.derivatives {
		copy(column, m.machine.Output(order))
	}
	vec.Combine(m.white, sym.Tile, m.channel.Columns, from, rows, m.whitenRow.Data, size, size)
	m.boundRemainders(from, rows)

	m.value += vec.Sum(m.derivatives[0][:rows])
	vec.Inner(m.slope, 0, m.x, 0, m.derivatives[1:2], 0, rows)
	m.addTriangle(m.second.Data, size, m.derivatives[2][:rows])
	m.addTriangle(m.above.Data, size, m.up[:rows])
	m.addTriangle(m.below.Data, size, m.down[:rows])
	for i, column := range m.x {
		vec.Mul(m.eta[:rows], column, m.derivatives[3])
		m.addTriangle(m.third[i], i+1, m.eta[:rows])
	}
}

// boundRemainders sets each row's weight in the upper and lower bound, and sets heavy rows aside.
// In the remainder's integral form, the fourth derivative is on average a fifth of the way along the step.
func (m *measurer) boundRemainders(from, rows int) {
	norm, growth := m.norm[:rows], m.up[:rows]
	clear(norm)
	for _, column := range m.x {
		vec.Mul(growth, column, column)
		vec.Add(norm, norm, growth)
	}
	vec.Sqrt(growth, norm)
	vec.Affine(growth, growth, m.expansion.radius, 0)
	vec.Exp(growth, growth)
	limit, g := math.Exp(mostMovement), m.derivatives
	for i := range rows {
		if !(growth[i] <= limit) {
			m.heavy = append(m.heavy, int32(from+i))
			g[0][i], g[1][i], g[2][i], g[3][i], m.up[i], m.down[i] = 0, 0, 0, 0, 0, 0
			continue
		}
		drift := math.Abs(g[2][i]) * (growth[i] - 1) / 5
		m.up[i], m.down[i] = norm[i]*max(0, g[4][i]+drift), norm[i]*max(0, drift-g[4][i])
		m.magnitude += math.Abs(g[0][i]) + math.Abs(g[2][i])*(1+math.Abs(m.eta[i]))
	}
}

// addTriangle adds at least the lower triangle of X' diag(weight) X, for the first n whitened columns.
func (m *measurer) addTriangle(matrix []float64, n int, weight []float64) {
	for j := 0; j < n; j += crossBlock {
		block := m.weighted[:min(crossBlock, n-j)]
		for k, column := range block {
			vec.Mul(column[:len(weight)], weight, m.x[j+k])
		}
		vec.Inner(matrix[j*n:], n, m.x[:j+len(block)], 0, block, 0, len(weight))
	}
}

func (m *moments) add(other moments) {
	m.value += other.value
	m.magnitude += other.magnitude
	m.heavy = append(m.heavy, other.heavy...)
	vec.Add(m.slope, m.slope, other.slope)
	vec.Add(m.second.Data, m.second.Data, other.second.Data)
	vec.Add(m.above.Data, m.above.Data, other.above.Data)
	vec.Add(m.below.Data, m.below.Data, other.below.Data)
	for i, slice := range m.third {
		vec.Add(slice, slice, other.third[i])
	}
}

// finish keeps each distinct entry once, times the number of its permutations, and divides the
// terms of the series by their factorials.
func (m *moments) finish() {
	fold := func(matrix []float64, n int, factor func(j, k int) float64) {
		for j := range n {
			clear(matrix[j*n+j+1 : (j+1)*n])
			for k := range j + 1 {
				matrix[j*n+k] *= factor(j, k)
			}
		}
	}
	orders := func(j, k int) float64 { return float64(1 + min(1, j-k)) }
	size := len(m.slope)
	fold(m.above.Data, size, orders)
	fold(m.below.Data, size, orders)
	fold(m.second.Data, size, func(j, k int) float64 { return orders(j, k) / 2 })
	for i, slice := range m.third {
		fold(slice, i+1, func(j, k int) float64 { return [3]float64{1, 3, 6}[min(1, i-j)+min(1, j-k)] / 6 })
	}
}
