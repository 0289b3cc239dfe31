package forecast

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
	"github.com/radialine/radialine/internal/timeseries"
)

// DefaultLevel is the default coverage probability of prediction intervals.
const DefaultLevel = 0.9

const (
	// maxSeriesAtMaxHorizon is the number of series that one request may forecast at --max-horizon.
	maxSeriesAtMaxHorizon = 200
	// bytesPerValue is the memory for one response step: its numbers, its timestamp and their text.
	bytesPerValue = 400
	// bytesPerPath is the memory for one series of a response, apart from its steps.
	bytesPerPath = 600
	// batchSize is the number of series whose smoother states are in memory at once.
	batchSize = 128
)

// A ReserveFunc is called with a number of bytes before they are allocated. An error aborts the request.
type ReserveFunc func(bytes int64) error

func (reserve ReserveFunc) reserve(bytes int) error {
	if reserve == nil {
		return nil
	}
	return reserve(int64(bytes))
}

// A Request holds the parameters of a forecast.
type Request struct {
	// History, if not nil, holds the series to continue instead of the stored ones, and the future values of
	// covariates. Its columns are Fields.
	History *table.Table
	// Series, if not empty, selects stacked series by key.
	Series []string
	// Horizon is the number of steps; 0 means the tuned horizon. MaxHorizon is the server's limit.
	Horizon, MaxHorizon int
	// Reserve may be nil.
	Reserve ReserveFunc
	// Level is the coverage probability of the intervals, between 0 and 1.
	Level float64
}

// A Path is the forecast of one series.
type Path struct {
	// Key is the series' label, or "" if the model has one series.
	Key string `json:"-"`
	// Keys maps each key column to the series' label in it, if there are several.
	Keys map[string]string `json:"keys,omitempty"`
	// Times holds ISO 8601 strings, float64s or int64s. Without a time column it counts rows from 1.
	Times       []any     `json:"times"`
	Predictions []float64 `json:"predictions"`
	Lower       []float64 `json:"lower"`
	Upper       []float64 `json:"upper"`
}

// Response is the result of a Request.
type Response struct {
	// KeyColumns names the columns that identify a series. It is empty unless the series are stacked.
	KeyColumns []string
	Paths      []Path
	Warnings   []string
}

// Forecast continues each series.
func (f *Forecaster) Forecast(ctx context.Context, r Request) (*Response, error) {
	r.Horizon = cmp.Or(r.Horizon, f.Horizon)
	if err := learn.CheckLimit("horizon", r.Horizon, r.MaxHorizon, "--max-horizon"); err != nil {
		return nil, err
	}
	p, warnings, err := f.selectSeries(ctx, r)
	if err != nil {
		return nil, err
	}
	response := &Response{Warnings: warnings, Paths: make([]Path, 0, len(p))}
	for _, field := range f.Layout.KeyFields() {
		response.KeyColumns = append(response.KeyColumns, field.Name)
	}
	var incomplete []string
	times := timeCache{}
	for batch := range slices.Chunk(p, batchSize) {
		cursors, paths, err := f.forecastBatch(ctx, batch, r)
		if err != nil {
			return nil, err
		}
		for i, c := range cursors {
			if err := f.labelPath(&paths[i], c, response.KeyColumns, times); err != nil {
				return nil, err
			}
			if c.skipsStep {
				incomplete = append(incomplete, c.Key)
			}
		}
		response.Paths = append(response.Paths, paths...)
	}
	response.Warnings = append(response.Warnings, describeIncompleteEnds(f.Layout, incomplete)...)
	return response, nil
}

// selectSeries returns the series that a request is about, after reserving the memory for their forecasts.
func (f *Forecaster) selectSeries(ctx context.Context, r Request) (p timeseries.Panel, warnings []string, err error) {
	if r.History != nil {
		p, warnings, err = f.readHistory(ctx, r.History, 0, r.Reserve, func(seriesCount int) error {
			if len(r.Series) > 0 {
				return nil
			}
			return r.checkSize(seriesCount)
		})
		if err != nil {
			return nil, nil, err
		}
	} else {
		p = make(timeseries.Panel, len(f.Series))
		for i := range p {
			p[i] = f.Series[i].Recent
		}
	}
	p, err = f.selectByKey(p, r.Series)
	if err == nil {
		err = r.checkSize(len(p))
	}
	if err != nil {
		return nil, nil, err
	}
	return p, warnings, r.Reserve.reserve(len(p) * (bytesPerPath + bytesPerValue*r.Horizon))
}

func (r Request) checkSize(seriesCount int) error {
	if maxValues := maxSeriesAtMaxHorizon * r.MaxHorizon; seriesCount*r.Horizon > maxValues {
		return fault.New(fault.Unprocessable, "%d series of %d steps are over the limit of %d values, which is %d times --max-horizon; pick some with series=, or lower horizon",
			seriesCount, r.Horizon, maxValues, maxSeriesAtMaxHorizon)
	}
	return nil
}

