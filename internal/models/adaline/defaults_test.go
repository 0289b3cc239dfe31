package adaline_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/learn/learntest"
)

// newLinearSet returns independent standard inputs, and targets that are linear in them plus noise.
func newLinearSet(rows, inputs, outputs int, noise float64) *learn.TrainingSet {
	rng := rand.New(rand.NewPCG(uint64(rows), uint64(inputs)))
	sampleNormal := func(n int) []float64 {
		values := make([]float64, n)
		for i := range values {
			values[i] = rng.NormFloat64()
		}
		return values
	}
	truth := sampleNormal(inputs * outputs)
	return learntest.NewRegression(rows, func(int) (x, t []float64) {
		x = sampleNormal(inputs)
		for w := range slices.Chunk(truth, inputs) {
			t = append(t, 1+floats.Dot(w, x)+noise*rng.NormFloat64())
		}
		return x, t
	})
}

// mapRows applies change to each row of set, in place, and returns set.
func mapRows(set *learn.TrainingSet, change func(i int, x, t []float64)) *learn.TrainingSet {
	for _, i := range set.Rows {
		change(i, set.X.RawRowView(i), set.T.RawRowView(i))
	}
	return set
}

// computeRMSE returns the network's root mean squared error for each output.
func computeRMSE(network learn.Network, set *learn.TrainingSet) (errors []float64) {
	scores := learntest.ComputeScores(network, set)
	rows, outputs := scores.Dims()
	for j := range outputs {
		errors = append(errors, floats.Distance(mat.Col(nil, j, scores), mat.Col(nil, j, set.T), 2)/math.Sqrt(float64(rows)))
	}
	return errors
}

func makeNearlyCollinear(_ int, x, _ []float64) {
	for i := 1; i < len(x); i++ {
		x[i] = x[0] + 1e-3*x[i]
	}
}

func newUnscaledSets() map[string]*learn.TrainingSet {
	return map[string]*learn.TrainingSet{
		"plain":     newLinearSet(500, 8, 1, 0.5),
		"long":      newLinearSet(40_000, 5, 1, 0.5),
		"noiseless": newLinearSet(60, 3, 1, 0),
		"tiny":      newLinearSet(5, 1, 1, 0.5),
		"wide":      newLinearSet(19, 300, 1, 0.5),
		"broad":     newLinearSet(2600, 520, 1, 0.5),
		"classes": learntest.NewClassification(900, 30, func(i int) ([]float64, int) {
			return []float64{float64(i / 30), math.Sin(float64(i / 20)), float64(i % 7)}, i / 30
		}),
		"collinear": mapRows(newLinearSet(300, 6, 1, 0.1), makeNearlyCollinear),
		"dependent": mapRows(newLinearSet(300, 4, 1, 0.1), func(_ int, x, _ []float64) { x[2], x[3] = x[0]+x[1], 14.62 }),
		"units":     mapRows(newLinearSet(300, 3, 1, 0.1), func(_ int, x, _ []float64) { x[0], x[1], x[2] = 1e9+x[0], 1e-12*x[1], 1e6*x[2] }),
		"targets":   mapRows(newLinearSet(300, 3, 3, 0.1), func(_ int, _, t []float64) { t[0], t[1], t[2] = 1e9+t[0], 1e-9*t[1], 1e9*t[2] }),
		"outliers": mapRows(newLinearSet(3000, 4, 1, 0.1), func(i int, x, _ []float64) {
			if i%1000 == 0 {
				x[i/1000] *= 1e4
			}
		}),
	}
}

func TestWideTableSelectsL2(t *testing.T) {
	p := newLinearSet(1100, 90, 1, 8)
	testSet := *p
	p.Rows = p.Rows[:100]
	regularized, unregularized := mustFit(t, p, `{}`), mustFit(t, p, `{"l2": 0}`)
	actual, unregularizedRMSE := computeRMSE(regularized.Network, &testSet)[0], computeRMSE(unregularized.Network, &testSet)[0]
	if !(actual < 0.7*unregularizedRMSE) || unregularized.Params["l2"] != 0.0 {
		t.Errorf("RMSE is %g with l2 = %v, and %g with %v", actual, regularized.Params["l2"], unregularizedRMSE, unregularized.Params["l2"])
	}
	noiseless := newLinearSet(100, 30, 1, 0)
	if actual := computeRMSE(mustFit(t, noiseless, `{}`).Network, noiseless)[0]; !(actual < 1e-3) {
		t.Errorf("without noise, RMSE is %g", actual)
	}
}

func TestDefaultsConvergeToLeastSquaresOptimum(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for name, p := range newUnscaledSets() {
		optimum := computeRMSE(mustFit(t, p, `{"rule": "least_squares"}`).Network, p)
		for params, tolerance := range map[string]float64{`{}`: 1e-3, `{"shuffle": false}`: 1e-3, `{"batch_size": 7}`: 5e-3} {
			result := mustFit(t, p, params)
			for j, actual := range computeRMSE(result.Network, p) {
				if deviation := stat.StdDev(mat.Col(nil, j, p.T), nil); !(actual <= optimum[j]*(1+tolerance)+1e-4*deviation) {
					t.Errorf("%s %s: output %d has RMSE %g after %d epochs; the optimum is %g", name, params, j, actual, result.Epochs, optimum[j])
				}
			}
		}
	}
}
