package main

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// ln 2 in two parts; the first has enough trailing zero bits that its multiples are exact.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

func imm(value uint8) operand.U8 { return operand.U8(value) }

// constantTable is a read-only table of vectors, each holding one value in every lane.
type constantTable struct {
	table operand.Mem
	count int
}

func newConstantTable(name string) *constantTable {
	return &constantTable{table: build.GLOBL(name, attr.RODATA|attr.NOPTR)}
}

func (c *constantTable) addBits(value uint64) operand.Mem {
	offset := c.count * emit.VectorBytes
	c.count++
	for lane := range emit.Lanes {
		build.DATA(offset+8*lane, operand.U64(value))
	}
	return c.table.Offset(offset)
}

func (c *constantTable) addFloat(value float64) operand.Mem {
	return c.addBits(math.Float64bits(value))
}

// interleaver emits one instruction for each of several independent vectors, so that their long
// dependency chains overlap.
type interleaver func(instruction func(i int))

// emitInPlaceLoop emits a loop that replaces each vector of the slice x, whose length is a multiple of four.
func emitInPlaceLoop(interleaved int, body func(v []reg.VecVirtual, interleave interleaver)) {
	x, n := emit.LoadSlice("x")
	emitIteration := func(count int) {
		v := emit.NewVectors(count)
		interleave := func(instruction func(int)) {
			for i := range count {
				instruction(i)
			}
		}
		interleave(func(i int) { build.VMOVUPD(emit.VectorAt(x, i), v[i]) })
		body(v, interleave)
		interleave(func(i int) { build.VMOVUPD(v[i], emit.VectorAt(x, i)) })
		emit.AdvancePointers(count*emit.VectorBytes, x)
	}
	emit.CountedLoop("interleaved", n, interleaved*emit.Lanes, func() { emitIteration(interleaved) })
	emit.CountedLoop("single", n, emit.Lanes, func() { emitIteration(1) })
	emit.Return()
}

// emitHorner returns the polynomial with these coefficients, highest power first, at each x.
func emitHorner(coefficients []operand.Mem, x []reg.VecVirtual, interleave interleaver) []reg.VecVirtual {
	p := emit.NewVectors(len(x))
	interleave(func(i int) { build.VMOVUPD(coefficients[0], p[i]) })
	for _, coefficient := range coefficients[1:] {
		c := build.YMM()
		build.VMOVUPD(coefficient, c)
		interleave(func(i int) { build.VFMADD213PD(c, x[i], p[i]) })
	}
	return p
}

// emitExp computes eˣ = 2ⁿ·eʳ with n = round(x / ln 2) and |r| ≤ ln 2 / 2. On that range, the polynomial has the
// smallest maximum relative error, 2.3e-16, among those of degree 10 that are exact at 0.
func emitExp() {
	emit.DeclareFunction("expAVX2", "func(x []float64, scale, minInput, maxInput float64)")
	table := newConstantTable("expConstants")
	log2e, high, low := table.addFloat(math.Log2E), table.addFloat(ln2High), table.addFloat(ln2Low)
	// Adding this rounds to an integer, and leaves n + 1023 in the low bits.
	rounder := table.addFloat(0x1.8p52 + 1023)
	var polynomial []operand.Mem
	for _, coefficient := range []float64{
		2.749196278504029e-07, 2.763920298794902e-06, 2.4801900432451137e-05, 0.00019841173050595684, 0.001388888852882044,
		0.00833333338297018, 0.04166666666820418, 0.1666666666656456, 0.4999999999999798, 1.0000000000000056, 1,
	} {
		polynomial = append(polynomial, table.addFloat(coefficient))
	}
	scale, minInput, maxInput := emit.BroadcastParam("scale"), emit.BroadcastParam("minInput"), emit.BroadcastParam("maxInput")
	// Six chains hide most of the FMA latency. They leave no registers for 2ⁿ, which goes on the stack.
	const interleaved = 6
	powers := build.AllocLocal(interleaved * emit.VectorBytes)
	emitInPlaceLoop(interleaved, func(v []reg.VecVirtual, interleave interleaver) {
		interleave(func(i int) {
			inRange, n, power := build.YMM(), build.YMM(), build.YMM()
			build.VMULPD(scale, v[i], v[i])
			const notLess = 5 // true for NaN, which VMINPD also propagates in this operand order
			build.VCMPPD(operand.U8(notLess), minInput, v[i], inRange)
			build.VMINPD(v[i], maxInput, v[i])
			build.VANDPD(inRange, v[i], v[i])
			build.VMOVUPD(rounder, power)
			build.VFMADD231PD(log2e, v[i], power)
			build.VSUBPD(rounder, power, n)
			build.VFNMADD231PD(high, n, v[i])
			build.VFNMADD231PD(low, n, v[i])
			build.VPSLLQ(operand.U8(52), power, power)
			build.VANDPD(inRange, power, power)
			build.VMOVUPD(power, powers.Offset(i*emit.VectorBytes))
		})
		p := emitHorner(polynomial, v, interleave)
		interleave(func(i int) { build.VMULPD(powers.Offset(i*emit.VectorBytes), p[i], v[i]) })
	})
}

// emitLog computes ln x = n·ln 2 + 2·artanh s, where x = 2ⁿ·m, √½ ≤ m < √2 and s = (m−1)/(m+1).
// As |s| < 0.172, the series to s¹⁹ has an error below 1e-16.
func emitLog() {
	emit.DeclareFunction("logAVX2", "func(x []float64, minInput float64)")
	table := newConstantTable("logConstants")
	sqrtHalfBits := math.Float64bits(math.Sqrt2 / 2)
	shift, unshift := table.addBits(math.Float64bits(1)-sqrtHalfBits), table.addBits(sqrtHalfBits)
	mantissa := table.addBits(1<<52 - 1)
	twoTo52, exponentBias := table.addFloat(0x1p52), table.addFloat(0x1p52+1023)
	one, ln2 := table.addFloat(1), table.addFloat(math.Ln2)
	var series []operand.Mem
	for power := 19; power >= 1; power -= 2 {
		series = append(series, table.addFloat(2/float64(power)))
	}
	minInput := emit.BroadcastParam("minInput")
	emitInPlaceLoop(3, func(v []reg.VecVirtual, interleave interleaver) {
		n, square := emit.NewVectors(len(v)), emit.NewVectors(len(v))
		interleave(func(i int) {
			sum := build.YMM()
			build.VMAXPD(minInput, v[i], v[i])
			build.VPADDQ(shift, v[i], v[i])
			build.VPSRLQ(imm(52), v[i], n[i])
			build.VORPD(twoTo52, n[i], n[i])
			build.VSUBPD(exponentBias, n[i], n[i])
			build.VANDPD(mantissa, v[i], v[i])
			build.VPADDQ(unshift, v[i], v[i])
			build.VADDPD(one, v[i], sum)
			build.VSUBPD(one, v[i], v[i])
			build.VDIVPD(sum, v[i], v[i])
			build.VMULPD(v[i], v[i], square[i])
		})
		p := emitHorner(series, square, interleave)
		interleave(func(i int) {
			build.VMULPD(p[i], v[i], v[i])
			build.VFMADD231PD(ln2, n[i], v[i])
		})
	})
}

func emitSqrt() {
	emit.DeclareFunction("sqrtAVX2", "func(x []float64)")
	emitInPlaceLoop(2, func(v []reg.VecVirtual, interleave interleaver) {
		interleave(func(i int) { build.VSQRTPD(v[i], v[i]) })
	})
}
