package forecast

import (
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/timeseries"
)

const (
	// maxTrainingSteps limits the values used for fitting. It bounds training time; older values add little
	// accuracy.
	maxTrainingSteps = 20_000
	// maxCleanedSteps covers the most that a group learns from: five of the longest detected period.
	maxCleanedSteps = 5 * timeseries.MaxPeriod
	// minStoredValues is the minimum number of each series' latest values that a forecaster stores.
	minStoredValues = 400
)

// Result is a trained forecaster with its scores and warnings.
type Result struct {
	Forecaster *Forecaster
	// Leading is the fit of the member with the lowest backtest loss. Its Params include lags, season and
	// horizon.
	Leading *learn.Result
	// Train holds in-sample scores. Validation scores the whole procedure, tuning included, on held-out
	// values. Either may be nil.
	Train, Validation *Scores
	Warnings          []string
}

// Train validates the procedure on the end of the panel, then tunes and fits on all of it.
func (p *Plan) Train(ctx context.Context, observer learn.Observer) (*Result, error) {
	observer.ReportProgress("validation", 0)
	p, incomplete, err := p.dropIncompleteEnds(ctx)
	if err != nil {
		return nil, err
	}
	validation, err := p.validate(ctx)
	if err != nil {
		return nil, err
	}
	observer.ReportProgress("backtest", 0.45)
	result, err := p.build(ctx, p.panel, observer)
	if err != nil {
		return nil, err
	}
	result.Validation = validation
	if validation == nil && !p.skipsValidation() {
		result.Warnings = append(result.Warnings, "the series is too short to score on unseen values, so there is no validation score")
	}
	f := result.Forecaster
	var incompleteKeys []string
	for _, i := range incomplete {
		f.Series[i].IncompleteEnd = true
		incompleteKeys = append(incompleteKeys, f.Series[i].Recent.Key)
	}
	result.Warnings = append(result.Warnings, describeIncompleteEnds(f.Layout, incompleteKeys)...)
	var cursors []cursor
	for _, s := range p.panel.Sample(f.Groups[0].seasons().extendToCover(2000)) {
		cursors = append(cursors, f.restartStates(f.newCursor(s, f.countWarmUpSteps(s))))
	}
	result.Train, err = f.computeScores(ctx, cursors)
	return result, err
}

func (p *Plan) skipsValidation() bool {
	if fraction := p.options.Validation; fraction != nil {
		return *fraction == 0
	}
	return p.options.Textbook
}

// countHoldoutSteps returns the number of latest steps that validation excludes from tuning and fitting.
func (p *Plan) countHoldoutSteps() int {
	const minTotalSteps, longest = 16, 5000
	o, span := p.options, p.panel.Span()
	available := span - max(minValues, o.Lags+minExtraValues, o.Season+minExtraValues)
	switch {
	case p.skipsValidation():
		return 0
	case o.Validation != nil:
		return min(int(math.Ceil(*o.Validation*float64(span))), available)
	case p.panel.TotalSteps() < minTotalSteps:
		return 0
	default:
		return min(max(min(span/5, longest), min(2*o.Horizon, span/3)), available)
	}
}

// validate returns nil if no steps can be held out.
func (p *Plan) validate(ctx context.Context) (*Scores, error) {
	f, cursors, err := p.buildHoldout(ctx)
	if f == nil {
		return nil, err
	}
	return f.computeScores(ctx, cursors)
}

// buildHoldout builds a forecaster on the panel without its holdout steps. The cursors stand at the start of
// those steps.
func (p *Plan) buildHoldout(ctx context.Context) (*Forecaster, []cursor, error) {
	holdoutSteps := p.countHoldoutSteps()
	if holdoutSteps <= 0 {
		return nil, nil, nil
	}
	var past, complete timeseries.Panel
	sample := p.panel.Sample(maxScoredSteps + holdoutSteps)
	for i, s := range sample.Truncate(p.calendar, holdoutSteps) {
		if len(s.Values) > 0 {
			past = append(past, s)
			complete = append(complete, sample[i])
		}
	}
	if len(findWindows(past, max(p.options.Lags, 1), minExtraValues)) < minExtraValues {
		return nil, nil, nil
	}
	result, err := p.build(ctx, past, learn.Observer{})
	if err != nil {
		return nil, nil, err
	}
	f, cursors := result.Forecaster, make([]cursor, len(past))
	for i, stored := range f.Series {
		cursors[i] = f.newCursor(complete[i], len(past[i].Values))
		cursors[i].states = stored.States
	}
	return f, cursors, nil
}

// dropIncompleteEnds returns the plan without the last value of each series that ends in an incomplete period,
// and the indexes of those series.
func (p *Plan) dropIncompleteEnds(ctx context.Context) (*Plan, []int, error) {
	if p.options.Textbook {
		return p, nil, nil
	}
	period := p.detectSeasons(p.panel).mainPeriod()
	var indexes []int
	for i, s := range p.panel {
		if hasIncompleteEnd(s.Values, period) {
			indexes = append(indexes, i)
		}
	}
	if indexes == nil {
		return p, nil, nil
	}
	// A holiday or a covariate may explain the value.
	f := p.newForecaster(p.panel)
	effects, err := p.fitEffects(ctx, p.panel)
	if err != nil {
		return nil, nil, err
	}
	f.Effects = effects.model
	indexes = slices.DeleteFunc(indexes, func(i int) bool { return !hasIncompleteEnd(f.removeEffects(p.panel[i], effects.bySeries[i]), period) })
	trimmed := *p
	trimmed.panel = slices.Clone(p.panel)
	for _, i := range indexes {
		trimmed.panel[i] = p.panel[i].DropLast(p.calendar)
	}
	return &trimmed, indexes, nil
}
