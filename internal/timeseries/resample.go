package timeseries

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// parseFrequency returns the calendar that a value of the option frequency names.
func parseFrequency(name string) (c Calendar, ok bool) {
	switch strings.ToLower(name) {
	case "minute":
		return Calendar{Unit: Seconds, Step: minute}, true
	case "hour", "hourly":
		return Calendar{Unit: Seconds, Step: hour}, true
	case "day", "daily":
		return Calendar{Unit: Seconds, Step: day}, true
	case "week", "weekly":
		return Calendar{Unit: Seconds, Step: week}, true
	case "month", "monthly":
		return Calendar{Unit: Months, Step: 1, Day: 1}, true
	case "quarter", "quarterly":
		return Calendar{Unit: Months, Step: 3, Day: 1}, true
	case "year", "yearly":
		return Calendar{Unit: Months, Step: 12, Day: 1}, true
	}
	// The duration parser is case-sensitive, so pandas' "1M" for a month is not read as a minute.
	step, err := time.ParseDuration(name)
	if err != nil || step < time.Second || step%time.Second != 0 || 24*time.Hour%step != 0 {
		return Calendar{}, false
	}
	return Calendar{Unit: Seconds, Step: step.Seconds()}, true
}

// truncateToStep returns the start of the step that contains ts, for a calendar from parseFrequency. Weeks
// start on Monday.
func (c Calendar) truncateToStep(ts Timestamp) Timestamp {
	if c.Unit == Months {
		return ts.truncateToDay().moveToMonth(ts.monthIndex()/int(c.Step)*int(c.Step), 1)
	}
	monday, offset := ts.splitWeek()
	return Timestamp(monday + math.Floor(offset/c.Step)*c.Step)
}

// resample rounds each timestamp down to the start of its step. Sums over steps that the table covers only in
// part would be too low, so the rows of such a first or last step are dropped.
func (r *reader) resample() {
	first, last := r.findPartialSteps()
	for _, times := range r.times {
		for i, m := range times {
			times[i] = r.calendar.truncateToStep(m)
		}
	}
	dropped := r.dropRows(func(row int, m Timestamp) bool { return r.hasValue(row) && (m == first || m == last) })
	if dropped > 0 {
		r.warn("%d of the rows were left out: the table covers only part of their step of %s, at its start or end", dropped, r.calendar)
	}
}

// findPartialSteps returns the start of the first and of the last step, each NaN unless it is partial: the rows
// leave more of it uncovered at the table's edge than in any other step, by over a tenth of a step.
func (r *reader) findPartialSteps() (first, last Timestamp) {
	const minSteps, tolerance = 4, 0.1
	first, last = Timestamp(math.NaN()), Timestamp(math.NaN())
	// margins maps the start of a step to the seconds before its first row and after its last.
	margins := map[Timestamp][2]float64{}
	for series, times := range r.times {
		for i, m := range times {
			if !r.hasValue(r.rows[series][i]) {
				continue
			}
			start := r.calendar.truncateToStep(m)
			margin := [2]float64{float64(m - start), float64(r.calendar.AddSteps(start, 1) - m)}
			if previous, seen := margins[start]; seen {
				margin = [2]float64{min(margin[0], previous[0]), min(margin[1], previous[1])}
			}
			margins[start] = margin
		}
	}
	starts := slices.Sorted(maps.Keys(margins))
	if r.schema.Aggregate != Sum || len(starts) < minSteps {
		return first, last
	}
	var usual [2]float64
	for _, start := range starts[1 : len(starts)-1] {
		usual = [2]float64{max(usual[0], margins[start][0]), max(usual[1], margins[start][1])}
	}
	toleranceSpan := tolerance * float64(r.calendar.AddSteps(starts[0], 1)-starts[0])
	if margins[starts[0]][0] > usual[0]+toleranceSpan {
		first = starts[0]
	}
	if end := starts[len(starts)-1]; margins[end][1] > usual[1]+toleranceSpan {
		last = end
	}
	return first, last
}
