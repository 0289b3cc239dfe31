package store_test

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
)

// runOnEachStore runs test on a fresh store of each kind.
func runOnEachStore(t *testing.T, test func(t *testing.T, s *store.Store)) {
	t.Parallel()
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) { test(t, storetest.Open(t, database)) })
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireFault(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if fault.KindOf(err) != kind || !strings.Contains(fault.Message(err), text) {
		t.Fatalf("got %v of kind %d; expected kind %d with %q", err, fault.KindOf(err), kind, text)
	}
}

func newContent(data []byte) store.Content {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func newRandomBytes(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func readBlob(t testing.TB, s *store.Store, id string) ([]byte, error) {
	var data bytes.Buffer
	err := s.ReadBlob(t.Context(), id, func(r io.Reader) error {
		_, err := data.ReadFrom(r)
		return err
	})
	return data.Bytes(), err
}

func newSubmission(model string) store.Submission {
	return store.Submission{
		ID: store.NewJobID(), Model: model, Spec: json.RawMessage(`{"seed":1}`), MaxQueued: 1000,
		Upload: &store.Upload{Rows: 4, Bytes: 5, Content: newContent([]byte("table"))},
	}
}

func enqueueJob(t testing.TB, s *store.Store, sub store.Submission) store.JobArgs {
	t.Helper()
	job, err := s.EnqueueJob(t.Context(), sub)
	requireNoError(t, err)
	return store.JobArgs{Job: job.ID}
}

func claimJob(t testing.TB, s *store.Store, attempt store.JobArgs) store.JobArgs {
	t.Helper()
	_, err := s.ClaimJob(t.Context(), attempt)
	requireNoError(t, err)
	return attempt
}

func newResult(weights, rejectionReason string) store.Result {
	return store.Result{
		Model: newContent([]byte(weights)), Report: json.RawMessage(`{"algorithm":"rbf"}`), Signature: json.RawMessage(`"` + weights + `"`),
		Summary:         store.Summary{Algorithm: "rbf"},
		DecidePromotion: func(string) (string, json.RawMessage, error) { return rejectionReason, nil, nil },
	}
}

// runJob enqueues, claims and completes a job, with weights as the model's bytes.
func runJob(t testing.TB, s *store.Store, model, weights, rejectionReason string) *store.Job {
	t.Helper()
	return completeJob(t, s, claimJob(t, s, enqueueJob(t, s, newSubmission(model))), newResult(weights, rejectionReason))
}

func completeJob(t testing.TB, s *store.Store, attempt store.JobArgs, r store.Result) *store.Job {
	t.Helper()
	requireNoError(t, s.CompleteJob(t.Context(), attempt, r))
	return getJob(t, s, attempt.Job)
}

func getJob(t testing.TB, s *store.Store, id string) *store.Job {
	t.Helper()
	job, err := s.GetJob(t.Context(), id)
	requireNoError(t, err)
	return job
}

func resolveReference(t *testing.T, s *store.Store, reference string) (store.Version, error) {
	ref, err := store.ParseRef(reference)
	if err != nil {
		return store.Version{}, err
	}
	return s.ResolveRef(t.Context(), ref)
}

func requireWeights(t *testing.T, s *store.Store, reference, expected string) {
	t.Helper()
	version, err := resolveReference(t, s, reference)
	requireNoError(t, err)
	actual, err := readBlob(t, s, version.Blob)
	if err != nil || string(actual) != expected {
		t.Fatalf("%s holds %q, %v; expected %q", reference, actual, err, expected)
	}
}

func requireRowCount(t *testing.T, s *store.Store, table string, expected int) {
	t.Helper()
	if actual := s.Count(t, table); actual != expected {
		t.Fatalf("%s has %d rows, expected %d", table, actual, expected)
	}
}
