// Package timeseries converts a table to evenly spaced series: it finds the time columns, infers the
// calendar, aggregates rows that share a step, and aligns each series and its covariates to the calendar.
package timeseries

import (
	"cmp"
	"context"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// Options name the columns to read and how to align them. Only Target is required.
type Options struct {
	Target string
	// Time lists the columns that together hold the time, and Series those that identify a series.
	Time, Series []string
	// Covariates lists the columns whose future values are known.
	Covariates []string
	// Ignore lists columns that are never detected as time columns.
	Ignore []string
	// Gaps is ZeroGaps, InterpolateGaps, or "" to infer it. Aggregate is Sum, Mean or "".
	Gaps, Aggregate string
	// Frequency, if set, is the step to resample to, such as "day" or "15m".
	Frequency string
	// MaxGapFill is the maximum ratio of a series' length, gaps included, to its row count.
	MaxGapFill int
}

// The values of Options.Gaps and Options.Aggregate.
const (
	ZeroGaps        = "zero"
	InterpolateGaps = "interpolate"
	Sum             = "sum"
	Mean            = "mean"
)

// Check rejects option values that are invalid for any table.
func (o Options) Check() error {
	if !slices.Contains([]string{"", ZeroGaps, InterpolateGaps}, o.Gaps) {
		return fault.New(fault.Invalid, "gaps must be zero or interpolate, not %.40q", o.Gaps)
	}
	if !slices.Contains([]string{"", Sum, Mean}, o.Aggregate) {
		return fault.New(fault.Invalid, "aggregate must be sum or mean, not %.40q", o.Aggregate)
	}
	if _, ok := parseFrequency(o.Frequency); !ok && o.Frequency != "" {
		return fault.New(fault.Invalid, "frequency must be minute, hour, day, week, month, quarter, year, or a duration that divides a day, such as 15m; not %.40q", o.Frequency)
	}
	return nil
}

// A Dataset is the series of a training table, with what is needed to read later tables the same way.
type Dataset struct {
	Schema   Schema
	Calendar Calendar
	Panel    Panel
	Warnings []string
}

// Read infers the schema and calendar of a table, and returns its series. It checks ctx during or after each pass
// over the rows.
func Read(ctx context.Context, t *table.Table, o Options) (*Dataset, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	r, err := newTrainingReader(ctx, t, o)
	if err != nil {
		return nil, err
	}
	if err := r.inferCalendar(ctx, o.Frequency); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.computeStepIndexes(), ctx.Err()); err != nil {
		return nil, err
	}
	if o.Gaps == "" {
		r.schema.ZeroAbsent = r.schema.Resampled && r.schema.Aggregate == Sum || r.areAbsentRowsZeros()
	}
	p, err := r.buildPanel(nil)
	if err != nil {
		return nil, err
	}
	if r.hasPerSeriesCounter(p) {
		for i := range p {
			p[i].endOffset = 0
		}
	}
	return &Dataset{Schema: r.schema, Calendar: r.calendar, Panel: p, Warnings: r.collectWarnings()}, nil
}

// AdmitFunc is called with the size of a panel before its values are allocated. An error aborts the read.
type AdmitFunc func(seriesCount, stepCount int) error

// ReadPanel aligns a table of the schema's Fields to an existing calendar. If the schema has covariates, a
// series may consist of future rows only, and then has no Values. admit may be nil.
func (s Schema) ReadPanel(ctx context.Context, t *table.Table, c Calendar, maxGapFill int, admit AdmitFunc) (p Panel, warnings []string, err error) {
	r, err := s.newHistoryReader(ctx, t, c, maxGapFill)
	if err != nil {
		return nil, nil, err
	}
	if err := r.checkFrequency(); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(r.computeStepIndexes(), ctx.Err()); err != nil {
		return nil, nil, err
	}
	p, err = r.buildPanel(admit)
	return p, r.collectWarnings(), err
}
