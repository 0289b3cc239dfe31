package timeseries

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// maxExactInteger is the largest integer up to which every integer is a float64.
const maxExactInteger = 1 << 53

// inferTimeSchema sets the schema's description of the time columns, and binds them.
func (r *reader) inferTimeSchema(columns []*table.Column) (err error) {
	switch {
	case len(columns) == 0:
		return nil
	case len(columns) > 1:
		r.schema.TimeParts, err = assignPartUnits(columns)
		if err != nil {
			return err
		}
		r.schema.Time = new(describeTimeParts(r.schema.TimeParts))
		return r.bindTime(columns)
	}
	c := columns[0]
	r.schema.Time = new(c.Field)
	switch {
	case c.Type != table.Number:
	case slices.ContainsFunc(c.Numbers, func(n float64) bool { return math.Abs(n) > maxExactInteger }):
		r.inferTimeOrigin(c)
	default:
		r.schema.Packed = detectNumericDateFormat(c.Numbers)
		if r.schema.Packed == "" {
			// Reading then fails at the first invalid date, instead of taking 202352 and 202401 as 49 steps apart.
			r.schema.Packed = detectApproximateDateFormat(c.Numbers)
		}
	}
	return r.bindTime(columns)
}

// inferTimeOrigin handles integers beyond float64. If they are whole seconds apart they are Unix nanoseconds,
// and the origin is their common fraction of a second. Otherwise they count from the first one.
func (r *reader) inferTimeOrigin(c *table.Column) {
	integers := parseIntegers(c)
	first := slices.IndexFunc(c.Numbers, IsObserved)
	if integers == nil {
		return
	}
	r.schema.TimeOrigin = integers[first]
	for row, n := range integers {
		if !c.IsMissing(row) && (n-integers[first])%1e9 != 0 {
			return
		}
	}
	r.schema.Packed, r.schema.TimeOrigin = unixNanos, integers[first]%1e9
}

// parseIntegers returns a numeric column's cells with all their digits, or nil if one is not an int64.
func parseIntegers(c *table.Column) []int64 {
	text, integers := c.AsText(), make([]int64, len(c.Numbers))
	for row, n := range c.Numbers {
		if !IsObserved(n) {
			continue
		}
		exact, err := strconv.ParseInt(text.Levels[text.Codes[row]], 10, 64)
		if err != nil && math.Abs(n) >= math.MaxInt64/2 {
			return nil
		}
		if err != nil {
			exact = int64(n)
		}
		integers[row] = exact
	}
	return integers
}

// bindTime sets r.time from the schema's time columns.
func (r *reader) bindTime(columns []*table.Column) (err error) {
	switch {
	case len(columns) == 0:
	case r.schema.TimeParts != nil:
		r.time, err = combineTimeParts(r.source, columns, r.schema.TimeParts, *r.schema.Time)
	case r.schema.TimeOrigin != 0:
		r.time = &table.Column{Field: columns[0].Field, Numbers: slices.Clone(columns[0].Numbers)}
		for row, n := range parseIntegers(columns[0]) {
			if !r.time.IsMissing(row) {
				r.time.Numbers[row] = float64(n - r.schema.TimeOrigin)
			}
		}
	default:
		r.time = columns[0]
	}
	return err
}

// computeTimestamps sorts each series' rows by time and sets r.times. Without a time column, the timestamps
// are each series' row numbers, from 1.
func (r *reader) computeTimestamps(ctx context.Context) error {
	r.useRowOffsets = r.acceptsRowOffsets()
	r.times = make(timeline, len(r.rows))
	for series, rows := range r.rows {
		if r.time != nil {
			slices.SortStableFunc(rows, r.compareTimes)
		}
		times := make([]Timestamp, len(rows))
		for i, row := range rows {
			if err := checkCanceled(ctx, row); err != nil {
				return err
			}
			times[i] = Timestamp(i + 1)
			if r.time != nil {
				times[i] = r.parseTime(row)
			}
			if !IsObserved(float64(times[i])) {
				return fault.New(fault.Unprocessable, "%s: %s in column %.80q is not a valid date of the form %s; correct it, or write the column's times as 2024-01-31",
					r.source.DescribeRow(row), strconv.FormatFloat(r.time.Numbers[row], 'f', -1, 64), r.time.Name, r.schema.Packed.describe())
			}
		}
		r.times[series] = times
	}
	return nil
}

func (r *reader) compareTimes(a, b int) int {
	if r.schema.Packed == monthDotYear || r.useRowOffsets {
		return cmp.Or(cmp.Compare(r.parseTime(a), r.parseTime(b)), cmp.Compare(r.time.Numbers[a], r.time.Numbers[b]))
	}
	return cmp.Compare(r.time.Numbers[a], r.time.Numbers[b])
}

// parseTime returns a row's timestamp, or NaN for an invalid date.
func (r *reader) parseTime(row int) Timestamp {
	if r.schema.Packed != "" {
		return r.schema.Packed.parse(r.time.Numbers[row])
	}
	return Timestamp(r.time.Numbers[row] + float64(r.getUTCOffset(row)))
}
