// Package parallel is the compute pool: it limits the goroutines that compute at once, across all
// jobs and requests of the process, to the number of cores.
package parallel

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// The pool is a set of counters. They are global because the cores are.
var (
	// poolSize is the maximum number of goroutines that should compute at once.
	poolSize = int64(runtime.GOMAXPROCS(0))
	// usedSlots counts the goroutines that are computing, and activeJobs those that run a training job.
	usedSlots, activeJobs atomic.Int64
)

// PoolSize returns the number of slots in the pool: GOMAXPROCS at process start.
func PoolSize() int { return int(poolSize) }

// AcquireSlot counts the caller as computing until it calls release. It never blocks. A training job
// holds a slot throughout, so that concurrent jobs divide the cores between them.
func AcquireSlot() (release func()) {
	usedSlots.Add(1)
	activeJobs.Add(1)
	return func() {
		usedSlots.Add(-1)
		activeJobs.Add(-1)
	}
}

// For calls task(i) for each i in [0, n), on the caller's goroutine and on one more for each free
// slot. It never waits for a slot, so calls may be nested. It starts no task after ctx ends, and
// then returns ctx's error. A task's panic is raised again on the caller's goroutine.
//
// Tasks run in no fixed order. For a result that does not depend on the thread count, split the
// work by its size alone and combine the parts in index order.
func For(ctx context.Context, n int, task func(i int)) error {
	if n == 1 && ctx.Err() == nil {
		task(0)
		return nil
	}
	g := &taskGroup{taskCount: int64(n), task: task}
	g.run(ctx)
	if message := g.panicMessage.Load(); message != nil {
		panic(*message)
	}
	return ctx.Err()
}

// TryFor is For with tasks that can fail. It returns ctx's error, or else that of the lowest failing index.
func TryFor(ctx context.Context, n int, task func(i int) error) error {
	errs := make([]error, n)
	ctxErr := For(ctx, n, func(i int) { errs[i] = task(i) })
	return cmp.Or(ctxErr, cmp.Or(errs...))
}

// ForBlocks is For over consecutive ranges [from, to) of at most size that cover [0, n).
func ForBlocks(ctx context.Context, n, size int, task func(from, to int)) error {
	return For(ctx, (n+size-1)/size, func(i int) { task(i*size, min((i+1)*size, n)) })
}

// taskGroup is the state of one call to For.
type taskGroup struct {
	taskCount    int64
	task         func(int)
	nextIndex    atomic.Int64
	workerCount  atomic.Int64
	workers      sync.WaitGroup
	panicMessage atomic.Pointer[string]
}

// run executes tasks on the caller's goroutine, and returns once all workers have stopped.
func (g *taskGroup) run(ctx context.Context) {
	defer g.workers.Wait()
	defer g.recordPanic()
	for {
		g.startWorkers(ctx)
		if !g.runNextTask(ctx) {
			return
		}
	}
}

// startWorkers starts a goroutine for each free slot, while there are tasks for them.
func (g *taskGroup) startWorkers(ctx context.Context) {
	for g.workerCount.Load() < min(poolSize, g.taskCount-g.nextIndex.Load())-1 {
		if usedSlots.Add(1) > poolSize {
			usedSlots.Add(-1)
			return
		}
		g.workerCount.Add(1)
		g.workers.Go(func() { g.runWorker(ctx) })
	}
}

// runWorker executes tasks until none is left, or until another job needs the slot.
func (g *taskGroup) runWorker(ctx context.Context) {
	defer usedSlots.Add(-1)
	defer g.workerCount.Add(-1)
	defer g.recordPanic()
	for g.runNextTask(ctx) {
		if usedSlots.Load() > poolSize {
			return
		}
	}
}

func (g *taskGroup) runNextTask(ctx context.Context) bool {
	i := g.nextIndex.Add(1) - 1
	if i >= g.taskCount || YieldIfRequested(ctx) != nil {
		return false
	}
	g.task(int(i))
	return true
}

// recordPanic keeps the first panic and skips the remaining tasks. It must be deferred.
func (g *taskGroup) recordPanic() {
	if cause := recover(); cause != nil {
		g.nextIndex.Store(g.taskCount)
		g.panicMessage.CompareAndSwap(nil, new(fmt.Sprintf("%v\n%s", cause, debug.Stack())))
	}
}
