package kernel

import (
	"context"
	"sort"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// solveMinNorm returns R⁺C for system = [R C] with a square R, by a complete orthogonal decomposition:
// pivoted QR finds the rank, and a second QR the minimum-norm solution. The result equals the SVD solution
// wherever the rank is well defined, at a fraction of the cost.
func solveMinNorm(ctx context.Context, system blas64.General, tolerance float64) (blas64.General, error) {
	n, targets := system.Rows, system.Cols-system.Rows
	columns := NewMatrix(system.Cols, n)
	Transpose(columns, system)
	order, rank, err := factorPivotedQR(ctx, columns, tolerance)
	w := NewMatrix(n, targets)
	if err != nil || rank == 0 {
		return w, err
	}
	// A column that depends on many others accumulates their rounding errors and can be mistaken for a
	// pivot. The condition number of the leading triangle detects that case.
	rank = sort.Search(rank, func(last int) bool {
		return last > 0 && !(estimateRcond(Slice(columns, 0, 0, last+1, last+1), blas.Lower) > tolerance/2)
	})

	// The first rank equations are now Lᵀw = c. With L = QT, the minimum-norm w is Q·T⁻ᵀc.
	l := Slice(columns, 0, 0, n, rank)
	tau, err := factorQR(ctx, l, rank, n)
	if err != nil {
		return w, err
	}
	permuted := NewMatrix(n, targets)
	top := Slice(permuted, 0, 0, rank, targets)
	Transpose(top, Slice(columns, n, 0, targets, rank))
	SolveUpper(blas.Trans, Slice(l, 0, 0, rank, rank), top)
	lapack64.Ormqr(blas.Left, blas.NoTrans, l, tau, permuted, make([]float64, targets), targets)
	for i, unknown := range order {
		copy(Row(w, unknown), Row(permuted, i))
	}
	return w, nil
}

// factorPivotedQR is Householder QR with column pivoting. Each row of columns holds one column of a square
// matrix; further rows are right-hand sides. It stops when the largest remaining column norm falls below
// tolerance, relative to the first pivot.
func factorPivotedQR(ctx context.Context, columns blas64.General, tolerance float64) (order []int, rank int, err error) {
	n := columns.Cols
	order = make([]int, n)
	for i := range order {
		order[i] = i
	}
	var threshold float64
	for ; rank < n && ctx.Err() == nil; rank++ {
		pivot, maxSquaredNorm := rank, 0.0
		for j := rank; j < n; j++ {
			subcolumn := Row(columns, j)[rank:]
			squaredNorm := Dot(subcolumn, subcolumn)
			if squaredNorm > maxSquaredNorm {
				pivot, maxSquaredNorm = j, squaredNorm
			}
		}
		threshold = max(threshold, maxSquaredNorm*tolerance*tolerance)
		if maxSquaredNorm <= threshold {
			break
		}
		blas64.Implementation().Dswap(n, Row(columns, rank), 1, Row(columns, pivot), 1)
		order[rank], order[pivot] = order[pivot], order[rank]
		applyHouseholder(Slice(columns, rank, rank, columns.Rows-rank, n-rank))
		clear(Row(columns, rank)[rank+1:])
	}
	return order, rank, ctx.Err()
}
