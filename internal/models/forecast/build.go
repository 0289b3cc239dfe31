package forecast

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/timeseries"
)

// build tunes and fits a forecaster on the given panel only.
func (p *Plan) build(ctx context.Context, raw timeseries.Panel, observer learn.Observer) (*Result, error) {
	f := p.newForecaster(raw)
	effects, err := p.fitEffects(ctx, raw)
	if err != nil {
		return nil, err
	}
	f.Effects, f.RawPeriod = effects.model, effects.rawPeriod
	intermittent, mostlyIntermittent := p.classifyIntermittent(raw)
	cleaned := slices.Clone(raw)
	err = parallel.For(ctx, len(raw), func(i int) {
		f.Series[i].Effects = effects.bySeries[i]
		cleaned[i] = raw[i].Tail(max(maxCleanedSteps, 5*p.options.Season, 4*p.options.Lags, 3*p.options.Horizon))
		cleaned[i].Values, _ = f.removeBreaks(f.removeEffects(cleaned[i], effects.bySeries[i]), intermittent[i])
	})
	if err != nil {
		return nil, err
	}
	general, err := p.buildGroup(ctx, cleaned, mostlyIntermittent, p.learners, observer)
	if err != nil {
		return nil, err
	}
	f.Family = general.learner.Algorithm.Describe().Name
	groups, err := p.buildClusters(ctx, f, general, cleaned, intermittent)
	if err != nil {
		return nil, err
	}
	if p.allowsDirectNetwork(general.learner) {
		if err := f.addDirectNetworks(ctx, cleaned, intermittent, groups, p.computeMaxDirectWindows()); err != nil {
			return nil, err
		}
	}
	for _, g := range groups {
		floats.Scale(effects.optimism, g.Band.Typical)
	}
	err = parallel.For(ctx, len(raw), func(i int) { f.storeSeries(&f.Series[i], raw[i], cleaned[i]) })
	f.indexSeries()
	return newResult(f, *general.leading, raw.MaxLength()), err
}

func (p *Plan) newForecaster(panel timeseries.Panel) *Forecaster {
	return &Forecaster{
		Layout: p.schema, Calendar: p.calendar, Horizon: p.options.Horizon, GapFill: p.options.Limits.MaxGapFill,
		Robust: !p.options.Textbook, Series: make([]storedSeries, len(panel)),
	}
}

func (p *Plan) detectSeasons(panel timeseries.Panel) seasonality {
	return detectSeasons(panel.Sample(max(4*timeseries.MaxPeriod, 4*p.options.Season)), p.calendar, p.options.Season)
}

// classifyIntermittent returns isIntermittent for each series, and whether it holds for most.
func (p *Plan) classifyIntermittent(panel timeseries.Panel) (bySeries []bool, majority bool) {
	bySeries = make([]bool, len(panel))
	getPeriod := sync.OnceValue(func() int { return p.detectSeasons(panel).mainPeriod() })
	count := 0
	for i, s := range panel {
		if !p.options.Textbook && slices.Contains(s.Values, 0) && isIntermittent(s.Values, getPeriod()) {
			bySeries[i] = true
			count++
		}
	}
	return bySeries, 2*count > len(panel)
}

// allowsDirectNetwork reports whether the user left the networks to tuning, and tuning selected an RBF network.
func (p *Plan) allowsDirectNetwork(learner Learner) bool {
	o := p.options
	return learner.Algorithm.Describe().Name == "rbf" && len(learner.Params) == 0 && o.Lags == 0 && !o.Textbook && !o.Unscaled
}

