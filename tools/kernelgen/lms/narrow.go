package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// emitNarrowDeltaRule emits the delta rule for one unit whose weights fit in one or two vectors. Keeping
// them in registers halves the latency per pattern.
func emitNarrowDeltaRule(masks, oneConstant operand.Mem) {
	for vectors := 1; vectors <= 2; vectors++ {
		emit.DeclareFunction(fmt.Sprintf("deltaRuleUpTo%dAVX2", vectors*emit.Lanes),
			"func("+patternArguments+", weights, bias, squaredErrors *float64, rate, limit float64) int")
		emitRegisterDeltaRule(loadRowLayout(masks), vectors, oneConstant)
	}
}

func emitRegisterDeltaRule(r rowLayout, vectors int, oneConstant operand.Mem) {
	rate, limit, one := emit.BroadcastParam("rate"), emit.BroadcastParam("limit"), emit.Broadcast(oneConstant)
	dereference := func(name string) operand.Mem { return operand.Mem{Base: emit.LoadInt(name)} }
	w, bias, errors := emit.NewVectors(vectors), emit.Broadcast(dereference("bias")), emit.Broadcast(dereference("squaredErrors"))
	for i := range w {
		build.VMOVUPD(emit.VectorAt(emit.LoadInt("weights"), i), w[i])
	}
	p := loopOverPatterns(func(_ patternLoop, x, t reg.GPVirtual) {
		inputs := append(emit.NewVectors(vectors-1), r.loadTail(x))
		for i := range vectors - 1 {
			build.VMOVUPD(emit.VectorAt(x, i), inputs[i])
		}
		step, e := emitRegisterDot(inputs, inputs), emit.Broadcast(operand.Mem{Base: t})
		build.VADDPD(one, step, step)
		build.VDIVPD(step, limit, step)
		build.VMINPD(step, rate, step)
		build.VSUBPD(bias, e, e)
		build.VSUBPD(emitRegisterDot(inputs, w), e, e)
		build.VMULPD(e, step, step)
		for i := range w {
			build.VFMADD231PD(inputs[i], step, w[i])
		}
		build.VADDPD(step, bias, bias)
		build.VFMADD231PD(e, e, errors)
	})
	for i := range w {
		build.VMOVUPD(w[i], emit.VectorAt(emit.LoadInt("weights"), i))
	}
	build.VMOVSD(bias.AsX(), dereference("bias"))
	build.VMOVSD(errors.AsX(), dereference("squaredErrors"))
	p.emitReturn()
}

// emitRegisterDot returns x·y in every lane.
func emitRegisterDot(x, y []reg.VecVirtual) reg.VecVirtual {
	total := build.YMM()
	build.VMULPD(x[0], y[0], total)
	for i := 1; i < len(x); i++ {
		build.VFMADD231PD(x[i], y[i], total)
	}
	return sumLanes(total)
}
