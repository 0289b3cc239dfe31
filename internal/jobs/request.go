package jobs

import (
	"math"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/table"
)

// Request asks for a new version of a model.
type Request struct {
	Model   string
	Options models.Options
	// Table is the training table, unless Dataset names a stored one.
	Table   *table.Table
	Dataset string
	// Memory is the reservation that holds Table, or that Dataset is loaded into. Submit releases it.
	Memory *memory.Reservation
	// From is a reference to the model to continue, or "".
	From string
	// Promote is "true", "false" or "auto"; "" means "auto". MinScore applies only to "auto".
	Promote        string
	MinScore       *float64
	IdempotencyKey string
	// IsConfirmedChange is promotion.Policy.IsConfirmedChange.
	IsConfirmedChange bool
}

// Check validates the fields that do not depend on the table.
func (r Request) Check() error {
	if err := store.CheckName(r.Model); err != nil {
		return err
	}
	if err := checkPromotion(r.Promote, r.MinScore); err != nil {
		return err
	}
	return r.Options.Check()
}

func checkPromotion(promote string, minScore *float64) error {
	if !slices.Contains([]string{"", "auto", "true", "false"}, promote) {
		return fault.New(fault.Invalid, "promote must be auto, true or false, not %.80q", promote)
	}
	if minScore != nil && !(*minScore <= 1 && *minScore >= -math.MaxFloat64) {
		return fault.New(fault.Invalid, "min_score is an accuracy or an r², so at most 1, not %g", *minScore)
	}
	return nil
}

// jobSpec is the stored form of a request. It includes the values inherited from the live version at submission,
// so that a recovered job trains the same model.
type jobSpec struct {
	Options           models.Options       `json:"options"`
	PriorTask         learn.Task           `json:"prior_task,omitempty"`
	PriorTargets      []string             `json:"prior_targets,omitempty"`
	PriorColumns      []models.InputColumn `json:"prior_columns,omitempty"`
	PriorExcluded     []string             `json:"prior_left_out,omitempty"`
	Promote           string               `json:"promote,omitempty"`
	MinScore          *float64             `json:"min_score,omitempty"`
	IsConfirmedChange bool                 `json:"is_confirmed_change,omitempty"`
	// From is Request.From, which is stored only for display.
	From string `json:"from,omitempty"`
	// Memory is the job's estimated peak usage in bytes, including its table.
	Memory int64 `json:"memory"`
	// TrainingMemoryLimit, unless it is 0, is the argument of models.Plan.FitMemory. It is stored so that a
	// replica with another budget trains the same model.
	TrainingMemoryLimit int64 `json:"training_memory_limit,omitempty"`
}
