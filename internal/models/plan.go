package models

import (
	"context"
	"encoding/json"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/forecast"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

// Plan is a training request that has passed every check that needs no training. Its exported
// fields are the response to a dry run.
type Plan struct {
	Task      learn.Task `json:"task"`
	Algorithm string     `json:"algorithm"`
	Target    Names      `json:"target"`
	// Rows counts the rows that have a target.
	Rows     int                       `json:"rows"`
	Features []Feature                 `json:"features"`
	Excluded []features.ExcludedColumn `json:"left_out"`
	Classes  []json.RawMessage         `json:"classes,omitempty"`
	// Inputs is the width of an encoded row.
	Inputs int `json:"inputs"`
	// Frequency is the step between a forecast's values.
	Frequency string `json:"frequency,omitempty"`
	// Validation is the fraction of the rows to hold out.
	Validation float64 `json:"validation"`
	// Split is nil for a forecast, and without validation.
	Split *tabular.Split `json:"split,omitempty"`
	// Warnings is ordered as in prependWarnings.
	Warnings []string `json:"warnings"`
	// Memory estimates the bytes that training needs in addition to the table.
	Memory int64 `json:"memory_bytes"`

	options Options
	limits  learn.Limits
	from    *Model
	table   *table.Table
	// liveColumns and liveExcluded are nil unless a live version has the same targets.
	liveColumns  []InputColumn
	liveExcluded []string

	// Either forecast is set, or tabular and candidates are.
	forecast   *forecast.Plan
	tabular    *tabular.Plan
	candidates []tabular.Candidate
}

// NewPlan infers the task, selects the columns and validates the params. It reads the table about
// twice and does not copy it.
func NewPlan(ctx context.Context, t *table.Table, o Options, prior Prior, limits learn.Limits) (*Plan, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	if t.Rows == 0 {
		return nil, fault.New(fault.Unprocessable, "the table has no rows to train on")
	}
	p := &Plan{
		Task: resolveTask(o, prior), Excluded: []features.ExcludedColumn{}, Warnings: append([]string{}, t.Warnings...),
		options: o, limits: limits, from: prior.From, table: t,
	}
	if HaveSameNames(prior.Targets, o.Target) {
		p.liveColumns, p.liveExcluded = prior.Columns, prior.Excluded
	}
	if p.Task == learn.Forecast && o.hasTabularOptions() {
		return nil, fault.New(fault.Invalid, "group, order_by, split, loss, text, weight, positive and threshold are not options of a forecast; leave them out, or send task=regression")
	}
	var err error
	if p.Task == learn.Forecast {
		err = p.prepareForecast(ctx, t)
	} else {
		err = p.prepareTabular(ctx, t)
	}
	if err == nil {
		err = checkMetric(o.Metric, p.Task)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// resolveTask returns the task that the request or an earlier version determines, or "" to infer it.
func resolveTask(o Options, prior Prior) learn.Task {
	switch {
	case o.Task != "":
		return o.Task
	case o.hasForecastOptions():
		return learn.Forecast
	case prior.From != nil:
		return prior.From.report.Task
	case prior.Targets == nil || HaveSameNames(prior.Targets, o.Target):
		return prior.Task
	}
	return ""
}

// Train trains the model. The trace is nil unless the params request it.
func (p *Plan) Train(ctx context.Context, observer learn.Observer) (*Model, *learn.Trace, error) {
	train := p.trainTabular
	if p.forecast != nil {
		train = p.trainForecast
	}
	model, trace, err := train(ctx, observer)
	if err == nil {
		model.report.Metric = p.options.Metric
	}
	return model, trace, err
}
