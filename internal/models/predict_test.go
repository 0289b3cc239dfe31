package models_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/tabular"
)

// generateHouses has a price of 2·size, plus 10, 20 or 60 by town, plus 5 with a garden.
func generateHouses() string {
	return generateCSV("size,town,garden,y", 120, func(i int, r *rand.Rand) []any {
		size, garden := 50+50*r.Float64(), i%2 == 0
		return []any{size, []string{"Ayr", "Bath", "Cork"}[i%3], pick(garden, "with", "without"), 2*size + []float64{10, 20, 60}[i%3] + pick(garden, 5.0, 0)}
	})
}

func TestAnomalousCellsWarnOrFailIfStrict(t *testing.T) {
	model := trainModel(t, generateHouses(), leastSquares)
	meanSize := *model.Report().Features[0].Mean
	for _, c := range []struct {
		row        string
		expected   float64
		substrings []string
	}{
		{",Ayr,without", 2*meanSize + 10, []string{`"size"`, "missing"}},
		{"60,,without", 120 + 30, []string{`"town"`, "missing"}},
		{"60,Derby,without", 120 + 30, []string{`"town"`, "unseen", `"Derby"`}},
		{"60,Ayr,shared", 120 + 10 + 2.5, []string{`"garden"`, "unseen"}},
		{"5000,Ayr,without", 10_000 + 10, []string{`"size"`, "5000", "range"}},
	} {
		rows := "size,town,garden\n110,  AYR,With\n" + c.row
		p := predictRows(t, model, rows)
		assertNear(t, "the regular row", p.Values[0], 235, 1e-6)
		assertNear(t, c.row, p.Values[1], c.expected, 1e-6)
		assertWarning(t, p.Warnings, append(c.substrings, "3:")...)
		_, err := tryPredict(t, model, rows, tabular.PredictOptions{Strict: true})
		assertFault(t, err, fault.Unprocessable, append(c.substrings, "strict")...)
	}
	if p, err := tryPredict(t, model, generateHouses(), tabular.PredictOptions{Strict: true}); err != nil || p.Warnings != nil || p.Scores != nil {
		t.Errorf("the training rows returned %+v, %v", p, err)
	}
}

func TestWarningsAreCountedAndBounded(t *testing.T) {
	model := trainTable(t, generateNumericTable(100, 60, false), leastSquares)
	data := generateNumericTable(2000, 60, false)
	for _, column := range data.Columns[1:] {
		for i := 700; i < data.Rows; i += 2 {
			column.Numbers[i] = math.NaN()
		}
	}
	data.Columns = data.Columns[:60]
	p := must(must(model.Tabular()).Predict(t.Context(), data, tabular.PredictOptions{}))
	assertWarning(t, p.Warnings, `"x1"`, "701", "649 more rows")
	if len(p.Warnings) > 20 || len(p.Anomalies) != 59 {
		t.Errorf("got %d warnings for %d anomalies", len(p.Warnings), len(p.Anomalies))
	}
}

func TestInvalidRowsAreRejected(t *testing.T) {
	model := trainModel(t, generateHouses(), leastSquares)
	for rows, substring := range map[string]string{
		`{"instances": [{"size": null, "town": "", "garden": null}]}`: "1 has no values",
		"size,town,garden\n1.7e308,Ayr,with":                          "not finite",
		"size,garden\n60,with":                                        `"town"`,
	} {
		_, err := tryPredict(t, model, rows, tabular.PredictOptions{})
		assertFault(t, err, fault.Unprocessable, substring)
	}
}

