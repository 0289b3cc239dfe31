package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/radialine/radialine/internal/table/digits"
)

// A CellKind is the type of a raw cell. Values below EmptyCell are numbers, and their bits record the
// formatting, so that the text can be reconstructed if the column is inferred to be text.
type CellKind = byte

// The formatting bits of a numeric cell, and the kinds of the other cells.
const (
	decimalsMask CellKind = 31               // the number of digits after the decimal separator
	ShortestForm CellKind = 31               // in place of that number: exponent notation, or a binary value
	commaFlag    CellKind = digits.CommaFlag // the decimal separator was a comma
	ExactFlag    CellKind = 64               // the format fixes the notation, so 1.234 cannot mean 1234

	EmptyCell  CellKind = 128
	AbsentCell CellKind = 129 // a key that a JSON object lacks
	NestedCell CellKind = 130 // a list, an object or binary data
	TextCell   CellKind = 131
	// The typed times. Their value is in Unix seconds.
	localTimeCell CellKind = 132 // a wall-clock time without a zone
	instantCell   CellKind = 133
)

// BytesPerCell is the size of a cell's kind and value.
const BytesPerCell = 9

// RawColumn is a column before type inference. Every format reader produces RawColumns.
type RawColumn struct {
	Kinds  []CellKind
	Values []float64 // NaN where the cell is neither a number nor a typed time
	Text   []byte    // the text of each TextCell in row order, prefixed by its length as a uvarint
	// lastTextOffset is the offset in Text of the last TextCell.
	lastTextOffset int
	// HasStrings and HasLiterals record the cell types declared by a typed format.
	HasStrings, HasLiterals bool
	// Zone is the time zone of the instants, in the syntax of ParseFormat.Zone, or "" for UTC.
	Zone string
}

// Add appends a cell.
func (c *RawColumn) Add(k CellKind, value float64) {
	c.Kinds = append(c.Kinds, k)
	c.Values = append(c.Values, value)
}

// AddBlank appends a cell of kind k without a value.
func (c *RawColumn) AddBlank(k CellKind) { c.Add(k, math.NaN()) }

// AddNumber appends a binary number. NaN becomes an empty cell, and an infinity a text cell that fails to
// parse.
func (c *RawColumn) AddNumber(value float64) {
	c.HasLiterals = true
	switch {
	case math.IsNaN(value):
		c.AddBlank(EmptyCell)
	case math.IsInf(value, 0):
		c.AddVerbatim(strconv.AppendFloat(nil, value, 'g', -1, 64))
	default:
		c.Add(ExactFlag|ShortestForm, value)
	}
}

// AddLiteral appends a number or a boolean in JSON syntax.
func (c *RawColumn) AddLiteral(text []byte) {
	c.HasLiterals = true
	value, k, n := ParsePlainNumber(text, false)
	if n > 0 && n == len(text) {
		c.Add(k|ExactFlag, value)
	} else {
		c.AddVerbatim(text)
	}
}

// AddString appends a value that the source format types as a string. The text is stored unchanged, so that
// it can be returned as a KeptCell. parseStrings converts it before the column is used.
func (c *RawColumn) AddString(text []byte) {
	c.HasStrings = true
	c.AddVerbatim(text)
}

// parseStrings converts each string as AddText would. It does not modify the existing Text buffer.
func (c *RawColumn) parseStrings() {
	if !c.HasStrings || !c.hasUnparsedString() {
		return
	}
	rest, kinds := c.Text, c.Kinds
	parsed := RawColumn{Kinds: c.Kinds[:0], Values: c.Values[:0]}
	for row, k := range kinds {
		if k != TextCell {
			parsed.Add(k, c.Values[row])
			continue
		}
		var text string
		text, rest = CutText(rest)
		parsed.AddText(unsafeBytes(text))
	}
	c.Text = parsed.Text
}

func (c *RawColumn) hasUnparsedString() bool {
	for _, text := range c.Texts() {
		_, _, n := ParsePlainNumber(unsafeBytes(text), true)
		if n == len(text) || len(TrimPadding(unsafeBytes(text))) < len(text) {
			return true
		}
	}
	return false
}

