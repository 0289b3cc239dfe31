package kernel

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/parallel"
)

// ErrNotPositiveDefinite reports a matrix that is not positive definite to working precision.
var ErrNotPositiveDefinite = errors.New("kernel: matrix is not positive definite")

// Cholesky replaces the upper triangle of the symmetric matrix a by U, where a = UᵀU. It neither
// reads nor writes below the diagonal. Unlike LAPACK's, it can be canceled.
func Cholesky(ctx context.Context, a blas64.General) error {
	if a.Rows <= maxUnblockedSize {
		return choleskyUnblocked(a)
	}
	blockSize := min(BlockDepth, padToPanels(a.Rows/4))
	for j := 0; j < a.Rows; j += blockSize {
		n := min(blockSize, a.Rows-j)
		trailingSize := a.Rows - j - n
		diagonal, offDiagonal := Slice(a, j, j, n, n), Slice(a, j, j+n, n, trailingSize)
		if err := Cholesky(ctx, diagonal); err != nil {
			return err
		}
		err := parallel.ForBlocks(ctx, trailingSize, blockCols, func(from, to int) {
			newUpperTriangular(diagonal, blas.Trans).solve(Slice(offDiagonal, 0, from, n, to-from))
		})
		if err != nil || trailingSize == 0 {
			return err
		}
		if err := addGram(ctx, -1, newView(offDiagonal), Slice(a, j+n, j+n, trailingSize, trailingSize)); err != nil {
			return err
		}
	}
	return nil
}

func choleskyUnblocked(a blas64.General) error {
	for i := range a.Rows {
		row := Row(a, i)[i:]
		if !(row[0] > 0) {
			return ErrNotPositiveDefinite
		}
		scaleBy(1/math.Sqrt(row[0]), row)
		for j := 1; j < len(row); j++ {
			axpyGo(-row[j], row[j:], Row(a, i+j)[i+j:])
		}
	}
	return nil
}

func newUpperTriangular(u blas64.General, t blas.Transpose) triangular {
	return triangular{blas.Left, blas.Upper, t, blas.NonUnit, u.Data, u.Stride}
}

// SolveUpper replaces b by U⁻¹b, or by U⁻ᵀb if t is blas.Trans, for the upper triangle U of u.
func SolveUpper(t blas.Transpose, u, b blas64.General) {
	if b.Cols > 1 || b.Stride > 1 {
		newUpperTriangular(u, t).solve(b)
		return
	}
	x := b.Data[:b.Rows]
	if t == blas.Trans {
		for i := range x {
			row := Row(u, i)
			x[i] /= row[i]
			Axpy(-x[i], row[i+1:], x[i+1:])
		}
		return
	}
	for i := len(x) - 1; i >= 0; i-- {
		row := Row(u, i)
		x[i] = (x[i] - Dot(row[i+1:], x[i+1:])) / row[i]
	}
}

// SolveCholesky replaces b by (UᵀU)⁻¹b.
func SolveCholesky(u, b blas64.General) {
	SolveUpper(blas.Trans, u, b)
	SolveUpper(blas.NoTrans, u, b)
}

// InvertFactor sets dst to the lower triangular L = U⁻ᵀ, so that (UᵀU)⁻¹ = LᵀL.
func InvertFactor(ctx context.Context, dst, u blas64.General) error {
	n := u.Rows
	for i := range n {
		clear(Row(dst, i))
		Row(dst, i)[i] = 1
	}
	// The columns from j on are zero above row j, so each block solves a smaller system.
	return parallel.ForBlocks(ctx, n, min(blockCols, padToPanels(n/6+1)), func(from, to int) {
		newUpperTriangular(Slice(u, from, from, n-from, n-from), blas.Trans).solve(Slice(dst, from, from, n-from, to-from))
	})
}
