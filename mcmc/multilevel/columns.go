package multilevel

import (
	"metrofit/internal/dense"
	"metrofit/internal/vec"
)

// columns holds a small vector for every level: a column over the levels for each entry.
// Laid out so, the algebra of all levels runs on the vector kernels at once.
type columns [][]float64

func newColumns(count, levels int) columns {
	c := make(columns, count)
	for i := range c {
		c[i] = make([]float64, levels)
	}
	return c
}

func (c columns) set(from columns) {
	for i := range c {
		copy(c[i], from[i])
	}
}

func (c columns) clear() {
	for i := range c {
		clear(c[i])
	}
}

func (c columns) addScaled(x columns, scale float64) {
	for i := range c {
		vec.AddScaled(c[i], x[i], scale)
	}
}

func (c columns) scale(by float64) {
	for i := range c {
		vec.Affine(c[i], c[i], by, 0)
	}
}

func (c columns) dot(other columns) (total float64) {
	for i := range c {
		total += vec.Dot(c[i], other[i])
	}
	return total
}

// addTimes adds scale * m x to each level's vector, for one matrix m.
func (c columns) addTimes(m dense.Matrix, x columns, scale float64) {
	for i := range c {
		for j, entry := range m.Row(i) {
			vec.AddScaled(c[i], x[j], scale*entry)
		}
	}
}

// triangle is the position of the entry (i, j) of a symmetric or lower triangular matrix.
func triangle(i, j int) int { return max(i, j)*(max(i, j)+1)/2 + min(i, j) }

// addProduct adds scale * a * b, elementwise.
func addProduct(dst, a, b []float64, scale float64, room []float64) {
	vec.Mul(room, a, b)
	vec.AddScaled(dst, room, scale)
}

// addEach adds each level's own symmetric matrix times its x.
func (c columns) addEach(matrices, x columns, scale float64, room []float64) {
	for i := range c {
		for j := range x {
			addProduct(c[i], matrices[triangle(i, j)], x[j], scale, room)
		}
	}
}

// roots holds a Cholesky factor L for every level.
type roots struct {
	size    int
	entries columns
	room    []float64
}

func newRoots(size, levels int) *roots {
	return &roots{size, newColumns(triangle(size, 0), levels), make([]float64, levels)}
}

// factor sets L L' to each level's own matrix plus a common one.
func (r *roots) factor(own columns, common dense.Matrix) {
	for i := range r.size {
		for j := range i + 1 {
			entry := r.entries[triangle(i, j)]
			vec.Affine(entry, own[triangle(i, j)], 1, common.At(i, j))
			for k := range j {
				addProduct(entry, r.entries[triangle(i, k)], r.entries[triangle(j, k)], -1, r.room)
			}
			if j < i {
				vec.Div(entry, entry, r.entries[triangle(j, j)])
			} else {
				vec.Sqrt(entry, entry)
			}
		}
	}
}

// forward overwrites x with the solution of L y = x.
func (r *roots) forward(x columns) {
	for i := range r.size {
		for k := range i {
			addProduct(x[i], r.entries[triangle(i, k)], x[k], -1, r.room)
		}
		vec.Div(x[i], x[i], r.entries[triangle(i, i)])
	}
}

// back overwrites x with the solution of L' y = x.
func (r *roots) back(x columns) {
	for i := r.size - 1; i >= 0; i-- {
		for k := i + 1; k < r.size; k++ {
			addProduct(x[i], r.entries[triangle(k, i)], x[k], -1, r.room)
		}
		vec.Div(x[i], x[i], r.entries[triangle(i, i)])
	}
}

// transposed overwrites x with L' x.
func (r *roots) transposed(x columns) {
	for i := range r.size {
		vec.Mul(x[i], x[i], r.entries[triangle(i, i)])
		for k := i + 1; k < r.size; k++ {
			addProduct(x[i], r.entries[triangle(k, i)], x[k], 1, r.room)
		}
	}
}

// logDet sums the log determinants of all the L.
func (r *roots) logDet() (total float64) {
	for i := range r.size {
		vec.Log(r.room, r.entries[triangle(i, i)])
		total += vec.Sum(r.room)
	}
	return total
}

// spread sets the channels to from, plus each row's level's vector times scale and the terms' columns.
func (f *Factor) spread(channels, from [][]float64, x columns, scale float64) {
	levels := f.Level
	for channel, rows := range channels {
		source := from[channel]
		for t, term := range f.Terms {
			if term.Channel != channel {
				continue
			}
			rows, base, values := rows[:len(levels)], source[:len(levels)], x[t]
			if source = rows; term.Column == nil {
				for i, level := range levels {
					rows[i] = base[i] + scale*values[level]
				}
				continue
			}
			for i, entry := range term.Column[:len(levels)] {
				rows[i] = base[i] + scale*values[levels[i]]*entry
			}
		}
		if rows != nil && &rows[0] != &source[0] {
			copy(rows, source)
		}
	}
}

// collect is the transpose of spread: it sets each level's vector from its rows' channels.
func (f *Factor) collect(x columns, channels [][]float64, room []float64) {
	for t, term := range f.Terms {
		f.sum(x[t], weighted(channels[term.Channel], term.Column, room))
	}
}

func weighted(rows, column, room []float64) []float64 {
	if column == nil {
		return rows
	}
	vec.Mul(room, rows, column)
	return room
}

func (f *Factor) sum(totals, rows []float64) {
	clear(totals)
	rows = rows[:len(f.Level)]
	for i, level := range f.Level {
		totals[level] += rows[i]
	}
}
