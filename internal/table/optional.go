package table

import (
	"context"
	"slices"
)

// optionalColumns holds the unparsed cells of the columns that BatchOptions.Optional names, with what is needed
// to parse them as the rest of their file was parsed.
type optionalColumns struct {
	names         []string
	cells         []RawColumn
	options       Options
	separator     byte
	isSpreadsheet bool
}

// forEachOptionalColumn calls visit with each name in Optional that is among names, and with its index there.
func (o *BatchOptions) forEachOptionalColumn(names []string, visit func(name string, j int)) {
	const maxLinearSearches = 4 // Beyond this, building an Index is faster.
	find := func(name string) int { return FindName(names, name) }
	if len(o.Optional) > maxLinearSearches {
		find = NewIndex(names).Find
	}
	for _, name := range o.Optional {
		if j := find(name); j >= 0 {
			visit(name, j)
		}
	}
}

func (b *Builder) copyOptionalColumns(t *Table, o *Options, names []string, getColumn func(j int) *RawColumn) (err error) {
	if len(b.Batch.Optional) == 0 {
		return nil
	}
	b.Batch.forEachOptionalColumn(names, func(name string, j int) {
		const copyCount = 4 // this copy, and those of ReadOptionalTexts or Reparse
		c := getColumn(j)
		if err == nil {
			err = b.Memory.Add(copyCount * int64(BytesPerCell*len(c.Kinds)+len(c.Text)))
		}
		if err == nil {
			t.AddOptionalColumn(name, c.clone())
		}
	})
	t.optional.options, t.optional.separator, t.optional.isSpreadsheet = *o, b.Separator, b.IsSpreadsheet
	return err
}

// AddOptionalColumn adds unparsed cells, one for each row, for ReadOptionalTexts and Reparse.
func (t *Table) AddOptionalColumn(name string, cells RawColumn) {
	t.optional.names = append(t.optional.names, name)
	t.optional.cells = append(t.optional.cells, cells)
}

func (c *RawColumn) clone() RawColumn {
	cloned := *c
	cloned.Kinds, cloned.Values, cloned.Text = slices.Clone(c.Kinds), slices.Clone(c.Values), slices.Clone(c.Text)
	return cloned
}

// HasOptionalColumn reports whether a column that BatchOptions.Optional named was present.
func (t *Table) HasOptionalColumn(name string) bool { return slices.Contains(t.optional.names, name) }

// ReadOptionalTexts returns an optional column's cells as they were sent, with "" for a null. It returns nil if
// the column was absent.
func (t *Table) ReadOptionalTexts(name string) []string {
	j := slices.Index(t.optional.names, name)
	if j < 0 {
		return nil
	}
	c := &t.optional.cells[j]
	texts := c.listTexts()
	for row, k := range c.Kinds {
		if k != TextCell {
			texts[row] = formatCell(k, c.Values[row])
		}
	}
	return texts
}

// Reparse returns the same rows as other fields. It parses a field from its optional column if there is one, and
// otherwise converts the column of t.
func (t *Table) Reparse(ctx context.Context, fields []Field) (*Table, error) {
	b := &Builder{Rows: t.Rows, Positions: t.positions, Separator: t.optional.separator, IsSpreadsheet: t.optional.isSpreadsheet}
	var optionalFields, otherFields []Field
	for _, f := range fields {
		if j := slices.Index(t.optional.names, f.Name); j >= 0 {
			b.Names = append(b.Names, f.Name)
			b.Columns = append(b.Columns, t.optional.cells[j].clone())
			optionalFields = append(optionalFields, f)
		} else {
			otherFields = append(otherFields, f)
		}
	}
	converted, err := t.ConvertTo(otherFields)
	if err != nil {
		return nil, err
	}
	parsed := new(Table)
	if err := b.BuildAs(ctx, new(t.optional.options), optionalFields, parsed); err != nil {
		return nil, err
	}
	out := &Table{Rows: t.Rows, Warnings: slices.Concat(t.Warnings, parsed.Warnings), Kept: t.Kept, RowErrors: t.RowErrors, positions: t.positions}
	for _, f := range fields {
		source := converted
		if t.HasOptionalColumn(f.Name) {
			source = parsed
		}
		out.Columns = append(out.Columns, source.Columns[0])
		source.Columns = source.Columns[1:]
	}
	return out, nil
}
