package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// value is one operand for each vector in the loop body. Only an instruction's last argument may be in memory.
type value []operand.Op

type instruction func(...operand.Op)

const mostInterleaved = 8

func repeated(op operand.Op) value { return slices.Repeat(value{op}, mostInterleaved) }

func (k *kernel) bits(bits uint64) value {
	return repeated(operand.Mem{Base: k.pool, Disp: k.constants.offset(bits)})
}

func (k *kernel) constant(x float64) value { return k.bits(math.Float64bits(x)) }

func (k *kernel) parameter(name string) value {
	v := k.register()
	build.VBROADCASTSD(address(build.Param(name)), v)
	return repeated(v)
}

func (k *kernel) fresh(emit func(i int, dst operand.Op)) value {
	v := make(value, k.width)
	for i := range v {
		v[i] = k.register()
		emit(i, v[i])
	}
	return v
}

func (k *kernel) copied(a value) value {
	return k.fresh(func(i int, dst operand.Op) { build.VMOVUPD(a[i], dst) })
}

// shared loads a constant once for all vectors, as an argument that is only read.
func (k *kernel) shared(x float64) value {
	v := k.register()
	build.VMOVUPD(k.constant(x)[0], v)
	return repeated(v)
}

func (k *kernel) binary(op instruction, a, b value) value {
	return k.fresh(func(i int, dst operand.Op) { op(b[i], a[i], dst) })
}

// update applies an instruction that changes dst.
func (k *kernel) update(op instruction, dst, a, b value) value {
	for i := range k.width {
		op(b[i], a[i], dst[i])
	}
	return dst
}

func (k *kernel) add(a, b value) value { return k.binary(build.VADDPD, a, b) }
func (k *kernel) sub(a, b value) value { return k.binary(build.VSUBPD, a, b) }
func (k *kernel) mul(a, b value) value { return k.binary(build.VMULPD, a, b) }
func (k *kernel) div(a, b value) value { return k.binary(build.VDIVPD, a, b) }
func (k *kernel) and(a, b value) value { return k.binary(build.VANDPD, a, b) }
func (k *kernel) or(a, b value) value  { return k.binary(build.VORPD, a, b) }

// atLeast and atMost keep a NaN, since the processor returns the last argument in that case.
func (k *kernel) atLeast(x value, low float64) value { return k.binary(build.VMAXPD, k.shared(low), x) }
func (k *kernel) atMost(x value, high float64) value {
	return k.binary(build.VMINPD, k.shared(high), x)
}

// timesPlus sets dst = dst*a + b, and plusTimes sets dst += a*b.
func (k *kernel) timesPlus(dst, a, b value) value { return k.update(build.VFMADD213PD, dst, a, b) }
func (k *kernel) plusTimes(dst, a, b value) value { return k.update(build.VFMADD231PD, dst, a, b) }

// The predicates of VCMPPD that are used here.
const (
	lessThan    = 0x11
	ordered     = 0x07
	notAtLeast  = 0x19
	greaterThan = 0x1e
)

func (k *kernel) compare(predicate uint8, a, b value) value {
	masks := make(value, k.width)
	for i := range masks {
		if masks[i] = k.register(); k.wide() {
			masks[i] = build.K()
		}
		build.VCMPPD(operand.U8(predicate), b[i], a[i], masks[i])
	}
	return masks
}

func (k *kernel) blend(mask, chosen, otherwise value) value {
	return k.fresh(func(i int, dst operand.Op) {
		if k.wide() {
			build.VMOVUPD(otherwise[i], dst)
			build.VMOVUPD(chosen[i], mask[i], dst)
		} else {
			build.VBLENDVPD(mask[i], chosen[i], otherwise[i], dst)
		}
	})
}

// stopOutside ends the kernel if any lane is NaN or out of range.
func (k *kernel) stopOutside(x value, low, high float64) {
	for _, test := range []struct {
		predicate uint8
		limit     float64
	}{{notAtLeast, low}, {greaterThan, high}} {
		masks := k.compare(test.predicate, x, k.constant(test.limit))
		for _, mask := range masks {
			if k.wide() {
				build.KORTESTB(mask, mask)
			} else {
				build.VTESTPD(mask, mask)
			}
			build.JNZ(operand.LabelRef("done"))
		}
	}
}

func (k *kernel) polynomial(x value, coefficients []float64) value {
	last := len(coefficients) - 1
	p := k.copied(k.constant(coefficients[last]))
	for _, c := range slices.Backward(coefficients[:last]) {
		k.timesPlus(p, x, k.shared(c))
	}
	return p
}

// accumulators returns width vectors that start at the given value.
func (k *kernel) accumulators(width int, start float64) value {
	k.width = width
	return k.copied(k.constant(start))
}

// reduce folds all lanes of all vectors into the first lane of the result.
func (k *kernel) reduce(op instruction, v value) reg.Register {
	for _, other := range v[1:] {
		op(other, v[0], v[0])
	}
	whole := v[0].(reg.VecVirtual)
	half := build.YMM()
	if k.wide() {
		build.VEXTRACTF64X4(operand.U8(1), whole, half)
		op(half, whole.AsY(), whole.AsY())
		build.VEXTRACTF64X2(operand.U8(1), whole.AsY(), half.AsX())
	} else {
		build.VEXTRACTF128(operand.U8(1), whole.AsY(), half.AsX())
	}
	op(half.AsX(), whole.AsX(), whole.AsX())
	build.VUNPCKHPD(whole.AsX(), whole.AsX(), half.AsX())
	op(half.AsX(), whole.AsX(), whole.AsX())
	return whole.AsX()
}

func address(argument gotypes.Component) operand.Mem {
	slot, err := argument.Resolve()
	if err != nil {
		panic(err)
	}
	return slot.Addr
}
