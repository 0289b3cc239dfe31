package store

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"github.com/radialine/radialine/internal/store/logformat"
)

// blocksPerRead bounds the duration of one query.
const blocksPerRead = 1024

// AppendLog stores blocks of records, indexes them, and matches the records whose labels arrived first, all in
// one transaction. Repeating it after an unknown outcome does not change any match.
func (s *Store) AppendLog(ctx context.Context, log int64, schemas LogSchemas, blocks [][]byte) error {
	var entries []logformat.Entry // Block is the index in blocks.
	var keys []int64
	for i, block := range blocks {
		err := logformat.ForEachRecord(block, func(r logformat.Record) {
			entries = append(entries, logformat.Entry{Key: r.Key, Block: int64(i)})
			keys = append(keys, r.Key)
		})
		if err != nil {
			return err
		}
	}
	return s.write(ctx, func(tx *transaction) error {
		logTime, err := tx.lockLog(log)
		if err != nil {
			return err
		}
		if err := tx.saveSchemas(log, logTime, schemas); err != nil {
			return err
		}
		first, err := tx.allocateNumbers(log, len(blocks))
		if err != nil {
			return err
		}
		err = s.insertRows(tx, `INSERT INTO log_blocks (log_id, block, created_at, data) %s`, len(blocks),
			func(i int) []any { return []any{log, first + int64(i), logTime, blocks[i]} })
		if err != nil {
			return err
		}
		numbered := slices.Clone(entries)
		for i := range numbered {
			numbered[i].Block += first
		}
		if err := s.insertRun(tx, log, logTime, numbered); err != nil {
			return err
		}
		return s.matchEarlierLabels(tx, log, logTime, keys, blocks)
	})
}

// allocateNumbers returns the first of count consecutive numbers for a log's blocks or runs.
func (tx *transaction) allocateNumbers(log int64, count int) (first int64, err error) {
	err = tx.queryRow(`UPDATE logs SET next_number = next_number + $2 WHERE id = $1 RETURNING next_number - $2`, []any{log, count}, &first)
	return first, err
}

func (s *Store) insertRun(tx *transaction, log, newestAt int64, entries []logformat.Entry) error {
	run, err := tx.allocateNumbers(log, 1)
	if err != nil {
		return err
	}
	err = tx.exec(`INSERT INTO log_runs (log_id, run, entry_count, newest_at) VALUES ($1, $2, $3, $4)`, log, run, len(entries), newestAt)
	if err != nil {
		return err
	}
	pages := logformat.EncodePages(entries)
	return s.insertRows(tx, `INSERT INTO log_pages (log_id, run, page, data) %s`, len(pages),
		func(i int) []any { return []any{log, run, int64(i), pages[i]} })
}

// listRuns returns a log's runs, newest first.
func (db session) listRuns(log int64) (runs []logformat.Run, err error) {
	var run logformat.Run
	err = db.forEachRow(`SELECT run, entry_count, newest_at FROM log_runs WHERE log_id = $1 ORDER BY run DESC`, []any{log},
		[]any{&run.Number, &run.EntryCount, &run.NewestAt}, func() error { runs = append(runs, run); return nil })
	return runs, err
}

func (s *Store) readRuns(ctx context.Context, log int64) (runs []logformat.Run, err error) {
	err = s.read(ctx, func(db session) error {
		runs, err = db.listRuns(log)
		return err
	})
	return runs, err
}

// CompactLog merges index runs until logformat.SelectMerge selects none.
func (s *Store) CompactLog(ctx context.Context, log int64) error {
	for {
		runs, err := s.readRuns(ctx, log)
		if err != nil || logformat.SelectMerge(runs) == nil {
			return err
		}
		if err := s.write(ctx, func(tx *transaction) error { return s.mergeRuns(tx, log) }); err != nil {
			return err
		}
	}
}

