//go:build !(amd64 || arm64) || noasm

package f32

func multiply(dst Matrix, a []float32, aStride, aStep int, b Matrix) {
	multiplyGo(dst, a, aStride, aStep, b)
}

func computeGaussians(dst, z, scales, shifts Matrix) { computeGaussiansGo(dst, z, scales, shifts) }

func dotRows(dst []float32, a Matrix, x []float32) { dotRowsGo(dst, a, x) }
