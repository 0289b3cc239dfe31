package api

import (
	"encoding/json"
	"fmt"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/forecast"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
)

// The functions in this file build the responses for keys without the scope train. Each copies an
// allow-list of fields, so that a new field stays hidden until it is listed here. No text from training
// is copied, because a warning, an error or a reason may quote a cell.

const restrictedHint = "a key with the scope train can read the details"

// restrictedChange is a promotion.Change without its values.
type restrictedChange struct {
	Kind    string  `json:"kind"`
	Column  *string `json:"column"`
	Blocked bool    `json:"blocked"`
}

func restrictJob(job *jobResponse) *jobResponse {
	var params learn.Params
	_ = json.Unmarshal(job.Params, &params) // An unfinished job has no params.
	restricted := &jobResponse{
		ID: job.ID, State: job.State, Model: job.Model, Version: job.Version, Promoted: job.Promoted,
		Algorithm: job.Algorithm, Task: job.Task, StopReason: job.StopReason, Metrics: restrictMetrics(job.Metrics), Split: job.Split,
		Warnings: restrictWarnings(job.Warnings),
		Progress: job.Progress, Epochs: job.Epochs, Timings: job.Timings, Dataset: job.Dataset, Recoveries: job.Recoveries, Restarts: job.Restarts,
		CreatedAt: job.CreatedAt, StartedAt: job.StartedAt, FinishedAt: job.FinishedAt,
	}
	if params != nil {
		restricted.Params, _ = json.Marshal(restrictParams(params)) // Decoded JSON always encodes.
	}
	var changes []restrictedChange
	if json.Unmarshal(job.Changes, &changes) == nil && changes != nil {
		restricted.Changes, _ = json.Marshal(changes)
	}
	if job.NotPromotedReason != "" {
		restricted.NotPromotedReason = "the version was not promoted; " + restrictedHint
	}
	if job.Error != nil {
		restricted.Error = new("the job failed; " + restrictedHint)
	}
	return restricted
}

// restrictMetrics removes the metrics per class, because a job does not otherwise show its labels.
func restrictMetrics(encoded json.RawMessage) json.RawMessage {
	var splits map[string]map[string]json.RawMessage
	if json.Unmarshal(encoded, &splits) != nil {
		return nil // An unfinished job has no metrics.
	}
	for _, metrics := range splits {
		delete(metrics, "per_class")
	}
	restricted, _ := json.Marshal(splits) // Decoded JSON always encodes.
	return restricted
}

func restrictReport(report *models.Report) *models.Report {
	restricted := &models.Report{
		Algorithm: report.Algorithm, Task: report.Task, Target: report.Target, Classes: report.Classes, Rows: report.Rows,
		Params: restrictParams(report.Params), Seed: report.Seed, Preset: report.Preset, Metrics: report.Metrics, Loss: report.Loss, Split: report.Split,
		Weight: report.Weight, Metric: report.Metric, Decision: report.Decision,
		InputColumns: report.InputColumns, Epochs: report.Epochs, StopReason: report.StopReason,
		Warnings: restrictWarnings(report.Warnings),
	}
	for _, feature := range report.Features {
		restricted.Features = append(restricted.Features, restrictFeature(feature))
	}
	for _, item := range report.Importance {
		restricted.Importance = append(restricted.Importance, tabular.Importance{Name: item.Name, Importance: item.Importance, Shared: item.Shared})
	}
	if summary := report.Forecast; summary != nil {
		restricted.Forecast = &forecast.Summary{
			Time: summary.Time, Series: summary.Series, Frequency: summary.Frequency, Horizon: summary.Horizon,
			MinHistory: summary.MinHistory, SeriesCount: summary.SeriesCount, Covariates: summary.Covariates, History: []forecast.SeriesTail{},
		}
	}
	return restricted
}

func restrictFeature(feature models.Feature) models.Feature {
	restricted := models.Feature{Name: feature.Name, Type: feature.Type, Encoding: feature.Encoding}
	if feature.Min != nil && feature.Mean != nil && feature.Max != nil {
		rounded := features.Range{Min: *feature.Min, Mean: *feature.Mean, Max: *feature.Max}.Round()
		restricted.Min, restricted.Mean, restricted.Max = &rounded.Min, &rounded.Mean, &rounded.Max
	}
	return restricted
}

// restrictParams keeps the scalars. A list, such as initial weights, may hold training rows.
func restrictParams(params learn.Params) learn.Params {
	restricted := learn.Params{}
	for name, value := range params {
		switch value.(type) {
		case bool, float64, json.Number, string:
			restricted[name] = value
		}
	}
	return restricted
}

func restrictWarnings(warnings []string) []string {
	if len(warnings) == 0 {
		return []string{}
	}
	return []string{fmt.Sprintf("training gave %s; %s", features.FormatCount(len(warnings), "warning"), restrictedHint)}
}
