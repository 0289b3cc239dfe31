//go:build soak && linux

package soak_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

// maxMixBodyBytes is just under the default --max-predict-body.
const maxMixBodyBytes = 127 << 20

// mixRequest is a kind of request. Its body is prefix, a random number of the lines of rows, and suffix.
type mixRequest struct {
	method, path         string
	prefix, rows, suffix string
	// boundary is the newline, with any text after it, at which rows may be cut. The default is any newline.
	boundary string
}

// repeatToMaxSize repeats lines up to maxMixBodyBytes.
func repeatToMaxSize(lines string) string { return strings.Repeat(lines, maxMixBodyBytes/len(lines)) }

// setUpMix trains the models that the mix calls, and returns its large requests.
func setUpMix(t *testing.T, s *servertest.Server) []mixRequest {
	trainLinearModel(s, "m", 10)
	labels, series, manySeries := "a,b,y\n", "t,id,y\n", []byte{}
	for i := range 120 {
		labels += fmt.Sprintf("%d,%d,%s\n", i%3, i%7, strings.Repeat(fmt.Sprint("class", i%3), 300))
		series += fmt.Sprintf("%d,s%d,%d\n", i/2, i%2, i%14+i/10)
	}
	for i := range 3_000_000 {
		manySeries = fmt.Appendf(manySeries, "%d,s%d,%d\n", i%24, i/24, i%10)
	}
	s.Train("model=labels&target=y&algorithm=adaline", labels)
	s.Train("model=series&target=y&time=t&series=id&algorithm=adaline", series)
	header, wideRows, _ := strings.Cut(generateRandomCSV(100_000, 30), "\n")
	wide, narrow := repeatToMaxSize(wideRows), repeatToMaxSize("1,2,3\n0,5,4\n")

	requests := []mixRequest{
		{path: "/datasets", prefix: header + "\n", rows: wide},
		{path: "/datasets?dry_run=true", prefix: "a,b,y\n", rows: narrow},
		{path: "/predict?model=m", prefix: "a,b,y\n", rows: narrow},
		{path: "/predict?model=m", prefix: `{"instances":[`, rows: repeatToMaxSize("{\"a\":1,\"b\":2},\n"), suffix: `{"a":1,"b":2}]}`},
		{path: "/predict?model=labels", prefix: "a,b,y\n", rows: narrow[:2<<20/12*12]},
		{path: "/evaluate?model=m", prefix: "a,b,y\n", rows: narrow},
		{path: "/forecast?model=series&horizon=12", prefix: "t,id,y\n", rows: string(manySeries), boundary: "\n0,"},
		{path: "/train?model=large&target=y&time=t&series=id", prefix: "t,id,y\n", rows: string(manySeries), boundary: "\n0,"},
	}
	const tensorRows = 10_000_000
	tensor := fmt.Sprintf(`{"inputs":[{"name":"x","datatype":"FP64","shape":[%d,2],"data":[%s1,2]}]}`, tensorRows, strings.Repeat("1,2,", tensorRows-1))
	requests = append(requests,
		mixRequest{path: "/v2/models/m/infer", prefix: tensor},
		mixRequest{path: "/v2/models/m/versions/1/infer", prefix: tensor},
		mixRequest{method: http.MethodPut, path: "/models/m/aliases/other", prefix: `{"version":1`, rows: repeatToMaxSize("   \n"), suffix: "}"},
	)
	requests = slices.Concat(requests, setUpFeedback(s, narrow), setUpImports(t, s))
	for _, options := range []string{"target=y", "target=x0", "target=y&algorithm=adaline", "target=y&algorithm=madaline", "target=y&dry_run=true"} {
		requests = append(requests, mixRequest{path: "/train?model=large&" + options, prefix: header + "\n", rows: wide})
	}
	for i := range requests {
		requests[i].method = cmp.Or(requests[i].method, http.MethodPost)
	}
	return requests
}

