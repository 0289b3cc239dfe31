package timeseries

import (
	"math"
	"slices"
)

// FillGaps returns a copy of values without NaN. A gap is interpolated linearly, plus, after the first period,
// the deviation from linear of the same steps one period earlier. Filled values are clamped to the range
// observed so far.
//
// A filled value depends on nothing after the observation that ends its gap. Forecast origins are
// observations, so no future value leaks through a gap.
func FillGaps(values []float64, period int) []float64 {
	filled := slices.Clone(values)
	from, low, high := 0, values[0], values[0]
	for to, v := range values {
		if !IsObserved(v) {
			continue
		}
		low, high = min(low, v), max(high, v)
		if to-from > 1 {
			interpolateGap(filled, from, to, period)
			for i := from + 1; i < to; i++ {
				filled[i] = min(max(filled[i], low), high)
			}
		}
		from = to
	}
	return filled
}

func interpolateGap(values []float64, from, to, period int) {
	earlier := func(i int) float64 {
		switch {
		case period < 2 || from < period:
			return 0
		case i == from:
			return values[from-period]
		default: // a gap longer than the period repeats the last one before it
			return values[from+1-period+(i-from-1)%period]
		}
	}
	start, end := values[from]-earlier(from), values[to]-earlier(to)
	for i := from + 1; i < to; i++ {
		values[i] = earlier(i) + start + (end-start)*float64(i-from)/float64(to-from)
	}
}

// areAbsentRowsZeros reports whether the table is a log that omits the times without events. That requires
// positive values only, several separate gaps, and, beside most gaps, values from which a drop to 0 is an
// ordinary change. Measurements that are not counts must also be daily or coarser, with many steps absent.
func (r *reader) areAbsentRowsZeros() bool {
	// Looser thresholds recognize more event logs, but turn more sensor outages into zeros.
	const minGaps, maxChangesToZero, minAbsentFraction = 3, 3, 0.2
	if slices.ContainsFunc(r.values, func(v float64) bool { return v <= 0 }) {
		return false
	}
	isCount := areAllIntegersIn(r.values, 1, math.Inf(1))
	var gaps, nearZero, absent, total float64
	for series := range r.rows {
		var values, besideGaps []float64
		previous := 0
		for index, rows := range r.groupByStep(series) {
			values = append(values, r.aggregateTarget(rows))
			if index > previous+1 {
				besideGaps = append(besideGaps, (values[len(values)-2]+values[len(values)-1])/2)
				absent += float64(index - previous - 1)
			}
			previous = index
		}
		change := ComputeMeanChange(values, 1)
		if isCount {
			change = max(change, 1)
		}
		for _, value := range besideGaps {
			if value <= maxChangesToZero*change {
				nearZero++
			}
		}
		gaps, total = gaps+float64(len(besideGaps)), total+float64(previous+1)
	}
	return gaps >= minGaps && 2*nearZero > gaps && (isCount || r.calendar.isDailyOrCoarser() && absent >= minAbsentFraction*total)
}
