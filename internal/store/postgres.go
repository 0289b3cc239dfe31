package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"runtime"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	postgresConnections     = 16
	postgresIdleConnections = 8

	// postgresBeginQuery starts every write. After waiting for a lock, a statement must see what its
	// holder committed, which needs read committed. The timeout releases the locks of a frozen replica.
	// Both settings end with the transaction, so they do not leak to other clients of a pooler.
	postgresBeginQuery = `SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5s'; `

	migrationLockTimeout      = time.Minute
	migrationLockPollInterval = 100 * time.Millisecond
)

func (s *Store) openPostgres(ctx context.Context, url string) error {
	config, err := parsePostgresURL(url)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)
	isPooled, err := adaptToServer(ctx, config)
	if err != nil {
		return fmt.Errorf("opening %s: %w", name, err)
	}
	monitor := newConnectionMonitor(s, config, isPooled)

	db := stdlib.OpenDB(*monitor.config)
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresIdleConnections)
	db.SetConnMaxIdleTime(5 * time.Minute)
	s.closers = append(s.closers, db.Close)
	s.dialect = dialect{
		kind: "postgres", name: name,
		reader: db, writer: db,
		goose:           goose.DialectPostgres,
		river:           riverdatabasesql.New(db),
		beginQuery:      postgresBeginQuery,
		globalLockQuery: `SELECT id FROM turn FOR UPDATE`,
		notifyQuery:     `SELECT pg_notify('` + notifyChannel + `', $1)`,
		writeChunk:      s.copyChunk,
		chunkWriters:    min(max(runtime.NumCPU(), 2), 4),
		reclaimSpace:    s.vacuumChunks,
		autovacuum:      true,
	}
	err = s.migratePostgres(ctx, config)
	if err == nil {
		err = monitor.start(ctx)
	}
	if err != nil {
		return fmt.Errorf("opening %s: %w", name, err)
	}
	return nil
}

// copyChunk writes a chunk with COPY, which streams data without copying it. pgx copies a statement argument
// twice, which would allocate twice the table's size just before its job needs the memory.
func (s *Store) copyChunk(ctx context.Context, blob string, n int, data []byte) error {
	conn, err := s.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	row := encodeCopyRow([]byte(blob), binary.BigEndian.AppendUint32(nil, uint32(n)), data)
	return conn.Raw(func(driverConn any) error {
		// Statements in one simple query form one transaction.
		_, err := driverConn.(*stdlib.Conn).Conn().PgConn().CopyFrom(ctx, row,
			postgresBeginQuery+`SET LOCAL synchronous_commit = off; COPY chunks (blob_id, n, data) FROM STDIN (FORMAT binary)`)
		return err
	})
}

// encodeCopyRow returns one row in COPY's binary format: the signature, zero flags, an empty header extension, the
// field count, the length-prefixed fields, and the trailer -1.
func encodeCopyRow(fields ...[]byte) io.Reader {
	file := net.Buffers{[]byte("PGCOPY\n\xff\r\n\x00"), make([]byte, 8), binary.BigEndian.AppendUint16(nil, uint16(len(fields)))}
	for _, field := range fields {
		file = append(file, binary.BigEndian.AppendUint32(nil, uint32(len(field))), field)
	}
	return new(append(file, []byte{0xff, 0xff}))
}

func (s *Store) vacuumChunks(ctx context.Context) error {
	return s.read(ctx, func(db session) error { return db.exec(`VACUUM (SKIP_LOCKED) chunks`) })
}

// migratePostgres holds one advisory lock around both sets of migrations, neither of which takes its
// own. The lock belongs to a transaction, because a session's lock would leak through a pooler.
func (s *Store) migratePostgres(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	deadline := time.Now().Add(migrationLockTimeout)
	for attempt := 0; ; attempt++ {
		locked, err := s.tryMigrateUnderLock(ctx, conn)
		if locked || err != nil {
			return err
		}
		if attempt == 0 {
			s.log.Info("waiting for the migration lock, which another session holds", "timeout", migrationLockTimeout.String())
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("another session has held the migration lock for %s; if no server is migrating, find it with "+
				"SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted, and end it with pg_terminate_backend", migrationLockTimeout)
		}
		time.Sleep(migrationLockPollInterval)
	}
}

// tryMigrateUnderLock does not wait for the lock, which would occupy a pooler's connection that the holder needs.
func (s *Store) tryMigrateUnderLock(ctx context.Context, conn *pgx.Conn) (locked bool, err error) {
	err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, postgresBeginQuery+`SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
			return err
		}
		err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock(hashtext('radialine.' || current_schema()))`).Scan(&locked)
		if err != nil || !locked {
			return err
		}
		return s.migrate(ctx)
	})
	return locked, err
}
