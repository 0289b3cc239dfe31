package jobs_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/datasets"
	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
)

func TestInMemoryUploadedAndStoredTablesGiveTheSameModel(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		apiReplica, worker := startReplica(t, s, disableWorkers), startReplica(t, s, nil)
		r := newShortRequest(t)
		r.Options = models.Options{Target: models.Names{"y"}, Seed: 1<<62 + 1}
		worker.trainModel(r)
		apiReplica.trainModel(r)
		dataset, err := datasets.Save(t.Context(), s, r.Table)
		requireNoError(t, err)
		r.Table, r.Dataset = nil, dataset.ID
		job := worker.trainModel(r)

		if expected := apiReplica.getWeights("m@1"); apiReplica.getWeights("m@2") != expected || apiReplica.getWeights("m@3") != expected {
			t.Error("the in-memory, reloaded and stored tables produced different weights")
		}
		if job.Algorithm != "rbf" || job.Params == nil || job.Metrics == nil || *job.Timings.FitSeconds <= 0 {
			t.Errorf("got %+v", job)
		}
		apiReplica.waitUntilIdle()
		worker.waitUntilIdle()
	})
}

func TestPromoteOptionDecidesTheLiveVersion(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		r := startReplica(t, s, nil)
		live := 0
		for _, c := range []struct {
			header, promote string
			minScore        *float64
			rejectionReason string
		}{
			{"a,b,y", "", nil, ""},
			{"a,b,y", "false", nil, "promote=false"},
			{"a,b,y", "auto", new(1.0), "min_score"},
			{"a,b,y", "auto", new(0.5), ""},
			{"a,other,y", "", nil, "other"},
			{"a,other,y", "true", nil, ""},
		} {
			request := newShortRequest(t)
			request.Table, request.Promote, request.MinScore = newLinearTable(t, c.header, 60), c.promote, c.minScore
			job := r.trainModel(request)
			if job.Promoted != (c.rejectionReason == "") || !strings.Contains(job.NotPromoted, c.rejectionReason) {
				t.Fatalf("%+v produced promoted=%v: %s", c, job.Promoted, job.NotPromoted)
			}
			if job.Promoted {
				live = *job.Version
			}
			if entry, err := r.cache.Get(t.Context(), "m"); err != nil || entry.Version != live {
				t.Fatalf("after %+v the cache gives %+v, %v; want version %d", c, entry, err, live)
			}
		}
	})
}

func TestIdempotentRetryReturnsTheFirstJobAfterItsDatasetIsDeleted(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		r := startReplica(t, s, disableWorkers)
		upload := newShortRequest(t)
		upload.IdempotencyKey = "upload"
		if first := r.submitJob(upload); r.submitJob(upload) != first {
			t.Error("a retry created a second job")
		}
		upload.Table = newLinearTable(t, "a,b,y", 61)
		if _, err := r.Submit(t.Context(), upload); fault.KindOf(err) != fault.Unprocessable {
			t.Errorf("another table under the same key returned %v", err)
		}

		dataset, err := datasets.Save(t.Context(), s, upload.Table)
		requireNoError(t, err)
		stored := newShortRequest(t)
		stored.Table, stored.Dataset, stored.IdempotencyKey = nil, dataset.ID, "stored"
		first := r.submitJob(stored)
		requireNoError(t, s.DeleteDataset(t.Context(), dataset.ID))
		if r.submitJob(stored) != first {
			t.Error("a retry created a second job")
		}
	})
}

// The same instants in another time zone have other hours of the day, and so train a different model.
func TestFingerprintIncludesTheTimeZone(t *testing.T) {
	t.Parallel()
	r := startReplica(t, storetest.Open(t, storetest.SQLite(t)), disableWorkers)
	newRequestInZone := func(hours int) jobs.Request {
		text := []byte("a,at,y\n")
		for i := range 60 {
			timestamp := time.Unix(int64(i)*7000, 0).In(time.FixedZone("", hours*3600))
			text = fmt.Appendf(text, "%d,%s,%d.5\n", i%7, timestamp.Format(time.RFC3339), i)
		}
		request := newShortRequest(t)
		request.Table, request.IdempotencyKey = parseTable(t, string(text)), "key"
		return request
	}
	r.submitJob(newRequestInZone(1))
	if _, err := r.Submit(t.Context(), newRequestInZone(2)); !strings.Contains(fault.Message(err), "Idempotency-Key") {
		t.Errorf("got %v", err)
	}
}

func TestFromIsResolvedAtSubmission(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		first := startReplica(t, s, nil)
		first.trainModel(newShortRequest(t))
		next := newShortRequest(t)
		next.Model, next.From = "next", "m"
		first.trainModel(next)
		first.stop()

		id := startReplica(t, s, disableWorkers).submitJob(next)
		requireNoError(t, s.DeleteModel(t.Context(), store.Ref{Name: "m"}))
		requireNoError(t, s.Sweep(t.Context(), 0))
		second := startReplica(t, s, nil)
		second.waitForState(id, store.Succeeded)
		if second.getWeights("next@1") != second.getWeights("next@2") {
			t.Error("the job did not start from the version that it was given")
		}
	})
}

func TestRejectedRequestsQueueNoJob(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t, storetest.SQLite(t))
	r := startReplica(t, s, nil)
	for expected, invalidate := range map[string]func(*jobs.Request){
		"cannot name a model": func(r *jobs.Request) { r.Model = "a/b" },
		"promote must be":     func(r *jobs.Request) { r.Promote = "yes" },
		"min_score":           func(r *jobs.Request) { r.MinScore = new(95.0) },
		"no such column":      func(r *jobs.Request) { r.Options.Target = models.Names{"z"} },
		"no model":            func(r *jobs.Request) { r.From = "absent" },
		"not both":            func(r *jobs.Request) { r.Dataset = "d" },
	} {
		request := newShortRequest(t)
		invalidate(&request)
		if _, err := r.Submit(t.Context(), request); !strings.Contains(fault.Message(err), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
	small := &replica{budget: memory.NewBudget(100, "--max-memory")}
	small.Queue = jobs.New(s, r.cache, small.budget, jobs.Config{Limits: learn.DefaultLimits()}, storetest.Log(t))
	if _, err := small.Submit(t.Context(), newShortRequest(t)); fault.KindOf(err) != fault.TooLarge {
		t.Errorf("a job that can never fit returned %v", err)
	}
	if listed, _, err := s.ListJobs(t.Context(), store.JobFilter{}, store.Page{}); err != nil || len(listed) > 0 {
		t.Errorf("got %d jobs, %v", len(listed), err)
	}
}

func TestPlanningReservesMemoryUnlessTheTableIsSmall(t *testing.T) {
	t.Parallel()
	r := startReplica(t, storetest.Open(t, storetest.SQLite(t)), disableWorkers)
	other := r.budget.Open()
	requireNoError(t, other.Grow(r.budget.Size()))
	if _, err := r.Submit(t.Context(), newLongRequest(t)); fault.KindOf(err) != fault.Busy {
		t.Errorf("with a full budget, a large table gave %v", err)
	}
	r.submitJob(newShortRequest(t))
	other.Release()
	r.submitJob(newLongRequest(t))
	if used := r.budget.Used(); used != 0 {
		t.Errorf("%d bytes are still reserved", used)
	}
}
