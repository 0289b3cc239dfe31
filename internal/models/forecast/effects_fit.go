package forecast

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/timeseries"
)

const (
	// maxEffectsSteps and maxEffectsCells bound the rows and the size of the regression's design matrix.
	maxEffectsSteps, maxEffectsCells = 20_000, 3 << 20
	// maxSeasonIndicators is the longest season whose phases are controlled for in the regression.
	maxSeasonIndicators = 168
)

// An effectsFitter fits an effectsModel as a regression whose errors follow a local level and a season. It
// applies the innovations filter of exponential smoothing to the target and to every feature, which is
// generalized least squares for such errors, so a trend is not attributed to a covariate that drifts with it.
type effectsFitter struct {
	model    *effectsModel
	calendar timeseries.Calendar
	// period is the number of seasonal indicators. They are nuisance columns, first in the design matrix: the
	// ensembles model the season. With period 1 the only one is a drift.
	period int
	// alpha is the smoothing rate of the innovations filter.
	alpha float64
	// robust selects Huber's loss. Intermittent demand needs squared loss, since its spikes are the signal.
	robust bool
}

// effectsFit is a fitted effectsModel. model is nil if there are neither covariates nor special dates.
type effectsFit struct {
	model    *effectsModel
	bySeries []seriesEffects
	// optimism is the expected ratio of out-of-sample to in-sample errors.
	optimism float64
	// rawPeriod is the main period of the panel, or 0 if model is nil.
	rawPeriod int
}

// fitEffects fits the shared weights on a sample of panel, then each series' own corrections.
func (p *Plan) fitEffects(ctx context.Context, panel timeseries.Panel) (effectsFit, error) {
	const minDays, minRows = 60, 4
	c, hasCovariates := p.calendar, len(p.schema.Covariates) > 0
	emptyFit := effectsFit{bySeries: make([]seriesEffects, len(panel)), optimism: 1}
	if !hasCovariates && (p.options.Textbook || countDays(panel, c) < minDays) {
		return emptyFit, nil
	}
	_, intermittent := p.classifyIntermittent(panel)
	sample := panel.Sample(maxEffectsSteps)
	f := &effectsFitter{model: &effectsModel{Basis: newEffectsBasis(sample, p.schema, c)}, calendar: c, period: 1, robust: !intermittent}
	seasons := p.detectSeasons(panel)
	for _, period := range seasons.periods {
		if period == math.Trunc(period) && period <= maxSeasonIndicators && 3*int(period) <= panel.Span() {
			f.period = int(period)
		}
	}
	sample = limitSteps(sample, p.computeMaxEffectsCells()/len(f.listBlocks(math.MaxInt)))
	if len(findWindows(sample, 1, minRows)) < minRows {
		return effectsFit{model: f.model.withZeroWeights(), bySeries: f.centerEffects(panel, nil), optimism: 1}, nil
	}
	low, _ := panel.ValueRange()
	fit, err := f.selectErrorModel(ctx, sample, low)
	if err != nil {
		return effectsFit{}, err
	}
	if c.HasDays() && !intermittent {
		f.model.Basis.Dates = selectSpecialDates(f.averageByDay(sample, fit.residuals))
	}
	if !hasCovariates && len(f.model.Basis.Dates) == 0 {
		return emptyFit, nil
	}
	// alpha is best one step ahead. A forecast cannot update its level for the whole horizon, so a slower filter
	// lets the covariates explain slower changes too.
	f.alpha /= math.Sqrt(float64(p.options.Horizon))
	fit, err = f.fitWeights(ctx, sample, math.MaxInt, nil)
	if err != nil {
		return effectsFit{}, err
	}
	f.model.Weights = fit.weights[f.period:]
	result := effectsFit{model: f.model, rawPeriod: seasons.mainPeriod(), optimism: 1 + min(fit.degreesOfFreedom/float64(len(fit.residuals)), 1)}
	seriesWeights, err := f.fitSeriesWeights(ctx, panel)
	result.bySeries = f.centerEffects(panel, seriesWeights)
	return result, err
}

