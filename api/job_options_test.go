package api_test

import (
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

func TestJobOptionsRepeatTheRequest(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		iris := servertest.ReadFile(t, "examples/iris.csv")
		s.Train("model=first&target=species&algorithm=adaline&ignore=sepal_width", iris)
		job := s.Train("model=second&target=species&algorithm=adaline&from=first&params.max_epochs=3&promote=false", iris)
		var options map[string]any
		s.Get("/jobs/" + job.Text("id") + "/options").RequireStatus(200).Decode(&options)
		if options["from"] != "first" || options["promote"] != "false" {
			t.Errorf("the options are %v, expected from=first and promote=false", options)
		}
		s.Train("model=third&dataset="+job.Text("dataset"), options)
		if expected, actual := s.Get("/models/second@1/weights").JSON("weights"), s.Get("/models/third@1/weights").JSON("weights"); actual != expected {
			t.Errorf("the repeated job has the weights %s, expected %s", actual, expected)
		}
		s.Get("/jobs/absent/options").AssertProblem(404)
	})
}

func TestTraceHasInitialWeightsAndEncoding(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for options, expected := range map[string]string{
		"adaline&params.initial_weights=0.25,0.5":                      "[[0.25,0.5,0.75]]",
		"madaline&params.hidden=2&params.initial_weights=0.25,0.5,1,2": "[[0.25,0.5,0.75],[1,2,0.75]]",
	} {
		job := s.Train("model=m&target=t&preset=textbook&scale=true&params.trace=true&params.initial_bias=0.75&algorithm="+options,
			"a,b,t\n0,10,no\n0,20,no\n4,10,no\n4,20,yes\n")
		trace := s.Get("/jobs/" + job.Text("id") + "/trace").RequireStatus(200)
		if actual := trace.JSON("initial_weights"); actual != expected {
			t.Errorf("%s: initial_weights is %s, expected %s", options, actual, expected)
		}
		if trace.Text("inputs.1.name") != "b" || trace.Number("inputs.1.center") != 15 || trace.Number("inputs.1.scale") != 5 || trace.JSON("classes") != `["no","yes"]` {
			t.Errorf("%s: inputs is %s and classes is %s", options, trace.JSON("inputs"), trace.JSON("classes"))
		}
	}
}
