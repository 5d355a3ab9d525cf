package vec

import "math"

var portable = kernels{
	name: "portable",
	add: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	},
	sub: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	},
	mul: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	},
	div: func(dst, a, b []float64) {
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	},
	mulOrZero: func(dst, a, b []float64) {
		for i := range dst {
			if dst[i] = a[i] * b[i]; math.IsNaN(dst[i]) {
				dst[i] = 0
			}
		}
	},
	affine: func(dst, x []float64, scale, shift float64) {
		for i := range dst {
			dst[i] = scale*x[i] + shift
		}
	},
	addScaled: func(dst, x []float64, scale, _ float64) {
		for i := range dst {
			dst[i] += scale * x[i]
		}
	},
	sqrt: each(math.Sqrt), exp: each(math.Exp), log: each(math.Log),
	softplus: each(SoftplusOf), logistic: each(LogisticOf),
	lgamma: each(LgammaOf), digamma: each(DigammaOf), logPhi: each(LogPhiOf),
	dot: func(a, b []float64) (total float64) {
		for i := range a {
			total += a[i] * b[i]
		}
		return total
	},
	sum: func(x []float64) (total float64) {
		for _, value := range x {
			total += value
		}
		return total
	},
	softplusParts: func(x []float64) (positive, product float64) {
		product = 1
		for _, value := range x {
			size := math.Abs(value)
			positive += max(value, 0)
			product *= 1 + math.Exp(-size)
		}
		return positive, product
	},
	combineOne:   combineOne,
	combineBlock: combineBlock,
	innerOne:     innerOne,
	innerBlock:   innerOne,
	innerWidth:   1,
}

func each(f func(float64) float64) partial {
	return func(dst, x []float64) int {
		for i := range dst {
			dst[i] = f(x[i])
		}
		return len(dst)
	}
}

// combineOne takes four columns at a time, which saves most loads and stores of out.
func combineOne(out []float64, _ int, columns [][]float64, from, rows int, weights []float64, _ int) {
	out = out[:rows]
	clear(out)
	k := 0
	for ; k+4 <= len(columns); k += 4 {
		c0, c1, c2, c3 := fourColumns(columns[k:], from, rows)
		w0, w1, w2, w3 := weights[k], weights[k+1], weights[k+2], weights[k+3]
		for i := range out {
			out[i] += w0*c0[i] + w1*c1[i] + w2*c2[i] + w3*c3[i]
		}
	}
	for ; k < len(columns); k++ {
		weight := weights[k]
		for i, value := range columns[k][from:][:rows] {
			out[i] += weight * value
		}
	}
}

func combineBlock(out []float64, outStride int, columns [][]float64, from, rows int, weights []float64, weightStride int) {
	for p := range BlockPoints {
		combineOne(out[p*outStride:], 0, columns, from, rows, weights[p*weightStride:], 0)
	}
}

func innerOne(out []float64, _ int, a [][]float64, aFrom int, b [][]float64, bFrom, rows int) {
	c0, c1, c2, c3 := fourColumns(a, aFrom, rows)
	var s0, s1, s2, s3 float64
	for i, value := range b[0][bFrom:][:rows] {
		s0 += value * c0[i]
		s1 += value * c1[i]
		s2 += value * c2[i]
		s3 += value * c3[i]
	}
	out[0] += s0
	out[1] += s1
	out[2] += s2
	out[3] += s3
}

func fourColumns(columns [][]float64, from, rows int) (c0, c1, c2, c3 []float64) {
	return columns[0][from:][:rows], columns[1][from:][:rows], columns[2][from:][:rows], columns[3][from:][:rows]
}
