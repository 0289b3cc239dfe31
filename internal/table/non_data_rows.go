package table

import (
	"math"
	"slices"
	"strings"
)

// This file removes non-data parts of a training table: rows of units, footnotes and an index column.
// totals.go detects rows of totals.

// dropNonDataRows removes rows of units, footnotes and totals, with a warning for each kind.
func (b *Builder) dropNonDataRows() {
	const minRows, maxUnitsRows, maxFooters = 3, 3, 10
	valueColumns := b.findValueColumns()
	for i := 0; i < maxUnitsRows && b.Rows >= minRows && b.isUnitsRow(valueColumns); i++ {
		b.Warn("%s was left out: it has words where the rows below have numbers, as a row of units does", b.Positions.Describe(0))
		b.SliceRows(1, b.Rows)
	}
	description := ""
	for i := 0; i < maxFooters && b.Rows >= minRows; i++ {
		description = b.classifyFooter(b.Rows-1, valueColumns, description == footnote)
		if description == "" {
			break
		}
		b.Warn("%s was left out: it is %s", b.Positions.Describe(b.Rows-1), description)
		b.SliceRows(0, b.Rows-1)
	}
	rows := b.findSubtotalRows(valueColumns)
	if len(rows) > 0 {
		b.WarnSkipped(SkippedRows{len(rows), b.Positions.Lookup(rows[0])}, "a row of totals")
		b.deleteRows(rows)
	}
}

// findValueColumns lists the columns whose early rows, after the first, are mostly numbers or times.
func (b *Builder) findValueColumns() (valueColumns []int) {
	const sampleRows = 50
	for j := range b.Columns {
		values, words := 0, 0
		for row := 1; row < min(b.Rows, sampleRows); row++ {
			c := &b.Columns[j]
			if c.isValue(row) {
				values++
			} else if c.isWord(row) {
				words++
			}
		}
		if values > words {
			valueColumns = append(valueColumns, j)
		}
	}
	return valueColumns
}

func (c *RawColumn) isValue(row int) bool {
	k := c.Kinds[row]
	return k < EmptyCell || k >= localTimeCell || k == TextCell && IsValue(c.CellText(row))
}

func (c *RawColumn) isWord(row int) bool { return c.Kinds[row] == TextCell && IsWord(c.CellText(row)) }

// IsValue reports whether text is a number or a time.
func IsValue(text string) bool {
	_, _, n := ParsePlainNumber([]byte(text), true)
	if n > 0 && n == len(text) {
		return true
	}
	if _, ok := parseNumber(text); ok {
		return true
	}
	_, ok := parseTime(text, 0)
	return ok
}

// IsWord reports whether text is neither a value nor a missing-value marker.
func IsWord(text string) bool { return !IsMissingMarker(text) && !IsValue(text) }

// isUnitsRow reports whether the first row has no values, and has text that the following rows do not repeat.
func (b *Builder) isUnitsRow(valueColumns []int) bool {
	const maxCompared = 50
	words := 0
	for _, j := range valueColumns {
		c := &b.Columns[j]
		if c.isValue(0) {
			return false
		}
		if c.isWord(0) && !c.isRepeated(0, maxCompared) {
			words++
		}
	}
	return words > 0 || len(valueColumns) > 0 && len(b.Columns) > 1 && b.isDashRow(0)
}

// isDashRow reports whether a row contains only dashes and empty cells.
func (b *Builder) isDashRow(row int) bool {
	found := false
	for j := range b.Columns {
		text := b.Columns[j].CellText(row)
		if strings.Trim(text, "-–—") != "" {
			return false
		}
		found = found || text != ""
	}
	return found
}

// isRepeated reports whether the text at row is also in another row before end.
func (c *RawColumn) isRepeated(row, end int) bool {
	label := c.CellText(row)
	for index, text := range c.Texts() {
		if index >= end {
			break
		}
		if index != row && text == label {
			return true
		}
	}
	return false
}

const footnote = "a note below the table"

// classifyFooter describes a trailing row that is not data, or returns "" if it is data.
func (b *Builder) classifyFooter(row int, valueColumns []int, isAboveFootnote bool) string {
	var filled []int
	for j := range b.Columns {
		k := b.Columns[j].Kinds[row]
		if k != EmptyCell && k != AbsentCell {
			filled = append(filled, j)
		}
	}
	label := slices.IndexFunc(filled, func(j int) bool { return b.Columns[j].isWord(row) })
	switch {
	case len(filled) == 0:
		return ""
	case label >= 0 && b.hasTotalsLabel(filled[label], row, valueColumns):
		return "a row of totals"
	case label >= 0 && b.isFootnote(filled, row, valueColumns, isAboveFootnote):
		return footnote
	case (label == 0 || filled[0] > 0) && b.countMatchingSums(row, 0, row, valueColumns, 3) >= 2:
		return "a row of totals"
	}
	return ""
}

// isFootnote distinguishes a footnote from data with missing values. filled lists the row's non-empty columns.
// They must be few and hold only text, which is in a value column, is a phrase, or precedes another footnote.
func (b *Builder) isFootnote(filled []int, row int, valueColumns []int, isAboveFootnote bool) bool {
	if 2*len(filled) > len(b.Columns) || !all(filled, func(j int) bool { return b.Columns[j].isWord(row) }) {
		return false
	}
	if slices.ContainsFunc(filled, func(j int) bool { return slices.Contains(valueColumns, j) }) {
		return true
	}
	c := &b.Columns[filled[0]]
	isPhrase := strings.Contains(c.CellText(row), " ")
	return len(filled) == 1 && len(b.Columns) > 2 && (isPhrase || isAboveFootnote) && !c.isRepeated(row, row)
}

// shouldKeepUnnamed reports whether to keep unnamed column j. It warns unless the column is empty.
func (b *Builder) shouldKeepUnnamed(j int, c *Column) bool {
	empty := true
	for row := 0; row < b.Rows && empty; row++ {
		empty = c.IsMissing(row)
	}
	switch {
	case empty:
		return false
	case j == 0 && len(b.Columns) > 1 && isRowIndex(c, b.Rows):
		b.Warn("column 1 was left out: it has no name and looks like a row index; name the columns with columns= to keep it")
		return false
	}
	b.columnWarnings.add(c.Name, "named by position, since the header has no name there")
	return true
}

func isRowIndex(c *Column, rows int) bool {
	if c.Type == Text {
		return len(c.Levels) == rows
	}
	return c.Type == Number && all(c.Numbers, func(v float64) bool { return v >= 0 && v == math.Trunc(v) })
}

// ParseValue returns the value of a number, or the Unix seconds of a time.
func ParseValue(field string) (float64, bool) {
	if n, ok := parseNumber(field); ok {
		return n.value, true
	}
	m, ok := parseTime(field, 0)
	return m.seconds, ok
}
