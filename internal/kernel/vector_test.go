package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDotAndAxpyMatchPortableGoAtEveryLength(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for n := range 70 {
		x, actual := Row(newGuardedMatrix(rng, 1, n), 0), newGuardedMatrix(rng, 1, n)
		expected := cloneMatrix(actual)
		requireClose(t, "dot", []float64{Dot(x, actual.Data)}, []float64{dotGo(x, expected.Data)}, 1e-13)
		Axpy(0.3, x, actual.Data)
		axpyGo(0.3, x, expected.Data)
		requireClose(t, "axpy", actual.Data, expected.Data, 1e-15)
	}
}

func TestElementwiseKernelsMatchPortableGoAtEveryLength(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	positive := func() float64 { return math.Exp(rng.NormFloat64() * []float64{1e-3, 1, 100}[rng.IntN(3)]) }
	for name, c := range map[string]struct {
		fast, portable func([]float64)
		input          func() float64
	}{
		"exp":  {func(x []float64) { Exp(x, -0.5) }, func(x []float64) { expGo(x, -0.5) }, func() float64 { return 400 * rng.NormFloat64() }},
		"log":  {Log, logGo, positive},
		"sqrt": {Sqrt, sqrtGo, positive},
	} {
		for n := range 200 {
			guarded := newGuardedMatrix(rng, 1, n)
			actual := Row(guarded, 0)
			for i := range actual {
				actual[i] = c.input()
			}
			expected := slices.Clone(actual)
			c.fast(actual)
			c.portable(expected)
			for i := range expected {
				if !(math.Abs(actual[i]-expected[i]) <= 1e-15*math.Abs(expected[i])) {
					t.Fatalf("%s: got %v, expected %v", name, actual[i], expected[i])
				}
			}
			if !math.IsNaN(guarded.Data[n]) {
				t.Fatalf("%s wrote past %d values", name, n)
			}
		}
	}
}

func TestElementwiseKernelsAtTheirLimits(t *testing.T) {
	x := []float64{0, math.Inf(-1), -346, math.NaN(), math.Inf(1)}
	Exp(x, 1)
	requireClose(t, "exp", x, []float64{1, 0, 0, math.NaN(), math.Exp(709)}, 1e-15)
	x = []float64{1, 0}
	Log(x)
	requireClose(t, "log", x, []float64{0, -1022 * math.Ln2}, 1e-15)
}

func BenchmarkExp(b *testing.B) {
	x := make([]float64, 2048)
	for b.Loop() {
		Exp(x, -1)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(x)), "ns/value")
}
