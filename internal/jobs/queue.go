// Package jobs accepts training requests, and runs them on any replica that has a free worker. A worker holds a
// lease on its job and renews it with a heartbeat. A job whose lease expires restarts on another worker, and the
// store rejects later writes by the first one.
package jobs

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
)

const (
	// waitPollInterval bounds the delay that a lost notification causes in Wait.
	waitPollInterval = time.Second
	// retryDelay is the interval between retries during a database outage.
	retryDelay = 250 * time.Millisecond
)

// Config holds a queue's settings.
type Config struct {
	// Workers is the number of jobs that this replica runs concurrently. If it is 0, the replica only accepts
	// jobs.
	Workers int
	// MaxQueued is the maximum number of queued jobs, across all replicas.
	MaxQueued int
	// MaxRestarts is the number of times that a job is requeued after a shutdown interrupts its training.
	MaxRestarts int
	// Timeout bounds the training time of one job, summed over its restarts.
	Timeout time.Duration
	// Drain is how long running jobs may continue after Run's context ends.
	Drain time.Duration
	// KeepUploads is how long a finished job's table stays in the database.
	KeepUploads time.Duration
	// KeepJobs is how long a finished job that no version refers to is retained. 0 means forever.
	KeepJobs time.Duration
	Limits   learn.Limits

	// OnFinish, if set, is called with each job that this replica finishes, or was running when it was cancelled.
	OnFinish func(*store.Job)
	// OnRecovery, if set, is called for each job whose expired lease this replica recovers.
	OnRecovery func()
}

// Queue is one replica's client of the shared job queue. It is safe for concurrent use.
type Queue struct {
	store  *store.Store
	cache  *serving.Cache
	budget *memory.Budget
	config Config
	log    *slog.Logger

	pool    workerPool
	running sync.Map // store.JobArgs → *attempt
	stopped chan struct{}
}

// New returns a queue, whose workers start with Run.
func New(s *store.Store, cache *serving.Cache, budget *memory.Budget, config Config, log *slog.Logger) *Queue {
	return &Queue{
		store: s, cache: cache, budget: budget, config: config, log: log,
		pool: workerPool{slots: semaphore.NewWeighted(int64(config.Workers))}, stopped: make(chan struct{}),
	}
}

// Run executes jobs until ctx ends. It then accepts no more, gives the running ones Config.Drain to
// finish, requeues the rest, and unblocks all calls to Wait. It may be called only once.
func (q *Queue) Run(ctx context.Context) error {
	defer close(q.stopped)
	ctx, stop := context.WithCancel(ctx)
	var maintenance sync.WaitGroup
	defer maintenance.Wait()
	defer stop()
	maintenance.Go(func() { q.runRecoveryLoop(ctx) })
	if q.config.Workers == 0 {
		<-ctx.Done()
		return nil
	}
	maintenance.Go(func() { q.runSweepLoop(ctx) })

	attemptCtx, cancelAttempts := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelAttempts()
	context.AfterFunc(ctx, func() { time.AfterFunc(q.config.Drain, cancelAttempts) })
	q.pool.open(attemptCtx)
	err := retryWhileUnavailable(ctx, func() error {
		return q.store.Dispatch(ctx, func(delivery store.Delivery) { q.acceptDelivery(ctx, delivery) })
	})
	if ctx.Err() != nil {
		err = nil
	}
	stop()
	q.pool.closeAndWait()
	return err
}

// retryWhileUnavailable retries call while the database is down, until ctx ends.
func retryWhileUnavailable(ctx context.Context, call func() error) error {
	return retryOnFaults(ctx, call, fault.Unavailable)
}

func retryOnFaults(ctx context.Context, call func() error, kinds ...fault.Kind) error {
	for {
		if err := call(); err == nil || !slices.Contains(kinds, fault.KindOf(err)) {
			return err
		}
		if !sleepUntilSignal(ctx, retryDelay, nil) {
			return ctx.Err()
		}
	}
}

// Wait returns a job when it has finished, wait has elapsed, ctx has ended or the queue has stopped. If the job
// has succeeded, this replica's cache already reflects its version.
func (q *Queue) Wait(ctx context.Context, id string, wait time.Duration) (*store.Job, error) {
	changed, stop := q.store.WatchJob(id)
	defer stop()
	deadline := time.NewTimer(wait)
	defer deadline.Stop()
	job, err := q.getJobAndRefreshCache(ctx, id)
	for timedOut := wait <= 0; err == nil && !job.State.Finished() && !timedOut; {
		select {
		case <-changed:
		case <-time.After(waitPollInterval):
		case <-deadline.C:
			timedOut = true
		case <-q.stopped:
			timedOut = true
		case <-ctx.Done():
			return job, nil
		}
		// A job survives an outage, so ignore errors and keep waiting.
		if latest, err := q.getJobAndRefreshCache(ctx, id); err == nil {
			job = latest
		}
	}
	return job, err
}

func (q *Queue) getJobAndRefreshCache(ctx context.Context, id string) (*store.Job, error) {
	job, err := q.store.GetJob(ctx, id)
	if err == nil && job.State == store.Succeeded {
		err = q.cache.Refresh(ctx, job.Model)
	}
	return job, err
}

// Status describes a job that this replica is running.
type Status struct {
	Job, Model string
	Progress   store.Progress
	// Loss is that of the latest epoch, or NaN before the first.
	Loss float64
}

// Running returns the jobs that this replica's workers hold.
func (q *Queue) Running() []Status {
	var statuses []Status
	for _, value := range q.running.Range {
		a := value.(*attempt)
		progress, loss := a.recorder.getLatest()
		statuses = append(statuses, Status{Job: a.args.Job, Model: a.assignment.Model, Progress: progress, Loss: loss})
	}
	return statuses
}
