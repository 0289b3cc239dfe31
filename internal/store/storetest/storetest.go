// Package storetest gives tests a fresh database of each kind.
package storetest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/radialine/radialine/internal/store"
)

// RunOnEachDatabase runs test in parallel subtests, on the results of MigratedSQLite and Postgres. Under -short
// it skips Postgres, whose migrations would take most of the time.
func RunOnEachDatabase(t *testing.T, test func(t *testing.T, database string)) {
	runSubtests(t, MigratedSQLite, test)
}

// RunOnEachEmptyDatabase is RunOnEachDatabase for a test that needs a database without tables.
func RunOnEachEmptyDatabase(t *testing.T, test func(t *testing.T, database string)) {
	runSubtests(t, SQLite, test)
}

func runSubtests(t *testing.T, newSQLite func(testing.TB) string, test func(t *testing.T, database string)) {
	t.Run("sqlite", func(t *testing.T) { t.Parallel(); test(t, newSQLite(t)) })
	t.Run("postgres", func(t *testing.T) {
		SkipIfShort(t)
		t.Parallel()
		test(t, Postgres(t))
	})
}

// SQLite returns the path of a file that does not exist yet.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "radialine.db") }

// MigratedSQLite returns the path of a new file that has the current schema. It is a copy of a template, since
// the migrations take longer than most tests.
func MigratedSQLite(t testing.TB) string {
	t.Helper()
	path := SQLite(t)
	template, err := buildSQLiteTemplate()
	if err == nil {
		err = os.WriteFile(path, template, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var buildSQLiteTemplate = sync.OnceValues(func() ([]byte, error) {
	directory, err := os.MkdirTemp("", "radialine")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(directory)
	path := filepath.Join(directory, "template.db")
	s, err := store.Open(context.Background(), path, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	if err := s.Close(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
})

// Postgres returns the URL of an empty schema at TEST_DATABASE_URL, which is dropped after the
// test. Without that variable it skips the test; `make test` always sets it.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv("TEST_DATABASE_URL")
	if server == "" {
		t.Skip("TEST_DATABASE_URL is not set; `make test` starts a Postgres")
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("TEST_DATABASE_URL is not a URL")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	Exec(t, server, `CREATE SCHEMA `+schema)
	t.Cleanup(func() { Exec(t, server, `DROP SCHEMA `+schema+` CASCADE`) })
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

// Exec runs statements on a Postgres database.
func Exec(t testing.TB, database, statements string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statements); err != nil {
		t.Fatal(err)
	}
}

// ExecSQLite is Exec for a SQLite file, which a server may have open.
func ExecSQLite(t testing.TB, path, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), statements); err != nil {
		t.Fatal(err)
	}
}

// Open opens a store that is closed after the test.
func Open(t testing.TB, database string) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), database, Log(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// SkipIfShort skips a slow test under -short.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow test")
	}
}

// Log returns a logger that writes warnings to the test's output.
func Log(t testing.TB) *slog.Logger {
	return slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// WaitUntil polls condition for up to a minute, and returns the elapsed time.
func WaitUntil(t testing.TB, description string, condition func() bool) time.Duration {
	t.Helper()
	startTime := time.Now()
	for !condition() {
		if time.Since(startTime) > time.Minute {
			t.Fatalf("timed out waiting until %s", description)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return time.Since(startTime)
}
