// Package table defines typed tables, the Builder that infers them from raw cells, and their stored format.
//
// The readers in package ingest fill a Builder with raw cells. Training infers a Field for each column,
// prediction takes the model's, and the same parser converts the cells and a Field to a Column.
package table

import (
	"math"
	"strings"

	"github.com/radialine/radialine/internal/fault"
)

// Type is a column's data type.
type Type string

// The types of column.
const (
	Number  Type = "number"
	Boolean Type = "boolean"
	Time    Type = "time"
	Text    Type = "text"
	// Invalid marks a column that cannot be typed safely, such as numbers with a non-numeric cell. It is an
	// error only for a caller that uses the column: see Column.Err.
	Invalid Type = "unreadable"
)

// Field is a column's name, type and parse format. A model stores its training fields, so that later tables
// are parsed the same way without inference.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
	// Labels, in a Text field, is Number or Boolean if every label is a JSON literal of that type
	// and should be written back as one. In another field it is Text if the values came as strings.
	Labels Type `json:"labels,omitempty"`
	// Notation is nil for plain numbers and plain text. Format 1 stores this field by its Go name.
	Notation *ParseFormat `json:"notation,omitempty"`
}

// ParseFormat describes the formatting of a column's values. Format 1 stores its fields by their Go names.
type ParseFormat struct {
	// Missing lists the missing-value markers in addition to the type's defaults.
	Missing []string `json:"missing,omitempty"`
	// Decimal is "," for a column of decimal commas.
	Decimal string `json:"decimal,omitempty"`
	// Grouped is true if numbers had thousands separators. Separator is the field separator of the CSV file in
	// which those, or decimal commas, were found.
	Grouped   bool   `json:"grouped,omitempty"`
	Separator string `json:"separator,omitempty"`
	// Unit is the numbers' prefix or suffix, such as "$", "%" or "kg".
	Unit string `json:"unit,omitempty"`
	// DateOrder is "dmy", "mdy" or "ymd", for ambiguous dates.
	DateOrder string `json:"date_order,omitempty"`
	// TimeForm is the most detailed form among the times.
	TimeForm TimeForm `json:"time_form,omitempty"`
	// Offset is the latest time's offset from UTC, in seconds.
	Offset int `json:"offset,omitempty"`
	// Numeric is true if all labels are numbers. Numerals then maps a number's canonical form to its label
	// where they differ, so that the JSON number 7 matches the label 007.
	Numeric  bool              `json:"numeric,omitempty"`
	Numerals map[string]string `json:"numerals,omitempty"`
	// KeepCase is true if labels are case-sensitive.
	KeepCase bool `json:"keep_case,omitempty"`
	// Zone is the times' zone, if the source format declares one: an IANA name or an offset such as +07:00.
	Zone string `json:"zone,omitempty"`
	// Locale is the locale of month names that are not English, such as "id_ID".
	Locale string `json:"locale,omitempty"`
	// Abbreviated is true if numbers had a K, M or B suffix without a currency symbol.
	Abbreviated bool `json:"abbreviated,omitempty"`
	// Domain classifies the values of a Number column.
	Domain Domain `json:"domain,omitempty"`
}

func (f *Field) setParseFormat(n ParseFormat) {
	if len(n.Missing) > 0 || n.Decimal != "" || n.Grouped || n.Unit != "" || n.TimeForm != "" || n.Numeric || n.KeepCase ||
		n.Abbreviated || n.Domain != "" {
		f.Notation = &n
	}
}

// ParseFormat returns the field's format, or the zero value if it has none.
func (f *Field) ParseFormat() ParseFormat {
	if f.Notation == nil {
		return ParseFormat{}
	}
	return *f.Notation
}

