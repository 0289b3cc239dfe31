package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
)

func requireOpenError(t *testing.T, database, text string) error {
	t.Helper()
	_, err := store.Open(t.Context(), database, storetest.Log(t))
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, expected %q", err, text)
	}
	return err
}

func TestReplicasMayStartTogether(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	var replicas sync.WaitGroup
	for range 4 {
		replicas.Go(func() {
			s, err := store.Open(t.Context(), database, storetest.Log(t))
			if err != nil {
				t.Error(err)
				return
			}
			_ = s.Close()
		})
	}
	replicas.Wait()
}

func TestNewerSchemaIsRejected(t *testing.T) {
	t.Parallel()
	storetest.RunOnEachEmptyDatabase(t, func(t *testing.T, database string) {
		s := storetest.Open(t, database)
		s.Exec(t, `INSERT INTO radialine_migrations (version_id, is_applied) VALUES (999, true)`)
		requireNoError(t, s.Close())
		_ = requireOpenError(t, database, "newer release")
	})
}

func TestErrorsNeverContainThePassword(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	proxy.Drop()
	host := strings.Split(proxy.URL, "/")[2]
	host = host[strings.LastIndex(host, "@")+1:]
	for _, database := range []string{
		"postgres://me:hunter2@" + host + "/db",
		"postgres://me@" + host + "/db?password=hunter2",
		"postgres://me:hunter2%zz@" + host + "/db",
		"postgres://me:hunter2@" + host + "/db?sslmode=maybe",
		"mysql://me:hunter2@" + host + "/db",
		"host=127.0.0.1 password=hunter2",
	} {
		if err := requireOpenError(t, database, "postgres://"); strings.Contains(err.Error(), "hunter2") {
			t.Errorf("the password is in %q", err)
		}
	}
}

func TestSQLiteFileIsLockedExclusively(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "my data #1 100%.db")
	first := storetest.Open(t, path)
	attempt := claimJob(t, first, enqueueJob(t, first, newSubmission("iris")))
	alias := filepath.Join(t.TempDir(), "link.db")
	requireNoError(t, os.Symlink(path, alias))
	_ = requireOpenError(t, path, "in use by another")
	_ = requireOpenError(t, alias, "in use by another")
	requireNoError(t, first.Close())

	// The next process need not wait for the lease of one that has released the file lock.
	if recovered, err := storetest.Open(t, alias).RecoverJobs(t.Context(), nil); len(recovered) != 1 || recovered[0].Job != attempt.Job {
		t.Errorf("got %+v, %v", recovered, err)
	}
}

func TestNonDatabaseFileIsNotModified(t *testing.T) {
	t.Parallel()
	path, text := storetest.SQLite(t), strings.Repeat("a,b\n", 1000)
	requireNoError(t, os.WriteFile(path, []byte(text), 0o600))
	_ = requireOpenError(t, path, "not a database")
	if actual, _ := os.ReadFile(path); string(actual) != text {
		t.Error("the file was changed")
	}
}

func TestOutageFailsFastAndRecovers(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	for name, begin := range map[string]func(*storetest.Proxy){"down": (*storetest.Proxy).Drop, "hanging": (*storetest.Proxy).Hang} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			proxy := storetest.NewProxy(t, storetest.Postgres(t))
			s := storetest.Open(t, proxy.URL)
			attempt := claimJob(t, s, enqueueJob(t, s, newSubmission("iris")))
			s.ExpireLeases(t)
			changed, stop := s.WatchModels()
			defer stop()

			begin(proxy)
			startTime := time.Now()
			_, err := s.CancelJob(t.Context(), attempt.Job)
			requireFault(t, err, fault.Unavailable, "cannot be reached")
			if waited := time.Since(startTime); waited > 15*time.Second {
				t.Errorf("the call was not interrupted: it took %s", waited)
			}
			storetest.WaitUntil(t, "the outage is detected", func() bool { return !s.IsUp() })
			_, err = s.GetJob(t.Context(), attempt.Job)
			requireFault(t, err, fault.Unavailable, "cannot be reached")

			proxy.Restore()
			<-changed
			if recovered, err := s.RecoverJobs(t.Context(), nil); err != nil || len(recovered) > 0 {
				t.Errorf("a worker that could not renew lost its job: %+v, %v", recovered, err)
			}
			requireNoError(t, s.RenewLease(t.Context(), attempt, store.Progress{}, store.History{}))
		})
	}
}

func TestNotificationsReachOtherReplicas(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	localStore, remoteStore := storetest.Open(t, database), storetest.Open(t, database)
	attempt := enqueueJob(t, localStore, newSubmission("iris"))
	changed, stop := remoteStore.WatchJob(attempt.Job)
	defer stop()
	_, err := localStore.CancelJob(t.Context(), attempt.Job)
	requireNoError(t, err)
	<-changed
}
