package api_test

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

func TestVersionsAliasesAndDeletes(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		getServedVersion := func(ref string) float64 {
			return s.Post("/predict", newPredictRequest(ref, newSetosaRow())).RequireStatus(200).Number("version")
		}
		s.Train("model=m&"+fastIrisOptions, readIris(t))
		s.Train("model=m&"+fastIrisOptions, readIris(t))
		assertEqual(t, "promoted with promote=false", s.Train("model=m&promote=false&"+fastIrisOptions, readIris(t)).Value("promoted"), false)
		assertContains(t, "the reason", s.Train("model=m&min_score=0.999&"+fastIrisOptions, readIris(t)).Text("not_promoted_reason"), "min_score")
		assertEqual(t, "live", getServedVersion("m"), 2)

		s.Do(http.MethodPut, "/models/m/aliases/live", object{"version": 1}).RequireStatus(200)
		s.With("Content-Type", curlDefaultType).Do(http.MethodPut, "/models/m/aliases/staging", `{"version": 3}`).RequireStatus(200)
		assertEqual(t, "live after a rollback", getServedVersion("m"), 1)
		assertEqual(t, "staging", getServedVersion("m@staging"), 3)
		assertEqual(t, "aliases", s.Get("/models/m%40staging").RequireStatus(200).JSON("aliases"), `{"live":1,"staging":3}`)
		s.Do(http.MethodPut, "/models/m/aliases/live", object{"version": 9}).AssertProblem(404, "version 9")
		s.Do(http.MethodPut, "/models/m/aliases/live", object{}).AssertProblem(400, "version")
		s.Do(http.MethodPut, "/models/m/aliases/7", object{"version": 1}).AssertProblem(400, "alias")

		s.Delete("/models/m@3").AssertProblem(409, "staging")
		s.Delete("/models/m/aliases/staging").RequireStatus(204)
		s.Delete("/models/m@3").RequireStatus(204)
		s.Delete("/models/m?version=2").AssertProblem(400, `"version"`)
		assertEqual(t, "versions", s.Get("/models/m").JSON("versions"), "[1,2,4]")
		s.Delete("/models/m").RequireStatus(204)
		s.Post("/predict", newPredictRequest("m", newSetosaRow())).AssertProblem(404)
		s.Delete("/models/m").AssertProblem(404)
	})
}

func TestDatasetLifecycle(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		created := s.Post("/datasets?categorical=zip&missing=-9", "size,zip,sold,day\n1.5,01,true,2024-01-31\n-9,02,false,2024-02-01\n2.5,01,true,\n").RequireStatus(201)
		assertEqual(t, "rows", created.Number("rows"), 3)
		for i, expected := range []string{"size number 1", "zip text 0", "sold boolean 0", "day time 1"} {
			column := created.List("columns")[i].(object)
			assertEqual(t, "column", fmt.Sprint(column["name"], " ", column["type"], " ", column["missing"]), expected)
		}
		assertEqual(t, "mean size", created.Number("columns.0.summary.mean"), 2)
		path := created.Header.Get("Location")
		assertEqual(t, "the stored description", string(s.Get(path).RequireStatus(200).Body), string(created.Body))
		s.Delete(path).RequireStatus(204)
		s.Get(path).AssertProblem(404)
		s.Post("/train?model=m&target=size&dataset="+created.Text("id"), nil).AssertProblem(404, created.Text("id"))

		upload := s.Train("model=m&"+fastIrisOptions, readIris(t)).Text("dataset")
		stored := s.Post("/datasets?dataset="+upload, nil).RequireStatus(201).Text("id")
		s.Train("model=width&target=petal_width&algorithm=adaline&dataset="+stored, nil)
		assertEqual(t, "rows scored", s.Post("/evaluate?model=m&dataset="+stored, nil).RequireStatus(200).Number("metrics.rows"), 150)
		for _, name := range []string{"missing", "header", "columns", "encoding", "sheet", "separator", "decimal", "date_order", "keep_case"} {
			for _, path := range []string{"/evaluate?model=m&", "/predict?model=m&", "/train?model=m&target=species&", "/datasets?"} {
				s.Post(path+name+"=1&dataset="+stored, nil).AssertProblem(400, "option "+name, "already")
			}
		}
		s.Post("/datasets?categorical=species&dataset="+stored, nil).AssertProblem(400, "categorical")
	})
}

