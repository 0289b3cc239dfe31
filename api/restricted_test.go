package api_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/radialine/radialine/api"
	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// The markers are values of the training tables. No request in these tests contains one.
const (
	maxSalaryMarker    = "987123.457"
	minSalaryMarker    = "10234.571"
	targetMarker       = "43210.987"
	seriesValueMarker  = "1234.5678"
	rareCategoryMarker = "zebrakeeper"
	caseVariantMarker  = "quokka"
	constantMarker     = "wombat"
)

func listMarkers() []string {
	return []string{maxSalaryMarker, minSalaryMarker, targetMarker, seriesValueMarker, rareCategoryMarker, caseVariantMarker, constantMarker}
}

// containsMarker ignores letter case and decimal points, so that it also finds scientific notation.
func containsMarker(text, marker string) bool {
	normalize := func(text string) string { return strings.ToLower(strings.ReplaceAll(text, ".", "")) }
	return strings.Contains(normalize(text), normalize(marker))
}

func buildMarkedCSV() string {
	random := rand.New(rand.NewPCG(1, 2))
	return buildCSV("salary,role,company,grade,bonus", 80, func(i int) string {
		salary := 20_000 + 50_000*random.Float64()
		cells := []string{fmt.Sprintf("%.2f", salary), []string{"clerk", "driver"}[i%2], constantMarker, fmt.Sprint(salary > 45_000), fmt.Sprintf("%.2f", salary/2+random.Float64())}
		switch {
		case i == 0:
			cells[0] = maxSalaryMarker
		case i == 1:
			cells[0] = minSalaryMarker
		case i == 2:
			cells[4] = targetMarker
		case i < 6:
			cells[1] = rareCategoryMarker
		case i < 9:
			cells[1] = []string{caseVariantMarker, strings.ToUpper(caseVariantMarker)}[i%2]
		}
		return strings.Join(cells, ",")
	})
}

// createMarkedResources trains models of each task, a version that is not promoted and a job that fails.
// It returns the values for each path variable.
func createMarkedResources(s *servertest.Server) (pathValues map[string][]string, dataset string) {
	dataset = s.Post("/datasets", buildMarkedCSV()).RequireStatus(http.StatusCreated).Text("id")
	source := "&algorithm=adaline&validation=0&dataset=" + dataset
	// The marker occurs once, because a correct forecast would repeat a periodic value.
	series := buildCSV("step,y", 20, func(i int) string { return fmt.Sprint(i, ",", 1000+i*i*37%500) })
	series = strings.Replace(series, "\n10,1200\n", "\n10,"+seriesValueMarker+"\n", 1)
	changed := strings.NewReplacer("true", rareCategoryMarker, "false", constantMarker).Replace(buildMarkedCSV())
	ids := []string{
		dataset,
		s.Train("model=regression&target=bonus&ignore=grade&params.trace=true&params.max_epochs=1"+source, nil).Text("id"),
		s.Train("model=classes&target=grade&ignore=bonus"+source, nil).Text("id"),
		s.Train("model=series&target=y&time=step&algorithm=adaline", series).Text("id"),
		s.Train("model=regression&target=grade&ignore=bonus&algorithm=adaline", changed).Text("id"),
		s.Post("/train?wait=1m&model=failed&target=bonus&params.learning_rate=50"+source, nil).AssertProblem(422).Text("job.id"),
	}
	names := []string{"regression", "classes", "series"}
	return map[string][]string{"{id}": ids, "{ref}": names, "{name}": names}, dataset
}

// listProbeQueries returns a query for each option of an operation, with a value of the documented type.
func listProbeQueries(operation *openapi3.Operation, dataset string) (queries []string) {
	if operation == nil {
		return nil
	}
	for _, parameter := range operation.Parameters {
		values := []any{3}
		switch schema := parameter.Value.Schema; {
		case schema == nil || parameter.Value.In != openapi3.ParameterInQuery || parameter.Value.Name == "model":
			continue
		case parameter.Value.Name == "dataset":
			values = []any{dataset}
		case schema.Value.Type.Is("boolean"):
			values = []any{true}
		case schema.Value.Enum != nil:
			values = schema.Value.Enum
		}
		for _, value := range values {
			queries = append(queries, parameter.Value.Name+"="+url.QueryEscape(fmt.Sprint(value)))
		}
	}
	return queries
}

