package adaline_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/adaline"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/learn/learntest"
)

// runReferenceDeltaRule is a reference implementation of the delta rule for one output. It returns the weights, then the bias.
func runReferenceDeltaRule(set *learn.TrainingSet, output, epochs, batch int, alpha, l2 float64, isNormalized bool) []float64 {
	_, inputs := set.X.Dims()
	w := make([]float64, inputs+1)
	for range epochs {
		for rows := range slices.Chunk(set.Rows, batch) {
			sum := make([]float64, inputs+1)
			for _, row := range rows {
				x := append(slices.Clone(set.X.RawRowView(row)), 1)
				step := alpha * (set.T.At(row, output) - floats.Dot(w, x))
				if isNormalized {
					step /= floats.Dot(x, x)
				}
				floats.AddScaled(sum, step, x)
			}
			floats.Scale(1-alpha*l2, w[:inputs])
			floats.AddScaled(w, 1/float64(len(rows)), sum)
		}
	}
	return w
}

func TestDeltaRuleMatchesReference(t *testing.T) {
	const outputs = 19
	p := newLinearSet(4500, 7, outputs, 0.5) // large enough for several blocks and goroutines
	for _, c := range []struct {
		rule  string
		batch int
		l2    float64
	}{{"lms", 1, 0}, {"lms", 1, 0.3}, {"lms", 7, 0.3}, {"lms", 10_000, 0}, {"nlms", 1, 0}, {"nlms", 7, 0}} {
		params := fmt.Sprintf(`{"rule": %q, "batch_size": %d, "l2": %g, "learning_rate": 0.02, "max_epochs": 2, "shuffle": false}`, c.rule, c.batch, c.l2)
		var expected []float64
		for output := range outputs {
			expected = append(expected, runReferenceDeltaRule(p, output, 2, c.batch, 0.02, c.l2, c.rule == "nlms")...)
		}
		learntest.AssertClose(t, params, learntest.FlattenFirstLayer(mustFit(t, p, params).Network), expected, 1e-12)
	}
}

// solveRidge minimizes the mean squared error plus l2·|w|² with gonum, for one output.
func solveRidge(t *testing.T, set *learn.TrainingSet, l2 float64) []float64 {
	rows, inputs := set.X.Dims()
	a, b := mat.NewDense(rows+inputs, inputs+1, nil), mat.NewDense(rows+inputs, 1, nil)
	b.Copy(set.T)
	for i := range rows {
		a.SetRow(i, append(slices.Clone(set.X.RawRowView(i)), 1))
	}
	for i := range inputs {
		a.Set(rows+i, i, math.Sqrt(l2*float64(rows)))
	}
	var w mat.Dense
	if err := w.Solve(a, b); err != nil {
		t.Fatal(err)
	}
	return mat.Col(nil, 0, &w)
}

func TestBothRulesReachRidgeOptimum(t *testing.T) {
	skewScales := func(_ int, x, _ []float64) { x[0], x[1] = 5+30*x[0], x[2]+0.1*x[1] }
	for name, p := range map[string]*learn.TrainingSet{
		"small": mapRows(newLinearSet(400, 4, 1, 0.1), skewScales), "large": mapRows(newLinearSet(5000, 60, 1, 0.1), skewScales),
		"large and collinear": mapRows(newLinearSet(5000, 60, 1, 0.1), makeNearlyCollinear),
	} {
		for _, l2 := range []float64{0, 0.01, 5} {
			expected := solveRidge(t, p, l2)
			size := floats.Norm(expected, math.Inf(1))
			for rule, tolerance := range map[string]float64{"least_squares": 1e-10, "lms": 3e-2} {
				params := fmt.Sprintf(`{"rule": %q, "l2": %g}`, rule, l2)
				learntest.AssertClose(t, name+params, learntest.FlattenFirstLayer(mustFit(t, p, params).Network), expected, tolerance*size)
			}
		}
	}
}

func TestLeastSquaresRecoversAnExactPolynomial(t *testing.T) {
	p := learntest.NewRegression(21, func(i int) (x, t []float64) {
		v := float64(i)
		x = []float64{v, v * v, v * v * v, v * v * v * v, v * v * v * v * v}
		return x, []float64{1 + floats.Sum(x)}
	})
	result := mustFit(t, p, `{"rule": "least_squares", "max_epochs": 3}`)
	learntest.AssertClose(t, "coefficients", learntest.FlattenFirstLayer(result.Network), slices.Repeat([]float64{1}, 6), 5e-9)
	if len(result.Warnings) != 1 {
		t.Errorf("warnings about an unused parameter: %q", result.Warnings)
	}
}

