//go:build soak && unix

package soak_test

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

const endlessJobQuery = "model=endless&target=y&algorithm=adaline&validation=0&params.tolerance=0&params.max_epochs=1000000"

func TestJobThatWaitsForMemoryNeitherBlocksSmallJobsNorStarves(t *testing.T) {
	database := storetest.Postgres(t)
	setup := servertest.Spawn(t, database, nil, "--role=serve")
	dataset := setup.Post("/datasets", generateRandomCSV(150_000, 40)).RequireStatus(http.StatusCreated)
	query := "/train?" + endlessJobQuery + "&dataset=" + dataset.Text("id")
	jobBytes := setup.Post(query+"&dry_run=true", nil).Number("memory_bytes") + dataset.Number("bytes")
	// Jobs get 60% of --max-memory, so the budget holds one and a half of these.
	s := servertest.Spawn(t, database, nil, "--workers=2", fmt.Sprint("--max-memory=", int64(jobBytes*1.5/0.6))).Server
	var ids []string
	for range 3 {
		ids = append(ids, setup.Post(query, nil).RequireStatus(http.StatusAccepted).Text("id"))
	}
	waitUntilRunning(t, s, ids[0], 0)
	storetest.WaitUntil(t, "the second job waits", func() bool { return s.Get("/jobs/"+ids[1]).Text("progress.phase") == "waiting for memory" })
	trainLinearModel(s, "small", 10)

	upload := generateRandomCSV(20_000, 20)
	for range 4 {
		runRepeatedly(t, func() { _, _ = s.Try(http.MethodPost, "/datasets?dry_run=true", upload) })
	}
	for i := range 2 {
		s.Post("/jobs/"+ids[i]+"/cancel", nil).RequireStatus(http.StatusOK)
		waitUntilRunning(t, s, ids[i+1], 0)
	}
	s.Post("/jobs/"+ids[2]+"/cancel", nil).RequireStatus(http.StatusOK)
}

func TestRollingRestartsAreCountedAndBoundedAndLetOtherJobsRun(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	apiServer := servertest.Spawn(t, database, nil, "--role=serve").Server
	id := apiServer.Post("/train?"+endlessJobQuery, generateLinearCSV(slowRows, 0)).RequireStatus(http.StatusAccepted).Text("id")
	shortJob := apiServer.Post("/train?"+formatFixedEpochQuery("short", 5), generateLinearCSV(60, 0)).RequireStatus(http.StatusAccepted).Text("id")
	for restarts := range 3 {
		worker := servertest.Spawn(t, database, nil, "--role=train", "--workers=1", "--drain-timeout=0s", "--max-job-restarts=2")
		waitUntilRunning(t, apiServer, id, 0)
		if job := apiServer.Get("/jobs/" + id); job.Number("restarts") != float64(restarts) {
			t.Errorf("expected %d restarts: %s", restarts, job.Body)
		}
		// The long job keeps its position once, and goes behind the short one at its second restart.
		if state := apiServer.Get("/jobs/" + shortJob).Text("state"); (state == "succeeded") != (restarts == 2) {
			t.Errorf("after %d restarts, the short job is %s", restarts, state)
		}
		worker.Signal(syscall.SIGTERM)
		worker.Wait()
	}
	if job := waitForFinalState(t, apiServer, id, "failed", 0); !strings.Contains(job.Text("error"), "--max-job-restarts") {
		t.Errorf("got %s", job.Body)
	}
}

func TestJobTimeoutCountsTheTimeBeforeARestart(t *testing.T) {
	t.Parallel()
	const timeout = 4 * time.Second
	database := storetest.Postgres(t)
	first := servertest.Spawn(t, database, nil, "--drain-timeout=0s")
	id := first.Post("/train?"+endlessJobQuery, generateLinearCSV(slowRows, 0)).RequireStatus(http.StatusAccepted).Text("id")
	waitUntilRunning(t, first.Server, id, 0)
	first.Signal(syscall.SIGSTOP) // The time passes without using a core.
	time.Sleep(timeout)
	first.Signal(syscall.SIGCONT)
	first.Signal(syscall.SIGTERM)
	first.Wait()
	second := servertest.Spawn(t, database, nil, fmt.Sprint("--job-timeout=", timeout))
	job := waitForFinalState(t, second.Server, id, "failed", 0)
	if !strings.Contains(job.Text("error"), "--job-timeout") || job.Number("restarts") != 1 || job.Number("epochs") != 0 {
		t.Errorf("expected a timeout before the second attempt's first epoch: %s", job.Body)
	}
}

func TestJobsWithoutAVersionCanBeDeletedOrExpire(t *testing.T) {
	t.Parallel()
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) {
		s := servertest.Spawn(t, database, nil)
		locations := map[string]string{}
		for _, model := range []string{"retained", "deleted", "expired"} {
			locations[model] = s.Train(formatFixedEpochQuery(model, 5), generateLinearCSV(60, 0)).Header.Get("Location")
		}
		s.Delete(locations["deleted"]).AssertProblem(http.StatusConflict, "version 1")
		s.Delete("/models/deleted").RequireStatus(http.StatusNoContent)
		s.Delete("/models/expired").RequireStatus(http.StatusNoContent)
		s.Delete(locations["deleted"]).RequireStatus(http.StatusNoContent)
		s.Get(locations["deleted"]+"/epochs").AssertProblem(http.StatusNotFound, "GET /jobs")
		s.Get(locations["expired"]).RequireStatus(http.StatusOK)
		s.Stop()

		s = servertest.Spawn(t, database, nil, "--keep-jobs=1s")
		storetest.WaitUntil(t, "the job expires", func() bool { return s.Get(locations["expired"]).Status == http.StatusNotFound })
		s.Get(locations["retained"] + "/epochs").RequireStatus(http.StatusOK)
	})
}
