package drift_test

import (
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/radialine/radialine/internal/drift"
)

func TestWindowFollowsTheLatestRows(t *testing.T) {
	random := newRandom(1)
	w := trainModel(t, generateNormal(0, 1)(random, 2000)).newWindow()
	for _, mean := range []float64{0, 2, 0} {
		for range 1300 {
			w.Observe(newRequest(generateNormal(mean, 1)(random, 1)))
		}
		if r := w.Read(); r.Input > maxStablePSI != (mean != 0) || r.Rows < 1000 || r.Rows > 1250 {
			t.Errorf("at mean %v: %+v", mean, r)
		}
	}
}

func TestWindowExpiresOldRows(t *testing.T) {
	m := trainModel(t, generateNormal(0, 1)(newRandom(1), 2000))
	synctest.Test(t, func(t *testing.T) {
		w := m.newWindow()
		w.Observe(newRequest(generateNormal(3, 1)(newRandom(2), 100)))
		time.Sleep(50 * time.Minute)
		w.Observe(newRequest(generateNormal(3, 1)(newRandom(3), drift.MinWindowRows-1)))
		if r := w.Read(); r.Input < minDriftPSI {
			t.Errorf("within the hour: %+v", r)
		}
		time.Sleep(11 * time.Minute)
		if r := w.Read(); r.Rows != drift.MinWindowRows-1 || r.Features != nil {
			t.Errorf("after it: %+v", r)
		}
	})
}

func TestALargeSortedBatchIsSampledThroughout(t *testing.T) {
	batch := generateNormal(0, 1)(newRandom(2), 50_000)
	slices.Sort(batch.Numbers)
	if psi := trainModel(t, generateNormal(0, 1)(newRandom(1), 2000)).computeInputPSI(batch); psi > maxStablePSI {
		t.Errorf("PSI %v", psi)
	}
}

func TestBusyWindowDoesNotStarveOthers(t *testing.T) {
	m := trainModel(t, generateNormal(0, 1)(newRandom(1), 2000))
	unshifted, shifted := generateNormal(0, 1)(newRandom(2), 1000), generateNormal(3, 1)(newRandom(3), 1000)
	synctest.Test(t, func(t *testing.T) {
		sampler := drift.NewSampler(time.Hour)
		busy, idle := sampler.NewWindow(m.encoder, m.baseline), sampler.NewWindow(m.encoder, m.baseline)
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				for range 10 {
					busy.Observe(newRequest(unshifted))
					busy.Read()
				}
			})
		}
		callers.Wait()
		busy.Observe(newRequest(shifted))
		idle.Observe(newRequest(shifted))
		if busy.Read().Input > maxStablePSI || idle.Read().Input < minDriftPSI {
			t.Errorf("past the busy window's rate limit: %+v and %+v", busy.Read(), idle.Read())
		}
		time.Sleep(30 * time.Second)
		busy.Observe(newRequest(shifted))
		if busy.Read().Input < minDriftPSI {
			t.Errorf("later: %+v", busy.Read())
		}
	})
}

func TestObserveAllocatesNothing(t *testing.T) {
	for _, generate := range []columnGenerator{generateNormal(0, 1), generateUniformCategories(0, 5)} {
		w := trainModel(t, generate(newRandom(1), 200)).newWindow()
		rows, outcomes, _ := newRequest(generate(newRandom(2), 3))
		if allocations := testing.AllocsPerRun(100, func() { w.Observe(rows, outcomes, nil) }); allocations > 0 || w.Read().Rows < 300 {
			t.Errorf("%v allocations for %d rows", allocations, w.Read().Rows)
		}
	}
}

func TestFullWindowSamplesHalfOfABatch(t *testing.T) {
	random := newRandom(1)
	w := trainModel(t, generateNormal(0, 1)(random, 1000)).newWindow()
	for _, c := range []struct{ sent, expected int }{{1000, 1000}, {1, 1001}, {60, 1051}, {200, 1151}} {
		w.Observe(newRequest(generateNormal(0, 1)(random, c.sent)))
		if actual := w.Read().Rows; actual != c.expected {
			t.Errorf("after %d more rows it holds %d, expected %d", c.sent, actual, c.expected)
		}
	}
}
