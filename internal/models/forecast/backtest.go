package forecast

import (
	"context"
	"maps"
	"math"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/timeseries"
)

// A fold is one round of a rolling-origin backtest: networks are fitted on past and forecast from each of the
// later origins.
type fold struct {
	past    timeseries.Panel
	origins []origin
}

// makeFolds divides the later half of a panel into count folds, each with at least minHistory steps before it.
func makeFolds(p timeseries.Panel, c timeseries.Calendar, minHistory, steps, count int) []fold {
	const maxOrigins, minOrigins, forecastsPerFold = 40, 4, 4000
	span := p.Span()
	tested := min(span-minHistory, span/2)
	limit := min(max(forecastsPerFold/steps, minOrigins), maxOrigins*min(len(p), 3))
	count = min(count, tested)
	var folds []fold
	for i := count; i > 0; i-- {
		f := fold{past: p.Truncate(c, tested*i/count)}
		f.origins = findOrigins(p, limit, func(series int) (from, to int) {
			// Errors on a series with too little history would not discriminate between candidates.
			if 4*len(f.past[series].Values) < 3*minHistory {
				return 0, 0
			}
			return len(f.past[series].Values), p[series].LengthBefore(tested*(i-1)/count) - 1
		})
		if len(f.origins) > 0 {
			folds = append(folds, f)
		}
	}
	return folds
}

// A smootherConfig selects a smoother's structure; its rates are fitted to the data.
type smootherConfig struct {
	baseline           baseline
	log                bool
	seasonal, adaptive bool
}

// getPriorWeight favors the baselines that follow a change of level or trend, which a backtest may not contain.
func (c smootherConfig) getPriorWeight() float64 {
	switch {
	case c.baseline == lastValue:
		return 2
	case c.baseline == dampedTrend && !c.log:
		return 1.5
	}
	return 1
}

// smoothedPanel is a panel with a fitted smoother and its states.
type smoothedPanel struct {
	smoother smoother
	panel    timeseries.Panel
	// states holds each series' state at its end, and atOrigins the state at each origin of a fold.
	states, atOrigins []state
}

// smoothPanel fits a smoother to a panel and runs it over each series.
func (t *tuner) smoothPanel(config smootherConfig, p timeseries.Panel) *smoothedPanel {
	const rateSteps = 2000
	f := smoother{Baseline: config.baseline, Unscaled: t.options.Unscaled, Intermittent: t.intermittent}
	if config.log {
		f.LogAbove = p.MinPositive() / 2
	}
	if config.seasonal {
		f.Periods = t.seasons.periods
	}
	parts := make([]decomposition, len(p))
	var recent []decomposition
	for i, s := range p {
		if len(s.Values) > 0 {
			parts[i] = f.decompose(s.Values, nil)
			recent = append(recent, parts[i].tail(max(rateSteps, 4*t.seasons.mainPeriod())))
		}
	}
	f.fitRates(timeseries.SampleEvenly(recent, max(4, len(recent)*rateSteps/p.TotalSteps())), config.adaptive)
	states := make([]state, len(p))
	for i, part := range parts {
		if len(part.values) > 0 {
			states[i] = f.computeFinalState(part)
		}
	}
	return &smoothedPanel{smoother: f, panel: p, states: states}
}

// smoothFolds calls smoothPanel for each fold, and computes the states at its origins.
func (t *tuner) smoothFolds(config smootherConfig) []*smoothedPanel {
	all := make([]*smoothedPanel, len(t.folds))
	for i, fold := range t.folds {
		smoothed := t.smoothPanel(config, fold.past)
		smoothed.atOrigins = smoothed.smoother.computeOriginStates(t.sample, fold.origins, func(series int) (state, int) {
			return smoothed.states[series], len(fold.past[series].Values)
		})
		all[i] = smoothed
	}
	return all
}

// A candidate is a smoother configuration, lags and network params, with their backtest results.
type candidate struct {
	config  smootherConfig
	lags    []int
	learner Learner
	// trial indexes the result of listTrials.
	trial int

	// members holds the candidate as fitted in each fold, and paths its forecasts from all origins.
	members []*member
	paths   [][]float64
	loss    float64
	err     error
}

// listTrials returns the params to compare for a training set of this shape, simplest first.
func listTrials(algorithm learn.Algorithm, shape learn.DatasetShape, userParams learn.Params) []learn.Params {
	if f, ok := algorithm.(learn.Forecasting); ok && !shape.Textbook {
		return f.ListTrials(shape, userParams)
	}
	return []learn.Params{userParams}
}

// fitMember trains a candidate's network on at most limit windows. Only the leading member records a trace.
func (t *tuner) fitMember(ctx context.Context, c *candidate, smoothed *smoothedPanel, leading bool, limit int, observer learn.Observer) (*member, *learn.Result, error) {
	m := &member{Filter: smoothed.smoother, Lags: c.lags}
	userParams := c.learner.Params
	if !leading {
		userParams = maps.Clone(userParams)
		delete(userParams, "trace")
	}
	windows := findWindows(smoothed.panel, m.maxLag(), limit)
	if len(windows) < 2 {
		return nil, nil, fault.New(fault.Unprocessable, "too little history for %d lags; send a longer series or lower lags", m.maxLag())
	}
	trainingSet := m.buildTrainingSet(smoothed.states, windows, learn.TrainingSet{
		Task: learn.Forecast, Seed: t.options.Seed, Textbook: t.options.Textbook, Limits: t.options.Limits, Observer: observer,
	})
	trials := listTrials(c.learner.Algorithm, trainingSet.Shape(), userParams)
	params := trials[min(c.trial, len(trials)-1)]
	if _, err := c.learner.Algorithm.Check(trainingSet.Shape(), params); err != nil {
		return nil, nil, err
	}
	result, err := c.learner.Algorithm.Fit(ctx, trainingSet, params)
	if err != nil {
		return nil, nil, err
	}
	m.network = result.Network
	return m, result, nil
}

