package forecast

import (
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
	"github.com/radialine/radialine/internal/timeseries"
)

// Memory estimates for reading a history, in bytes.
const (
	bytesPerHistoryRow    = 96
	bytesPerHistorySeries = 600
	bytesPerHistoryCell   = 16
)

// readHistory aligns a table to the model's calendar. Each series must have extra steps more than a forecast
// needs, unless it is at least as long as it was in training. checkCount is called with the number of series
// before their values are read.
func (f *Forecaster) readHistory(ctx context.Context, t *table.Table, extra int, reserve ReserveFunc, checkCount func(seriesCount int) error) (timeseries.Panel, []string, error) {
	// A series of one row is the worst case for grouping, so the number of labels or rows bounds that memory.
	maxSeriesCount := 1
	for _, key := range t.Columns[:len(f.Layout.KeyFields())] {
		maxSeriesCount = min(maxSeriesCount*len(key.Levels), t.Rows)
	}
	// With one key column that bound is the number of series, so a rejection need not wait for the grouping.
	if len(f.Layout.ExtraKeys) == 0 {
		if err := checkCount(maxSeriesCount); err != nil {
			return nil, nil, err
		}
	}
	if err := reserve.reserve(t.Rows*(bytesPerHistoryRow+8*len(f.Layout.Covariates)) + maxSeriesCount*bytesPerHistorySeries/2); err != nil {
		return nil, nil, err
	}
	p, warnings, err := f.Layout.ReadPanel(ctx, t, f.Calendar, f.GapFill, func(seriesCount, stepCount int) error {
		if err := checkCount(seriesCount); err != nil {
			return err
		}
		return reserve.reserve(seriesCount*bytesPerHistorySeries/2 + stepCount*bytesPerHistoryCell*(1+len(f.Layout.Covariates)))
	})
	if err != nil {
		return nil, nil, err
	}
	warnings = slices.Concat(t.Warnings, warnings)
	var unseen []string
	for _, s := range p {
		required := f.findGroup(s.Key).minHistory() + extra
		switch stored := f.findSeries(s.Key); {
		case stored == nil:
			unseen = append(unseen, s.Key)
		case len(s.Values) == 0 && extra == 0:
			required = 0 // Future rows alone continue the stored series.
		default:
			required = min(required, stored.States[0].Seen)
		}
		if len(s.Values) < required {
			return nil, nil, fault.New(fault.Unprocessable, "too little history: this model needs at least the latest %d values of %s, and the table has %d; send more rows", required, f.describeSeries(s.Key), len(s.Values))
		}
	}
	if len(unseen) > 0 {
		warnings = append(warnings, "these series were not in training, so their forecasts use only the history sent: "+fault.QuoteTruncated(unseen))
	}
	return p, warnings, nil
}

// joinStored appends a history to the stored series that it continues, so that a short history gives the same
// forecast as a complete one. The cursor is positioned at the stored end.
func (f *Forecaster) joinStored(s timeseries.Series) (c cursor, joined bool) {
	stored := f.findSeries(s.Key)
	if stored == nil {
		return c, false
	}
	overlap, joined := f.findOverlap(stored.Recent, s)
	if !joined {
		return c, false
	}
	recent, storedLength := s, len(stored.Recent.Values)
	recent.Key, recent.Values, recent.Covariates = stored.Recent.Key, slices.Concat(stored.Recent.Values, s.Values[overlap:]), nil
	for i, values := range s.Covariates {
		recent.Covariates = append(recent.Covariates, slices.Concat(stored.Recent.Covariates[i][:storedLength], values[overlap:]))
	}
	if f.Layout.Time == nil {
		recent.Last = stored.Recent.Last + timeseries.Timestamp(len(s.Values)-overlap)
	}
	c = f.newCursor(recent, storedLength)
	c.states = stored.States
	return c, true
}

// joinFuture returns the cursor at the end of a stored series, with the future covariates of s, which has no
// values, for horizon steps.
func (f *Forecaster) joinFuture(s timeseries.Series, horizon int) cursor {
	c := f.newStoredCursor(f.findSeries(s.Key))
	// offset is the step of the first row of s, counted from the step after the last stored value.
	offset := c.countSkippedSteps()
	if f.Layout.Time != nil {
		offset = int(clamp(math.Round(f.Calendar.CountSteps(c.Last, s.Last)), math.MinInt32, math.MaxInt32))
	}
	c.Offset, c.Covariates = s.Offset, slices.Clone(c.Covariates)
	for i, values := range c.Covariates {
		c.Covariates[i] = slices.Clone(values[:len(c.Values)])
		for step := range horizon + c.countSkippedSteps() {
			c.Covariates[i] = append(c.Covariates[i], getCovariate(s, i, step-offset))
		}
	}
	return c
}

// findOverlap returns the number of history steps up to the stored end, if they equal the stored values, or if
// the history directly follows them at a similar level. Without timestamps, the values determine the
// alignment.
func (f *Forecaster) findOverlap(stored, history timeseries.Series) (steps int, ok bool) {
	if f.Layout.Time == nil {
		for steps = len(history.Values); steps >= min(minValues, len(history.Values)); steps-- {
			if hasEqualSuffix(stored.Values, history.Values[:steps]) {
				return steps, true
			}
		}
		return 0, false
	}
	elapsedSteps := math.Round(f.Calendar.CountSteps(stored.Last, history.Last))
	if elapsedSteps < 0 || elapsedSteps > float64(len(history.Values)) {
		return 0, false
	}
	steps = len(history.Values) - int(elapsedSteps)
	if steps > 0 {
		return steps, hasEqualSuffix(stored.Values, history.Values[:steps])
	}
	low, high := timeseries.Panel{stored}.ValueRange()
	return 0, math.Abs(history.Values[0]-(low+high)/2) <= high-low
}

// hasEqualSuffix reports whether the longer of a and b ends with the shorter, gaps included.
func hasEqualSuffix(a, b []float64) bool {
	return slices.EqualFunc(takeLast(a, len(b)), takeLast(b, len(a)), func(x, y float64) bool {
		return math.Abs(x-y) <= 1e-9*math.Abs(x) || !timeseries.IsObserved(x) && !timeseries.IsObserved(y)
	})
}
