package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

func toDense(a blas64.General) *mat.Dense {
	var d mat.Dense
	d.SetRawMatrix(a)
	return &d
}

func TestLeastSquaresMatchesTheSVD(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 7))
	for _, c := range []struct{ rows, cols, rank int }{
		{1, 1, 1}, {9, 3, 3}, {512, 5, 5}, {1300, 61, 61}, {40, 41, 40}, {3, 70, 3}, {700, 30, 11}, {20, 50, 7}, {2500, 40, 33},
	} {
		var a, expected mat.Dense
		a.Mul(toDense(newGuardedMatrix(rng, c.rows, c.rank)), toDense(newGuardedMatrix(rng, c.rank, c.cols)))
		b := newGuardedMatrix(rng, c.rows, 2)
		var svd mat.SVD
		svd.Factorize(&a, mat.SVDThin)
		svd.SolveTo(&expected, toDense(b), c.rank)

		system := NewLeastSquares(c.cols, b.Cols)
		err := system.Add(t.Context(), c.rows, func(dst blas64.General, from int) {
			for i := range dst.Rows {
				copy(Row(dst, i), slices.Concat(a.RawRowView(from+i), Row(b, from+i)))
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		actual, err := system.Solve(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		requireClose(t, fmt.Sprint(c), actual.Data, expected.RawMatrix().Data, 1e-8)
	}
}

// Nearly collinear columns, as a wide basis produces, maximize the rounding error in a dependent column.
// Duplicate rows with different targets amplify that error into very large weights.
func TestLeastSquaresFitsMeanOfDuplicateRows(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	const distinct, repeats = 500, 2
	rng := rand.New(rand.NewPCG(9, 9))
	for _, offDiagonal := range []float64{0.1, 0.4, 0.7, 0.9} {
		a, b := NewMatrix(distinct, distinct+1), newGuardedMatrix(rng, distinct*repeats, 1)
		for i := range distinct {
			copy(Row(a, i), slices.Repeat([]float64{offDiagonal}, distinct))
			Row(a, i)[i], Row(a, i)[distinct] = 1, 1
		}
		system := NewLeastSquares(a.Cols, 1)
		err := system.Add(t.Context(), b.Rows, func(dst blas64.General, from int) {
			for i := range dst.Rows {
				copy(Row(dst, i), slices.Concat(Row(a, (from+i)%distinct), Row(b, from+i)))
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		w, err := system.Solve(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		actual, expected := make([]float64, distinct), make([]float64, distinct)
		for i := range distinct {
			actual[i], expected[i] = Dot(Row(a, i), w.Data), (Row(b, i)[0]+Row(b, i+distinct)[0])/repeats
		}
		requireClose(t, fmt.Sprint("level ", offDiagonal), actual, expected, 1e-6)
	}
}
