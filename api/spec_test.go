package api_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/radialine/radialine/api"
	"github.com/radialine/radialine/internal/servertest"
)

func splitPattern(pattern string) (method, path string) {
	method, path, _ = strings.Cut(pattern, " ")
	return method, path
}

// listDocumentedOperations returns the spec's operations by their pattern.
func listDocumentedOperations(t *testing.T) map[string]*openapi3.Operation {
	operations := map[string]*openapi3.Operation{}
	for path, item := range servertest.Spec(t).Paths.Map() {
		for method, operation := range item.Operations() {
			operations[method+" "+path] = operation
		}
	}
	return operations
}

func TestSpecMatchesRouteTable(t *testing.T) {
	operations, routes := listDocumentedOperations(t), api.ListRouteOptions()
	for pattern := range routes {
		if operations[pattern] == nil && !strings.HasSuffix(pattern, "/*") { // A wildcard serves a page's assets.
			t.Errorf("%s is missing from openapi.yaml", pattern)
		}
	}
	for pattern, operation := range operations {
		if _, served := routes[pattern]; !served || operation.OperationID == "" {
			t.Errorf("%s in openapi.yaml needs a route and an operationId", pattern)
		}
	}
}

func TestSpecListsEveryOption(t *testing.T) {
	routes := api.ListRouteOptions()
	for pattern, operation := range listDocumentedOperations(t) {
		expected := fmt.Sprint(slices.Sorted(slices.Values(routes[pattern])))
		var inQuery, inBody []string
		for _, parameter := range operation.Parameters {
			if parameter.Value.In == openapi3.ParameterInQuery {
				inQuery = append(inQuery, parameter.Value.Name)
			}
		}
		if operation.RequestBody != nil && operation.RequestBody.Value.Content.Get("application/json") != nil && len(routes[pattern]) > 0 {
			inBody = listPropertyNames(operation.RequestBody.Value.Content.Get("application/json").Schema.Value)
			inBody = slices.DeleteFunc(inBody, func(name string) bool { return name == "instances" })
			assertEqual(t, "the JSON options of "+pattern, fmt.Sprint(slices.Sorted(slices.Values(inBody))), expected)
		}
		if len(inQuery) > 0 || len(inBody) == 0 {
			assertEqual(t, "the query options of "+pattern, fmt.Sprint(slices.Sorted(slices.Values(inQuery))), expected)
		}
	}
}

func listPropertyNames(schema *openapi3.Schema) []string {
	names := slices.Collect(maps.Keys(schema.Properties))
	for _, part := range schema.AllOf {
		names = append(names, listPropertyNames(part.Value)...)
	}
	return names
}

func TestServiceRoutes(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	assertEqual(t, "the served spec is the file", string(s.Get("/openapi.yaml").RequireStatus(200).Body) == servertest.ReadFile(t, "openapi.yaml"), true)
	assertContains(t, "/docs", string(s.Get("/docs").RequireStatus(200).Body), "/docs/swagger-ui-bundle.js", "/openapi.yaml")
	assertContains(t, "the page's script", s.Get("/docs/swagger-ui-bundle.js").RequireStatus(200).Header.Get("Content-Type"), "javascript")
	assertContains(t, "/metrics", string(s.Get("/metrics").RequireStatus(200).Body), "go_goroutines")
	assertEqual(t, "/readyz", s.Get("/readyz").RequireStatus(200).Text("database"), "up")
	s.Do(http.MethodHead, "/healthz", nil).RequireStatus(200)
}

func TestUnknownRoutesAndMethodsReturnProblems(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for _, path := range []string{"/predictions", "/models/m/predict", "/v1/models/m:predict"} {
		s.Post(path, nil).AssertProblem(404, `did you mean "/predict"`)
	}
	s.Get("/models/m/versions").AssertProblem(404, `"/models/m/versions"; /docs lists`)
	s.Get("/models/m/epochs").AssertProblem(404, `did you mean "/jobs/{id}/epochs"`)
	s.Get("/docs/absent.js").AssertProblem(404, "absent.js")
	assertEqual(t, "Allow", s.Get("/train").AssertProblem(405, "POST").Header.Get("Allow"), "POST")
	assertEqual(t, "Allow", s.Do("BREW", "/models/m", nil).AssertProblem(405).Header.Get("Allow"), "GET, HEAD, DELETE")
}
