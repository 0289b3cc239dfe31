//go:build unix

package soak_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// trainConcurrently requires that simultaneous requests for one model, spread over servers, all succeed.
func trainConcurrently(t *testing.T, servers ...*servertest.Process) {
	t.Helper()
	const clientCount = 12
	var clients sync.WaitGroup
	for i := range clientCount {
		clients.Go(func() {
			response, err := servers[i%len(servers)].Try(http.MethodPost, "/train?wait=1m&"+formatFixedEpochQuery("shared", 50), generateLinearCSV(60, 0))
			if err != nil {
				t.Error(err)
			} else if response.Status != http.StatusOK || response.Number("recoveries") != 0 {
				t.Errorf("client %d got %s", i, response.Body)
			}
		})
	}
	clients.Wait()
	if versions := servers[0].Get("/models/shared").List("versions"); len(versions) != clientCount {
		t.Errorf("got versions %v", versions)
	}
}

func TestConcurrentTrainingUnderStrictSessionDefaults(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	cluster := storetest.NewCluster(t)
	for i, setting := range []string{`default_transaction_isolation = 'serializable'`, `default_transaction_isolation = 'repeatable read'`, `lock_timeout = '5ms'`} {
		name := fmt.Sprint("db", i)
		storetest.Exec(t, cluster.URL, `CREATE DATABASE `+name)
		storetest.Exec(t, cluster.URL, `ALTER DATABASE `+name+` SET `+setting)
		database := strings.Replace(cluster.URL, "/postgres?", "/"+name+"?", 1)
		trainConcurrently(t, servertest.Spawn(t, database, nil), servertest.Spawn(t, database, nil))
	}
}

func TestReplicasWorkThroughPgBouncerInTransactionMode(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	cluster := storetest.NewCluster(t)
	storetest.Exec(t, cluster.URL, `ALTER ROLE postgres SET default_transaction_isolation = 'serializable'`)
	database := cluster.StartPgBouncer()
	first, second := servertest.Spawn(t, database, nil), servertest.Spawn(t, database, nil, "--role=serve")
	trainConcurrently(t, first, second)
	second.Post("/datasets", generateRandomCSV(20_000, 30)).RequireStatus(http.StatusCreated) // several chunks
	for _, offset := range []float64{10, 20} {
		first.Train("promote=true&"+formatFixedEpochQuery("m", 200), generateLinearCSV(60, offset))
		storetest.WaitUntil(t, "the other replica serves the new version", func() bool { return predictOffset(second.Server, "m") == offset })
	}
	killProcess(first)
	if offset := predictOffset(servertest.Spawn(t, database, nil).Server, "m"); offset != 20 {
		t.Errorf("a restarted replica predicts %g", offset)
	}
	storetest.Exec(t, database, `DO $$ BEGIN
		ASSERT NOT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory'), 'an advisory lock leaked';
		ASSERT NOT EXISTS (SELECT FROM pg_listening_channels()), 'a LISTEN leaked';
		ASSERT current_setting('idle_in_transaction_session_timeout') = '0', 'a setting leaked';
	END $$`)
}

func TestURLParameters(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	database := storetest.Postgres(t)
	const libpqParameters = "&keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&gssencmode=disable&fallback_application_name=x"
	servertest.Spawn(t, database+libpqParameters, nil).Get("/jobs").RequireStatus(http.StatusOK)
	for url, expected := range map[string]string{
		strings.Replace(database, "search_path=", "search_path=absent_", 1): "names no schema",
		database + "&sslcrl=revoked.pem":                                    "sslcrl is not supported",
		database + "&keepalive=1":                                           "a URL parameter must be",
	} {
		output, err := servertest.Command(t, "--addr=127.0.0.1:0", "--database="+url).CombinedOutput()
		if err == nil || !strings.Contains(string(output), expected) {
			t.Errorf("got %v: %s; expected %q", err, output, expected)
		}
	}
}
