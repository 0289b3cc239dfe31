package store_test

import (
	"testing"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
)

func TestDeleteJobRemovesItsEpochsTraceAndUpload(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		attempt := claimJob(t, s, enqueueJob(t, s, newSubmission("iris")))
		requireFault(t, s.DeleteJob(ctx, attempt.Job), fault.Conflict, "is running")
		result := newResult("weights", "")
		result.History, result.Trace = newHistory(0, 3), newContent([]byte(`{}`))
		completeJob(t, s, attempt, result)
		requireFault(t, s.DeleteJob(ctx, attempt.Job), fault.Conflict, "version 1")

		requireNoError(t, s.DeleteModel(ctx, store.Ref{Name: "iris"}))
		requireNoError(t, s.DeleteJob(ctx, attempt.Job))
		requireFault(t, s.DeleteJob(ctx, attempt.Job), fault.NotFound, "no job")
		requireNoError(t, s.Sweep(ctx, time.Hour))
		for _, table := range []string{"jobs", "epochs", "datasets", "chunks"} {
			requireRowCount(t, s, table, 0)
		}
	})
}

func TestRetentionDeletesOnlyOldFinishedJobsWithoutAVersion(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		cancelNewJob := func() string {
			job, err := s.CancelJob(t.Context(), enqueueJob(t, s, newSubmission("iris")).Job)
			requireNoError(t, err)
			return job.ID
		}
		retained := []string{runJob(t, s, "iris", "weights", "").ID, enqueueJob(t, s, newSubmission("iris")).Job}
		for range 20 { // more than one batch
			cancelNewJob()
		}
		s.Exec(t, `UPDATE jobs SET finished_at = 1 WHERE finished_at IS NOT NULL`)
		retained = append(retained, cancelNewJob())
		requireNoError(t, s.DeleteExpiredJobs(t.Context(), time.Hour))
		requireRowCount(t, s, "jobs", len(retained))
		for _, id := range retained {
			getJob(t, s, id)
		}
	})
}
