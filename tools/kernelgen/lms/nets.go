package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// layerArguments are those that emitLayerNets reads.
const layerArguments = "weights, bias *float64, count int"

func emitNets(masks operand.Mem) {
	emit.DeclareFunction("computeNetsAVX2", "func(dst, x *float64, inputs, n int, "+layerArguments+")")
	r := loadRowLayout(masks)
	dst, x := emit.LoadInt("dst"), emit.LoadInt("x")
	emit.CountedLoop("row", emit.LoadInt("n"), 1, func() {
		emitLayerNets(r, dst, x, func(reg.VecVirtual, int) {})
		build.LEAQ(operand.Mem{Base: x, Index: emit.LoadInt("inputs"), Scale: 8}, x)
	})
	emit.Return()
}

func emitFindMisclassified(masks operand.Mem) {
	emit.DeclareFunction("findFirstErrorAVX2", "func(dst *float64, "+patternArguments+", "+layerArguments+", quorum int, margin float64) int")
	r, margin := loadRowLayout(masks), emit.BroadcastParam("margin")
	forEachPattern(func(_ patternLoop, x, t reg.GPVirtual) {
		target, threshold, missingVotes := emit.Broadcast(operand.Mem{Base: t}), build.YMM(), emit.LoadInt("quorum")
		build.VMULPD(margin, target, threshold)
		build.DECQ(missingVotes)
		emitLayerNets(r, emit.LoadInt("dst"), x, func(nets reg.VecVirtual, units int) {
			fires, bits := build.YMM(), build.GP64()
			build.VCMPPD(notLess, threshold, nets, fires)
			build.VMOVMSKPD(fires, bits.As32())
			if units < emit.Lanes {
				build.ANDL(operand.U8(1<<units-1), bits.As32())
			}
			build.POPCNTL(bits.As32(), bits.As32())
			build.SUBQ(bits, missingVotes)
		})
		// The output is +1 if missingVotes < 0, and the expected output is +1 if target ≥ 0, so equal sign bits
		// mean a misclassification.
		targetBits := build.GP64()
		build.VMOVQ(target.AsX(), targetBits)
		build.XORQ(targetBits, missingVotes)
		build.JNS(operand.LabelRef("stop"))
	})
}

// emitLayerNets stores every unit's net input for x at dst, and advances dst. It calls visit with each
// vector of nets and the number of valid lanes in it.
func emitLayerNets(r rowLayout, dst, x reg.Register, visit func(nets reg.VecVirtual, units int)) {
	w, bias, remainingUnits, tail := emit.LoadInt("weights"), emit.LoadInt("bias"), emit.LoadInt("count"), r.loadTail(x)
	build.Label("group")
	nets := emitFourDots(r, x, w, tail)
	build.VADDPD(operand.Mem{Base: bias}, nets, nets)
	build.SUBQ(operand.U8(emit.Lanes), remainingUnits)
	build.JL(operand.LabelRef("partial"))
	visit(nets, emit.Lanes)
	build.VMOVUPD(nets, operand.Mem{Base: dst})
	emit.AdvancePointers(emit.VectorBytes, dst, bias)
	build.TESTQ(remainingUnits, remainingUnits)
	build.JNZ(operand.LabelRef("group"))
	build.JMP(operand.LabelRef("layer_done"))

	build.Label("partial")
	build.CMPQ(remainingUnits, operand.I8(2-emit.Lanes))
	build.JL(operand.LabelRef("one"))
	build.JE(operand.LabelRef("two"))
	for _, remainder := range []struct {
		name  string
		units int
	}{{"", 3}, {"two", 2}, {"one", 1}} {
		if remainder.name != "" {
			build.Label(remainder.name)
		}
		visit(nets, remainder.units)
		storeFirst(remainder.units, nets, dst)
		emit.AdvancePointers(8*remainder.units, dst)
		build.JMP(operand.LabelRef("layer_done"))
	}
	build.Label("layer_done")
}

// storeFirst stores the first 1, 2 or 3 lanes. A masked store would be many times slower on AMD.
func storeFirst(lanes int, v reg.VecVirtual, dst reg.Register) {
	if lanes == 1 {
		build.VMOVSD(v.AsX(), operand.Mem{Base: dst})
		return
	}
	build.VMOVUPD(v.AsX(), operand.Mem{Base: dst})
	if lanes == 3 {
		upper := build.XMM()
		build.VEXTRACTF128(operand.U8(1), v, upper)
		build.VMOVSD(upper, operand.Mem{Base: dst, Disp: 16})
	}
}

// emitFourDots returns the dot products of x with the four units at w, one per lane, and advances w.
func emitFourDots(r rowLayout, x, w reg.Register, tail reg.VecVirtual) reg.VecVirtual {
	units, sums := []reg.Register{w}, emit.NewVectors(emit.Lanes)
	for i := 1; i < emit.Lanes; i++ {
		units = append(units, r.nextUnitAddress(units[i-1]))
	}
	for i, unit := range units {
		build.VMULPD(vectorAt(unit, r.last, 0), tail, sums[i])
	}
	offset, v := emit.CopyRegister(r.last), build.YMM()
	build.TESTQ(offset, offset)
	build.JZ(operand.LabelRef("summed"))
	build.Label("vector")
	build.VMOVUPD(vectorAt(x, offset, -1), v)
	for i, unit := range units {
		build.VFMADD231PD(vectorAt(unit, offset, -1), v, sums[i])
	}
	build.SUBQ(operand.U8(emit.VectorBytes), offset)
	build.JNZ(operand.LabelRef("vector"))
	build.Label("summed")
	build.LEAQ(vectorAt(units[emit.Lanes-1], r.last, 1), w)

	first, second, crossed := addAdjacentLanes(sums[0], sums[1]), addAdjacentLanes(sums[2], sums[3]), build.YMM()
	build.VPERM2F128(operand.U8(0x21), second, first, crossed)
	build.VBLENDPD(operand.U8(0b1100), second, first, first)
	build.VADDPD(crossed, first, first)
	return first
}

// addAdjacentLanes returns (a0+a1, b0+b1, a2+a3, b2+b3), as VHADDPD would, with lower latency.
func addAdjacentLanes(a, b reg.VecVirtual) reg.VecVirtual {
	low, high := build.YMM(), build.YMM()
	build.VUNPCKLPD(b, a, low)
	build.VUNPCKHPD(b, a, high)
	build.VADDPD(high, low, low)
	return low
}

// emitSigns emits dst = sign(x). len(x) must be a multiple of Lanes.
func emitSigns(oneConstant operand.Mem) {
	emit.DeclareFunction("signsAVX2", "func(dst, x []float64)")
	x, n := emit.LoadSlice("x")
	dst, zero, one, minusOne, v := emit.LoadBase("dst"), emit.NewZeroVectors(1)[0], emit.Broadcast(oneConstant), build.YMM(), build.YMM()
	build.VSUBPD(one, zero, minusOne)
	emit.CountedLoop("vector", n, emit.Lanes, func() {
		build.VMOVUPD(emit.VectorAt(x, 0), v)
		build.VCMPPD(notLess, zero, v, v)
		build.VBLENDVPD(v, one, minusOne, v)
		build.VMOVUPD(v, emit.VectorAt(dst, 0))
		emit.AdvancePointers(emit.VectorBytes, x, dst)
	})
	emit.Return()
}
