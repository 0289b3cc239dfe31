package kernel

import (
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
)

// NewMatrix returns a dense zero matrix.
func NewMatrix(rows, cols int) blas64.General { return Matrix(make([]float64, rows*cols), rows, cols) }

// NewPaddedMatrix returns a zero matrix with the row padding that SquaredDistances requires.
func NewPaddedMatrix(rows, cols int) blas64.General {
	return Slice(NewMatrix(rows, padToPanels(cols)), 0, 0, rows, cols)
}

// Matrix returns a dense view of the first rows·cols values of data.
func Matrix(data []float64, rows, cols int) blas64.General {
	return blas64.General{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// Slice returns a view of the rows × cols block of a that starts at (i, j).
func Slice(a blas64.General, i, j, rows, cols int) blas64.General {
	return blas64.General{Rows: rows, Cols: cols, Stride: a.Stride, Data: a.Data[min(i*a.Stride+j, len(a.Data)):]}
}

// Row returns a view of row i of a.
func Row(a blas64.General, i int) []float64 { return a.Data[i*a.Stride:][:a.Cols] }

// Transpose sets dst to aᵀ.
func Transpose(dst, a blas64.General) {
	const blockSize = 16 // source rows per pass, so that their cache lines stay in L1
	for from := 0; from < a.Rows; from += blockSize {
		for j := range a.Cols {
			row := Row(dst, j)
			for i := from; i < min(from+blockSize, a.Rows); i++ {
				row[i] = a.Data[i*a.Stride+j]
			}
		}
	}
}

// Buffer is reusable memory for one matrix at a time. The zero value is ready to use.
type Buffer struct{ data []float64 }

// Matrix returns a dense matrix with undefined contents, valid until the next call on b.
func (b *Buffer) Matrix(rows, cols int) blas64.General {
	b.data = slices.Grow(b.data[:0], rows*cols)
	return Matrix(b.data, rows, cols)
}

// PaddedMatrix is Matrix with the row padding that SquaredDistances requires.
func (b *Buffer) PaddedMatrix(rows, cols int) blas64.General {
	a := b.Matrix(rows, padToPanels(cols))
	a.Cols = cols
	return a
}
