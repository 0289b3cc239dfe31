//go:build unix

package soak_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

func TestModelsAndHistoryAreIdenticalAfterAKill(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) {
		iris := servertest.ReadFile(t, "examples/iris.csv")
		first := servertest.Spawn(t, database, nil)
		state := func(s *servertest.Process, model, job string) string {
			return string(s.Post("/predict?scores=true&model="+model, iris).RequireStatus(http.StatusOK).Body) +
				string(s.Get("/jobs/"+job+"/epochs").RequireStatus(http.StatusOK).Body)
		}
		jobs, before := map[string]string{}, map[string]string{}
		for _, algorithm := range []string{"adaline", "madaline", "rbf"} {
			jobs[algorithm] = first.Train("target=species&model="+algorithm+"&algorithm="+algorithm, iris).Text("id")
			before[algorithm] = state(first, algorithm, jobs[algorithm])
		}
		killProcess(first)
		second := servertest.Spawn(t, database, nil)
		for algorithm, job := range jobs {
			if state(second, algorithm, job) != before[algorithm] || !strings.Contains(before[algorithm], `"loss"`) {
				t.Errorf("%s predicts differently, or has another history or none", algorithm)
			}
		}
	})
}

func TestSQLiteServerResumesItsJobAfterAKill(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	database := storetest.SQLite(t)
	first := servertest.Spawn(t, database, nil)
	output, err := servertest.Command(t, "--addr=127.0.0.1:0", "--database="+database).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "in use by another") {
		t.Errorf("a second server on the file returned %v: %s", err, output)
	}
	id := submitSlowJob(first.Server, "m")
	waitUntilRunning(t, first.Server, id, 0)
	killProcess(first)
	second := servertest.Spawn(t, database, nil)
	waitForFinalState(t, second.Server, id, "succeeded", 1)
	requireSameAsUninterruptedJob(t, second.Server, id, "m")
}

func TestTerminatedWorkersRequeueAJobWithoutCountingARecovery(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	database := storetest.Postgres(t)
	apiServer := servertest.Spawn(t, database, nil, "--role=serve")
	id := submitSlowJob(apiServer.Server, "m")
	for range 3 {
		if state := apiServer.Get("/jobs/" + id).Text("state"); state != "queued" {
			t.Fatalf("with no worker, the job is %s", state)
		}
		worker := servertest.Spawn(t, database, nil, "--role=train", "--drain-timeout=0s")
		waitUntilRunning(t, apiServer.Server, id, 0)
		worker.Signal(syscall.SIGTERM)
		if code := worker.Wait(); code != 0 {
			t.Fatalf("the worker exited with %d", code)
		}
	}
	drainingWorker := servertest.Spawn(t, database, nil, "--role=train", "--drain-timeout=3m")
	waitUntilRunning(t, apiServer.Server, id, 0)
	drainingWorker.Signal(syscall.SIGTERM)
	waitForFinalState(t, apiServer.Server, id, "succeeded", 0)
}
