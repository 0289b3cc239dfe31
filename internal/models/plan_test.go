package models_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
)

func TestTheTaskIsInferred(t *testing.T) {
	const classes, values = learn.Classification, learn.Regression
	for _, c := range []struct {
		targets, options string
		prior            models.Prior
		expected         learn.Task
	}{
		{targets: "a b c d", expected: classes},
		{targets: "0.5 1.5 0.5", expected: classes},
		{targets: "1 2 3 1 2 3", expected: classes},
		{targets: "1 2 3 4 5 5", expected: values},
		{targets: "1.5 2 3 1.5 2 3", expected: values},
		{targets: strings.Repeat("0 1 2 3 4 5 6 7 8 9 ", 3), expected: classes},
		{targets: strings.Repeat("0 1 2 3 4 5 6 7 8 9 10 ", 3), expected: values},
		{targets: "1 2 3 1 2 3", options: `"task": "regression"`, expected: values},
		{targets: "1 2 3 4", options: `"categorical": "y"`, expected: classes},
		{targets: "1 2 3 1 2 3", prior: models.Prior{Task: values, Targets: []string{"Y"}}, expected: values},
		{targets: "1 2 3 1 2 3", prior: models.Prior{Task: values, Targets: []string{"other"}}, expected: classes},
		{targets: "1 2 3 4", options: `"task": "regression"`, prior: models.Prior{Task: classes}, expected: values},
	} {
		targets := strings.Fields(c.targets)
		data := generateCSV("x,y", len(targets), func(i int, r *rand.Rand) []any { return []any{r.Float64(), targets[i]} })
		if plan := must(models.NewPlan(t.Context(), readTable(t, data), parseOptions(c.options), c.prior, learn.DefaultLimits())); plan.Task != c.expected {
			t.Errorf("%s with {%s} after %v: got %s", c.targets, c.options, c.prior, plan.Task)
		}
	}
}

func TestInvalidRequestsAreRejectedBeforeTraining(t *testing.T) {
	for _, c := range []struct {
		options   string
		kind      fault.Kind
		substring string
	}{
		{`"target": []`, fault.Invalid, "target is required"},
		{`"algorithm": "adeline"`, fault.Invalid, `did you mean "adaline"`},
		{`"task": "cluster"`, fault.Invalid, "classification, regression or forecast"},
		{`"task": "regression", "lags": 3`, fault.Invalid, "forecast"},
		{`"preset": "book"`, fault.Invalid, "textbook"},
		{`"validation": 1`, fault.Invalid, "validation"},
		{`"validation": -0.1`, fault.Invalid, "validation"},
		{`"params": {"centres": 3}`, fault.Invalid, `did you mean "params.centers"`},
		{`"params": {"learning_rate": 0.1}`, fault.Invalid, "algorithm=adaline"},
		{`"algorithm": "auto", "params": {"centers": 5, "hiden": 3}`, fault.Invalid, `did you mean "params.hidden"`},
		{`"algorithm": "auto", "params": {"centers": -5}`, fault.Invalid, "params.centers must be"},
		{`"params": {"centers": 1e9}`, fault.Unprocessable, "--max-centers"},
		{`"target": "noize"`, fault.Unprocessable, `did you mean "noise"`},
		{`"features": ["a", "c"]`, fault.Unprocessable, `features names "c"`},
		{`"ignore": "c"`, fault.Unprocessable, `ignore names "c"`},
		{`"categorical": "c"`, fault.Unprocessable, `categorical names "c"`},
		{`"features": ["a", "y"]`, fault.Unprocessable, "is the target"},
		{`"ignore": "a,b,noise"`, fault.Unprocessable, "no usable column"},
		{`"task": "regression"`, fault.Unprocessable, "holds text"},
		{`"target": ["a", "y"]`, fault.Unprocessable, "holds text"},
		{`"target": ["a", "b"], "task": "classification"`, fault.Unprocessable, "one target"},
		{`"target": "a", "algorithm": "madaline"`, fault.Unprocessable, "rbf or adaline"},
	} {
		_, err := preparePlan(t, generateBlobs(30), c.options)
		assertFault(t, err, c.kind, c.substring)
	}
	limits := learn.DefaultLimits()
	limits.MaxClasses = 2
	_, err := models.NewPlan(t.Context(), readTable(t, generateBlobs(30)), parseOptions(""), models.Prior{}, limits)
	assertFault(t, err, fault.Unprocessable, "--max-classes")
}

func TestColumnListsBindByName(t *testing.T) {
	data := generateCSV(`a,"size, cm",B,y`, 20, func(_ int, r *rand.Rand) []any { return []any{r.Float64(), r.Float64(), r.Float64(), r.Float64()} })
	for optionsJSON, expected := range map[string]string{
		`"features": ["b", "a", "B"]`:        "B,a",
		`"features": "a,b"`:                  "a,B",
		`"features": "size, cm"`:             "size, cm",
		`"ignore": ["size", " cm"]`:          "a,B",
		`"features": "a,b", "ignore": ["a"]`: "B",
	} {
		if actual := joinFeatureNames(must(preparePlan(t, data, optionsJSON)).Features); actual != expected {
			t.Errorf("{%s} returned %s, expected %s", optionsJSON, actual, expected)
		}
	}
}

