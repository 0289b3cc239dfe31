package store

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"os"
	"sync"
	"time"
)

const (
	checkpointInterval = time.Second
	// diskReserve is the space that uploads leave free, so that jobs can finish and deletions can commit.
	diskReserve = 4 << 20
	// pagesPerVacuumStep keeps each vacuum transaction about as short as writing two chunks.
	pagesPerVacuumStep = "128"
)

// sqliteFile manages the disk space of a SQLite database. A write goes to the write-ahead log (WAL), and a
// checkpoint later copies it into the main file.
type sqliteFile struct {
	store        *Store
	checkpointer *sql.DB
}

// startCheckpoints checkpoints in the background. Doing so in commits would double an upload's duration.
func (f *sqliteFile) startCheckpoints() (stop func() error) {
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(checkpointInterval); ; {
			select {
			case <-stopped:
				return
			case <-tick:
				// A failed checkpoint loses no data, which stays in the WAL.
				_, _ = f.checkpointer.Exec(`PRAGMA wal_checkpoint(PASSIVE)`)
			}
		}
	})
	return func() error { close(stopped); running.Wait(); return nil }
}

func (f *sqliteFile) truncateWAL(ctx context.Context) error {
	return session{ctx, f.checkpointer}.exec(`PRAGMA wal_checkpoint(TRUNCATE)`)
}

// writeChunk inserts a chunk with synchronous=NORMAL, and holds the only write connection meanwhile.
func (f *sqliteFile) writeChunk(ctx context.Context, blob string, n int, data []byte) error {
	if err := f.ensureDiskSpace(ctx); err != nil {
		return err
	}
	conn, err := f.store.writer.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// The pragma must be restored even if ctx ends.
	db := session{context.WithoutCancel(ctx), conn}
	return errors.Join(db.exec(`PRAGMA synchronous = NORMAL`), db.exec(insertChunk, blob, n, data), db.exec(`PRAGMA synchronous = FULL`))
}

// ensureDiskSpace rejects a chunk while there is still space for a checkpoint. If the WAL filled the disk, it
// could be neither checkpointed nor appended to, and even deletions would fail.
func (f *sqliteFile) ensureDiskSpace(ctx context.Context) error {
	if hasSpace, err := f.hasDiskSpace(ctx); hasSpace || err != nil {
		return err
	}
	if err := f.truncateWAL(ctx); err != nil {
		return err
	}
	if hasSpace, err := f.hasDiskSpace(ctx); hasSpace || err != nil {
		return err
	}
	return newDiskFullError()
}

func (f *sqliteFile) hasDiskSpace(ctx context.Context) (bool, error) {
	var size int64 // of the file after the next checkpoint
	err := session{ctx, f.store.reader}.queryRow(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`, nil, &size)
	if err != nil {
		return false, err
	}
	file, err := os.Stat(f.store.name)
	if err != nil {
		return false, err
	}
	// The chunk is stored twice, in the WAL and in the main file.
	return canGrowFile(f.store.name, file.Size(), max(size-file.Size(), 0)+2*chunkSize+diskReserve), nil
}

func (f *sqliteFile) reclaimSpace(ctx context.Context) error {
	var err error
	for free, before := math.MaxInt-1, math.MaxInt; err == nil && free > 0 && free < before; {
		before = free
		err = f.store.write(ctx, func(tx *transaction) error {
			// The pragma frees a page for each row that is read from it.
			if err := tx.forEachRow(`PRAGMA incremental_vacuum(`+pagesPerVacuumStep+`)`, nil, nil, func() error { return nil }); err != nil {
				return err
			}
			return tx.queryRow(`PRAGMA freelist_count`, nil, &free)
		})
	}
	return errors.Join(err, classifyError(f.truncateWAL(ctx)))
}
