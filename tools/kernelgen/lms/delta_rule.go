package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// emitDeltaRule emits the delta rule, w += α·(t − w·x − b)·x. Each pattern depends on the weights that the
// previous one stored, so the instruction order minimizes the latency from a weight's load to its store.
func emitDeltaRule(masks, oneConstant operand.Mem) {
	emit.DeclareFunction("deltaRuleAVX2", "func("+patternArguments+", "+layerArguments+
		", destination, destinationBias, decay, squaredErrors *float64, rate, limit float64, hasLimit int) int")
	r, rate, limit, one := loadRowLayout(masks), emit.BroadcastParam("rate"), emit.BroadcastParam("limit"), emit.Broadcast(oneConstant)
	forEachPattern(func(p patternLoop, x, t reg.GPVirtual) {
		// emitDot and emitWeightUpdate prefetch alternate cache lines of this row, to spread the memory traffic.
		prefetchRow := p.selectPrefetchRow(x)
		tail, alpha := r.loadTail(x), build.YMM()
		build.VMOVAPD(rate, alpha)
		build.CMPQ(emit.ResolveParam("hasLimit"), operand.U8(0))
		build.JE(operand.LabelRef("rated"))
		squaredNorm := emitDot(r, "energy", x, x, tail, tail, nil)
		build.VADDPD(one, squaredNorm, squaredNorm)
		build.VDIVPD(squaredNorm, limit, squaredNorm)
		build.VMINPD(squaredNorm, alpha, alpha)
		build.Label("rated")

		w, updatedWeights, unit := emit.LoadInt("weights"), emit.LoadInt("destination"), build.GP64()
		build.XORL(unit.As32(), unit.As32())
		build.Label("unit")
		step := emitStep(r, x, t, w, unit, prefetchRow, tail, alpha)
		emitWeightUpdate(r, x, updatedWeights, prefetchRow, tail, step)
		build.LEAQ(vectorAt(w, r.last, 1), w)
		build.LEAQ(vectorAt(updatedWeights, r.last, 1), updatedWeights)
		build.INCQ(unit)
		build.CMPQ(unit, emit.ResolveParam("count"))
		build.JL(operand.LabelRef("unit"))
	})
}

// emitStep returns α·e in every lane. It adds α·e to the unit's bias, and e² to its squared error.
func emitStep(r rowLayout, x, t, w, unit, prefetchRow reg.Register, tail, alpha reg.VecVirtual) reg.VecVirtual {
	element := func(base reg.Register) operand.Mem { return operand.Mem{Base: base, Index: unit, Scale: 8} }
	e, bias, step, scalar := emit.Broadcast(element(t)), emit.Broadcast(element(emit.LoadInt("bias"))), build.YMM(), build.XMM()
	build.VSUBPD(bias, e, e)
	build.VSUBPD(emitDot(r, "net", x, w, tail, vectorAt(w, r.last, 0), prefetchRow), e, e)
	build.VMULPD(alpha, e, step)

	updatedBias := element(emit.LoadInt("destinationBias"))
	build.VADDSD(updatedBias, step.AsX(), scalar)
	build.VMOVSD(scalar, updatedBias)
	errors := element(emit.LoadInt("squaredErrors"))
	build.VFMADD213SD(errors, e.AsX(), e.AsX())
	build.VMOVSD(e.AsX(), errors)
	return step
}

// emitDot returns x·y in every lane, given the last vector of each.
func emitDot(r rowLayout, name string, x, y reg.Register, xTail reg.VecVirtual, yTail operand.Op, prefetchRow reg.Register) reg.VecVirtual {
	total, v := build.YMM(), build.YMM()
	build.VMULPD(yTail, xTail, total)
	build.TESTQ(r.last, r.last)
	build.JZ(operand.LabelRef(name + "_lanes"))
	sums := append([]reg.VecVirtual{total}, emit.NewZeroVectors(3)...)
	r.forEachVector(name, func(offset reg.Register, i, accumulator int) {
		if prefetchRow != nil && accumulator == 0 {
			build.PREFETCHT0(vectorAt(prefetchRow, offset, 0))
		}
		build.VMOVUPD(vectorAt(x, offset, i), v)
		build.VFMADD231PD(vectorAt(y, offset, i), v, sums[accumulator])
	})
	build.VADDPD(sums[1], total, total)
	build.VADDPD(sums[3], sums[2], sums[2])
	build.VADDPD(sums[2], total, total)
	build.Label(name + "_lanes")
	return sumLanes(total)
}

// sumLanes sets every lane of total to the sum of them all, and returns it.
func sumLanes(total reg.VecVirtual) reg.VecVirtual {
	v := build.YMM()
	build.VPERM2F128(operand.U8(1), total, total, v)
	build.VADDPD(v, total, total)
	build.VSHUFPD(operand.U8(0b0101), total, total, v)
	build.VADDPD(v, total, total)
	return total
}

// emitWeightUpdate emits w = decay∘w + step·x. A nil decay argument disables the decay.
func emitWeightUpdate(r rowLayout, x, w, prefetchRow reg.Register, tail, step reg.VecVirtual) {
	decayFactors := emit.LoadInt("decay")
	updateAll := func(name string, decay bool) {
		update := func(input operand.Op, offset reg.Register, i int) {
			v := build.YMM()
			build.VMOVUPD(vectorAt(w, offset, i), v)
			if decay {
				build.VMULPD(vectorAt(decayFactors, offset, i), v, v)
			}
			build.VFMADD231PD(input, step, v)
			build.VMOVUPD(v, vectorAt(w, offset, i))
		}
		update(tail, r.last, 0)
		r.forEachVector(name, func(offset reg.Register, i, accumulator int) {
			if accumulator == 0 {
				build.PREFETCHT0(vectorAt(prefetchRow, offset, 2))
			}
			update(vectorAt(x, offset, i), offset, i)
		})
	}
	build.TESTQ(decayFactors, decayFactors)
	build.JZ(operand.LabelRef("no_decay"))
	updateAll("decay", true)
	build.JMP(operand.LabelRef("moved"))
	build.Label("no_decay")
	updateAll("move", false)
	build.Label("moved")
}
