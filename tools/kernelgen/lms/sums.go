package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// emitSumColumns takes work as three padded rows: the origin, the sums and the squares.
func emitSumColumns(masks operand.Mem) {
	emit.DeclareFunction("sumColumnsAVX2", "func("+patternArguments+", work, maxSquaredNorm *float64) int")
	r, origin, maxSquaredNorm := loadRowLayout(masks), emit.LoadInt("work"), operand.Mem{Base: emit.LoadInt("maxSquaredNorm")}
	sums := r.nextUnitAddress(origin)
	squares := r.nextUnitAddress(sums)
	add := func(input reg.VecVirtual, offset reg.Register, i int) {
		d, total := build.YMM(), build.YMM()
		build.VSUBPD(vectorAt(origin, offset, i), input, d)
		build.VADDPD(vectorAt(sums, offset, i), d, total)
		build.VMOVUPD(total, vectorAt(sums, offset, i))
		build.VFMADD213PD(vectorAt(squares, offset, i), d, d)
		build.VMOVUPD(d, vectorAt(squares, offset, i))
	}
	forEachPattern(func(_ patternLoop, x, _ reg.GPVirtual) {
		tail := r.loadTail(x)
		add(tail, r.last, 0)
		r.forEachVector("add", func(offset reg.Register, i, _ int) {
			v := build.YMM()
			build.VMOVUPD(vectorAt(x, offset, i), v)
			add(v, offset, i)
		})
		squaredNorm := emitDot(r, "length", x, x, tail, tail, nil).AsX()
		build.VMAXSD(maxSquaredNorm, squaredNorm, squaredNorm)
		build.VMOVSD(squaredNorm, maxSquaredNorm)
	})
}
