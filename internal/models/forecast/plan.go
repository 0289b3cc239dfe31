// Package forecast predicts the next values of time series, with networks of any regression algorithm.
//
// An exponential smoother removes the level, trend and seasons of each series (smoother.go), and a network
// predicts each residual from its lags (member.go). A rolling-origin backtest selects a few such members and
// their weights (tuner.go), and its errors give the prediction intervals (interval.go).
package forecast

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
	"github.com/radialine/radialine/internal/timeseries"
)

const (
	// minValues is the minimum length of a training series.
	minValues = 8
	// minExtraValues is the number of values that a series needs beyond its lags, or beyond one season.
	minExtraValues = 4
	// textbookLags is the default number of lags under preset=textbook, which disables tuning.
	textbookLags = 4
)

// Options are the user's training options. A zero number selects the default.
type Options struct {
	// Options describes the table. Prepare sets its MaxGapFill from Limits.
	timeseries.Options
	// A Season of 1 means none.
	Lags, Horizon, Season int
	// Validation is the fraction of the latest steps that is held out for scoring; nil is automatic.
	Validation         *float64
	Unscaled, Textbook bool
	Seed               uint64
	Limits             learn.Limits
}

// A Learner is a candidate algorithm with the user's params.
type Learner struct {
	Algorithm learn.Algorithm
	Params    learn.Params
}

// A Plan is a validated training request.
type Plan struct {
	// Fields lists the key, time and covariate columns, and last the target.
	Fields []table.Field
	// Unused lists the other columns, except those in Options.Ignore.
	Unused []string
	// Values counts the target's values, and Frequency names the step between them.
	Values    int
	Frequency string
	// Validation is the fraction of the steps that will be held out for scoring.
	Validation float64
	Warnings   []string

	options  Options
	learners []Learner
	schema   timeseries.Schema
	calendar timeseries.Calendar
	panel    timeseries.Panel
}

// Prepare reads and validates the series of a table. Training uses the learner with the lowest backtest loss.
func Prepare(ctx context.Context, t *table.Table, o Options, learners []Learner) (*Plan, error) {
	if err := learn.CheckLimit("lags", o.Lags, o.Limits.MaxLags, "--max-lags"); err != nil {
		return nil, err
	}
	if err := learn.CheckLimit("horizon", o.Horizon, o.Limits.MaxHorizon, "--max-horizon"); err != nil {
		return nil, err
	}
	if err := learn.CheckLimit("season", o.Season, max(o.Limits.MaxLags, timeseries.MaxPeriod), "--max-lags"); err != nil {
		return nil, err
	}
	if o.Textbook && len(o.Covariates) > 0 {
		return nil, fault.New(fault.Unprocessable, "preset=textbook forecasts from the target's own past only; leave out features or the preset")
	}
	o.MaxGapFill = o.Limits.MaxGapFill
	data, err := timeseries.Read(ctx, t, o.Options)
	if err != nil {
		return nil, err
	}
	p := &Plan{options: o, learners: learners, schema: data.Schema, calendar: data.Calendar, panel: data.Panel}
	if err := p.checkValues(); err != nil {
		return nil, err
	}
	p.fillDefaults()
	p.Fields, p.Frequency = p.schema.Fields(), p.calendar.String()
	p.Unused = slices.DeleteFunc(t.Names(), func(name string) bool {
		return slices.Contains(o.Ignore, name) || slices.ContainsFunc(p.Fields, func(f table.Field) bool { return f.Name == name })
	})
	p.Validation = float64(max(0, p.countHoldoutSteps())) / float64(p.panel.Span())
	p.Warnings = slices.Concat(data.Warnings, p.collectWarnings())
	return p, cmp.Or(ctx.Err(), p.removeInvalidLearners())
}

// checkValues sets Values, and rejects a panel that is too short or constant.
func (p *Plan) checkValues() error {
	o, target := p.options, p.schema.Target.Name
	maxObserved := 0
	for _, s := range p.panel {
		observed := s.CountObserved()
		maxObserved, p.Values = max(maxObserved, observed), p.Values+observed
	}
	for _, requirement := range []struct {
		values       int
		reason, hint string
	}{
		{minValues, "a forecast", ""},
		{o.Lags + minExtraValues, fmt.Sprint("lags=", o.Lags), " or lower lags"},
		{o.Season + minExtraValues, fmt.Sprint("season=", o.Season), " or leave season out"},
	} {
		if maxObserved < requirement.values {
			return fault.New(fault.Unprocessable, "too little history: %s needs at least %d values of %.80q in one series, and there are %d; send a longer series%s",
				requirement.reason, requirement.values, target, maxObserved, requirement.hint)
		}
	}
	if low, high := p.panel.ValueRange(); low == high {
		return fault.New(fault.Unprocessable, "the target %.80q is constant: every value is %g, so there is nothing to learn", target, low)
	}
	return nil
}

func (p *Plan) fillDefaults() {
	o := &p.options
	if o.Horizon == 0 {
		o.Horizon = max(1, min(p.calendar.DefaultHorizon(), p.panel.Span()/3, o.Limits.MaxHorizon))
	}
	if o.Textbook && o.Lags == 0 {
		o.Lags = min(textbookLags, o.Limits.MaxLags)
	}
}

// collectWarnings reports unused columns and insufficient history.
func (p *Plan) collectWarnings() (warnings []string) {
	if len(p.Unused) > 0 {
		warnings = append(warnings, "these columns were left out: "+fault.QuoteTruncated(p.Unused)+"; to use those whose future values are known, name them in features= and send those values to /forecast")
	}
	if len(p.Unused) > 0 && p.schema.Time == nil {
		warnings = append(warnings, "the rows were taken as evenly spaced and oldest first; if a column holds their times, name it with time=")
	}
	if span := p.panel.Span(); p.options.Horizon > span/3 {
		warnings = append(warnings, fmt.Sprintf("%d steps of history are too few to test a horizon of %d; intervals far ahead are extrapolated", span, p.options.Horizon))
	}
	var short []string
	for _, s := range p.panel {
		if len(s.Values) < max(minValues, p.options.Lags) {
			short = append(short, s.Key)
		}
	}
	if len(short) > 0 {
		warnings = append(warnings, "these series have very little history, so their forecasts and intervals are rough: "+fault.QuoteTruncated(short))
	}
	return warnings
}
