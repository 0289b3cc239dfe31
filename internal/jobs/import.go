package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"

	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/store"
)

// ImportRequest asks for a new version from an exported file.
type ImportRequest struct {
	// Model, Promote, MinScore and IdempotencyKey are as in Request.
	Model          string
	Promote        string
	MinScore       *float64
	IdempotencyKey string
	File           io.Reader
	// IsUnique skips the import if the model still has a version from the same file.
	IsUnique   bool
	MaxColumns int
	// Reserve receives each amount of memory before it is allocated, and may reject it.
	Reserve func(bytes int64) error
}

// Import validates an exported model and adds it as a version, under the promotion rule of a training
// job. It needs no worker, and returns a job that has already succeeded.
func (q *Queue) Import(ctx context.Context, r ImportRequest) (*store.Job, error) {
	if err := cmp.Or(store.CheckName(r.Model), checkPromotion(r.Promote, r.MinScore)); err != nil {
		return nil, err
	}
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode([]any{r.Model, cmp.Or(r.Promote, "auto"), r.MinScore}); err != nil {
		return nil, err
	}
	model, err := models.Import(ctx, io.TeeReader(r.File, hash), models.ImportLimits{Limits: q.config.Limits, MaxColumns: r.MaxColumns, Reserve: r.Reserve})
	if err != nil {
		return nil, err
	}
	spec := jobSpec{Options: models.Options{Target: model.Report().Target}, Promote: r.Promote, MinScore: r.MinScore}
	specJSON, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	record := store.Import{
		Model: r.Model, Spec: specJSON, IsUnique: r.IsUnique,
		Idempotency: store.Idempotency{Key: r.IdempotencyKey, Fingerprint: hex.EncodeToString(hash.Sum(nil))},
	}
	if job, err := q.store.FindImportJob(ctx, record); job != nil || err != nil {
		return job, err
	}
	result, err := newResult(model, nil)
	if err != nil {
		return nil, err
	}
	result.Import = &record
	id := store.NewJobID()
	err = q.completeJob(ctx, store.JobArgs{Job: id}, r.Model, spec, model, result)
	if errors.Is(err, store.ErrDuplicateImport) {
		return q.store.FindImportJob(ctx, record)
	}
	if err != nil {
		return nil, err
	}
	q.reportOutcome(ctx, id, true)
	return q.Wait(ctx, id, 0)
}
