//go:build soak && unix

package soak_test

import (
	"flag"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

var modelCount = flag.Int("models", 10_000, "models to train in the growth test; a tenth as many are retrained")

func readGauge(t *testing.T, s *servertest.Server, name string) float64 {
	_, rest, _ := strings.Cut(string(s.Get("/metrics").Body), "\n"+name+" ")
	line, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(line, 64)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

// measureFootprint returns the goroutine count and the next GC target, which is twice the live heap.
func measureFootprint(t *testing.T, s *servertest.Server) (goroutines, heap float64) {
	goroutines, heap = math.Inf(1), math.Inf(1)
	for range 30 {
		time.Sleep(100 * time.Millisecond)
		goroutines, heap = min(goroutines, readGauge(t, s, "go_goroutines")), min(heap, readGauge(t, s, "go_memstats_next_gc_bytes"))
	}
	return goroutines, heap
}

func trainModels(t *testing.T, s *servertest.Server, from, to int) {
	const clients = 4
	var running sync.WaitGroup
	for client := range clients {
		running.Go(func() {
			for i := from + client; i < to; i += clients {
				response, err := s.Try(http.MethodPost, "/train?wait=1m&"+formatFixedEpochQuery(fmt.Sprint("m", i), 5), generateLinearCSV(20, 0))
				if err != nil || response.Status != http.StatusOK {
					t.Errorf("model %d: %v, %+v", i, err, response)
					return
				}
			}
		})
	}
	running.Wait()
}

func retrainAndPredict(t *testing.T, s *servertest.Server, cycles int) {
	for i := range cycles {
		trainLinearModel(s, "nightly", float64(i))
		if actual := predictOffset(s, "nightly"); actual != float64(i) {
			t.Fatalf("cycle %d serves the model of cycle %g", i, actual)
		}
	}
}

func TestMemoryAndGoroutinesStayFlat(t *testing.T) {
	t.Parallel()
	s := servertest.Spawn(t, storetest.Postgres(t), nil).Server
	const warmUp = 600 // hasMorePhases than a replica preloads
	trainModels(t, s, 0, warmUp)
	retrainAndPredict(t, s, 10)
	goroutinesBefore, heapBefore := measureFootprint(t, s)

	trainModels(t, s, warmUp, *modelCount)
	retrainAndPredict(t, s, *modelCount/10)
	goroutines, heap := measureFootprint(t, s)
	t.Logf("goroutines went from %g to %g, and the GC target from %.1f to %.1f MB", goroutinesBefore, goroutines, heapBefore/1e6, heap/1e6)
	if goroutines > goroutinesBefore+10 || heap > heapBefore+4e6 {
		t.Error("the goroutine count or the heap grew")
	}
	for _, path := range []string{"/models", "/models?cursor=m9", "/models/nightly", "/jobs", "/jobs?model=m1", "/jobs?state=queued"} {
		requireDoneWithin(t, 250*time.Millisecond, "GET "+path, func() { s.Get(path).RequireStatus(http.StatusOK) })
	}
}
