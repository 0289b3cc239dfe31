//go:build !noasm

package f32

import "math"

// tileRows is the number of rows that multiply4RowsNEON processes in one call.
const tileRows = 4

func multiply(dst Matrix, a []float32, aStride, aStep int, b Matrix) {
	i := 0
	for ; i+tileRows <= dst.Rows; i += tileRows {
		multiply4RowsNEON(&dst.Row(i)[0], &a[i*aStride], &b.Data[0], dst.Stride, aStride, aStep, b.Stride, b.Rows, dst.Cols)
	}
	for ; i < dst.Rows; i++ {
		multiplyRowNEON(&dst.Row(i)[0], &a[i*aStride], &b.Data[0], dst.Stride, aStride, aStep, b.Stride, b.Rows, dst.Cols)
	}
}

// expConstants holds the operands of gaussiansRowNEON, in the order in which it loads them. The last seven
// are the Taylor coefficients of 2ʳ, highest power first, whose error is below 2e-7 for |r| ≤ ½.
var expConstants = [9]float32{
	maxExponent, -math.Log2E,
	math.Ln2 * math.Ln2 * math.Ln2 * math.Ln2 * math.Ln2 * math.Ln2 / 720, math.Ln2 * math.Ln2 * math.Ln2 * math.Ln2 * math.Ln2 / 120,
	math.Ln2 * math.Ln2 * math.Ln2 * math.Ln2 / 24, math.Ln2 * math.Ln2 * math.Ln2 / 6, math.Ln2 * math.Ln2 / 2, math.Ln2, 1,
}

func computeGaussians(dst, z, scales, shifts Matrix) {
	for i := range dst.Rows {
		gaussiansRowNEON(dst.Row(i), z.Row(i), &scales.Data[0], &shifts.Data[0], scales.Stride, &expConstants)
	}
}

func dotRows(dst []float32, a Matrix, x []float32) {
	for i := range dst {
		dst[i] = dotNEON(x, &a.Row(i)[0])
	}
}

//go:noescape
func multiply4RowsNEON(dst, a, b *float32, dstStride, aStride, aStep, bStride, depth, columnCount int)

//go:noescape
func multiplyRowNEON(dst, a, b *float32, dstStride, aStride, aStep, bStride, depth, columnCount int)

//go:noescape
func gaussiansRowNEON(dst, z []float32, scales, shifts *float32, stride int, constants *[9]float32)

//go:noescape
func dotNEON(x []float32, y *float32) float32
