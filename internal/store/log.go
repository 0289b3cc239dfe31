package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/radialine/radialine/internal/fault"
)

// The rows that one transaction deletes: at most a few megabytes, so that other writers do not wait long.
const blocksPerDelete, labelsPerDelete = 128, 1024

// lockLogRow waits for the writes in progress to the log $1, which may be detached.
const lockLogRow = `UPDATE logs SET updated_at = updated_at WHERE id = $1`

// lockLog locks a log's row and returns a time that exceeds that of every earlier transaction on the log.
// It fails with NotFound if the model has been deleted.
func (tx *transaction) lockLog(log int64) (logTime int64, err error) {
	err = tx.queryRowOr(fault.New(fault.NotFound, "the model has been deleted"),
		`UPDATE logs SET updated_at = CASE WHEN updated_at < `+now+` THEN `+now+` ELSE updated_at + 1 END
		WHERE id = $1 AND EXISTS (SELECT 1 FROM settings WHERE log_id = $1) RETURNING updated_at`, []any{log}, &logTime)
	return logTime, err
}

// LogSchemas maps a version number to the JSON that describes its records. A schema outlives its version.
type LogSchemas map[int64]json.RawMessage

func (tx *transaction) saveSchemas(log, logTime int64, schemas LogSchemas) error {
	for version, schema := range schemas {
		updated, err := queryColumn[int64](tx.session, `UPDATE log_schemas SET used_at = $3 WHERE log_id = $1 AND version = $2 RETURNING version`, log, version, logTime)
		if err == nil && len(updated) == 0 {
			err = tx.exec(`INSERT INTO log_schemas (log_id, version, used_at, document) VALUES ($1, $2, $3, $4)`, log, version, logTime, string(schema))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// GetLogSchemas returns the schemas of the listed versions. An expired one is absent.
func (s *Store) GetLogSchemas(ctx context.Context, log int64, versions []int64) (LogSchemas, error) {
	var version int64
	var schema string
	schemas := LogSchemas{}
	isListed, list := s.matchAny(2, versions)
	return schemas, s.read(ctx, func(db session) error {
		return db.forEachRow(`SELECT version, document FROM log_schemas WHERE log_id = $1 AND version `+isListed,
			[]any{log, list}, []any{&version, &schema}, func() error { schemas[version] = json.RawMessage(schema); return nil })
	})
}

// ExpireLog deletes the predictions that were logged, and the labels that were last changed or matched, more
// than retention ago. It does not take the global lock.
func (s *Store) ExpireLog(ctx context.Context, log int64, retention time.Duration) error {
	// Each statement selects the oldest rows by an index, and has the log as $1 and the cutoff as $2.
	steps := []struct {
		table, key, selection string
		limit                 int
		age                   time.Duration
	}{
		{"log_runs", "run", `SELECT run FROM log_runs WHERE log_id = $1 AND newest_at < ` + now + ` - $2 LIMIT $3`, 1, retention},
		{"log_blocks", "block", `SELECT block FROM (SELECT block, created_at FROM log_blocks WHERE log_id = $1 ORDER BY block LIMIT $3) oldest
			WHERE created_at < ` + now + ` - $2`, blocksPerDelete, retention},
		{"labels", "id_hash", `SELECT id_hash FROM labels WHERE log_id = $1 AND is_matched IN (false, true) AND stratum IN (` + listAllStrata() + `)
			AND updated_at < ` + now + ` - $2 LIMIT $3`, labelsPerDelete, retention},
		// A prediction can be matched until it expires, and the match is then retained as long again.
		{"log_schemas", "version", `SELECT version FROM log_schemas WHERE log_id = $1 AND used_at < ` + now + ` - $2 LIMIT $3`, labelsPerDelete, 2 * retention},
	}
	for _, step := range steps {
		if err := s.deleteInBatches(ctx, log, step.table, step.key, step.selection, log, step.age.Microseconds(), step.limit); err != nil {
			return err
		}
	}
	return nil
}

// deleteInBatches deletes the rows of a log whose keys selection returns, until it returns none. After each
// batch it pauses for as long as the batch took, so that SQLite's single writer is free half of the time.
func (s *Store) deleteInBatches(ctx context.Context, log int64, table, key, selection string, args ...any) error {
	for {
		var keys []int64
		err := s.read(ctx, func(db session) (err error) {
			keys, err = queryColumn[int64](db, selection, args...)
			return err
		})
		if err != nil || len(keys) == 0 {
			return err
		}
		startTime := time.Now()
		err = s.write(ctx, func(tx *transaction) error {
			// The lock keeps a label from being deleted while it is corrected, so select again under it.
			if err := tx.exec(lockLogRow, log); err != nil {
				return err
			}
			keys, err := queryColumn[int64](tx.session, selection, args...)
			if err != nil {
				return err
			}
			isSelected, list := s.matchAny(2, keys)
			return tx.exec(`DELETE FROM `+table+` WHERE log_id = $1 AND `+key+` `+isSelected, log, list)
		})
		if err != nil {
			return err
		}
		time.Sleep(time.Since(startTime))
	}
}

// DeleteDetachedLogs deletes the predictions and labels of deleted models.
func (s *Store) DeleteDetachedLogs(ctx context.Context) error {
	var logs []int64
	err := s.read(ctx, func(db session) (err error) {
		logs, err = queryColumn[int64](db, `SELECT id FROM logs WHERE NOT EXISTS (SELECT 1 FROM settings WHERE log_id = logs.id)`)
		return err
	})
	for _, log := range logs {
		if err == nil {
			err = s.deleteLog(ctx, log)
		}
	}
	if err != nil || len(logs) == 0 || s.autovacuum {
		return err
	}
	return s.reclaimSpace(ctx)
}

func (s *Store) deleteLog(ctx context.Context, log int64) error {
	if err := s.write(ctx, func(tx *transaction) error { return tx.exec(lockLogRow, log) }); err != nil {
		return err
	}
	if err := s.ExpireLog(ctx, log, -time.Hour); err != nil { // The cutoff is in the future.
		return err
	}
	return s.write(ctx, func(tx *transaction) error { return tx.exec(`DELETE FROM logs WHERE id = $1`, log) })
}

// ClaimLearning takes a lease on a log's learning state, and returns that state. It returns nil if the previous
// round started less than interval ago, if another replica holds the lease, or if the model has an unfinished job.
func (s *Store) ClaimLearning(ctx context.Context, log int64, interval, lease time.Duration) (state json.RawMessage, err error) {
	const isDue = `id = $1 AND learned_at + $2 <= ` + now + ` AND learning_until < ` + now + `
		AND NOT EXISTS (SELECT 1 FROM jobs JOIN settings USING (model) WHERE log_id = $1 AND state IN ('queued', 'running'))`
	var due []int64
	err = s.read(ctx, func(db session) (err error) {
		due, err = queryColumn[int64](db, `SELECT id FROM logs WHERE `+isDue, log, interval.Microseconds())
		return err
	})
	if err != nil || len(due) == 0 {
		return nil, err
	}
	err = s.write(ctx, func(tx *transaction) error {
		state = nil
		return tx.queryRowOr(nil, `UPDATE logs SET learned_at = `+now+`, learning_until = `+now+` + $3 WHERE `+isDue+` RETURNING learning_state`,
			[]any{log, interval.Microseconds(), lease.Microseconds()}, jsonScanner{&state})
	})
	return state, err
}

// ReleaseLearning saves the learning state and ends the lease of ClaimLearning.
func (s *Store) ReleaseLearning(ctx context.Context, log int64, state json.RawMessage) error {
	return s.write(ctx, func(tx *transaction) error {
		return tx.exec(`UPDATE logs SET learning_state = $2, learning_until = 0 WHERE id = $1`, log, string(state))
	})
}
