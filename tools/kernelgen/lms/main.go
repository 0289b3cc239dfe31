// Command lms generates the AVX2+FMA assembly for the kernel package's linear units: their nets,
// their vote and the delta rule. Run it through go generate in internal/kernel.
package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// notLess is the VCMPPD predicate a ≥ b, which is false for NaN.
const notLess = operand.U8(0x1d)

func main() {
	build.ConstraintExpr("amd64,!noasm")
	masks := build.GLOBL("unitMasks", attr.RODATA|attr.NOPTR)
	for i := range 2 * emit.Lanes {
		build.DATA(8*i, operand.I64(i/emit.Lanes-1))
	}
	one := build.ConstData("unitOne", operand.F64(1))
	emitNets(masks)
	emitFindMisclassified(masks)
	emitDeltaRule(masks, one)
	emitNarrowDeltaRule(masks, one)
	emitSumColumns(masks)
	emitSigns(one)
	build.Generate()
}

// rowLayout describes a row of inputs: full vectors up to the byte offset last, then one masked vector of 1
// to 4 values. A unit's weights are padded to last + VectorBytes.
type rowLayout struct {
	last reg.GPVirtual
	mask reg.VecVirtual
}

// loadRowLayout reads the argument inputs. masks holds a vector of set lanes, then one of clear lanes.
func loadRowLayout(masks operand.Mem) rowLayout {
	r := rowLayout{build.GP64(), build.YMM()}
	padding, table := build.GP64(), build.GP64()
	build.MOVQ(emit.ResolveParam("inputs"), r.last)
	build.MOVQ(r.last, padding)
	build.NEGQ(padding)
	build.ANDQ(operand.U8(emit.Lanes-1), padding)
	build.LEAQ(masks, table)
	build.VMOVUPD(operand.Mem{Base: table, Index: padding, Scale: 8}, r.mask)
	build.LEAQ(operand.Mem{Base: r.last, Index: padding, Scale: 1, Disp: -emit.Lanes}, r.last)
	build.SHLQ(operand.U8(3), r.last)
	return r
}

// vectorAt returns the address of the i-th vector after base + offset.
func vectorAt(base, offset reg.Register, i int) operand.Mem {
	return operand.Mem{Base: base, Index: offset, Scale: 1, Disp: i * emit.VectorBytes}
}

func (r rowLayout) loadTail(x reg.Register) reg.VecVirtual {
	tail := build.YMM()
	build.VMASKMOVPD(vectorAt(x, r.last, 0), r.mask, tail)
	return tail
}

// nextUnitAddress returns the address of the weights that follow those at w.
func (r rowLayout) nextUnitAddress(w reg.Register) reg.GPVirtual {
	next := build.GP64()
	build.LEAQ(vectorAt(w, r.last, 1), next)
	return next
}

// forEachVector emits body for every full vector of the row: a loop unrolled by four, then the remainder.
// Each vector of an iteration has its own accumulator index (0 to 3), so the additions are independent.
func (r rowLayout) forEachVector(name string, body func(offset reg.Register, i, accumulator int)) {
	offset, end := build.GP64(), emit.CopyRegister(r.last)
	build.XORL(offset.As32(), offset.As32())
	build.ANDQ(operand.I8(-4*emit.VectorBytes), end)
	build.JZ(operand.LabelRef(name + "_pair"))
	build.Label(name)
	for i := range 4 {
		body(offset, i, i)
	}
	emit.AdvancePointers(4*emit.VectorBytes, offset)
	build.CMPQ(offset, end)
	build.JB(operand.LabelRef(name))
	build.Label(name + "_pair")
	build.TESTQ(operand.U32(2*emit.VectorBytes), r.last)
	build.JZ(operand.LabelRef(name + "_single"))
	body(offset, 0, 1)
	body(offset, 1, 2)
	emit.AdvancePointers(2*emit.VectorBytes, offset)
	build.Label(name + "_single")
	build.TESTQ(operand.U32(emit.VectorBytes), r.last)
	build.JZ(operand.LabelRef(name + "_done"))
	body(offset, 0, 3)
	build.Label(name + "_done")
}
