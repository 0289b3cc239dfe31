package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/radialine/radialine/internal/fault"
)

// Idempotency identifies a request that may be retried. An empty Key disables deduplication.
type Idempotency struct {
	Key string
	// Fingerprint distinguishes a retry from a different request with the same Key.
	Fingerprint string
}

// hashKey returns an indexable, fixed-length form of Key, or nil if Key is empty.
func (i Idempotency) hashKey() any {
	if i.Key == "" {
		return nil
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(i.Key)))
}

// Submission is a job to enqueue.
type Submission struct {
	// ID comes from NewJobID.
	ID    string
	Model string
	// Spec holds the worker's parameters, other than the table and Start.
	Spec    json.RawMessage
	Summary Summary
	// Upload is the table, unless Dataset names a stored one.
	Upload  *Upload
	Dataset string
	// Start is the blob of the version to continue from, if any.
	Start       string
	Idempotency Idempotency
	// MaxQueued is the queue length at which the job is rejected.
	MaxQueued int
	// OnClaim, if set, states that the caller can run the job now. If no other job is queued,
	// EnqueueJob claims the first attempt instead of queuing it, and calls OnClaim after the commit.
	OnClaim func()
}

// NewJobID returns a new value for Submission.ID.
func NewJobID() string { return newID() }

// FindJobByIdempotencyKey returns the job that was enqueued under the same key, or nil. A job whose
// version has been deleted is reported as not promoted.
func (s *Store) FindJobByIdempotencyKey(ctx context.Context, request Idempotency) (job *Job, err error) {
	err = s.read(ctx, func(db session) error {
		job, err = db.findJobByIdempotencyKey(request)
		return err
	})
	return job, err
}

func (db session) findJobByIdempotencyKey(request Idempotency) (*Job, error) {
	if request.Key == "" {
		return nil, nil
	}
	var id, fingerprint string
	err := db.queryRowOr(nil, `SELECT id, fingerprint FROM jobs WHERE idempotency_key = $1`, []any{request.hashKey()}, &id, &fingerprint)
	if err != nil || id == "" {
		return nil, err
	}
	if fingerprint != "" && fingerprint != request.Fingerprint {
		return nil, fault.New(fault.Unprocessable,
			"this Idempotency-Key belongs to job %s, whose options or table differ; send a new key with a new request", id)
	}
	job, err := db.getJob(id)
	if err != nil || job.State != Succeeded {
		return job, err
	}
	hasVersion, err := db.hasVersion(id)
	if !hasVersion {
		job.Promoted = false
		job.NotPromoted = "the version that this job trained has since been deleted; send a new Idempotency-Key to train again"
	}
	return job, err
}

// EnqueueJob stores a job and its table atomically, and returns the job as it was before any claim.
// The job's dataset and Start are retained until it finishes. For a repeated idempotency key it
// returns the existing job.
func (s *Store) EnqueueJob(ctx context.Context, sub Submission) (job *Job, err error) {
	var blob *stagedBlob
	if sub.Upload != nil {
		// Checking the capacity here as well avoids writing a table that will be rejected.
		err = s.read(ctx, func(db session) error {
			_, err := db.checkQueueCapacity(sub.MaxQueued)
			return err
		})
		if err != nil {
			return nil, err
		}
		blob, err = s.stageBlob(ctx, sub.Upload.Content)
		if err != nil {
			return nil, err
		}
		defer blob.discard()
		sub.Dataset = blob.id
	}
	var claimed bool
	err = s.writeSerialized(ctx, func(tx *transaction) error {
		claimed = false
		job, err = tx.findJobByIdempotencyKey(sub.Idempotency)
		if job != nil || err != nil {
			return err
		}
		queuedCount, err := tx.checkQueueCapacity(sub.MaxQueued)
		if err != nil {
			return err
		}
		job, err = tx.insertJob(sub, blob)
		if err != nil {
			return err
		}
		claimed = sub.OnClaim != nil && queuedCount == 0
		if !claimed {
			return s.insertRiverJob(tx, JobArgs{Job: sub.ID}, mainQueue, normalPriority)
		}
		_, err = tx.claimJob(JobArgs{Job: sub.ID})
		return err
	})
	if err == nil && claimed {
		sub.OnClaim()
	}
	return job, err
}

// insertJob adds the job's row, and publishes upload as its dataset unless upload is nil.
func (tx *transaction) insertJob(sub Submission, upload *stagedBlob) (*Job, error) {
	if upload != nil {
		if err := tx.insertDataset(upload, "upload", *sub.Upload, json.RawMessage(`{}`)); err != nil {
			return nil, err
		}
	}
	if err := tx.checkInputs(sub); err != nil {
		return nil, err
	}
	summary, err := sub.Summary.encodeJSON()
	if err != nil {
		return nil, err
	}
	err = tx.exec(`INSERT INTO jobs (id, model, state, spec, summary, dataset, start_blob, idempotency_key, fingerprint, created_at)
		VALUES ($1, $2, 'queued', $3, $4, $5, $6, $7, $8, `+now+`)`,
		sub.ID, sub.Model, string(sub.Spec), summary, sub.Dataset, nullIfEmpty(sub.Start), sub.Idempotency.hashKey(), sub.Idempotency.Fingerprint)
	if err != nil {
		return nil, err
	}
	return tx.getJob(sub.ID)
}

// checkQueueCapacity returns the number of queued jobs, and a Busy fault if that has reached maxQueued.
func (db session) checkQueueCapacity(maxQueued int) (queuedCount int, err error) {
	err = db.queryRow(`SELECT count(*) FROM jobs WHERE state = 'queued'`, nil, &queuedCount)
	if err == nil && queuedCount >= maxQueued {
		err = fault.New(fault.Busy, "%d jobs are queued, which is the limit; try again later, or raise --max-queued-jobs", queuedCount)
	}
	return queuedCount, err
}

// checkInputs rejects a job whose dataset or Start was deleted after the caller resolved it.
func (tx *transaction) checkInputs(sub Submission) error {
	if sub.Upload == nil {
		if _, err := tx.getDataset(sub.Dataset); err != nil {
			return err
		}
	}
	if sub.Start == "" {
		return nil
	}
	return tx.queryRowOr(fault.New(fault.NotFound, "the version that from names has been deleted"),
		`SELECT version FROM versions WHERE blob_id = $1`, []any{sub.Start}, new(int))
}