// AddTime appends a typed time: an instant, or else the wall-clock time that t has in UTC.
func (c *RawColumn) AddTime(t time.Time, isInstant bool) {
	k := localTimeCell
	if isInstant {
		k = instantCell
	}
	t = t.UTC()
	if t.Year() < minYear || t.Year() > maxYear {
		c.AddVerbatim(t.AppendFormat(nil, time.RFC3339))
		return
	}
	c.Add(k, float64(t.Unix())+float64(t.Nanosecond())/1e9)
}

// AddText trims an untyped field and appends it as an empty, numeric or text cell.
func (c *RawColumn) AddText(text []byte) {
	text = TrimPadding(text)
	if len(text) == 0 {
		c.AddBlank(EmptyCell)
	} else if value, k, n := ParsePlainNumber(text, true); n == len(text) {
		c.Add(k, value)
	} else {
		c.AddVerbatim(text)
	}
}

// AddVerbatim appends a text cell without trimming or parsing it.
func (c *RawColumn) AddVerbatim(text []byte) {
	c.AddBlank(TextCell)
	c.lastTextOffset = len(c.Text)
	c.Text = append(binary.AppendUvarint(c.Text, uint64(len(text))), text...)
}

// UndoRow removes the last cell if the column has more than rows cells.
func (c *RawColumn) UndoRow(rows int) {
	if len(c.Kinds) <= rows {
		return
	}
	if c.Kinds[rows] == TextCell {
		c.Text = c.Text[:c.lastTextOffset]
	}
	c.Kinds, c.Values = c.Kinds[:rows], c.Values[:rows]
}

// Reset empties the column and keeps its capacity.
func (c *RawColumn) Reset() {
	*c = RawColumn{Kinds: c.Kinds[:0], Values: c.Values[:0], Text: c.Text[:0]}
}

// Grow increases the capacity to exactly rows cells, if it is smaller.
func (c *RawColumn) Grow(rows int) {
	if cap(c.Kinds) < rows || cap(c.Values) < rows {
		c.Kinds = append(make([]CellKind, 0, rows), c.Kinds...)
		c.Values = append(make([]float64, 0, rows), c.Values...)
	}
}

// sliceRows retains only the rows in [first, end).
func (c *RawColumn) sliceRows(first, end int) {
	for range bytes.Count(c.Kinds[:first], []byte{TextCell}) {
		_, c.Text = CutText(c.Text)
	}
	c.Kinds, c.Values = c.Kinds[first:end], c.Values[first:end]
}

// SelectRows replaces the cells with those at the given rows.
func (c *RawColumn) SelectRows(rows []int) {
	texts := c.listTexts()
	selected := RawColumn{HasStrings: c.HasStrings, HasLiterals: c.HasLiterals, Zone: c.Zone}
	selected.Grow(len(rows))
	for _, row := range rows {
		if c.Kinds[row] == TextCell {
			selected.AddVerbatim([]byte(texts[row]))
		} else {
			selected.Add(c.Kinds[row], c.Values[row])
		}
	}
	*c = selected
}

// mergeColumn fills the absent cells of c from other. It returns false, and changes nothing, if a row is
// present in both.
func (c *RawColumn) mergeColumn(other *RawColumn) bool {
	merged := RawColumn{HasStrings: c.HasStrings || other.HasStrings, HasLiterals: c.HasLiterals || other.HasLiterals}
	sources := [2]RawColumn{*c, *other}
	for row := range c.Kinds {
		source := &sources[0]
		if c.Kinds[row] == AbsentCell {
			source = &sources[1]
		} else if other.Kinds[row] != AbsentCell {
			return false
		}
		k := source.Kinds[row]
		if k != TextCell {
			merged.Add(k, source.Values[row])
			continue
		}
		var text string
		text, source.Text = CutText(source.Text)
		merged.AddVerbatim([]byte(text))
	}
	*c = merged
	return true
}
