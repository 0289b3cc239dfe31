package timeseries

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/radialine/radialine/internal/table"
)

// A Schema identifies the columns that hold a panel, and how to read them. It is stored by field name with
// a model. The zero value of each field after Packed gives the behavior of format 1.
type Schema struct {
	Target table.Field
	// Time is nil if rows are taken in order. Key is nil if there is one series.
	Time, Key *table.Field
	// Packed is set if dates are written as numbers.
	Packed NumericDateFormat

	// TimeParts is set if the time is spread over several columns. Time then describes their combination.
	TimeParts []TimePart
	// TimeOrigin is subtracted from integer times that are too large for a float64, such as Unix nanoseconds.
	TimeOrigin int64
	// LocalOffsets, if set, lists the UTC offsets seen in training, and aligns rows by their local time.
	LocalOffsets []int32
	// ExtraKeys lists the key columns after Key.
	ExtraKeys  []table.Field
	Covariates []Covariate
	// Aggregate is Sum or Mean for rows that share a step, or "" to reject them.
	Aggregate string
	// Resampled is set if each timestamp is rounded down to the start of its step.
	Resampled bool
	// DateOnly is set if resampling has made the time of day meaningless.
	DateOnly bool
	// ZeroAbsent makes a step without a row 0, and ZeroEmpty a step whose target cell is empty.
	ZeroAbsent, ZeroEmpty bool
	// DropsSentinels enables the detection of codes for missing values, such as -999.
	DropsSentinels bool
}

// KeyFields lists the columns that identify a series.
func (s Schema) KeyFields() []table.Field {
	if s.Key == nil {
		return nil
	}
	return append([]table.Field{*s.Key}, s.ExtraKeys...)
}

// Fields lists the columns that a history must have: the keys, the time, the covariates, then the target.
func (s Schema) Fields() []table.Field {
	fields := s.KeyFields()
	for _, part := range s.TimeParts {
		fields = append(fields, part.Field)
	}
	if s.Time != nil && s.TimeParts == nil {
		fields = append(fields, *s.Time)
	}
	for _, covariate := range s.Covariates {
		fields = append(fields, covariate.Field)
	}
	return append(fields, s.Target)
}

// Validate rejects a decoded schema that Read cannot have produced.
func (s Schema) Validate() error {
	isNumeric := func(f table.Field) bool { return f.Type == table.Number || f.Type == table.Boolean }
	valid := isNumeric(s.Target) && (s.Key != nil || s.ExtraKeys == nil) &&
		(s.Time == nil && s.TimeParts == nil && s.Packed == "" && !s.Resampled || s.Time != nil && (s.Time.Type == table.Number || s.Time.Type == table.Time))
	for _, key := range s.KeyFields() {
		valid = valid && key.Type == table.Text
	}
	for _, part := range s.TimeParts {
		valid = valid && part.Unit >= 0 && part.Unit < partUnitCount && (part.Field.Type == table.Text || part.Field.Type == table.Time || isNumeric(part.Field))
	}
	for _, covariate := range s.Covariates {
		valid = valid && (isNumeric(covariate.Field) || covariate.Field.Type == table.Text && len(covariate.Levels) <= maxLevels)
	}
	if !valid {
		return errors.New("the schema's columns have inconsistent types")
	}
	return nil
}

// HasDates reports whether timestamps are dates or times, and not plain numbers.
func (s Schema) HasDates() bool {
	return s.Packed != "" || s.Time != nil && s.Time.Type == table.Time
}

// FormatTime returns a timestamp in the form of its column: a float64, an int64 or an ISO 8601 string.
// utcOffset is the Offset of the timestamp's series.
func (s Schema) FormatTime(ts Timestamp, utcOffset int) any {
	switch {
	case s.Packed == unixNanos:
		return int64(math.Round(float64(ts)))*1e9 + s.TimeOrigin
	case s.TimeOrigin != 0:
		return int64(math.Round(float64(ts))) + s.TimeOrigin
	case s.Packed != "":
		return s.Packed.format(ts)
	case s.HasDates():
		return s.formatDate(ts, utcOffset)
	case float64(ts) == math.Trunc(float64(ts)):
		return float64(ts)
	}
	// Fifteen significant digits remove the rounding error of a step such as 0.1.
	number, _ := strconv.ParseFloat(strconv.FormatFloat(float64(ts), 'g', 15, 64), 64)
	return number
}

func (s Schema) formatDate(ts Timestamp, utcOffset int) string {
	field, format := *s.Time, s.Time.ParseFormat()
	field.Notation = &format
	if s.DateOnly && format.TimeForm == table.DateTimeForm {
		format.TimeForm = table.DateForm
	}
	if s.LocalOffsets == nil {
		utcOffset = format.Offset
	} else {
		// If the column has a time zone, the offset depends on the date.
		format.Offset = utcOffset
		_, utcOffset = field.Time(float64(ts) - float64(utcOffset)).Zone()
	}
	return field.FormatTime(float64(ts) - float64(utcOffset))
}

// DescribeTime returns a result of FormatTime as text, with no exponent.
func DescribeTime(formatted any) string {
	if number, ok := formatted.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(formatted)
}
