package store_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
)

func saveDataset(t testing.TB, s *store.Store, c store.Content) (*store.Dataset, error) {
	return s.SaveDataset(t.Context(), store.Upload{Rows: 3, Content: c}, json.RawMessage(`{"columns":[]}`))
}

func TestBlobRoundTripAtChunkBoundaries(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		for _, size := range []int{0, 1, store.ChunkSize, store.ChunkSize + 1, 7*store.ChunkSize + 5} {
			expected := newRandomBytes(size)
			dataset, err := saveDataset(t, s, newContent(expected))
			requireNoError(t, err)
			if actual, err := readBlob(t, s, dataset.ID); err != nil || !bytes.Equal(actual, expected) {
				t.Errorf("%d bytes were read back as %d, %v", size, len(actual), err)
			}
		}
		datasets := listAllPages(t, func(p store.Page) ([]*store.Dataset, string, error) { return s.ListDatasets(t.Context(), p) })
		if len(datasets) != 5 {
			t.Errorf("got %d datasets", len(datasets))
		}
	})
}

// The allocation count is process-wide, so this test is not parallel.
func TestSavingAllocatesLessThanTheBlobSize(t *testing.T) {
	data := newRandomBytes(24 * store.ChunkSize)
	for name, database := range listDatabaseFactories() {
		t.Run(name, func(t *testing.T) {
			s := storetest.Open(t, database(t))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := saveDataset(t, s, newContent(data))
			requireNoError(t, err)
			runtime.ReadMemStats(&after)
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(data)) {
				t.Errorf("saving %d bytes allocated %d", len(data), allocated)
			}
		})
	}
}

func listDatabaseFactories() map[string]func(testing.TB) string {
	return map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres}
}

func TestFailedUploadLeavesNoRows(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		dropped := errors.New("dropped")
		_, err := saveDataset(t, s, func(w io.Writer) error {
			return errors.Join(newContent(newRandomBytes(3*store.ChunkSize))(w), dropped)
		})
		if !errors.Is(err, dropped) {
			t.Fatalf("got %v", err)
		}
		requireRowCount(t, s, "chunks", 0)
		requireRowCount(t, s, "blobs", 0)
	})
}

func TestFullDiskLeavesNoRowsAndIsRecoverable(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		runJob(t, s, "iris", "w", "")
		before := s.Count(t, "chunks")
		s.Exec(t, map[string]string{
			"sqlite": `PRAGMA max_page_count = 200`,
			"postgres": `CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
				CREATE TRIGGER full_disk BEFORE INSERT ON chunks FOR EACH ROW WHEN (new.n > 1) EXECUTE FUNCTION full_disk()`,
		}[s.Kind()])
		sub := newSubmission("iris")
		sub.Upload.Content = newContent(newRandomBytes(6 * store.ChunkSize))
		_, err := s.EnqueueJob(t.Context(), sub)
		requireFault(t, err, fault.NoSpace, "disk is full")
		requireRowCount(t, s, "chunks", before)
		requireRowCount(t, s, "jobs", 1)
		runJob(t, s, "iris", "after", "")
	})
}

func TestSweepRetainsAStagedBlobUntilItExpires(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		for _, expired := range []bool{false, true} {
			_, err := saveDataset(t, s, func(w io.Writer) error {
				requireNoError(t, newContent(newRandomBytes(store.ChunkSize+1))(w))
				storetest.WaitUntil(t, "a chunk is written", func() bool {
					return s.Count(t, "chunks JOIN blobs ON id = blob_id WHERE expires_at > 0") == 1
				})
				if expired {
					s.Exec(t, `UPDATE blobs SET expires_at = 1 WHERE expires_at > 0`)
				}
				return s.Sweep(t.Context(), 0)
			})
			if (err != nil) != expired {
				t.Errorf("expired=%v returned %v", expired, err)
			}
			requireRowCount(t, s, "chunks", 2)
			requireRowCount(t, s, "datasets", 1)
		}
	})
}

func TestStagedBlobWithAMissingChunkIsNotPublished(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		_, err := saveDataset(t, s, func(w io.Writer) error {
			requireNoError(t, newContent(newRandomBytes(store.ChunkSize+1))(w))
			storetest.WaitUntil(t, "a chunk is written", func() bool { return s.Count(t, "chunks") == 1 })
			s.Exec(t, `DELETE FROM chunks`) // simulates a database crash
			return nil
		})
		requireFault(t, err, fault.Unavailable, "try again")
		requireRowCount(t, s, "blobs", 0)
	})
}

