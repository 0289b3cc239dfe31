package forecast

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/timeseries"
)

// A tuner selects an ensemble for one panel by rolling-origin backtest.
type tuner struct {
	options  Options
	observer learn.Observer
	seasons  seasonality
	// intermittent selects squared error and smoothers without trend.
	intermittent bool
	// sample is the part of the panel that is backtested; steps is the backtest horizon.
	sample timeseries.Panel
	steps  int
	folds  []fold
	// origins concatenates those of all folds. scales and floors hold each series' mean absolute change and
	// lower bound.
	origins        []origin
	scales, floors []float64
	// maxLag is the largest lag for which every fold has enough values.
	maxLag   int
	smoothed map[smootherConfig][]*smoothedPanel
}

func newTuner(p timeseries.Panel, c timeseries.Calendar, o Options, intermittent bool, observer learn.Observer) *tuner {
	t := &tuner{options: o, intermittent: intermittent, observer: observer, smoothed: map[smootherConfig][]*smoothedPanel{}}
	t.seasons = detectSeasons(p.Sample(max(4*timeseries.MaxPeriod, 4*o.Season)), c, o.Season)
	t.sample = p.Sample(o.limitBacktestSteps(t.seasons.extendToCover(o.computeMinBacktestSteps())))
	t.steps = max(1, min(o.Horizon, t.sample.Span()/3))
	minHistory := max(minValues-2, o.Lags+minExtraValues)
	// A fold with under two periods of history would be biased against seasonal adjustment.
	minHistory = max(minHistory, min(2*t.seasons.mainPeriod(), t.sample.Span()-t.seasons.mainPeriod()/2))
	folds := 3
	if o.Lags > expensiveLagCount {
		folds = 1
	}
	t.folds = makeFolds(t.sample, c, minHistory, t.steps, folds)
	for _, f := range t.folds {
		t.origins = append(t.origins, f.origins...)
	}
	for _, s := range t.sample {
		t.scales = append(t.scales, timeseries.ComputeMeanChange(timeseries.FillGaps(s.Values, 1), 1))
		t.floors = append(t.floors, s.LowerBound())
	}
	earliest := t.sample
	if len(t.folds) > 0 {
		earliest = t.folds[0].past
	}
	t.maxLag = max(1, min(earliest.MaxLength()/3, o.Limits.MaxLags))
	return t
}

// maxMembers limits the networks in one ensemble.
const maxMembers = 8

// An ensemble is candidates of one algorithm, best first, with weights that sum to 1.
type ensemble struct {
	candidates []*candidate
	weights    []float64
	// paths holds the weighted mean of the forecasts from each origin, and loss its backtest loss.
	paths [][]float64
	loss  float64
}

// selectEnsemble returns the ensemble of the learner with the lowest loss.
func (t *tuner) selectEnsemble(ctx context.Context, learners []Learner) (ensemble, error) {
	var best ensemble
	var firstErr error
	for _, learner := range learners {
		tried, err := t.searchCandidates(ctx, learner)
		if err != nil {
			return best, err
		}
		if tried[0].err != nil {
			firstErr = cmp.Or(firstErr, tried[0].err)
		} else if e := t.buildEnsemble(tried); best.candidates == nil || e.loss < best.loss {
			best = e
		}
	}
	if best.candidates == nil {
		return best, firstErr
	}
	return best, nil
}

