package timeseries

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// dropSentinels treats the target's minimum or maximum as missing if it is a code and not a measurement.
func (r *reader) dropSentinels() {
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(r.values)), math.IsNaN)
	for _, sentinel := range findSentinels(sorted) {
		r.values = slices.Clone(r.values)
		count := 0
		for row, value := range r.values {
			if value == sentinel {
				r.values[row] = math.NaN()
				count++
			}
		}
		r.warn("%g in column %.80q was taken as a code for a missing value, in %d of its rows", sentinel, r.target.Name, count)
	}
}

// findSentinels returns those of the two extremes of sorted that are codes. A code is separated from the other
// values by more than their range, and is all nines, or else a repeated negative multiple of 100. Negative nines
// are also a code if no other value is negative.
func findSentinels(sorted []float64) (sentinels []float64) {
	const minDistinct, minRepeats = 4, 3
	distinct := slices.Compact(slices.Clone(sorted))
	n := len(distinct)
	if n < minDistinct {
		return nil
	}
	low, high := distinct[0], distinct[n-1]
	isIsolated := distinct[1]-low > distinct[n-2]-distinct[1]
	isRepeated := sorted[minRepeats-1] == low && math.Mod(low, 100) == 0
	if low < 0 && (isAllNines(low) && (isIsolated || distinct[1] >= 0 && low <= -999) || isRepeated && isIsolated && distinct[1] >= 0) {
		sentinels = append(sentinels, low)
	}
	// Large positive values occur in demand data, so the gap must be wider.
	if high >= 999 && isAllNines(high) && high-distinct[n-2] > 4*(distinct[n-2]-distinct[1]) && high > 2*distinct[n-2] {
		sentinels = append(sentinels, high)
	}
	return sentinels
}

// isAllNines reports whether v is ±99, ±999, ±999.9 or the like.
func isAllNines(v float64) bool {
	return math.Abs(v) >= 99 && strings.Trim(strconv.FormatFloat(v, 'f', -1, 64), "-9.") == ""
}