// buildClusters builds a group for each cluster of series, sets f.Groups, and returns all groups.
func (p *Plan) buildClusters(ctx context.Context, f *Forecaster, general groupFit, all timeseries.Panel, intermittent []bool) ([]groupFit, error) {
	clusters := clusterSeries(all, intermittent, general.seasons().mainPeriod(), p.options.Lags)
	groups := append([]groupFit{general}, make([]groupFit, len(clusters))...)
	err := parallel.TryFor(ctx, len(clusters), func(i int) (err error) {
		cluster, selected := clusters[i], all.Select(clusters[i])
		groups[i+1], err = p.buildGroup(ctx, selected, intermittent[cluster[0]], []Learner{general.learner}, learn.Observer{})
		groups[i+1].endOffset = all[cluster[0]].EndOffset() - selected[0].EndOffset()
		for _, series := range cluster {
			f.Series[series].Group = i + 1
		}
		return err
	})
	for _, g := range groups {
		f.Groups = append(f.Groups, g.group)
	}
	return groups, err
}

func newResult(f *Forecaster, leading learn.Result, maxLength int) *Result {
	general := f.Groups[0]
	leading.Params = learn.Params{"lags": f.maxLag(), "season": f.getRawPeriod(general), "horizon": f.Horizon}.WithDefaults(leading.Params)
	result := &Result{Forecaster: f, Leading: &leading, Warnings: slices.Clone(leading.Warnings)}
	if maxLength > general.Remembered {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the model learned from the latest %d of the series' %d steps", general.Remembered, maxLength))
	}
	return result
}

// groupFit is a group with its selected learner, the fit of its leading member, and its backtest.
type groupFit struct {
	*group
	learner Learner
	leading *learn.Result
	tuner   *tuner
	// paths holds the ensemble's forecasts from the tuner's origins.
	paths [][]float64
	// endOffset is the number of steps by which the group's series end before the latest of all series.
	endOffset int
}

func (p *Plan) buildGroup(ctx context.Context, all timeseries.Panel, intermittent bool, learners []Learner, observer learn.Observer) (groupFit, error) {
	t := newTuner(all, p.calendar, p.options, intermittent, observer)
	e, err := t.selectEnsemble(ctx, learners)
	if err != nil {
		return groupFit{}, err
	}
	g := groupFit{learner: e.candidates[0].learner, paths: e.paths, group: &group{
		Intermittent: intermittent,
		Periods:      t.seasons.periods, Members: make([]*member, len(e.candidates)), Remembered: t.seasons.extendToCover(max(maxTrainingSteps, 4*p.options.Lags)),
	}}
	observer.ReportProgress("fit", 0.8)
	training := all.Sample(g.Remembered)
	err = parallel.TryFor(ctx, len(g.Members), func(i int) error {
		c, history := e.candidates[i], learn.Observer{}
		if i == 0 {
			history.OnEpoch = observer.OnEpoch
		}
		m, fit, err := t.fitMember(ctx, c, t.smoothPanel(c.config, training), i == 0, computeMaxFinalWindows(len(c.lags)), history)
		if err != nil {
			return err
		}
		m.Weight = e.weights[i]
		g.Members[i] = m
		if i == 0 {
			g.leading = fit
		}
		return m.serializeNetwork(fit.Params)
	})
	if err == nil {
		g.Band, err = t.estimateIntervals(ctx, e, g.computeMinGrowth())
	}
	// Only the backtest's origins are needed from here on; its smoothed panels are large.
	t.smoothed = nil
	g.tuner = t
	return g, err
}

// storeSeries saves the tail of a raw series, and each member's state at the end of its cleaned values.
func (f *Forecaster) storeSeries(stored *storedSeries, raw, cleaned timeseries.Series) {
	g := f.Groups[stored.Group]
	stored.Recent, stored.Floor = raw.Tail(g.seasons().countStoredSteps()), raw.LowerBound()
	stored.Recent.Values = slices.Clone(stored.Recent.Values)
	for i, values := range stored.Recent.Covariates {
		stored.Recent.Covariates[i] = slices.Clone(values)
	}
	if f.Effects != nil {
		stored.Adjusted = f.removeEffects(stored.Recent, stored.Effects)
	}
	for _, m := range g.Members {
		end := m.Filter.computeFinalState(m.Filter.decompose(cleaned.Tail(g.Remembered).Values, nil))
		end.trimResiduals(m.maxLag())
		stored.States = append(stored.States, end)
	}
}
