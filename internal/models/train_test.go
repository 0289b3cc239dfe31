package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
)

// memorizing makes an RBF network that interpolates its training rows.
const memorizing = `"params": {"center_method": "all", "ridge": 0, "spread": 0.3, "relevance": false}`

func generateRandomLabels(rows int) string {
	return generateCSV("a,b,c,y", rows, func(_ int, r *rand.Rand) []any {
		return []any{r.NormFloat64(), r.NormFloat64(), r.NormFloat64(), r.IntN(2)}
	})
}

func TestRandomLabelsScoreAtChance(t *testing.T) {
	skipIfShort(t)
	once := generateRandomLabels(150)
	_, rows, _ := strings.Cut(once, "\n")
	for name, c := range map[string]struct{ data, options string }{
		"default":      {generateRandomLabels(300), ``},
		"auto":         {generateRandomLabels(300), `"algorithm": "auto"`},
		"memorizing":   {generateRandomLabels(300), memorizing},
		"three copies": {once + rows + rows, memorizing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := trainModel(t, c.data, `"validation": 0.5`+pick(c.options == "", "", ","+c.options))
			validation := model.Report().Metrics.Validation
			assertNear(t, "accuracy", *validation.Accuracy, 0.5, 0.17)
			assertNear(t, "log loss", *validation.LogLoss, math.Ln2, 0.07)
			assertWarning(t, model.Report().Warnings, "trivial baseline")
		})
	}
}

func TestLowCardinalityTableIsSplitByRow(t *testing.T) {
	parity := generateCSV("a,b,c,d,y", 320, func(i int, _ *rand.Rand) []any {
		a, b, c, d := i&1, i>>1&1, i>>2&1, i>>3&1
		return []any{a, b, c, d, a ^ b ^ c ^ d}
	})
	assertNear(t, "accuracy", getScore(trainModel(t, parity, memorizing)), 1, 0)
}

func TestTheServedModelIsFittedOnAllRows(t *testing.T) {
	data := generatePlane(100)
	validated, unsplit := trainModel(t, data, leastSquares), trainModel(t, data, leastSquares+`, "validation": 0`)
	if toJSON(validated.Weights()) != toJSON(unsplit.Weights()) || validated.Report().Metrics.Validation.Rows != 20 {
		t.Errorf("with validation the weights are %v, and without %v", validated.Weights(), unsplit.Weights())
	}
}

func TestHistoryMarksTheSecondFit(t *testing.T) {
	skipIfShort(t)
	runForEachAlgorithm(t, func(t *testing.T, algorithm string) {
		var refits []bool
		var fractions []float64
		_, _, err := must(preparePlan(t, generateBlobs(150), algorithm)).Train(t.Context(), learn.Observer{
			OnEpoch:    func(e learn.Epoch) { refits = append(refits, strings.HasPrefix(e.Phase, "refit:")) },
			OnProgress: func(_ string, fraction float64) { fractions = append(fractions, fraction) },
		})
		if order := slices.Compact(refits); err != nil || !slices.Equal(order, []bool{false, true}) {
			t.Errorf("the history's runs of refit lines are %v, with error %v", order, err)
		}
		if slices.Min(fractions) < 0 || slices.Max(fractions) > 1 {
			t.Errorf("progress ran from %g to %g", slices.Min(fractions), slices.Max(fractions))
		}
	})
}

func TestADivergingRateFailsWithItsCause(t *testing.T) {
	_, _, err := must(preparePlan(t, generatePlane(100), adaline+`, "params": {"learning_rate": 50}`)).Train(t.Context(), learn.Observer{})
	assertFault(t, err, fault.Unprocessable, "learning_rate")
}

func TestAutoSelectsByOutOfSampleLoss(t *testing.T) {
	skipIfShort(t)
	wave := generateCSV("x,y", 200, func(_ int, r *rand.Rand) []any { x := 9 * r.Float64(); return []any{x, math.Cos(x)} })
	for _, c := range []struct{ data, params, expected string }{
		{wave, `{}`, "rbf"},
		{generatePlane(200), `{"centers": 2, "linear_tail": false}`, "adaline"},
	} {
		model := trainModel(t, c.data, `"algorithm": "auto", "params": `+c.params)
		report := model.Report()
		if report.Algorithm != c.expected || len(report.Candidates) != 2 || getScore(model) < 0.95 {
			t.Errorf("chose %s, scoring %g, from %s", report.Algorithm, getScore(model), toJSON(report.Candidates))
		}
	}
	if named, chosen := trainModel(t, wave, ""), trainModel(t, wave, `"algorithm": "auto"`); toJSON(named.Weights()) != toJSON(chosen.Weights()) {
		t.Error("the selected algorithm was not trained as if it had been named")
	}
}

