package csv

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/header"
	"github.com/radialine/radialine/internal/table"
)

// A chunk is a sequence of complete CSV records that one goroutine parses. Its rows are numbered from 0 and
// its lines from 1. Its memory is reused for later chunks.
type chunk struct {
	splitter
	buffer  []byte
	limits  table.Limits
	columns []table.RawColumn
	// keepsBlanks is true if a row of empty cells is kept, as at prediction.
	keepsBlanks bool
	// isKept marks the columns whose text is stored unparsed. It is nil if there are none.
	isKept           []bool
	skipsInvalidRows bool
	chunkResult
}

type chunkResult struct {
	rows, nonBlankEnd int // nonBlankEnd is the index after the last non-blank row
	positions         table.SourcePositions
	comments          table.SkippedRows
	// blanks counts the skipped blank lines before the last row, and trailingBlanks those after it.
	blanks, trailingBlanks table.SkippedRows
	// footers counts the single-field text lines since the last row.
	footers    table.SkippedRows
	raggedRows []raggedRow // recorded only if skipsInvalidRows is set
	// failure returns the error that stopped parsing, given the number of lines before the chunk.
	failure func(base int) error
}

type raggedRow struct{ row, line, fieldCount int }

var errFieldCount = errors.New("field count differs from column count")

// parse converts c.data to cells. The result does not depend on allowsIndex, which enables the fast path.
func (c *chunk) parse(allowsIndex bool) {
	// Indexing costs more than it saves on fewer than minIndexedBytes, so it then resumes retryBytes later.
	const minIndexedBytes, retryBytes = 4 * blockBytes, 4 << 10
	c.pos, c.lines = 0, 0
	c.chunkResult = chunkResult{positions: table.SourcePositions{Offsets: c.positions.Offsets[:0]}}
	c.clearColumns()
	var index *fieldIndex
	if allowsIndex && len(c.data) >= minIndexedBytes && len(c.columns) > 1 && c.separator != ' ' && c.padding == "" {
		index = indexPool.Get().(*fieldIndex)
		defer indexPool.Put(index)
		index.setDialect(c.data, len(c.columns))
	}
	for retryOffset := 0; c.pos < len(c.data) && c.failure == nil; {
		if index == nil || c.pos < retryOffset || len(c.data)-c.pos < minIndexedBytes {
			c.parseRecord()
			continue
		}
		start := c.pos
		c.parseRegularRows(index)
		if c.pos-start < minIndexedBytes {
			retryOffset = c.pos + retryBytes
		}
	}
}

// parseRecord parses the record at c.pos, which may be of any form.
func (c *chunk) parseRecord() {
	if isLineEnd(c.data[c.pos]) && len(c.columns) > 1 {
		c.endRecord()
		c.trailingBlanks.Add(c.lines)
		return
	}
	start, line := c.pos, c.lines+1
	hasValue, err := c.parseRow()
	switch {
	case int64(c.pos-start) > c.limits.Line:
		c.failure = func(base int) error { return c.limits.LineError(fmt.Sprintf("line %d", base+line)) }
	case err != nil:
		c.undoRow()
		c.pos, c.lines = start, line-1
		c.parseIrregularRecord(start, line)
	default:
		c.endRecord()
		c.endRow(hasValue, start, line)
	}
}

// clearColumns empties the columns. On first use it allocates them in one block, for the estimated row count.
func (c *chunk) clearColumns() {
	width := len(c.columns)
	if cap(c.columns[0].Kinds) == 0 {
		rows := min(bytes.Count(c.data, []byte{'\n'}), len(c.data)/width)
		rows += rows/8 + 2
		kinds, values := make([]table.CellKind, rows*width), make([]float64, rows*width)
		for j := range c.columns {
			c.columns[j] = table.RawColumn{Kinds: kinds[j*rows:][:0:rows], Values: values[j*rows:][:0:rows]}
		}
	}
	for j := range c.columns {
		c.columns[j].Reset()
	}
}

