package client_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/api/client"
	"github.com/radialine/radialine/internal/servertest"
)

const lineCSV = "x,y\n1,3.5\n2,5.5\n3,7.5\n4,9.5\n"

func newAdalineParams(params client.Params) client.TrainParams {
	return client.TrainParams{Model: "line", Target: []string{"y"}, Algorithm: "adaline", Params: params}
}

func TestTrainAndPredict(t *testing.T) {
	t.Parallel()
	c := &client.Client{URL: servertest.New(t, "--api-keys=admin:key").URL + "/", Key: "key"}
	job, err := c.TrainAndWait(t.Context(), newAdalineParams(client.Params{"rule": "least_squares"}), strings.NewReader(lineCSV))
	if err != nil || *job.Version != 1 {
		t.Fatalf("got %+v, %v", job, err)
	}
	type point struct {
		X float64 `json:"x"`
	}
	for _, row := range []any{map[string]any{"x": 5}, point{5}, []float64{5}} {
		prediction, err := c.PredictRows(t.Context(), "line@1", row)
		if err != nil || fmt.Sprintf("%.3f", prediction.Predictions) != "[11.500]" {
			t.Errorf("%v returned %+v, %v", row, prediction, err)
		}
	}

	fromDataset := newAdalineParams(client.Params{"rule": "least_squares"})
	fromDataset.Dataset = job.Dataset
	if _, err := c.TrainAndWait(t.Context(), fromDataset, nil); err != nil {
		t.Fatal(err)
	}
	model, err := c.GetModel(t.Context(), "line@2")
	if err != nil || !slices.Equal(model.Versions, []int{1, 2}) {
		t.Errorf("got %+v, %v", model, err)
	}
}

func TestErrorResponseIsAProblem(t *testing.T) {
	t.Parallel()
	c := &client.Client{URL: servertest.New(t).URL}
	_, err := c.PredictRows(t.Context(), "absent", []float64{1})
	if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != http.StatusNotFound || !strings.Contains(err.Error(), "absent") {
		t.Errorf("got %v", err)
	}
}

func TestFailedJobReturnsItsError(t *testing.T) {
	t.Parallel()
	c := &client.Client{URL: servertest.New(t).URL}
	for _, wait := range []string{"", "1m"} {
		params := newAdalineParams(client.Params{"learning_rate": 1000})
		params.Wait = wait
		job, err := c.TrainAndWait(t.Context(), params, strings.NewReader(lineCSV))
		if err == nil || job == nil || job.State != client.JobStateFailed || !strings.Contains(err.Error(), "learning_rate") {
			t.Errorf("got %+v, %v", job, err)
		}
	}
}

func TestWaitCanBeResumed(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--role=serve") // No worker takes the job.
	c := &client.Client{URL: s.URL}
	job, err := c.Train(t.Context(), newAdalineParams(nil), strings.NewReader(lineCSV))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	job, err = c.Wait(ctx, job)
	if !errors.Is(err, context.DeadlineExceeded) || job.State != client.JobStateQueued {
		t.Fatalf("got %+v, %v", job, err)
	}
	if _, err := c.CancelJob(t.Context(), job.ID); err != nil {
		t.Fatal(err)
	}
	job, err = c.Wait(t.Context(), job)
	if err == nil || job.State != client.JobStateCancelled {
		t.Errorf("got %+v, %v", job, err)
	}
}

func TestEveryOptionTypeIsEncoded(t *testing.T) {
	t.Parallel()
	c := &client.Client{URL: servertest.New(t).URL}
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(strings.Replace(lineCSV, "y", `"net, in €"`, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	params := newAdalineParams(client.Params{"rule": "least_squares"})
	params.Target, params.Scale, params.Seed, params.IdempotencyKey = []string{"net, in €"}, new(false), new(int64(1<<53+1)), "tonight"
	plan, err := c.DryRun(t.Context(), params, file)
	if err != nil || plan.Target != "net, in €" || plan.Rows != 4 {
		t.Fatalf("got %+v, %v", plan, err)
	}
	for range 2 { // The repeat adds no version.
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			t.Fatal(err)
		}
		if job, err := c.TrainAndWait(t.Context(), params, file); err != nil || *job.Version != 1 {
			t.Fatalf("got %+v, %v", job, err)
		}
	}
	if model, err := c.GetModel(t.Context(), "line"); err != nil || *model.Seed != *params.Seed {
		t.Errorf("got %+v, %v", model, err)
	}
	if weights, err := c.GetWeights(t.Context(), "line"); err != nil || weights.InputScale[0] != 1 {
		t.Errorf("got %+v, %v", weights, err)
	}
}

func TestEveryBodyAndResponseType(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	c := &client.Client{URL: s.URL}
	s.Train("model=line&target=y&algorithm=adaline", lineCSV)
	if alias, err := c.SetAlias(t.Context(), "line", "staging", client.AliasRequest{Version: 1}); err != nil || alias.Alias != "staging" {
		t.Errorf("got %+v, %v", alias, err)
	}
	if file, err := c.GetONNX(t.Context(), "line@staging"); err != nil || !bytes.Equal(file, s.Get("/models/line/onnx").Body) {
		t.Errorf("got %d bytes, %v", len(file), err)
	}
	if err := c.DeleteModel(t.Context(), "line?"); err == nil {
		t.Error("a name was truncated at its question mark")
	}
	if err := c.DeleteModel(t.Context(), "line"); err != nil {
		t.Error(err)
	}
	s.Get("/models/line").AssertProblem(404)
}

func TestProxyErrorIsAProblem(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "no upstream", http.StatusBadGateway)
	}))
	defer proxy.Close()
	_, err := (&client.Client{URL: proxy.URL}).GetHealth(t.Context())
	if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != http.StatusBadGateway || !strings.Contains(problem.Detail, "no upstream") {
		t.Errorf("got %v", err)
	}
}
