package jobs

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/store"
)

// workerPool limits and tracks the attempts that run on this replica.
type workerPool struct {
	// slots has one unit per worker.
	slots    *semaphore.Weighted
	attempts sync.WaitGroup

	mu sync.Mutex
	// ctx is the context of new attempts, or nil while the pool accepts none.
	ctx context.Context
}

func (p *workerPool) open(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ctx = ctx
}

// closeAndWait rejects new attempts, and waits for the running ones.
func (p *workerPool) closeAndWait() {
	p.mu.Lock()
	p.ctx = nil
	p.mu.Unlock()
	p.attempts.Wait()
}

// worker is one attempt's membership of the pool.
type worker struct {
	pool    *workerPool
	ctx     context.Context
	hasSlot bool
}

// tryAcquire returns a worker, or nil if the pool is closed or needsSlot is set and no slot is free.
func (p *workerPool) tryAcquire(needsSlot bool) *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx == nil || needsSlot && !p.slots.TryAcquire(1) {
		return nil
	}
	p.attempts.Add(1)
	return &worker{pool: p, ctx: p.ctx, hasSlot: needsSlot}
}

// waitWithoutSlot releases the worker's slot to other jobs while wait blocks, and then reacquires one.
func (w *worker) waitWithoutSlot(ctx context.Context, wait func() error) error {
	if !w.hasSlot {
		return wait()
	}
	w.pool.slots.Release(1)
	err := wait()
	if err == nil {
		err = w.pool.slots.Acquire(ctx, 1)
	}
	w.hasSlot = err == nil
	return err
}

func (w *worker) release() {
	if w.hasSlot {
		w.pool.slots.Release(1)
	}
	w.pool.attempts.Done()
}

// acceptDelivery starts an attempt, and then blocks its queue until this replica can take another
// from it or ctx ends. So at most one job per queue waits for memory on each replica.
// A final attempt runs in addition to Config.Workers, and blocks its queue until it has finished.
func (q *Queue) acceptDelivery(ctx context.Context, delivery store.Delivery) {
	if w := q.pool.tryAcquire(!delivery.IsFinalAttempt); w != nil {
		blocked, unblock := context.WithCancel(ctx)
		a := q.newAttempt(w, delivery.JobArgs)
		a.canDefer = delivery.CanDefer
		if !delivery.IsFinalAttempt {
			a.onAdmitted = unblock
		}
		go func() {
			defer unblock()
			a.claimAndExecute()
		}()
		<-blocked.Done()
	} else if err := q.store.ReleaseJob(context.WithoutCancel(ctx), delivery.JobArgs, 0); !errors.Is(err, store.ErrLeaseLost) {
		// Another job had taken the last slot, so this one went back for another replica to take.
		q.logMaintenanceError(ctx, "requeuing a job", err)
	}
	if !delivery.IsFinalAttempt && q.pool.slots.Acquire(ctx, 1) == nil {
		q.pool.slots.Release(1)
	}
}

// storeJob stores a submission. If this replica has a free worker and the memory for the job, and no
// other job is queued, the job starts here at once, with the table and plan that are already in memory.
func (q *Queue) storeJob(ctx context.Context, submission store.Submission, prepared *preparedJob, reservation *memory.Reservation) (*store.Job, error) {
	w := q.pool.tryAcquire(true)
	if w == nil {
		return q.store.EnqueueJob(ctx, submission)
	}
	if reservation.Grow(max(prepared.spec.Memory-reservation.HeldBytes(), 0)) != nil {
		w.release()
		return q.store.EnqueueJob(ctx, submission)
	}
	claimed := false
	submission.OnClaim = func() {
		claimed = true
		a := q.newAttempt(w, store.JobArgs{Job: submission.ID})
		a.assignment = &store.Assignment{Model: submission.Model}
		a.prepared = prepared
		a.reservation = reservation.Split(prepared.spec.Memory)
		go a.execute()
	}
	job, err := q.store.EnqueueJob(ctx, submission)
	if !claimed {
		w.release()
	}
	return job, err
}