// computeMaxBacktestWindows and computeMaxFinalWindows limit a network's training rows, and so its time and memory.
func computeMaxBacktestWindows(lags int) int {
	return min(max(600, 4*lags), computeMaxFinalWindows(lags))
}

func computeMaxFinalWindows(lags int) int { return min(8000, max(100, (1<<24)/lags)) }

// backtest fits a candidate in each fold and scores its forecasts.
func (t *tuner) backtest(ctx context.Context, c *candidate, folds []*smoothedPanel) {
	c.loss = math.Inf(1)
	for _, smoothed := range folds {
		m, _, err := t.fitMember(ctx, c, smoothed, false, computeMaxBacktestWindows(len(c.lags)), learn.Observer{})
		if err != nil {
			c.err = err
			return
		}
		paths, err := m.forecast(ctx, smoothed.atOrigins, t.steps)
		if err != nil {
			c.err = err
			return
		}
		c.members = append(c.members, m)
		c.paths = append(c.paths, paths...)
	}
	if loss := t.computeLoss(c.paths); !math.IsNaN(loss) {
		c.loss = loss
	}
}

// computeLoss returns the weighted geometric mean, over the steps, of the mean absolute scaled error from all
// origins. An arithmetic mean would be dominated by the noisy late steps. Early steps and recent origins get
// higher weights.
func (t *tuner) computeLoss(paths [][]float64) float64 {
	sums, counts := make([]float64, t.steps), make([]float64, t.steps)
	for i, o := range t.origins {
		weight := math.Pow(float64(len(o.past))/float64(len(o.past)+len(o.future)), 1.5)
		for step, actual := range o.future[:min(len(o.future), t.steps)] {
			if timeseries.IsObserved(actual) && t.scales[o.series] > 0 {
				sums[step] += weight * t.computeScaledError(o.series, actual, paths[i][step])
				counts[step] += weight
			}
		}
	}
	const epsilon = 1e-9
	var logs, total float64
	for step, count := range counts {
		if count > 0 {
			weight := count / math.Sqrt(float64(step+1))
			logs, total = logs+weight*math.Log(sums[step]/count+epsilon), total+weight
		}
	}
	return math.Exp(logs / max(total, math.SmallestNonzeroFloat64))
}

// computeScaledError returns a forecast's error in units of its series' mean change: absolute, or squared for
// intermittent demand.
func (t *tuner) computeScaledError(series int, actual, forecast float64) float64 {
	scaled := math.Abs(actual-max(forecast, t.floors[series])) / t.scales[series]
	if t.intermittent {
		return scaled * scaled
	}
	return scaled
}

// estimateIntervals fits the interval model to the ensemble's backtest errors, over a longer horizon than
// tuning used.
func (t *tuner) estimateIntervals(ctx context.Context, e ensemble, minGrowth float64) (intervalModel, error) {
	if len(t.origins) == 0 {
		return newRandomWalkIntervals(), nil
	}
	steps := max(t.steps, min(t.sample.Span()/6, 60))
	paths := make([][][]float64, len(e.candidates))
	for i, c := range e.candidates {
		for fold, m := range c.members {
			extended, err := m.forecast(ctx, t.smoothed[c.config][fold].atOrigins, steps)
			if err != nil {
				return intervalModel{}, err
			}
			paths[i] = append(paths[i], extended...)
		}
	}
	errorsByStep := make([][]float64, steps)
	for i, path := range averagePaths(paths, e.weights) {
		o := t.origins[i]
		volatility := estimateVolatility(o.past, t.seasons.mainPeriod(), t.intermittent)
		for step, actual := range o.future[:min(len(o.future), steps)] {
			if scaledError := math.Abs(actual-max(path[step], t.floors[o.series])) / volatility; scaledError < math.MaxFloat64 {
				errorsByStep[step] = append(errorsByStep[step], scaledError)
			}
		}
	}
	// Backtest errors are biased low by model selection, so inflate the interval by 1.1 / independent origins.
	return fitIntervals(errorsByStep, minGrowth, 1.1/t.countIndependentOrigins()), nil
}

// countIndependentOrigins returns the number of origins whose forecast windows do not overlap.
func (t *tuner) countIndependentOrigins() float64 {
	count, nextIndependent := 0.0, 0
	for i, o := range t.origins {
		if i == 0 || o.series != t.origins[i-1].series || len(o.past) >= nextIndependent || len(o.past) < len(t.origins[i-1].past) {
			count, nextIndependent = count+1, len(o.past)+t.steps
		}
	}
	return max(count, 1)
}