func (m *effectsModel) withZeroWeights() *effectsModel {
	m.Weights = make([]float64, len(m.Basis.listBlocks()))
	return m
}

// limitSteps shortens the series equally if they have more than steps values in total.
func limitSteps(p timeseries.Panel, steps int) timeseries.Panel {
	if p.TotalSteps() <= steps {
		return p
	}
	p = timeseries.SampleEvenly(p, max(1, steps/100))
	limited := make(timeseries.Panel, len(p))
	for i, s := range p {
		limited[i] = s.Tail(steps / len(p))
	}
	return limited
}

// listBlocks returns the penalty blocks of the nuisance columns and of the first featureCount features.
func (f *effectsFitter) listBlocks(featureCount int) []int {
	blocks := make([]int, f.period)
	for i, block := range f.model.Basis.listBlocks() {
		if i < featureCount {
			blocks = append(blocks, block+1)
		}
	}
	return blocks
}

// filterRows returns the innovations of the first columnCount columns and of the target, with a row for each
// observed step of p but a series' first. offsets, if not nil, holds effects to subtract from the only series.
func (f *effectsFitter) filterRows(p timeseries.Panel, columnCount int, offsets []float64) (x blas64.General, y []float64) {
	data := make([]float64, 0, p.TotalSteps()*columnCount)
	row, level := make([]float64, f.period), make([]float64, columnCount+1)
	for _, s := range p {
		scale, count := computeScale(s.Values), 0
		clear(level)
		for step, value := range s.Values {
			if !timeseries.IsObserved(value) {
				continue
			}
			row = row[:f.period]
			clear(row)
			row[(len(s.Values)-1-step+s.EndOffset())%f.period] = 1
			target := f.model.transform(value, scale)
			if offsets != nil {
				target -= offsets[step]
			}
			row = append(f.model.Basis.appendFeatures(row, s, f.calendar, step)[:columnCount], target)
			floats.Sub(row, level)
			count++
			floats.AddScaled(level, max(f.alpha, 1/float64(count)), row)
			if f.period == 1 {
				row[0] = 1
			}
			if count > 1 {
				data = append(data, row[:columnCount]...)
				y = append(y, row[columnCount])
			}
		}
	}
	return kernel.Matrix(data, len(y), columnCount), y
}

// fitLeastSquares fits the first featureCount features under squared loss, and returns the filtered data too.
func (f *effectsFitter) fitLeastSquares(ctx context.Context, p timeseries.Panel, featureCount int, offsets []float64) (fit ridgeFit, x blas64.General, y []float64, err error) {
	blocks := f.listBlocks(featureCount)
	x, y = f.filterRows(p, len(blocks), offsets)
	fit, err = fitBlockRidge(ctx, x, y, slices.Repeat([]float64{1}, len(y)), blocks)
	return fit, x, y, err
}

func (f *effectsFitter) fitWeights(ctx context.Context, p timeseries.Panel, featureCount int, offsets []float64) (ridgeFit, error) {
	fit, x, y, err := f.fitLeastSquares(ctx, p, featureCount, offsets)
	if err != nil || !f.robust {
		return fit, err
	}
	return fitRobustRidge(ctx, x, y, f.listBlocks(featureCount), fit)
}

