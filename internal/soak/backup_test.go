//go:build soak && unix

package soak_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// requireBackupRestores calls copyDatabase while a job runs, and starts a server on the database that it returns.
func requireBackupRestores(t *testing.T, database string, copyDatabase func() string) {
	original := servertest.Spawn(t, database, nil)
	trainLinearModel(original.Server, "m", 10)
	id := original.Post("/train?"+endlessJobQuery, generateLinearCSV(slowRows, 0)).Text("id")
	waitUntilRunning(t, original.Server, id, 0)
	restoredDatabase := copyDatabase()
	original.Stop()
	restored := servertest.Spawn(t, restoredDatabase, nil).Server
	if offset := predictOffset(restored, "m"); offset != 10 {
		t.Errorf("the restored model predicts %g, expected 10", offset)
	}
	waitUntilRunning(t, restored, id, 1)
}

func TestSQLiteBackupOfARunningServerRestores(t *testing.T) {
	t.Parallel()
	database, backup := storetest.SQLite(t), filepath.Join(t.TempDir(), "backup.db")
	requireBackupRestores(t, database, func() string {
		storetest.ExecSQLite(t, database, "VACUUM INTO '"+backup+"'")
		return backup
	})
}

func TestPostgresBackupOfARunningServerRestores(t *testing.T) {
	if _, err := exec.LookPath("pg_dump"); err != nil {
		t.Skip("the test needs pg_dump and pg_restore")
	}
	t.Parallel()
	database, backup := storetest.NewCluster(t).URL, filepath.Join(t.TempDir(), "radialine.dump")
	restoredDatabase := strings.Replace(database, "/postgres?", "/restored?", 1)
	requireBackupRestores(t, database, func() string {
		storetest.Exec(t, database, "CREATE DATABASE restored")
		for _, command := range []*exec.Cmd{
			exec.Command("pg_dump", "--format=custom", "--file="+backup, database),
			exec.Command("pg_restore", "--no-owner", "--dbname="+restoredDatabase, backup),
		} {
			if output, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", command.Args[0], err, output)
			}
		}
		return restoredDatabase
	})
}
