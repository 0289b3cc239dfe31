//go:build !noasm

package kernel

import "math"

// selectKernelSet returns the NEON set, which every arm64 CPU supports. The assembly checks no slice
// bounds, so the wrappers below do. Kernels without a NEON version stay portable.
func selectKernelSet() kernelSet {
	set := newPortableSet()
	set.dot, set.axpy, set.exp = dotNEON, axpyNEON, expChecked
	set.productTile, set.distanceTiles, set.distanceRow = productTileChecked, distanceTilesChecked, distanceRowChecked
	set.applyDeltaRule = func(u *Units, from, to int, p *Patterns, rule *DeltaRule) {
		applyDeltaRuleWith(dotNEON, axpyNEON, u, from, to, p, rule)
	}
	return set
}

// expBlockSize is the number of values that expNEON processes in one iteration.
const expBlockSize = 4

// ln 2 in two parts; the first has enough trailing zero bits that its multiples are exact.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = math.Ln2 - ln2High
)

// expConstants holds the operands of expNEON, in the order in which it loads them. The last thirteen are
// the Taylor coefficients 1/12! to 1/0!, whose error is below 2e-16 for |r| ≤ ln 2 / 2.
var expConstants = [18]float64{
	minExpInput, maxExpInput, math.Log2E, ln2High, ln2Low,
	1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, 1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1,
}

// expChecked pads the tail to a block, so that a result does not depend on its index.
func expChecked(x []float64, scale float64) {
	bodyLength := len(x) &^ (expBlockSize - 1)
	expNEON(x[:bodyLength], scale, &expConstants)
	if tail := x[bodyLength:]; len(tail) > 0 {
		var padded [expBlockSize]float64
		copy(padded[:], tail)
		expNEON(padded[:], scale, &expConstants)
		copy(tail, padded[:])
	}
}

func productTileChecked(k int, alpha float64, a []float64, aRowStride, aTermStride int, b, c []float64, cRowStride int) {
	checkTileBounds(k, a, aRowStride, aTermStride, b, c, cRowStride)
	productTileNEON(k, alpha, &a[0], aRowStride, aTermStride, &b[0], &c[0], cRowStride)
}

// distanceTilesChecked computes a row at a time. One row already has two operations per load.
func distanceTilesChecked(rowCount, k int, a []float64, aRowStride int, b, c []float64, cRowStride int) {
	for i := range rowCount {
		distanceRowChecked(c[i*cRowStride:][:panelWidth], a[i*aRowStride:][:k], b)
	}
}

func distanceRowChecked(dst, x, panels []float64) {
	_ = panels[len(dst)*len(x)-1]
	distanceRowNEON(dst, x, &panels[0])
}

//go:noescape
func dotNEON(x, y []float64) float64

//go:noescape
func axpyNEON(alpha float64, x, y []float64)

//go:noescape
func expNEON(x []float64, scale float64, constants *[18]float64)

//go:noescape
func productTileNEON(k int, alpha float64, a *float64, aRowStride, aTermStride int, b, c *float64, cRowStride int)

//go:noescape
func distanceRowNEON(dst, x []float64, panels *float64)
