package models

import (
	"encoding/json"
	"fmt"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/forecast"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

// Report describes a model and its training. It is both stored and returned by the API.
type Report struct {
	Algorithm string            `json:"algorithm"`
	Task      learn.Task        `json:"task"`
	Target    Names             `json:"target"`
	Features  []Feature         `json:"features"`
	Classes   []json.RawMessage `json:"classes,omitempty"`
	// InputColumns is the layout of a row without column names. It is nil if that is Features.
	InputColumns []InputColumn `json:"input_columns,omitempty"`
	// Excluded lists the columns that a tabular model left out automatically.
	Excluded []features.ExcludedColumn `json:"left_out,omitempty"`
	// Rows counts the rows that the model was fitted on.
	Rows    int          `json:"rows"`
	Params  learn.Params `json:"params"`
	Seed    int64        `json:"seed"`
	Preset  string       `json:"preset,omitempty"`
	Metrics SplitMetrics `json:"metrics"`
	Loss    learn.Loss   `json:"loss,omitempty"`
	// Weight names the column of row weights, and Metric the one that min_score refers to. Each is "" unless given.
	Weight string      `json:"weight,omitempty"`
	Metric eval.Metric `json:"metric,omitempty"`
	eval.Decision
	// Split is nil for a forecast, and without validation.
	Split *tabular.Split `json:"split,omitempty"`
	// Importance is measured on the validation rows, if there are any.
	Importance []tabular.Importance `json:"importance,omitempty"`
	// ActualVsPredicted samples a regression's validation rows or, without them, its training rows.
	ActualVsPredicted []eval.ActualVsPredicted `json:"pairs,omitempty"`
	// Candidates lists the algorithms that algorithm=auto compared.
	Candidates []tabular.CandidateScore `json:"contenders,omitempty"`
	// Forecast describes a forecast's series, with their latest values.
	Forecast *forecast.Summary `json:"forecast,omitempty"`
	// Epochs and StopReason describe the fit on all rows.
	Epochs     int              `json:"epochs"`
	StopReason learn.StopReason `json:"stop_reason"`
	Warnings   []string         `json:"warnings"`
}

// SplitMetrics holds a model's in-sample metrics and, if rows were held out, those of the validation fit.
type SplitMetrics struct {
	Train      *eval.Metrics `json:"train"`
	Validation *eval.Metrics `json:"validation"`
	// KnownGroups scores held-out rows of the training entities, where Validation scores new entities.
	KnownGroups *eval.Metrics `json:"validation_known_groups,omitempty"`
}

// Feature describes a column that a model reads.
type Feature struct {
	Name string     `json:"name"`
	Type table.Type `json:"type"`
	// Encoding is the Kind of its features.Encoding. It is empty for a forecast and in format 1.
	Encoding string `json:"encoding,omitempty"`
	// Categories lists the categories that have their own input.
	Categories []string `json:"categories,omitempty"`
	// Min, Mean and Max describe a number, or a time in Unix seconds, in the training rows.
	Min  *float64 `json:"min,omitempty"`
	Mean *float64 `json:"mean,omitempty"`
	Max  *float64 `json:"max,omitempty"`
}

func describeFeatures(encoder *features.Encoder) []Feature {
	described := make([]Feature, len(encoder.Features))
	for i := range described {
		f := &encoder.Features[i]
		described[i] = Feature{Name: f.Field.Name, Type: f.Field.Type, Encoding: f.Encoding.Kind()}
		if f.Categories != nil && !f.IsSupervised() {
			described[i].Categories = f.Categories.Levels
		}
		if f.Field.Type == table.Number || f.Field.Type == table.Time {
			described[i].Min, described[i].Mean, described[i].Max = &f.Range.Min, &f.Range.Mean, &f.Range.Max
		}
	}
	return described
}

// validateReport checks a loaded report against its model, since callers index one by the other.
func (m *Model) validateReport() error {
	r, task, targetCount := m.report, learn.Forecast, 1
	if model, ok := m.taskModel.(*tabular.Model); ok {
		task, targetCount = learn.Regression, len(model.State().Target.Fields)
		if len(model.Labels()) > 0 {
			task = learn.Classification
		}
		if len(r.Classes) != len(model.Labels()) {
			return fmt.Errorf("the report has %d classes, expected %d", len(r.Classes), len(model.Labels()))
		}
	}
	if r.Task != task || len(r.Target) != targetCount || len(r.Features) != len(m.Fields()) {
		return fmt.Errorf("the report has task %.80q, %d targets and %d features, expected %s, %d and %d",
			r.Task, len(r.Target), len(r.Features), task, targetCount, len(m.Fields()))
	}
	return checkMetric(r.Metric, task)
}

// prependWarnings orders warnings by severity, which rises with each stage of training: notes on how
// cells were parsed come last, after rows and columns that were excluded or imputed, and the model's
// quality comes first.
func prependWarnings(earlierStages, stage []string) []string {
	return append(append([]string{}, stage...), earlierStages...)
}
