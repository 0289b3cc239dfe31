// Package eval measures predictions against targets and against a constant baseline predictor, and
// calibrates class scores to probabilities.
package eval

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

// Predictions holds a model's outputs as row-major matrices.
type Predictions struct {
	// Classes has each row's index in Target.Labels, and Probabilities a column per label. Both are nil for a regression.
	Classes       []int
	Probabilities []float64
	// Values has a column per target of a regression.
	Values []float64
}

// Baseline is the constant predictor that a model must outperform.
type Baseline struct {
	// Means holds the frequency of each class, or the mean of each target.
	Means []float64 `json:"Means"`
	// Variances holds the variance of each target. It is nil for a classification.
	Variances []float64 `json:"Variances"`
}

// NewBaseline fits a Baseline to the outcomes of the training rows.
func NewBaseline(target *features.Target, outcomes features.Outcomes) Baseline {
	if outcomes.Classes != nil {
		frequencies := make([]float64, len(target.Labels))
		for row, class := range outcomes.Classes {
			frequencies[class] += outcomes.GetWeight(row)
		}
		floats.Scale(1/outcomes.SumWeights(), frequencies)
		return Baseline{Means: frequencies}
	}
	b := Baseline{Means: make([]float64, outcomes.Width), Variances: make([]float64, outcomes.Width)}
	for k := range outcomes.Width {
		b.Means[k], b.Variances[k] = computeMoments(outcomes, k)
	}
	return b
}

// Validate checks the dimensions of a loaded baseline.
func (b Baseline) Validate(target *features.Target) error {
	meanCount, varianceCount := len(target.Fields), len(target.Fields)
	if target.Labels != nil {
		meanCount, varianceCount = len(target.Labels), 0
	}
	if len(b.Means) != meanCount || len(b.Variances) != varianceCount {
		return fmt.Errorf("the baseline has %d means and %d variances, expected %d and %d", len(b.Means), len(b.Variances), meanCount, varianceCount)
	}
	return nil
}

// computeMoments returns the weighted mean and population variance of one target. It sums offsets from
// the first value, so that a constant has a variance of exactly zero.
func computeMoments(outcomes features.Outcomes, target int) (mean, variance float64) {
	values, totalWeight := outcomes.Values[target:], outcomes.SumWeights()
	for row := range outcomes.RowCount() {
		mean += outcomes.GetWeight(row) * (values[row*outcomes.Width] - values[0])
	}
	mean = values[0] + mean/totalWeight
	for row := range outcomes.RowCount() {
		deviation := values[row*outcomes.Width] - mean
		variance += outcomes.GetWeight(row) * deviation * deviation
	}
	return mean, variance / totalWeight
}

// Set is an evaluation set: the predicted and actual outcomes of the same rows, and the baseline to compare with.
type Set struct {
	Predicted Predictions
	Actual    features.Outcomes
	Baseline  Baseline
}

// Take returns the listed rows of s.
func (s Set) Take(rows []int) Set {
	width := len(s.Baseline.Means)
	if s.Actual.Classes == nil {
		s.Predicted = Predictions{Values: features.GatherRows(s.Predicted.Values, width, rows)}
	} else {
		s.Predicted = Predictions{Classes: table.Gather(s.Predicted.Classes, rows), Probabilities: features.GatherRows(s.Predicted.Probabilities, width, rows)}
	}
	s.Actual = s.Actual.Take(rows)
	return s
}

// PredictBaseline returns a copy of s in which the baseline predicts every row.
func (s Set) PredictBaseline() Set {
	rowCount := s.Actual.RowCount()
	means := slices.Repeat(s.Baseline.Means, rowCount)
	if s.Actual.Classes == nil {
		s.Predicted = Predictions{Values: means}
	} else {
		s.Predicted = Predictions{Probabilities: means, Classes: slices.Repeat([]int{floats.MaxIdx(s.Baseline.Means)}, rowCount)}
	}
	return s
}

// ComputeLosses returns each row's squared error: the Brier score Σₖ (pₖ − yₖ)² for classes, and
// Σₖ (ŷₖ − yₖ)² / varianceₖ for values. It has less variance than accuracy and, unlike the log loss, is
// not dominated by one confident error. Each loss is scaled by its row's weight relative to the mean weight.
func (s Set) ComputeLosses() []float64 {
	losses, width := make([]float64, s.Actual.RowCount()), len(s.Baseline.Means)
	for row, class := range s.Actual.Classes {
		p := s.Predicted.Probabilities[row*width:][:width]
		losses[row] = floats.Dot(p, p) - 2*p[class] + 1
	}
	for k, variance := range s.Baseline.Variances {
		for row := range losses {
			residual := s.Predicted.Values[row*width+k] - s.Actual.Values[row*width+k]
			losses[row] += residual * residual / cmp.Or(variance, 1)
		}
	}
	s.Actual.ApplyWeights(losses)
	return losses
}

// SkillScore compares a model with its baseline, on out-of-sample rows if there were any.
type SkillScore struct {
	// Score is the accuracy or r², and BaselineScore that of the baseline. Each is nil if undefined.
	Score         *float64 `json:"score"`
	BaselineScore *float64 `json:"trivial"`
	// Skill is 1 − the model's squared error / the baseline's.
	Skill float64 `json:"skill"`
	// Significant reports whether Skill exceeds sampling noise.
	Significant bool `json:"convincing"`
}

// ComputeSkill returns the skill score of s, whose metrics are passed in. The skill is significant at two
// standard errors of the paired loss difference, or at largeSkill, where only outliers can inflate that error.
func (s Set) ComputeSkill(metrics *Metrics) SkillScore {
	const minStandardErrors, largeSkill = 2, 0.25
	score := SkillScore{Score: metrics.PrimaryScore(), BaselineScore: metrics.Baseline.PrimaryScore()}
	baselineLosses := s.PredictBaseline().ComputeLosses()
	gains := floats.SubTo(make([]float64, len(baselineLosses)), baselineLosses, s.ComputeLosses())
	meanGain, stdDev := stat.MeanStdDev(gains, nil)
	if skill := meanGain / stat.Mean(baselineLosses, nil); IsFinite(skill) {
		score.Skill = skill
	}
	score.Significant = score.Skill >= largeSkill || meanGain > minStandardErrors*stat.StdErr(stdDev, float64(len(gains)))
	return score
}

// ActualVsPredicted holds one target's actual and predicted values for the same rows.
type ActualVsPredicted struct {
	Target    string    `json:"target"`
	Actual    []float64 `json:"actual"`
	Predicted []float64 `json:"predicted"`
}

// SampleValues samples a regression's rows at a constant stride. It returns nil for a classification.
func (s Set) SampleValues(target *features.Target) []ActualVsPredicted {
	const maxRows, maxTargets = 200, 8
	if s.Actual.Classes != nil {
		return nil
	}
	rowCount, width := s.Actual.RowCount(), s.Actual.Width
	sampleSize, samples := min(rowCount, maxRows), make([]ActualVsPredicted, min(width, maxTargets))
	for k := range samples {
		sample := ActualVsPredicted{Target: target.Fields[k].Name, Actual: []float64{}, Predicted: []float64{}}
		for i := range sampleSize {
			if cell := i*rowCount/sampleSize*width + k; IsFinite(s.Predicted.Values[cell]) {
				sample.Actual = append(sample.Actual, s.Actual.Values[cell])
				sample.Predicted = append(sample.Predicted, s.Predicted.Values[cell])
			}
		}
		samples[k] = sample
	}
	return samples
}
