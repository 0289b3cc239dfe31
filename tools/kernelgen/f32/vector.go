package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// emitRowDots emits dst[i] = a[i]·x for each row i of a.
func emitRowDots() {
	emit.DeclareFunction("dotRowsAVX2", "func(dst, a, x []float32, aStride int)")
	dst, rowCount := emit.LoadSlice("dst")
	row, stride := emit.LoadBase("a"), emit.LoadByteStride("aStride", float32Bytes)
	emit.CountedLoop("rows", rowCount, 1, func() {
		x, length := emit.LoadSlice("x")
		sums, a := emit.NewZeroVectors(tileVectors), emit.CopyRegister(row)
		emit.CountedLoop("columns", length, tileVectors*laneCount, func() {
			for i, sum := range sums {
				build.VFMADD231PS(emit.VectorAt(a, i), loadVector(emit.VectorAt(x, i)), sum)
			}
			emit.AdvancePointers(tileVectors*emit.VectorBytes, a, x)
		})
		low, high := sums[0].AsX(), build.XMM()
		build.VADDPS(sums[1], sums[0], sums[0])
		build.VEXTRACTF128(operand.U8(1), sums[0], high)
		build.VADDPS(high, low, low)
		build.VMOVHLPS(low, low, high)
		build.VADDPS(high, low, low)
		build.VMOVSHDUP(low, high)
		build.VADDSS(high, low, low)
		build.VMOVSS(low, operand.Mem{Base: dst})
		emit.AdvancePointers(4, dst)
		build.ADDQ(stride, row)
	})
	emit.Return()
}

// groupSize is the number of vectors in a block of f32.BlockSize values. A lane is a group.
const groupSize = 8

// emitNormalize emits f32.NormalizeGroups for one row.
func emitNormalize() {
	emit.DeclareFunction("normalizeGroupsAVX2", "func(row []float32, background, one float32)")
	row, length := emit.LoadSlice("row")
	one := broadcast(emit.ResolveParam("one"))
	emit.CountedLoop("blocks", length, groupSize*laneCount, func() {
		sum, values := broadcast(emit.ResolveParam("background")), emit.NewVectors(groupSize)
		for i, value := range values {
			build.VMOVUPS(emit.VectorAt(row, i), value)
			build.VADDPS(value, sum, sum)
		}
		build.VDIVPS(sum, one, sum)
		for i, value := range values {
			build.VMULPS(sum, value, value)
			build.VMOVUPS(value, emit.VectorAt(row, i))
		}
		emit.AdvancePointers(groupSize*emit.VectorBytes, row)
	})
	emit.Return()
}

// emitBackpropagate emits f32.BackpropagateGroups for one row.
func emitBackpropagate() {
	emit.DeclareFunction("backpropagateGroupsAVX2", "func(gradients, activations []float32)")
	gradients, length := emit.LoadSlice("gradients")
	activations := emit.LoadBase("activations")
	emit.CountedLoop("blocks", length, groupSize*laneCount, func() {
		mean, values := emit.NewZeroVectors(1)[0], emit.NewVectors(groupSize)
		for i, value := range values {
			build.VMOVUPS(emit.VectorAt(gradients, i), value)
			build.VFMADD231PS(emit.VectorAt(activations, i), value, mean)
		}
		for i, value := range values {
			build.VSUBPS(mean, value, value)
			build.VMULPS(emit.VectorAt(activations, i), value, value)
			build.VMOVUPS(value, emit.VectorAt(gradients, i))
		}
		emit.AdvancePointers(groupSize*emit.VectorBytes, gradients, activations)
	})
	emit.Return()
}

// emitAdam emits the update that f32.Adam.Update documents.
func emitAdam() {
	emit.DeclareFunction("updateAdamAVX2",
		"func(values, gradients, means, squares, averages []float32, rate, retention, meanRate, squareRate, averageRate, offset, epsilon float32)")
	values, length := emit.LoadSlice("values")
	gradients, means := emit.LoadBase("gradients"), emit.LoadBase("means")
	squares, averages := emit.LoadBase("squares"), emit.LoadBase("averages")
	rate, retention := broadcast(emit.ResolveParam("rate")), broadcast(emit.ResolveParam("retention"))
	meanRate, squareRate := broadcast(emit.ResolveParam("meanRate")), broadcast(emit.ResolveParam("squareRate"))
	averageRate, epsilon := broadcast(emit.ResolveParam("averageRate")), broadcast(emit.ResolveParam("epsilon"))
	offset := broadcast(emit.ResolveParam("offset"))
	// blend emits *address += rate·(sample − *address), and returns the result.
	blend := func(address operand.Mem, sample, rate operand.Op) operand.Op {
		result, difference := loadVector(address), build.YMM()
		build.VSUBPS(result, sample, difference)
		build.VFMADD231PS(difference, rate, result)
		build.VMOVUPS(result, address)
		return result
	}
	emit.CountedLoop("elements", length, laneCount, func() {
		gradient, step := build.YMM(), build.YMM()
		build.VADDPS(emit.VectorAt(gradients, 0), offset, gradient)
		mean := blend(emit.VectorAt(means, 0), gradient, meanRate)
		build.VMULPS(gradient, gradient, gradient)
		build.VSQRTPS(blend(emit.VectorAt(squares, 0), gradient, squareRate), step)
		build.VADDPS(epsilon, step, step)
		build.VDIVPS(step, mean, step)
		value := build.YMM()
		build.VMULPS(emit.VectorAt(values, 0), retention, value)
		build.VFNMADD231PS(step, rate, value)
		build.VMOVUPS(value, emit.VectorAt(values, 0))
		blend(emit.VectorAt(averages, 0), value, averageRate)
		emit.AdvancePointers(emit.VectorBytes, values, gradients, means, squares, averages)
	})
	emit.Return()
}
