package timeseries

import (
	"math"
	"slices"

	"github.com/radialine/radialine/internal/fault"
)

// maxSteps limits a series' length, so that step indexes cannot overflow.
const maxSteps = math.MaxInt32

// computeStepIndexes sets r.indexes.
func (r *reader) computeStepIndexes() error {
	switch {
	case r.schema.Resampled:
		r.resample()
	case r.calendar.isDailyOrCoarser():
		r.times.snapToDays()
	}
	if r.calendar.Unit == WeeklySlots {
		r.dropRowsOutsideSlots()
	}
	r.indexes = make([][]int, len(r.rows))
	for series := range r.rows {
		if err := r.indexSeries(series); err != nil {
			return err
		}
	}
	return nil
}

// dropRows removes the rows that match, and any series that loses its last value. It returns their number.
func (r *reader) dropRows(matches func(row int, ts Timestamp) bool) (count int) {
	var keptRows [][]int
	var keptTimes timeline
	for series, rows := range r.rows {
		times, n, hadValue := r.times[series], 0, slices.ContainsFunc(rows, r.hasValue)
		for i, row := range rows {
			if !matches(row, times[i]) {
				rows[n], times[n] = row, times[i]
				n++
			}
		}
		count += len(rows) - n
		if n > 0 && hadValue == slices.ContainsFunc(rows[:n], r.hasValue) {
			keptRows = append(keptRows, rows[:n])
			keptTimes = append(keptTimes, times[:n])
		}
	}
	r.rows, r.times = keptRows, keptTimes
	return count
}

// dropRowsOutsideSlots removes a few rows at times that the calendar skips, such as one Sunday among weekdays.
func (r *reader) dropRowsOutsideSlots() {
	// A higher fraction keeps the calendar of a less regular table, and discards more of its rows.
	const maxFraction = 0.2
	isOutside := func(_ int, m Timestamp) bool { return math.Mod(r.calendar.slotIndex(m), 1) != 0 }
	var outside, total float64
	example := -1
	for series, times := range r.times {
		for i, m := range times {
			total++
			if isOutside(0, m) {
				outside++
				example = r.rows[series][i]
			}
		}
	}
	if outside > 0 && outside <= maxFraction*total {
		r.warn("%d of the rows, such as %s, were left out: they fall on a weekday or hour that otherwise has no values", r.dropRows(isOutside), r.source.DescribeRow(example))
	}
}

func (r *reader) indexSeries(series int) error {
	rows, times, c := r.rows[series], r.times[series], r.calendar
	indexes := make([]int, len(rows))
	irregular := 0
	for i := 1; i < len(rows); i++ {
		steps := c.CountSteps(times[i-1], times[i])
		if steps == 0 && r.schema.Aggregate == "" && !r.isDaylightSavingRepeat(series, i) {
			return r.newRepeatError(rows[i-1], rows[i])
		}
		if math.Abs(steps-math.Round(steps)) > stepTolerance {
			irregular++
		}
		skipsLocalHour := c.Unit == Seconds && times[i]-times[i-1] == Timestamp(c.Step-hour)
		if steps != 0 && steps < 1-2*stepTolerance+1e-9 && !skipsLocalHour || irregular > 2+len(rows)/10 {
			return fault.New(fault.Unprocessable, "the times in column %.80q are not evenly spaced: the usual step is %s, but %s comes %.3g steps after %s; resample them with frequency=day or the like, or remove the column to take the rows in order",
				r.time.Name, c, r.source.DescribeRow(rows[i]), steps, r.source.DescribeRow(rows[i-1]))
		}
		if !(float64(indexes[i-1])+steps < maxSteps) {
			return r.newGapError(series)
		}
		indexes[i] = indexes[i-1] + int(math.Round(steps))
	}
	r.indexes[series] = indexes
	return nil
}

func (r *reader) newRepeatError(first, second int) error {
	hint := "combine such rows with aggregate=sum or aggregate=mean, or name the columns that identify stacked series with series="
	if !r.schema.HasDates() {
		hint += "; if the time is spread over several columns, name them all, as in time=Year,Month"
	}
	if r.isHistory {
		hint = "keep one row for each time and series"
	}
	return fault.New(fault.Unprocessable, "%s repeats the time of %s, %s, in column %.80q; %s", r.source.DescribeRow(max(first, second)),
		r.source.DescribeRow(min(first, second)), DescribeTime(r.schema.FormatTime(r.parseTime(second), r.getUTCOffset(second))), r.time.Name, hint)
}

func (r *reader) newGapError(series int) error {
	rows, times := r.rows[series], r.times[series]
	widest := 1
	for i := 2; i < len(times); i++ {
		if times[i]-times[i-1] > times[widest]-times[widest-1] {
			widest = i
		}
	}
	return fault.New(fault.Unprocessable, "filling the gaps at a step of %s would make the series over %d times as long as its %d rows (--max-gap-fill); the widest gap is between %s and %s",
		r.calendar, r.maxGapFill, len(rows), r.source.DescribeRow(rows[widest-1]), r.source.DescribeRow(rows[widest]))
}
