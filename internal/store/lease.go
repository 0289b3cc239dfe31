package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// LeaseDuration is the time without a heartbeat after which a job is requeued.
const LeaseDuration = 12 * time.Second

// ErrLeaseLost reports that an attempt is stale: its job has finished, been cancelled or been requeued.
var ErrLeaseLost = errors.New("job lease lost")

// Assignment is what a worker needs to run a job.
type Assignment struct {
	Model string
	Spec  json.RawMessage
	// Dataset and Start are blob ids. Start is empty unless the job continues a model.
	Dataset, Start string
	// Restarts counts the earlier attempts that a shutdown interrupted, and TrainingTime sums their durations.
	Restarts     int
	TrainingTime time.Duration
}

// ClaimJob marks a queued job as running and starts the attempt's lease. It is idempotent.
func (s *Store) ClaimJob(ctx context.Context, attempt JobArgs) (assignment *Assignment, err error) {
	err = s.writeSerialized(ctx, func(tx *transaction) error {
		assignment, err = tx.claimJob(attempt)
		return err
	})
	return assignment, err
}

func (tx *transaction) claimJob(attempt JobArgs) (*Assignment, error) {
	a := &Assignment{}
	return a, tx.queryRowOr(ErrLeaseLost, `UPDATE jobs SET state = 'running', phase = 'starting', started_at = `+now+`, lease_until = `+now+` + $3
		WHERE id = $1 AND generation = $2 AND state IN ('queued', 'running')
		RETURNING model, spec, dataset, coalesce(start_blob, ''), restarts, training_micros * 1000`,
		[]any{attempt.Job, attempt.Generation, LeaseDuration.Microseconds()},
		&a.Model, jsonScanner{&a.Spec}, &a.Dataset, &a.Start, &a.Restarts, &a.TrainingTime)
}

// RenewLease extends the lease, and saves the job's progress and new epochs. It skips epochs that are already
// saved, so a call can be retried.
func (s *Store) RenewLease(ctx context.Context, attempt JobArgs, progress Progress, history History) error {
	return s.write(ctx, func(tx *transaction) error { return tx.renewLease(attempt, progress, history) })
}

// renewLease is the fencing check of every write by a worker. It locks the job's row until the commit.
func (tx *transaction) renewLease(attempt JobArgs, progress Progress, history History) error {
	var saved int
	err := tx.queryRowOr(ErrLeaseLost, `UPDATE jobs SET lease_until = `+now+` + $3, phase = $4, fraction = $5
		WHERE id = $1 AND generation = $2 AND state = 'running' RETURNING epochs`,
		[]any{attempt.Job, attempt.Generation, LeaseDuration.Microseconds(), progress.Phase, progress.Fraction}, &saved)
	if err != nil {
		return err
	}
	return tx.appendHistory(attempt.Job, history.From(saved))
}

// FailJob marks a job as failed with a user-facing message, and saves its remaining epochs.
func (s *Store) FailJob(ctx context.Context, attempt JobArgs, progress Progress, history History, message string) error {
	return s.writeSerialized(ctx, func(tx *transaction) error {
		if err := tx.renewLease(attempt, progress, history); err != nil {
			return err
		}
		return tx.finishJob(attempt.Job, Failed, message)
	})
}

// ReleaseJob returns a job to the queue voluntarily, which does not count as a recovery. If the
// attempt had started to train, trainingTime is positive and the release counts as a restart.
func (s *Store) ReleaseJob(ctx context.Context, attempt JobArgs, trainingTime time.Duration) error {
	restartCount := 0
	if trainingTime > 0 {
		restartCount = 1
	}
	return s.writeSerialized(ctx, func(tx *transaction) error {
		err := tx.execOr(ErrLeaseLost, `UPDATE jobs SET restarts = restarts + $3, training_micros = training_micros + $4
			WHERE id = $1 AND generation = $2 AND state IN ('queued', 'running')`,
			attempt.Job, attempt.Generation, restartCount, trainingTime.Microseconds())
		if err != nil {
			return err
		}
		return s.requeueJob(tx, attempt.Job, 0, retryPriority)
	})
}

// DeferLargeJob moves a running job that cannot get its memory to the back of the queue of large jobs.
func (s *Store) DeferLargeJob(ctx context.Context, attempt JobArgs) error {
	return s.writeSerialized(ctx, func(tx *transaction) error {
		err := tx.execOr(ErrLeaseLost, `UPDATE jobs SET is_large = true WHERE id = $1 AND generation = $2 AND state = 'running'`,
			attempt.Job, attempt.Generation)
		if err != nil {
			return err
		}
		return s.requeueJob(tx, attempt.Job, 0, normalPriority)
	})
}

// requeueJob invalidates the current attempt, deletes its epochs, adds crashCount to the job's recoveries and
// queues a new attempt. Training is seeded, so the new attempt reaches the same result.
func (s *Store) requeueJob(tx *transaction, job string, crashCount, priority int) error {
	attempt := JobArgs{Job: job}
	var recoveries, restarts int
	var isLarge bool
	err := tx.queryRow(`UPDATE jobs SET state = 'queued', generation = generation + 1, recoveries = recoveries + $2,
		lease_until = NULL, started_at = NULL, fraction = 0, epochs = 0,
		phase = CASE WHEN is_large THEN 'waiting for memory' ELSE 'queued' END
		WHERE id = $1 RETURNING generation, recoveries, restarts, is_large`,
		[]any{job, crashCount}, &attempt.Generation, &recoveries, &restarts, &isLarge)
	if err != nil {
		return err
	}
	if err := tx.exec(`DELETE FROM epochs WHERE job_id = $1`, job); err != nil {
		return err
	}
	// A job that is restarted repeatedly goes to the back, or it would block the queue throughout a rollout.
	if restarts > 1 {
		priority = normalPriority
	}
	return s.insertRiverJob(tx, attempt, selectQueue(isLarge, recoveries), priority)
}
