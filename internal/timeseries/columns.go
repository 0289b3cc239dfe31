package timeseries

import (
	"cmp"
	"context"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// columns holds the table columns that a Schema identifies.
type columns struct {
	source *table.Table
	target *table.Column
	// time and key are nil if there is none. Either may combine several columns of source.
	time, key  *table.Column
	covariates []*table.Column
}

// newTrainingReader selects the columns that the options name, and infers their schema.
func newTrainingReader(ctx context.Context, t *table.Table, o Options) (*reader, error) {
	r := &reader{maxGapFill: o.MaxGapFill}
	r.source = t
	r.schema = Schema{Aggregate: o.Aggregate, ZeroAbsent: o.Gaps == ZeroGaps, ZeroEmpty: o.Gaps == ZeroGaps, DropsSentinels: true}
	if o.Frequency != "" && o.Aggregate == "" {
		r.schema.Aggregate = Sum
		r.warn("the values within each step were summed; pass aggregate=mean to average them")
	}
	selector := columnSelector{source: t, roles: map[*table.Column]string{}}
	targets := selector.selectColumns("target", []string{o.Target}, "numbers", table.Number, table.Boolean)
	keys := selector.selectColumns("series", o.Series, "")
	times := selector.selectTimeColumns(o.Time)
	if selector.err == nil && len(times) == 0 {
		times, selector.err = r.detectTimeColumns(selector.listUnused(slices.Concat(o.Ignore, o.Covariates)), len(keys) > 0)
		selector.assignRole("time", times)
	}
	r.covariates = selector.selectCovariates(o.Covariates)
	if selector.err != nil {
		return nil, selector.err
	}
	r.target, r.schema.Target = targets[0], targets[0].Field
	for i, key := range keys {
		keys[i] = key.AsText()
		r.schema.ExtraKeys = append(r.schema.ExtraKeys, keys[i].Field)
	}
	if len(keys) > 0 {
		r.schema.Key, r.schema.ExtraKeys = new(keys[0].Field), r.schema.ExtraKeys[1:]
	}
	for _, c := range r.covariates {
		r.schema.Covariates = append(r.schema.Covariates, newCovariate(c))
	}
	if err := r.inferTimeSchema(times); err != nil {
		return nil, err
	}
	return r, r.readRows(ctx, keys)
}

// newHistoryReader binds a table that was read with the schema's Fields.
func (s Schema) newHistoryReader(ctx context.Context, t *table.Table, c Calendar, maxGapFill int) (*reader, error) {
	r := &reader{schema: s, calendar: c, maxGapFill: maxGapFill, isHistory: true}
	keyCount, last := len(s.KeyFields()), len(t.Columns)-1
	times := t.Columns[keyCount : last-len(s.Covariates)]
	r.columns = columns{source: t, target: t.Columns[last], covariates: t.Columns[last-len(s.Covariates) : last]}
	if err := r.bindTime(times); err != nil {
		return nil, err
	}
	if err := r.readRows(ctx, t.Columns[:keyCount]); err != nil {
		return nil, err
	}
	return r, r.computeTimestamps(ctx)
}

// A columnSelector assigns a role to each column that an option names. It keeps the first error.
type columnSelector struct {
	source *table.Table
	roles  map[*table.Column]string
	err    error
}

// selectColumns returns the named columns. If types is not empty, each must have one of them.
func (s *columnSelector) selectColumns(option string, names []string, expected string, types ...table.Type) (selected []*table.Column) {
	allNames := s.source.Names()
	for _, name := range names {
		i := table.FindName(allNames, name)
		if i < 0 {
			s.err = cmp.Or(s.err, fault.New(fault.Unprocessable, "%s names column %.80q, which the table does not have%s", option, name, fault.Suggest(name, allNames)))
			continue
		}
		c := s.source.Columns[i]
		if len(types) > 0 && !slices.Contains(types, c.Type) {
			s.err = cmp.Or(s.err, c.TargetErr(), fault.New(fault.Unprocessable, "column %.80q holds %s, but a forecast's %s must hold %s", c.Name, c.Type, option, expected))
		}
		if !slices.Contains(selected, c) {
			selected = append(selected, c)
		}
	}
	s.assignRole(option, selected)
	return selected
}

func (s *columnSelector) assignRole(role string, selected []*table.Column) {
	for _, c := range selected {
		if other, taken := s.roles[c]; taken {
			s.err = cmp.Or(s.err, fault.New(fault.Unprocessable, "column %.80q cannot be both %s and %s", c.Name, role, other))
		}
		s.roles[c] = role
	}
}

func (s *columnSelector) selectTimeColumns(names []string) []*table.Column {
	const expected = "dates, times or numbers; leave time out to take the rows in order"
	if len(names) > 1 {
		return s.selectColumns("time", names, expected, table.Time, table.Number, table.Text)
	}
	return s.selectColumns("time", names, expected, table.Time, table.Number)
}

// selectCovariates skips the target, time and key columns, which a forecast uses in any case.
func (s *columnSelector) selectCovariates(names []string) []*table.Column {
	allNames := s.source.Names()
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		i := table.FindName(allNames, name)
		return i >= 0 && s.roles[s.source.Columns[i]] != ""
	})
	if len(names) > maxCovariates {
		s.err = cmp.Or(s.err, fault.New(fault.Unprocessable, "features names %d columns, but a forecast takes at most %d", len(names), maxCovariates))
		return nil
	}
	return s.selectColumns("features", names, "numbers, booleans or labels", table.Number, table.Boolean, table.Text)
}

// listUnused returns the columns that have no role and are not in excluded.
func (s *columnSelector) listUnused(excluded []string) []*table.Column {
	return slices.DeleteFunc(slices.Clone(s.source.Columns), func(c *table.Column) bool {
		return s.roles[c] != "" || slices.Contains(excluded, c.Name)
	})
}