func TestDivergenceErrorSuggestsStableRate(t *testing.T) {
	algorithm, raw := adaline.Algorithm{}, mapRows(newLinearSet(200, 3, 2, 0.1), func(_ int, x, _ []float64) { x[0] *= 1e9 })
	learntest.AssertSuggestsStableRate(t, algorithm, raw, `{"learning_rate": %s}`, "0.01")
	learntest.AssertSuggestsStableRate(t, algorithm, raw, `{"learning_rate": %s, "batch_size": 1000, "max_epochs": 1}`, "0.01")
	learntest.AssertSuggestsStableRate(t, algorithm, raw, `{"learning_rate": %s, "rule": "nlms"}`, "2.5")
	learntest.AssertSuggestsStableRate(t, algorithm, newANDSet(), `{"learning_rate": %s, "max_epochs": 3, "trace": true}`, "1.5")
	learntest.AssertSuggestsStableRate(t, algorithm, newANDSet(), `{"learning_rate": %s, "l2": 1000}`, "0.1")
	learntest.AssertSuggestsStableRate(t, algorithm, newANDSet(), `{"learning_rate": %s}`, "1e308")
}

func TestStopReasons(t *testing.T) {
	p := newLinearSet(300, 4, 1, 1)
	for params, expected := range map[string]learn.StopReason{
		`{}`:                                        learn.Converged,
		`{"tolerance": 0, "max_epochs": 70}`:        learn.MaxEpochs,
		`{"tolerance": 1e6}`:                        learn.Stalled,
		`{"learning_rate": 0.05}`:                   learn.Stalled,
		`{"early_stopping": true}`:                  learn.Stalled,
		`{"learning_rate": 0.05, "shuffle": false}`: learn.Converged,
	} {
		if result := mustFit(t, p, params); result.StopReason != expected || expected == learn.MaxEpochs && result.Epochs != result.Params["max_epochs"] {
			t.Errorf("%s: %s after %d epochs, expected %s", params, result.StopReason, result.Epochs, expected)
		}
	}
}

func TestEarlyStoppingReducesOverfitting(t *testing.T) {
	fullSet := newLinearSet(2000, 100, 1, 10)
	smallSet := *fullSet
	smallSet.Rows = fullSet.Rows[:120]
	if early, late := computeRMSE(mustFit(t, &smallSet, `{"early_stopping": true}`).Network, fullSet)[0], computeRMSE(mustFit(t, &smallSet, `{"l2": 0}`).Network, fullSet)[0]; early > 0.8*late {
		t.Errorf("RMSE is %g with early stopping and %g without", early, late)
	}
}

func TestValidationRowsDoNotAffectWeights(t *testing.T) {
	for _, params := range []string{`{}`, `{"early_stopping": true}`, `{"rule": "least_squares"}`, `{"learning_rate": 0.01}`} {
		learntest.AssertNoValidationLeak(t, adaline.Algorithm{}, mapRows(newLinearSet(200, 4, 2, 0.5), makeNearlyCollinear), params)
	}
}

func TestTracePreservesWeightsAndIsTruncatedAtLimit(t *testing.T) {
	p := mapRows(newLinearSet(50, 3, 2, 0.5), makeNearlyCollinear)
	p.Limits.MaxTraceCells = 2000
	for _, params := range []string{`"batch_size": 1`, `"batch_size": 8`} {
		traced := mustFit(t, p, `{"trace": true, `+params+`}`)
		learntest.AssertClose(t, params, learntest.FlattenFirstLayer(traced.Network), learntest.FlattenFirstLayer(mustFit(t, p, `{`+params+`}`).Network), 0)
		if trace := traced.Trace; !trace.Truncated || len(trace.Rows) != 2000/len(trace.Columns) || len(trace.Rows[0]) != len(trace.Columns) {
			t.Errorf("%d rows of %d columns, truncated: %t", len(trace.Rows), len(trace.Columns), trace.Truncated)
		}
	}
}

