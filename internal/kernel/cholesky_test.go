package kernel

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

func newPositiveDefinite(rng *rand.Rand, n int) blas64.General {
	a, root := NewMatrix(n, n), newGuardedMatrix(rng, n+5, n)
	blas64.Gemm(blas.Trans, blas.NoTrans, 1, root, root, 0, a)
	return a
}

func TestCholeskySolvesAndInverts(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, n := range append(oddSizes, 800) {
		if n == 800 && testing.Short() {
			continue
		}
		a := newPositiveDefinite(rng, n)
		u, l := cloneMatrix(a), NewMatrix(n, n)
		if err := errors.Join(Cholesky(t.Context(), u), InvertFactor(t.Context(), l, u)); err != nil {
			t.Fatal(err)
		}
		for _, cols := range []int{1, 3} {
			expected, b, partial, inverted := NewMatrix(n, cols), NewMatrix(n, cols), NewMatrix(n, cols), NewMatrix(n, cols)
			for i := range expected.Data {
				expected.Data[i] = rng.NormFloat64()
			}
			blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, a, expected, 0, b)
			blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, l, b, 0, partial)
			blas64.Gemm(blas.Trans, blas.NoTrans, 1, l, partial, 0, inverted)
			SolveCholesky(u, b)
			requireClose(t, fmt.Sprint("solve ", n), b.Data, expected.Data, 1e-8)
			requireClose(t, fmt.Sprint("inverse ", n), inverted.Data, expected.Data, 1e-8)
		}
	}
}

func TestCholeskyReturnsErrorIfCanceledOrIndefinite(t *testing.T) {
	a := newPositiveDefinite(rand.New(rand.NewPCG(6, 6)), 50)
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := Cholesky(canceled, cloneMatrix(a)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	Row(a, 40)[40] = -1
	if err := Cholesky(t.Context(), a); !errors.Is(err, ErrNotPositiveDefinite) {
		t.Errorf("indefinite: got %v", err)
	}
}

func BenchmarkCholesky(b *testing.B) {
	for _, n := range []int{300, 1000, 3000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			a, u := newPositiveDefinite(rand.New(rand.NewPCG(9, 9)), n), NewMatrix(n, n)
			for b.Loop() {
				copy(u.Data, a.Data)
				if err := Cholesky(b.Context(), u); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(n*n*n)/3*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
		})
	}
}
