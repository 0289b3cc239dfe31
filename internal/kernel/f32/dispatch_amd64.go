//go:build !noasm

package f32

import "golang.org/x/sys/cpu"

//go:generate go -C ../../../tools run ./kernelgen/f32 -out ../internal/kernel/f32/kernels_amd64.s -stubs ../internal/kernel/f32/kernels_amd64.go -pkg f32

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// tileRows is the number of rows that the wide kernels process in one call.
const tileRows = 4

func multiply(dst Matrix, a []float32, aStride, aStep int, b Matrix) {
	if !hasAVX2 {
		multiplyGo(dst, a, aStride, aStep, b)
		return
	}
	i := 0
	for ; i+tileRows <= dst.Rows; i += tileRows {
		multiply4RowsAVX2(dst.Row(i), a[i*aStride:], b.Data, dst.Stride, aStride, aStep, b.Stride, b.Rows, dst.Cols)
	}
	for ; i < dst.Rows; i++ {
		multiplyRowAVX2(dst.Row(i), a[i*aStride:], b.Data, dst.Stride, aStride, aStep, b.Stride, b.Rows, dst.Cols)
	}
}

func computeGaussians(dst, z, scales, shifts Matrix) {
	if !hasAVX2 {
		computeGaussiansGo(dst, z, scales, shifts)
		return
	}
	i := 0
	for ; i+tileRows <= dst.Rows; i += tileRows {
		gaussians4RowsAVX2(dst.Row(i), z.Row(i), scales.Data, shifts.Data, dst.Stride, z.Stride, 1, scales.Stride, z.Cols, dst.Cols)
	}
	for ; i < dst.Rows; i++ {
		gaussiansRowAVX2(dst.Row(i), z.Row(i), scales.Data, shifts.Data, dst.Stride, z.Stride, 1, scales.Stride, z.Cols, dst.Cols)
	}
}

func dotRows(dst []float32, a Matrix, x []float32) {
	if !hasAVX2 {
		dotRowsGo(dst, a, x)
		return
	}
	dotRowsAVX2(dst, a.Data, x, a.Stride)
}

func normalizeGroups(row []float32, background float32) {
	if !hasAVX2 {
		normalizeGroupsGo(row, background)
		return
	}
	normalizeGroupsAVX2(row, background, 1)
}

func backpropagateGroups(gradients, activations []float32) {
	if !hasAVX2 {
		backpropagateGroupsGo(gradients, activations)
		return
	}
	backpropagateGroupsAVX2(gradients, activations)
}

func updateAdam(a *Adam, step AdamStep) {
	if !hasAVX2 {
		updateAdamGo(a, step)
		return
	}
	updateAdamAVX2(a.Values, a.Gradients, a.means, a.squares, a.Averages,
		step.Rate, step.Retention, step.MeanRate, step.SquareRate, step.AverageRate, gradientOffset, step.Epsilon)
}
