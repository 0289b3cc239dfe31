// Command f32 generates the AVX2+FMA assembly of the package internal/kernel/f32. Run it through
// go generate in that package.
package main

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// laneCount is the number of float32 values in a vector register.
const laneCount = emit.VectorBytes / float32Bytes

const float32Bytes = 4

func main() {
	build.ConstraintExpr("amd64,!noasm")
	emitProduct("multiply4RowsAVX2", 4)
	emitProduct("multiplyRowAVX2", 1)
	constants := newExpConstants()
	emitGaussians("gaussians4RowsAVX2", 4, constants)
	emitGaussians("gaussiansRowAVX2", 1, constants)
	emitRowDots()
	emitNormalize()
	emitBackpropagate()
	emitAdam()
	build.Generate()
}

// broadcast loads a float32 into every lane.
func broadcast(value operand.Mem) reg.VecVirtual {
	vector := build.YMM()
	build.VBROADCASTSS(value, vector)
	return vector
}

func loadVector(address operand.Mem) reg.VecVirtual {
	vector := build.YMM()
	build.VMOVUPS(address, vector)
	return vector
}

// newConstant returns a read-only vector with value in every lane.
func newConstant(name string, value float32) operand.Mem {
	address := build.GLOBL(name, attr.RODATA|attr.NOPTR)
	for lane := range laneCount {
		build.DATA(4*lane, operand.U32(math.Float32bits(value)))
	}
	return address
}
