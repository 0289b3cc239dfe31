package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
)

const (
	adaline      = `"algorithm": "adaline"`
	leastSquares = `"algorithm": "adaline", "params": {"rule": "least_squares"}`
)

// runForEachAlgorithm runs a test with the options that name each algorithm.
func runForEachAlgorithm(t *testing.T, test func(t *testing.T, algorithm string)) {
	for _, algorithm := range models.Algorithms() {
		t.Run(algorithm.Name, func(t *testing.T) {
			t.Parallel()
			test(t, `"algorithm": "`+algorithm.Name+`"`)
		})
	}
}

func TestAccuracyIsInvariantToScaleAndOffset(t *testing.T) {
	skipIfShort(t)
	generateScaled := func(offset, large, small float64) string {
		return generateCSV("a,b,y", 200, func(_ int, r *rand.Rand) []any {
			a, b := r.NormFloat64(), r.NormFloat64()
			return []any{offset + a, large * small * b, pick(a+b > 0, "up", "down")}
		})
	}
	runForEachAlgorithm(t, func(t *testing.T, algorithm string) {
		plain := getScore(trainModel(t, generateScaled(0, 1, 1), algorithm))
		assertAtLeast(t, "accuracy on plain inputs", plain, 0.85)
		for _, data := range []string{generateScaled(1e9, 1e6, 1), generateScaled(0, 1, 1e-12), generateScaled(-1e9, 1, 1e-200)} {
			assertNear(t, "accuracy", getScore(trainModel(t, data, algorithm)), plain, 0.051)
		}
	})
}

// planWithExtraColumn plans for a table of x, y = 2x plus noise, and one more column.
func planWithExtraColumn(t *testing.T, name string, rows int, cell func(i int, r *rand.Rand) any) *models.Plan {
	return must(preparePlan(t, generateCSV("x,"+name+",y", rows, func(i int, r *rand.Rand) []any {
		x := r.NormFloat64()
		return []any{x, cell(i, r), 2*x + r.NormFloat64()}
	}), adaline))
}

func TestUninformativeColumnsAreExcludedWithAWarning(t *testing.T) {
	for _, c := range []struct {
		name, reason string
		rows         int
		cell         func(i int, r *rand.Rand) any
	}{
		{"level", "constant", 1000, func(int, *rand.Rand) any { return 14.62 }},
		{"rounded", "constant", 100, func(i int, _ *rand.Rand) any { return pick(i%2 == 0, 0.3, math.Nextafter(0.3, 1)) }},
		{"country", "constant", 100, func(int, *rand.Rand) any { return "Chile" }},
		{"n", "counter", 100, func(i int, _ *rand.Rand) any { return i }},
		{"ticket", "counter", 100, func(i int, _ *rand.Rand) any { return 5000 + i*37%100 }},
		{"customer", "counter", 100, func(i int, _ *rand.Rand) any { return i + i/2 }},
		{"id", "an id", 12, func(i int, _ *rand.Rand) any { return i + 1 }},
		{"PassengerId", "an id", 100, func(_ int, r *rand.Rand) any { return r.IntN(1e9) }},
		{"user_id", "an id", 100, func(i int, _ *rand.Rand) any { return 977 * min(i, 90) }},
		{"Sample Number", "an id", 120, func(i int, _ *rand.Rand) any { return 1 + i%40 }},
		{"account_no", "an id", 100, func(_ int, r *rand.Rand) any { return 1e7 + r.IntN(8e7) }},
		{"name", "mostly unique", 8, func(i int, _ *rand.Rand) any { return fmt.Sprint("person ", i) }},
		{"comment", "mostly unique", 100, func(i int, _ *rand.Rand) any { return fmt.Sprint("note ", i%70) }},
		{"rare", "nearly all missing", 200, func(i int, _ *rand.Rand) any { return pick(i%50 == 0, fmt.Sprint(i), "") }},
	} {
		plan := planWithExtraColumn(t, c.name, c.rows, c.cell)
		if actual := joinFeatureNames(plan.Features); actual != "x" || plan.Excluded[0].Name != c.name {
			t.Errorf("%s: the features are %s", c.name, actual)
		}
		assertWarning(t, plan.Warnings, `"`+c.name+`" was left out`, c.reason)
	}
}

