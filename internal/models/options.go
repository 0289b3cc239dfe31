package models

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/option"
	"github.com/radialine/radialine/internal/table"
)

// Textbook is the preset that applies the rules as printed.
const Textbook = "textbook"

// Options is a training request, under the API's names. A zero field is unset.
type Options struct {
	Target      Names          `json:"target,omitempty"`
	Algorithm   string         `json:"algorithm,omitempty"`
	Task        learn.Task     `json:"task,omitempty"`
	Features    Names          `json:"features,omitempty"`
	Ignore      Names          `json:"ignore,omitempty"`
	Categorical Names          `json:"categorical,omitempty"`
	Text        Names          `json:"text,omitempty"`
	Group       string         `json:"group,omitempty"`
	OrderBy     string         `json:"order_by,omitempty"`
	Split       string         `json:"split,omitempty"`
	Loss        learn.Loss     `json:"loss,omitempty"`
	Weight      string         `json:"weight,omitempty"`
	Positive    string         `json:"positive,omitempty"`
	Threshold   string         `json:"threshold,omitempty"`
	Metric      eval.Metric    `json:"metric,omitempty"`
	Scale       *bool          `json:"scale,omitempty"`
	Validation  *float64       `json:"validation,omitempty"`
	Seed        int64          `json:"seed,omitempty"`
	Preset      string         `json:"preset,omitempty"`
	Params      map[string]any `json:"params,omitempty"`

	Time      Names  `json:"time,omitempty"`
	Lags      *int   `json:"lags,omitempty"`
	Horizon   *int   `json:"horizon,omitempty"`
	Season    *int   `json:"season,omitempty"`
	Series    Names  `json:"series,omitempty"`
	Gaps      string `json:"gaps,omitempty"`
	Aggregate string `json:"aggregate,omitempty"`
	Frequency string `json:"frequency,omitempty"`
}

// Prior is the state of earlier versions that affects a training request.
type Prior struct {
	// Task and Targets are those of the live version, if there is one. The task carries over
	// unless the targets are known and differ.
	Task    learn.Task
	Targets []string
	// Columns holds the live version's input columns, whose order the new version keeps.
	Columns []InputColumn
	// Excluded is the live version's Signature.Excluded.
	Excluded []string
	// From is the model to warm-start from, or nil.
	From *Model
}

// Check validates the options that do not depend on the table.
func (o Options) Check() error {
	switch {
	case len(o.Target) == 0:
		return fault.New(fault.Invalid, "the option target is required: it names the column to predict")
	case o.Task != "" && o.Task != learn.Classification && o.Task != learn.Regression && o.Task != learn.Forecast:
		return fault.New(fault.Invalid, "task must be classification, regression or forecast, not %.80q", o.Task)
	case o.Task != "" && o.Task != learn.Forecast && o.hasForecastOptions():
		return fault.New(fault.Invalid, "time, lags, horizon, season, series, gaps, aggregate and frequency are options of a forecast; leave them out, or leave out task=%s", o.Task)
	case o.Preset != "" && o.Preset != Textbook:
		return fault.New(fault.Invalid, "preset must be %s, not %.80q", Textbook, o.Preset)
	case o.Validation != nil && !(*o.Validation >= 0 && *o.Validation < 1):
		return fault.New(fault.Invalid, "validation is the fraction of rows to hold out, from 0 to under 1, not %g", *o.Validation)
	case o.Split != "" && o.Split != "auto" && o.Split != string(tabular.RandomSplit):
		return fault.New(fault.Invalid, "split must be auto or random, not %.80q; to choose a column, use group or order_by", o.Split)
	case !slices.Contains([]learn.Loss{"", learn.SquaredLoss, learn.AbsoluteLoss, learn.HuberLoss, learn.PoissonLoss}, o.Loss):
		return fault.New(fault.Invalid, "loss must be squared, absolute, huber or poisson, not %.80q", o.Loss)
	}
	if err := cmp.Or(o.checkDecision(), o.checkForecast()); err != nil {
		return err
	}
	return o.checkParams()
}

// automaticThreshold is the value of the option threshold that selects one.
const automaticThreshold = "auto"

// parseThreshold returns nil unless the option threshold is a probability.
func (o Options) parseThreshold() *float64 {
	threshold, ok := option.ParseFloat(o.Threshold)
	if !ok || threshold < 0 || threshold > 1 {
		return nil
	}
	return &threshold
}

func (o Options) checkDecision() error {
	if o.Threshold != "" && o.Threshold != automaticThreshold && o.parseThreshold() == nil {
		return fault.New(fault.Invalid, "threshold must be auto or a probability from 0 to 1, not %.80q", o.Threshold)
	}
	metrics := slices.Concat(eval.ListMetrics(learn.Classification), eval.ListMetrics(learn.Forecast))
	if o.Metric != "" && !slices.Contains(metrics, o.Metric) {
		return fault.New(fault.Invalid, "metric must be one of %v, not %.80q", metrics, o.Metric)
	}
	return nil
}

// checkMetric accepts "", and the metrics of task.
func checkMetric(metric eval.Metric, task learn.Task) error {
	if metric != "" && !slices.Contains(eval.ListMetrics(task), metric) {
		return fault.New(fault.Unprocessable, "metric must be one of %v for a %s, not %.80q", eval.ListMetrics(task), task, metric)
	}
	return nil
}

func (o Options) checkParams() error {
	_, err := parseCandidates(o.Algorithm, o.Params)
	if err == nil || o.Algorithm != "" {
		return err
	}
	// Without an algorithm name, the params may belong to a warm-start model, which only NewPlan has.
	for _, description := range Algorithms() {
		if _, parseErr := learn.ParseParams(description.Params, o.Params); description.SupportsWarmStart && parseErr == nil {
			return nil
		}
	}
	return err
}

func (o Options) hasTabularOptions() bool {
	return o.Group != "" || o.OrderBy != "" || o.Split != "" || o.Loss != "" || len(o.Text) > 0 || o.Weight+o.Positive+o.Threshold != ""
}

func (o Options) hasForecastOptions() bool {
	return len(o.Time)+len(o.Series) > 0 || o.Gaps+o.Aggregate+o.Frequency != "" || o.Lags != nil || o.Horizon != nil || o.Season != nil
}

// Names is a list of column names. In JSON, a list of one is a plain string.
type Names []string

// MarshalJSON writes a string or a list.
func (n Names) MarshalJSON() ([]byte, error) {
	if len(n) == 1 {
		return json.Marshal(n[0])
	}
	return json.Marshal([]string(n))
}

// UnmarshalJSON reads a string or a list.
func (n *Names) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(n))
	}
	*n = Names{""}
	return json.Unmarshal(data, &(*n)[0])
}

// HaveSameNames reports whether two lists name the same columns in the same order.
func HaveSameNames(a, b []string) bool {
	return table.FoldKey(strings.Join(a, ",")) == table.FoldKey(strings.Join(b, ","))
}
