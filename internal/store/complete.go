package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
)

// Result is the output of a successful job.
type Result struct {
	Model Content
	// Trace is nil unless the job requested one.
	Trace             Content
	Report, Signature json.RawMessage
	Summary           Summary
	Epochs            int
	FitSeconds        float64
	// History holds the epochs that RenewLease has not saved.
	History         History
	DecidePromotion PromotionFunc
	// Import, if set, makes CompleteJob insert the job instead of requiring its lease.
	Import *Import
}

// PromotionFunc receives the blob id of the live version, or "" if there is none. It returns the
// reason not to replace that version, or "" to replace it, and any JSON value to store as Job.Changes.
// An error rolls back the transaction, and CompleteJob returns it. The function runs under the global
// lock, so it must be quick and must not call the store. It may be called more than once.
type PromotionFunc func(liveBlob string) (rejectionReason string, changes json.RawMessage, err error)

// CompleteJob adds a version to the job's model, moves the alias live unless DecidePromotion rejects it, and marks
// the job as succeeded, all in one transaction.
func (s *Store) CompleteJob(ctx context.Context, attempt JobArgs, result Result) error {
	model, err := s.stageBlob(ctx, result.Model)
	if err != nil {
		return err
	}
	defer model.discard()
	var trace *stagedBlob
	if result.Trace != nil {
		trace, err = s.stageBlob(ctx, result.Trace)
		if err != nil {
			return err
		}
		defer trace.discard()
	}
	return s.writeSerialized(ctx, func(tx *transaction) error {
		if result.Import != nil {
			if err := tx.insertImportJob(attempt.Job, *result.Import); err != nil {
				return err
			}
		} else if err := tx.renewLease(attempt, Progress{Fraction: 1}, result.History); err != nil {
			return err
		}
		if err := tx.attachTrace(attempt.Job, trace); err != nil {
			return err
		}
		return tx.recordSuccess(attempt.Job, model, result)
	})
}

func (tx *transaction) attachTrace(job string, trace *stagedBlob) error {
	if trace == nil {
		return nil
	}
	if err := trace.publish(tx); err != nil {
		return err
	}
	return tx.exec(`UPDATE jobs SET trace_blob = $2 WHERE id = $1`, job, trace.id)
}

func (tx *transaction) recordSuccess(job string, model *stagedBlob, result Result) error {
	name, version, err := tx.addVersion(job, model, result)
	if err != nil {
		return err
	}
	live, err := tx.getLiveVersion(name)
	if err != nil {
		return err
	}
	rejectionReason, changes, err := result.DecidePromotion(live.Blob)
	if err == nil && rejectionReason == "" {
		rejectionReason, err = tx.promoteUnlessSuperseded(job, name, version)
	}
	if err != nil {
		return err
	}
	summary, err := result.Summary.encodeJSON()
	if err != nil {
		return err
	}
	err = tx.exec(`UPDATE jobs SET version = $2, objection = $3, summary = $4, epochs = $5, fit_seconds = $6, changes = $7 WHERE id = $1`,
		job, version, rejectionReason, summary, result.Epochs, result.FitSeconds, cmp.Or(string(changes), "null"))
	if err != nil {
		return err
	}
	return tx.finishJob(job, Succeeded, "")
}

func (tx *transaction) addVersion(job string, model *stagedBlob, result Result) (name string, version int, err error) {
	err = tx.queryRow(`INSERT INTO models (name, last_version, revision) SELECT model, 1, 0 FROM jobs WHERE id = $1
		ON CONFLICT (name) DO UPDATE SET last_version = models.last_version + 1 RETURNING name, last_version`,
		[]any{job}, &name, &version)
	if err != nil {
		return "", 0, err
	}
	if err := model.publish(tx); err != nil {
		return "", 0, err
	}
	err = tx.exec(`INSERT INTO versions (model, version, blob_id, job_id, contract, report, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, `+now+`)`, name, version, model.id, job, string(result.Signature), string(result.Report))
	if err != nil {
		return "", 0, err
	}
	return name, version, tx.bumpRevision(name)
}

// promoteUnlessSuperseded moves the alias live to a job's version, which supersedes the model's
// unfinished jobs that were submitted earlier. If this job is itself superseded, it returns the reason.
func (tx *transaction) promoteUnlessSuperseded(job, name string, version int) (rejectionReason string, err error) {
	var createdAt int64
	err = tx.queryRow(`SELECT superseded_reason, created_at FROM jobs WHERE id = $1`, []any{job}, &rejectionReason, &createdAt)
	if err != nil || rejectionReason != "" {
		return rejectionReason, err
	}
	reason := fmt.Sprintf("version %d, from a job that was submitted later, went live first", version)
	if err := tx.exec(supersedeJobs+` AND (created_at, id) < ($3, $4)`, name, reason, createdAt, job); err != nil {
		return "", err
	}
	return "", tx.setAlias(name, Live, version)
}