func TestRetentionRemovesOnlyFinishedJobsUploads(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		stored, err := saveDataset(t, s, newContent([]byte("stored")))
		requireNoError(t, err)
		largeSubmission := newSubmission("iris")
		largeSubmission.Upload.Content = newContent(newRandomBytes(18 * store.ChunkSize))
		r := newResult("weights", "")
		r.History, r.Trace = newHistory(0, 3), newContent([]byte(`{}`))
		finished := completeJob(t, s, claimJob(t, s, enqueueJob(t, s, largeSubmission)), r)
		queued := getJob(t, s, enqueueJob(t, s, newSubmission("iris")).Job)

		requireNoError(t, s.Sweep(ctx, time.Hour))
		requireRowCount(t, s, "datasets", 3)
		requireNoError(t, s.Sweep(ctx, 0))
		_, err = s.GetDataset(ctx, finished.Dataset)
		requireFault(t, err, fault.NotFound, "no dataset")
		requireRowCount(t, s, "chunks", 4)

		for _, id := range []string{stored.ID, queued.Dataset} {
			_, err := readBlob(t, s, id)
			requireNoError(t, err)
		}
		requireWeights(t, s, "iris", "weights")
		_, err = s.GetTraceBlob(ctx, finished.ID)
		requireNoError(t, err)
		if epochs, err := s.ListEpochs(ctx, finished.ID, 0, 100); len(epochs) != 3 {
			t.Errorf("got %d epochs, %v", len(epochs), err)
		}
	})
}

func TestDeletedInputsAreRetainedUntilTheJobFinishes(t *testing.T) {
	runOnEachStore(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		runJob(t, s, "base", "weights", "")
		base, err := resolveReference(t, s, "base")
		requireNoError(t, err)
		dataset, err := saveDataset(t, s, newContent([]byte("stored")))
		requireNoError(t, err)
		sub := newSubmission("next")
		sub.Upload, sub.Dataset, sub.Start = nil, dataset.ID, base.Blob
		attempt := enqueueJob(t, s, sub)

		requireNoError(t, s.DeleteModel(ctx, store.Ref{Name: "base"}))
		sub.ID = store.NewJobID()
		_, err = s.EnqueueJob(ctx, sub)
		requireFault(t, err, fault.NotFound, "from")
		requireNoError(t, s.DeleteDataset(ctx, dataset.ID))
		_, err = s.EnqueueJob(ctx, sub)
		requireFault(t, err, fault.NotFound, "no dataset")

		requireNoError(t, s.Sweep(ctx, 0))
		requireRowCount(t, s, "chunks", 2)
		_, err = s.CancelJob(ctx, attempt.Job)
		requireNoError(t, err)
		requireNoError(t, s.Sweep(ctx, time.Hour))
		requireRowCount(t, s, "chunks", 0)
	})
}

// BenchmarkSaveDataset stores as many bytes as a table of 200,000 × 33 numbers has.
func BenchmarkSaveDataset(b *testing.B) {
	data := newRandomBytes(200_000 * 33 * 8)
	for name, database := range listDatabaseFactories() {
		b.Run(name, func(b *testing.B) {
			s := storetest.Open(b, database(b))
			b.SetBytes(int64(len(data)))
			b.ReportAllocs()
			for b.Loop() {
				_, err := saveDataset(b, s, newContent(data))
				requireNoError(b, err)
			}
		})
	}
}

func TestSQLiteFileShrinksAfterADeletion(t *testing.T) {
	t.Parallel()
	path := storetest.SQLite(t)
	s := storetest.Open(t, path)
	large, err := saveDataset(t, s, newContent(newRandomBytes(9*store.ChunkSize)))
	requireNoError(t, err)
	runJob(t, s, "iris", "weights", "")
	requireNoError(t, s.DeleteDataset(t.Context(), large.ID))
	requireNoError(t, s.Sweep(t.Context(), time.Hour))
	for _, name := range []string{path, path + "-wal"} {
		if file, err := os.Stat(name); err != nil || file.Size() > 2*store.ChunkSize {
			t.Errorf("got %+v, %v", file, err)
		}
	}
	requireWeights(t, s, "iris", "weights")
}

// A backup is an external reader. Waiting for it would block lease renewals.
func TestSQLiteSweepDoesNotWaitForAnExternalReader(t *testing.T) {
	t.Parallel()
	path := storetest.SQLite(t)
	s := storetest.Open(t, path)
	runJob(t, s, "iris", "weights", "")
	external, err := sql.Open("sqlite", path)
	requireNoError(t, err)
	defer external.Close()
	readTx, err := external.BeginTx(t.Context(), nil)
	requireNoError(t, err)
	defer func() { _ = readTx.Rollback() }()
	requireNoError(t, readTx.QueryRow(`SELECT count(*) FROM jobs`).Scan(new(int)))

	requireNoError(t, s.DeleteModel(t.Context(), store.Ref{Name: "iris"}))
	ctx, cancel := context.WithTimeout(t.Context(), store.LeaseDuration*3/4)
	defer cancel()
	requireNoError(t, errors.Join(s.Sweep(ctx, 0), ctx.Err()))
}
