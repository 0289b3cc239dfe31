package metrics

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/radialine/radialine/internal/feedback"
	"github.com/radialine/radialine/internal/models/eval"
)

// feedbackCollector collects the prediction log's counters, and the live scores of the models that have a label.
type feedbackCollector struct {
	descriptions
	service *feedback.Service
	models  *modelCollector

	written, dropped, score, scoredRows *prometheus.Desc
}

// RegisterFeedback adds the metrics of the prediction log and of live performance.
func (m *Metrics) RegisterFeedback(service *feedback.Service) {
	c := &feedbackCollector{service: service, models: m.models}
	c.written = c.add("radialine_log_rows_total", "Rows written to the prediction log.")
	c.dropped = c.add("radialine_log_dropped_total", "Rows that the prediction log or a shadow dropped.", "reason")
	c.score = c.add("radialine_model_live_score", "A metric on the rows labeled in the last 24 hours.", "model", "role", "metric")
	c.scoredRows = c.add("radialine_model_live_rows", "The number of rows behind radialine_model_live_score.", "model", "role")
	m.registry.MustRegister(c)
}

// Collect implements prometheus.Collector.
func (c *feedbackCollector) Collect(out chan<- prometheus.Metric) {
	stats := c.service.Stats()
	out <- newCounter(c.written, stats.Written)
	for reason, name := range feedback.DropReasonNames() {
		out <- newCounter(c.dropped, stats.Dropped[reason], name)
	}
	ctx, cancel := context.WithTimeout(context.Background(), queryTimeout)
	defer cancel()
	for name, versions := range c.service.ListScores(ctx, c.models.listLabeledNames(ctx)) {
		for _, version := range versions {
			out <- newGauge(c.scoredRows, float64(version.Metrics.Rows), name, version.Role)
			for metric, score := range listScores(version.Metrics) {
				if score != nil {
					out <- newGauge(c.score, *score, name, version.Role, metric)
				}
			}
		}
	}
}

func listScores(m *eval.Metrics) map[string]*float64 {
	if m.ClassificationMetrics != nil {
		return map[string]*float64{"accuracy": m.Accuracy, "f1": m.F1, "log_loss": m.LogLoss, "auc": m.AUC}
	}
	return map[string]*float64{"rmse": m.RMSE, "mae": m.MAE, "r2": m.R2}
}

// listLabeledNames returns the names of the models that have their own series.
func (l *cardinalityLimiter) listLabeledNames(ctx context.Context) (names []string) {
	l.update(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, model := range l.labeled {
		names = append(names, model.Name)
	}
	return names
}
