package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// A tile is 4 rows by 12 columns: twelve accumulators, which leaves four registers for operands.
const (
	tileRows    = 4
	tileVectors = 3
)

const float64Bytes = 8

// emitTileLoop emits the loop over k, and returns the accumulators.
// step adds one term to every accumulator, from a column of a and a row of b.
func emitTileLoop(a, c emit.StridedRows, step func(a emit.StridedRows, b reg.Register, sums []reg.VecVirtual)) []reg.VecVirtual {
	k, b := emit.LoadInt("k"), emit.LoadBase("b")
	a.Base = emit.CopyRegister(a.Base)
	aTermStride := emit.LoadByteStride("aTermStride", float64Bytes)
	for row := range tileRows {
		build.PREFETCHT0(c.GetAddress(row, 0))
		build.PREFETCHT0(c.GetAddress(row, 2).Offset(emit.VectorBytes - 8))
	}
	sums := emit.NewZeroVectors(tileRows * tileVectors)
	emitTerm := func() {
		step(a, b, sums)
		build.ADDQ(aTermStride, a.Base)
		emit.AdvancePointers(tileVectors*emit.VectorBytes, b)
	}
	const unroll = 4
	emit.CountedLoop("unrolled", k, unroll, func() {
		for range unroll {
			emitTerm()
		}
	})
	emit.CountedLoop("rest", k, 1, emitTerm)
	return sums
}

func emitProductTile() {
	emit.DeclareFunction("productTileAVX2",
		"func(k int, alpha float64, a []float64, aRowStride, aTermStride int, b, c []float64, cRowStride int)")
	a, c := emit.LoadRows("a", "aRowStride", float64Bytes), emit.LoadRows("c", "cRowStride", float64Bytes)
	sums := emitTileLoop(a, c, func(a emit.StridedRows, b reg.Register, sums []reg.VecVirtual) {
		right := emit.NewVectors(tileVectors)
		for v, r := range right {
			build.VMOVUPD(emit.VectorAt(b, v), r)
		}
		for row := range tileRows {
			left := build.YMM()
			build.VBROADCASTSD(a.GetAddress(row, 0), left)
			for v, r := range right {
				build.VFMADD231PD(r, left, sums[row*tileVectors+v])
			}
		}
	})
	alpha := emit.BroadcastParam("alpha")
	for i, sum := range sums {
		cell := c.GetAddress(i/tileVectors, i%tileVectors)
		build.VFMADD213PD(cell, alpha, sum)
		build.VMOVUPD(sum, cell)
	}
	emit.Return()
}

func emitDistanceTiles() {
	emit.DeclareFunction("distanceTilesAVX2",
		"func(rowCount, k int, a []float64, aRowStride, aTermStride int, b, c []float64, cRowStride int)")
	a, c := emit.LoadRows("a", "aRowStride", float64Bytes), emit.LoadRows("c", "cRowStride", float64Bytes)
	emit.CountedLoop("tiles", emit.LoadInt("rowCount"), tileRows, func() {
		for i, sum := range emitTileLoop(a, c, emitDistanceTerm) {
			build.VMOVUPD(sum, c.GetAddress(i/tileVectors, i%tileVectors))
		}
		for _, rows := range []emit.StridedRows{a, c} {
			build.LEAQ(operand.Mem{Base: rows.Base, Index: rows.Stride, Scale: tileRows}, rows.Base)
		}
	})
	emit.Return()
}

func emitDistanceTerm(a emit.StridedRows, b reg.Register, sums []reg.VecVirtual) {
	// The difference takes a register, so the third vector of b stays in memory.
	first, second := build.YMM(), build.YMM()
	build.VMOVUPD(emit.VectorAt(b, 0), first)
	build.VMOVUPD(emit.VectorAt(b, 1), second)
	for row := range tileRows {
		left := emit.Broadcast(a.GetAddress(row, 0))
		for v, right := range []operand.Op{first, second, emit.VectorAt(b, 2)} {
			addSquaredDifference(sums[row*tileVectors+v], left, right)
		}
	}
}

// emitDistanceRow emits the squared distances from one row to full panels. An iteration processes several
// panels, because one has too few independent accumulators to hide the FMA latency.
func emitDistanceRow() {
	emit.DeclareFunction("distanceRowAVX2", "func(dst, x, panels []float64)")
	const panelWidth, panelsPerIteration = tileVectors * emit.Lanes, 3
	dst, columns := emit.LoadSlice("dst")
	x, inputs := emit.LoadSlice("x")
	panels, panelBytes := emit.LoadBase("panels"), build.GP64()
	build.IMUL3Q(operand.U32(tileVectors*emit.VectorBytes), inputs, panelBytes)
	emitDistances := func(name string, count int) {
		sums, input, rows := emit.NewZeroVectors(count*tileVectors), build.GP64(), emit.StridedRows{Base: panels, Stride: panelBytes}
		build.XORL(input.As32(), input.As32())
		build.Label(name)
		left := emit.Broadcast(operand.Mem{Base: x, Index: input, Scale: 8})
		for i, sum := range sums {
			addSquaredDifference(sum, left, rows.GetAddress(i/tileVectors, i%tileVectors))
		}
		emit.AdvancePointers(tileVectors*emit.VectorBytes, panels)
		build.INCQ(input)
		build.CMPQ(input, inputs)
		build.JL(operand.LabelRef(name))
		for i, sum := range sums {
			build.VMOVUPD(sum, emit.VectorAt(dst, i))
		}
		emit.AdvancePointers(len(sums)*emit.VectorBytes, dst)
		for range count - 1 {
			build.ADDQ(panelBytes, panels)
		}
	}
	emit.CountedLoop("several", columns, panelsPerIteration*panelWidth, func() { emitDistances("several_inputs", panelsPerIteration) })
	emit.CountedLoop("single", columns, panelWidth, func() { emitDistances("single_inputs", 1) })
	emit.Return()
}

func addSquaredDifference(sum, left reg.VecVirtual, right operand.Op) {
	difference := build.YMM()
	build.VSUBPD(right, left, difference)
	build.VFMADD231PD(difference, difference, sum)
}
