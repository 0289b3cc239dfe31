package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// newGuardedMatrix returns random values with NaN sentinels around each row, which expose out-of-bounds access.
func newGuardedMatrix(rng *rand.Rand, rows, cols int) blas64.General {
	const margin = 3
	backing := NewMatrix(rows+2, cols+2*margin)
	for i := range backing.Data {
		backing.Data[i] = math.NaN()
	}
	a := Slice(backing, 1, margin, rows, cols)
	for i := range rows {
		for j := range cols {
			Row(a, i)[j] = rng.NormFloat64()
		}
	}
	return a
}

func cloneMatrix(a blas64.General) blas64.General {
	a.Data = slices.Clone(a.Data)
	return a
}

func requireClose(t *testing.T, label string, actual, expected []float64, tolerance float64) {
	t.Helper()
	for i, w := range expected {
		if math.IsNaN(w) != math.IsNaN(actual[i]) || math.Abs(actual[i]-w) > tolerance*(1+math.Abs(w)) {
			t.Fatalf("%s: element %d is %v, expected %v", label, i, actual[i], w)
		}
	}
}

var (
	transposes = []blas.Transpose{blas.NoTrans, blas.Trans}
	oddSizes   = []int{1, 2, 3, 4, 5, 11, 12, 13, 25, 63, 197, 211}
)
