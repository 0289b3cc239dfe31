package f32

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// newRandomMatrix returns normal values, with NaN sentinels between the rows and after the last.
func newRandomMatrix(random *rand.Rand, rows, cols int) Matrix {
	m := Matrix{Data: slices.Repeat([]float32{float32(math.NaN())}, rows*(cols+3)), Rows: rows, Cols: cols, Stride: cols + 3}
	for i := range rows {
		for j := range cols {
			m.Row(i)[j] = float32(random.NormFloat64())
		}
	}
	return m
}

func cloneMatrix(m Matrix) Matrix {
	m.Data = slices.Clone(m.Data)
	return m
}

func requireClose(t *testing.T, name string, actual, expected []float32) {
	t.Helper()
	for i := range expected {
		a, e := float64(actual[i]), float64(expected[i])
		if math.IsNaN(a) != math.IsNaN(e) || math.Abs(a-e) > 1e-5*(1+math.Abs(e)) {
			t.Fatalf("%s: value %d is %g, expected %g", name, i, a, e)
		}
	}
}

func TestMatrixKernelsMatchPortableCode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for rows := 1; rows <= 9; rows++ {
		for _, depth := range []int{1, 2, 7} {
			cols := Alignment * (1 + rows%3)
			a, transposed := newRandomMatrix(random, rows, depth), newRandomMatrix(random, depth, rows)
			b, shifts := newRandomMatrix(random, depth, cols), newRandomMatrix(random, depth, cols)
			actual := newRandomMatrix(random, rows, cols)
			expected := cloneMatrix(actual)

			Multiply(actual, a, b)
			multiplyGo(expected, a.Data, a.Stride, 1, b)
			requireClose(t, "Multiply", actual.Data, expected.Data)

			MultiplyTransposed(actual, transposed, b)
			multiplyGo(expected, transposed.Data, 1, transposed.Stride, b)
			requireClose(t, "MultiplyTransposed", actual.Data, expected.Data)

			ComputeGaussians(actual, a, b, shifts)
			computeGaussiansGo(expected, a, b, shifts)
			requireClose(t, "ComputeGaussians", actual.Data, expected.Data)

			dots, expectedDots := make([]float32, rows+1), make([]float32, rows+1)
			DotRows(dots[:rows], actual, b.Row(0))
			dotRowsGo(expectedDots[:rows], actual, b.Row(0))
			requireClose(t, "DotRows", dots, expectedDots)
		}
	}
}

func TestGroupKernelsMatchPortableCode(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	actual, gradients := newRandomMatrix(random, 3, 2*BlockSize), newRandomMatrix(random, 3, 2*BlockSize)
	for i, value := range actual.Data {
		actual.Data[i] = value * value
	}
	expected, expectedGradients := cloneMatrix(actual), cloneMatrix(gradients)
	NormalizeGroups(actual, 0.5)
	BackpropagateGroups(gradients, actual)
	for i := range expected.Rows {
		normalizeGroupsGo(expected.Row(i), 0.5)
		backpropagateGroupsGo(expectedGradients.Row(i), expected.Row(i))
	}
	requireClose(t, "NormalizeGroups", actual.Data, expected.Data)
	requireClose(t, "BackpropagateGroups", gradients.Data, expectedGradients.Data)
}

func TestGaussiansHaveSmallRelativeError(t *testing.T) {
	scales, shifts, dst := NewMatrix(1, Alignment), NewMatrix(1, Alignment), NewMatrix(1, Alignment)
	scales.Data[0] = 1
	for _, z := range []float32{0, 0.125, 0.5, 1, 2.25, 4, 5.25, 6, 1e30, float32(math.Inf(1))} {
		ComputeGaussians(dst, ViewMatrix([]float32{z}, 1, 1), scales, shifts)
		expected := math.Exp(-min(float64(z)*float64(z), maxExponent))
		if !(math.Abs(float64(dst.Data[0])/expected-1) < 1e-6) {
			t.Errorf("z=%g: got %g, expected %g", z, dst.Data[0], expected)
		}
	}
}

func TestAdamMatchesPortableCode(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	actual, expected := NewAdam(40), NewAdam(40)
	step := AdamStep{Rate: 0.1, Retention: 0.99, Epsilon: 1e-8, MeanRate: 0.1, SquareRate: 0.02, AverageRate: 0.3}
	for range 5 {
		copy(actual.Gradients, newRandomMatrix(random, 1, 40).Row(0))
		copy(expected.Gradients, actual.Gradients)
		actual.Update(step)
		updateAdamGo(expected, step)
	}
	requireClose(t, "Values", actual.Values, expected.Values)
	requireClose(t, "Averages", actual.Averages, expected.Averages)
}

func TestMismatchedShapesPanic(t *testing.T) {
	for name, call := range map[string]func(){
		"unaligned columns": func() { Multiply(NewMatrix(2, 5), NewMatrix(2, 3), NewMatrix(3, 5)) },
		"inner dimension":   func() { Multiply(NewMatrix(2, 16), NewMatrix(2, 3), NewMatrix(4, 16)) },
		"short shifts":      func() { ComputeGaussians(NewMatrix(2, 16), NewMatrix(2, 3), NewMatrix(3, 16), NewMatrix(2, 16)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("expected a panic")
				}
			}()
			call()
		})
	}
}
