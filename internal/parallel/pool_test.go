package parallel

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
)

func TestForRunsEachTaskOnceWhenNested(t *testing.T) {
	var counts [40][25]atomic.Int32
	err := For(t.Context(), len(counts), func(i int) {
		_ = For(t.Context(), len(counts[i]), func(j int) { counts[i][j].Add(1) })
	})
	if err != nil {
		t.Fatal(err)
	}
	for i := range counts {
		for j := range counts[i] {
			if actual := counts[i][j].Load(); actual != 1 {
				t.Fatalf("task %d,%d ran %d times", i, j, actual)
			}
		}
	}
}

func TestForStopsWhenCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var ran atomic.Int64
	err := For(ctx, 100_000, func(int) { ran.Add(1); cancel() })
	if !errors.Is(err, context.Canceled) || ran.Load() > poolSize {
		t.Errorf("ran %d tasks and returned %v", ran.Load(), err)
	}
}

func TestForRaisesPanicsOnTheCaller(t *testing.T) {
	defer func() {
		if cause, _ := recover().(string); !strings.Contains(cause, "boom") || usedSlots.Load() != 0 {
			t.Errorf("recovered %q with usedSlots=%d, expected 0", cause, usedSlots.Load())
		}
	}()
	_ = For(t.Context(), 8, func(int) { panic("boom") })
}

func TestYieldsArePendingOnlyAfterRequestDuringJob(t *testing.T) {
	RequestYield()
	if pendingYields.Load() > 0 {
		t.Error("pendingYields is positive with no active job")
	}
	defer AcquireSlot()()
	RequestYield()
	if pendingYields.Load() <= 0 {
		t.Error("pendingYields is not positive after RequestYield")
	}
	if err := For(t.Context(), int(pendingYields.Load()), func(int) {}); err != nil || pendingYields.Load() > 0 {
		t.Errorf("pendingYields=%d, err=%v after For; expected 0 and nil", pendingYields.Load(), err)
	}
}
