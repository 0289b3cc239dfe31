package table

import (
	"math"
	"slices"
	"strconv"
)

// ConvertTo returns the columns named by fields, in that order and with those types, sharing memory where
// possible. In a table constructed in code, a Number column converts to Time as Unix seconds.
func (t *Table) ConvertTo(fields []Field) (*Table, error) {
	return t.ConvertBatch(fields, BatchOptions{}, nil)
}

// ConvertBatch is ConvertTo with batch options. Kept cells are formatted from the parsed values. memory may be nil.
func (t *Table) ConvertBatch(fields []Field, batch BatchOptions, memory *MemoryTracker) (*Table, error) {
	names := t.Names()
	indexes, err := BindFields(names, fields, nil)
	if err != nil {
		return nil, err
	}
	out := new(Table)
	out.Reset(t.Rows, len(fields))
	out.positions = t.positions
	b := &Builder{Positions: t.positions, Batch: batch, Memory: memory}
	if err := b.copyKeptColumns(out, &Options{}, names, func(j int) *RawColumn { return t.Columns[j].toRawColumn(Text) }); err != nil {
		return nil, err
	}
	for i, j := range indexes {
		c, f := t.Columns[j], &fields[i]
		if c.Type == Invalid && len(c.Levels) == 0 {
			return nil, c.Err()
		}
		if c.matchesField(f) || c.Type == Number && f.Type == Time && t.positions.Unit == "" {
			*out.Columns[i] = *c
			out.Columns[i].Field = *f
		} else if err := b.ConvertColumn(out.Columns[i], c.toRawColumn(f.Type), &Options{}, f); err != nil {
			return nil, err
		}
	}
	out.Warnings = b.Warnings()
	return out, b.removeRejectedRows(out)
}

func (c *Column) matchesField(f *Field) bool {
	n := f.ParseFormat()
	return c.Type == f.Type && !n.Numeric && n.KeepCase == c.ParseFormat().KeepCase && slices.Equal(n.Missing, c.ParseFormat().Missing) &&
		!slices.ContainsFunc(c.Numbers, func(v float64) bool { return math.IsInf(v, 0) })
}

// toRawColumn converts a column back to raw cells, to be parsed as another type.
func (c *Column) toRawColumn(as Type) *RawColumn {
	rows := max(len(c.Numbers), len(c.Codes))
	out := &RawColumn{}
	out.Grow(rows)
	for row := range rows {
		switch {
		case c.IsMissing(row):
			out.AddBlank(EmptyCell)
		case c.Numbers == nil || as == Text && c.Codes != nil && c.Codes[row] >= 0:
			out.AddString([]byte(c.Levels[c.Codes[row]]))
		case c.Type == Time:
			out.AddVerbatim([]byte(c.FormatTime(c.Numbers[row])))
		case c.Type == Boolean:
			out.AddLiteral([]byte(strconv.FormatBool(c.Numbers[row] != 0)))
		case c.Decimals > 0:
			out.Add(ExactFlag|CellKind(c.Decimals), c.Numbers[row])
		default:
			out.AddNumber(c.Numbers[row])
		}
	}
	return out
}

// AsText returns the column as labels in their original spelling. It also accepts an Invalid column.
func (c *Column) AsText() *Column {
	if c.Type == Text {
		return c
	}
	text := &Column{}
	cells := c.toRawColumn(Text)
	cells.parseStrings()
	r := columnParser{RawColumn: cells, builder: &Builder{}, options: &Options{}, keepsCase: c.ParseFormat().KeepCase}
	_ = r.encodeLabels(text, unlimitedLabels) // Only a MemoryTracker can fail, and this builder has none.
	text.Field = newTextField(c.Name, text.Levels, ParseFormat{Missing: c.ParseFormat().Missing, KeepCase: r.keepsCase}, c.Labels == Text)
	return text
}

// TakeRows returns a new table of the given rows of t, in that order. Its columns share t's Levels.
func (t *Table) TakeRows(rows []int) *Table {
	taken := &Table{Rows: len(rows)}
	for _, c := range t.Columns {
		column := *c
		column.Numbers, column.Codes, column.Offsets = Gather(c.Numbers, rows), Gather(c.Codes, rows), Gather(c.Offsets, rows)
		taken.Columns = append(taken.Columns, &column)
	}
	return taken
}

// Gather returns values[i] for each i in indexes, or nil if values is empty.
func Gather[T any](values []T, indexes []int) []T {
	if len(values) == 0 {
		return nil
	}
	return GatherInto(nil, values, indexes)
}

// GatherInto returns values[i] for each i in indexes, in the memory of dst if that is large enough.
func GatherInto[T any](dst, values []T, indexes []int) []T {
	dst = slices.Grow(dst[:0], len(indexes))[:len(indexes)]
	for i, index := range indexes {
		dst[i] = values[index]
	}
	return dst
}