// Column holds one column's cells: a Text column in Codes and Levels, a Number, Boolean or Time
// column in Numbers. Other columns may have Codes and Levels too, for the use of AsText.
type Column struct {
	Field
	// Numbers holds NaN where a cell is missing, 0 and 1 for booleans, and Unix seconds for times.
	Numbers []float64
	// Codes indexes Levels, and holds -1 where a cell is missing.
	Codes []int32
	// Levels holds the distinct labels in their first spelling. No two have the same Field.FoldKey.
	Levels []string
	// Offsets holds each time's offset from UTC in seconds. It is nil if none was written.
	Offsets []int32
	// Decimals is the number of decimal digits of every number, or 0 if it varies.
	Decimals int
	// ParseError explains why the column is Invalid, with the line and a hint.
	ParseError string
}

// Err returns the parse error of an Invalid column, or nil.
func (c *Column) Err() error {
	if c.Type != Invalid {
		return nil
	}
	return fault.New(fault.Unprocessable, "%s", c.ParseError)
}

// TargetErr is Err without the hint to ignore the column, which does not apply to a target.
func (c *Column) TargetErr() error {
	if c.Type != Invalid {
		return nil
	}
	message, _, _ := strings.CutLast(c.ParseError, ignoreHint)
	return fault.New(fault.Unprocessable, "%s", message)
}

// IsMissing reports whether the column has no value in a row.
func (c *Column) IsMissing(row int) bool {
	if c.Type == Text || c.Type == Invalid {
		return c.Codes[row] < 0
	}
	return math.IsNaN(c.Numbers[row])
}

// Table is a set of columns of equal length. It is immutable after it is built.
type Table struct {
	Columns []*Column
	Rows    int
	// Warnings lists the inferred formats and the skipped rows.
	Warnings []string
	// Kept holds the columns named by BatchOptions.Keep, with a cell for every input row.
	Kept []KeptColumn
	// RowErrors lists, in ascending order, the input rows that BatchOptions.SkipInvalidRows excluded from Columns.
	RowErrors []RowError

	positions SourcePositions
	optional  optionalColumns
	// release returns the table's memory to a pool. It is nil if the memory is not pooled.
	release func()
}

// Reset makes t a table of columnCount zeroed columns. It reuses the Column values of an earlier Reset.
func (t *Table) Reset(rowCount, columnCount int) {
	columns := t.Columns[:cap(t.Columns)]
	if len(columns) < columnCount {
		backing := make([]Column, columnCount)
		columns = make([]*Column, columnCount)
		for j := range backing {
			columns[j] = &backing[j]
		}
	}
	for _, c := range columns {
		*c = Column{}
	}
	*t = Table{Rows: rowCount, Columns: columns[:columnCount]}
}

// SetRelease registers the function that Release calls.
func (t *Table) SetRelease(release func()) { t.release = release }

// Release lets later requests reuse the memory of a pooled table. Calling it is optional. Neither
// the table nor its Columns and their Numbers may be used afterwards.
func (t *Table) Release() {
	release := t.release
	if release != nil {
		t.release = nil
		release()
	}
}

// Names returns the columns' names, in order.
func (t *Table) Names() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// DescribeRow returns a row's 1-based position in the upload, such as "line 12" or "instance 3".
func (t *Table) DescribeRow(row int) string { return t.positions.Describe(row) }

// Bytes estimates the memory that the table holds.
func (t *Table) Bytes() int64 {
	const columnOverhead, stringOverhead = 200, 16
	size := 16 * len(t.positions.Offsets)
	for _, c := range t.Columns {
		size += columnOverhead + len(c.Name) + 8*len(c.Numbers) + 4*len(c.Codes) + 4*len(c.Offsets)
		for _, level := range c.Levels {
			size += stringOverhead + len(level)
		}
	}
	for _, c := range t.Kept {
		for _, cell := range c.Cells {
			size += bytesPerKeptCell + len(cell.Text)
		}
	}
	return int64(size + bytesPerRowError*len(t.RowErrors))
}

// FieldNames appends the name of each field to names.
func FieldNames(fields []Field, names []string) []string {
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return names
}
