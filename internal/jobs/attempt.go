package jobs

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/store"
)

// heartbeatInterval is much shorter than the lease requires, because it also bounds the age of the saved history,
// and the time to notice a cancellation whose notification was lost.
const heartbeatInterval = 300 * time.Millisecond

// attempt is one execution of a job by one worker.
type attempt struct {
	*Queue
	worker     *worker
	args       store.JobArgs
	assignment *store.Assignment
	recorder   *recorder
	// prepared and reservation are nil until loadInputs, unless the job was submitted to this replica.
	prepared      *preparedJob
	reservation   *memory.Reservation
	releasedBytes int64
	// trainingTime is how long this attempt has trained.
	trainingTime time.Duration
	// canDefer is store.Delivery.CanDefer.
	canDefer bool
	// onAdmitted is called when a delivered job has both its memory and its slot.
	onAdmitted func()
}

func (q *Queue) newAttempt(w *worker, args store.JobArgs) *attempt {
	return &attempt{Queue: q, worker: w, args: args, recorder: newRecorder(), onAdmitted: func() {}}
}

// claimAndExecute claims a delivered job and executes it. It ignores a stale delivery.
func (a *attempt) claimAndExecute() {
	ctx := a.worker.ctx
	err := retryOnFaults(ctx, func() (err error) {
		a.assignment, err = a.store.ClaimJob(ctx, a.args)
		return err
	}, fault.Unavailable, fault.NoSpace)
	if err == nil {
		a.execute()
		return
	}
	defer a.worker.release()
	if !errors.Is(err, store.ErrLeaseLost) {
		a.finish(ctx, err)
	}
}

// execute runs a claimed job to its outcome, and releases its memory and its worker.
func (a *attempt) execute() {
	defer a.worker.release()
	a.finish(a.worker.ctx, a.runWithLease(a.worker.ctx))
	a.collectGarbage(a.releasedBytes)
}

// releaseMemory drops the attempt's table and plan, and returns their memory to the budget.
func (a *attempt) releaseMemory() {
	a.prepared = nil
	if a.reservation != nil {
		a.releasedBytes = a.reservation.HeldBytes()
		a.reservation.Release()
	}
}

// finish reports the attempt's outcome. If shutdown interrupted it, finish requeues the job, or fails
// it if it has reached Config.MaxRestarts.
func (a *attempt) finish(ctx context.Context, err error) {
	if errors.Is(err, errDeferred) {
		err = retryWhileUnavailable(ctx, func() error { return a.store.DeferLargeJob(ctx, a.args) })
		if err == nil {
			return
		}
	}
	interrupted := err != nil && ctx.Err() != nil
	ctx = context.WithoutCancel(ctx)
	if interrupted && a.trainingTime > 0 && a.assignment.Restarts >= a.config.MaxRestarts {
		progress, history := a.recorder.getUnsaved()
		err = a.store.FailJob(ctx, a.args, progress, history, fmt.Sprintf("a server shutdown interrupted this job %d times, so it will not be "+
			"restarted again; submit it again, or raise --drain-timeout or --max-job-restarts", a.assignment.Restarts+1))
	} else if interrupted {
		err = a.store.ReleaseJob(ctx, a.args, a.trainingTime)
		if err == nil {
			a.log.Info("job returned to the queue", "job", a.args.Job)
			return
		}
	}
	if err != nil && !errors.Is(err, store.ErrLeaseLost) {
		a.log.Error("job left for recovery", "job", a.args.Job, "error", err)
		return
	}
	a.reportOutcome(ctx, a.args.Job, err == nil)
}

// runWithLease trains the model while a heartbeat renews the lease. It returns nil once it has
// stored the job's success or failure.
func (a *attempt) runWithLease(ctx context.Context) error {
	a.running.Store(a.args, a)
	defer a.running.Delete(a.args)
	leaseCtx, cancel := context.WithCancelCause(ctx)
	var heartbeatGroup sync.WaitGroup
	heartbeatGroup.Go(func() { cancel(a.runHeartbeat(leaseCtx)) })
	defer heartbeatGroup.Wait()
	defer cancel(nil)

	err := a.trainAndSave(leaseCtx)
	if errors.Is(err, errDeferred) {
		return err
	}
	if err != nil && leaseCtx.Err() != nil {
		err = context.Cause(leaseCtx)
	}
	if err == nil || ctx.Err() != nil || errors.Is(err, store.ErrLeaseLost) {
		return err
	}
	return a.failJob(ctx, err)
}

// runHeartbeat renews the lease and saves the history until ctx ends. It retries during an outage, and returns any
// other error.
func (a *attempt) runHeartbeat(ctx context.Context) error {
	changed, stop := a.store.WatchJob(a.args.Job)
	defer stop()
	tick := time.NewTicker(heartbeatInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		case <-changed:
		case <-a.recorder.batchReady:
		}
		progress, history := a.recorder.getUnsaved()
		if err := a.store.RenewLease(ctx, a.args, progress, history); err == nil {
			a.recorder.markSaved(history)
		} else if fault.KindOf(err) != fault.Unavailable {
			return err
		}
	}
}

func (a *attempt) failJob(ctx context.Context, cause error) error {
	if kind := fault.KindOf(cause); kind == fault.Internal || kind == fault.NoSpace {
		a.log.Error("job could not be completed", "job", a.args.Job, "error", cause)
	}
	progress, history := a.recorder.getUnsaved()
	return retryOnFaults(ctx, func() error {
		err := a.store.FailJob(ctx, a.args, progress, history, fault.Message(cause))
		if fault.KindOf(err) == fault.NoSpace {
			history = store.History{} // save at least the message
		}
		return err
	}, fault.Unavailable, fault.NoSpace)
}

// reportOutcome logs a job's terminal state and calls OnFinish, if this replica finished the job or was running it
// when it was cancelled.
func (q *Queue) reportOutcome(ctx context.Context, id string, finishedHere bool) {
	job, err := q.store.GetJob(ctx, id)
	if err != nil || !finishedHere && job.State != store.Cancelled {
		q.log.Warn("job lease lost", "job", id)
		return
	}
	q.log.Info("job finished", "job", id, "model", job.Model, "state", job.State, "promoted", job.Promoted)
	if q.config.OnFinish != nil {
		q.config.OnFinish(job)
	}
}