func TestListsArePaginated(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		for _, list := range []string{"jobs", "models", "datasets"} {
			assertEqual(t, "an empty list", string(s.Get("/"+list).RequireStatus(200).Body), `{"`+list+`":[]}`+"\n")
		}
		for i := range 5 {
			s.Train(fmt.Sprint("algorithm=adaline&target=y&model=m", i, "&dataset=", s.Post("/datasets", buildPlaneCSV(10)).Text("id")), nil)
		}
		for _, list := range []string{"jobs", "models", "datasets"} {
			var items []any
			pages := 0
			for cursor, hasMore := "", true; hasMore; pages++ {
				page := s.Get("/" + list + "?limit=2&cursor=" + cursor).RequireStatus(200)
				items = slices.Concat(items, page.List(list))
				hasMore = page.Has("next_cursor")
				if hasMore {
					cursor = page.Text("next_cursor")
				}
			}
			assertEqual(t, "pages of "+list, pages, 3)
			assertEqual(t, list, fmt.Sprint(items), fmt.Sprint(s.Get("/"+list).List(list)))
		}
	})
}

func TestInvalidCursorsAreRejected(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	id := s.Post("/datasets", buildPlaneCSV(10)).Text("id")
	for _, list := range []string{"/jobs", "/datasets"} {
		s.Get(list + "?cursor=" + id).RequireStatus(200)
		for _, cursor := range []string{"2", "iris", id[:20], "urn:uuid:" + id, "00000000-0000-0000-0000-000000000000"} {
			s.Get(list + "?cursor=" + cursor).RequireStatus(400)
		}
	}
	s.Get("/models?cursor=deleted-since").RequireStatus(200)
	s.Get("/models?cursor=iris@2").RequireStatus(400)
}

func TestMalformedPathsAndCursorsAreNotServerErrors(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		for _, malformed := range []string{"%00", "%ff%fe", "a%2Fb", "%27%3B--", "m@99999999999999999999"} {
			for _, template := range []string{
				"GET /jobs/%s", "GET /jobs/%s/epochs", "GET /jobs/%s/trace", "POST /jobs/%s/cancel", "GET /models/%s", "GET /models/%s/weights",
				"DELETE /models/%s", "DELETE /models/m/aliases/%s", "GET /datasets/%s", "DELETE /datasets/%s", "POST /datasets?dataset=%s",
				"GET /jobs?cursor=%s", "GET /jobs?model=%s", "GET /models?cursor=%s", "GET /datasets?cursor=%s",
			} {
				method, path := splitPattern(fmt.Sprintf(template, malformed))
				if response := s.Do(method, path, nil); response.Status >= 500 {
					t.Errorf("%s %s: %s", method, path, response.Body)
				}
			}
		}
	})
}

func TestDatasetDryRunStoresNothing(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	described := s.Post("/datasets?dry_run=true", readIris(t)).RequireStatus(200)
	assertEqual(t, "stored tables", s.Get("/datasets").JSON("datasets"), "[]")
	assertEqual(t, "columns", described.JSON("columns"), s.Post("/datasets", readIris(t)).RequireStatus(201).JSON("columns"))
}

func TestRegressionReportsActualVsPredicted(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&target=y&algorithm=adaline&params.rule=least_squares", buildPlaneCSV(2000))
	var model struct {
		Pairs []struct{ Actual, Predicted []float64 }
	}
	s.Get("/models/m").Decode(&model)
	assertEqual(t, "pairs", len(model.Pairs[0].Actual), 200)
	for i, actual := range model.Pairs[0].Actual {
		assertEqual(t, "an exact fit's pair agrees", math.Abs(actual-model.Pairs[0].Predicted[i]) < 1e-3, true)
	}
}
