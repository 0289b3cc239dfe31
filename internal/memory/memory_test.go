package memory_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/memory"
)

func TestGrowDistinguishesTooLargeFromBusy(t *testing.T) {
	budget := memory.NewBudget(100, "--memory")
	first, other := budget.Open(), budget.Open()
	if err := errors.Join(first.Grow(30), other.Grow(60)); err != nil {
		t.Fatal(err)
	}
	for bytes, expected := range map[int64]fault.Kind{11: fault.Busy, 70: fault.Busy, 71: fault.TooLarge, math.MaxInt64: fault.TooLarge} {
		if err := first.Grow(bytes); fault.KindOf(err) != expected || !strings.Contains(err.Error(), "--memory") {
			t.Errorf("Grow(%d) returned %v", bytes, err)
		}
	}
	if err := first.Grow(-1000); err != nil || budget.Used() != 60 {
		t.Errorf("releasing more than is held left %d used, %v", budget.Used(), err)
	}
}

func TestSplitOutlivesItsSource(t *testing.T) {
	budget := memory.NewBudget(100, "--memory")
	source := budget.Open()
	if err := source.Grow(50); err != nil {
		t.Fatal(err)
	}
	part := source.Split(20)
	source.Release()
	source.Release()
	if part.HeldBytes() != 20 || budget.Used() != 20 {
		t.Errorf("the part holds %d of %d used", part.HeldBytes(), budget.Used())
	}
}

func TestLaterWaitersNeverDelayTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := memory.NewBudget(100, "--memory")
		reservation := budget.Open()
		if err := reservation.Grow(60); err != nil {
			t.Fatal(err)
		}
		cancelableCtx, cancel := context.WithCancel(t.Context())
		startWaiter := func(ctx context.Context, bytes int64) {
			go func() { _, _ = budget.Wait(ctx, bytes) }()
			synctest.Wait()
		}
		requireUsed := func(after string, used int64) {
			t.Helper()
			synctest.Wait()
			if budget.Used() != used {
				t.Fatalf("after %s, %d is used; expected %d", after, budget.Used(), used)
			}
		}
		startWaiter(cancelableCtx, 90)
		startWaiter(t.Context(), 20)
		startWaiter(t.Context(), 80)
		requireUsed("a request that would delay the first waiter", 60)
		cancel()
		requireUsed("the large request is canceled", 80)
		reservation.Release()
		requireUsed("a release", 100)
		if _, err := budget.Wait(t.Context(), 101); fault.KindOf(err) != fault.TooLarge {
			t.Errorf("waiting for more than the budget returned %v", err)
		}
	})
}

func TestOverlappingSmallReservationsProceedButCannotStarveAWaiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := memory.NewBudget(100, "--memory")
		earlier, overtaking, next := budget.Open(), budget.Open(), budget.Open()
		if err := earlier.Grow(50); err != nil {
			t.Fatal(err)
		}
		go func() { _, _ = budget.Wait(t.Context(), 95) }()
		synctest.Wait()
		if err := errors.Join(overtaking.Grow(10), earlier.Grow(5)); err != nil {
			t.Errorf("while the waiter is blocked by an earlier reservation: %v", err)
		}
		earlier.Split(20).Release()
		earlier.Release()
		if err := next.Grow(10); fault.KindOf(err) != fault.Busy {
			t.Errorf("a reservation that would prolong the wait returned %v", err)
		}
		overtaking.Release()
		if err := next.Grow(5); err != nil || budget.Used() != 100 {
			t.Errorf("%d bytes are used, expected the waiter's 95 and 5 more; %v", budget.Used(), err)
		}
	})
}
