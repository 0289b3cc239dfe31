package jobs_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/datasets"
	"github.com/radialine/radialine/internal/ingest"
	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
	"github.com/radialine/radialine/internal/table"
)

// replica is a queue with its dependencies. Its cache does not watch the store for changes.
type replica struct {
	*jobs.Queue
	t      *testing.T
	store  *store.Store
	cache  *serving.Cache
	budget *memory.Budget
	stop   func()
}

func startReplica(t *testing.T, s *store.Store, configure func(*jobs.Config)) *replica {
	config := jobs.Config{Workers: 2, MaxQueued: 100, MaxRestarts: 5, Timeout: time.Hour, KeepUploads: time.Hour, Limits: learn.DefaultLimits()}
	if configure != nil {
		configure(&config)
	}
	r := &replica{t: t, store: s, cache: serving.New(s, 1<<30, storetest.Log(t)), budget: memory.NewBudget(1<<30, "--memory")}
	r.Queue = jobs.New(s, r.cache, r.budget, config, storetest.Log(t))
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := r.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	r.stop = func() { cancel(); running.Wait() }
	t.Cleanup(r.stop)
	return r
}

func disableWorkers(c *jobs.Config) { c.Workers = 0 }

// runOnEachStore runs test on a fresh store of each kind.
func runOnEachStore(t *testing.T, test func(t *testing.T, s *store.Store)) {
	t.Parallel()
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) { test(t, storetest.Open(t, database)) })
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newLinearTable returns a table with the given header, whose last column is the sum of the others plus noise.
func newLinearTable(t *testing.T, header string, rows int) *table.Table {
	text := []byte(header + "\n")
	for i := range rows {
		a, b := float64(i*7%11)+0.5, float64(i*5%13)+0.25
		text = fmt.Appendf(text, "%g,%g,%g\n", a, b, a+b+float64(i%3)/10)
	}
	return parseTable(t, string(text))
}

func parseTable(t *testing.T, text string) *table.Table {
	source, err := ingest.Open(strings.NewReader(text), -1, table.DefaultLimits(), nil)
	requireNoError(t, err)
	read, err := source.Read(t.Context(), table.Options{})
	requireNoError(t, err)
	return read
}

// newRequest returns a request for an ADALINE that runs exactly the given number of epochs.
func newRequest(t *testing.T, rows, epochs int) jobs.Request {
	return jobs.Request{Model: "m", Table: newLinearTable(t, "a,b,y", rows), Options: models.Options{
		Target: models.Names{"y"}, Algorithm: "adaline", Preset: models.Textbook,
		Params: map[string]any{"max_epochs": float64(epochs), "tolerance": 0.0, "learning_rate": 0.001},
	}}
}

func newShortRequest(t *testing.T) jobs.Request { return newRequest(t, 60, 50) }

func newLongRequest(t *testing.T) jobs.Request { return newRequest(t, 20_000, 1_000_000) }

// Submit gives the request a new reservation, as a handler does.
func (r *replica) Submit(ctx context.Context, request jobs.Request) (*store.Job, error) {
	request.Memory = r.budget.Open()
	return r.Queue.Submit(ctx, request)
}

func (r *replica) submitJob(request jobs.Request) string {
	r.t.Helper()
	job, err := r.Submit(r.t.Context(), request)
	requireNoError(r.t, err)
	return job.ID
}

func (r *replica) waitForState(id string, expected store.State) *store.Job {
	r.t.Helper()
	job, err := r.Wait(r.t.Context(), id, time.Minute)
	requireNoError(r.t, err)
	if job.State != expected {
		r.t.Fatalf("the job is %s, not %s: %s", job.State, expected, *cmp.Or(job.Error, new("")))
	}
	return job
}

func (r *replica) trainModel(request jobs.Request) *store.Job {
	r.t.Helper()
	return r.waitForState(r.submitJob(request), store.Succeeded)
}

func (r *replica) waitUntilJob(id, description string, condition func(*store.Job) bool) {
	r.t.Helper()
	storetest.WaitUntil(r.t, description, func() bool {
		job, err := r.store.GetJob(r.t.Context(), id)
		requireNoError(r.t, err)
		return condition(job)
	})
}

func (r *replica) waitForEpochs(id string) {
	r.t.Helper()
	r.waitUntilJob(id, "the job has a history", func(job *store.Job) bool { return job.Epochs > 0 })
}

func (r *replica) waitUntilIdle() {
	r.t.Helper()
	storetest.WaitUntil(r.t, "workers and memory are free", func() bool { return len(r.Running()) == 0 && r.budget.Used() == 0 })
}

func (r *replica) getWeights(reference string) string {
	r.t.Helper()
	entry, err := r.cache.Get(r.t.Context(), reference)
	requireNoError(r.t, err)
	weights, err := json.Marshal(entry.Model.Weights())
	requireNoError(r.t, err)
	return string(weights)
}

// enqueueWithMemory queues a short job whose memory estimate is bytes, and returns its id.
func (r *replica) enqueueWithMemory(bytes int64) string {
	request := newShortRequest(r.t)
	spec, err := json.Marshal(map[string]any{"options": request.Options, "memory": bytes})
	requireNoError(r.t, err)
	job, err := r.store.EnqueueJob(r.t.Context(), store.Submission{
		ID: store.NewJobID(), Model: "large", Spec: spec, Upload: new(datasets.NewUpload(request.Table)), MaxQueued: 100,
	})
	requireNoError(r.t, err)
	return job.ID
}
