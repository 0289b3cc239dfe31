package jobs

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
)

const (
	recoverInterval = 2 * time.Second
	// sweepInterval is shortened for a shorter retention, down to minSweepInterval.
	sweepInterval    = time.Minute
	minSweepInterval = time.Second

	largeJobBytes = 32 << 20
	idleDelay     = 2 * time.Second
)

// runRecoveryLoop requeues jobs with expired leases, until ctx ends.
func (q *Queue) runRecoveryLoop(ctx context.Context) {
	for {
		var localAttempts []store.JobArgs
		for args := range q.running.Range {
			localAttempts = append(localAttempts, args.(store.JobArgs))
		}
		recovered, err := q.store.RecoverJobs(ctx, localAttempts)
		q.logMaintenanceError(ctx, "recovering jobs", err)
		for _, r := range recovered {
			q.log.Warn("job lease expired", "job", r.Job, "requeued", !r.Failed)
			if q.config.OnRecovery != nil {
				q.config.OnRecovery()
			}
			if r.Failed {
				q.reportOutcome(ctx, r.Job, true)
			}
		}
		if !sleepUntilSignal(ctx, recoverInterval, nil) {
			return
		}
	}
}

// runSweepLoop deletes unreferenced data, periodically and after each deletion, until ctx ends.
func (q *Queue) runSweepLoop(ctx context.Context) {
	interval := min(q.config.KeepUploads, cmp.Or(q.config.KeepJobs, sweepInterval), sweepInterval)
	deleted, stop := q.store.WatchGarbage()
	defer stop()
	for {
		if q.config.KeepJobs > 0 {
			q.logMaintenanceError(ctx, "deleting expired jobs", q.store.DeleteExpiredJobs(ctx, q.config.KeepJobs))
		}
		q.logMaintenanceError(ctx, "deleting unreferenced data", q.store.Sweep(ctx, q.config.KeepUploads))
		if !sleepUntilSignal(ctx, minSweepInterval, nil) || !sleepUntilSignal(ctx, interval-minSweepInterval, deleted) {
			return
		}
	}
}

// collectGarbage runs the garbage collector after a large job. Otherwise its tables would stay until the heap had
// doubled, adding to the next job's peak, and an idle server would hold them for minutes.
func (q *Queue) collectGarbage(reservedBytes int64) {
	if reservedBytes < largeJobBytes {
		return
	}
	runtime.GC()
	time.AfterFunc(idleDelay, func() {
		if q.budget.Used() < largeJobBytes {
			debug.FreeOSMemory()
		}
	})
}

// logMaintenanceError logs err unless it is an outage, which the store logs once.
func (q *Queue) logMaintenanceError(ctx context.Context, operation string, err error) {
	if err != nil && ctx.Err() == nil && fault.KindOf(err) != fault.Unavailable {
		q.log.Error(operation, "error", err)
	}
}

// sleepUntilSignal waits for duration or for signal, and returns false if ctx ends first.
func sleepUntilSignal(ctx context.Context, duration time.Duration, signal <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-signal:
	case <-time.After(duration):
	}
	return true
}
