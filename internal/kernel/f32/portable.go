package f32

import (
	"math"
	"slices"
)

func multiplyGo(dst Matrix, a []float32, aStride, aStep int, b Matrix) {
	for i := range dst.Rows {
		sums := dst.Row(i)
		clear(sums)
		for k := range b.Rows {
			left := a[i*aStride+k*aStep]
			for j, right := range b.Row(k)[:len(sums)] {
				sums[j] += left * right
			}
		}
	}
}

func computeGaussiansGo(dst, z, scales, shifts Matrix) {
	for i := range dst.Rows {
		sums := dst.Row(i)
		clear(sums)
		for d, coordinate := range z.Row(i) {
			shift := shifts.Row(d)[:len(sums)]
			for j, scale := range scales.Row(d)[:len(sums)] {
				difference := coordinate*scale - shift[j]
				sums[j] += difference * difference
			}
		}
		for j, sum := range sums {
			if !(sum < maxExponent) {
				sum = maxExponent
			}
			sums[j] = float32(math.Exp(-float64(sum)))
		}
	}
}

func dotRowsGo(dst []float32, a Matrix, x []float32) {
	for i := range dst {
		var sum float32
		for j, value := range a.Row(i) {
			sum += value * x[j]
		}
		dst[i] = sum
	}
}

func normalizeGroupsGo(row []float32, background float32) {
	for block := range slices.Chunk(row, BlockSize) {
		var sums [GroupsPerBlock]float32
		for j, value := range block {
			sums[j%GroupsPerBlock] += value
		}
		for j := range block {
			block[j] /= background + sums[j%GroupsPerBlock]
		}
	}
}

func backpropagateGroupsGo(gradients, activations []float32) {
	for start := 0; start < len(gradients); start += BlockSize {
		var means [GroupsPerBlock]float32
		for j := start; j < start+BlockSize; j++ {
			means[j%GroupsPerBlock] += gradients[j] * activations[j]
		}
		for j := start; j < start+BlockSize; j++ {
			gradients[j] = activations[j] * (gradients[j] - means[j%GroupsPerBlock])
		}
	}
}

func updateAdamGo(a *Adam, step AdamStep) {
	for i, gradient := range a.Gradients {
		gradient += gradientOffset
		a.means[i] += step.MeanRate * (gradient - a.means[i])
		a.squares[i] += step.SquareRate * (gradient*gradient - a.squares[i])
		direction := a.means[i] / (float32(math.Sqrt(float64(a.squares[i]))) + step.Epsilon)
		a.Values[i] = step.Retention*a.Values[i] - step.Rate*direction
		a.Averages[i] += step.AverageRate * (a.Values[i] - a.Averages[i])
	}
}
