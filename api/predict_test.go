package api_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

func TestEveryRequestEncodingPredictsTheSame(t *testing.T) {
	t.Parallel()
	const row = "sepal_length,sepal_width,petal_length,petal_width\n5.1,3.5,1.4,0.2\n"
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		s.Train("model=iris&target=species&params.centers=9", readIris(t))
		expected := s.Post("/predict", newPredictRequest("iris", newSetosaRow())).RequireStatus(200)
		for name, response := range map[string]*servertest.Response{
			"arrays in the model's order": s.Post("/predict", newPredictRequest("iris", []float64{5.1, 3.5, 1.4, 0.2})),
			"arrays with columns": s.Post("/predict?model=iris", object{
				"columns": []string{"petal_width", "note", "petal_length", "sepal_width", "sepal_length"}, "instances": [][]any{{0.2, "x", 1.4, 3.5, 5.1}},
			}),
			"CSV":                   s.Post("/predict?model=iris", row),
			"names in another case": s.Post("/predict?model=iris", strings.ToUpper(row)),
			"a form":                s.Post("/predict", form{"file", row, "model", "iris@1"}),
			"one line of JSON":      s.With("Content-Type", "application/jsonl").Post("/predict?model=iris@live", newSetosaRow()),
			"a dataset":             s.Post("/predict", object{"model": "iris", "dataset": s.Post("/datasets", row).Text("id")}),
		} {
			assertEqual(t, name, string(response.Body), string(expected.Body))
		}
		batch := s.Post("/predict?model=iris", readIris(t)).RequireStatus(200)
		assertEqual(t, "rows", len(batch.List("predictions")), 150)
		assertEqual(t, "the row in a batch", batch.JSON("probabilities.0"), expected.JSON("probabilities.0"))
	})
}