// parseRow appends a cell to every column, and reports whether any is non-empty.
func (c *chunk) parseRow() (hasValue bool, err error) {
	data, offset, separator, last := c.data, c.pos, c.separator, len(c.columns)-1
	for j := range c.columns {
		column := &c.columns[j]
		value, k, n := table.ParsePlainNumber(data[offset:], separator != ',')
		end, isKept := offset+n, c.isKept != nil && c.isKept[j]
		if n > 0 && end < len(data) && (data[end] == separator || isLineEnd(data[end])) && !isKept {
			column.Add(k, value)
			offset, hasValue = end, true
		} else {
			c.pos = offset
			field, err := c.readField()
			if err != nil {
				return false, err
			}
			addField(column, field, isKept)
			offset, hasValue = c.pos, hasValue || len(table.TrimPadding(field)) > 0
		}
		if j < last {
			if offset == len(data) || data[offset] != separator {
				return false, errFieldCount
			}
			offset++
		}
	}
	c.pos = offset
	return hasValue, c.skipEmptyFields()
}

func addField(column *table.RawColumn, field []byte, isKept bool) {
	if isKept {
		column.AddString(field)
	} else {
		column.AddText(field)
	}
}

func (c *chunk) skipEmptyFields() error {
	for count := len(c.columns); !c.atRecordEnd(); count++ {
		c.pos++
		if field, err := c.readField(); err != nil || len(table.TrimPadding(field)) > 0 || count > c.limits.Columns {
			return errFieldCount
		}
	}
	return nil
}

func (c *chunk) undoRow() {
	for j := range c.columns {
		c.columns[j].UndoRow(c.rows)
	}
}

func (c *chunk) endRow(hasValue bool, start, line int) {
	isSingleColumn := len(c.columns) == 1
	switch {
	case !hasValue && !c.keepsBlanks && (!isSingleColumn || c.data[start] != '"'):
		c.undoRow()
		c.trailingBlanks.Add(line)
		return
	case isSingleColumn && strings.HasPrefix(table.UnsafeString(c.data[start:]), "```"):
		c.undoRow()
		return
	case hasValue && c.footers.Count > 0:
		first := c.footers.First
		c.failure = func(base int) error { return newFieldCountError(base+first, 1, len(c.columns)) }
	}
	c.positions.Add(c.rows, line)
	c.rows++
	if hasValue || isSingleColumn && c.data[start] == '"' {
		c.nonBlankEnd = c.rows
		if c.trailingBlanks.Count > 0 {
			c.blanks.Merge(c.trailingBlanks, 0)
			c.trailingBlanks = table.SkippedRows{}
		}
	}
}

// parseIrregularRecord handles a record that is not a row: a blank line, a comment, a footer or an error.
func (c *chunk) parseIrregularRecord(start, line int) {
	fields, err := c.readRecord(c.limits.Columns + 1)
	r := header.Record{Fields: fields}
	switch {
	case err != nil:
		c.failure = func(base int) error { return newSplitError(err, base+line, c.limits) }
	case r.CountNonEmpty() == 0:
		c.trailingBlanks.Add(line)
	case r.IsComment() && (len(fields) == 1 || strings.HasPrefix(fields[0], "# ")):
		c.comments.Add(line)
	case len(fields) == 1 && table.IsWord(fields[0]) && !c.keepsBlanks:
		c.footers.Add(line)
	case c.skipsInvalidRows:
		c.addRaggedRow(fields, start, line)
	default:
		c.failure = func(base int) error { return newFieldCountError(base+line, len(fields), len(c.columns)) }
	}
}

// addRaggedRow adds a row with the wrong field count, to be rejected. Its kept cells are taken by position.
func (c *chunk) addRaggedRow(fields []string, start, line int) {
	for j := range c.columns {
		if j < len(fields) && c.isKept != nil && c.isKept[j] {
			c.columns[j].AddString([]byte(fields[j]))
		} else {
			c.columns[j].AddBlank(table.EmptyCell)
		}
	}
	c.raggedRows = append(c.raggedRows, raggedRow{c.rows, line, len(fields)})
	c.endRow(true, start, line)
}

func newFieldCountError(line, fields, columns int) error {
	hint := "add the empty fields or remove the line"
	if fields > columns {
		hint = "put quotes around a field that holds the separator"
	}
	return fault.New(fault.Unprocessable, "line %d has %d fields, but the table has %d columns, so column %d has no match; %s, "+
		"or pass separator or columns if the file was split wrongly", line, fields, columns, min(fields, columns)+1, hint)
}