func TestMeasurementsThatResembleIDsAreSelected(t *testing.T) {
	for name, cell := range map[string]func(i int, r *rand.Rand) any{
		"tiny":            func(_ int, r *rand.Rand) any { return 1e-12 * r.Float64() },
		"depth":           func(i int, _ *rand.Rand) any { return 0.25 * float64(i) },
		"dose":            func(i int, _ *rand.Rand) any { return 2 * i },
		"price":           func(i int, r *rand.Rand) any { return 100_000 + 500*i + r.IntN(500) },
		"timestamp":       func(i int, _ *rand.Rand) any { return 1_700_000_000 + 60*i },
		"year":            func(i int, _ *rand.Rand) any { return 1820 + i },
		"hour":            func(i int, _ *rand.Rand) any { return i % 24 },
		"paid":            func(i int, _ *rand.Rand) any { return 13 * i },
		"Reynolds number": func(i int, _ *rand.Rand) any { return 100 + i*i*7 },
		"store_id":        func(i int, _ *rand.Rand) any { return i % 7 },
		"ticked":          func(i int, _ *rand.Rand) any { return pick(i%3 == 0, "x", "") },
		"one or blank":    func(i int, _ *rand.Rand) any { return pick(i%3 == 0, "1", "") },
		"often missing":   func(i int, _ *rand.Rand) any { return pick(i%8 == 0, fmt.Sprint(i), "") },
		"town":            func(i int, _ *rand.Rand) any { return fmt.Sprint("town ", pick(i%3 == 0, i%2, i)) },
	} {
		if actual := joinFeatureNames(planWithExtraColumn(t, name, 200, cell).Features); actual != "x,"+name {
			t.Errorf("%s: the features are %s", name, actual)
		}
	}
}

func TestCounterIsSelectedOnlyWithATrend(t *testing.T) {
	for _, c := range []struct {
		header, expected string
		cells            func(i int, r *rand.Rand) []any
	}{
		{"x,y", "x", func(i int, _ *rand.Rand) []any { return []any{i, 2*i + 1} }},
		{"day,z,y", "day,z", func(i int, r *rand.Rand) []any { return []any{i, r.Float64(), math.Sin(float64(i) / 9)} }},
		{"n,sorted,y", "sorted", func(i int, r *rand.Rand) []any { return []any{i, r.Float64(), float64(i*i) / 3} }},
		{"n,z,y", "z", func(i int, r *rand.Rand) []any { return []any{i, r.Float64(), pick(i < 50, "a", "b")} }},
	} {
		if actual := joinFeatureNames(must(preparePlan(t, generateCSV(c.header, 100, c.cells), adaline)).Features); actual != c.expected {
			t.Errorf("of %s the features are %s, expected %s", c.header, actual, c.expected)
		}
	}
}

func TestExcludedColumnIsRequiredOnlyIfListedInFeatures(t *testing.T) {
	data := generateCSV("id,x,y", 60, func(i int, r *rand.Rand) []any { x := r.Float64(); return []any{i, x, 2 * x} })
	assertNear(t, "the prediction", predictRows(t, trainModel(t, data, leastSquares), "x\n0.5").Values[0], 1, 1e-9)
	_, err := tryPredict(t, trainModel(t, data, leastSquares+`, "features": ["x", "id"]`), "x\n0.5", tabular.PredictOptions{})
	assertFault(t, err, fault.Unprocessable, `"id"`)
}

func TestMissingnessIsLearned(t *testing.T) {
	for name, present := range map[string]func(r *rand.Rand) any{
		"number": func(r *rand.Rand) any { return r.NormFloat64() },
		"text":   func(r *rand.Rand) any { return []string{"a", "b", "c"}[r.IntN(3)] },
	} {
		for _, oneIn := range []int{2, 30} {
			data := generateCSV("x,z,y", 600, func(i int, r *rand.Rand) []any {
				return []any{pick(i%oneIn == 0, present(r), ""), r.Float64(), i%oneIn == 0}
			})
			assertNear(t, fmt.Sprintf("accuracy with a %s in one row of %d", name, oneIn), getScore(trainModel(t, data, adaline)), 1, 0)
		}
	}
}

