package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

const (
	sqliteReaders = 4
	// Checkpoints run in the background. The writer runs one itself only at 256 MiB, which bounds the write-ahead
	// log (WAL) under continuous writes.
	sqliteWriterOptions = "_busy_timeout=10000&_foreign_keys=1&_synchronous=FULL&_txlock=immediate" +
		"&_pragma=wal_autocheckpoint(16384)&_pragma=journal_size_limit(67108864)"
	// Truncating the WAL blocks writers while it waits for readers, and a backup may read for minutes.
	sqliteCheckpointerOptions = "_busy_timeout=250&_synchronous=FULL"
	sqliteReaderOptions       = "_busy_timeout=10000&_query_only=1"
)

func (s *Store) openSQLite(ctx context.Context, path string) error {
	path, err := s.lockFile(path)
	if err != nil {
		return err
	}
	file := &sqliteFile{store: s}
	s.dialect = dialect{
		kind: "sqlite", name: path, goose: goose.DialectSQLite3,
		writeChunk: file.writeChunk, chunkWriters: 1, reclaimSpace: file.reclaimSpace,
	}
	var errs [3]error
	s.writer, errs[0] = s.openSQLitePool(sqliteWriterOptions, 1)
	s.reader, errs[1] = s.openSQLitePool(sqliteReaderOptions, sqliteReaders)
	file.checkpointer, errs[2] = s.openSQLitePool(sqliteCheckpointerOptions, 1)
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	s.reader.SetConnMaxIdleTime(time.Minute)
	s.river = riversqlite.New(s.writer)
	err = initializeFile(session{ctx, s.writer})
	if err == nil {
		err = s.migrate(ctx)
	}
	if err != nil {
		return fmt.Errorf("opening %s: %w", path, err)
	}
	s.closers = append(s.closers, file.startCheckpoints())
	return s.write(ctx, expireLeasesAndStagedBlobs)
}

// initializeFile enables WAL mode. In a new file it first sets the pragmas that must precede the first table.
func initializeFile(db session) error {
	var pages int
	if err := db.queryRow(`PRAGMA page_count`, nil, &pages); err != nil {
		return err
	}
	if pages == 0 {
		if err := db.exec(`PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL`); err != nil {
			return err
		}
	}
	return db.exec(`PRAGMA journal_mode = WAL`)
}

// lockFile creates the file if it is missing, locks it against other servers and returns its canonical path.
// SQLite has no cross-process notifications, so a second server would miss this one's changes.
func (s *Store) lockFile(path string) (string, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !os.IsExist(err) {
		return "", fmt.Errorf("--database: %w", err)
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	path, err = filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	lock := flock.New(path + "-lock")
	locked, err := lock.TryLock()
	if err != nil {
		return "", fmt.Errorf("--database: %w", err)
	}
	if !locked {
		return "", fmt.Errorf("%s is in use by another Radialine server; stop it, give --database another file, "+
			"or use Postgres, which replicas can share", path)
	}
	s.closers = append(s.closers, lock.Unlock)
	return path, nil
}

func (s *Store) openSQLitePool(options string, connections int) (*sql.DB, error) {
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(s.name)+"?"+options)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	s.closers = append(s.closers, db.Close)
	return db, nil
}

// expireLeasesAndStagedBlobs runs at startup. Holding the file lock proves that their owner has exited.
func expireLeasesAndStagedBlobs(tx *transaction) error {
	if err := tx.exec(`UPDATE jobs SET lease_until = 0 WHERE state = 'running'`); err != nil {
		return err
	}
	return tx.exec(`UPDATE blobs SET expires_at = 0 WHERE expires_at > 0`)
}