func TestAutoSkipsAFailingAlgorithm(t *testing.T) {
	report := trainModel(t, generatePlane(100), `"algorithm": "auto", "params": {"learning_rate": 50}`).Report()
	assertWarning(t, report.Warnings, "adaline was skipped", "learning_rate")
	assertAtLeast(t, "r2", *report.Metrics.Validation.R2, 0.95)
}

func TestAutoSolvesATableTooSmallToSplit(t *testing.T) {
	const xor = "a,b,y\n1,1,-1\n1,-1,1\n-1,1,1\n-1,-1,-1"
	p := predictRows(t, trainModel(t, xor, `"algorithm": "auto"`), xor)
	if !slices.Equal(p.Classes, []int{0, 1, 1, 0}) || p.Probabilities[0] < 0.7 || p.Probabilities[0] > 0.95 {
		t.Errorf("got classes %v with probabilities %v", p.Classes, p.Probabilities)
	}
}

func TestSeveralTargets(t *testing.T) {
	data := generateCSV("a,u,b,v", 120, func(_ int, r *rand.Rand) []any {
		a, b := r.Float64(), r.Float64()
		return []any{a, 1000 * a, b, a - b}
	})
	for _, optionsJSON := range []string{`"target": ["v", "u"]`, adaline + `, "target": "v,u"`} {
		model := trainModel(t, data, optionsJSON)
		p := predictRows(t, model, "a,b\n0.5,0.25")
		assertNear(t, "v", p.Values[0], 0.25, 0.01)
		assertNear(t, "u", p.Values[1], 500, 10)
		scores := model.Report().Metrics.Validation
		assertAtLeast(t, "v's r2", *scores.Targets["v"].R2, 0.99)
		assertNear(t, "the mean rmse", *scores.RMSE, (*scores.Targets["u"].RMSE+*scores.Targets["v"].RMSE)/2, 1e-9)
	}
}

func planWarmStart(t *testing.T, from *models.Model, data, optionsJSON string) (*models.Plan, error) {
	return models.NewPlan(t.Context(), readTable(t, data), parseOptions(optionsJSON), models.Prior{From: from}, learn.DefaultLimits())
}

func TestWarmStartEqualsUninterruptedTraining(t *testing.T) {
	const params = `"validation": 0, "params": {"learning_rate": 0.001, "shuffle": false, "tolerance": 0, "max_epochs": %d}`
	data := generatePlane(60)
	first := trainModel(t, data, adaline+","+fmt.Sprintf(params, 2))
	second := trainPlan(t, must(planWarmStart(t, first, data, fmt.Sprintf(params, 3))))
	if uninterrupted := trainModel(t, data, adaline+","+fmt.Sprintf(params, 5)); toJSON(second.Weights()) != toJSON(uninterrupted.Weights()) {
		t.Errorf("two epochs and three returned %v, and five %v", second.Weights(), uninterrupted.Weights())
	}
}

func TestWarmStartKeepsEncoderAndClasses(t *testing.T) {
	for _, algorithm := range []string{adaline, `"algorithm": "madaline"`} {
		first := trainModel(t, generateBlobs(150), algorithm)
		plan := must(planWarmStart(t, first, "y,extra,noise,b,a\nred,1,0,0,3\nred,1,,0.5,2.5", ""))
		assertWarning(t, plan.Warnings, `"noise"`, "missing")
		second := trainPlan(t, plan)
		if toJSON(must(second.Tabular()).Encoder()) != toJSON(must(first.Tabular()).Encoder()) || len(must(second.Tabular()).Labels()) != 3 || second.Report().Algorithm != first.Report().Algorithm {
			t.Errorf("%s: the continued model is %s", algorithm, toJSON(second.Report()))
		}
	}
}

