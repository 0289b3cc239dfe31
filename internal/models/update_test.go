package models_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
)

// concept gives the noiseless target of a row.
type concept func(a, b, c float64) float64

func computeCurve(a, b, _ float64) float64 { return math.Sin(2*a) + a*b }

func computePlane(a, b, c float64) float64 { return a - b/2 + c/4 }

// generateStream returns rows of a concept without a header. A classification's target is the sign.
func generateStream(seed uint64, rowCount int, f concept, task learn.Task) string {
	var text strings.Builder
	r := rand.New(rand.NewPCG(seed, 1))
	for range rowCount {
		a, b, c, shop := r.NormFloat64(), r.NormFloat64(), r.NormFloat64(), r.IntN(3)
		var y any = f(a, b, c) + 0.3*float64(shop-1) + 0.5*r.NormFloat64()
		if task == learn.Classification {
			y = y.(float64) > 0
		}
		fmt.Fprintf(&text, "%.4f,%.4f,%.4f,shop%d,%v\n", a, b+a/2, 100+c, shop, y)
	}
	return text.String()
}

const streamHeader = "a,b,c,shop,y\n"

// updateModel continues the saved and reloaded form of from.
func updateModel(t *testing.T, from *models.Model, rows, optionsJSON string) *models.Model {
	t.Helper()
	var saved bytes.Buffer
	if err := from.Save(&saved); err != nil {
		t.Fatal(err)
	}
	prior := models.Prior{From: must(models.Load(&saved))}
	plan, err := models.NewPlan(t.Context(), readTable(t, streamHeader+rows), parseOptions(optionsJSON), prior, learn.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	return trainPlan(t, plan)
}

func computeTestLoss(t *testing.T, m *models.Model, f concept, task learn.Task) float64 {
	t.Helper()
	set, _, err := must(m.Tabular()).PredictLabeled(t.Context(), readTable(t, streamHeader+generateStream(999, 4000, f, task)))
	if err != nil {
		t.Fatal(err)
	}
	metrics := set.ComputeMetrics(must(m.Tabular()).State().Target)
	if task == learn.Classification {
		return *metrics.LogLoss
	}
	return *metrics.RMSE * *metrics.RMSE
}

func TestLeastSquaresInBatchesEqualsOneFit(t *testing.T) {
	for _, options := range []string{`"params": {"rule": "least_squares"}`, `"scale": false, "params": {"rule": "least_squares", "l2": 0.1}`} {
		options = `"target": "y", "algorithm": "adaline", ` + options
		rows := generateStream(0, 200, computePlane, learn.Regression)
		updated := trainModel(t, streamHeader+rows, options)
		for i, rowCount := range []int{1, 3, 50, 700} {
			batch := generateStream(uint64(i+1), rowCount, computePlane, learn.Regression)
			updated, rows = updateModel(t, updated, batch, `"target": "y"`), rows+batch
		}
		single, queries := trainModel(t, streamHeader+rows, options), streamHeader+generateStream(9, 20, computePlane, learn.Regression)
		actual := predictRows(t, updated, queries).Values
		for i, expected := range predictRows(t, single, queries).Values {
			assertNear(t, "prediction", actual[i], expected, 1e-10)
		}
		actualState, expectedState := must(updated.Tabular()).State(), must(single.Tabular()).State()
		assertNear(t, "target mean", actualState.Baseline.Means[0], expectedState.Baseline.Means[0], 1e-10)
		assertNear(t, "effective rows", actualState.EffectiveRows, 954, 0)
	}
}

// forEachUpdatable runs test for each task and each kind of network that has a recursive update.
func forEachUpdatable(t *testing.T, test func(t *testing.T, options string, f concept, task learn.Task)) {
	for _, task := range []learn.Task{learn.Regression, learn.Classification} {
		for name, options := range map[string]string{
			"adaline": `"algorithm": "adaline"`, "rbf": `"algorithm": "rbf"`, "two-stage": `"algorithm": "rbf", "params": {"centers": 80}`,
		} {
			t.Run(name+"/"+string(task), func(t *testing.T) {
				if name != "adaline" {
					skipIfShort(t)
				}
				test(t, `"target": "y", `+options, pick[concept](name == "adaline", computePlane, computeCurve), task)
			})
		}
	}
}

func TestSmallBatchesRefineTheModel(t *testing.T) {
	forEachUpdatable(t, func(t *testing.T, options string, f concept, task learn.Task) {
		first := trainModel(t, streamHeader+generateStream(0, 1000, f, task), options)
		updated, firstLoss := first, computeTestLoss(t, first, f, task)
		for i, rowCount := range []int{1, 5, 40, 40, 450} {
			updated = updateModel(t, updated, generateStream(uint64(i+1), rowCount, f, task), `"target": "y"`)
			loss := computeTestLoss(t, updated, f, task)
			t.Logf("after %d rows the loss ratio is %.4f", rowCount, loss/firstLoss)
			if loss > 1.01*firstLoss {
				t.Errorf("%d rows raised the loss from %g to %g", rowCount, firstLoss, loss)
			}
		}
		getEstimates := func(s tabular.State) []any { return []any{toJSON(s.Calibration), toJSON(s.Drift)} }
		if !reflect.DeepEqual(getEstimates(must(updated.Tabular()).State()), getEstimates(must(first.Tabular()).State())) {
			t.Error("a small batch replaced the calibration or the drift baseline")
		}
	})
}

func TestForgettingFollowsAChangeOfConcept(t *testing.T) {
	forEachUpdatable(t, func(t *testing.T, options string, f concept, task learn.Task) {
		changed := func(a, b, c float64) float64 { return -f(c, a, b) }
		updated, rows := trainModel(t, streamHeader+generateStream(0, 1000, f, task), options), ""
		for i := range 4 {
			batch := generateStream(uint64(i+1), 600, changed, task)
			updated, rows = updateModel(t, updated, batch, `"params": {"forgetting": 0.998}`), rows+batch
		}
		ratio := computeTestLoss(t, updated, changed, task) / computeTestLoss(t, trainModel(t, streamHeader+rows, options), changed, task)
		t.Logf("the loss is %.3f times a retrain's", ratio)
		if ratio > 1.1 {
			t.Error("expected a ratio of at most 1.1")
		}
	})
}

func TestForgettingIsAFraction(t *testing.T) {
	for _, value := range []string{"0", "1.5"} {
		_, err := preparePlan(t, generatePlane(30), `"target": "y", "algorithm": "adaline", "params": {"forgetting": `+value+`}`)
		assertFault(t, err, fault.Invalid, "params.forgetting", "at most 1")
	}
}

func TestUpdateHandlesLogLinkAndManyClasses(t *testing.T) {
	skipIfShort(t)
	for name, test := range map[string]struct {
		options   string
		getTarget func(value float64) any
	}{
		"log link":     {`"loss": "poisson"`, func(value float64) any { return math.Exp(value / 2) }},
		"many classes": {``, func(value float64) any { return []string{"low", "middle", "high"}[int(max(0, min(value+1.5, 2)))] }},
	} {
		generateRows := func(rowCount int, shift float64) string {
			return generateCSV("a,b,y", rowCount, func(_ int, r *rand.Rand) []any {
				a, b := r.NormFloat64(), r.NormFloat64()
				return []any{a, b, test.getTarget(a + shift*b + 0.2*r.NormFloat64())}
			})
		}
		// The batch is too small for a new network, so only the output weights can improve the score.
		first := trainModel(t, generateRows(400, 0), test.options)
		updated := trainPlan(t, must(planWarmStart(t, first, generateRows(90, 1), `"params": {"forgetting": 0.9}`)))
		before, after := *evaluateRows(t, first, generateRows(1000, 1)).Metrics.PrimaryScore(), *evaluateRows(t, updated, generateRows(1000, 1)).Metrics.PrimaryScore()
		t.Logf("%s: the score went from %.3f to %.3f", name, before, after)
		assertAtLeast(t, name, after, 0.8)
	}
}
