//go:build !noasm

package kernel

import (
	"fmt"
	"math"

	"golang.org/x/sys/cpu"
)

//go:generate go -C ../../tools run ./kernelgen/matrix -out ../internal/kernel/matrix_amd64.s -stubs ../internal/kernel/matrix_amd64.go -pkg kernel
//go:generate go -C ../../tools run ./kernelgen/lms -out ../internal/kernel/units_amd64.s -stubs ../internal/kernel/units_amd64.go -pkg kernel

// selectKernelSet returns the AVX2+FMA set if the CPU supports it. The assembly checks no slice
// bounds and some of it takes only whole vectors, so the wrappers below check bounds and handle tails.
func selectKernelSet() kernelSet {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return newPortableSet()
	}
	return kernelSet{
		dot: dotAVX2, axpy: axpyAVX2, exp: expChecked, log: logChecked, sqrt: sqrtChecked, signs: signsChecked,
		productTile: productTileChecked, distanceTiles: distanceTilesChecked, distanceRow: distanceRowChecked,
		computeNets: computeNetsChecked, findFirstError: findFirstErrorChecked,
		applyDeltaRule: applyDeltaRuleChecked, sumColumns: sumColumnsChecked,
	}
}

// avx2Lanes is the number of float64 values in a vector register.
const avx2Lanes = 4

// splitTail splits x into whole vectors and the remainder.
func splitTail(x []float64) (body, tail []float64) {
	n := len(x) &^ (avx2Lanes - 1)
	return x[:n], x[n:]
}

// expChecked and logChecked pad the tail to a vector, so that a result does not depend on its index.
func expChecked(x []float64, scale float64) {
	body, tail := splitTail(x)
	expAVX2(body, scale, minExpInput, maxExpInput)
	if len(tail) > 0 {
		var padded [avx2Lanes]float64
		copy(padded[:], tail)
		expAVX2(padded[:], scale, minExpInput, maxExpInput)
		copy(tail, padded[:])
	}
}

func logChecked(x []float64) {
	body, tail := splitTail(x)
	logAVX2(body, minLogInput)
	if len(tail) > 0 {
		var padded [avx2Lanes]float64
		copy(padded[:], tail)
		logAVX2(padded[:], minLogInput)
		copy(tail, padded[:])
	}
}

func sqrtChecked(x []float64) {
	body, tail := splitTail(x)
	sqrtAVX2(body)
	sqrtGo(tail)
}

func signsChecked(dst, x []float64) {
	body, tail := splitTail(x)
	signsAVX2(dst, body)
	signsGo(dst[len(body):], tail)
}

func productTileChecked(k int, alpha float64, a []float64, aRowStride, aTermStride int, b, c []float64, cRowStride int) {
	checkTileBounds(k, a, aRowStride, aTermStride, b, c, cRowStride)
	productTileAVX2(k, alpha, a, aRowStride, aTermStride, b, c, cRowStride)
}

func distanceTilesChecked(rowCount, k int, a []float64, aRowStride int, b, c []float64, cRowStride int) {
	lastTile := rowCount - tileRows
	checkTileBounds(k, a[lastTile*aRowStride:], aRowStride, 1, b, c[lastTile*cRowStride:], cRowStride)
	distanceTilesAVX2(rowCount, k, a, aRowStride, 1, b, c, cRowStride)
}

func distanceRowChecked(dst, x, panels []float64) {
	_ = panels[len(dst)*len(x)-1]
	distanceRowAVX2(dst, x, panels)
}

func computeNetsChecked(u *Units, dst, x []float64, rowCount int) {
	computeNetsAVX2(&dst[0], &x[0], u.inputs, rowCount, &u.weights[0], &u.bias[0], u.count)
}

func findFirstErrorChecked(u *Units, dst []float64, p *Patterns, rows []int, vote Vote) int {
	p.checkBounds(u.inputs, vote.TargetIndex+1)
	stopIndex := findFirstErrorAVX2(&dst[0], &p.X[0], &p.T[vote.TargetIndex], u.inputs, p.TargetCount, p.TableRows, &rows[0], len(rows),
		&u.weights[0], &u.bias[0], u.count, vote.Quorum, vote.Margin)
	checkRowIndex(rows, stopIndex, p.TableRows)
	return stopIndex
}

func applyDeltaRuleChecked(u *Units, from, to int, p *Patterns, rule *DeltaRule) {
	p.checkBounds(u.inputs, to)
	checkRowIndex(p.Rows, dispatchDeltaRule(u, from, to, p, rule), p.TableRows)
}

// dispatchDeltaRule runs the kernel that suits the layer, and returns the number of patterns processed.
// The weights of a single unit with up to 8 inputs stay in registers.
func dispatchDeltaRule(u *Units, from, to int, p *Patterns, rule *DeltaRule) int {
	if to-from == 1 && u.stride <= 2*avx2Lanes && rule.Destination == u && rule.Decay == nil {
		narrowKernel := deltaRuleUpTo8AVX2
		if u.stride == avx2Lanes {
			narrowKernel = deltaRuleUpTo4AVX2
		}
		return narrowKernel(&p.X[0], &p.T[from], u.inputs, p.TargetCount, p.TableRows, &p.Rows[0], len(p.Rows),
			&u.weights[from*u.stride], &u.bias[from], &rule.SquaredErrors[from], rule.Rate, rule.Limit)
	}
	var decay *float64
	if rule.Decay != nil {
		decay = &rule.Decay.weights[0]
	}
	hasLimit := 1
	if math.IsInf(rule.Limit, 1) {
		hasLimit = 0
	}
	return deltaRuleAVX2(&p.X[0], &p.T[from], u.inputs, p.TargetCount, p.TableRows, &p.Rows[0], len(p.Rows),
		&u.weights[from*u.stride], &u.bias[from], to-from, &rule.Destination.weights[from*u.stride], &rule.Destination.bias[from],
		decay, &rule.SquaredErrors[from], rule.Rate, rule.Limit, hasLimit)
}

func sumColumnsChecked(work *Units, x []float64, rows []int) (maxSquaredNorm float64) {
	tableRows := len(x) / work.inputs
	stopIndex := sumColumnsAVX2(&x[0], &x[0], work.inputs, 0, tableRows, &rows[0], len(rows), &work.weights[0], &maxSquaredNorm)
	checkRowIndex(rows, stopIndex, tableRows)
	return maxSquaredNorm
}

// checkBounds panics unless X and T hold TableRows rows of inputCount and targetCount values.
func (p *Patterns) checkBounds(inputCount, targetCount int) {
	_, _ = p.X[p.TableRows*inputCount-1], p.T[(p.TableRows-1)*p.TargetCount+targetCount-1]
}

// checkRowIndex panics, as the portable code does, if the assembly stopped at an out-of-range row.
func checkRowIndex(rows []int, stopIndex, tableRows int) {
	if stopIndex < len(rows) && uint(rows[stopIndex]) >= uint(tableRows) {
		panic(fmt.Sprintf("kernel: row %d is outside [0, %d)", rows[stopIndex], tableRows))
	}
}
