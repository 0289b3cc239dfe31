package main

import (
	"github.com/mmcloughlin/avo/build"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

func emitDot() {
	emit.DeclareFunction("dotAVX2", "func(x, y []float64) float64")
	x, n := emit.LoadSlice("x")
	y := emit.LoadBase("y")
	sums := emit.NewZeroVectors(4)
	add := func(count int) {
		for i := range count {
			v := build.YMM()
			build.VMOVUPD(emit.VectorAt(x, i), v)
			build.VFMADD231PD(emit.VectorAt(y, i), v, sums[i])
		}
		emit.AdvancePointers(count*emit.VectorBytes, x, y)
	}
	emit.CountedLoop("unrolled", n, len(sums)*emit.Lanes, func() { add(len(sums)) })
	emit.CountedLoop("vector", n, emit.Lanes, func() { add(1) })

	build.VADDPD(sums[1], sums[0], sums[0])
	build.VADDPD(sums[3], sums[2], sums[2])
	build.VADDPD(sums[2], sums[0], sums[0])
	total := build.XMM()
	build.VEXTRACTF128(imm(1), sums[0], total)
	build.VADDPD(sums[0].AsX(), total, total)
	build.VHADDPD(total, total, total)
	emit.CountedLoop("scalar", n, 1, func() {
		v := build.XMM()
		build.VMOVSD(emit.VectorAt(x, 0), v)
		build.VFMADD231SD(emit.VectorAt(y, 0), v, total)
		emit.AdvancePointers(8, x, y)
	})
	build.VZEROUPPER()
	build.Store(total, build.ReturnIndex(0))
	build.RET()
}

func emitAxpy() {
	emit.DeclareFunction("axpyAVX2", "func(alpha float64, x, y []float64)")
	x, n := emit.LoadSlice("x")
	y := emit.LoadBase("y")
	alpha := emit.BroadcastParam("alpha")
	add := func(count int) {
		for i, v := range emit.NewVectors(count) {
			build.VMOVUPD(emit.VectorAt(x, i), v)
			build.VFMADD213PD(emit.VectorAt(y, i), alpha, v)
			build.VMOVUPD(v, emit.VectorAt(y, i))
		}
		emit.AdvancePointers(count*emit.VectorBytes, x, y)
	}
	emit.CountedLoop("unrolled", n, 4*emit.Lanes, func() { add(4) })
	emit.CountedLoop("vector", n, emit.Lanes, func() { add(1) })
	emit.CountedLoop("scalar", n, 1, func() {
		v := build.XMM()
		build.VMOVSD(emit.VectorAt(x, 0), v)
		build.VFMADD213SD(emit.VectorAt(y, 0), alpha.AsX(), v)
		build.VMOVSD(v, emit.VectorAt(y, 0))
		emit.AdvancePointers(8, x, y)
	})
	emit.Return()
}
