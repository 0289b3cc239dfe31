package models

import (
	"slices"

	"github.com/radialine/radialine/internal/table"
)

// ForModelColumns returns o for training on a table that holds exactly m's features, already typed, and its targets.
func (o Options) ForModelColumns(m *Model) Options {
	o.Target, o.Task, o.Algorithm = m.report.Target, m.report.Task, m.report.Algorithm
	o.Features, o.Ignore, o.Categorical, o.Group, o.OrderBy, o.Weight = nil, nil, nil, "", "", ""
	names := table.FieldNames(m.Fields(), nil)
	o.Text = slices.DeleteFunc(slices.Clone(o.Text), func(name string) bool { return table.FindName(names, name) < 0 })
	return o
}
