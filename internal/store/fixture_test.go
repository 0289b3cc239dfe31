package store_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// A fixture is a directory under testdata that one release wrote. For each kind of database it holds KIND.gz, the
// SQLite file or a Postgres dump, and KIND.json.gz, a fixtureRecord.

// fixtureSchema is the placeholder for the schema name in a dump.
const fixtureSchema = "fixture_schema"

var searchPath = regexp.MustCompile(`search_path=(\w+)`)

// fixtureRecord is the behavior that later releases must reproduce on a fixture's database.
type fixtureRecord struct {
	// Requests must return the recorded responses.
	Requests []recordedRequest `json:"Exchanges"`
	// Queued is the id of a queued job, and Trainings are query strings for /train. All must succeed.
	Queued    string
	Trainings []string
}

type recordedRequest struct {
	Method, Path, Body string
	Response           any `json:"Reply"`
	// Tolerance is the relative error that another CPU may cause. 0 stands for that of float64 arithmetic.
	Tolerance float64 `json:",omitempty"`
}

func (r recordedRequest) send(s *servertest.Server) (response map[string]any) {
	s.Do(r.Method, r.Path, r.Body).RequireStatus(http.StatusOK).Decode(&response)
	return response
}

func TestEveryStoredFormatStillOpens(t *testing.T) {
	storetest.SkipIfShort(t)
	if *newFixture != "" {
		t.Run("write", func(t *testing.T) { storetest.RunOnEachEmptyDatabase(t, writeFixture) })
	}
	t.Parallel()
	directories, err := filepath.Glob("testdata/format-*")
	if err != nil || len(directories) == 0 {
		t.Fatalf("found no fixture: %v", err)
	}
	for _, directory := range directories {
		t.Run(filepath.Base(directory), func(t *testing.T) {
			storetest.RunOnEachEmptyDatabase(t, func(t *testing.T, database string) { replayFixture(t, directory, database) })
		})
	}
}

// restoreFixture fills database from the fixture files whose path, without the extension, is base.
func restoreFixture(t *testing.T, base, database string) (expected fixtureRecord) {
	if schema := searchPath.FindStringSubmatch(database); schema != nil {
		storetest.Exec(t, database, strings.ReplaceAll(string(readGzipFile(t, base+".gz")), fixtureSchema, schema[1]))
	} else {
		requireNoError(t, os.WriteFile(database, readGzipFile(t, base+".gz"), 0o600))
	}
	requireNoError(t, json.Unmarshal(readGzipFile(t, base+".json.gz"), &expected))
	return expected
}

func replayFixture(t *testing.T, directory, database string) {
	expected := restoreFixture(t, filepath.Join(directory, filepath.Base(t.Name())), database)
	s := servertest.Start(t, database)
	for _, x := range expected.Requests {
		if difference := findDifference("response", x.send(s), x.Response, cmp.Or(x.Tolerance, 1e-8)); difference != "" {
			t.Errorf("%s %s: %s", x.Method, x.Path, difference)
		}
	}
	if job := s.Get("/jobs/" + expected.Queued + "?wait=2m"); job.Text("state") != "succeeded" {
		t.Errorf("the job that was queued became %s", job.Body)
	}
	for _, query := range expected.Trainings {
		s.Train(query, nil)
	}
}

func TestStoredModelsMoveFromSQLiteToPostgres(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	database := storetest.SQLite(t)
	record := restoreFixture(t, "testdata/format-1/sqlite", database)
	source, destination := servertest.Start(t, database, "--role=serve"), servertest.Start(t, storetest.Postgres(t), "--role=serve")
	tasks := map[string]bool{}
	for _, request := range record.Requests {
		route, query, _ := strings.Cut(request.Path, "?")
		values, _ := url.ParseQuery(query)
		ref := values.Get("model")
		if route != "/predict" && route != "/forecast" {
			continue
		}
		name, _, _ := strings.Cut(ref, "@")
		file := source.Get("/models/" + ref + "/export").RequireStatus(http.StatusOK).Body
		tasks[destination.Post("/models/"+name+"/import?promote=true", file).RequireStatus(http.StatusOK).Text("task")] = true
		expected := request.send(source)
		values.Set("model", name)
		request.Path = route + "?" + values.Encode()
		actual := request.send(destination)
		actual["version"] = expected["version"]
		if !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s: got %.300s, expected %.300s", request.Path, fmt.Sprint(actual), fmt.Sprint(expected))
		}
	}
	if len(tasks) != 3 {
		t.Errorf("moved models of the tasks %v, expected all three", tasks)
	}
}

// findDifference describes a path at which got differs from expected, or returns "". Objects may have extra
// members, and numbers may differ by floating-point rounding.
func findDifference(path string, got, expected any, tolerance float64) (difference string) {
	switch expected := expected.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name := range expected {
			difference = cmp.Or(difference, findDifference(path+"."+name, members[name], expected[name], tolerance))
		}
		return difference
	case []any:
		if items, _ := got.([]any); len(items) == len(expected) {
			for i := range expected {
				difference = cmp.Or(difference, findDifference(fmt.Sprint(path, ".", i), items[i], expected[i], tolerance))
			}
			return difference
		}
	case float64:
		if number, ok := got.(float64); ok && math.Abs(number-expected) <= tolerance*max(1, math.Abs(expected)) {
			return ""
		}
	default:
		if got == expected {
			return ""
		}
	}
	return fmt.Sprintf("%s is %.200s, and was %.200s", path, fmt.Sprint(got), fmt.Sprint(expected))
}

func readGzipFile(t *testing.T, path string) []byte {
	compressed, err := os.ReadFile(path)
	requireNoError(t, err)
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	requireNoError(t, err)
	data, err := io.ReadAll(r)
	requireNoError(t, err)
	return data
}