// selectByKey returns the series with the requested keys, in that order, or all if requested is empty.
func (f *Forecaster) selectByKey(p timeseries.Panel, requested []string) (timeseries.Panel, error) {
	// At /train the same option names the key columns.
	namesColumns := strings.Join(requested, ",") == f.Layout.DescribeKey()
	if len(requested) == 0 {
		return p, nil
	}
	if f.Layout.Key == nil {
		return nil, fault.New(fault.Unprocessable, "this model was trained on one series, so there are none to pick; leave series out")
	}
	keys := make([]string, len(p))
	for i, s := range p {
		keys[i] = s.Key
	}
	var selected timeseries.Panel
	index, taken := table.NewIndex(keys), map[int]bool{}
	for _, key := range requested {
		i := index.Find(key)
		if i < 0 && namesColumns {
			return p, nil
		}
		if i < 0 {
			return nil, fault.New(fault.Unprocessable, "there is no series %.80q in column %.80q%s", key, f.Layout.DescribeKey(), fault.Suggest(key, timeseries.SampleEvenly(keys, 1000)))
		}
		if !taken[i] {
			selected = append(selected, p[i])
			taken[i] = true
		}
	}
	return selected, nil
}

// forecastBatch returns the cursor at the end of each series, and its path without labels.
func (f *Forecaster) forecastBatch(ctx context.Context, p timeseries.Panel, r Request) ([]cursor, []Path, error) {
	cursors := make([]cursor, len(p))
	for i, s := range p {
		if r.History == nil {
			cursors[i] = f.newStoredCursor(f.findSeries(s.Key))
		} else {
			cursors[i] = f.advanceToEnd(s, r.Horizon)
		}
		if err := cmp.Or(ctx.Err(), f.checkFutureCovariates(cursors[i], r.Horizon)); err != nil {
			return nil, nil, err
		}
	}
	paths := make([]Path, len(p))
	for g, indexes := range f.partitionByGroup(cursors) {
		origins, steps := make([]origin, len(indexes)), r.Horizon
		for i, index := range indexes {
			origins[i] = origin{series: index, past: cursors[index].adjusted}
			steps = max(steps, r.Horizon+cursors[index].countSkippedSteps())
		}
		groupPaths, err := f.forecastOrigins(ctx, g, cursors, origins, steps, r.Level, func(member int) []state {
			states := make([]state, len(indexes))
			for i, index := range indexes {
				states[i] = cursors[index].states[member]
			}
			return states
		})
		if err != nil {
			return nil, nil, err
		}
		for i, path := range groupPaths {
			skip := cursors[indexes[i]].countSkippedSteps()
			paths[indexes[i]] = Path{Predictions: path.Predictions[skip:][:r.Horizon], Lower: path.Lower[skip:][:r.Horizon], Upper: path.Upper[skip:][:r.Horizon]}
		}
	}
	return cursors, paths, nil
}

// checkFutureCovariates rejects a cursor that lacks a covariate value within the horizon.
func (f *Forecaster) checkFutureCovariates(c cursor, horizon int) error {
	skip := c.countSkippedSteps()
	for step := 0; step < horizon && len(f.Layout.Covariates) > 0; step++ {
		for i, covariate := range f.Layout.Covariates {
			if timeseries.IsObserved(getCovariate(c.Series, i, len(c.Values)+skip+step)) {
				continue
			}
			return fault.New(fault.Unprocessable, "column %.80q has no value at time %s, which is step %d of horizon=%d for %s; send a row for each future time, with values for the covariates and %.80q empty",
				covariate.Field.Name, timeseries.DescribeTime(f.formatTimes(c.Series, 1+skip+step, 1)[0]), step+1, horizon, f.describeSeries(c.Key), f.Layout.Target.Name)
		}
	}
	return nil
}

// A timeCache shares the formatted timestamps among the series of a response that end at the same time.
type timeCache map[[2]float64][]any

// labelPath sets the keys and timestamps of a path, and rejects one that cannot be written.
func (f *Forecaster) labelPath(path *Path, c cursor, keyColumns []string, cache timeCache) error {
	const endOfYear9999 = 253_402_300_800
	steps, skip := len(path.Predictions), c.countSkippedSteps()
	for step := range steps {
		if !areAllFinite(path.Predictions[step], path.Lower[step], path.Upper[step]) {
			return fault.New(fault.Unprocessable, "the forecast is no longer a finite number at step %d; lower horizon, or train without preset=textbook", step+1)
		}
	}
	if end := f.Calendar.AddSteps(c.Last, skip+steps); !isFinite(float64(end)) || f.Layout.HasDates() && end >= endOfYear9999 {
		return fault.New(fault.Unprocessable, "%d steps of %s reach past the year 9999; lower horizon", steps, f.Calendar)
	}
	cacheKey := [2]float64{float64(f.Calendar.AddSteps(c.Last, skip)), float64(c.Offset)}
	if cache[cacheKey] == nil {
		cache[cacheKey] = f.formatTimes(c.Series, 1+skip, steps)
	}
	path.Key, path.Times = c.Key, cache[cacheKey]
	if len(keyColumns) > 1 {
		path.Keys = make(map[string]string, len(keyColumns))
		for i, label := range f.Layout.SplitKey(c.Key) {
			path.Keys[keyColumns[i]] = label
		}
	}
	return nil
}

// describeIncompleteEnds returns a warning for the series with these keys, or none if there are no keys.
func describeIncompleteEnds(schema timeseries.Schema, keys []string) []string {
	if len(keys) == 0 {
		return nil
	}
	warning := fmt.Sprintf("the last value of %.80q is far below its usual level, so it was taken for an incomplete period and left out", schema.Target.Name)
	if schema.Key != nil {
		warning += ", in series " + fault.QuoteTruncated(keys)
	}
	return []string{warning}
}
