package parallel

import (
	"context"
	"sync/atomic"
)

// pendingYields is how many more times training goroutines will yield their OS thread. Without
// yields, the OS scheduler can leave a prediction waiting several milliseconds behind training.
var pendingYields atomic.Int64

// RequestYield sets pendingYields so that training goroutines yield their OS thread between tasks.
// Each prediction calls it. It writes nothing unless a job is running.
func RequestYield() {
	const yieldsPerSlot = 16 // covers a few milliseconds of tasks; more would slow training after the last prediction
	yieldCount := yieldsPerSlot * poolSize
	if pendingYields.Load() < yieldCount/2 && activeJobs.Load() > 0 {
		pendingYields.Store(yieldCount)
	}
}

// YieldIfRequested yields the OS thread if RequestYield asked for it, and returns ctx's error. Call
// it between the steps of a long computation.
func YieldIfRequested(ctx context.Context) error {
	if pendingYields.Load() > 0 {
		pendingYields.Add(-1)
		yieldThread()
	}
	return ctx.Err()
}
