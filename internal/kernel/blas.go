package kernel

import (
	"context"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
)

func init() { blas64.Use(packedBLAS{}) }

// packedBLAS makes gonum's mat and LAPACK use the packed, parallel product. gonum's Syrk, Trsm and Trmm
// never call Gemm, so they are reimplemented on top of it.
type packedBLAS struct{ gonum.Implementation }

// newOperandView returns a view of op(a), which is rows × cols.
func newOperandView(t blas.Transpose, rows, cols int, a []float64, lda int) view {
	if t == blas.NoTrans {
		return view{a, rows, cols, lda, 1}
	}
	return view{a, rows, cols, 1, lda}
}

func scaleBy(beta float64, x []float64) {
	switch beta {
	case 1:
	case 0:
		clear(x)
	default:
		for i := range x {
			x[i] *= beta
		}
	}
}

func scaleRows(beta float64, a blas64.General) {
	for i := range a.Rows {
		scaleBy(beta, Row(a, i))
	}
}

func (packedBLAS) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if m == 0 || n == 0 {
		return
	}
	result := blas64.General{Rows: m, Cols: n, Stride: ldc, Data: c}
	scaleRows(beta, result)
	_ = addProduct(context.Background(), alpha, newOperandView(tA, m, k, a, lda), newOperandView(tB, k, n, b, ldb), result)
}

// Dsyrk leaves lower triangles, which mat does not use, to gonum.
func (impl packedBLAS) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if ul == blas.Lower {
		impl.Implementation.Dsyrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
		return
	}
	for i := range n {
		scaleBy(beta, c[i*ldc+i:i*ldc+n])
	}
	result := blas64.General{Rows: n, Cols: n, Stride: ldc, Data: c}
	_ = addGram(context.Background(), alpha, newOperandView(tA, n, k, a, lda).transposed(), result)
}

func (packedBLAS) Dtrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	result := blas64.General{Rows: m, Cols: n, Stride: ldb, Data: b}
	scaleRows(alpha, result)
	triangular{s, ul, tA, d, a, lda}.solve(result)
}

func (packedBLAS) Dtrmm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	result := blas64.General{Rows: m, Cols: n, Stride: ldb, Data: b}
	scaleRows(alpha, result)
	triangular{s, ul, tA, d, a, lda}.multiply(result)
}

// triangular is a triangular matrix op(A), and the side from which it multiplies a matrix B.
type triangular struct {
	side   blas.Side
	uplo   blas.Uplo
	trans  blas.Transpose
	diag   blas.Diag
	data   []float64
	stride int
}

// maxUnblockedSize is the size at which the recursion switches to gonum's unblocked loops.
const maxUnblockedSize = panelWidth

func (t triangular) size(b blas64.General) int {
	if t.side == blas.Left {
		return b.Rows
	}
	return b.Cols
}

// diagonalBlock is a diagonal block of a triangular matrix, with the part of B that it multiplies.
type diagonalBlock struct {
	triangular
	b blas64.General
}

// split halves the matrix. In op(A)·B the independent block involves only its own part of B; the dependent
// block also involves the other part, whose contribution addOffDiagonal adds, scaled by alpha.
func (t triangular) split(b blas64.General) (independent, dependent diagonalBlock, addOffDiagonal func(alpha float64)) {
	n := t.size(b)
	n1 := padToPanels(n / 2)
	n2 := n - n1
	independent, dependent = diagonalBlock{t, Slice(b, 0, 0, n1, b.Cols)}, diagonalBlock{t, Slice(b, n1, 0, n2, b.Cols)}
	if t.side == blas.Right {
		independent.b, dependent.b = Slice(b, 0, 0, b.Rows, n1), Slice(b, 0, n1, b.Rows, n2)
	}
	dependent.data = t.data[n1*t.stride+n1:]
	full := newOperandView(t.trans, n, n, t.data, t.stride)
	upper := (t.uplo == blas.Upper) == (t.trans == blas.NoTrans)
	block := full.slice(n1, 0, n2, n1)
	if upper {
		block = full.slice(0, n1, n1, n2)
	}
	if upper == (t.side == blas.Left) {
		independent, dependent = dependent, independent
	}
	left, right := block, newView(independent.b)
	if t.side == blas.Right {
		left, right = right, left
	}
	return independent, dependent, func(alpha float64) { _ = addProduct(context.Background(), alpha, left, right, dependent.b) }
}

func (t triangular) solve(b blas64.General) {
	if t.size(b) <= maxUnblockedSize {
		gonum.Implementation{}.Dtrsm(t.side, t.uplo, t.trans, t.diag, b.Rows, b.Cols, 1, t.data, t.stride, b.Data, b.Stride)
		return
	}
	independent, dependent, addOffDiagonal := t.split(b)
	independent.solve(independent.b)
	addOffDiagonal(-1)
	dependent.solve(dependent.b)
}

func (t triangular) multiply(b blas64.General) {
	if t.size(b) <= maxUnblockedSize {
		gonum.Implementation{}.Dtrmm(t.side, t.uplo, t.trans, t.diag, b.Rows, b.Cols, 1, t.data, t.stride, b.Data, b.Stride)
		return
	}
	independent, dependent, addOffDiagonal := t.split(b)
	dependent.multiply(dependent.b)
	addOffDiagonal(1)
	independent.multiply(independent.b)
}
