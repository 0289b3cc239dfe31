package eval

import (
	"math"

	"github.com/radialine/radialine/internal/features"
)

// MaxConfusionClasses is the largest class count for which Metrics has a confusion matrix. A larger
// matrix would dominate the size of every job listing.
const MaxConfusionClasses = 256

// Evaluation is a model's metrics on a labeled table.
type Evaluation struct {
	Decision
	Metrics  *Metrics `json:"metrics"`
	Warnings []string `json:"warnings"`
}

// Metrics scores a model on a set of rows. An undefined metric is nil.
type Metrics struct {
	TaskMetrics
	Rows int `json:"rows"`
	// Sampled reports whether the rows are a sample of a larger table.
	Sampled bool `json:"sampled,omitempty"`
	// Baseline scores the baseline predictor on the same rows.
	Baseline *TaskMetrics `json:"baseline"`
	// Confusion has a row per actual class and a column per predicted class.
	Confusion [][]int `json:"confusion,omitempty"`
	// PerClass is nil whenever Confusion is, and Thresholds if there is no positive class.
	PerClass   []ClassMetrics     `json:"per_class,omitempty"`
	Thresholds []ThresholdMetrics `json:"thresholds,omitempty"`
	// Targets scores each target of a multi-target regression. The other metrics are then means over the targets.
	Targets map[string]*Metrics `json:"targets,omitempty"`
}

// TaskMetrics holds the metrics of one task. Those of other tasks are nil.
type TaskMetrics struct {
	*ClassificationMetrics
	*RegressionMetrics
	*ForecastMetrics
}

// ClassificationMetrics scores a classification. F1 and AUC are one-vs-rest macro averages over the classes that occur.
type ClassificationMetrics struct {
	Accuracy *float64 `json:"accuracy"`
	F1       *float64 `json:"f1"`
	LogLoss  *float64 `json:"log_loss"`
	AUC      *float64 `json:"auc"`
	// BalancedAccuracy is the mean recall of the classes.
	BalancedAccuracy *float64 `json:"balanced_accuracy,omitempty"`
	// These refer to the positive class. Without one they are macro averages. They are nil in format 1.
	Precision        *float64 `json:"precision,omitempty"`
	Recall           *float64 `json:"recall,omitempty"`
	AveragePrecision *float64 `json:"average_precision,omitempty"`
}

// RegressionMetrics scores a regression.
type RegressionMetrics struct {
	RMSE *float64 `json:"rmse"`
	MAE  *float64 `json:"mae"`
	R2   *float64 `json:"r2"`
}

// ForecastMetrics holds what a backtest adds to RegressionMetrics. A baseline has only MASE.
type ForecastMetrics struct {
	MASE *float64 `json:"mase"`
	// Coverage is the fraction of values inside their 90% prediction interval.
	Coverage *float64 `json:"coverage,omitempty"`
	// Origins counts the forecast origins.
	Origins int `json:"origins,omitempty"`
}

// IsFinite reports whether x is neither NaN nor infinite.
func IsFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// FiniteOrNil returns nil for a value that JSON cannot represent.
func FiniteOrNil(value float64) *float64 {
	if !IsFinite(value) {
		return nil
	}
	return &value
}

// PrimaryScore returns the accuracy of a classification, or else r².
func (m *TaskMetrics) PrimaryScore() *float64 {
	if m.ClassificationMetrics != nil {
		return m.Accuracy
	}
	return m.R2
}

// ComputeMetrics scores the predictions, under target's threshold, and the baseline. It uses the rows' weights.
func (s Set) ComputeMetrics(target *features.Target) *Metrics {
	baseline, rowCount := s.PredictBaseline(), s.Actual.RowCount()
	if s.Actual.Classes != nil {
		return s.scoreClasses(target, baseline)
	}
	scoreTargets := func(from, to int) *Metrics {
		return &Metrics{
			RegressionMetrics: s.computeRegressionMetrics(from, to), Rows: rowCount,
			Baseline: &TaskMetrics{RegressionMetrics: baseline.computeRegressionMetrics(from, to)},
		}
	}
	metrics := scoreTargets(0, len(target.Fields))
	if len(target.Fields) > 1 {
		metrics.Targets = map[string]*Metrics{}
		for k, field := range target.Fields {
			metrics.Targets[field.Name] = scoreTargets(k, k+1)
		}
	}
	return metrics
}

func (s Set) scoreClasses(target *features.Target, baseline Set) *Metrics {
	s.Predicted = s.Predicted.ApplyThreshold(target)
	metrics, positive := &Metrics{Rows: s.Actual.RowCount(), Baseline: new(TaskMetrics)}, s.Baseline.FindPositive(target)
	var perClass []ClassMetrics
	metrics.ClassificationMetrics, perClass = s.computeClassificationMetrics(target, positive)
	metrics.Baseline.ClassificationMetrics, _ = baseline.computeClassificationMetrics(target, positive)
	if len(perClass) <= MaxConfusionClasses {
		metrics.Confusion, metrics.PerClass = s.countConfusion(), perClass
	}
	if positive >= 0 {
		metrics.Thresholds = s.tabulateThresholds(positive, target.Threshold)
	}
	return metrics
}

// computeRegressionMetrics averages over the targets with indexes in [from, to).
func (s Set) computeRegressionMetrics(from, to int) *RegressionMetrics {
	totalWeight, weight := s.Actual.SumWeights(), 1/float64(to-from)
	var rmse, mae, r2 float64
	for k := from; k < to; k++ {
		var squaredError, absoluteError float64
		for row := range s.Actual.RowCount() {
			i := row*s.Actual.Width + k
			residual := s.Predicted.Values[i] - s.Actual.Values[i]
			squaredError += s.Actual.GetWeight(row) * residual * residual
			absoluteError += s.Actual.GetWeight(row) * math.Abs(residual)
		}
		_, variance := computeMoments(s.Actual, k)
		rmse += weight * math.Sqrt(squaredError/totalWeight)
		mae += weight * absoluteError / totalWeight
		r2 += weight * (1 - squaredError/totalWeight/variance)
	}
	return &RegressionMetrics{RMSE: FiniteOrNil(rmse), MAE: FiniteOrNil(mae), R2: FiniteOrNil(r2)}
}
