package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type instructionSet struct {
	suffix string
	lanes  int
	// interleave is how many vectors go through a long computation together, to hide its latency.
	interleave int
	register   func() reg.Register
	constants  *pool
}

func (s instructionSet) wide() bool { return s.lanes == 8 }

// pool lays out each constant as a full vector, so that any instruction can read it from memory.
type pool struct{ bits []uint64 }

// The pool starts with four set lanes and four clear ones, from which AVX2 slices its masks.
const poolHeader = 64

func (p *pool) offset(bits uint64) int {
	if !slices.Contains(p.bits, bits) {
		p.bits = append(p.bits, bits)
	}
	return poolHeader + 64*slices.Index(p.bits, bits)
}

func (p *pool) emit() {
	build.GLOBL("constants", attr.RODATA|attr.NOPTR)
	for lane := range 8 {
		build.DATA(8*lane, operand.U64(math.MaxUint64*uint64(1-lane/4)))
	}
	for i, bits := range p.bits {
		for lane := range 8 {
			build.DATA(poolHeader+64*i+8*lane, operand.U64(bits))
		}
	}
}

// kernel is the function being written.
type kernel struct {
	instructionSet
	pool  reg.Register
	index reg.Register
	// width is the number of vectors in the current loop body; mask is set in the last, partial one.
	width int
	mask  reg.Register
}

func (s instructionSet) begin(name, signature string) *kernel {
	build.TEXT(name+s.suffix, attr.NOSPLIT, signature)
	k := &kernel{instructionSet: s, pool: build.GP64(), index: build.GP64()}
	build.LEAQ(operand.NewDataAddr(operand.NewStaticSymbol("constants"), 0), k.pool)
	return k
}

func (k *kernel) end() {
	build.VZEROUPPER()
	build.RET()
}

func base(name string) reg.Register   { return build.Load(build.Param(name).Base(), build.GP64()) }
func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }
func number(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// loop runs body over count elements: width vectors at a time, then one, then a masked remainder.
// A body may jump to the label "done", leaving index at the first element not handled.
func (k *kernel) loop(count reg.Register, width int, body func()) {
	build.XORQ(k.index, k.index)
	for _, k.width = range slices.Compact([]int{width, 1}) {
		again, next := fmt.Sprintf("by%d", k.width), fmt.Sprintf("after%d", k.width)
		build.Label(again)
		reach := build.GP64()
		build.LEAQ(operand.Mem{Base: k.index, Disp: k.width * k.lanes}, reach)
		build.CMPQ(reach, count)
		build.JG(operand.LabelRef(next))
		body()
		build.ADDQ(operand.U32(k.width*k.lanes), k.index)
		build.JMP(operand.LabelRef(again))
		build.Label(next)
	}
	missing := build.GP64()
	build.MOVQ(k.index, missing)
	build.SUBQ(count, missing)
	build.JZ(operand.LabelRef("done"))
	k.mask = k.maskOf(missing)
	body()
	k.mask = nil
	build.MOVQ(count, k.index)
	build.Label("done")
}

// maskOf selects the first lanes, given minus their number.
func (k *kernel) maskOf(negative reg.Register) reg.Register {
	if !k.wide() {
		mask := build.YMM()
		build.VMOVUPD(operand.Mem{Base: k.pool, Index: negative, Scale: 8, Disp: 32}, mask)
		return mask
	}
	bits, mask := build.GP64(), build.K()
	build.NEGQ(negative)
	build.XORQ(bits, bits)
	build.BTSQ(negative, bits)
	build.DECQ(bits)
	build.KMOVB(bits.As32(), mask)
	return mask
}

func (k *kernel) at(pointer reg.Register, vector int) operand.Mem {
	return operand.Mem{Base: pointer, Index: k.index, Scale: 8, Disp: 8 * k.lanes * vector}
}

// load reads the current elements; those past the end are zero.
func (k *kernel) load(pointer reg.Register) value {
	return k.fresh(func(i int, dst operand.Op) {
		switch {
		case k.mask == nil:
			build.VMOVUPD(k.at(pointer, i), dst)
		case k.wide():
			build.VMOVUPD_Z(k.at(pointer, i), k.mask, dst)
		default:
			build.VMASKMOVPD(k.at(pointer, i), k.mask, dst)
		}
	})
}

func (k *kernel) store(pointer reg.Register, v value) {
	for i := range k.width {
		switch {
		case k.mask == nil:
			build.VMOVUPD(v[i], k.at(pointer, i))
		case k.wide():
			build.VMOVUPD(v[i], k.mask, k.at(pointer, i))
		default:
			build.VMASKMOVPD(v[i], k.mask, k.at(pointer, i))
		}
	}
}

// padded replaces the lanes past the end.
func (k *kernel) padded(v value, filler float64) value {
	if k.mask == nil {
		return v
	}
	return k.blend(value{k.mask}, v, k.copied(k.constant(filler)))
}
