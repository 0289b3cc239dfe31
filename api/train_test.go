package api_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

func TestEachAlgorithmTrainsAndPredicts(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		algorithms := s.Get("/algorithms").RequireStatus(200)
		for i, algorithm := range []string{"adaline", "madaline", "rbf", "auto"} {
			job := s.Train("model=iris&target=species&promote=true&algorithm="+algorithm, readIris(t))
			assertEqual(t, "state", job.Text("state"), "succeeded")
			assertEqual(t, "version", job.Number("version"), float64(i+1))
			assertEqual(t, "the job at Location", s.Get(job.Header.Get("Location")).RequireStatus(200).JSON("metrics"), job.JSON("metrics"))
			assertContains(t, "/algorithms", algorithms.JSON("algorithms"), `"name":`+job.JSON("algorithm"))

			response := s.Post("/predict", newPredictRequest("iris", newSetosaRow())).RequireStatus(200)
			assertEqual(t, "the served version", response.Number("version"), float64(i+1))
			assertEqual(t, "predictions", response.JSON("predictions"), `["setosa"]`)
			assertEqual(t, "classes", response.JSON("classes"), `["setosa","versicolor","virginica"]`)

			assertEqual(t, "the model's job", s.Get("/models/iris").RequireStatus(200).Text("job"), job.Text("id"))
			weights := s.Get("/models/iris/weights").RequireStatus(200)
			assertEqual(t, "inputs", len(weights.List("input_names")), 4)
			assertEqual(t, "biases", len(weights.List("bias")), len(weights.List("weights")))
		}
	})
}

func TestInvalidTrainingKeepsLiveVersion(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		s.Train("model=m&"+fastIrisOptions, readIris(t))
		before := s.Post("/predict", newPredictRequest("m", newSetosaRow())).RequireStatus(200)
		for _, c := range []struct {
			query, table string
			status       int
			expected     string
		}{
			{"target=specie", readIris(t), 422, `"species"`},
			{"", readIris(t), 400, "target"},
			{"target=species", "", 400, "no table"},
			{"target=species&taget=x", readIris(t), 400, `did you mean "target"`},
			{"target=species&params.centres=3", readIris(t), 400, `did you mean "params.centers"`},
			{"target=species&algorithm=rfb", readIris(t), 400, "rbf"},
			{"target=species", readIris(t) + "1,2,3,4,setosa,5,6\n" + readIris(t)[strings.Index(readIris(t), "\n")+1:], 422, "line 152"},
			{"target=species", "a,species\n1.5,x\n2.5,x\n0.5,x\n", 422, "one class"},
			{"target=species", "a,species\n", 422, "no rows"},
			{"target=species", "\x00\xff\xfe\x01 not a table \x80", 422, ""},
			{"target=species&algorithm=adaline&params.learning_rate=50", readIris(t), 422, "learning_rate"},
		} {
			s.Post("/train?model=m&wait=1m&"+c.query, c.table).AssertProblem(c.status, c.expected)
		}
		assertEqual(t, "the live model's prediction", string(s.Post("/predict", newPredictRequest("m", newSetosaRow())).Body), string(before.Body))
		assertEqual(t, "versions", s.Get("/models/m").JSON("versions"), "[1]")
	})
}

func TestFailedJobIsIncludedInProblem(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	response := s.Post("/train?model=m&target=y&algorithm=adaline&params.learning_rate=50&wait=1m", buildPlaneCSV(40)).AssertProblem(422, "diverge")
	assertEqual(t, "state", response.Text("job.state"), "failed")
	assertEqual(t, "the job resource", s.Get(response.Header.Get("Location")).RequireStatus(200).Text("error"), response.Text("detail"))
	s.Get("/jobs/"+response.Text("job.id")+"/trace").AssertProblem(404, "params.trace")
}

func TestPollAndCancelJobs(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		running := s.Post("/train?model=slow&wait=10ms&"+endlessOptions, buildPlaneCSV(5000)).RequireStatus(202).Header.Get("Location")
		assertEqual(t, "state", s.Post(running+"/cancel", nil).RequireStatus(200).Text("state"), "cancelled")
		assertEqual(t, "state after a wait", s.Get(running+"?wait=1m").RequireStatus(200).Text("state"), "cancelled")
		s.Get("/models/slow").AssertProblem(404, `"slow"`)

		queued := s.Post("/train?model=quick&"+fastIrisOptions, readIris(t)).RequireStatus(202).Header.Get("Location")
		assertEqual(t, "state", s.Get(queued+"?wait=60").RequireStatus(200).Text("state"), "succeeded")
		assertEqual(t, "state after a late cancel", s.Post(queued+"/cancel", nil).RequireStatus(200).Text("state"), "succeeded")
		assertEqual(t, "cancelled jobs", s.Get("/jobs?state=cancelled").RequireStatus(200).Text("jobs.0.model"), "slow")
		assertEqual(t, "one model's jobs", len(s.Get("/jobs?model=quick").RequireStatus(200).List("jobs")), 1)
	})
}

