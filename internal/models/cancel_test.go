package models_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
)

// countdownContext is canceled from the call of Err at which remainingCalls becomes negative.
type countdownContext struct {
	context.Context
	remainingCalls atomic.Int64
}

func (c *countdownContext) Err() error {
	if c.remainingCalls.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func generateDailySales(rowCount int) string {
	return generateCSV("day,shop,price,kind,y", rowCount, func(i int, r *rand.Rand) []any {
		day := time.Date(2000, 1, 1+i/100, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		return []any{day, fmt.Sprint("s", i%100), r.Float64(), fmt.Sprint("k", r.IntN(5)), r.Float64()}
	})
}

func readAllocatedBytes() int64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.TotalAlloc)
}

// Allocation stands for work here, since it does not depend on the machine's load. It is counted for the whole
// process, so the test is not parallel.
func TestPlanningStopsSoonAfterCancellation(t *testing.T) {
	data := readTable(t, generateDailySales(40_000))
	for _, optionsJSON := range []string{``, `"series": "shop", "features": ["price", "kind"]`} {
		var previousBytes, maxStepBytes int64
		for callCount, isCanceled := int64(0), true; isCanceled; callCount++ {
			ctx := &countdownContext{Context: t.Context()}
			ctx.remainingCalls.Store(callCount)
			before := readAllocatedBytes()
			_, err := models.NewPlan(ctx, data, parseOptions(optionsJSON), models.Prior{}, learn.DefaultLimits())
			bytes := readAllocatedBytes() - before
			maxStepBytes = max(maxStepBytes, bytes-previousBytes)
			previousBytes = bytes
			isCanceled = ctx.remainingCalls.Load() < 0
			if errors.Is(err, context.Canceled) != isCanceled || err != nil && !isCanceled {
				t.Fatalf("{%s} with %d checks before the cancellation: got %v", optionsJSON, callCount, err)
			}
		}
		if ratio := float64(maxStepBytes) / float64(previousBytes); ratio > 0.7 {
			t.Errorf("{%s}: %.0f%% of the allocation is between two checks of the context", optionsJSON, 100*ratio)
		}
	}
}
