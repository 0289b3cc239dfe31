package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/radialine/radialine/tools/kernelgen/emit"
)

// patternArguments are those that forEachPattern reads. tableRows bounds the indices in rows.
const patternArguments = "x, t *float64, inputs, targets, tableRows int, rows *int, n int"

// The hardware prefetcher cannot predict shuffled rows, so the loop prefetches the start of the row that is
// prefetchDistance positions ahead.
const (
	cacheLine        = 64
	prefetchDistance = 12
	maxPrefetchBytes = 8 * cacheLine
	// A table of at most maxCachedTableBytes fits in the L2 cache, and is not prefetched.
	maxCachedTableBytes = 256 << 10
)

// patternLoop is the state of a loop over listed rows.
type patternLoop struct {
	position reg.GPVirtual
	// These are on the stack: the bytes in a row of x and of t, the offset of the last byte of a row
	// to prefetch, and the position at which prefetching ends.
	xBytes, tBytes, lastFetched, fetchEnd operand.Mem
}

// forEachPattern emits body for each listed row, with the addresses of its inputs and targets, and then
// returns the position reached: n, that of a row out of range, or where body jumped to "stop".
func forEachPattern(body func(p patternLoop, x, t reg.GPVirtual)) {
	loopOverPatterns(body).emitReturn()
}

// loopOverPatterns is forEachPattern without the return, for a caller that has results to store first.
func loopOverPatterns(body func(p patternLoop, x, t reg.GPVirtual)) patternLoop {
	p := startPatternLoop()
	build.Label("pattern")
	p.prefetch()
	rowIndex := p.loadRowIndex(0)
	build.CMPQ(rowIndex, emit.ResolveParam("tableRows"))
	build.JAE(operand.LabelRef("stop"))
	body(p, computeRowAddress(rowIndex, "x", p.xBytes), computeRowAddress(rowIndex, "t", p.tBytes))
	build.INCQ(p.position)
	build.CMPQ(p.position, emit.ResolveParam("n"))
	build.JL(operand.LabelRef("pattern"))
	build.Label("stop")
	return p
}

func (p patternLoop) emitReturn() {
	build.Store(p.position, build.ReturnIndex(0))
	emit.Return()
}

// startPatternLoop requires n ≥ 1.
func startPatternLoop() patternLoop {
	p := patternLoop{build.GP64(), build.AllocLocal(8), build.AllocLocal(8), build.AllocLocal(8), build.AllocLocal(8)}
	build.XORL(p.position.As32(), p.position.As32())
	width, targets, fetched, end := emit.LoadInt("inputs"), emit.LoadInt("targets"), build.GP64(), emit.LoadInt("n")
	build.SHLQ(operand.U8(3), width)
	build.MOVQ(width, p.xBytes)
	build.SHLQ(operand.U8(3), targets)
	build.MOVQ(targets, p.tBytes)

	build.MOVQ(operand.U32(maxPrefetchBytes), fetched)
	build.CMPQ(width, fetched)
	build.CMOVQLT(width, fetched)
	build.DECQ(fetched)
	build.MOVQ(fetched, p.lastFetched)

	build.SUBQ(operand.U8(prefetchDistance), end)
	build.IMULQ(emit.ResolveParam("tableRows"), width)
	build.CMPQ(width, operand.U32(maxCachedTableBytes))
	build.CMOVQLE(p.position, end)
	build.MOVQ(end, p.fetchEnd)
	return p
}

func (p patternLoop) prefetch() {
	build.CMPQ(p.position, p.fetchEnd)
	build.JGE(operand.LabelRef("fetched"))
	rowIndex := p.loadRowIndex(prefetchDistance)
	build.PREFETCHT0(operand.Mem{Base: computeRowAddress(rowIndex, "t", p.tBytes)})
	x := computeRowAddress(rowIndex, "x", p.xBytes)
	last := emit.CopyRegister(x)
	build.ADDQ(p.lastFetched, last)
	build.ANDQ(operand.I8(-cacheLine), x)
	build.Label("fetch")
	build.PREFETCHT0(operand.Mem{Base: x})
	emit.AdvancePointers(cacheLine, x)
	build.CMPQ(x, last)
	build.JBE(operand.LabelRef("fetch"))
	build.Label("fetched")
}

// selectPrefetchRow returns the address of an upcoming row if rows are longer than maxPrefetchBytes, and
// otherwise x.
func (p patternLoop) selectPrefetchRow(x reg.Register) reg.Register {
	const ahead = 2
	prefetchRow := emit.CopyRegister(x)
	build.CMPQ(p.xBytes, operand.U32(maxPrefetchBytes))
	build.JLE(operand.LabelRef("chosen"))
	build.CMPQ(p.position, p.fetchEnd)
	build.JGE(operand.LabelRef("chosen"))
	build.MOVQ(computeRowAddress(p.loadRowIndex(ahead), "x", p.xBytes), prefetchRow)
	build.Label("chosen")
	return prefetchRow
}

func (p patternLoop) loadRowIndex(ahead int) reg.Register {
	rowIndex := emit.LoadInt("rows")
	build.MOVQ(operand.Mem{Base: rowIndex, Index: p.position, Scale: 8, Disp: 8 * ahead}, rowIndex)
	return rowIndex
}

// computeRowAddress returns the address of a row of the matrix that the named argument points to.
func computeRowAddress(rowIndex reg.Register, matrix string, rowBytes operand.Mem) reg.GPVirtual {
	a := emit.CopyRegister(rowIndex)
	build.IMULQ(rowBytes, a)
	build.ADDQ(emit.ResolveParam(matrix), a)
	return a
}