func TestInformativeSparseColumnIsSelected(t *testing.T) {
	data := generateCSV("x,z,y", 2000, func(i int, r *rand.Rand) []any {
		x := r.NormFloat64()
		return []any{pick(i%25 == 0, fmt.Sprint(x), ""), r.Float64(), pick(i%25 == 0, x, r.NormFloat64())}
	})
	if actual := joinFeatureNames(must(preparePlan(t, data, adaline)).Features); actual != "x,z" {
		t.Errorf("the features are %s", actual)
	}
}

func TestDateIsEncodedAsElapsedTime(t *testing.T) {
	data := generateCSV("when,y", 90, func(i int, _ *rand.Rand) []any {
		return []any{time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), 0.5 * float64(i)}
	})
	assertNear(t, "the prediction for day 100", predictRows(t, trainModel(t, data, leastSquares), "when\n2024-04-10").Values[0], 50, 1e-6)
}

func TestTargetLeakageIsReported(t *testing.T) {
	classes := generateCSV("noisy,code,outcome,y", 300, func(i int, r *rand.Rand) []any {
		return []any{float64(i%3) + 0.3*r.NormFloat64(), []int{7, 2, 9}[i%3], fmt.Sprint("v", i%6), []string{"a", "b", "c"}[i%3]}
	})
	values := generateCSV("noisy,code,outcome,y", 300, func(_ int, r *rand.Rand) []any {
		y := math.Exp(r.NormFloat64())
		return []any{y + 0.3*r.NormFloat64(), 1.2 * y, -math.Log(y), y}
	})
	for _, data := range []string{classes, values} {
		report := trainModel(t, data, adaline).Report()
		assertWarning(t, report.Warnings, `"code" leaks the target`)
		assertWarning(t, report.Warnings, `"outcome" leaks the target`)
		if len(report.Features) != 3 || containsAll(toJSON(report.Warnings), "noisy") {
			t.Errorf("got features %v and warnings %q", report.Features, report.Warnings)
		}
	}
	if warnings := must(preparePlan(t, readIris(), `"target": "species"`)).Warnings; len(warnings) > 0 {
		t.Errorf("iris caused warnings: %q", warnings)
	}
}

func TestOneHotCodePoolsRareCategories(t *testing.T) {
	data := generateCSV("shop,y", 12_000, func(i int, _ *rand.Rand) []any {
		shop := pick(i%2 == 0, i%20, 100+i%6000)
		return []any{fmt.Sprint("shop ", shop), pick(shop < 10, "busy", "quiet")}
	})
	plan := must(preparePlan(t, data, leastSquares+`, "preset": "textbook"`))
	assertWarning(t, plan.Warnings, `"shop"`, "pooled")
	if plan.Inputs > 50 {
		t.Fatalf("there are %d inputs", plan.Inputs)
	}
	model := trainPlan(t, plan)
	assertNear(t, "accuracy", getScore(model), 1, 0)
	if p := predictRows(t, model, "shop\nshop 5101"); len(p.Warnings) > 0 {
		t.Errorf("a pooled category caused warnings: %q", p.Warnings)
	}
	assertWarning(t, predictRows(t, model, "shop\nnew shop").Warnings, "unseen")
}

func TestDuplicatesWithDifferentTargetsGiveTheirMean(t *testing.T) {
	data := generateCSV("x,y", 80, func(i int, _ *rand.Rand) []any { return []any{i % 4, 10*float64(i%4) + pick(i%8 < 4, 1.5, -1.5)} })
	for _, optionsJSON := range []string{adaline, ``, `"params": {"centers": 50}`, `"params": {"center_method": "all", "ridge": 0}`} {
		for i, value := range predictRows(t, trainModel(t, data, `"task": "regression"`+pick(optionsJSON == "", "", ","+optionsJSON)), "x\n0\n1\n2\n3").Values {
			assertNear(t, "the prediction under "+optionsJSON, value, 10*float64(i), 0.5)
		}
	}
}

