package store_test

import (
	"context"
	"errors"
	"io"
	"math"
	"sync"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
)

func requireLeaseLost(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, store.ErrLeaseLost) {
		t.Fatalf("got %v, expected ErrLeaseLost", err)
	}
}

// startDispatcher returns the attempts that River delivers during the test.
func startDispatcher(t *testing.T, s *store.Store) <-chan store.JobArgs {
	attempts := make(chan store.JobArgs, 100)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := s.Dispatch(ctx, func(d store.Delivery) { attempts <- d.JobArgs }); err != nil && ctx.Err() == nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() { cancel(); running.Wait() })
	return attempts
}

func newHistory(before, n int) store.History {
	h := store.History{Before: before}
	for i := range n {
		h.Add("fit", float64(before+i+1), nil, new(0.0))
	}
	return h
}

func recoverExpired(t *testing.T, s *store.Store, localAttempts ...store.JobArgs) []store.Recovery {
	t.Helper()
	s.ExpireLeases(t)
	recovered, err := s.RecoverJobs(t.Context(), localAttempts)
	requireNoError(t, err)
	return recovered
}

func TestJobFromQueueToSuccess(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		attempts := startDispatcher(t, s)
		id := enqueueJob(t, s, newSubmission("iris")).Job
		finished, stop := s.WatchJob(id)
		defer stop()
		if backlog, err := s.GetBacklog(t.Context()); err != nil || backlog.Queued != 1 || backlog.Running != 0 {
			t.Fatalf("got %+v, %v", backlog, err)
		}

		attempt := <-attempts
		assignment, err := s.ClaimJob(t.Context(), attempt)
		requireNoError(t, err)
		if table, err := readBlob(t, s, assignment.Dataset); string(table) != "table" || string(assignment.Spec) != `{"seed":1}` {
			t.Fatalf("got %+v with table %q, %v", assignment, table, err)
		}
		_, err = s.GetTraceBlob(t.Context(), id)
		requireFault(t, err, fault.NotFound, "params.trace")
		r := newResult("weights", "")
		r.Trace = newContent([]byte(`{"rows":[]}`))
		requireNoError(t, s.CompleteJob(t.Context(), attempt, r))

		<-finished
		if job := getJob(t, s, id); job.State != store.Succeeded || !job.Promoted || job.Progress != (store.Progress{Phase: "done", Fraction: 1}) {
			t.Errorf("got %+v", job)
		}
		blob, err := s.GetTraceBlob(t.Context(), id)
		requireNoError(t, err)
		var trace []byte
		err = s.ReadBlob(t.Context(), blob, func(r io.Reader) (err error) {
			trace, err = io.ReadAll(r)
			return err
		})
		if string(trace) != `{"rows":[]}` {
			t.Errorf("got trace %s, %v", trace, err)
		}
		requireLeaseLost(t, s.CompleteJob(t.Context(), attempt, r))
		requireRowCount(t, s, "versions", 1)
		storetest.WaitUntil(t, "the delivered River job is deleted", func() bool {
			requireNoError(t, s.Sweep(t.Context(), 0))
			return s.Count(t, "river_job") == 0
		})
	})
}

func TestOnClaimBypassesTheQueueOnlyIfItIsEmpty(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		submit := func() (claimed bool, state store.State) {
			sub := newSubmission("iris")
			sub.OnClaim = func() { claimed = true }
			state = getJob(t, s, enqueueJob(t, s, sub).Job).State
			return claimed, state
		}
		if claimed, state := submit(); !claimed || state != store.Running {
			t.Errorf("with an empty queue: claimed=%v, state=%s", claimed, state)
		}
		requireRowCount(t, s, "river_job", 0)
		enqueueJob(t, s, newSubmission("iris"))
		if claimed, state := submit(); claimed || state != store.Queued {
			t.Errorf("behind a queued job: claimed=%v, state=%s", claimed, state)
		}
	})
}

func TestStaleAttemptCannotWrite(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		ctx, attempts := t.Context(), startDispatcher(t, s)
		enqueueJob(t, s, newSubmission("iris"))
		stale := claimJob(t, s, <-attempts)
		requireNoError(t, s.RenewLease(ctx, stale, store.Progress{}, newHistory(0, 5)))
		recoverExpired(t, s)
		current := claimJob(t, s, <-attempts)

		_, err := s.ClaimJob(ctx, stale)
		requireLeaseLost(t, err)
		requireLeaseLost(t, s.RenewLease(ctx, stale, store.Progress{}, newHistory(5, 5)))
		requireLeaseLost(t, s.FailJob(ctx, stale, store.Progress{}, store.History{}, "stale"))
		requireLeaseLost(t, s.ReleaseJob(ctx, stale, 0))
		requireLeaseLost(t, s.CompleteJob(ctx, stale, newResult("stale", "")))

		r := newResult("current", "")
		r.History = newHistory(0, 3)
		job := completeJob(t, s, current, r)
		requireWeights(t, s, "iris", "current")
		if epochs, err := s.ListEpochs(ctx, job.ID, 0, 100); len(epochs) != 3 || job.Recoveries != 1 {
			t.Errorf("got %d epochs, %v, after %d recoveries", len(epochs), err, job.Recoveries)
		}
	})
}

func TestJobFailsAfterTwoRecoveriesButNotAfterReleases(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		attempts := startDispatcher(t, s)
		id := enqueueJob(t, s, newSubmission("iris")).Job
		for range 4 {
			requireNoError(t, s.ReleaseJob(t.Context(), claimJob(t, s, <-attempts), time.Second))
		}
		for _, failed := range []bool{false, false, true} {
			claimJob(t, s, <-attempts)
			if actual := recoverExpired(t, s); len(actual) != 1 || actual[0].Failed != failed {
				t.Fatalf("got %+v, expected failed=%v", actual, failed)
			}
		}
		if job := getJob(t, s, id); job.State != store.Failed || job.Recoveries != 2 || job.Restarts != 4 || job.Error == nil {
			t.Errorf("got %+v", job)
		}
	})
}

