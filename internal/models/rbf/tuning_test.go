package rbf

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
)

// newSampleWithDuplicates returns 40 rows, of which the last ten repeat earlier inputs.
func newSampleWithDuplicates(t *testing.T, isClassification bool) (dataset, sample) {
	t.Helper()
	p := newRegression(40, 3, noisyWave)
	for i := range 40 {
		p.X.SetRow(i, p.X.RawRowView(i%30))
		if isClassification {
			p.T.Set(i, 0, math.Copysign(1, p.T.At(i, 0)-0.5))
		}
	}
	d := newDataset(p)
	s, err := newSample(t.Context(), d, newTargetScaler(d, isClassification), 100, rand.New(rand.NewPCG(1, 1)))
	if err != nil || s.size() != 30 {
		t.Fatalf("drew %d inputs: %v", s.size(), err)
	}
	return d, s
}

func TestLeaveOneOutEqualsRefitting(t *testing.T) {
	const ridge = 0.3
	d, s := newSampleWithDuplicates(t, false)
	l := newHiddenLayer(basis{Name: gaussian, Spread: 1.2}, distanceMetric{}, s.x, false)
	buildEquations := func(rows dataset) *normalEquations {
		e := newNormalEquations(l, smoothnessPenalty, s.origin)
		if err := e.add(t.Context(), rows); err != nil {
			t.Fatal(err)
		}
		return e
	}
	expected := make([]float64, s.size())
	for i, omittedRow := range s.rows {
		others := slices.DeleteFunc(slices.Clone(d.rows), func(row int) bool { return row%30 == omittedRow%30 })
		weights, err := buildEquations(d.withRows(others)).solve(t.Context(), ridge)
		if err != nil {
			t.Fatal(err)
		}
		newNetwork(l, weights).Scores(expected[i:i+1], kernel.Row(s.x, i))
	}
	byEquations, err := buildEquations(d).evaluate(t.Context(), s, ridge)
	byKernelRidge, kernelRidgeErr := newKernelRidge(s, distanceMetric{}).evaluate(t.Context(), l.basis, ridge)
	if err != nil || kernelRidgeErr != nil {
		t.Fatal(err, kernelRidgeErr)
	}
	for name, actual := range map[string][]float64{"normal equations": byEquations.scores, "exact": byKernelRidge.scores} {
		s.unscale(actual)
		if !floats.EqualApprox(actual, expected, 1e-7) {
			t.Errorf("%s: got %v, expected %v", name, actual, expected)
		}
	}
}

func TestScoresAreNotClippedForImbalancedClasses(t *testing.T) {
	for threshold, expected := range map[float64]float64{0: 0, 2: 0.5} {
		p := newRegression(400, 1, func(x []float64, _ *rand.Rand) float64 { return math.Copysign(1, x[0]-threshold) })
		if actual := newTargetScaler(newDataset(p), true).computeResidual(-1, -1.5); actual != expected {
			t.Errorf("threshold %g: score -1.5 for target -1 has residual %g, expected %g", threshold, actual, expected)
		}
	}
}

func TestMetricGradientMatchesFiniteDifferences(t *testing.T) {
	for _, isClassification := range []bool{false, true} {
		for _, variables := range []int{2 + 6, 2 + 6 + 9} {
			_, s := newSampleWithDuplicates(t, isClassification)
			f := metricLearner{priors: newPriors(s), inputs: 3, features: findSharedFeatures([]int{0, 1, 1}, 3)}
			f.blocks = []*metricBlock{newMetricBlock(newKernelRidge(s.slice(0, 14), distanceMetric{})), newMetricBlock(newKernelRidge(s.slice(14, 30), distanceMetric{}))}
			theta, actual, rng := make([]float64, variables), make([]float64, variables), rand.New(rand.NewPCG(2, 2))
			for i := range theta {
				theta[i] = rng.NormFloat64()
			}
			f.evaluate(t.Context(), actual, theta)
			expected := fd.Gradient(nil, func(theta []float64) float64 {
				objective, _ := f.evaluate(t.Context(), make([]float64, variables), theta)
				return objective
			}, theta, &fd.Settings{Formula: fd.Central})
			if !floats.EqualApprox(actual, expected, 1e-5) {
				t.Errorf("classes %v: got %v, expected %v", isClassification, actual, expected)
			}
		}
	}
}
