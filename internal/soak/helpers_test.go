//go:build unix

package soak_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"syscall"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// generateLinearCSV returns a table with y ≈ a + b + offset, so that a prediction identifies the training table.
func generateLinearCSV(rows int, offset float64) string {
	text := []byte("a,b,y\n")
	for i := range rows {
		a, b := float64(i*7%11)/4-1, float64(i*5%13)/4-1
		text = fmt.Appendf(text, "%g,%g,%g\n", a, b, a+b+offset+float64(i%3)/100)
	}
	return string(text)
}

// formatFixedEpochQuery returns the options of a seeded job that runs for exactly this many epochs.
func formatFixedEpochQuery(model string, epochs int) string {
	return fmt.Sprintf("model=%s&target=y&algorithm=adaline&validation=0&seed=7"+
		"&params.learning_rate=0.01&params.tolerance=0&params.max_epochs=%d", model, epochs)
}

// A slow job takes a few seconds: long enough to be interrupted, and short enough to wait for.
const slowRows, slowEpochs = 20_000, 15_000

func submitSlowJob(s *servertest.Server, model string) string {
	return s.Post("/train?"+formatFixedEpochQuery(model, slowEpochs), generateLinearCSV(slowRows, 0)).RequireStatus(http.StatusAccepted).Text("id")
}

// waitUntilRunning waits until a job has saved an epoch in the attempt that follows the given number of
// recoveries.
func waitUntilRunning(t *testing.T, s *servertest.Server, id string, recoveries float64) {
	t.Helper()
	storetest.WaitUntil(t, "the job is running", func() bool {
		job := s.Get("/jobs/" + id)
		if job.Has("finished_at") {
			t.Fatalf("the job ended too soon: %s", job.Body)
		}
		return job.Text("state") == "running" && job.Number("epochs") > 0 && job.Number("recoveries") == recoveries
	})
}

func waitForFinalState(t *testing.T, s *servertest.Server, id, state string, recoveries float64) *servertest.Response {
	t.Helper()
	job := s.Get("/jobs/" + id + "?wait=3m").RequireStatus(http.StatusOK)
	if job.Text("state") != state || job.Number("recoveries") != recoveries {
		t.Fatalf("expected %s after %g recoveries, got %s", state, recoveries, job.Body)
	}
	return job
}

// requireSameAsUninterruptedJob requires that a slow job produced one version, with the weights and history of the
// same job run without interruption.
func requireSameAsUninterruptedJob(t *testing.T, s *servertest.Server, id, model string) {
	t.Helper()
	reference := submitSlowJob(s, "reference")
	waitForFinalState(t, s, reference, "succeeded", 0)
	if versions := s.Get("/models/" + model).JSON("versions"); versions != "[1]" {
		t.Errorf("the job left versions %s", versions)
	}
	if s.Get("/models/"+model+"/weights").JSON("weights") != s.Get("/models/reference/weights").JSON("weights") {
		t.Error("the weights differ from an uninterrupted job's")
	}
	for _, after := range []int{0, slowEpochs - 100} {
		page := fmt.Sprintf("/epochs?limit=200&after=%d", after)
		if s.Get("/jobs/"+id+page).RequireStatus(http.StatusOK).JSON("epochs") != s.Get("/jobs/"+reference+page).JSON("epochs") {
			t.Errorf("the history after epoch %d differs from an uninterrupted job's", after)
		}
	}
}

func killProcess(p *servertest.Process) {
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// originRow is the row at which a model of generateLinearCSV predicts the table's offset.
const originRow = "a,b\n0,0\n"

// generateRandomCSV returns a table of random numbers x0, x1, … and random classes y.
func generateRandomCSV(rows, columns int) string {
	random := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for column := range columns {
		text = fmt.Appendf(text, "x%d,", column)
	}
	text = append(text, "y\n"...)
	for range rows {
		for range columns {
			text = fmt.Appendf(text, "%.4f,", random.NormFloat64())
		}
		text = fmt.Appendf(text, "c%d\n", random.IntN(3))
	}
	return string(text)
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// predictOffset returns the offset of the table that reference was trained on, or -1 for a 404.
func predictOffset(s *servertest.Server, reference string) float64 {
	response := s.Post("/predict?model="+reference, originRow)
	if response.Status == http.StatusNotFound {
		return -1
	}
	return math.Round(response.RequireStatus(http.StatusOK).Number("predictions.0"))
}