func TestCategoricalTurnsNumbersIntoCategories(t *testing.T) {
	data := generateCSV("zip,y", 60, func(i int, _ *rand.Rand) []any { return []any{[]int{9, 10, 200}[i%3], []float64{1.5, 7.5, 2.5}[i%3]} })
	model := trainModel(t, data, leastSquares+`, "categorical": "zip"`)
	if names := toJSON(model.Weights()["input_names"]); names != `["zip=9","zip=10","zip=200"]` {
		t.Errorf("the inputs are %s", names)
	}
	assertNear(t, "the prediction", predictRows(t, model, `{"instances": [{"zip": 10}]}`).Values[0], 7.5, 1e-9)
}

func TestValidationFraction(t *testing.T) {
	for _, c := range []struct {
		rows     int
		options  string
		expected float64
	}{
		{29, ``, 0}, {29, `"validation": 0.5`, 0}, {30, ``, 0.2}, {100, `"validation": 0.35`, 0.35}, {100, `"validation": 0`, 0},
		{100, `"preset": "textbook"`, 0}, {100, `"preset": "textbook", "validation": 0.1`, 0.1}, {90_000, ``, 0.1},
	} {
		plan := must(models.NewPlan(t.Context(), generateNumericTable(c.rows, 1, false), parseOptions(c.options), models.Prior{}, learn.DefaultLimits()))
		assertNear(t, fmt.Sprintf("the validation fraction of %d rows with {%s}", c.rows, c.options), plan.Validation, c.expected, 1e-12)
	}
	onePerClass := generateCSV("x,y", 40, func(i int, r *rand.Rand) []any { return []any{r.Float64(), fmt.Sprint("class ", i)} })
	report := trainModel(t, onePerClass, adaline+`, "task": "classification", "validation": 0.2`).Report()
	assertWarning(t, report.Warnings, "no validation score")
	if report.Metrics.Validation != nil {
		t.Error("a table of one row per class was split")
	}
}

func TestTextbookANDMatchesPublishedWeights(t *testing.T) {
	const and = "x1,x2,y\n1,1,1\n1,-1,-1\n-1,1,-1\n-1,-1,-1"
	plan := must(preparePlan(t, and, `"algorithm": "adaline", "preset": "textbook", "params": {"learning_rate": 0.1, "tolerance": 0.05, "trace": true}`))
	model, trace, err := plan.Train(t.Context(), learn.Observer{})
	if err != nil {
		t.Fatal(err)
	}
	weights := model.Weights()
	actual := append(slices.Clone(weights["coefficients"].([][]float64)[0]), weights["intercept"].([]float64)...)
	for i, expected := range []float64{0.400114, 0.365009, -0.434128} {
		assertNear(t, "a weight", actual[i], expected, 5e-7)
	}
	if p := predictRows(t, model, and); model.Report().Epochs != 4 || len(trace.Rows) != 16 || !slices.Equal(p.Classes, []int{1, 0, 0, 0}) {
		t.Errorf("got %d epochs, %d traced patterns and classes %v", model.Report().Epochs, len(trace.Rows), p.Classes)
	}
}

func TestTextbookDisablesPreprocessing(t *testing.T) {
	data := generateCSV("id,one,x,y", 200, func(i int, r *rand.Rand) []any {
		x := r.NormFloat64()
		return []any{i, 1, pick(i%10 == 0, "", fmt.Sprint(x)), x+r.NormFloat64() > 1.5}
	})
	model := trainModel(t, data, leastSquares+`, "preset": "textbook"`)
	weights := model.Weights()
	if actual := toJSON([]any{weights["input_names"], weights["input_center"], weights["input_scale"]}); actual != `[["id","one","x"],[0,0,0],[1,1,1]]` {
		t.Errorf("the inputs and their scaling are %s", actual)
	}
	if c := must(model.Tabular()).State().Calibration; len(c.Slopes) != 1 || c.Biases != nil || model.Report().Metrics.Validation != nil {
		t.Errorf("got calibration %+v and validation %v", c, model.Report().Metrics.Validation)
	}
}

func TestAZeroNetGivesTheLaterClass(t *testing.T) {
	model := trainModel(t, "x,y\n1,b\n-1,a", `"algorithm": "adaline", "preset": "textbook", "params": {"batch_size": 2, "learning_rate": 0.25, "max_epochs": 3}`)
	if p := predictRows(t, model, "x\n0\n-1e-300"); p.Scores[0] != 0 || !slices.Equal(p.Classes, []int{1, 0}) {
		t.Errorf("scores %v produced classes %v", p.Scores, p.Classes)
	}
}