func TestMoreColumnsThanRows(t *testing.T) {
	skipIfShort(t)
	const width = 120
	var header []string
	for j := range width {
		header = append(header, fmt.Sprint("x", j))
	}
	data := generateCSV(strings.Join(header, ",")+",y", 40, func(i int, r *rand.Rand) (cells []any) {
		for range width {
			cells = append(cells, float64(i%2)+r.NormFloat64())
		}
		return append(cells, i%2)
	})
	runForEachAlgorithm(t, func(t *testing.T, algorithm string) {
		model := trainModel(t, data, algorithm)
		assertAtLeast(t, "training accuracy", *model.Report().Metrics.Train.Accuracy, 0.95)
		saveModel(t, model) // fails on a metric that is not finite
	})
}

func TestLabelsKeepTheirSpelling(t *testing.T) {
	for _, c := range []struct{ low, high, expected string }{
		{"0", "1", `[0,1]`}, {"9", "10", `[9,10]`}, {"-1.5", "0.25", `[-1.5,0.25]`},
		{"false", "true", `[false,true]`}, {"No", "yes please", `["No","yes please"]`}, {"a1", "b<2", `["a1","b\u003c2"]`},
	} {
		model := trainModel(t, generateCSV("x,y", 40, func(i int, _ *rand.Rand) []any { return []any{0.5 - float64(i), pick(i < 20, c.high, c.low)} }), adaline)
		p := predictRows(t, model, "x\n-38\n0")
		actual := []string{must(model.Tabular()).Labels()[p.Classes[0]].Text, must(model.Tabular()).Labels()[p.Classes[1]].Text}
		if toJSON(model.Report().Classes) != c.expected || !slices.Equal(actual, []string{c.low, c.high}) || p.Scores[1] <= 0 {
			t.Errorf("expected %s: got classes %s, predictions %q and scores %v", c.expected, toJSON(model.Report().Classes), actual, p.Scores)
		}
	}
}

func TestSortedAndRareClassesAreStratified(t *testing.T) {
	skipIfShort(t)
	data := generateCSV("x,z,y", 501, func(i int, r *rand.Rand) []any {
		class := pick(i < 10, 0, pick(i < 500, 1, 2))
		return []any{8*float64(class) + r.NormFloat64(), r.NormFloat64(), []string{"a rare", "b usual", "c single"}[class]}
	})
	runForEachAlgorithm(t, func(t *testing.T, algorithm string) {
		model := trainModel(t, data, algorithm)
		var counts []int
		for _, row := range model.Report().Metrics.Validation.Confusion {
			counts = append(counts, row[0]+row[1]+row[2])
		}
		if !slices.Equal(counts, []int{2, 98, 0}) {
			t.Errorf("the validation rows per class are %v", counts)
		}
		if p := predictRows(t, model, "x,z\n0,0\n8,0"); !slices.Equal(p.Classes, []int{0, 1}) {
			t.Errorf("predicted classes %v with probabilities %v", p.Classes, p.Probabilities)
		}
	})
}

func TestUnlabeledRowsAreSkipped(t *testing.T) {
	for _, clean := range []string{generateBlobs(90), generatePlane(90)} {
		header, rows, _ := strings.Cut(clean, "\n")
		withMissingTargets := trainModel(t, header+"\n50,50,50,\n"+rows+"1,2,3,\n7,,9,\n", adaline)
		assertWarning(t, withMissingTargets.Report().Warnings, "3 rows", "missing target")
		if toJSON(withMissingTargets.Weights()) != toJSON(trainModel(t, clean, adaline).Weights()) {
			t.Error("the model differs from that of the clean table")
		}
	}
}

func TestDegenerateTablesAreRejected(t *testing.T) {
	for data, substring := range map[string]string{
		"x,y\n1,a\n2,a\n3,a":            "only one class",
		"x,y\n1,2.5\n2,2.5\n3,2.5":      "constant",
		"x,id,y\n1,1,a\n1,2,b\n1,3,a":   "no usable column",
		"y\na\nb":                       "no usable column",
		"x,y\n1,\n2,":                   "no rows",
		"x,y\n1,a\n2,b\n1e300,a\n3,b\n": "too large",
	} {
		_, err := preparePlan(t, data, "")
		assertFault(t, err, fault.Unprocessable, substring)
	}
	empty := generateNumericTable(0, 1, false)
	_, err := models.NewPlan(t.Context(), empty, parseOptions(""), models.Prior{}, learn.DefaultLimits())
	assertFault(t, err, fault.Unprocessable, "no rows")
}
