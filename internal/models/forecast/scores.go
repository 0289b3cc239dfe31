package forecast

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
	"github.com/radialine/radialine/internal/timeseries"
)

// maxScoredSteps and maxScoredSeries limit the time and memory of scoring.
const maxScoredSteps, maxScoredSeries = 100_000, 2000

// Errors holds forecast error metrics. An undefined metric is NaN.
type Errors struct {
	MAE, RMSE, R2 float64
	// MASE is the mean absolute scaled error. The scale is the seasonal-naive one-step MAE before each origin.
	MASE float64
	// rmsse is the root mean square of the same scaled errors.
	rmsse float64
}

// Scores summarizes a rolling-origin evaluation, over every step up to the horizon.
type Scores struct {
	Errors
	// Naive holds the errors of repeating the last season, or the last value where there is no season.
	Naive Errors
	// Skill is 1 − (error / naive error)², or 0 if that is undefined. The error is RMSE for one series. For stacked
	// series it is scaled, so that the largest does not decide alone: MASE, or RMSSE for intermittent demand.
	Skill float64
	// Coverage is the fraction of values inside their interval at DefaultLevel.
	Coverage float64
	// Origins is the number of forecast origins, and Forecasts the number of values scored.
	Origins, Forecasts int
}

// Evaluate scores the forecaster on a table of its Fields from rolling origins, without retraining. Values
// that continue a stored series are all scored. For any other series, the first half is history only.
func (f *Forecaster) Evaluate(ctx context.Context, t *table.Table, reserve ReserveFunc) (*Scores, []string, error) {
	p, warnings, err := f.readHistory(ctx, t, 1, reserve, func(int) error { return nil })
	if err != nil {
		return nil, nil, err
	}
	var cursors []cursor
	for _, s := range timeseries.SampleEvenly(p.Sample(maxScoredSteps), maxScoredSeries) {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		c, joined := f.joinStored(s)
		if !joined || c.position == len(c.Values) {
			c = f.restartStates(f.newCursor(s, f.countWarmUpSteps(s)))
		}
		cursors = append(cursors, c)
	}
	scores, err := f.computeScores(ctx, cursors)
	if scores == nil && err == nil {
		err = fault.New(fault.Unprocessable, "too little history: no value is left to score after those that a forecast starts from; send more rows")
	}
	return scores, warnings, err
}

// countWarmUpSteps returns the number of leading values that are history only. The last of them is observed.
func (f *Forecaster) countWarmUpSteps(s timeseries.Series) int {
	n := min(max(f.findGroup(s.Key).minHistory(), len(s.Values)/2), len(s.Values))
	for !timeseries.IsObserved(s.Values[n-1]) {
		n++
	}
	return n
}

// forecastRolling forecasts from origins spread over the remaining values of the group's cursors, and calls
// visit with each origin in raw values. fraction is the group's fraction of all scored cursors.
func (f *Forecaster) forecastRolling(ctx context.Context, g *group, cursors []cursor, fraction float64, visit func(origin, Path)) error {
	const maxOrigins, minOrigins, maxForecasts = 200, 8, 20_000
	p := make(timeseries.Panel, len(cursors))
	maxRemaining := 1
	for i, c := range cursors {
		p[i].Values, maxRemaining = c.adjusted, max(maxRemaining, len(c.Values)-c.position)
	}
	steps := min(f.Horizon, maxRemaining)
	limit := min(fraction*float64(max(maxForecasts/steps, minOrigins)), max(fraction*maxOrigins, float64(len(cursors))))
	origins := findOrigins(p, int(math.Ceil(limit)), func(i int) (from, to int) { return cursors[i].position, len(cursors[i].Values) })
	paths, err := f.forecastOrigins(ctx, g, cursors, origins, steps, DefaultLevel, func(member int) []state {
		return g.Members[member].Filter.computeOriginStates(p, origins, func(i int) (state, int) { return cursors[i].states[member], cursors[i].position })
	})
	for i, path := range paths {
		raw, length := cursors[origins[i].series].Values, len(origins[i].past)
		visit(origin{origins[i].series, raw[:length], raw[length:]}, path)
	}
	return err
}

// computeScores returns nil if the cursors have no values left to forecast.
func (f *Forecaster) computeScores(ctx context.Context, cursors []cursor) (*Scores, error) {
	var accumulator errorAccumulator
	for g, indexes := range f.partitionByGroup(cursors) {
		groupCursors := make([]cursor, len(indexes))
		for i, index := range indexes {
			groupCursors[i] = cursors[index]
		}
		err := f.forecastRolling(ctx, g, groupCursors, float64(len(indexes))/float64(len(cursors)), func(o origin, path Path) { accumulator.add(o, path, f.getRawPeriod(g)) })
		if err != nil {
			return nil, err
		}
	}
	if len(accumulator.actuals) == 0 {
		return nil, nil
	}
	scores := &Scores{
		Errors: computeErrors(accumulator.actuals, accumulator.predictions, accumulator.scales), Naive: computeErrors(accumulator.actuals, accumulator.naive, accumulator.scales),
		Coverage: float64(accumulator.covered) / float64(len(accumulator.actuals)), Origins: accumulator.origins, Forecasts: len(accumulator.actuals),
	}
	ratio := scores.RMSE / scores.Naive.RMSE
	if f.Layout.Key != nil && f.Groups[0].Intermittent {
		ratio = scores.rmsse / scores.Naive.rmsse
	} else if f.Layout.Key != nil {
		ratio = scores.MASE / scores.Naive.MASE
	}
	if isFinite(ratio * ratio) {
		scores.Skill = 1 - ratio*ratio
	}
	return scores, nil
}

// errorAccumulator lists each scored value with its forecast, seasonal-naive forecast and MASE scale.
type errorAccumulator struct {
	actuals, predictions, naive, scales []float64
	origins, covered                    int
}

func (a *errorAccumulator) add(o origin, path Path, season int) {
	a.origins++
	scale := timeseries.ComputeMeanChange(takeLast(o.past, max(minStoredValues, 2*season)), season)
	for step, actual := range o.future[:min(len(o.future), len(path.Predictions))] {
		if !timeseries.IsObserved(actual) {
			continue
		}
		a.actuals = append(a.actuals, actual)
		a.predictions = append(a.predictions, path.Predictions[step])
		a.naive = append(a.naive, forecastSeasonalNaive(o.past, season, step))
		a.scales = append(a.scales, scale)
		if path.Lower[step] <= actual && actual <= path.Upper[step] {
			a.covered++
		}
	}
}

// computeErrors returns, for e = actual − prediction, MAE = mean |e|, RMSE = √mean e², R² = 1 − mean e² / var(actual)
// and, over the positive scales, MASE = mean |e|/scale and RMSSE = √mean (e/scale)².
func computeErrors(actuals, predictions, scales []float64) Errors {
	var absolute, squared, scaled, scaledSquared, scalable float64
	for i, actual := range actuals {
		absoluteError := math.Abs(actual - predictions[i])
		absolute, squared = absolute+absoluteError, squared+absoluteError*absoluteError
		if scales[i] > 0 {
			scaled, scalable = scaled+absoluteError/scales[i], scalable+1
			scaledSquared += absoluteError / scales[i] * absoluteError / scales[i]
		}
	}
	n := float64(len(actuals))
	e := Errors{MAE: absolute / n, RMSE: math.Sqrt(squared / n), MASE: scaled / scalable, rmsse: math.Sqrt(scaledSquared / scalable), R2: math.NaN()}
	if variance := stat.PopVariance(actuals, nil); variance > 0 {
		e.R2 = 1 - squared/n/variance
	}
	return e
}
