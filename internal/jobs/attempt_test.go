package jobs_test

import (
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
)

func TestCancelFreesTheWorker(t *testing.T) {
	storetest.SkipIfShort(t)
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		finished := make(chan *store.Job, 1)
		apiReplica := startReplica(t, s, disableWorkers)
		worker := startReplica(t, s, func(c *jobs.Config) { c.OnFinish = func(job *store.Job) { finished <- job } })
		id := apiReplica.submitJob(newLongRequest(t))
		apiReplica.waitForEpochs(id)
		if running := worker.Running(); len(running) != 1 || running[0].Job != id || !(running[0].Loss > 0) {
			t.Errorf("got %+v", running)
		}
		_, err := s.CancelJob(t.Context(), id)
		requireNoError(t, err)
		if job := <-finished; job.State != store.Cancelled {
			t.Errorf("got %+v", job)
		}
		worker.waitUntilIdle()
	})
}

func TestTimedOutJobReportsTheFlagAndKeepsItsHistory(t *testing.T) {
	storetest.SkipIfShort(t)
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		r := startReplica(t, s, func(c *jobs.Config) { c.Timeout = time.Second })
		job := r.waitForState(r.submitJob(newLongRequest(t)), store.Failed)
		if !strings.Contains(*job.Error, "--job-timeout") || job.Epochs == 0 || job.Version != nil {
			t.Errorf("got %+v: %s", job, *job.Error)
		}
		r.waitUntilIdle()
	})
}

func TestShutdownRestartsAJobUpToTheLimit(t *testing.T) {
	storetest.SkipIfShort(t)
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		apiReplica := startReplica(t, s, disableWorkers)
		id := apiReplica.submitJob(newLongRequest(t))
		var job *store.Job
		for i, expected := range []store.State{store.Queued, store.Queued, store.Failed} {
			worker := startReplica(t, s, func(c *jobs.Config) { c.MaxRestarts = 2 })
			worker.waitForEpochs(id)
			worker.stop()
			job = worker.waitForState(id, expected)
			if job.Recoveries != 0 || job.Restarts != min(i+1, 2) {
				t.Fatalf("after %d shutdowns: %+v", i+1, job)
			}
		}
		if !strings.Contains(*job.Error, "--max-job-restarts") {
			t.Errorf("got %s", *job.Error)
		}
	})
}

func TestTimeoutIncludesEarlierAttempts(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		id := startReplica(t, s, disableWorkers).submitJob(newLongRequest(t))
		requireNoError(t, s.ReleaseJob(t.Context(), store.JobArgs{Job: id}, time.Hour))
		if job := startReplica(t, s, nil).waitForState(id, store.Failed); !strings.Contains(*job.Error, "--job-timeout") {
			t.Errorf("got %s", *job.Error)
		}
	})
}

func TestJobsThatWaitForMemoryDoNotBlockSmallJobs(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		r := startReplica(t, s, func(c *jobs.Config) { c.Workers = 1 })
		reservation := r.budget.Open()
		requireNoError(t, reservation.Grow(r.budget.Size()/2))
		var largeJobs []string
		for range 3 {
			largeJobs = append(largeJobs, r.enqueueWithMemory(r.budget.Size()*3/4))
		}
		r.waitUntilJob(largeJobs[0], "the job waits for memory", func(job *store.Job) bool {
			return job.State == store.Running && job.Progress.Phase == "waiting for memory"
		})
		r.trainModel(newShortRequest(t))
		reservation.Release()
		for _, id := range largeJobs {
			r.waitForState(id, store.Succeeded)
		}
		r.waitUntilIdle()
	})
}

func TestJobWaitsForMemoryAndDrainingLetsItFinish(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		r := startReplica(t, s, func(c *jobs.Config) { c.Drain = time.Hour })
		fullReservation := r.budget.Open()
		requireNoError(t, fullReservation.Grow(r.budget.Size()))
		id := r.submitJob(newShortRequest(t))
		r.waitUntilJob(id, "the job waits", func(job *store.Job) bool { return job.Progress.Phase == "waiting for memory" })
		time.AfterFunc(100*time.Millisecond, fullReservation.Release)
		r.stop()
		r.waitForState(id, store.Succeeded)
	})
}

func TestLongHistoryIsSavedCompletely(t *testing.T) {
	storetest.SkipIfShort(t)
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		const total = 100_000
		r := startReplica(t, s, nil)
		epochs, err := s.ListEpochs(t.Context(), r.trainModel(newRequest(t, 12, total)).ID, 0, total)
		if err != nil || len(epochs) != total {
			t.Fatalf("got %d epochs, %v", len(epochs), err)
		}
		for i, epoch := range epochs {
			if epoch.Epoch != i+1 {
				t.Fatalf("epoch %d is numbered %d", i+1, epoch.Epoch)
			}
		}
	})
}

func TestJobSurvivesAnOutage(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	r := startReplica(t, storetest.Open(t, proxy.URL), nil)
	fullReservation := r.budget.Open()
	requireNoError(t, fullReservation.Grow(r.budget.Size()))
	id := r.submitJob(newShortRequest(t))
	r.waitUntilJob(id, "the job waits", func(job *store.Job) bool { return job.Progress.Phase == "waiting for memory" })

	proxy.Drop()
	storetest.WaitUntil(t, "the outage is detected", func() bool { return !r.store.IsUp() })
	fullReservation.Release()
	storetest.WaitUntil(t, "the job needs the database", func() bool { return r.Running()[0].Progress.Phase == "loading" })
	proxy.Restore()
	storetest.WaitUntil(t, "the outage is over", r.store.IsUp)
	if job := r.waitForState(id, store.Succeeded); job.Recoveries != 0 {
		t.Errorf("got %+v", job)
	}
	r.trainModel(newShortRequest(t))
}

func TestUploadsAreSweptAfterTheirRetention(t *testing.T) {
	storetest.SkipIfShort(t)
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		r := startReplica(t, s, func(c *jobs.Config) { c.KeepUploads = 0 })
		job := r.trainModel(newShortRequest(t))
		storetest.WaitUntil(t, "the upload is deleted", func() bool {
			_, err := s.GetDataset(t.Context(), job.Dataset)
			return err != nil
		})
		r.getWeights("m")
	})
}
