package table

import (
	"cmp"
	"encoding/json/jsontext"
	"iter"
	"slices"

	"github.com/radialine/radialine/internal/fault"
)

// BatchOptions selects what a read for prediction returns in addition to the model's columns.
type BatchOptions struct {
	// Keep names the input columns to return in Table.Kept. The single name "*" selects all columns.
	Keep []string
	// Optional names input columns that may be absent, for Table.ReadOptionalTexts and Table.Reparse. They are not
	// parsed, so they cannot fail the read.
	Optional []string
	// SkipInvalidRows reports each row that cannot be read in Table.RowErrors, instead of failing the read.
	// An error that is not specific to a row, such as a missing column or invalid syntax, still fails it.
	SkipInvalidRows bool
}

// A RowError is the reason why an input row could not be read.
type RowError struct {
	Row     int // the 0-based index among all input rows
	Message string
}

// A KeptColumn is an input column before any parsing.
type KeptColumn struct {
	Name  string
	Cells []KeptCell
}

// A KeptCell is one input value. A CSV field is always a string, and a typed time is an ISO 8601 string.
type KeptCell struct {
	Text string
	Type JSONType
}

// JSONType specifies how a KeptCell is written in JSON.
type JSONType byte

// The JSON types.
const (
	JSONNull JSONType = iota // a null, an absent key, a list or binary data; Text is empty
	JSONString
	JSONLiteral // Text is a valid JSON number or boolean
)

// Estimated sizes, for memory accounting. A row error includes its message.
const bytesPerKeptCell, bytesPerRowError = 24, 256

// RejectRow records that a row cannot be read. Building the table then fails with the first such error, unless
// Batch.SkipInvalidRows is set. RejectRow itself fails only if memory is exhausted.
func (b *Builder) RejectRow(row int, cause error) error {
	b.rowErrors = append(b.rowErrors, RowError{row, fault.Message(cause)})
	return b.Memory.Add(bytesPerRowError)
}

// checkRowErrors sorts the row errors and retains the first of each row. It returns the first of all, unless
// Batch.SkipInvalidRows is set.
func (b *Builder) checkRowErrors() error {
	if len(b.rowErrors) == 0 {
		return nil
	}
	slices.SortStableFunc(b.rowErrors, func(x, y RowError) int { return cmp.Compare(x.Row, y.Row) })
	b.rowErrors = slices.CompactFunc(b.rowErrors, func(x, y RowError) bool { return x.Row == y.Row })
	if b.Batch.SkipInvalidRows {
		return nil
	}
	return fault.New(fault.Unprocessable, "%s", b.rowErrors[0].Message)
}

// removeRejectedRows moves the builder's row errors to t, and removes those rows from its columns.
func (b *Builder) removeRejectedRows(t *Table) error {
	if err := b.checkRowErrors(); err != nil || len(b.rowErrors) == 0 {
		return err
	}
	t.removeRows(b.rowErrors)
	t.RowErrors = b.rowErrors
	return nil
}

// RejectRows removes more rows from a table that its caller owns, and adds them to t.RowErrors. rowErrors yields
// indexes into t.Columns, in ascending order. The errors' memory is first passed to reserve.
func (t *Table) RejectRows(rowErrors iter.Seq[RowError], reserve func(bytes int64) error) error {
	var added []RowError
	for e := range rowErrors {
		if err := reserve(bytesPerRowError); err != nil {
			return err
		}
		added = append(added, e)
	}
	t.removeRows(added)
	earlierCount := 0
	for i := range added {
		for earlierCount < len(t.RowErrors) && t.RowErrors[earlierCount].Row <= added[i].Row+earlierCount {
			earlierCount++
		}
		added[i].Row += earlierCount
	}
	t.RowErrors = slices.Concat(t.RowErrors, added)
	slices.SortFunc(t.RowErrors, func(x, y RowError) int { return cmp.Compare(x.Row, y.Row) })
	return nil
}

func (t *Table) removeRows(rowErrors []RowError) {
	rejected := make([]int, len(rowErrors))
	for i, e := range rowErrors {
		rejected[i] = e.Row
	}
	retained, positions := t.positions.exclude(rejected, t.Rows)
	for _, c := range t.Columns {
		c.Numbers = Gather(c.Numbers, retained)
		c.Codes = Gather(c.Codes, retained)
		c.Offsets = Gather(c.Offsets, retained)
	}
	for j := range t.optional.cells {
		t.optional.cells[j].SelectRows(retained)
	}
	t.Rows, t.positions = len(retained), positions
}

// FindKeptColumns returns the index in names of each column whose text a reader must preserve.
func (o *BatchOptions) FindKeptColumns(names []string) ([]int, error) {
	indexes, err := o.resolveKeep(names)
	o.forEachOptionalColumn(names, func(_ string, j int) { indexes = append(indexes, j) })
	return indexes, err
}

// resolveKeep returns the index in names of each column that Keep selects.
func (o *BatchOptions) resolveKeep(names []string) (indexes []int, err error) {
	if len(o.Keep) == 0 {
		return nil, nil
	}
	if len(o.Keep) == 1 && o.Keep[0] == "*" {
		for j := range names {
			indexes = append(indexes, j)
		}
		return indexes, nil
	}
	index, isKept := NewIndex(names), make([]bool, len(names))
	for _, name := range o.Keep {
		j := index.Find(name)
		if j < 0 {
			return nil, fault.New(fault.Unprocessable, "column %q, named in the option keep, is absent%s", fault.Truncate(name), suggestUnusedColumn(name, names, nil))
		}
		if !isKept[j] {
			indexes = append(indexes, j)
		}
		isKept[j] = true
	}
	return indexes, nil
}

// copyKeptColumns sets t.Kept and t.optional. getColumn returns the unparsed cells of the column at an index in names.
func (b *Builder) copyKeptColumns(t *Table, o *Options, names []string, getColumn func(j int) *RawColumn) error {
	indexes, err := b.Batch.resolveKeep(names)
	if err != nil {
		return err
	}
	for _, j := range indexes {
		c := getColumn(j)
		if err := b.Memory.Add(int64(2*bytesPerKeptCell*len(c.Kinds) + len(c.Text))); err != nil {
			return err
		}
		if slices.Contains(c.Kinds, NestedCell) {
			b.columnWarnings.add(names[j], "lists and binary data were kept as null")
		}
		t.Kept = append(t.Kept, KeptColumn{names[j], c.toKeptCells()})
	}
	return b.copyOptionalColumns(t, o, names, getColumn)
}

func (c *RawColumn) toKeptCells() []KeptCell {
	cells := make([]KeptCell, len(c.Kinds))
	for row, k := range c.Kinds {
		switch {
		case k < EmptyCell:
			cells[row] = KeptCell{formatCell(k, c.Values[row]), JSONLiteral}
		case k >= localTimeCell:
			cells[row] = KeptCell{formatCell(k, c.Values[row]), JSONString}
		}
	}
	for row, text := range c.Texts() {
		cells[row] = KeptCell{text, JSONString}
		if c.HasLiterals && isTextLiteral(text) {
			cells[row].Type = JSONLiteral
		}
	}
	return cells
}

// isTextLiteral reports whether text is a JSON literal that AddLiteral stores as a TextCell: a boolean, or a
// number that ParsePlainNumber rejects.
func isTextLiteral(text string) bool {
	value := jsontext.Value(text)
	_, _, n := ParsePlainNumber(value, false)
	return text == "true" || text == "false" || n == 0 && value.Kind() == '0' && len(TrimPadding(value)) == len(text) && value.IsValid()
}