func TestWarmStartTracksTargetShift(t *testing.T) {
	p := mapRows(newLinearSet(300, 3, 1, 0.1), func(_ int, x, _ []float64) { x[0] = 1e6 + 50*x[0] })
	p.WarmStart = mustFit(t, p, `{}`).Network
	mapRows(p, func(_ int, _, t []float64) { t[0] += 4 })
	if actual := computeRMSE(mustFit(t, p, `{}`).Network, p)[0]; actual > 0.11 {
		t.Errorf("RMSE is %g", actual)
	}
}

func TestWarmStartOnFewRowsMakesSmallUpdate(t *testing.T) {
	fullSet := newLinearSet(500, 5, 1, 1)
	smallSet := mapRows(newLinearSet(500, 5, 1, 1), func(_ int, _, t []float64) { t[0]++ })
	smallSet.Rows, smallSet.WarmStart, smallSet.WarmStartRows = smallSet.Rows[:6], mustFit(t, fullSet, `{}`).Network, 500
	for _, params := range []string{`{}`, `{"rule": "nlms"}`} {
		continued := mustFit(t, smallSet, params).Network
		if old, recent := computeRMSE(continued, fullSet)[0], computeRMSE(continued, smallSet)[0]; old > 1.05*computeRMSE(smallSet.WarmStart, fullSet)[0] || recent >= computeRMSE(smallSet.WarmStart, smallSet)[0] {
			t.Errorf("%s: RMSE is %g on the old relation and %g on the new", params, old, recent)
		}
	}
}

func TestResultReportsEveryParam(t *testing.T) {
	result := mustFit(t, newANDSet(), `{"initial_weights": [0.1, 0.1], "initial_bias": 0.1}`)
	for _, spec := range (adaline.Algorithm{}).Describe().Params {
		if _, ok := result.Params[spec.Name]; !ok && spec.Name != "forgetting" {
			t.Errorf("%s is missing from result.Params", spec.Name)
		}
	}
	if _, err := json.Marshal(result.Params); err != nil || result.Params["shuffle"] != false {
		t.Errorf("%v: %v", result.Params, err)
	}
}

func TestInvalidParamsErrorNamesCause(t *testing.T) {
	smallLimit := newANDSet()
	smallLimit.Limits.MaxTraceCells = 5
	algorithm := adaline.Algorithm{}
	learntest.RequireRejected(t, algorithm, newANDSet(), `{"initial_weights": [1, 2, 3]}`, "biases go in params.initial_bias")
	learntest.RequireRejected(t, algorithm, newANDSet(), `{"initial_bias": [1, 2]}`, "2 values for 1 unit")
	learntest.RequireRejected(t, algorithm, newANDSet(), `{"max_epochs": 1e15}`, "--max-epochs")
	learntest.RequireRejected(t, algorithm, newANDSet(), `{"early_stopping": true}`, "at least 8 rows")
	learntest.RequireRejected(t, algorithm, newANDSet(), `{"initial_weights": [1e308, 1e308]}`, "params.initial_weights")
	learntest.RequireRejected(t, algorithm, smallLimit, `{"trace": true}`, "--max-trace-cells")
	learntest.RequireRejected(t, algorithm, mapRows(newANDSet(), func(_ int, x, _ []float64) { x[0] *= 1e200 }), `{}`, "too large")
}

func TestExtremeParamsYieldFiniteModelOrError(t *testing.T) {
	for _, params := range []string{
		`{"l2": 1e308}`, `{"l2": 1e308, "rule": "least_squares"}`, `{"l2": 5e-324}`, `{"l2": 1e308, "rule": "nlms"}`, `{"batch_size": 9e15}`,
		`{"learning_rate": 5e-324}`, `{"tolerance": 1e308}`, `{"initial_bias": 1e99, "trace": true}`,
	} {
		for _, p := range []*learn.TrainingSet{newANDSet(), mapRows(newLinearSet(60, 3, 2, 0.5), makeNearlyCollinear)} {
			result, err := learntest.TryFit(t, adaline.Algorithm{}, p, params)
			if err == nil {
				_, err = json.Marshal([]any{result.Params, result.Trace, result.Network.Weights()})
			}
			if err != nil && fault.KindOf(err) != fault.Unprocessable {
				t.Errorf("%s: %v", params, err)
			}
		}
	}
}
