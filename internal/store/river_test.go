package store_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
)

func receiveAttempt(t *testing.T, attempts <-chan store.JobArgs) store.JobArgs {
	t.Helper()
	select {
	case attempt := <-attempts:
		return attempt
	case <-time.After(time.Minute):
		t.Fatal("timed out waiting for a delivery")
		return store.JobArgs{}
	}
}

func TestJobsStartImmediatelyWhenTheReplicasClockIsAhead(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	storetest.Exec(t, database, `CREATE FUNCTION now() RETURNS timestamptz LANGUAGE sql AS $$SELECT pg_catalog.now() - interval '1 hour'$$`)
	// With pg_catalog last on the search path, the schema's now() takes precedence.
	s := storetest.Open(t, searchPath.ReplaceAllString(database, "$0,pg_catalog"))
	enqueueJob(t, s, newSubmission("iris"))
	receiveAttempt(t, startDispatcher(t, s))
}

func TestAnotherProgramsRiverJobsAreNotFetched(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		s.Exec(t, `INSERT INTO river_job (kind, args, max_attempts, queue) VALUES ('email', '{}', 1, 'default')`)
		enqueueJob(t, s, newSubmission("iris"))
		receiveAttempt(t, startDispatcher(t, s))
		requireRowCount(t, s, "river_job WHERE kind = 'email' AND attempt = 0", 1)
	})
}

func TestFinalAttemptsAreDeliveredOneAtATime(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		jobs := []store.JobArgs{enqueueJob(t, s, newSubmission("first")), enqueueJob(t, s, newSubmission("second"))}
		for generation := range 2 {
			for _, attempt := range jobs {
				claimJob(t, s, store.JobArgs{Job: attempt.Job, Generation: generation})
			}
			recoverExpired(t, s)
		}

		finalAttempts, finish := make(chan store.JobArgs, 2), make(chan struct{})
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer func() { close(finish); cancel(); running.Wait() }()
		running.Go(func() {
			_ = s.Dispatch(ctx, func(delivery store.Delivery) {
				if delivery.IsFinalAttempt {
					finalAttempts <- delivery.JobArgs
					<-finish
				}
			})
		})
		receiveAttempt(t, finalAttempts)
		storetest.WaitUntil(t, "only one River job is undelivered", func() bool { return s.Count(t, "river_job WHERE state = 'available'") == 1 })
		finish <- struct{}{}
		receiveAttempt(t, finalAttempts)
	})
}
