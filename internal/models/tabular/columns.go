package tabular

import (
	"cmp"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

// columnRoles holds a table's columns by the role that the options assign them.
type columnRoles struct {
	targets []*table.Column
	// inputs holds the columns that may become features.
	inputs []*table.Column
	// text holds the inputs that the option text names.
	text []*table.Column
	// group, orderBy and weights are nil unless their options are set.
	group, orderBy, weights *table.Column
	warnings                []string
}

func assignRoles(t *table.Table, o Options, task learn.Task) (columnRoles, error) {
	finder := features.NewColumnFinder(t)
	var firstErr error
	find := func(option string, names []string) []int {
		indexes, err := finder.Find(option, names)
		if firstErr == nil {
			firstErr = err
		}
		return indexes
	}
	targets, requested := find("target", o.Target), find("features", o.Features)
	ignored, categorical := find("ignore", o.Ignore), find("categorical", o.Categorical)
	text := find("text", o.Text)
	if firstErr != nil {
		return columnRoles{}, firstErr
	}

	if task == learn.Classification {
		categorical = append(categorical, targets...)
	}
	columns := slices.Clone(t.Columns)
	for _, i := range slices.Concat(categorical, text) {
		columns[i] = columns[i].AsText()
	}
	r := columnRoles{text: table.Gather(columns, text)}
	splitColumns, err := r.assignSplitColumns(t, o)
	if err != nil {
		return r, err
	}
	for _, i := range targets {
		if slices.Contains(splitColumns, i) || slices.Contains(text, i) {
			return r, fault.New(fault.Unprocessable, "column %.80q is the target, so the options group, order_by and text cannot name it", columns[i].Name)
		}
	}
	if r.group != nil && !slices.Contains(requested, splitColumns[0]) {
		ignored = append(ignored, splitColumns[0])
	}
	if i := slices.Index(t.Columns, r.weights); i >= 0 && !slices.Contains(requested, i) {
		ignored = append(ignored, i)
	}
	for _, i := range targets {
		if slices.Contains(requested, i) {
			return columnRoles{}, fault.New(fault.Unprocessable, "column %.80q is the target, so it cannot be in the option features too", columns[i].Name)
		}
		r.targets = append(r.targets, columns[i])
	}
	for _, i := range slices.Concat(targets, ignored) {
		columns[i] = nil
	}
	if len(requested) > 0 {
		columns = table.Gather(columns, requested)
	}
	r.inputs = slices.DeleteFunc(columns, func(c *table.Column) bool { return c == nil })
	if !o.Textbook {
		r.convertCodesToText()
	}
	sortColumns(r.inputs, o.ColumnOrder)
	return r, r.checkParseErrors()
}

// sortColumns moves the columns that order names to the front, in that order.
func sortColumns(columns []*table.Column, order []string) {
	index, ranks := table.NewIndex(order), make(map[*table.Column]uint, len(columns))
	for _, column := range columns {
		ranks[column] = uint(index.Find(column.Name)) // -1 becomes the highest rank
	}
	slices.SortStableFunc(columns, func(a, b *table.Column) int { return cmp.Compare(ranks[a], ranks[b]) })
}

// assignSplitColumns sets weights, group and orderBy. It returns the indexes in t of the last two, if they are set.
func (r *columnRoles) assignSplitColumns(t *table.Table, o Options) (indexes []int, err error) {
	find := func(option, name string) (*table.Column, error) {
		if name == "" {
			return nil, nil
		}
		found, err := features.NewColumnFinder(t).Find(option, []string{name})
		if err != nil {
			return nil, err
		}
		if len(found) != 1 {
			return nil, fault.New(fault.Unprocessable, "the option %s takes one column, not %d", option, len(found))
		}
		indexes = append(indexes, found[0])
		return t.Columns[found[0]], nil
	}
	r.weights, err = find("weight", o.Weight)
	if err != nil {
		return nil, err
	}
	indexes = nil
	r.group, err = find("group", o.Group)
	if err != nil {
		return nil, err
	}
	// As text, ids that are too long for a float64, or of mixed types, stay distinct.
	if r.group != nil {
		r.group = r.group.AsText()
	}
	r.orderBy, err = find("order_by", o.OrderBy)
	if err != nil || r.orderBy == nil {
		return indexes, err
	}
	return indexes, r.orderBy.TargetErr()
}

// convertCodesToText makes categories of the inputs that are codes, such as 007 or a postal code.
func (r *columnRoles) convertCodesToText() {
	var names []string
	for i, column := range r.inputs {
		if column.IsCode() || features.IsNamedCode(column) {
			r.inputs[i] = column.AsText()
			names = append(names, column.Name)
		}
	}
	if len(names) > 0 {
		r.warnings = append(r.warnings, "used as categories, since their numbers are written or named as codes: "+fault.QuoteTruncated(names))
	}
}

func (r columnRoles) checkParseErrors() error {
	for _, column := range r.targets {
		if err := column.TargetErr(); err != nil {
			return err
		}
	}
	for _, column := range r.inputs {
		if err := column.Err(); err != nil {
			return err
		}
	}
	return nil
}
