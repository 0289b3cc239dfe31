package timeseries

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// maxMagnitude keeps the squares of values, and their sums, finite.
const maxMagnitude = 1e150

// A reader converts the rows of a table to a Panel.
type reader struct {
	columns
	schema     Schema
	calendar   Calendar
	maxGapFill int
	// isHistory is set for a table that continues the series of a trained model.
	isHistory     bool
	useRowOffsets bool

	// values holds each row's target, with NaN for sentinels.
	values []float64
	// rows, times and indexes hold each series' rows in time order, their timestamps, and their zero-based steps.
	rows    [][]int
	times   timeline
	indexes [][]int

	filledCount, zeroedCount, averagedCount, droppedCount int
	warnings                                              []string
}

func (r *reader) warn(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

// checkCanceled returns ctx.Err() at every 16,384th row of a pass, and nil at the others.
func checkCanceled(ctx context.Context, row int) error {
	if row%(1<<14) != 0 {
		return nil
	}
	return ctx.Err()
}

// readRows groups the rows into series, in order of first appearance.
func (r *reader) readRows(ctx context.Context, keys []*table.Column) error {
	r.key, r.values = combineKeys(keys, r.schema.DescribeKey()), r.target.Numbers
	if r.schema.DropsSentinels {
		r.dropSentinels()
	}
	seriesByCode := map[int32]int{}
	for row, value := range r.values {
		if err := cmp.Or(r.checkRow(row), checkCanceled(ctx, row)); err != nil {
			return err
		}
		if !IsObserved(value) && r.findEmptyIndexColumn(row) != nil {
			continue
		}
		var code int32
		if r.key != nil {
			code = r.key.Codes[row]
		}
		if _, seen := seriesByCode[code]; !seen {
			seriesByCode[code] = len(r.rows)
			r.rows = append(r.rows, nil)
		}
		r.rows[seriesByCode[code]] = append(r.rows[seriesByCode[code]], row)
	}
	if !r.isHistory || len(r.covariates) == 0 {
		r.dropEmptySeries()
	}
	if len(r.rows) == 0 {
		return fault.New(fault.Unprocessable, "too little history: column %.80q has no values", r.target.Name)
	}
	return nil
}

func (r *reader) checkRow(row int) error {
	if empty := r.findEmptyIndexColumn(row); empty != nil && IsObserved(r.values[row]) {
		return fault.New(fault.Unprocessable, "%s has a value but column %.80q is empty; set that cell or remove the row", r.source.DescribeRow(row), empty.Name)
	}
	for _, c := range append([]*table.Column{r.target}, r.covariates...) {
		if c.Type == table.Number && math.Abs(c.Numbers[row]) > maxMagnitude {
			return fault.New(fault.Unprocessable, "%s: %g in column %.80q is too large to forecast; rescale the column", r.source.DescribeRow(row), c.Numbers[row], c.Name)
		}
	}
	return nil
}

func (r *reader) dropEmptySeries() {
	r.rows = slices.DeleteFunc(r.rows, func(rows []int) bool {
		empty := !slices.ContainsFunc(rows, r.hasValue)
		if empty {
			r.droppedCount += len(rows)
		}
		return empty
	})
}

func (r *reader) hasValue(row int) bool { return IsObserved(r.values[row]) }

// findEmptyIndexColumn returns the time or key column if it is empty in this row, or else nil.
func (r *reader) findEmptyIndexColumn(row int) *table.Column {
	for _, c := range []*table.Column{r.time, r.key} {
		if c != nil && c.IsMissing(row) {
			return c
		}
	}
	return nil
}

// inferCalendar sets the timestamps and the calendar, which is that of frequency if it is not empty.
func (r *reader) inferCalendar(ctx context.Context, frequency string) error {
	if err := r.computeTimestamps(ctx); err != nil {
		return err
	}
	r.calendar, r.schema.Resampled = parseFrequency(frequency)
	if r.schema.Resampled && !r.schema.HasDates() {
		return fault.New(fault.Unprocessable, "frequency=%s needs a column of dates or times; name it with time=", frequency)
	}
	r.schema.DateOnly = r.schema.Resampled && r.calendar.isDailyOrCoarser()
	r.schema.LocalOffsets = r.inferLocalOffsets(r.schema.Resampled)
	if r.schema.LocalOffsets != nil {
		if err := r.computeTimestamps(ctx); err != nil {
			return err
		}
	}
	if !r.schema.Resampled && ctx.Err() == nil {
		r.calendar = inferCalendar(r.times, r.schema.HasDates())
	}
	return ctx.Err()
}

// checkFrequency rejects a history of which no adjacent timestamps are one step apart. A coarser series would
// otherwise be read as one with gaps.
func (r *reader) checkFrequency() error {
	pairCount := 0
	for from, to := range r.times.adjacentPairs() {
		if math.Abs(r.calendar.CountSteps(from, to)-1) <= stepTolerance {
			return nil
		}
		pairCount++
	}
	if pairCount < 2 || r.schema.Resampled || r.schema.ZeroAbsent {
		return nil
	}
	return fault.New(fault.Unprocessable, "the history's times are %s apart, but the model was trained at a step of %s; resample the history, or train on it",
		inferCalendar(r.times, r.schema.HasDates()), r.calendar)
}

// hasPerSeriesCounter reports whether the time column numbers each series' own steps, so that equal numbers
// are not simultaneous: all series start at 0 or 1, and at least a quarter end before the longest.
func (r *reader) hasPerSeriesCounter(p Panel) bool {
	earlyEndCount := 0
	for i, s := range p {
		if start := r.times[i][0]; r.schema.HasDates() || start != 0 && start != 1 {
			return false
		}
		earlyEndCount += min(s.endOffset, 1)
	}
	return 4*earlyEndCount >= len(p)
}

// collectWarnings describes the values that were filled, averaged or dropped.
func (r *reader) collectWarnings() []string {
	if r.filledCount > 0 {
		r.warn("gaps were filled: column %.80q has no value at %d of its times, at a step of %s%s", r.target.Name, r.filledCount, r.calendar, r.formatHint("if those values are 0, pass gaps=zero"))
	}
	if r.zeroedCount > 0 && !r.schema.ZeroEmpty {
		r.warn("%d times have no row and were taken as 0 in column %.80q, at a step of %s%s", r.zeroedCount, r.target.Name, r.calendar, r.formatHint("if their values are unknown, pass gaps=interpolate"))
	}
	if r.averagedCount > 0 {
		r.warn("%d of the times came twice as daylight saving ended; each pair of values was averaged", r.averagedCount)
	}
	if r.droppedCount > 0 {
		r.warn("%d of the rows were left out: they come before the first or after the last value in column %.80q", r.droppedCount, r.target.Name)
	}
	return r.warnings
}

// formatHint returns a hint about a training option as the end of a message, or "" for a history.
func (r *reader) formatHint(hint string) string {
	if r.isHistory {
		return ""
	}
	return "; " + hint
}