// setUpFeedback trains a model that logs its predictions. labeledRows has the columns a, b and y.
func setUpFeedback(s *servertest.Server, labeledRows string) []mixRequest {
	const settings = `{"log": {"id_column": "id"}}`
	trainLinearModel(s, "logged", 10)
	s.Do(http.MethodPatch, "/models/logged/settings", settings).RequireStatus(http.StatusOK)
	s.Post("/feedback?model=logged", generateLinearCSV(60, 10)).RequireStatus(http.StatusOK)
	var rows, labels []byte
	for id := range 4_000_000 {
		rows = fmt.Appendf(rows, "%d,1,2\n", id)
		labels = fmt.Appendf(labels, "%d,13\n", id)
	}
	return []mixRequest{
		{path: "/predict?model=logged", prefix: "id,a,b\n", rows: string(rows)},
		{path: "/feedback?model=logged", prefix: "id,y\n", rows: string(labels)},
		{path: "/feedback?model=logged", prefix: "a,b,y\n", rows: labeledRows},
		{path: "/models/logged/feedback/dataset"},
		{method: http.MethodPatch, path: "/models/logged/settings", prefix: settings, rows: strings.Repeat("\n", 16<<10-len(settings))},
	}
}

// setUpImports trains a model of 24 MB, and returns requests that download and import it.
func setUpImports(t *testing.T, s *servertest.Server) []mixRequest {
	s.Train("model=wide&target=y&algorithm=madaline&preset=textbook&params.hidden=1000&params.max_epochs=1", generateRandomCSV(30, 1000))
	valid := string(s.Get("/models/wide/export").RequireStatus(http.StatusOK).Body)
	bomb := newImportBomb(t, s.Get("/models/series/export").RequireStatus(http.StatusOK).Body)
	s.Post("/models/imported/import", valid).RequireStatus(http.StatusOK)
	s.Post("/models/imported/import", bomb).AssertProblem(http.StatusRequestEntityTooLarge, "--max-memory")
	return []mixRequest{
		{path: "/models/imported/import", prefix: valid},
		{path: "/models/imported/import", prefix: bomb},
		{method: http.MethodGet, path: "/models/wide/export"},
		{method: http.MethodGet, path: "/models/wide/weights"},
		{method: http.MethodGet, path: "/models/wide/onnx"},
	}
}

// newImportBomb replaces the body of an exported forecaster with 10 MB of empty series, which decode to 2 GB.
func newImportBomb(t *testing.T, exported []byte) string {
	const prefixLength = 8
	file := bytes.NewBuffer(slices.Clone(exported[:prefixLength+binary.LittleEndian.Uint32(exported[4:])]))
	type series struct{ IncompleteEnd bool }
	requireNoError(t, gob.NewEncoder(file).Encode(struct{ Series []series }{make([]series, 10_000_000)}))
	return string(binary.LittleEndian.AppendUint32(file.Bytes(), crc32.ChecksumIEEE(file.Bytes())))
}

// listSmallRequests returns a request for every GET route of the specification, on a job with a large trace and history,
// and the deletions that follow no other request.
func listSmallRequests(t *testing.T, s *servertest.Server) (requests []mixRequest) {
	job := s.Train("model=traced&target=y&algorithm=adaline&preset=textbook&params.trace=true&params.learning_rate=0.001"+
		"&params.tolerance=0&params.max_epochs=10000", generateLinearCSV(60, 0))
	arguments := strings.NewReplacer("/jobs/{id}", "/jobs/"+job.Text("id"), "{id}", job.Text("dataset"), "{ref}", "traced", "{name}", "traced", "{version}", "1")
	paths := servertest.Spec(t).Paths.Map()
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		if paths[path].Get != nil {
			requests = append(requests, mixRequest{method: http.MethodGet, path: arguments.Replace(path)})
		}
	}
	return append(requests,
		mixRequest{method: http.MethodDelete, path: "/models/imported"},
		mixRequest{method: http.MethodDelete, path: "/models/m/aliases/other"},
		mixRequest{method: http.MethodDelete, path: "/datasets/" + s.Post("/datasets", originRow).Text("id")},
		mixRequest{method: http.MethodGet, path: "/jobs?limit=1000"},
		mixRequest{method: http.MethodGet, path: "/models/logged/performance"},
	)
}