// listProbePaths returns a route's path for each resource, alone and with each query.
func listProbePaths(template string, optionNames, queries []string, pathValues map[string][]string) (probes []string) {
	paths := []string{template}
	if slices.Contains(optionNames, "model") {
		paths[0] += "?model={name}"
	}
	for variable, values := range pathValues {
		if strings.Contains(paths[0], variable) {
			template := paths[0]
			paths = nil
			for _, value := range values {
				paths = append(paths, strings.ReplaceAll(template, variable, value))
			}
		}
	}
	for _, path := range paths {
		path = regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1")
		probes = append(probes, path)
		separator := "?"
		if strings.Contains(path, "?") {
			separator = "&"
		}
		for _, query := range queries {
			probes = append(probes, path+separator+query)
		}
	}
	return probes
}

// listProbeBodies returns valid, anomalous and invalid requests for the marked models.
func listProbeBodies() []any {
	return []any{
		nil, "salary,role\n30000,clerk\n", "salary,role\n1e12,zebra\n,clerk\n", "salary,role\nmany,clerk\n", "salry\n1\n", "step,y\n1,5\n",
		newInferenceRequest(newTensor("salary", "FP64", []float64{1e12}, 1), newTensor("role", "BYTES", []string{"zebra"}, 1)),
	}
}

// The test iterates over the route table, so it also covers routes and options that are added later.
func TestOnlyTrainScopeSeesTrainingValues(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t, "--api-keys=predict:predict,monitor:monitor,predict:both,monitor:both,train:train")
	pathValues, dataset := createMarkedResources(s.WithKey("train"))
	routes, operations := api.ListRouteOptions(), listDocumentedOperations(t)
	var seenByTrainer strings.Builder
	for _, pattern := range slices.Sorted(maps.Keys(routes)) {
		method, template := splitPattern(pattern)
		bodies := []any{nil}
		if method != http.MethodGet {
			bodies = listProbeBodies()
		}
		for _, path := range listProbePaths(template, routes[pattern], listProbeQueries(operations[pattern], dataset), pathValues) {
			for _, key := range []string{"none", "predict", "monitor", "both"} {
				assertNoMarker(t, s, key, method, path, bodies)
			}
			if method == http.MethodGet {
				seenByTrainer.Write(s.WithKey("train").Get(path).Body)
			}
		}
	}
	for _, marker := range listMarkers() {
		assertEqual(t, "the scope train sees "+marker, containsMarker(seenByTrainer.String(), marker), true)
	}
}

func assertNoMarker(t *testing.T, s *servertest.Server, key, method, path string, bodies []any) {
	t.Helper()
	if key != "none" {
		s = s.WithKey(key)
	}
	for _, body := range bodies {
		response := s.Do(method, path, body)
		text := fmt.Sprint(response.Header) + string(response.Body)
		for _, marker := range listMarkers() {
			if containsMarker(text, marker) {
				t.Errorf("%s %s with key %s discloses %s: %.2000s", method, path, key, marker, text)
			}
		}
		if response.Status == http.StatusUnauthorized || response.Status == http.StatusForbidden {
			return
		}
	}
}

func TestPredictScopeSeesRoundedRangesAndNoDataset(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--api-keys=predict:caller,monitor:monitor,predict:both,train:both")
	pathValues, dataset := createMarkedResources(s.WithKey("both"))
	model := s.WithKey("caller").Get("/models/regression").RequireStatus(200)
	assertEqual(t, "range", model.JSON("features.0.min")+" "+model.JSON("features.0.max"), "0 1000000")
	model.AssertAbsent("pairs", "features.1.categories")
	assertContains(t, "warnings", model.JSON("warnings"), "scope train")

	s.WithKey("caller").Post("/predict?model=regression&dataset="+dataset, nil).AssertProblem(403, "dataset", "train")
	s.WithKey("caller").Post("/forecast?model=series&dataset="+dataset, nil).AssertProblem(403, "dataset", "train")
	s.WithKey("both").Post("/predict?model=regression&dataset="+dataset, nil).RequireStatus(200)

	blocked := s.WithKey("monitor").Get("/jobs/" + pathValues["{id}"][4])
	assertEqual(t, "a change is listed", blocked.Text("changes.0.kind") != "", true)
	blocked.AssertAbsent("changes.0.live", "changes.0.candidate", "changes.0.reason")
	for field, id := range map[string]string{"not_promoted_reason": pathValues["{id}"][4], "error": pathValues["{id}"][5]} {
		assertContains(t, field, s.WithKey("monitor").Get("/jobs/"+id).RequireStatus(200).Text(field), "scope train")
	}
}
