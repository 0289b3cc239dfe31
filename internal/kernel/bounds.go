//go:build (amd64 || arm64) && !noasm

package kernel

// checkTileBounds panics unless a, b and c hold every value that a tile kernel in assembly accesses.
func checkTileBounds(k int, a []float64, aRowStride, aTermStride int, b, c []float64, cRowStride int) {
	_ = a[(tileRows-1)*aRowStride+(k-1)*aTermStride]
	_ = b[k*panelWidth-1]
	_ = c[(tileRows-1)*cRowStride+panelWidth-1]
}
