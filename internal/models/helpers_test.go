package models_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// generateCSV writes a seeded table, with the cells of each row from a function.
func generateCSV(header string, rows int, cells func(i int, r *rand.Rand) []any) string {
	random := rand.New(rand.NewPCG(uint64(rows), 7))
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range rows {
		for j, cell := range cells(i, random) {
			if j > 0 {
				text.WriteByte(',')
			}
			fmt.Fprint(&text, cell)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func pick[T any](condition bool, a, b T) T {
	if condition {
		return a
	}
	return b
}

// generateBlobs has three classes, each around its own point of the plane, and a column of noise.
func generateBlobs(rows int) string {
	return generateCSV("a,b,noise,y", rows, func(i int, r *rand.Rand) []any {
		angle := 2 * math.Pi * float64(i%3) / 3
		return []any{3*math.Cos(angle) + r.NormFloat64(), 3*math.Sin(angle) + r.NormFloat64(), r.NormFloat64(), []string{"red", "green", "blue"}[i%3]}
	})
}

// generatePlane has y = 3a − 2b + 5, with a little noise.
func generatePlane(rows int) string {
	return generateCSV("a,b,noise,y", rows, func(_ int, r *rand.Rand) []any {
		a, b := r.NormFloat64(), r.NormFloat64()
		return []any{a, b, r.NormFloat64(), 3*a - 2*b + 5 + 0.1*r.NormFloat64()}
	})
}

func readIris() string { return string(must(os.ReadFile("../../examples/iris.csv"))) }

func openSource(text string) *ingest.Source {
	return must(ingest.Open(strings.NewReader(text), int64(len(text)), table.DefaultLimits(), nil))
}

func readTable(t testing.TB, text string) *table.Table {
	return must(openSource(text).Read(t.Context(), table.Options{}))
}

// parseOptions parses the members of a JSON object. The target is y unless they name another.
func parseOptions(optionsJSON string) models.Options {
	o := models.Options{Target: models.Names{"y"}}
	if err := json.Unmarshal([]byte("{"+optionsJSON+"}"), &o); err != nil {
		panic(err)
	}
	return o
}

func preparePlan(t testing.TB, text, optionsJSON string) (*models.Plan, error) {
	return models.NewPlan(t.Context(), readTable(t, text), parseOptions(optionsJSON), models.Prior{}, learn.DefaultLimits())
}

func trainPlan(t testing.TB, plan *models.Plan) *models.Model {
	t.Helper()
	model, _, err := plan.Train(t.Context(), learn.Observer{})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func trainModel(t testing.TB, text, optionsJSON string) *models.Model {
	t.Helper()
	plan, err := preparePlan(t, text, optionsJSON)
	if err != nil {
		t.Fatal(err)
	}
	return trainPlan(t, plan)
}

func tryPredict(t testing.TB, m *models.Model, text string, o tabular.PredictOptions) (*tabular.Prediction, error) {
	rows, err := openSource(text).ReadAs(t.Context(), table.Options{}, m.Fields())
	if err != nil {
		return nil, err
	}
	return must(m.Tabular()).Predict(t.Context(), rows, o)
}

func predictRows(t testing.TB, m *models.Model, text string) *tabular.Prediction {
	t.Helper()
	p, err := tryPredict(t, m, text, tabular.PredictOptions{Scores: true})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func evaluateRows(t testing.TB, m *models.Model, text string) *eval.Evaluation {
	return must(m.Evaluate(t.Context(), must(openSource(text).ReadAs(t.Context(), table.Options{}, m.LabeledFields()))))
}

func toJSON(value any) string { return string(must(json.Marshal(value))) }

// getScore returns the accuracy or r² by which the model would be promoted.
func getScore(m *models.Model) float64 { return *m.Signature().Score }

func joinFeatureNames(features []models.Feature) string {
	var names []string
	for _, feature := range features {
		names = append(names, feature.Name)
	}
	return strings.Join(names, ",")
}

func containsAll(text string, substrings ...string) bool {
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			return false
		}
	}
	return true
}

func assertWarning(t *testing.T, warnings []string, substrings ...string) {
	t.Helper()
	for _, warning := range warnings {
		if containsAll(warning, substrings...) {
			return
		}
	}
	t.Errorf("no warning contains %q among %q", substrings, warnings)
}

func assertFault(t *testing.T, err error, kind fault.Kind, substrings ...string) {
	t.Helper()
	if fault.KindOf(err) != kind || !containsAll(fault.Message(err), substrings...) {
		t.Errorf("got %v (kind %d), expected kind %d mentioning %q", err, fault.KindOf(err), kind, substrings)
	}
}

func assertNear(t *testing.T, name string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance) {
		t.Errorf("%s is %v, expected %v within %g", name, actual, expected, tolerance)
	}
}

func assertAtLeast(t *testing.T, name string, actual, minimum float64) {
	t.Helper()
	if !(actual >= minimum) {
		t.Errorf("%s is %v, expected at least %v", name, actual, minimum)
	}
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("slow test")
	}
}
