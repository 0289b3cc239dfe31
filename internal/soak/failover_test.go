//go:build soak && unix

package soak_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
)

func waitForDatabaseStatus(t *testing.T, s *servertest.Process, status string) {
	t.Helper()
	storetest.WaitUntil(t, "the database is "+status, func() bool { return s.Get("/readyz").Text("database") == status })
}

func TestServerLeavesAPrimaryThatBecomesReadOnly(t *testing.T) {
	primary := storetest.NewCluster(t)
	standby := primary.NewStandby()
	address, err := url.Parse(primary.URL)
	requireNoError(t, err)
	standbyAddress, err := url.Parse(standby.URL)
	requireNoError(t, err)
	address.Host += "," + standbyAddress.Host
	s := servertest.Spawn(t, address.String()+"&target_session_attrs=read-write", nil)
	trainLinearModel(s.Server, "m", 10)
	startPredicting(t, s.Server, "m")

	storetest.Exec(t, primary.URL, `ALTER SYSTEM SET default_transaction_read_only = on`)
	storetest.Exec(t, primary.URL, `SELECT pg_reload_conf()`)
	requireDoneWithin(t, 2*time.Second, "reporting the read-only primary", func() { waitForDatabaseStatus(t, s, "down") })
	time.Sleep(time.Second)
	if status := s.Get("/readyz").Text("database"); status != "down" {
		t.Errorf("with no writable host, the database is %s", status)
	}
	s.Post("/train?model=m&target=y", generateLinearCSV(60, 0)).AssertProblem(http.StatusServiceUnavailable)

	storetest.Exec(t, standby.URL, `SELECT pg_promote()`)
	requireDoneWithin(t, 10*time.Second, "moving to the promoted standby", func() {
		waitForDatabaseStatus(t, s, "up")
		trainLinearModel(s.Server, "after", 20)
	})
	storetest.Exec(t, standby.URL, `DO $$ BEGIN ASSERT (SELECT count(*) FROM versions) = 2; END $$`)
}

func TestLockTimeoutGives503AndCostsNoRecovery(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	worker := servertest.Spawn(t, database+"&lock_timeout=100ms", nil)
	other := servertest.Spawn(t, database+"&lock_timeout=100ms", nil, "--role=serve")
	id := submitSlowJob(worker.Server, "m")
	waitUntilRunning(t, worker.Server, id, 0)
	release := holdLock(t, database, `LOCK TABLE jobs IN EXCLUSIVE MODE`)
	other.Post("/train?model=m&target=y", generateLinearCSV(60, 0)).AssertProblem(http.StatusServiceUnavailable, "lock_timeout")
	time.Sleep(store.LeaseDuration + 3*time.Second)
	release()
	waitForFinalState(t, other.Server, id, "succeeded", 0)
}

func TestWaitForTheMigrationLockIsLoggedAndBounded(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	holdLock(t, database, `SELECT pg_advisory_lock(hashtext('radialine.' || current_schema()))`)
	output, err := servertest.Command(t, "--addr=127.0.0.1:0", "--database="+database).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "waiting for the migration lock") || !strings.Contains(string(output), "pg_locks") {
		t.Errorf("got %v: %s", err, output)
	}
}

// holdLock runs statement in a transaction that stays open until release is called.
func holdLock(t *testing.T, database, statement string) (release func()) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), database)
	requireNoError(t, err)
	release = func() { _ = conn.Close(t.Context()) }
	t.Cleanup(release)
	_, err = conn.Exec(t.Context(), `BEGIN; `+statement)
	requireNoError(t, err)
	return release
}
