package forecast

import (
	"math"
	"slices"

	"github.com/radialine/radialine/internal/timeseries"
)

// An origin is the start of a backtest forecast. It directly follows an observed value.
type origin struct {
	series int
	// past and future are the values before and after the origin.
	past, future []float64
}

// findOrigins lists at most limit evenly spaced origins, in order. lengthRange returns a series' minimum and
// maximum number of values before an origin; a minimum of 0 excludes the series.
func findOrigins(p timeseries.Panel, limit int, lengthRange func(series int) (from, to int)) []origin {
	all := func(yield func(origin) bool) {
		for i, s := range p {
			from, to := lengthRange(i)
			for index := from; from > 0 && index <= min(to, len(s.Values)-1); index++ {
				if timeseries.IsObserved(s.Values[index-1]) && !yield(origin{i, s.Values[:index], s.Values[index:]}) {
					return
				}
			}
		}
	}
	total := 0
	for range all {
		total++
	}
	limit = min(limit, total)
	origins := make([]origin, 0, limit)
	index := 0
	for o := range all {
		if len(origins) < limit && index == len(origins)*total/limit {
			origins = append(origins, o)
		}
		index++
	}
	return origins
}

// computeOriginStates returns the smoother's state at each origin. start returns a series' initial state and
// the number of values that it has observed.
func (sm *smoother) computeOriginStates(p timeseries.Panel, origins []origin, start func(series int) (state, int)) []state {
	states := make([]state, len(origins))
	var s state
	var filled []float64
	var position int
	for i, o := range origins {
		if i == 0 || o.series != origins[i-1].series {
			s, position = start(o.series)
			s, filled = s.clone(), sm.fillGaps(p[o.series].Values)
		}
		sm.observeValues(&s, filled[position:len(o.past)])
		states[i], position = s.clone(), len(o.past)
	}
	return states
}

// estimateVolatility returns a recency-weighted mean absolute one-step change. Interval widths are stored in
// this unit, so that they adapt to a series' scale and current variance.
func estimateVolatility(past []float64, season int, intermittent bool) float64 {
	// A shorter window or a higher weight follows changes of variance sooner, with noisier interval widths.
	const recentSteps, recentWeight = 24, 0.7
	recent := (recentSteps + season - 1) / season * season
	observed := slices.DeleteFunc(slices.Clone(takeLast(past, max(minStoredValues, recent)+1)), math.IsNaN)
	if intermittent && len(observed) > 1 {
		// The root mean square weights a rare, large demand more than the mean does.
		changes := computeLagDifferences(observed, 1)
		return recentWeight*computeRMS(takeLast(changes, recent)) + (1-recentWeight)*computeRMS(changes)
	}
	return recentWeight*timeseries.ComputeMeanChange(takeLast(observed, recent+1), 1) + (1-recentWeight)*timeseries.ComputeMeanChange(observed, 1)
}

// forecastSeasonalNaive returns the latest observed value a whole number of seasons before the zero-based step
// after past, or else the last value.
func forecastSeasonalNaive(past []float64, season, step int) float64 {
	for i := len(past) - season + step%season; i >= 0; i -= season {
		if timeseries.IsObserved(past[i]) {
			return past[i]
		}
	}
	return past[len(past)-1]
}
