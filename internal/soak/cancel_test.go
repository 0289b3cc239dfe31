//go:build soak && unix

package soak_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// Each kind of job is submitted repeatedly, and cancelled one phase later each time.
func TestCancelStopsAnotherReplicasWorkerWithinASecond(t *testing.T) {
	database := storetest.Postgres(t)
	apiServer := servertest.Spawn(t, database, nil, "--role=serve")
	worker := servertest.Spawn(t, database, nil, "--role=train")
	dataset := apiServer.Post("/datasets", generateRandomCSV(60_000, 40)).Text("id")
	for _, options := range []string{
		"target=y&algorithm=adaline&params.tolerance=0&params.max_epochs=1000000",
		"target=y&algorithm=madaline&params.hidden=500",
		"target=y&algorithm=madaline&params.rule=mr2&params.hidden=200,50",
		"target=y&algorithm=rbf",
		"target=y&algorithm=rbf&params.centers=6000",
		"target=y&algorithm=rbf&params.centers=4000&preset=textbook",
		"target=y&algorithm=auto",
		"target=x0&horizon=100&lags=3000",
	} {
		var seenPhases []string
		for hasMorePhases := true; hasMorePhases; {
			id := apiServer.Post("/train?model=m&dataset="+dataset+"&"+options, nil).RequireStatus(http.StatusAccepted).Text("id")
			var phase string
			phase, hasMorePhases = waitForNewPhase(t, apiServer.Server, id, seenPhases)
			requireDoneWithin(t, time.Second, fmt.Sprintf("cancelling %s in phase %q", options, phase), func() {
				// A job may succeed before a late phase is observed, but not before its first.
				if state := apiServer.Post("/jobs/"+id+"/cancel", nil).Text("state"); state == "failed" || state != "cancelled" && seenPhases == nil {
					t.Errorf("%s ended as %s before it could be cancelled", options, state)
				}
				storetest.WaitUntil(t, "the worker stops", func() bool { return strings.Contains(worker.Log(), `"job finished","job":"`+id) })
			})
			seenPhases = append(seenPhases, phase)
		}
	}
}

func TestDisconnectingStopsPlanningWithinASecond(t *testing.T) {
	s := servertest.Spawn(t, storetest.Postgres(t), nil).Server
	text := []byte("t,id,y\n")
	for i := range 3_000_000 {
		text = fmt.Appendf(text, "%d,s%d,%d.5\n", i/1000, i%1000, i%997)
	}
	path := "/train?dry_run=true&model=m&target=y&dataset=" + s.Post("/datasets", text).RequireStatus(http.StatusCreated).Text("id")
	for _, options := range []string{"&group=id", "&time=t&series=id"} {
		startTime := time.Now()
		s.Post(path+options, nil).RequireStatus(http.StatusOK)
		ctx, cancel := context.WithTimeout(t.Context(), time.Since(startTime)/2)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+path+options, nil)
		requireNoError(t, err)
		if response, err := http.DefaultClient.Do(request); err == nil {
			requireNoError(t, response.Body.Close())
		}
		cancel()
		requireDoneWithin(t, time.Second, "stopping the plan of "+options, func() {
			storetest.WaitUntil(t, "the memory is free", func() bool { return readGauge(t, s, "radialine_memory_reserved_bytes") == 0 })
		})
	}
}

// waitForNewPhase returns a job's phase once it is not in seenPhases, or when the job ends or a timeout elapses.
func waitForNewPhase(t *testing.T, s *servertest.Server, id string, seenPhases []string) (phase string, isNew bool) {
	const timeout = 8 * time.Second
	storetest.WaitUntil(t, "the job starts", func() bool { return s.Get("/jobs/"+id).Text("state") != "queued" })
	for startTime := time.Now(); time.Since(startTime) < timeout; time.Sleep(20 * time.Millisecond) {
		phase = s.Get("/jobs/" + id).Text("progress.phase")
		if !slices.Contains(seenPhases, phase) {
			return phase, phase != "done"
		}
	}
	return phase, false
}
