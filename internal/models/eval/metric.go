package eval

import "github.com/radialine/radialine/internal/models/learn"

// Metric is the JSON name of a field of TaskMetrics.
type Metric string

// The metrics that the option metric accepts.
const (
	Accuracy         Metric = "accuracy"
	BalancedAccuracy Metric = "balanced_accuracy"
	Precision        Metric = "precision"
	Recall           Metric = "recall"
	F1               Metric = "f1"
	AveragePrecision Metric = "average_precision"
	AUC              Metric = "auc"
	LogLoss          Metric = "log_loss"
	R2               Metric = "r2"
	RMSE             Metric = "rmse"
	MAE              Metric = "mae"
	MASE             Metric = "mase"
)

// ListMetrics returns the metrics of a task.
func ListMetrics(task learn.Task) []Metric {
	switch task {
	case learn.Classification:
		return []Metric{Accuracy, BalancedAccuracy, Precision, Recall, F1, AveragePrecision, AUC, LogLoss}
	case learn.Regression:
		return []Metric{R2, RMSE, MAE}
	default:
		return []Metric{R2, RMSE, MAE, MASE}
	}
}

// IsLoss reports whether lower values are better.
func (m Metric) IsLoss() bool { return m == LogLoss || m == RMSE || m == MAE || m == MASE }

// GetValue returns nil if the metric is undefined, or belongs to another task.
func (m *TaskMetrics) GetValue(metric Metric) *float64 {
	if c := m.ClassificationMetrics; c != nil {
		return map[Metric]*float64{
			Accuracy: c.Accuracy, BalancedAccuracy: c.BalancedAccuracy, Precision: c.Precision, Recall: c.Recall, F1: c.F1,
			AveragePrecision: c.AveragePrecision, AUC: c.AUC, LogLoss: c.LogLoss,
		}[metric]
	}
	if metric == MASE && m.ForecastMetrics != nil {
		return m.MASE
	}
	if r := m.RegressionMetrics; r != nil {
		return map[Metric]*float64{R2: r.R2, RMSE: r.RMSE, MAE: r.MAE}[metric]
	}
	return nil
}
