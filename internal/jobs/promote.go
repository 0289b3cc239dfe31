package jobs

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/promotion"
	"github.com/radialine/radialine/internal/store"
)

var errLiveVersionChanged = errors.New("the live version changed during the promotion decision")

// completeJob stores candidate as a new version of the model name, and decides its promotion. The
// decision is made outside the store's global lock, and repeated if the live version changes meanwhile.
func (q *Queue) completeJob(ctx context.Context, args store.JobArgs, name string, spec jobSpec, candidate *models.Model, result store.Result) error {
	for {
		live, err := q.store.GetLiveVersion(ctx, name)
		if err != nil {
			return err
		}
		rejectionReason, changes, err := q.decidePromotion(ctx, spec, candidate, name, live.Blob)
		if err != nil {
			return err
		}
		result.DecidePromotion = func(liveBlob string) (string, json.RawMessage, error) {
			if liveBlob != live.Blob {
				return "", nil, errLiveVersionChanged
			}
			return rejectionReason, changes, nil
		}
		if err := q.store.CompleteJob(ctx, args, result); !errors.Is(err, errLiveVersionChanged) {
			return err
		}
	}
}

// decidePromotion applies the promotion rule against the model in liveBlob, which is "" if no version is live.
func (q *Queue) decidePromotion(ctx context.Context, spec jobSpec, candidate *models.Model, name, liveBlob string) (rejectionReason string, changes json.RawMessage, err error) {
	var live *models.Model
	if liveBlob != "" {
		live, err = q.cache.GetOrLoad(ctx, name, liveBlob)
	}
	// A live version that cannot be loaded must not fail the job that would replace it.
	if err != nil && (ctx.Err() != nil || fault.KindOf(err) == fault.Unavailable) {
		return "", nil, err
	} else if err != nil && spec.Promote != "true" {
		q.log.Error("the live version could not be loaded", "blob", liveBlob, "error", err)
		return "the live version could not be loaded for comparison; pass promote=true to replace it", nil, nil
	}
	decision, err := promotion.Decide(ctx, live, candidate, promotion.Policy{Promote: spec.Promote, MinScore: spec.MinScore, IsConfirmedChange: spec.IsConfirmedChange})
	if err == nil && decision.Changes != nil {
		changes, err = json.Marshal(decision.Changes)
	}
	return decision.RejectionReason, changes, err
}

// decodeSignature returns nil if data is nil, which means that there is no live version.
func decodeSignature(data json.RawMessage) (signature *models.Signature, err error) {
	if data != nil {
		err = json.Unmarshal(data, &signature)
	}
	return signature, err
}