func (s *Store) mergeRuns(tx *transaction, log int64) error {
	if _, err := tx.lockLog(log); err != nil {
		return err
	}
	runs, err := tx.listRuns(log)
	if err != nil {
		return err
	}
	var entries []logformat.Entry
	var newestAt int64
	var page sql.RawBytes
	for _, run := range logformat.SelectMerge(runs) {
		newestAt = max(newestAt, run.NewestAt)
		entries = slices.Grow(entries, int(run.EntryCount))
		err := tx.forEachRow(`SELECT data FROM log_pages WHERE log_id = $1 AND run = $2`, []any{log, run.Number}, []any{&page}, func() error {
			return logformat.ForEachEntry(page, func(entry logformat.Entry) { entries = append(entries, entry) })
		})
		if err != nil {
			return err
		}
		if err := tx.exec(`DELETE FROM log_runs WHERE log_id = $1 AND run = $2`, log, run.Number); err != nil {
			return err
		}
	}
	if len(entries) == 0 {
		return nil // Another replica has merged them.
	}
	return s.insertRun(tx, log, newestAt, entries)
}

// FindRecords calls visit with each logged record whose key is in keys.
func (s *Store) FindRecords(ctx context.Context, log int64, keys map[int64]bool, visit func(logformat.Record) error) error {
	numbers, err := s.findBlocks(ctx, log, keys)
	if err != nil {
		return err
	}
	for chunk := range slices.Chunk(numbers, blocksPerRead) {
		var records []logformat.Record
		var block sql.RawBytes
		source, list := s.listValues(2, chunk)
		err := s.read(ctx, func(db session) error {
			return db.forEachRow(`SELECT (SELECT data FROM log_blocks WHERE log_id = $1 AND block = value) FROM `+source, []any{log, list}, []any{&block}, func() error {
				return logformat.ForEachRecord(block, func(r logformat.Record) {
					if keys[r.Key] {
						r.ID, r.Inputs, r.Outputs = slices.Clone(r.ID), slices.Clone(r.Inputs), slices.Clone(r.Outputs)
						records = append(records, r)
					}
				})
			})
		})
		for i := 0; i < len(records) && err == nil; i++ {
			err = visit(records[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findBlocks returns the sorted numbers of the blocks that hold any of the keys. It takes no lock: if a run is
// merged before it has been read, its entries are in a run that a new listing shows.
func (s *Store) findBlocks(ctx context.Context, log int64, keys map[int64]bool) ([]int64, error) {
	blocks, visitedRuns := map[int64]bool{}, map[int64]bool{}
	for isComplete := false; !isComplete; {
		isComplete = true
		runs, err := s.readRuns(ctx, log)
		for i := 0; i < len(runs) && err == nil && isComplete; i++ {
			if !visitedRuns[runs[i].Number] {
				visitedRuns[runs[i].Number] = true
				isComplete, err = s.searchRun(ctx, log, runs[i], keys, blocks)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(blocks)), nil
}

// searchRun adds the blocks that a run lists for the keys to blocks, and reports whether the run still exists.
func (s *Store) searchRun(ctx context.Context, log int64, run logformat.Run, keys, blocks map[int64]bool) (exists bool, err error) {
	pages := map[int64]bool{}
	for key := range keys {
		pages[run.FindPage(key)] = true
	}
	var page sql.RawBytes
	source, list := s.listValues(3, slices.Sorted(maps.Keys(pages)))
	query := `SELECT (SELECT data FROM log_pages WHERE log_id = $1 AND run = $2 AND page = value) FROM ` + source
	err = s.read(ctx, func(db session) error {
		return db.forEachRow(query, []any{log, run.Number, list}, []any{&page}, func() error {
			exists = exists || page != nil
			return logformat.ForEachEntry(page, func(entry logformat.Entry) {
				if keys[entry.Key] {
					blocks[entry.Block] = true
				}
			})
		})
	})
	return exists, err
}
