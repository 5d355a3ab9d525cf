package likelihood

import (
	"metrofit/internal/dense"
	sym "metrofit/internal/symbolic"
	"metrofit/internal/vec"
)

// chunk is a run of a part's rows, with its own memory so that any thread can take it.
type chunk struct {
	part     *partState
	from, to int

	machines [passes]*sym.Machine
	// tiles holds each channel's values for a block of points; inputs views one point's.
	tiles, inputs [][]float64
	scratch       scratch

	// sums has an entry per point in a value pass, and otherwise the program's sums.
	sums, gradient []float64
	// half is added to its transpose to give the second derivatives.
	half dense.Matrix
}

func (c *chunk) reset(e *Evaluator) *sym.Machine {
	p := c.part
	if c.sums == nil {
		c.sums, c.gradient = make([]float64, max(Batch, len(p.sums))), make([]float64, e.dim)
		c.inputs = make([][]float64, len(p.Channels))
		for range p.Channels {
			c.tiles = append(c.tiles, vec.Aligned(vec.BlockPoints*sym.Tile))
		}
	}
	if c.machines[e.kind] == nil {
		c.machines[e.kind] = p.ready[e.kind].NewMachine(p.Rows)
	}
	if e.kind == curvaturePass {
		if c.half.Data == nil {
			c.half = dense.New(e.dim)
		}
		clear(c.half.Data)
	}
	clear(c.sums)
	clear(c.gradient)
	return c.machines[e.kind]
}

// run goes tile by tile, and through all points while a tile of the data is in cache.
func (c *chunk) run(e *Evaluator) {
	p, machine, count := c.part, c.reset(e), e.count
	for from := c.from; from < c.to; from += sym.Tile {
		rows := min(sym.Tile, c.to-from)
		machine.Seek(from, rows)
		for first := 0; first < count; first += vec.BlockPoints {
			last := min(first+vec.BlockPoints, count)
			for k := range p.Channels {
				channel := &p.Channels[k]
				channel.fill(c.tiles[k], p.weights[k][first*len(channel.Index):], e.points[first*e.dim:], e.dim, last-first, from, rows)
			}
			for point := first; point < last; point++ {
				for k, tile := range c.tiles {
					c.inputs[k] = tile[(point-first)*sym.Tile:][:rows]
					if k < len(e.Shifts) && e.Shifts[k] != nil {
						vec.Add(c.inputs[k], c.inputs[k], e.Shifts[k][p.First+from:])
					}
				}
				machine.Run(p.registers[e.kind][point], c.inputs, c.sums[point:])
			}
		}
		if e.kind != valuePass && len(p.Channels) > 0 {
			c.addDerivatives(e, machine, from)
		}
	}
}

func (c *chunk) addDerivatives(e *Evaluator, machine *sym.Machine, from int) {
	channels := c.part.Channels
	for k := range channels {
		channels[k].addTransposed(c.gradient, machine.Output(k), from, &c.scratch)
	}
	next := len(channels)
	switch e.kind {
	case capturePass:
		copy(e.Capture.Density[c.part.First+from:], machine.Output(next))
		for k, slopes := range e.Capture.Slopes {
			if slopes != nil {
				copy(slopes[c.part.First+from:], machine.Output(k))
			}
		}
	case curvaturePass:
		for k := range channels {
			for other := range k + 1 {
				addCross(c.half, &channels[k], &channels[other], machine.Output(next), from, &c.scratch)
				if pair := k*(k+1)/2 + other; e.Capture != nil && pair < len(e.Capture.Seconds) {
					copy(e.Capture.Seconds[pair][c.part.First+from:], machine.Output(next))
				}
				next++
			}
			for _, s := range c.part.scalars {
				channels[k].addTransposed(c.half.Row(s), machine.Output(next), from, &c.scratch)
				next++
			}
		}
	}
}
