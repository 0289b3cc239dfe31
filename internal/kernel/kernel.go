// Package kernel holds the numerical kernels and the dense linear algebra built on them. Each kernel
// has a portable Go implementation and may have one in assembly; the noasm build tag excludes the
// assembly. Summation order is fixed, so results do not depend on the thread count.
package kernel

// kernelSet is the implementation of every kernel for one instruction set. The portable functions
// document the contracts. To add an instruction set, implement selectKernelSet for its GOARCH.
type kernelSet struct {
	dot   func(x, y []float64) float64
	axpy  func(alpha float64, x, y []float64)
	exp   func(x []float64, scale float64)
	log   func(x []float64)
	sqrt  func(x []float64)
	signs func(dst, x []float64)

	productTile   func(k int, alpha float64, a []float64, aRowStride, aTermStride int, b, c []float64, cRowStride int)
	distanceTiles func(rowCount, k int, a []float64, aRowStride int, b, c []float64, cRowStride int)
	distanceRow   func(dst, x, panels []float64)

	// These require at least one row.
	computeNets    func(u *Units, dst, x []float64, rowCount int)
	findFirstError func(u *Units, dst []float64, p *Patterns, rows []int, vote Vote) int
	applyDeltaRule func(u *Units, from, to int, p *Patterns, rule *DeltaRule)
	sumColumns     func(work *Units, x []float64, rows []int) (maxSquaredNorm float64)
}

// kernels is the fastest set that the CPU supports. It is selected at start and never reassigned. Arguments
// of an indirect call escape to the heap, so hot paths pass pooled buffers, not local arrays.
var kernels = selectKernelSet()

func newPortableSet() kernelSet {
	return kernelSet{
		dot: dotGo, axpy: axpyGo, exp: expGo, log: logGo, sqrt: sqrtGo, signs: signsGo,
		productTile: productTileGo, distanceTiles: distanceTilesGo, distanceRow: distanceRowGo,
		computeNets: computeNetsGo, findFirstError: findFirstErrorGo, applyDeltaRule: applyDeltaRuleGo, sumColumns: sumColumnsGo,
	}
}
