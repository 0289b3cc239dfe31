package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// newGuardedSlice returns n random values between NaN sentinels, and a function that checks the sentinels.
func newGuardedSlice(t *testing.T, rng *rand.Rand, n int) (values []float64, checkGuards func()) {
	const guardSize = 4
	backing := slices.Repeat([]float64{math.NaN()}, n+2*guardSize)
	values = backing[guardSize : guardSize+n : guardSize+n]
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values, func() {
		t.Helper()
		if slices.ContainsFunc(slices.Concat(backing[:guardSize], backing[guardSize+n:]), func(v float64) bool { return !math.IsNaN(v) }) {
			t.Fatalf("wrote outside %d values", n)
		}
	}
}

// newGuardedUnits returns random units whose weights and biases, padding included, lie between NaNs.
func newGuardedUnits(t *testing.T, rng *rand.Rand, count, inputs int) (u *Units, checkGuards func()) {
	u = NewUnits(count, inputs)
	weights, checkWeights := newGuardedSlice(t, rng, len(u.weights))
	bias, checkBias := newGuardedSlice(t, rng, len(u.bias))
	for j := range count {
		copy(u.Weights(j), weights[j*u.stride:])
	}
	copy(u.Bias(), bias)
	copy(weights, u.weights)
	copy(bias, u.bias)
	u.weights, u.bias = weights, bias
	return u, func() { checkWeights(); checkBias() }
}

func newGuardedPatterns(t *testing.T, rng *rand.Rand, inputs, targets int) *Patterns {
	const rows = 20
	p := &Patterns{TargetCount: targets, TableRows: rows, Rows: rng.Perm(rows)}
	p.X, _ = newGuardedSlice(t, rng, rows*inputs)
	p.T, _ = newGuardedSlice(t, rng, rows*targets)
	return p
}

func forEachShape(test func(count, inputs int)) {
	for count := 1; count <= 9; count++ {
		for inputs := 1; inputs <= 70; inputs++ {
			test(count, inputs)
		}
	}
}

func TestNetsMatchPortableGoAndAreIndependentOfBatch(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	forEachShape(func(count, inputs int) {
		const rows = 3
		u, _ := newGuardedUnits(t, rng, count, inputs)
		x, _ := newGuardedSlice(t, rng, rows*inputs)
		actual, checkGuards := newGuardedSlice(t, rng, rows*count)
		expected := make([]float64, len(actual))
		u.ComputeNets(actual, x)
		computeNetsGo(u, expected, x, rows)
		requireClose(t, "nets", actual, expected, 1e-13)
		checkGuards()
		u.ComputeNets(expected, x[inputs:2*inputs])
		requireClose(t, "one row", actual[count:], expected[:count], 0)
	})
}

func TestFindFirstErrorMatchesPortableGo(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	forEachShape(func(count, inputs int) {
		u, _ := newGuardedUnits(t, rng, count, inputs)
		p := newGuardedPatterns(t, rng, inputs, 2)
		Signs(p.T, p.T)
		vote := Vote{Quorum: 1 + rng.IntN(count), Margin: 0.5 * float64(rng.IntN(2)), TargetIndex: rng.IntN(2)}
		actual, checkGuards := newGuardedSlice(t, rng, count)
		expected := make([]float64, count)
		for from := range len(p.Rows) {
			i, j := u.FindFirstError(actual, p, from, vote), from+findFirstErrorGo(u, expected, p, p.Rows[from:], vote)
			if i != j {
				t.Fatalf("%d units of %d inputs under %+v: stopped at %d, expected %d", count, inputs, vote, i, j)
			}
			requireClose(t, "nets", actual, expected, 1e-13)
		}
		checkGuards()
	})
}

func TestApplyDeltaRuleMatchesPortableGo(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	forEachShape(func(count, inputs int) {
		p, from := newGuardedPatterns(t, rng, inputs, count), rng.IntN(count)
		decay, _ := newGuardedUnits(t, rng, 1, inputs)
		for i, v := range decay.Weights(0) {
			decay.Weights(0)[i] = 1 - math.Abs(v)/100
		}
		for variant, rule := range []DeltaRule{
			{Rate: 0.01, Limit: math.Inf(1)},
			{Rate: math.Inf(1), Limit: 0.5, Decay: decay},
			{Rate: 1 / float64(inputs), Limit: 1},
			{Rate: 1 / float64(inputs), Limit: 1},
		} {
			actual, checkGuards := newGuardedUnits(t, rng, count, inputs)
			actualErrors, checkErrors := newGuardedSlice(t, rng, count)
			expected, expectedErrors := actual.Clone(), slices.Clone(actualErrors)
			source, portableSource := actual, expected
			if variant == 2 { // mini-batch: updates go to other units
				source, _ = newGuardedUnits(t, rng, count, inputs)
				portableSource = source
			}
			rule.Destination, rule.SquaredErrors = actual, actualErrors
			source.ApplyDeltaRule(from, count, p, &rule)
			rule.Destination, rule.SquaredErrors = expected, expectedErrors
			applyDeltaRuleGo(portableSource, from, count, p, &rule)
			requireClose(t, "weights", actual.weights, expected.weights, 1e-12)
			requireClose(t, "bias", actual.bias, expected.bias, 1e-12)
			requireClose(t, "errors", actualErrors, expectedErrors, 1e-12)
			checkGuards()
			checkErrors()
		}
	})
}

func TestSumColumnsMatchesPortableGo(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for inputs := 1; inputs <= 70; inputs++ {
		p := newGuardedPatterns(t, rng, inputs, 1)
		actual, checkGuards := newGuardedUnits(t, rng, 3, inputs)
		expected := actual.Clone()
		requireClose(t, "maxSquaredNorm", []float64{kernels.sumColumns(actual, p.X, p.Rows)}, []float64{sumColumnsGo(expected, p.X, p.Rows)}, 1e-14)
		requireClose(t, "sums", actual.weights, expected.weights, 1e-14)
		checkGuards()
	}
}

func TestSignsMatchPortableGo(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	for n := range 20 {
		actual, checkGuards := newGuardedSlice(t, rng, n)
		expected := make([]float64, n)
		signsGo(expected, actual)
		Signs(actual, actual)
		requireClose(t, "signs", actual, expected, 0)
		checkGuards()
	}
	edges := []float64{0, math.Copysign(0, -1), -5e-324, math.NaN(), math.Copysign(0, -1)}
	Signs(edges, edges)
	requireClose(t, "edges", edges, []float64{1, 1, -1, -1, 1}, 0)
}

func TestUnitKernelsPanicOnRowOutOfRange(t *testing.T) {
	u := NewUnits(1, 2)
	rule := &DeltaRule{Rate: 0.1, Limit: math.Inf(1), Destination: u, SquaredErrors: make([]float64, 1)}
	for _, row := range []int{-1, 1} {
		p := &Patterns{X: []float64{1, 1}, T: []float64{1}, TargetCount: 1, TableRows: 1, Rows: []int{row}}
		for name, call := range map[string]func(){
			"ApplyDeltaRule": func() { u.ApplyDeltaRule(0, 1, p, rule) },
			"FindFirstError": func() { u.FindFirstError(make([]float64, 1), p, 0, Vote{Quorum: 1}) },
		} {
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("%s accepted row %d", name, row)
					}
				}()
				call()
			}()
		}
	}
}
