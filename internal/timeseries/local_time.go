package timeseries

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/radialine/radialine/internal/table"
)

// getUTCOffset returns the offset at which a row's time is read, in seconds.
func (r *reader) getUTCOffset(row int) int {
	switch {
	case r.useRowOffsets:
		return int(r.time.Offsets[row])
	case r.schema.Time == nil:
		return 0
	}
	return r.schema.Time.ParseFormat().Offset
}

// acceptsRowOffsets reports whether the table is written in the local time of training: some offset was seen
// then, or is within the hour of daylight saving of one. Any other table, such as one in UTC, is converted.
func (r *reader) acceptsRowOffsets() bool {
	if r.time == nil {
		return false
	}
	for row, offset := range r.time.Offsets {
		isNear := func(seen int32) bool { return seen == offset || offset != 0 && math.Abs(float64(seen-offset)) <= hour }
		if !r.time.IsMissing(row) && slices.ContainsFunc(r.schema.LocalOffsets, isNear) {
			return true
		}
	}
	return false
}

// inferLocalOffsets returns the distinct UTC offsets if rows should be aligned by their local time, so that a
// peak at 08:00 stays at 08:00 across daylight saving. It returns nil for elapsed time, which r.times holds.
func (r *reader) inferLocalOffsets(resampled bool) []int32 {
	if r.time == nil || r.time.Offsets == nil {
		return nil
	}
	offsets := map[int32]bool{}
	var localError, elapsedError float64
	for series, rows := range r.rows {
		low, high := int32(math.MaxInt32), int32(math.MinInt32)
		for _, row := range rows {
			offsets[r.time.Offsets[row]] = true
			low, high = min(low, r.time.Offsets[row]), max(high, r.time.Offsets[row])
		}
		if high-low > hour {
			return nil // The series mixes time zones.
		}
		if high > low {
			local, elapsed := r.compareAlignments(series)
			localError, elapsedError = localError+local, elapsedError+elapsed
		}
	}
	// A shift of an hour must be a whole number of steps, unless the time of day is irrelevant.
	step := r.times.inferFixedStep(Seconds).Step
	// Local time is the default. A ratio nearer 1 lets noise select elapsed time.
	const maxErrorRatio = 0.7
	if !resampled && step < day-hour && (math.Mod(hour, step) != 0 || elapsedError < maxErrorRatio*localError) {
		return nil
	}
	return slices.Sorted(maps.Keys(offsets))
}

// compareAlignments returns the absolute error of predicting each value after a change of offset from the
// value a day or a week earlier, in local time and in elapsed time. Solar power, for one, follows the latter.
func (r *reader) compareAlignments(series int) (localError, elapsedError float64) {
	rows, times := r.rows[series], r.times[series]
	for i, row := range rows {
		for _, lag := range []Timestamp{day, week} {
			elapsed, found := slices.BinarySearch(times, times[i]-lag)
			if !found || r.time.Offsets[rows[elapsed]] == r.time.Offsets[row] {
				continue
			}
			local, found := slices.BinarySearch(times, times[i]-lag+Timestamp(r.time.Offsets[row]-r.time.Offsets[rows[elapsed]]))
			if found && IsObserved(r.values[row]+r.values[rows[local]]+r.values[rows[elapsed]]) {
				localError += math.Abs(r.values[row] - r.values[rows[local]])
				elapsedError += math.Abs(r.values[row] - r.values[rows[elapsed]])
			}
		}
	}
	return localError, elapsedError
}

// isDaylightSavingRepeat reports whether row i of a series has the local time of the row before it because
// daylight saving ended.
func (r *reader) isDaylightSavingRepeat(series, i int) bool {
	rows, times := r.rows[series], r.times[series]
	if r.calendar.isDailyOrCoarser() || r.calendar.Step > hour || i >= 2 && times[i-2] == times[i] {
		return false
	}
	if r.useRowOffsets {
		return r.time.Offsets[rows[i]] != r.time.Offsets[rows[i-1]]
	}
	if r.time.ParseFormat().TimeForm != table.DateTimeForm || !isRepeatedLocalHour(times[i]) {
		return false
	}
	r.averagedCount++
	return true
}

// isRepeatedLocalHour reports whether a local time may occur twice at the end of daylight saving: between
// 01:00 and 04:00 on the transition Sundays of Europe, North America, Australia and New Zealand.
func isRepeatedLocalHour(ts Timestamp) bool {
	t := ts.ToTime()
	lastOfOctober := t.Month() == time.October && t.Day() >= 25
	firstOfMonth := (t.Month() == time.November || t.Month() == time.April) && t.Day() <= 7
	return t.Weekday() == time.Sunday && t.Hour() >= 1 && t.Hour() <= 3 && (lastOfOctober || firstOfMonth)
}
