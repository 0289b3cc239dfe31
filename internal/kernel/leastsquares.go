package kernel

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	lapackgonum "gonum.org/v1/gonum/lapack/gonum"

	"github.com/radialine/radialine/internal/parallel"
)

const (
	// maxPendingRows is the number of equations that LeastSquares buffers before it reduces them.
	maxPendingRows = 512
	// reflectorBlock is the number of Householder reflections applied as one matrix product.
	reflectorBlock = 2 * panelWidth
)

// LeastSquares finds W = A⁺B from rows of [A B] that arrive in blocks. It keeps only the triangle R
// of their QR factorization, so its memory does not grow with the rows, and it never forms AᵀA,
// which would square the condition number.
type LeastSquares struct {
	unknowns, targets int
	// work holds the pending rows in its first maxPendingRows rows, and R below them.
	work                  blas64.General
	pendingRows, rowCount int
}

// NewLeastSquares returns an empty training set. It takes LeastSquaresBytes of memory.
func NewLeastSquares(unknowns, targets int) *LeastSquares {
	return &LeastSquares{unknowns: unknowns, targets: targets, work: NewMatrix(maxPendingRows+unknowns, unknowns+targets)}
}

// LeastSquaresBytes returns an upper bound on the memory of a LeastSquares, including Solve.
func LeastSquaresBytes(unknowns, targets int) int64 {
	return 8 * int64((1+computeMaxStripes(unknowns))*(maxPendingRows+unknowns)+2*unknowns) * int64(unknowns+targets)
}

// computeMaxStripes returns the number of stripes that may be reduced in parallel. It is 0 for a wide system,
// where each reduction is parallel itself.
func computeMaxStripes(unknowns int) int {
	const stripes, maxUnknowns = 4, 8 * blockCols
	if unknowns > maxUnknowns {
		return 0
	}
	return stripes
}

// EquationSource fills every element of dst with the rows of [A B] that start at from.
type EquationSource func(dst blas64.General, from int)

// Add appends rows equations. fill may be called concurrently.
func (s *LeastSquares) Add(ctx context.Context, rows int, fill EquationSource) error {
	const minRowsPerUnknown = 4 // merging a stripe costs as much as that many more rows
	s.rowCount += rows
	n := min(computeMaxStripes(s.unknowns), rows/max(maxPendingRows, minRowsPerUnknown*s.unknowns)) &^ 1
	if n == 0 {
		return s.addStripe(ctx, 0, rows, fill)
	}
	stripes := make([]*LeastSquares, n)
	err := parallel.TryFor(ctx, n, func(i int) error {
		stripes[i] = NewLeastSquares(s.unknowns, s.targets)
		if err := stripes[i].addStripe(ctx, i*rows/n, (i+1)*rows/n, fill); err != nil {
			return err
		}
		return stripes[i].reducePending(ctx)
	})
	if err != nil {
		return err
	}
	return s.addStripe(ctx, 0, n*s.unknowns, func(dst blas64.General, from int) {
		for i := range dst.Rows {
			copy(Row(dst, i), Row(stripes[(from+i)/s.unknowns].reducedSystem(), (from+i)%s.unknowns))
		}
	})
}