// searchCandidates backtests every smoother configuration with the simplest network, then the best ones with
// other lags and larger networks. It returns all candidates, best first.
func (t *tuner) searchCandidates(ctx context.Context, learner Learner) ([]*candidate, error) {
	configs := t.listSmootherConfigs()
	if err := t.smoothAll(ctx, configs); err != nil {
		return nil, err
	}
	var tried []*candidate
	for _, r := range configs {
		tried = append(tried, &candidate{config: r, lags: t.selectInitialLags(r), learner: learner})
	}
	if len(learner.Params) > 0 && t.countTrials(tried[0]) == 1 && len(configs) > shortlistSize {
		return t.searchByProxy(ctx, learner)
	}
	if err := t.backtestAll(ctx, tried); err != nil {
		return nil, err
	}
	next := t.listVariations(tried)
	for latest := 1; len(next) > 0; latest++ {
		if err := t.backtestAll(ctx, next); err != nil {
			return nil, err
		}
		tried = append(tried, next...)
		slices.SortStableFunc(tried, compareLoss)
		next = t.listNextTrial(tried, latest)
	}
	return tried, nil
}

// searchByProxy handles user params that may make every fit slow. It searches with the default params, then
// backtests only the best few configurations with the user's.
func (t *tuner) searchByProxy(ctx context.Context, learner Learner) ([]*candidate, error) {
	proxies, err := t.searchCandidates(ctx, Learner{Algorithm: learner.Algorithm})
	if err != nil {
		return nil, err
	}
	var tried []*candidate
	for _, c := range proxies {
		taken := slices.ContainsFunc(tried, func(other *candidate) bool { return other.config == c.config })
		if !taken && (len(tried) < shortlistSize || c.config == smootherConfig{baseline: meanLevel}) {
			tried = append(tried, &candidate{config: c.config, lags: c.lags, learner: learner})
		}
	}
	return tried, t.backtestAll(ctx, tried)
}

func compareLoss(a, b *candidate) int { return cmp.Compare(a.loss, b.loss) }

func (t *tuner) smoothAll(ctx context.Context, configs []smootherConfig) error {
	if len(t.smoothed) > 0 {
		return nil
	}
	results := make([][]*smoothedPanel, len(configs))
	err := parallel.For(ctx, len(configs), func(i int) { results[i] = t.smoothFolds(configs[i]) })
	for i, r := range configs {
		t.smoothed[r] = results[i]
	}
	return err
}

// backtestAll scores the candidates, reports each as an epoch, and sorts them.
func (t *tuner) backtestAll(ctx context.Context, candidates []*candidate) error {
	err := parallel.For(ctx, len(candidates), func(i int) { t.backtest(ctx, candidates[i], t.smoothed[candidates[i].config]) })
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	for _, c := range candidates {
		if len(t.folds) > 0 && !math.IsInf(c.loss, 0) {
			t.observer.ReportEpoch(learn.Epoch{Phase: "backtest", Loss: c.loss})
		}
	}
	slices.SortStableFunc(candidates, compareLoss)
	return nil
}

// buildEnsemble weights the best candidate of each of the best configurations by
// prior · (best loss / loss)^sharpness. Fewer independent origins give a lower sharpness and more equal weights,
// which reduces selection variance.
func (t *tuner) buildEnsemble(sorted []*candidate) ensemble {
	// A member below minWeight costs as much to train as any other, and barely changes the forecast.
	const minWeight = 0.1
	sharpness := 0.6 * math.Pow(t.countIndependentOrigins(), 0.9)
	var e ensemble
	var paths [][][]float64
	for _, c := range sorted {
		weight := 1.0
		if c.loss > sorted[0].loss {
			weight = math.Pow(sorted[0].loss/c.loss, sharpness)
		}
		if len(e.candidates) == maxMembers || weight < minWeight || c.err != nil {
			break
		}
		weight *= c.config.getPriorWeight()

		// Equal losses mean that two configurations gave the same smoother.
		if !slices.ContainsFunc(e.candidates, func(taken *candidate) bool { return taken.config == c.config || taken.loss == c.loss }) {
			e.candidates = append(e.candidates, c)
			e.weights = append(e.weights, weight)
			paths = append(paths, c.paths)
		}
	}
	floats.Scale(1/floats.Sum(e.weights), e.weights)
	e.paths = averagePaths(paths, e.weights)
	e.loss = t.computeLoss(e.paths)
	return e
}
