package models_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

// generatePrices has y = 300 + 80x plus noise, multiplied by factor in three rows.
func generatePrices(factor float64) string {
	return generateCSV("x,y", 900, func(i int, r *rand.Rand) []any {
		x := r.NormFloat64()
		return []any{x, (300 + 80*x + 10*r.NormFloat64()) * pick(i%300 == 7, factor, 1)}
	})
}

func TestMistypedTargetsAreExcludedByDefault(t *testing.T) {
	clean := generatePrices(1)
	for _, factor := range []float64{10, 1000, -10} {
		model := trainModel(t, generatePrices(factor), leastSquares)
		assertWarning(t, model.Report().Warnings, `"y"`, "3 rows", "line 9", "left out")
		assertNear(t, "MAE", *evaluateRows(t, model, clean).Metrics.MAE, 8, 0.5)
	}
	plan := must(preparePlan(t, generatePrices(1000), `"loss": "squared"`))
	assertWarning(t, plan.Warnings, "3 rows", "typo")
	assertNear(t, "the row count with loss=squared", float64(plan.Rows), 900, 0)
}

func TestLongTailsAreNotOutliers(t *testing.T) {
	const trials = 40
	for name, generate := range map[string]func(i int, x float64, r *rand.Rand) float64{
		"lognormal":     func(_ int, _ float64, r *rand.Rand) float64 { return math.Exp(2 * r.NormFloat64()) },
		"Pareto":        func(_ int, _ float64, r *rand.Rand) float64 { return math.Pow(r.Float64(), -1/1.1) },
		"Cauchy":        func(_ int, _ float64, r *rand.Rand) float64 { return r.NormFloat64() / r.NormFloat64() },
		"zero-inflated": func(i int, _ float64, r *rand.Rand) float64 { return pick(i%40 == 0, math.Exp(2*r.NormFloat64()), 0) },
		"counts":        func(_ int, _ float64, r *rand.Rand) float64 { return math.Floor(r.ExpFloat64() / 1.5) },
		"explained":     func(_ int, x float64, r *rand.Rand) float64 { return x + r.NormFloat64() },
	} {
		falseAlarms := 0
		for seed := range uint64(trials) {
			r := rand.New(rand.NewPCG(seed, 1))
			x, y := &table.Column{Name: "x", Type: table.Number}, &table.Column{Name: "y", Type: table.Number}
			for i := range 600 {
				x.Numbers = append(x.Numbers, pick(i < 2, 500, r.NormFloat64()))
				y.Numbers = append(y.Numbers, generate(i, x.Numbers[i], r))
			}
			data := &table.Table{Columns: []*table.Column{x, y}, Rows: 600}
			if must(models.NewPlan(t.Context(), data, parseOptions(`"task": "regression"`), models.Prior{}, learn.DefaultLimits())).Rows < data.Rows {
				falseAlarms++
			}
		}
		if falseAlarms > 1 {
			t.Errorf("%s: rows were excluded in %d of %d tables", name, falseAlarms, trials)
		}
	}
}

func TestNonNegativeTargetIsNeverPredictedNegative(t *testing.T) {
	data := generateCSV("x,y,signed", 100, func(_ int, r *rand.Rand) []any { x := r.NormFloat64(); return []any{x, max(x, 0), x} })
	model := trainModel(t, data, leastSquares+`, "target": "signed,y"`)
	if p := predictRows(t, model, "x\n-3"); p.Values[0] > -2.9 || p.Values[1] != 0 || p.Scores[1] >= 0 {
		t.Errorf("got values %v from scores %v, expected only the second value to be clamped", p.Values, p.Scores)
	}
	if textbook := trainModel(t, data, leastSquares+`, "preset": "textbook", "ignore": "signed"`); slices.Min(predictRows(t, textbook, data).Values) >= 0 {
		t.Error("the textbook preset clamps its predictions")
	}
}

func TestLossSelectsMeanOrMedian(t *testing.T) {
	// The noise is exponential, with mean 10 and median 10·ln 2. Its Huber location is about 8.6.
	data := generateCSV("x,y", 4000, func(_ int, r *rand.Rand) []any { x := r.Float64(); return []any{x, 20*x + 10*r.ExpFloat64()} })
	for loss, expected := range map[string]float64{"squared": 10, "huber": 8.6, "absolute": 10 * math.Ln2} {
		model := trainModel(t, data, adaline+`, "loss": "`+loss+`"`)
		assertNear(t, "the prediction with loss="+loss, predictRows(t, model, "x\n0.5").Values[0], 10+expected, 0.5)
	}
}

func TestInapplicableLossIsRejected(t *testing.T) {
	_, err := preparePlan(t, generatePlane(50), `"loss": "mae"`)
	assertFault(t, err, fault.Invalid, "absolute")
	for _, c := range []struct{ data, options, substring string }{
		{generateBlobs(50), `"loss": "huber"`, "regression"},
		{generatePlane(50), `"loss": "poisson"`, "never negative"},
		{generatePrices(1), adaline + `, "loss": "poisson"`, "algorithm=rbf"},
		{generatePrices(1), adaline + `, "loss": "huber", "params": {"rule": "lms"}`, "params.rule"},
	} {
		_, err := preparePlan(t, c.data, c.options)
		assertFault(t, err, fault.Unprocessable, c.substring)
	}
}
