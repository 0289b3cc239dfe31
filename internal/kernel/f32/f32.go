// Package f32 holds the single-precision kernels of the gradient-trained RBF network. Each has a
// portable implementation and, on amd64 with AVX2 and FMA, one in assembly. An output row depends
// only on the matching input row, never on the number of rows.
package f32

import "fmt"

// Alignment is the multiple to which vectorized lengths must be padded.
const Alignment = 16

// maxExponent bounds the exponent of a Gaussian, so that products of activations stay clear of the
// subnormal range, where arithmetic is slow.
const maxExponent = 30

// Align rounds length up to a multiple of Alignment.
func Align(length int) int { return (length + Alignment - 1) / Alignment * Alignment }

// Matrix is a row-major matrix, or a view of part of one.
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix { return ViewMatrix(make([]float32, rows*cols), rows, cols) }

// ViewMatrix returns a matrix that is backed by the first rows·cols values of data.
func ViewMatrix(data []float32, rows, cols int) Matrix {
	return Matrix{Data: data[:rows*cols], Rows: rows, Cols: cols, Stride: cols}
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// SliceColumns returns a view of count columns, starting at column start.
func (m Matrix) SliceColumns(start, count int) Matrix {
	return Matrix{Data: m.Data[start:], Rows: m.Rows, Cols: count, Stride: m.Stride}
}

// SliceRows returns a view of the first count rows.
func (m Matrix) SliceRows(count int) Matrix {
	m.Rows = count
	return m
}

// requireShape panics unless m has the given positive dimensions and the data for them.
func (m Matrix) requireShape(rows, cols int) {
	if m.Rows != rows || m.Cols != cols || rows < 1 || cols < 1 || m.Stride < cols || len(m.Data) < (rows-1)*m.Stride+cols {
		panic(fmt.Sprintf("f32: matrix is %d×%d with stride %d and %d values, expected %d×%d", m.Rows, m.Cols, m.Stride, len(m.Data), rows, cols))
	}
}

func requireMultiple(length, divisor int) {
	if length%divisor != 0 {
		panic(fmt.Sprintf("f32: length %d is not a multiple of %d", length, divisor))
	}
}

// Multiply sets dst = a·b. dst.Cols must be aligned.
func Multiply(dst, a, b Matrix) {
	a.requireShape(dst.Rows, b.Rows)
	checkProduct(dst, b)
	multiply(dst, a.Data, a.Stride, 1, b)
}

// MultiplyTransposed sets dst = aᵀ·b. dst.Cols must be aligned.
func MultiplyTransposed(dst, a, b Matrix) {
	a.requireShape(b.Rows, dst.Rows)
	checkProduct(dst, b)
	multiply(dst, a.Data, 1, a.Stride, b)
}

func checkProduct(dst, b Matrix) {
	requireMultiple(dst.Cols, Alignment)
	dst.requireShape(dst.Rows, b.Cols)
	b.requireShape(b.Rows, dst.Cols)
}

// ComputeGaussians sets dst[i][j] = exp(−Σ_d (z[i][d]·scales[d][j] − shifts[d][j])²). The sum is
// capped at maxExponent, as is one that is NaN. dst.Cols must be aligned, and scales and shifts
// must have equal strides.
func ComputeGaussians(dst, z, scales, shifts Matrix) {
	z.requireShape(dst.Rows, scales.Rows)
	checkProduct(dst, scales)
	shifts.Stride = scales.Stride
	shifts.requireShape(scales.Rows, scales.Cols)
	computeGaussians(dst, z, scales, shifts)
}

// DotRows sets dst[i] to the dot product of x and row i of a. len(x) must be aligned.
func DotRows(dst []float32, a Matrix, x []float32) {
	requireMultiple(len(x), Alignment)
	a.requireShape(len(dst), len(x))
	dotRows(dst, a, x)
}

// A row of activations consists of blocks of BlockSize values. Within a block, the values whose
// indices are equal modulo GroupsPerBlock form a group.
const (
	BlockSize      = 64
	GroupsPerBlock = 8
)

// NormalizeGroups divides each value of m by background plus the sum of its group. m.Cols must be a
// multiple of BlockSize.
func NormalizeGroups(m Matrix, background float32) {
	requireMultiple(m.Cols, BlockSize)
	for i := range m.Rows {
		normalizeGroups(m.Row(i), background)
	}
}

// BackpropagateGroups takes the output a of NormalizeGroups and the derivatives g of a loss by a. It
// replaces them by the derivatives by the logarithms of the inputs: a_j·(g_j − Σ_group a_i·g_i).
func BackpropagateGroups(gradients, activations Matrix) {
	requireMultiple(gradients.Cols, BlockSize)
	activations.requireShape(gradients.Rows, gradients.Cols)
	for i := range gradients.Rows {
		backpropagateGroups(gradients.Row(i), activations.Row(i))
	}
}

// Adam is a parameter vector with the state of the AdamW optimizer (Loshchilov and Hutter, 2019).
type Adam struct {
	// Averages is an exponential moving average of Values.
	Values, Gradients, Averages []float32
	means, squares              []float32
}

// NewAdam returns zeroed vectors of the given length, rounded up by Align.
func NewAdam(length int) *Adam {
	m := NewMatrix(5, Align(length))
	return &Adam{m.Row(0), m.Row(1), m.Row(2), m.Row(3), m.Row(4)}
}

// AdamStep holds the coefficients of one update. The rates of the three moving averages are the
// weights of the newest sample, so the caller corrects their bias by starting them at 1.
type AdamStep struct {
	Rate, Retention, Epsilon          float32
	MeanRate, SquareRate, AverageRate float32
}

// gradientOffset keeps the moments of a zero gradient from decaying into the subnormal range.
const gradientOffset = 1e-18

// Update applies one step to each value v with gradient g:
//
//	mean    += MeanRate·(g − mean)
//	square  += SquareRate·(g² − square)
//	v        = Retention·v − Rate·mean / (√square + Epsilon)
//	average += AverageRate·(v − average)
func (a *Adam) Update(step AdamStep) {
	length := len(a.means)
	updateAdam(&Adam{a.Values[:length], a.Gradients[:length], a.Averages[:length], a.means, a.squares}, step)
}
