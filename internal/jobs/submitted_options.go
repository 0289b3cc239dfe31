package jobs

import (
	"context"
	"encoding/json"

	"github.com/radialine/radialine/internal/models"
)

// SubmittedOptions are the training options of a job's request, under their names in the API.
type SubmittedOptions struct {
	models.Options
	Promote  string   `json:"promote,omitempty"`
	MinScore *float64 `json:"min_score,omitempty"`
	From     string   `json:"from,omitempty"`
}

// GetOptions returns the options that a job was submitted with. Training on the job's dataset with them
// repeats the request.
func (q *Queue) GetOptions(ctx context.Context, id string) (*SubmittedOptions, error) {
	stored, err := q.store.GetJobSpec(ctx, id)
	if err != nil {
		return nil, err
	}
	var spec jobSpec
	if err := json.Unmarshal(stored, &spec); err != nil {
		return nil, err
	}
	return &SubmittedOptions{Options: spec.Options, Promote: spec.Promote, MinScore: spec.MinScore, From: spec.From}, nil
}
