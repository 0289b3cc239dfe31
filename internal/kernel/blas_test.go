package kernel

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
)

var referenceBLAS gonum.Implementation

func pickSize(rng *rand.Rand) int { return oddSizes[rng.IntN(len(oddSizes))] }

func newGuardedOperand(rng *rand.Rand, t blas.Transpose, rows, cols int) blas64.General {
	if t == blas.Trans {
		rows, cols = cols, rows
	}
	return newGuardedMatrix(rng, rows, cols)
}

func TestGemmAndSyrkMatchGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 120 {
		m, n, k, beta := pickSize(rng), pickSize(rng), pickSize(rng), float64(trial%3)
		if trial < 4 {
			m, n, k = 2+trial%2*maxPackedSpan, 2+(1-trial%2)*maxPackedSpan, 3
		} else if trial < 8 {
			m, n, k = 13, 2, 5*minStripeRows+1
		}
		tA, tB := transposes[trial/2%2], transposes[rng.IntN(2)]
		a, b, actual := newGuardedOperand(rng, tA, m, k), newGuardedOperand(rng, tB, k, n), newGuardedMatrix(rng, m, n)
		expected := cloneMatrix(actual)
		blas64.Gemm(tA, tB, -0.5, a, b, beta, actual)
		referenceBLAS.Dgemm(tA, tB, m, n, k, -0.5, a.Data, a.Stride, b.Data, b.Stride, beta, expected.Data, expected.Stride)
		requireClose(t, fmt.Sprint("gemm ", m, n, k), actual.Data, expected.Data, 1e-12)

		m = min(m, 211)
		actual = newGuardedMatrix(rng, m, m)
		expected = cloneMatrix(actual)
		packedBLAS{}.Dsyrk(blas.Upper, tA, m, k, 2, a.Data, a.Stride, beta, actual.Data, actual.Stride)
		referenceBLAS.Dsyrk(blas.Upper, tA, m, k, 2, a.Data, a.Stride, beta, expected.Data, expected.Stride)
		requireClose(t, fmt.Sprint("syrk ", m, k), actual.Data, expected.Data, 1e-12)
	}
}

func TestTrsmAndTrmmMatchGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for trial := range 64 {
		side, uplo := []blas.Side{blas.Left, blas.Right}[trial&1], []blas.Uplo{blas.Upper, blas.Lower}[trial>>1&1]
		tA, diag := transposes[trial>>2&1], []blas.Diag{blas.Unit, blas.NonUnit}[trial>>3&1]
		m, n := 1+rng.IntN(70), 1+rng.IntN(70)
		actual := newGuardedMatrix(rng, m, n)
		size := triangular{side: side}.size(actual)
		a, expected := newGuardedMatrix(rng, size, size), cloneMatrix(actual)
		scaleRows(0.1, a)
		for i := range size {
			Row(a, i)[i] += 2
		}
		packedBLAS{}.Dtrsm(side, uplo, tA, diag, m, n, 3, a.Data, a.Stride, actual.Data, actual.Stride)
		referenceBLAS.Dtrsm(side, uplo, tA, diag, m, n, 3, a.Data, a.Stride, expected.Data, expected.Stride)
		requireClose(t, fmt.Sprint("trsm ", trial), actual.Data, expected.Data, 1e-11)
		packedBLAS{}.Dtrmm(side, uplo, tA, diag, m, n, 3, a.Data, a.Stride, actual.Data, actual.Stride)
		referenceBLAS.Dtrmm(side, uplo, tA, diag, m, n, 3, a.Data, a.Stride, expected.Data, expected.Stride)
		requireClose(t, fmt.Sprint("trmm ", trial), actual.Data, expected.Data, 1e-11)
	}
}

// BenchmarkGram reports the rate of GᵀG, and its ratio to plain gonum's in the same run.
func BenchmarkGram(b *testing.B) {
	const rows = 4096
	for _, cols := range []int{256, 1000} {
		b.Run(fmt.Sprint(cols), func(b *testing.B) {
			g, gram := newGuardedMatrix(rand.New(rand.NewPCG(8, 8)), rows, cols), NewMatrix(cols, cols)
			start := time.Now()
			referenceBLAS.Dsyrk(blas.Upper, blas.Trans, cols, rows, 1, g.Data, g.Stride, 0, gram.Data, gram.Stride)
			referenceTime := time.Since(start)
			for b.Loop() {
				packedBLAS{}.Dsyrk(blas.Upper, blas.Trans, cols, rows, 1, g.Data, g.Stride, 0, gram.Data, gram.Stride)
			}
			secondsPerOp := b.Elapsed().Seconds() / float64(b.N)
			b.ReportMetric(float64(rows*cols*cols)/secondsPerOp/1e9, "GFLOP/s")
			b.ReportMetric(referenceTime.Seconds()/secondsPerOp, "×gonum")
		})
	}
}
