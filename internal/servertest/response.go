package servertest

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// Response is an HTTP response with its whole body.
type Response struct {
	Status int
	Header http.Header
	Body   []byte

	t       testing.TB
	request string
}

// RequireStatus ends the test unless the response has the given status.
func (r *Response) RequireStatus(status int) *Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%.200s: got %d, expected %d: %.1000s", r.request, r.Status, status, r.Body)
	}
	return r
}

// AssertProblem fails the test unless the response is a problem with the given status, whose detail
// contains each of the phrases.
func (r *Response) AssertProblem(status int, phrases ...string) *Response {
	r.t.Helper()
	if r.Status != status || r.Header.Get("Content-Type") != "application/problem+json" {
		r.t.Errorf("%.200s: got %d, expected a problem with %d: %.1000s", r.request, r.Status, status, r.Body)
		return r
	}
	for _, phrase := range phrases {
		if detail := r.Text("detail"); !strings.Contains(detail, phrase) {
			r.t.Errorf("%.200s: the detail %q lacks %q", r.request, detail, phrase)
		}
	}
	return r
}

// Decode reads the JSON body into value.
func (r *Response) Decode(value any) {
	r.t.Helper()
	if err := json.Unmarshal(r.Body, value); err != nil {
		r.t.Fatalf("%.200s: %v in %.1000s", r.request, err, r.Body)
	}
}

// Value returns the JSON value at a dotted path, such as "metrics.train.accuracy" or
// "predictions.0". It ends the test if the path does not exist; a null is returned as nil.
func (r *Response) Value(path string) any {
	r.t.Helper()
	value, found := r.lookup(path)
	if !found {
		r.t.Fatalf("%.200s: no value at %s in %.1000s", r.request, path, r.Body)
	}
	return value
}

// Has reports whether path exists. So that a mistyped path cannot pass as absent, it ends the test
// unless the parent exists and openapi.yaml has a property with the last segment's name.
func (r *Response) Has(path string) bool {
	r.t.Helper()
	name := path[strings.LastIndex(path, ".")+1:]
	if !regexp.MustCompile(`[\s{]` + regexp.QuoteMeta(name) + `:`).MatchString(ReadFile(r.t, "openapi.yaml")) {
		r.t.Fatalf("openapi.yaml has no property %q", name)
	}
	_, found := r.lookup(path)
	return found
}

// AssertAbsent fails the test if Has reports any of the paths.
func (r *Response) AssertAbsent(paths ...string) {
	r.t.Helper()
	for _, path := range paths {
		if r.Has(path) {
			r.t.Errorf("%.200s: unexpected value at %s in %.1000s", r.request, path, r.Body)
		}
	}
}

// lookup ends the test if any segment of path but the last does not exist.
func (r *Response) lookup(path string) (value any, found bool) {
	r.t.Helper()
	r.Decode(&value)
	found = true
	for segment := range strings.SplitSeq(path, ".") {
		if !found {
			r.t.Fatalf("%.200s: the parent of %s does not exist in %.1000s", r.request, path, r.Body)
		}
		object, _ := value.(Object)
		list, _ := value.([]any)
		value, found = object[segment]
		if i, err := strconv.Atoi(segment); err == nil && i >= 0 && i < len(list) {
			value, found = list[i], true
		}
	}
	return value, found
}

// JSON returns the value at path as compact JSON, with its keys sorted.
func (r *Response) JSON(path string) string {
	r.t.Helper()
	data, _ := json.Marshal(r.Value(path)) // Decoded JSON always encodes.
	return string(data)
}

// Text returns the string at path.
func (r *Response) Text(path string) string {
	r.t.Helper()
	return getValueAs[string](r, path)
}

// Number returns the number at path.
func (r *Response) Number(path string) float64 {
	r.t.Helper()
	return getValueAs[float64](r, path)
}

// List returns the list at path.
func (r *Response) List(path string) []any {
	r.t.Helper()
	return getValueAs[[]any](r, path)
}

func getValueAs[T any](r *Response, path string) T {
	r.t.Helper()
	value, ok := r.Value(path).(T)
	if !ok {
		r.t.Fatalf("%.200s: %s is not a %T in %.1000s", r.request, path, value, r.Body)
	}
	return value
}