func (s *LeastSquares) addStripe(ctx context.Context, from, to int, fill EquationSource) error {
	for from < to {
		n := min(maxPendingRows-s.pendingRows, to-from)
		fill(Slice(s.work, s.pendingRows, 0, n, s.work.Cols), from)
		from += n
		s.pendingRows += n
		if s.pendingRows == maxPendingRows {
			if err := s.reducePending(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// AddPenalty adds Σ ridges[j]·|W[j]|² to the objective, as the equations √ridges[j]·W[j] = 0.
func (s *LeastSquares) AddPenalty(ctx context.Context, ridges []float64) error {
	return s.Add(ctx, len(ridges), func(dst blas64.General, from int) {
		for i := range dst.Rows {
			clear(Row(dst, i))
			Row(dst, i)[from+i] = math.Sqrt(ridges[from+i])
		}
	})
}

// reducePending reduces the pending rows into R. Stacked on R they form a band, so the cost is that of the
// new rows alone.
func (s *LeastSquares) reducePending(ctx context.Context) error {
	if s.pendingRows == 0 {
		return nil
	}
	stack := Slice(s.work, maxPendingRows-s.pendingRows, 0, s.pendingRows+s.unknowns, s.work.Cols)
	copy(stack.Data, s.work.Data[:s.pendingRows*s.work.Stride])
	if _, err := factorQR(ctx, stack, s.unknowns, s.pendingRows); err != nil {
		return err
	}
	r := s.reducedSystem()
	copy(r.Data, stack.Data[:s.unknowns*stack.Stride])
	for i := range r.Rows {
		clear(Row(r, i)[:i])
	}
	s.pendingRows = 0
	return nil
}

// reducedSystem returns [R QᵀB].
func (s *LeastSquares) reducedSystem() blas64.General {
	return Slice(s.work, maxPendingRows, 0, s.unknowns, s.work.Cols)
}

// Solve returns the minimum-norm unknowns × targets matrix W that minimizes |AW − B|. Directions in which A
// is zero to working precision, relative to its largest column, are treated as zero: scale the columns first
// if their norms differ by orders of magnitude. Rows may be added afterwards.
func (s *LeastSquares) Solve(ctx context.Context) (blas64.General, error) {
	if err := s.reducePending(ctx); err != nil {
		return blas64.General{}, err
	}
	n := s.unknowns
	r, rhs := Slice(s.reducedSystem(), 0, 0, n, n), Slice(s.reducedSystem(), 0, n, n, s.targets)
	tolerance := 0x1p-52 * (8 + math.Sqrt(float64(max(s.rowCount, n))))
	if !(estimateRcond(r, blas.Upper) > 16*tolerance) {
		return solveMinNorm(ctx, s.reducedSystem(), tolerance)
	}
	w := NewMatrix(n, s.targets)
	for i := range n {
		copy(Row(w, i), Row(rhs, i))
	}
	SolveUpper(blas.NoTrans, r, w)
	return w, nil
}

// estimateRcond estimates the reciprocal condition number of a triangular matrix.
func estimateRcond(triangular blas64.General, uplo blas.Uplo) float64 {
	n := triangular.Rows
	return lapackgonum.Implementation{}.Dtrcon(lapack.MaxRowSum, uplo, blas.NonUnit, n, triangular.Data, triangular.Stride,
		make([]float64, 3*n), make([]int, n))
}

// factorQR triangulates the first cols columns of a, which are zero more than band rows below the
// diagonal, and applies the reflections to the other columns. The layout is that of LAPACK's Dgeqrf.
func factorQR(ctx context.Context, a blas64.General, cols, band int) (tau []float64, err error) {
	impl := lapackgonum.Implementation{}
	tau = make([]float64, cols)
	t, scratch := NewMatrix(reflectorBlock, reflectorBlock), make([]float64, a.Cols*reflectorBlock)
	columns := make([]float64, reflectorBlock*min(a.Rows, band+reflectorBlock))
	for j := 0; j < cols; j += reflectorBlock {
		n := min(reflectorBlock, cols-j)
		rows, trailingCols := min(a.Rows-j, band+n), a.Cols-j-n
		v, vt := Slice(a, j, j, rows, n), Matrix(columns, n, rows)
		Transpose(vt, v)
		for k := range n {
			tau[j+k] = applyHouseholder(Slice(vt, k, k, n-k, rows-k))
		}
		Transpose(v, vt)
		impl.Dlarft(lapack.Forward, lapack.RowWise, rows, n, vt.Data, vt.Stride, tau[j:j+n], t.Data, t.Stride)
		err := parallel.ForBlocks(ctx, trailingCols, blockCols, func(from, to int) {
			c := Slice(a, j, j+n+from, rows, to-from)
			impl.Dlarfb(blas.Left, blas.Trans, lapack.Forward, lapack.ColumnWise, rows, c.Cols, n,
				v.Data, v.Stride, t.Data, t.Stride, c.Data, c.Stride, scratch[from*n:], n)
		})
		if err != nil {
			return nil, err
		}
	}
	return tau, nil
}

// applyHouseholder finds the Householder reflection that zeroes the first row of a past its first element,
// stores it there, and applies it to the other rows.
func applyHouseholder(a blas64.General) (tau float64) {
	v := Row(a, 0)
	beta, tau := lapackgonum.Implementation{}.Dlarfg(len(v), v[0], v[1:], 1)
	v[0] = 1
	for i := 1; i < a.Rows; i++ {
		row := Row(a, i)
		Axpy(-tau*Dot(v, row), v, row)
	}
	v[0] = beta
	return tau
}
