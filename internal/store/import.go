package store

import (
	"context"
	"encoding/json"
	"errors"
)

// ErrDuplicateImport means that FindImportJob would now find a job.
var ErrDuplicateImport = errors.New("the model file has already been imported")

// Import describes the job that records an imported version. It has no dataset and is never queued.
type Import struct {
	Model       string
	Spec        json.RawMessage
	Idempotency Idempotency
	// IsUnique treats an existing version with the same Idempotency.Fingerprint as a duplicate.
	IsUnique bool
}

// FindImportJob returns the job of an earlier, identical import, or nil.
func (s *Store) FindImportJob(ctx context.Context, request Import) (job *Job, err error) {
	err = s.read(ctx, func(db session) error {
		job, err = db.findImportJob(request)
		return err
	})
	return job, err
}

func (db session) findImportJob(request Import) (*Job, error) {
	if !request.IsUnique {
		return db.findJobByIdempotencyKey(request.Idempotency)
	}
	jobs, err := db.queryJobs(Page{}, `id IN (SELECT job_id FROM versions WHERE model = $1) AND fingerprint = $2`, request.Model, request.Idempotency.Fingerprint)
	if len(jobs) == 0 {
		return nil, err
	}
	return jobs[0], err
}

// insertImportJob adds a running job, which the same transaction must complete.
func (tx *transaction) insertImportJob(id string, request Import) error {
	duplicate, err := tx.findImportJob(request)
	if err != nil {
		return err
	}
	if duplicate != nil {
		return ErrDuplicateImport
	}
	return tx.exec(`INSERT INTO jobs (id, model, state, spec, summary, dataset, idempotency_key, fingerprint, fraction, created_at, started_at)
		VALUES ($1, $2, 'running', $3, '{}', '', $4, $5, 1, `+now+`, `+now+`)`,
		id, request.Model, string(request.Spec), request.Idempotency.hashKey(), request.Idempotency.Fingerprint)
}
