// Command generate writes the assembly of package vec, once for AVX2 and once for AVX-512.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	constants := &pool{}
	for _, set := range []instructionSet{
		{suffix: "AVX2", lanes: 4, interleave: 2, register: func() reg.Register { return build.YMM() }},
		{suffix: "AVX512", lanes: 8, interleave: 4, register: func() reg.Register { return build.ZMM() }},
	} {
		set.constants = constants
		set.elementwise()
		set.reductions()
		set.products()
	}
	constants.emit()
	build.Generate()
}
