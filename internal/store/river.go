package store

import (
	"context"
	"database/sql"
	"log/slog"
	"math"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// The River queues. None is River's default, which another program on the same database may use.
const (
	mainQueue = "radialine"
	// largeJobQueue holds the large jobs that wait for memory, so that they do not block mainQueue.
	largeJobQueue = "radialine_large"
	// finalAttemptQueue holds the jobs that have used all their recoveries. Each replica runs one at
	// a time, so that a job that crashes the process cannot take the others' final attempts with it.
	finalAttemptQueue = "radialine_last_try"
)

// River delivers the lowest priority number first.
const retryPriority, normalPriority = 1, 2

const (
	// queuePollInterval trades idle database load against the latency of a job that waits in the
	// queue. A job submitted to a replica with a free worker does not wait for a poll.
	queuePollInterval = 100 * time.Millisecond
	// riverBatchSize is the most River jobs that one list or delete call may cover.
	riverBatchSize = 10_000
)

// JobArgs identifies one attempt at a job. It is the River job's arguments, and the fencing token
// of the worker's writes. River only delivers it: River has no heartbeat, so the lease is in jobs.
type JobArgs struct {
	Job        string `json:"job"`
	Generation int    `json:"generation"`
}

// Kind implements river.JobArgs.
func (JobArgs) Kind() string { return "train" }

// Delivery is an attempt that River has assigned to this replica.
type Delivery struct {
	JobArgs
	// CanDefer reports that DeferLargeJob would move the job to another queue.
	CanDefer bool
	// IsFinalAttempt reports that the job fails if its worker crashes again.
	IsFinalAttempt bool
}

func selectQueue(isLarge bool, recoveries int) string {
	switch {
	case recoveries == maxRecoveries:
		return finalAttemptQueue
	case isLarge:
		return largeJobQueue
	}
	return mainQueue
}

func (s *Store) insertRiverJob(tx *transaction, attempt JobArgs, queue string, priority int) error {
	options := &river.InsertOpts{Queue: queue, MaxAttempts: 1, Priority: priority}
	inserted, err := s.riverClient.InsertTx(tx.ctx, tx.tx, attempt, options)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE jobs SET ticket = $2 WHERE id = $1`, attempt.Job, inserted.Job.ID)
}

// scheduleAtUnixEpoch makes River deliver jobs immediately and in id order. By default it would use
// this replica's clock, and delay the job if that is ahead of the database's.
func scheduleAtUnixEpoch(_ context.Context, params *rivertype.JobInsertParams) error {
	params.ScheduledAt = new(time.Unix(0, 0).UTC())
	return nil
}

// listAvailableRiverJobs returns the subset of ids that River has not delivered yet.
func (s *Store) listAvailableRiverJobs(ctx context.Context, ids []int64) (map[int64]bool, error) {
	result, err := s.riverClient.JobList(ctx, river.NewJobListParams().IDs(ids...).States(rivertype.JobStateAvailable).First(riverBatchSize))
	if err != nil {
		return nil, err
	}
	available := map[int64]bool{}
	for _, job := range result.Jobs {
		available[job.ID] = true
	}
	return available, nil
}

// deleteDeliveredRiverJobs replaces River's job cleaner, which needs leader election.
func (s *Store) deleteDeliveredRiverJobs(ctx context.Context) error {
	return s.runWrite(ctx, func(ctx context.Context) error {
		_, err := s.riverClient.JobDeleteMany(ctx, river.NewJobDeleteManyParams().Queues(mainQueue, largeJobQueue, finalAttemptQueue).
			States(rivertype.JobStateCompleted, rivertype.JobStateDiscarded).First(riverBatchSize))
		return err
	})
}

// Dispatch calls accept with queued attempts until ctx ends. Each queue delivers its next attempt
// only when accept has returned, so a busy replica applies backpressure by blocking in it.
// An attempt may be stale, in which case ClaimJob returns ErrLeaseLost.
func (s *Store) Dispatch(ctx context.Context, accept func(Delivery)) error {
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[JobArgs]) error {
		accept(Delivery{JobArgs: job.Args, CanDefer: job.Queue == mainQueue, IsFinalAttempt: job.Queue == finalAttemptQueue})
		return nil
	}))
	client, err := river.NewClient(s.river, &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			mainQueue:         {MaxWorkers: 1, FetchPollInterval: queuePollInterval},
			largeJobQueue:     {MaxWorkers: 1, FetchPollInterval: 5 * queuePollInterval},
			finalAttemptQueue: {MaxWorkers: 1},
		},
		JobTimeout:    -1,
		FetchCooldown: time.Millisecond,
		// River's listener needs a session of its own on Postgres, and polls on SQLite anyway.
		PollOnly: true,
		// As leader, this client would run maintenance on another program's River jobs.
		LeaderElectionDisabled: true,
		Logger:                 s.newRiverLogger(),
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return classifyError(err)
	}
	<-ctx.Done()
	// During an outage, River would retry recording its completed jobs for many seconds.
	for s.IsUp() {
		select {
		case <-client.Stopped():
			return nil
		case <-time.After(probeInterval):
		}
	}
	return nil
}

// newRiverClient returns a client that inserts, lists and deletes River jobs, and runs none.
func (s *Store) newRiverClient() (*river.Client[*sql.Tx], error) {
	return river.NewClient(s.river, &river.Config{
		Hooks:  []rivertype.Hook{river.HookInsertBeginFunc(scheduleAtUnixEpoch)},
		Logger: s.newRiverLogger(),
		// The cooldown also rate-limits insert notifications. Nothing listens to them, and on SQLite
		// they are rows that only a leader deletes.
		FetchCooldown: math.MaxInt64 / 4, FetchPollInterval: math.MaxInt64 / 4,
	})
}

func (s *Store) newRiverLogger() *slog.Logger { return slog.New(riverHandler{s.log.Handler(), s}) }

// riverHandler logs River's warnings and errors, except during an outage, which connectionMonitor logs once.
type riverHandler struct {
	slog.Handler
	store *Store
}

func (h riverHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.store.IsUp() && h.Handler.Enabled(ctx, level)
}