func TestPublishedWeightsReproduceTheProbabilities(t *testing.T) {
	model := trainModel(t, generateBlobs(600), adaline)
	var w struct {
		Weights, Coefficients [][]float64
		Bias, Intercept       []float64
		Center                []float64 `json:"input_center"`
		Scale                 []float64 `json:"input_scale"`
		Calibration           eval.Calibration
	}
	if err := json.Unmarshal([]byte(toJSON(model.Weights())), &w); err != nil {
		t.Fatal(err)
	}
	x := []float64{0.4, 0.9, -1}
	encoded := floats.SubTo(make([]float64, 3), x, w.Center)
	floats.Div(encoded, w.Scale)
	p, logits := predictRows(t, model, "a,b,noise\n0.4,0.9,-1"), make([]float64, 3)
	for k, net := range p.Scores {
		assertNear(t, "the net of the encoded row", floats.Dot(w.Weights[k], encoded)+w.Bias[k], net, 1e-12)
		assertNear(t, "the net of the raw row", floats.Dot(w.Coefficients[k], x)+w.Intercept[k], net, 1e-12)
		j, _ := slices.BinarySearch(w.Calibration.Knots, net)
		logits[k] = w.Calibration.Slopes[j]*net + w.Calibration.Intercepts[j]
	}
	if w.Calibration.Biases != nil {
		floats.Add(logits, w.Calibration.Biases)
	}
	for k, logit := range logits {
		assertNear(t, "a probability", math.Exp(logit-floats.LogSumExp(logits)), p.Probabilities[k], 1e-12)
	}
}

func TestSingleRowAllocationCount(t *testing.T) {
	model := trainTable(t, generateNumericTable(200, 16, true), leastSquares)
	row := generateNumericTable(1, 16, true)
	row.Columns = row.Columns[:16]
	if allocations := testing.AllocsPerRun(200, func() { must(must(model.Tabular()).Predict(t.Context(), row, tabular.PredictOptions{})) }); allocations > 4 {
		t.Errorf("a row took %g allocations", allocations)
	}
}

func TestEvaluateRegressionByHand(t *testing.T) {
	model := trainModel(t, "x,y\n0,0.5\n1,1.5\n5,5.5", leastSquares)
	e := evaluateRows(t, model, "x,y\n1,2.5\n9,\n2,2.5\n3,6.5")
	assertWarning(t, e.Warnings, "1 row", "missing target")
	for name, c := range map[string][2]float64{
		"rmse": {*e.Metrics.RMSE, math.Sqrt(10.0 / 3)}, "mae": {*e.Metrics.MAE, 4.0 / 3}, "r2": {*e.Metrics.R2, 1 - 10/(32.0/3)},
		"the baseline's rmse": {*e.Metrics.Baseline.RMSE, math.Sqrt(16.0 / 3)}, "the baseline's r2": {*e.Metrics.Baseline.R2, -0.5},
	} {
		assertNear(t, name, c[0], c[1], 1e-9)
	}
	if constant := toJSON(evaluateRows(t, model, "x,y\n1,0.1\n2,0.1\n3,0.1").Metrics); !containsAll(constant, `"r2":null`) || containsAll(constant, "accuracy") {
		t.Errorf("a constant target returned %s", constant)
	}
}

func TestEvaluateClassesByHand(t *testing.T) {
	model := trainModel(t, "x,y\n-1,no\n-1,no\n1,yes", leastSquares)
	const rows = "x,y\n-2,no\n-1,no\n1,no\n-1,YES\n2,yes"
	m, p := evaluateRows(t, model, rows).Metrics, predictRows(t, model, rows).Probabilities
	for name, c := range map[string][2]float64{
		"accuracy": {*m.Accuracy, 0.6}, "f1": {*m.F1, (2.0/3 + 0.5) / 2}, "auc": {*m.AUC, 4.5 / 6},
		"log loss":                {*m.LogLoss, -math.Log(p[0]*p[2]*p[4]*p[7]*p[9]) / 5},
		"the baseline's accuracy": {*m.Baseline.Accuracy, 0.6}, "the baseline's auc": {*m.Baseline.AUC, 0.5},
		"the baseline's log loss": {*m.Baseline.LogLoss, -(3*math.Log(2.0/3) + 2*math.Log(1.0/3)) / 5},
	} {
		assertNear(t, name, c[0], c[1], 1e-9)
	}
	if confusion := toJSON(m.Confusion); confusion != "[[2,1],[1,1]]" {
		t.Errorf("the confusion matrix is %s", confusion)
	}
	if oneClass := toJSON(evaluateRows(t, model, "x,y\n1,yes").Metrics); !containsAll(oneClass, `"auc":null`, `"accuracy":1`) {
		t.Errorf("one class returned %s", oneClass)
	}
	unknownLabel := evaluateRows(t, model, "x,y\n1,yes\n1,maybe")
	assertWarning(t, unknownLabel.Warnings, `no class "maybe"`)
	assertNear(t, "accuracy with an unknown label", *unknownLabel.Metrics.Accuracy, 0.5, 0)
}
