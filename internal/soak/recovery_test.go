//go:build soak && unix

package soak_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

func TestKilledWorkersJobIsRecovered(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	first := servertest.Spawn(t, database, nil)
	id := submitSlowJob(first.Server, "m")
	waitUntilRunning(t, first.Server, id, 0)
	killProcess(first)
	var second *servertest.Process
	requireDoneWithin(t, 25*time.Second, "recovering the job", func() {
		second = servertest.Spawn(t, database, nil)
		waitUntilRunning(t, second.Server, id, 1)
	})
	waitForFinalState(t, second.Server, id, "succeeded", 1)
	requireSameAsUninterruptedJob(t, second.Server, id, "m")
}

func TestPausedWorkerWritesNothingAfterResuming(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	paused := servertest.Spawn(t, database, nil)
	id := submitSlowJob(paused.Server, "m")
	waitUntilRunning(t, paused.Server, id, 0)
	paused.Signal(syscall.SIGSTOP)
	other := servertest.Spawn(t, database, nil)
	waitUntilRunning(t, other.Server, id, 1)
	paused.Signal(syscall.SIGCONT)
	storetest.WaitUntil(t, "the stale worker stops", func() bool { return strings.Contains(paused.Log(), "job lease lost") })
	waitForFinalState(t, other.Server, id, "succeeded", 1)
	requireSameAsUninterruptedJob(t, other.Server, id, "m")
}

func TestJobThatKillsItsWorkersFailsAfterTwoRecoveries(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	apiServer := servertest.Spawn(t, database, nil, "--role=serve")
	id := submitSlowJob(apiServer.Server, "m")
	for recoveries := range 3 {
		worker := servertest.Spawn(t, database, nil, "--role=train")
		waitUntilRunning(t, apiServer.Server, id, float64(recoveries))
		killProcess(worker)
	}
	if job := waitForFinalState(t, apiServer.Server, id, "failed", 2); !strings.Contains(job.Text("error"), "died 3 times") {
		t.Errorf("got %s", job.Body)
	}
	apiServer.Get("/models/m").RequireStatus(http.StatusNotFound)
}