func TestLabelsRoundTrip(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for expected, labels := range map[string][2]string{
		`[-1,1]`: {"-1", "1"}, `[false,true]`: {"false", "true"}, `["007","x"]`: {"007", "x"}, `["a \"b\"","é\\"]`: {`"a ""b"""`, `é\`},
	} {
		s.Train("model=m&target=y&promote=true&algorithm=adaline", buildCSV("x,y", 20, func(i int) string { return fmt.Sprint(i*7%20, ".5,", labels[i*7%20/10]) }))
		assertEqual(t, "predictions", s.Post("/predict", newPredictRequest("m", object{"x": 1}, object{"x": 19})).RequireStatus(200).JSON("predictions"), expected)
	}
}

func TestTrainAndPredictRegression(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=one&target=y&algorithm=adaline&params.rule=least_squares", buildPlaneCSV(50))
	response := s.Post("/predict?scores", newPredictRequest("one", object{"a": 3, "b": 1})).RequireStatus(200)
	if actual := response.Number("predictions.0"); math.Abs(actual-4) > 1e-9 || response.Number("scores.0.0") != actual {
		t.Errorf("2·3 − 3·1 + 1 was predicted as %s", response.Body)
	}
	response.AssertAbsent("classes", "probabilities")

	s.Train("model=two&target=y,b&algorithm=adaline", buildPlaneCSV(50))
	response = s.Post("/predict", newPredictRequest("two", object{"a": 3})).RequireStatus(200)
	assertEqual(t, "targets", response.JSON("targets"), `["y","b"]`)
	assertEqual(t, "CSV", string(s.With("Accept", "text/csv").Post("/predict", newPredictRequest("two", object{"a": 3})).Body),
		fmt.Sprintf("y,b\n%s,%s\n", response.JSON("predictions.0.0"), response.JSON("predictions.0.1")))
	s.Get("/models/two").RequireStatus(200)
}

func buildColorsCSV() string {
	return buildCSV("x,color,y", 60, func(i int) string {
		return fmt.Sprint(i*7%20, ".5,", []string{"red", "green", "blue"}[i%3], ",", []string{"low", "high"}[i*7%20/10])
	})
}

func TestAnomaliesWarnUnlessStrict(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&target=y&algorithm=adaline", buildColorsCSV())
	for expected, row := range map[string]object{
		"missing": {"x": nil, "color": "red"}, "mauve": {"x": 3, "color": "mauve"}, "range": {"x": 1e6, "color": "red"},
	} {
		assertContains(t, "warnings", s.Post("/predict", newPredictRequest("m", row)).RequireStatus(200).JSON("warnings"), expected)
		s.Post("/predict?strict=true", newPredictRequest("m", row)).AssertProblem(422, expected, "strict")
	}
	many := s.Post("/predict?model=m", buildCSV("x,color", 2000, func(i int) string { return fmt.Sprint("1,shade", i) })).RequireStatus(200)
	if n := len(many.List("warnings")); n > 20 {
		t.Errorf("%d warnings", n)
	}
}

func TestInvalidPredictionRequests(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&target=y&algorithm=adaline", buildColorsCSV())
	validRow := object{"x": 1, "color": "red"}
	s.Post("/predict", newPredictRequest("m", object{"x": 1})).AssertProblem(422, `"color"`)
	s.Post("/predict", newPredictRequest("m", validRow, object{"x": "many", "color": "red"})).AssertProblem(422, "instance 2", `"x"`)
	s.Post("/predict?strict=true", newPredictRequest("m", validRow, object{"x": nil, "color": nil}, validRow)).AssertProblem(422, "instance 2")
	s.Post("/predict", newPredictRequest("m", []any{1})).AssertProblem(422, "instance 1")
	s.Post("/predict", object{"model": "m", "instances": []any{}}).AssertProblem(422, "no rows")
	s.Post("/predict", object{"model": "m"}).AssertProblem(400, "instances")
	s.Post("/predict", object{"instances": []any{validRow}}).AssertProblem(400, "model is required")
	s.Post("/predict?model=m&dataset=absent", nil).AssertProblem(404, `"absent"`)
	for _, ref := range []string{"other", "m@2", "m@staging"} {
		s.Post("/predict", newPredictRequest(ref, validRow)).AssertProblem(404)
	}
	s.Post("/predict", newPredictRequest("m@", validRow)).AssertProblem(400, "reference")

	s.Train("model=plane&target=y&algorithm=adaline", buildPlaneCSV(50))
	s.Post("/predict", newPredictRequest("plane", object{"a": 1.7e308, "b": -1.7e308})).AssertProblem(422, "not finite")
}

func TestCSVResponsesEscapeFormulas(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	labels := []string{"=1+1", "@SUM(A1)", "-2+3", "a;=b", "-5"}
	s.Train("model=m&target=y&algorithm=adaline", buildCSV("kind,y", 50, func(i int) string { return fmt.Sprintf("k%d,%q", i%5, labels[i%5]) }))
	response := s.With("Accept", "text/csv").Post("/predict?model=m&scores=true", "kind\nk0\nk1\nk2\nk3\nk4\n\"é\r\nX-Injected: 𝛑\"\n").RequireStatus(200)
	records, err := csv.NewReader(strings.NewReader(string(response.Body))).ReadAll()
	if err != nil || len(records) != 7 {
		t.Fatalf("%v in %s", err, response.Body)
	}
	for i, expected := range []string{"prediction", "'=1+1", "'@SUM(A1)", "'-2+3", "a;=b", "-5"} {
		assertEqual(t, "cell", records[i][0], expected)
	}
	assertEqual(t, "columns", len(records[0]), 11)
	assertContains(t, "the body", string(response.Body), `"a;=b"`)

	header := response.Header.Get("Radialine-Warnings")
	var warnings []string
	if err := json.Unmarshal([]byte(header), &warnings); err != nil || strings.ContainsFunc(header, func(r rune) bool { return r < ' ' || r > '~' }) {
		t.Fatalf("the header is not JSON in ASCII: %v in %q", err, header)
	}
	assertContains(t, "the warning", strings.Join(warnings, " "), "é", "𝛑")
	assertEqual(t, "version", response.Header.Get("Radialine-Version"), "1")

	s.Train("model=names&target=%3Dcmd&target=b&algorithm=adaline", strings.Replace(buildPlaneCSV(50), "y", "=cmd", 1))
	assertContains(t, "column names", string(s.With("Accept", "text/csv").Post("/predict?model=names", "a\n1\n").Body), "'=cmd,b\n")
}

func TestAcceptSelectsFormat(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&"+fastIrisOptions, readIris(t))
	for accept, expected := range map[string]string{
		"*/*": "json", "text/html": "json", "application/json, text/csv": "json", "text/csv;q=0": "json",
		"text/csv, */*": "csv", "application/json;q=0.5, TEXT/CSV; charset=utf-8": "csv",
	} {
		assertContains(t, accept, s.With("Accept", accept).Post("/predict", newPredictRequest("m", newSetosaRow())).RequireStatus(200).Header.Get("Content-Type"), expected)
	}
}

func TestEvaluateAgreesWithPredict(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&"+fastIrisOptions, readIris(t))
	_, rows := parseCSV(readIris(t))
	correctCount := 0.0
	for i, label := range s.Post("/predict?model=m", readIris(t)).RequireStatus(200).List("predictions") {
		if label == rows[i][4] {
			correctCount++
		}
	}
	assertEqual(t, "accuracy", s.Post("/evaluate?model=m", readIris(t)).RequireStatus(200).Number("metrics.accuracy"), correctCount/150)
	s.Post("/evaluate", newPredictRequest("m", newSetosaRow())).AssertProblem(422, `"species"`)
}