func TestDryRunTrainsNothing(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	table := buildCSV("id,x,y", 60, func(i int) string {
		return fmt.Sprint(i+1, ",", float64(i*7%13)/2, ",", []string{"no", "yes"}[i*7%13/7])
	})
	plan := s.Post("/train?model=m&target=y&dry_run=true", table).RequireStatus(200)
	assertEqual(t, "task", plan.Text("task"), "classification")
	assertEqual(t, "the last column's type", plan.Text("columns.2.type"), "text")
	assertContains(t, "warnings", plan.JSON("warnings"), `\"id\"`)

	stored := s.Post("/train?model=m&target=y&dry_run&dataset="+s.Post("/datasets", table).RequireStatus(201).Text("id"), nil).RequireStatus(200)
	assertEqual(t, "the plan for the stored table", string(stored.Body), string(plan.Body))
	assertEqual(t, "jobs", s.Get("/jobs").RequireStatus(200).JSON("jobs"), "[]")
}

func TestIdempotencyKey(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		keyed := s.With("Idempotency-Key", "nightly-1")
		first := keyed.Train("model=m&"+fastIrisOptions, form{"file", readIris(t)}).Text("id")
		assertEqual(t, "the job under a new boundary", keyed.Train("model=m&"+fastIrisOptions, form{"file", readIris(t)}).Text("id"), first)
		assertEqual(t, "the job without a wait", keyed.Post("/train?model=m&"+fastIrisOptions, readIris(t)).RequireStatus(200).Text("id"), first)

		keyed.Post("/train?model=m&seed=1&"+fastIrisOptions, readIris(t)).AssertProblem(422, "Idempotency-Key")
		keyed.Post("/train?model=m&"+fastIrisOptions, readIris(t)+"5,3,1,0.2,setosa\n").AssertProblem(422, "Idempotency-Key")
		s.With("Idempotency-Key", "\xff").Post("/train?model=m&"+fastIrisOptions, readIris(t)).AssertProblem(400, "Idempotency-Key")
		assertEqual(t, "jobs", len(s.Get("/jobs").List("jobs")), 1)
	})
}

func TestWarmStart(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	const query = "target=y&algorithm=adaline&validation=0&params.max_epochs=1&params.learning_rate=0.005"
	first := s.Train("model=m&"+query, buildPlaneCSV(60)).Number("metrics.train.rmse")
	if second := s.Train("model=m&from=m@1&"+query, buildPlaneCSV(60)).Number("metrics.train.rmse"); second >= first {
		t.Errorf("a second epoch took the error from %v to %v", first, second)
	}
	s.Post("/train?model=m&from=absent&"+query, buildPlaneCSV(60)).AssertProblem(http.StatusNotFound, `"absent"`)
}

func TestColumnNamesMayContainCommas(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	table := buildCSV(`"size, m²",rooms,"zip, area",[old] age,"price, usd"`, 40, func(i int) string {
		return fmt.Sprintf("%d.5,%d,0%d,%d,%d.25", i*7%13, i%4, i%3, i*5%9, i*7%13*3+i%4)
	})
	dataset := s.Post("/datasets", table).RequireStatus(201).Text("id")
	for _, features := range [][]string{{"size, m²", "zip, area", "[old] age"}, {`["size, m²","zip, area","[old] age"]`}} {
		query := url.Values{"target": {"price, usd"}, "features": features, "categorical": {"zip, area"}}.Encode()
		for _, plan := range []*servertest.Response{
			s.Post("/train?model=m&dry_run&"+query, table).RequireStatus(200),
			s.Post("/train?model=m&dry_run&dataset="+dataset+"&"+query, nil).RequireStatus(200),
		} {
			assertEqual(t, "target", plan.Text("target"), "price, usd")
			assertEqual(t, "features", fmt.Sprint(len(plan.List("features")), plan.Text("features.0.name"), plan.JSON("features.1.categories")), `3size, m²["00","01","02"]`)
		}
	}
}

func TestWarningsAreOrderedBySeverity(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	table := buildCSV("x,kind,y", 300, func(i int) string {
		target := fmt.Sprint(random.Float64())
		if i%5 == 0 {
			target = ""
		}
		return fmt.Sprint(random.Float64(), ",", []string{"red", "Red", "green", "blue"}[random.IntN(4)], ",", target)
	})
	warnings := servertest.New(t).Train("model=m&target=y"+fastOptions, table).List("warnings")
	assertContains(t, "the first warning", fmt.Sprint(warnings[0]), "not clearly better")
	assertContains(t, "the second warning", fmt.Sprint(warnings[1]), "60 rows")
	assertContains(t, "the last warning", fmt.Sprint(warnings[len(warnings)-1]), "letter case")
}
