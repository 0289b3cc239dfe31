package promotion

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/eval"
)

// Reference is a tabular model's recorded validation loss, against which later rows can be tested. It is stored as JSON.
type Reference struct {
	Loss         float64       `json:"loss"`
	BaselineLoss float64       `json:"baseline_loss"`
	RowCount     int           `json:"rows"`
	Baseline     eval.Baseline `json:"baseline"`
}

// NewReference returns the reference of a tabular model.
func NewReference(m *models.Model) (Reference, error) {
	model, err := m.Tabular()
	if err != nil {
		return Reference{}, err
	}
	r := getReference(m, model)
	return Reference{Loss: r.loss, BaselineLoss: r.baselineLoss, RowCount: r.rowCount, Baseline: model.State().Baseline}, nil
}

// IsContradictedBy reports whether the loss on set is above the reference by more than sampling noise and more
// than a tenth, the smallest difference that justifies a retrain.
func (r Reference) IsContradictedBy(set eval.Set) bool {
	const allowedIncrease = 0.1
	ref := reference{loss: r.Loss, baselineLoss: r.BaselineLoss, rowCount: r.RowCount}
	return ref.isExceededBy(ref.estimateLoss(set, r.Baseline), minStandardErrors, allowedIncrease*r.Loss)
}

// IsSignificantlyBetter reports whether a has a lower loss than b on the same rows, by a paired test.
func IsSignificantlyBetter(a, b eval.Set) bool {
	b.Baseline = a.Baseline
	gains := b.ComputeLosses()
	floats.Sub(gains, a.ComputeLosses())
	mean, stdDev := stat.MeanStdDev(gains, nil)
	return mean > minStandardErrors*stat.StdErr(stdDev, float64(len(gains)))
}
