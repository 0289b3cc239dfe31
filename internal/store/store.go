// Package store persists jobs, models and tables in Postgres or SQLite. It holds all of the service's SQL, written
// once for both, and treats tables and models as opaque bytes and JSON.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"uuid"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/radialine/radialine/migrations"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	dialect
	log         *slog.Logger
	pubSub      pubSub
	health      health
	riverClient *river.Client[*sql.Tx]
	closers     []func() error
}

// dialect holds what differs between the two databases.
type dialect struct {
	kind           string
	name           string // safe to log
	reader, writer *sql.DB
	goose          goose.Dialect
	river          riverdriver.Driver[*sql.Tx]
	// beginQuery is the first statement of each write transaction. It is empty for SQLite.
	beginQuery string
	// globalLockQuery acquires the lock of writeSerialized. It is empty for SQLite, which has one writer.
	globalLockQuery string
	// notifyQuery publishes the topic $1 to other processes at commit. It is empty for SQLite.
	notifyQuery string
	// writeChunk commits a chunk without fsync. The next synchronous commit makes it durable, since both databases
	// write their log sequentially.
	writeChunk   func(ctx context.Context, blob string, n int, data []byte) error
	chunkWriters int
	// reclaimSpace frees the space of deleted chunks. If autovacuum is set, the database also does so
	// periodically.
	reclaimSpace func(ctx context.Context) error
	autovacuum   bool
}

// Open connects to a postgres:// URL, or opens or creates the SQLite file at a path, and migrates the schema. Its
// errors never contain the URL's password.
func Open(ctx context.Context, database string, log *slog.Logger) (*Store, error) {
	s := &Store{log: log}
	var err error
	switch {
	case strings.HasPrefix(database, "postgres://"), strings.HasPrefix(database, "postgresql://"):
		err = s.openPostgres(ctx, database)
	case database == "", database == ":memory:", strings.Contains(database, "://"),
		strings.Contains(database, "host="), strings.Contains(database, "password="):
		err = errors.New("--database must be a postgres:// URL or the path of a SQLite file")
	default:
		err = s.openSQLite(ctx, database)
	}
	if err == nil {
		s.riverClient, err = s.newRiverClient()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close closes the database. Calls in progress fail.
func (s *Store) Close() error {
	var err error
	for _, release := range slices.Backward(s.closers) {
		err = errors.Join(err, release())
	}
	s.closers = nil
	return err
}

// Kind returns "postgres" or "sqlite".
func (s *Store) Kind() string { return s.kind }

// String names the database without its credentials.
func (s *Store) String() string { return s.name }

// IsUp reports whether the latest probe of the database succeeded.
func (s *Store) IsUp() bool { return !s.health.down.Load() }

// PoolStats describes the connection pool; for SQLite, the read pool.
func (s *Store) PoolStats() sql.DBStats { return s.reader.Stats() }

// newID returns a UUIDv7, so that sorting by id sorts by creation time.
func newID() string { return uuid.NewV7().String() }

// isID reports whether text is a UUIDv7 in canonical form, the only form that sorts correctly among ids.
func isID(text string) bool {
	id, err := uuid.Parse(text)
	const versionByte = 6 // its high four bits hold the version (RFC 9562, section 4.2)
	return err == nil && id[versionByte]>>4 == 7 && id.String() == text
}

// migrate applies this service's migrations and River's. The caller must hold the migration lock.
func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations.Files, s.kind)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(s.goose, s.writer, files,
		goose.WithTableName("radialine_migrations"), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("its schema is version %d, and this release knows only %d; run a newer release", current, known)
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(s.river, &rivermigrate.Config{Logger: s.newRiverLogger()})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