func TestLocalAttemptsAreNeverRecovered(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		alive, dead := claimJob(t, s, enqueueJob(t, s, newSubmission("iris"))), claimJob(t, s, enqueueJob(t, s, newSubmission("wine")))
		superseded := store.JobArgs{Job: dead.Job, Generation: dead.Generation - 1}
		if actual := recoverExpired(t, s, alive, superseded); len(actual) != 1 || actual[0].Job != dead.Job {
			t.Errorf("got %+v", actual)
		}
		requireNoError(t, s.RenewLease(t.Context(), alive, store.Progress{}, store.History{}))
	})
}

func TestUnclaimedDeliveryIsRequeued(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		id := enqueueJob(t, s, newSubmission("iris")).Job
		recoverExpired(t, s)
		recoverExpired(t, s)
		attempts := startDispatcher(t, s)
		if attempt := <-attempts; attempt.Generation != 0 {
			t.Fatalf("an undelivered job was requeued as %+v", attempt)
		}
		recoverExpired(t, s) // sets the deadline
		recoverExpired(t, s)
		claimJob(t, s, <-attempts)
		if job := getJob(t, s, id); job.Recoveries != 0 {
			t.Errorf("got %d recoveries", job.Recoveries)
		}
	})
}

func TestCancelJob(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		queued, done := enqueueJob(t, s, newSubmission("iris")), runJob(t, s, "iris", "w", "")
		for id, expected := range map[string]store.State{queued.Job: store.Cancelled, done.ID: store.Succeeded} {
			if job, err := s.CancelJob(t.Context(), id); err != nil || job.State != expected {
				t.Errorf("got %+v, %v; expected %s", job, err, expected)
			}
		}
		_, err := s.ClaimJob(t.Context(), queued)
		requireLeaseLost(t, err)
	})
}

func TestConcurrentIdempotentRetriesCreateOneJob(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		key := store.Idempotency{Key: "nightly\x00\xff", Fingerprint: "a"}
		var submitters sync.WaitGroup
		for range 4 {
			submitters.Go(func() {
				sub := newSubmission("iris")
				sub.Idempotency, sub.Upload.Content = key, newContent(newRandomBytes(store.ChunkSize+1))
				if _, err := s.EnqueueJob(t.Context(), sub); err != nil {
					t.Error(err)
				}
			})
		}
		submitters.Wait()
		requireRowCount(t, s, "jobs", 1)
		requireRowCount(t, s, "chunks", 2)
		key.Fingerprint = "b"
		_, err := s.FindJobByIdempotencyKey(t.Context(), key)
		requireFault(t, err, fault.Unprocessable, "Idempotency-Key")
	})
}

func TestFullQueueRejectsBeforeWritingTheUpload(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		enqueueJob(t, s, newSubmission("iris"))
		sub := newSubmission("iris")
		sub.MaxQueued, sub.Upload.Content = 1, func(io.Writer) error { return errors.New("written") }
		_, err := s.EnqueueJob(t.Context(), sub)
		requireFault(t, err, fault.Busy, "--max-queued-jobs")
	})
}

func TestEpochsArePaginatedAndDeduplicated(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		attempt := claimJob(t, s, enqueueJob(t, s, newSubmission("iris")))
		for _, h := range []store.History{newHistory(0, 10), newHistory(0, 10), newHistory(5, 11_995)} {
			requireNoError(t, s.RenewLease(t.Context(), attempt, store.Progress{}, h))
		}
		for _, c := range []struct{ after, limit, expected int }{
			{0, 10_000, 10_000}, {0, 100_000, 12_000}, {9, 2, 2}, {10, 1, 1}, {4000, 5000, 5000}, {11_999, 5, 1}, {math.MaxUint32, 5, 0},
		} {
			epochs, err := s.ListEpochs(t.Context(), attempt.Job, c.after, c.limit)
			if err != nil || len(epochs) != c.expected {
				t.Fatalf("%+v returned %d, %v", c, len(epochs), err)
			}
			for i, e := range epochs {
				if e.Epoch != c.after+i+1 || *e.Loss != float64(e.Epoch) || e.ValidationLoss != nil || *e.MaxWeightChange != 0 {
					t.Fatalf("%+v returned %+v at %d", c, e, i)
				}
			}
		}
	})
}

func TestNULAndInvalidUTF8AreReplaced(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		const bad = "a\x00\xff"
		sub := newSubmission("iris")
		sub.Summary.Warnings = []string{bad}
		attempt := claimJob(t, s, enqueueJob(t, s, sub))
		requireNoError(t, s.FailJob(t.Context(), attempt, store.Progress{Phase: bad}, store.History{}, bad))
		if job := getJob(t, s, attempt.Job); *job.Error != "a\uFFFD\uFFFD" || job.Warnings[0] != "a\x00\uFFFD" {
			t.Errorf("got %q and %q", *job.Error, job.Warnings)
		}
		_, err := s.GetJob(t.Context(), bad)
		requireFault(t, err, fault.NotFound, "no job")
		requireFault(t, s.DeleteDataset(t.Context(), bad), fault.NotFound, "no dataset")
		_, _, err = s.ListJobs(t.Context(), store.JobFilter{Model: bad}, store.Page{})
		requireNoError(t, err)
	})
}