// selectErrorModel sets alpha and then the transform to those with the highest marginal likelihood, and returns
// their fit. low is the minimum of all values.
func (f *effectsFitter) selectErrorModel(ctx context.Context, p timeseries.Panel, low float64) (best ridgeFit, err error) {
	type errorModel struct {
		alpha, shift   float64
		multiplicative bool
	}
	var selected errorModel
	setErrorModel := func(m errorModel) {
		f.alpha, f.model.Shift, f.model.Multiplicative = m.alpha, m.shift, m.multiplicative
	}
	evaluate := func(m errorModel) {
		setErrorModel(m)
		fit, _, _, fitErr := f.fitLeastSquares(ctx, p, math.MaxInt, nil)
		fit.logEvidence += f.computeLogJacobian(p)
		err = cmp.Or(err, fitErr)
		if best.weights == nil || fit.logEvidence > best.logEvidence {
			best, selected = fit, m
		}
	}
	for _, alpha := range []float64{0.02, 0.1, 0.3, 0.6, 1} {
		evaluate(errorModel{alpha: alpha})
	}
	for _, shift := range []float64{0, 0.2, 1} {
		if f.robust && (low > 0 || low == 0 && shift > 0) {
			evaluate(errorModel{alpha: selected.alpha, shift: shift, multiplicative: true})
		}
	}
	setErrorModel(selected)
	return best, err
}

// computeLogJacobian returns Σ log(dz/dy) over the rows of filterRows, which makes likelihoods under different
// transforms comparable.
func (f *effectsFitter) computeLogJacobian(p timeseries.Panel) (sum float64) {
	for i := 0; i < len(p) && f.model.Multiplicative; i++ {
		scale := computeScale(p[i].Values)
		for _, value := range p[i].Values[1:] {
			if timeseries.IsObserved(value) {
				sum -= f.model.transform(value, scale)
			}
		}
	}
	return sum
}

// averageByDay returns the mean of the residuals of filterRows for each date.
func (f *effectsFitter) averageByDay(p timeseries.Panel, residuals []float64) map[int64]float64 {
	means, counts := map[int64]float64{}, map[int64]float64{}
	row := 0
	for _, s := range p {
		for step := 1; step < len(s.Values); step++ {
			if timeseries.IsObserved(s.Values[step]) {
				day := getTime(s, f.calendar, step).Truncate(24 * time.Hour).Unix()
				counts[day]++
				means[day] += (residuals[row] - means[day]) / counts[day]
				row++
			}
		}
	}
	return means
}

// fitSeriesWeights returns each stacked series' corrections to the shared weights: of all features if that is
// within maxCost, or else of the main effects, or else of none.
func (f *effectsFitter) fitSeriesWeights(ctx context.Context, p timeseries.Panel) ([][]float64, error) {
	// maxCost is in multiplications for one factorization per series.
	const minObserved, maxSteps, maxCost = 20, 3000, 1e9
	computeCost := func(featureCount int) float64 { return float64(len(p)) * math.Pow(float64(f.period+featureCount), 3) }
	featureCount := len(f.model.Weights)
	if computeCost(featureCount) > maxCost {
		featureCount = f.model.Basis.countMainEffects()
	}
	if len(p) == 1 || computeCost(featureCount) > 10*maxCost {
		return nil, nil
	}
	weights := make([][]float64, len(p))
	return weights, parallel.TryFor(ctx, len(p), func(i int) error {
		s := p[i].Tail(maxSteps)
		if s.CountObserved() < minObserved {
			return nil
		}
		shared := f.model.computeEffects(s, f.calendar, seriesEffects{}, 0, len(s.Values))
		fit, err := f.fitWeights(ctx, timeseries.Panel{s}, featureCount, shared)
		if err == nil {
			weights[i] = fit.weights[f.period:]
		}
		return err
	})
}

// centerEffects returns each series' part of the model, with the bias that gives its recent effects zero mean.
func (f *effectsFitter) centerEffects(p timeseries.Panel, weights [][]float64) []seriesEffects {
	bySeries := make([]seriesEffects, len(p))
	computeBias := func(s timeseries.Series, effects seriesEffects) float64 {
		return -mean(f.model.computeEffects(s, f.calendar, effects, max(0, len(s.Values)-minStoredValues), len(s.Values)))
	}
	for i, s := range p {
		bySeries[i].Scale = computeScale(s.Tail(maxEffectsSteps).Values)
		if weights != nil {
			bySeries[i].Weights = weights[i]
		}
		bySeries[i].Bias = computeBias(s, bySeries[i])
	}
	f.model.Bias = computeBias(p[0], seriesEffects{})
	return bySeries
}
