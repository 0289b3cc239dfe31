package servertest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/go-chi/chi/v5"
)

// Spec returns openapi.yaml, validated. It is shared, and must not be changed.
func Spec(t testing.TB) *openapi3.T {
	t.Helper()
	r, err := loadSpecIndex()
	if err != nil {
		t.Fatal(err)
	}
	return r.spec
}

// specIndex is the spec, and a router that finds a URL's path template in it.
type specIndex struct {
	spec  *openapi3.T
	paths *chi.Mux
}

var loadSpecIndex = sync.OnceValues(func() (*specIndex, error) {
	text, err := readFile("openapi.yaml")
	if err != nil {
		return nil, err
	}
	spec, err := openapi3.NewLoader().LoadFromData(text)
	if err != nil {
		return nil, err
	}
	paths := chi.NewRouter()
	for path, item := range spec.Paths.Map() {
		for method := range item.Operations() {
			paths.Method(method, path, http.NotFoundHandler())
		}
	}
	return &specIndex{spec, paths}, spec.Validate(context.Background())
})

// validateExchange checks a response against the spec and, if the server accepted the request, the request too.
func validateExchange(request *http.Request, body []byte, response *Response) error {
	r, err := loadSpecIndex()
	if err != nil {
		return err
	}
	input := r.findOperation(request)
	switch {
	case input == nil && response.Header.Get("Content-Type") == "application/problem+json" && request.Method != http.MethodHead:
		return validateJSON(r.spec.Components.Schemas["Problem"].Value, response.Body)
	case input == nil:
		return nil // A page's asset, or a HEAD. The route table has its own test against the spec.
	case response.Status < http.StatusBadRequest:
		if err := validateRequest(input, body); err != nil {
			return err
		}
	}
	return validateResponse(input, response)
}

// findOperation returns the request's operation, or nil.
func (idx *specIndex) findOperation(request *http.Request) *openapi3filter.RequestValidationInput {
	match := chi.NewRouteContext()
	path := idx.paths.Find(match, request.Method, request.URL.Path)
	item := idx.spec.Paths.Value(path)
	if item == nil {
		return nil
	}
	variables := map[string]string{}
	for i, name := range match.URLParams.Keys {
		variables[name] = match.URLParams.Values[i]
	}
	return &openapi3filter.RequestValidationInput{
		Request: request, PathParams: variables,
		Route:   &routers.Route{Spec: idx.spec, Path: path, PathItem: item, Method: request.Method, Operation: item.GetOperation(request.Method)},
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true},
	}
}

// validateRequest checks the query, the headers and a JSON body. Files and forms have no schema.
func validateRequest(input *openapi3filter.RequestValidationInput, body []byte) error {
	request, operation := input.Request, input.Route.Operation
	input.QueryParams = request.URL.Query()
	for name, values := range input.QueryParams {
		if group, _, _ := strings.Cut(name, "."); operation.Parameters.GetByInAndName("query", group) == nil {
			return fmt.Errorf("the server accepted the undocumented option %q", name)
		}
		if values[0] == "" { // Every option may be bare or blank.
			delete(input.QueryParams, name)
		}
	}
	input.Options.ExcludeRequestBody = request.Header.Get("Content-Type") != "application/json" || !json.Valid(body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	return openapi3filter.ValidateRequest(context.Background(), input)
}

func validateResponse(input *openapi3filter.RequestValidationInput, response *Response) error {
	responses := input.Route.Operation.Responses
	documented := responses.Status(response.Status)
	if documented == nil && response.Status >= http.StatusBadRequest {
		documented = responses.Default()
	}
	if documented == nil {
		return fmt.Errorf("the status %d is not documented", response.Status)
	}
	if len(response.Body) == 0 && len(documented.Value.Content) == 0 {
		return nil
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	content := documented.Value.Content.Get(mediaType)
	switch {
	case content == nil:
		return fmt.Errorf("the content type %q is not documented for the status %d", mediaType, response.Status)
	case strings.HasSuffix(mediaType, "json"):
		return validateJSON(content.Schema.Value, response.Body)
	default:
		return nil
	}
}

func validateJSON(schema *openapi3.Schema, body []byte) error {
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return err
	}
	if err := schema.VisitJSON(value, openapi3.VisitAsResponse()); err != nil {
		return err
	}
	return findUndocumented(schema, value, "")
}

// findUndocumented rejects members that a schema does not list. The spec itself leaves objects
// open, so that clients generated from it accept the members that later releases add.
func findUndocumented(schema *openapi3.Schema, value any, path string) error {
	if list, ok := value.([]any); ok && schema.Items != nil {
		for _, item := range list {
			if err := findUndocumented(schema.Items.Value, item, path+"[]"); err != nil {
				return err
			}
		}
	}
	for _, choice := range schema.OneOf {
		if choice.Value.IsMatching(value) {
			return findUndocumented(choice.Value, value, path)
		}
	}
	object, _ := value.(Object)
	properties := collectProperties(schema)
	for name, member := range object {
		if property := properties[name]; property != nil {
			if err := findUndocumented(property.Value, member, path+"."+name); err != nil {
				return err
			}
		} else if len(properties) > 0 && schema.AdditionalProperties.Has == nil {
			return fmt.Errorf("the member %s.%s is not documented", path, name)
		}
	}
	return nil
}

func collectProperties(schema *openapi3.Schema) openapi3.Schemas {
	properties := openapi3.Schemas{}
	maps.Copy(properties, schema.Properties)
	for _, part := range schema.AllOf {
		maps.Copy(properties, collectProperties(part.Value))
	}
	return properties
}
