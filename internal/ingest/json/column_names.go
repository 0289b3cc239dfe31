package json

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/header"
	"github.com/radialine/radialine/internal/table"
)

// NameColumns names the columns of the rows that were read.
func (r *Reader) NameColumns(o *table.Options, fields []table.Field) error {
	builder := r.builder
	switch {
	case builder.Rows == 0:
		return nameEmptyTable(builder, o, fields)
	case r.shape != '{':
		return r.nameLists(o, fields)
	case r.hasAbsent:
		builder.MergeEquivalentColumns()
	}
	if err := r.expandNullObjects(fields); err != nil {
		return err
	}
	if r.mayBeColumnOriented && builder.Rows == 1 {
		if _, err := table.BindFields(builder.Names, fields, nil); err != nil || fields == nil {
			return newColumnOrientedError()
		}
	}
	if r.skippedKey != "" && fields == nil {
		builder.Warn("%q and later nested keys were left out: more than %d are absent from the first row", fault.Truncate(r.skippedKey), maxSparseColumns)
	}
	if fields == nil {
		names := slices.Clone(builder.Names)
		for j, name := range names {
			names[j] = table.CleanName(name)
		}
		builder.SetNames(names, builder.Positions.Describe(0))
	}
	return nil
}

func newColumnOrientedError() error {
	return fault.New(fault.Unprocessable, `the JSON has an object for each column, as pandas' to_json writes by default; `+
		`send a list of rows, which to_json(orient="records") writes`)
}

// nameEmptyTable adds the requested columns to a table without rows.
func nameEmptyTable(builder *table.Builder, o *table.Options, fields []table.Field) error {
	names := o.Columns
	if fields != nil {
		names = table.FieldNames(fields, nil)
	}
	for _, name := range names {
		if err := builder.AddColumn(name); err != nil {
			return err
		}
	}
	return nil
}

// nameLists names the columns of rows that are lists, and rejects the rows of another length.
func (r *Reader) nameLists(o *table.Options, fields []table.Field) error {
	builder, firstLength := r.builder, r.countValues(0)
	hasHeader := o.Header != nil && *o.Header
	fields = o.SelectPositionalFields(firstLength, fields)
	var names []string
	describeExpected := func() string {
		return fmt.Sprintf("the first row has %d; give null for a value that is missing", firstLength)
	}
	switch {
	case len(o.Columns) > 0:
		names = slices.Clone(o.Columns)
		builder.SetNames(names, "columns")
		describeExpected = func() string { return fmt.Sprintf("columns has %d names", len(o.Columns)) }
	case hasHeader:
		for j := range firstLength {
			names = append(names, strings.Clone(table.CleanName(builder.Columns[j].CellText(0))))
		}
		builder.SetNames(names, builder.Positions.Describe(0))
	case o.Header != nil:
		names = header.PositionalNames(firstLength, firstLength, fields)
	case fields == nil:
		return fault.New(fault.Unprocessable, "the rows are lists, so their columns have no names; name them with columns, "+
			"pass header=true if the first row does, or header=false to call them c1, c2 and so on")
	default:
		names = table.FieldNames(fields, builder.Names[:0])
		describeExpected = func() string {
			return fmt.Sprintf("the model takes %d (%s); give those in order, or name yours with columns", len(fields), fault.QuoteTruncated(table.FieldNames(fields, nil)))
		}
	}
	if hasHeader {
		builder.SliceRows(1, builder.Rows)
	}
	if r.hasAbsent || len(names) != len(builder.Columns) {
		if err := r.resizeRows(len(names), describeExpected); err != nil {
			return err
		}
	}
	builder.Names = names
	return nil
}

// resizeRows rejects the rows that do not have length values, and gives the builder that many columns.
func (r *Reader) resizeRows(length int, describeExpected func() string) error {
	builder := r.builder
	for row := range builder.Rows {
		count := r.countValues(row)
		if count == length {
			continue
		}
		cause := fault.New(fault.Unprocessable, "%s has %d values, but %s%s", builder.Positions.Describe(row), count, describeExpected(), r.listHint())
		if !builder.Batch.SkipInvalidRows && count > 0 {
			return cause
		}
		if err := builder.RejectRow(row, cause); err != nil {
			return err
		}
	}
	builder.Names = nil // The caller's names may share its memory.
	for len(builder.Columns) < length {
		if err := builder.AddColumn(""); err != nil {
			return err
		}
	}
	builder.Columns = builder.Columns[:length]
	return nil
}

// countValues returns the length of the list in a row.
func (r *Reader) countValues(row int) int {
	return sort.Search(len(r.builder.Columns), func(j int) bool { return r.builder.Columns[j].Kinds[row] == table.AbsentCell })
}

func (r *Reader) listHint() string {
	if r.shape == 0 {
		return "; each row must be a list of its own, as in [[1, 2]]"
	}
	return ""
}
