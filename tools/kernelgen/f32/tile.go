package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// tileVectors is the width of a tile in vectors. With 4 rows it gives 8 accumulators, enough to
// hide the latency of two FMA ports.
const tileVectors = 2

// emitTiles emits a loop over the column tiles of dst. For each tile, addTerm runs depth times with
// a column of a and the byte offset of the tile's row in the right operand, and finish transforms
// the accumulators before they are stored. depth must be positive.
func emitTiles(rowCount int, addTerm func(a emit.StridedRows, offset reg.Register, sums []reg.VecVirtual), finish func(sums []reg.VecVirtual)) {
	dst, a := emit.LoadRows("dst", "dstStride", float32Bytes), emit.LoadRows("a", "aStride", float32Bytes)
	aStep, bStride := emit.LoadByteStride("aStep", float32Bytes), emit.LoadByteStride("bStride", float32Bytes)
	columnCount, tileOffset := emit.LoadInt("columnCount"), build.GP64()
	build.XORQ(tileOffset, tileOffset)
	emit.CountedLoop("tiles", columnCount, tileVectors*laneCount, func() {
		sums, depth, offset := emit.NewZeroVectors(rowCount*tileVectors), emit.LoadInt("depth"), emit.CopyRegister(tileOffset)
		build.Load(build.Param("a").Base(), a.Base)
		build.Label("terms")
		addTerm(a, offset, sums)
		build.ADDQ(aStep, a.Base)
		build.ADDQ(bStride, offset)
		build.DECQ(depth)
		build.JNZ(operand.LabelRef("terms"))
		finish(sums)
		for i, sum := range sums {
			build.VMOVUPS(sum, dst.GetAddress(i/tileVectors, i%tileVectors))
		}
		emit.AdvancePointers(tileVectors*emit.VectorBytes, dst.Base, tileOffset)
	})
	emit.Return()
}

func loadTileRow(base, offset reg.Register) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, tileVectors)
	for i := range vectors {
		vectors[i] = loadVector(operand.Mem{Base: base, Index: offset, Scale: 1, Disp: i * emit.VectorBytes})
	}
	return vectors
}

// emitProduct emits dst = a·b for rowCount rows.
func emitProduct(name string, rowCount int) {
	emit.DeclareFunction(name, "func(dst, a, b []float32, dstStride, aStride, aStep, bStride, depth, columnCount int)")
	b := emit.LoadBase("b")
	emitTiles(rowCount, func(a emit.StridedRows, offset reg.Register, sums []reg.VecVirtual) {
		right := loadTileRow(b, offset)
		for row := range rowCount {
			left := broadcast(a.GetAddress(row, 0))
			for i := range right {
				build.VFMADD231PS(right[i], left, sums[row*tileVectors+i])
			}
		}
	}, func([]reg.VecVirtual) {})
}

// emitGaussians emits dst[i][j] = exp(−Σ_d (a[i][d]·scales[d][j] − shifts[d][j])²) for rowCount rows.
func emitGaussians(name string, rowCount int, constants expConstants) {
	emit.DeclareFunction(name, "func(dst, a, scales, shifts []float32, dstStride, aStride, aStep, bStride, depth, columnCount int)")
	scaleBase, shiftBase := emit.LoadBase("scales"), emit.LoadBase("shifts")
	emitTiles(rowCount, func(a emit.StridedRows, offset reg.Register, sums []reg.VecVirtual) {
		scales, shifts := loadTileRow(scaleBase, offset), loadTileRow(shiftBase, offset)
		for row := range rowCount {
			first, second := broadcast(a.GetAddress(row, 0)), build.YMM()
			build.VMOVAPS(first, second)
			for i, difference := range []reg.VecVirtual{first, second} {
				build.VFMSUB213PS(shifts[i], scales[i], difference)
				build.VFMADD231PS(difference, difference, sums[row*tileVectors+i])
			}
		}
	}, constants.emitNegativeExp)
}

// expConstants holds the operands of emitNegativeExp.
type expConstants struct {
	maxExponent, negativeLog2E, rounder operand.Mem
	// series is the Taylor series of 2ʳ, highest power first. Its error is 1.2e-7 for |r| ≤ ½.
	series []operand.Mem
}

func newExpConstants() expConstants {
	constants := expConstants{
		maxExponent:   newConstant("maxExponentVector", 30), // f32.maxExponent
		negativeLog2E: newConstant("negativeLog2E", -math.Log2E),
		// Adding this rounds to an integer n, and leaves n in the low bits of the mantissa.
		rounder: newConstant("rounder", 0x1.8p23),
	}
	for power := 6.0; power >= 0; power-- {
		coefficient := math.Pow(math.Ln2, power) / math.Gamma(power+1)
		constants.series = append(constants.series, newConstant(fmt.Sprint("series", power), float32(coefficient)))
	}
	return constants
}

// emitNegativeExp replaces each x by exp(−min(x, maxExponent)) = 2ⁿ·2ʳ, with n an integer and |r| ≤ ½.
func (c expConstants) emitNegativeExp(vectors []reg.VecVirtual) {
	for _, x := range vectors {
		rounded, integer := loadVector(c.rounder), build.YMM()
		build.VMINPS(c.maxExponent, x, x)
		build.VFMADD231PS(c.negativeLog2E, x, rounded)
		build.VSUBPS(c.rounder, rounded, integer)
		build.VFMSUB132PS(c.negativeLog2E, integer, x)
		polynomial := loadVector(c.series[0])
		for _, coefficient := range c.series[1:] {
			build.VFMADD213PS(coefficient, x, polynomial)
		}
		build.VPSLLD(operand.U8(23), rounded, rounded)
		build.VPADDD(rounded, polynomial, x)
	}
}
