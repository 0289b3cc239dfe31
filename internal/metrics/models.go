package metrics

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
)

const (
	// otherModels labels the sum of the models without their own label. It is not a valid model name.
	otherModels = "(other)"
	// maxFeatureSeries is how many of a model's most drifted features get a series.
	maxFeatureSeries = 5
	// maxLabelLength bounds the characters of user-supplied text in a label.
	maxLabelLength = 100
)

// modelCollector collects the per-model metrics.
type modelCollector struct {
	descriptions
	cardinalityLimiter
	cache *serving.Cache

	count, predictions, requests, anomalies, version, score, trained *prometheus.Desc
	inputDrift, outputDrift, featureDrift, driftRows                 *prometheus.Desc
}

func newModelCollector(db *store.Store, cache *serving.Cache, maxLabeled int) *modelCollector {
	c := &modelCollector{store: db, maxLabeled: maxLabeled, cache: cache}
	c.count = c.add("radialine_models", "Models in the database.")
	c.predictions = c.add("radialine_predictions_total", "Rows predicted and values forecast, by any version.", "model")
	c.requests = c.add("radialine_model_requests_total", "Successful prediction requests, by the role of the version that received them.", "model", "role")
	c.anomalies = c.add("radialine_irregular_values_total", "Cells that were missing and imputed, unseen in training, or far outside its range.", "model", "kind")
	c.version = c.add("radialine_model_live_version", "The version that the alias live points at.", "model")
	c.score = c.add("radialine_model_validation_score", "The live version's validation accuracy, r2 or mase.", "model", "metric")
	c.trained = c.add("radialine_model_last_trained_timestamp_seconds", "When the newest version was trained.", "model")
	c.inputDrift = c.add("radialine_model_input_drift_psi", "PSI of the live version's most drifted feature; 0 with too few rows.", "model")
	c.outputDrift = c.add("radialine_model_output_drift_psi", "PSI of the live version's predictions; 0 with too few rows.", "model")
	c.featureDrift = c.add("radialine_feature_drift_psi", "PSI of each of the live version's five most drifted features.", "model", "feature")
	c.driftRows = c.add("radialine_model_window_rows", "Rows in the live version's drift window.", "model")
	return c
}

// ObservePrediction is a serving.Observer. It allocates only for a model's first event.
func (m *Metrics) ObservePrediction(event serving.Event) {
	pending := m.models.ensureCounts(event.Entry.Name)
	pending[predictionsIndex].Add(int64(event.Count))
	pending[requestsIndex+int(event.Role)].Add(1)
	if event.HasShadow {
		pending[requestsIndex+int(serving.Shadow)].Add(1)
	}
	if event.Prediction == nil || event.IsSynthetic {
		return
	}
	for _, anomaly := range event.Prediction.Anomalies {
		pending[anomaly.Kind].Add(int64(anomaly.Cells))
	}
}

// Collect implements prometheus.Collector.
func (c *modelCollector) Collect(out chan<- prometheus.Metric) {
	c.update(context.Background())
	c.mu.Lock()
	defer c.mu.Unlock()
	out <- newGauge(c.count, float64(c.storedCount))
	c.collectCounts(out, otherModels, c.unlabeledTotals)
	for _, model := range c.labeled {
		c.collectCounts(out, model.Name, model.totals)
		out <- newGauge(c.trained, float64(model.Trained.UnixMilli())/1000, model.Name)
		if model.Live > 0 {
			out <- newGauge(c.version, float64(model.Live), model.Name)
		}
		if metric, score := getValidationScore(model.liveReport); score != nil {
			out <- newGauge(c.score, *score, model.Name, metric)
		}
	}
	c.collectDrift(out)
}

// getValidationScore returns the primary metric of the report's task. score is nil if it is undefined.
func getValidationScore(report *models.Report) (metric string, score *float64) {
	if report == nil || report.Metrics.Validation == nil {
		return "", nil
	}
	switch validation := report.Metrics.Validation; {
	case validation.ClassificationMetrics != nil:
		return "accuracy", validation.Accuracy
	case validation.ForecastMetrics != nil:
		return "mase", validation.MASE
	case validation.RegressionMetrics != nil:
		return "r2", validation.R2
	}
	return "", nil
}

func (c *modelCollector) collectCounts(out chan<- prometheus.Metric, model string, totals counts) {
	out <- newCounter(c.predictions, totals[predictionsIndex], model)
	for role := serving.Live; role <= serving.Pinned; role++ {
		if count := totals[requestsIndex+int(role)]; count > 0 || role == serving.Live {
			out <- newCounter(c.requests, count, model, role.String())
		}
	}
	out <- newCounter(c.anomalies, totals[features.Missing], model, "missing")
	out <- newCounter(c.anomalies, totals[features.Unseen], model, "unseen")
	out <- newCounter(c.anomalies, totals[features.OutOfRange], model, "out_of_range")
}

// driftLevel is the drift of one model, or the maximum over several.
type driftLevel struct {
	inputPSI, outputPSI float64
	rowCount            int
}

func (c *modelCollector) collectDrift(out chan<- prometheus.Metric) {
	levels := map[string]driftLevel{otherModels: {}}
	for _, model := range c.labeled {
		if model.liveReport != nil && model.liveReport.Task != learn.Forecast {
			levels[model.Name] = driftLevel{}
		}
	}
	for name, entry := range c.listLiveEntries() {
		report := entry.DriftWindow().Read()
		if c.models[name].isLabeled {
			c.collectFeatures(out, entry, report)
		} else {
			name = otherModels
		}
		level := levels[name]
		levels[name] = driftLevel{max(level.inputPSI, report.Input), max(level.outputPSI, report.Output), level.rowCount + report.Rows}
	}
	for name, level := range levels {
		out <- newGauge(c.inputDrift, level.inputPSI, name)
		out <- newGauge(c.outputDrift, level.outputPSI, name)
		out <- newGauge(c.driftRows, float64(level.rowCount), name)
	}
}

// listLiveEntries returns, by model name, the cached live versions that have a drift window.
func (c *modelCollector) listLiveEntries() map[string]*serving.Entry {
	entries := map[string]*serving.Entry{}
	for _, entry := range c.cache.All() {
		if model := c.models[entry.Name]; model != nil && model.Live == entry.Version && entry.DriftWindow() != nil {
			entries[entry.Name] = entry
		}
	}
	return entries
}

func (c *modelCollector) collectFeatures(out chan<- prometheus.Metric, entry *serving.Entry, report *drift.Report) {
	seen := map[string]bool{}
	for _, i := range report.Ranked[:min(len(report.Ranked), maxFeatureSeries)] {
		// Two long names may truncate to the same label, and a duplicate series would fail the scrape.
		if label := sanitizeLabel(entry.Model.Fields()[i].Name); !seen[label] {
			seen[label] = true
			out <- newGauge(c.featureDrift, report.Features[i], entry.Name, label)
		}
	}
}

// sanitizeLabel truncates text and replaces its control characters and invalid UTF-8.
func sanitizeLabel(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf("%.*s", maxLabelLength, text))
}
