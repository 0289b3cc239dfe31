package kernel

import "math"

// Dot returns Σ x[i]·y[i]. y must be at least as long as x.
func Dot(x, y []float64) float64 { return kernels.dot(x, y[:len(x):len(y)]) }

// Axpy computes y[i] += alpha·x[i]. y must be at least as long as x.
func Axpy(alpha float64, x, y []float64) { kernels.axpy(alpha, x, y[:len(x):len(y)]) }

const (
	minExpInput = -345
	maxExpInput = 709
	minLogInput = 0x1p-1022
)

// Exp computes x[i] = exp(scale·x[i]). Results below 1e-150 are flushed to 0, so that the product of two
// results is never subnormal, which CPUs handle slowly. Results saturate at exp(709).
func Exp(x []float64, scale float64) { kernels.exp(x, scale) }

// Log computes x[i] = ln x[i] for finite x[i] ≥ 0. Zero is clamped to the smallest normal number, so that
// x·ln x evaluates to 0.
func Log(x []float64) { kernels.log(x) }

// Sqrt computes x[i] = √x[i].
func Sqrt(x []float64) { kernels.sqrt(x) }

func dotGo(x, y []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0 += x[0] * y[0]
		s1 += x[1] * y[1]
		s2 += x[2] * y[2]
		s3 += x[3] * y[3]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func axpyGo(alpha float64, x, y []float64) {
	y = y[:len(x)]
	for i, v := range x {
		y[i] += alpha * v
	}
}

func expGo(x []float64, scale float64) {
	for i, v := range x {
		v *= scale
		if v < minExpInput {
			x[i] = 0
		} else {
			x[i] = math.Exp(min(v, maxExpInput))
		}
	}
}

func logGo(x []float64) {
	for i, v := range x {
		x[i] = math.Log(max(v, minLogInput))
	}
}

func sqrtGo(x []float64) {
	for i, v := range x {
		x[i] = math.Sqrt(v)
	}
}
