package jobs_test

import (
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

func TestRetryMatchesInEveryEncoding(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--role=serve").With("Idempotency-Key", "key")
	const query = "/train?model=m&target=y&algorithm=madaline&params.rule=mr2&params.hidden="
	const csv = "a,b,y\n1.50,x,no\n2.25,z,yes\n3.00,x,no\n4.75,z,yes\n"
	rows := []servertest.Object{{"a": 1.5, "b": "x", "y": "no"}, {"a": 2.25, "b": "z", "y": "yes"}, {"a": 3, "b": "x", "y": "no"}, {"a": 4.75, "b": "z", "y": "yes"}}
	expected := s.Post(query+"3,2&params.max_epochs=9", csv).RequireStatus(202).Text("id")
	for name, response := range map[string]*servertest.Response{
		"a JSON list in the query": s.Post(query+"[3,2]&params.max_epochs=9.0", csv),
		"semicolons":               s.Post(query+"3,2&params.max_epochs=9", strings.ReplaceAll(csv, ",", ";")),
		"a JSON body": s.Post("/train", servertest.Object{
			"model": "m", "target": "y", "algorithm": "madaline", "promote": "auto", "instances": rows,
			"params": servertest.Object{"rule": "mr2", "hidden": []int{3, 2}, "max_epochs": 9},
		}),
	} {
		if response.Status != 202 || response.Text("id") != expected {
			t.Errorf("%s returned %s", name, response.Body)
		}
	}
	s.Post(query+"2,3&params.max_epochs=9", csv).AssertProblem(422, "Idempotency-Key")
	s.Post(query+"3,2&params.max_epochs=9", strings.Replace(csv, "1.50", "1.51", 1)).AssertProblem(422, "Idempotency-Key")
}

func TestRetryDoesNotReportADeletedModelAsPromoted(t *testing.T) {
	t.Parallel()
	s := servertest.New(t).With("Idempotency-Key", "key")
	const query = "model=iris&target=species&algorithm=adaline"
	iris := servertest.ReadFile(t, "examples/iris.csv")
	for range 2 {
		if job := s.Train(query, iris); job.Value("promoted") != true {
			t.Fatalf("got %s", job.Body)
		}
	}
	s.Delete("/models/iris").RequireStatus(204)
	if job := s.Train(query, iris); job.Value("promoted") != false || !strings.Contains(job.Text("not_promoted_reason"), "deleted") {
		t.Errorf("got %s", job.Body)
	}
}