func TestWarmStartAcceptsRowsOfOneClass(t *testing.T) {
	reds := generateCSV("a,b,noise,y", 200, func(_ int, r *rand.Rand) []any {
		return []any{3 + r.NormFloat64(), r.NormFloat64(), r.NormFloat64(), "red"}
	})
	for _, algorithm := range []string{adaline, `"algorithm": "madaline"`} {
		second := trainPlan(t, must(planWarmStart(t, trainModel(t, generateBlobs(150), algorithm), reds, "")))
		if actual := predictRows(t, second, "a,b,noise\n3,0,0\n-1.5,2.6,0\n-1.5,-2.6,0").Classes; !slices.Equal(actual, []int{2, 1, 0}) {
			t.Errorf("%s: the centers of red, green and blue get the classes %v", algorithm, actual)
		}
	}
}

func TestWarmStartRejectsIncompatibleRequests(t *testing.T) {
	data := generateBlobs(60)
	first := trainModel(t, data, adaline)
	for _, c := range []struct {
		from                     *models.Model
		data, options, substring string
	}{
		{first, data, `"algorithm": "madaline"`, "algorithm adaline"},
		{first, data, `"target": "a"`, "target"},
		{first, data, `"task": "regression"`, "task classification"},
		{first, data + "1,2,3,pink", ``, `no class "pink"`},
		{first, "a,b,y\n1,2,red", ``, `"noise"`},
	} {
		_, err := planWarmStart(t, c.from, c.data, c.options)
		assertFault(t, err, fault.Unprocessable, c.substring)
	}
	_, _, err := must(planWarmStart(t, first, data+"1e300,2,3,red", "")).Train(t.Context(), learn.Observer{})
	assertFault(t, err, fault.Unprocessable, "too large")
}

func TestImportanceIsTheDropInR2(t *testing.T) {
	// Permuting a term c·x of y adds 2c²·Var(x) to the squared error, and Var(y) is 3² + 2².
	importance := trainModel(t, generatePlane(4000), adaline).Report().Importance
	for i, expected := range []tabular.Importance{{Name: "a", Importance: 18.0 / 13}, {Name: "b", Importance: 8.0 / 13}, {Name: "noise"}} {
		assertNear(t, expected.Name, importance[i].Importance, expected.Importance, 0.01+0.2*expected.Importance)
		if importance[i].Name != expected.Name {
			t.Errorf("rank %d is %s", i, importance[i].Name)
		}
	}
}

func TestImportanceFindsTheFewUsefulColumnsOfAWideTable(t *testing.T) {
	skipIfShort(t)
	model := trainTable(t, generateNumericTable(1200, 1500, false), `"algorithm": "adaline", "params": {"max_epochs": 3}`)
	importance := model.Report().Importance
	if len(importance) != 1500 || importance[0].Name != "x0" || importance[0].Shared || !slices.ContainsFunc(importance, func(i tabular.Importance) bool { return i.Shared }) {
		t.Errorf("%d importances start with %v", len(importance), importance[:3])
	}
}

func TestLargeTableReportsSampledTrainingMetrics(t *testing.T) {
	if scores := trainTable(t, generateNumericTable(12_000, 2, false), leastSquares).Report().Metrics.Train; !scores.Sampled || scores.Rows != 10_000 {
		t.Errorf("got %s", toJSON(scores))
	}
}

// The fifth-degree polynomial with all coefficients 1, on 0 to 20, is NIST's Wampler1.
func TestCoefficientsAreInTheOriginalUnits(t *testing.T) {
	data := generateCSV("x1,x2,x3,x4,x5,y", 21, func(x int, _ *rand.Rand) []any {
		return []any{x, x * x, x * x * x, x * x * x * x, x * x * x * x * x, 1 + x + x*x + x*x*x + x*x*x*x + x*x*x*x*x}
	})
	for _, extraOptions := range []string{``, `, "scale": false`, `, "preset": "textbook"`} {
		weights := trainModel(t, data, leastSquares+extraOptions).Weights()
		coefficients := append(weights["intercept"].([]float64), weights["coefficients"].([][]float64)[0]...)
		for i := range 6 {
			assertNear(t, fmt.Sprintf("coefficient %d with {%s}", i, extraOptions), coefficients[i], 1, 1e-8)
		}
	}
}
