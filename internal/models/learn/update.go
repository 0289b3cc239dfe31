package learn

import (
	"math"
)

// ForgettingParam describes params.forgetting, for the algorithms that update TrainingSet.WarmStart recursively.
func ForgettingParam() ParamSpec {
	return ParamSpec{
		Name: "forgetting", Kind: Number, Minimum: new(0.0), ExclusiveMinimum: true, Maximum: new(1.0), Default: 1.0,
		Description: "With from, each new row multiplies the weight of all earlier rows by this, at most 1. 0.999 gives an effective window of about 1,000 rows.",
	}
}

// RowWeights divides the total weight of a network's training rows, in which a new row counts as 1.
type RowWeights struct {
	// Retained is the weight of the rows that TrainingSet.WarmStart was trained on, and Batch that of the new rows.
	Retained, Batch float64
}

// Total returns the effective row count.
func (w RowWeights) Total() float64 { return w.Retained + w.Batch }

// BatchFraction returns the new rows' fraction of the total weight.
func (w RowWeights) BatchFraction() float64 { return w.Batch / w.Total() }

// ComputeRowWeights returns the weights after rowCount rows have followed rows of earlierWeight, where each row
// multiplies the weight of all rows before it by forgetting.
func ComputeRowWeights(earlierWeight float64, rowCount int, forgetting float64) RowWeights {
	if forgetting == 1 {
		return RowWeights{earlierWeight, float64(rowCount)}
	}
	logDiscount := float64(rowCount) * math.Log(forgetting)
	return RowWeights{earlierWeight * math.Exp(logDiscount), -math.Expm1(logDiscount) / (1 - forgetting)}
}
