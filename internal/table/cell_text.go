package table

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"strconv"
	"time"
	"unsafe"
)

// TrimPadding removes leading and trailing whitespace and invisible characters.
func TrimPadding(text []byte) []byte {
	n := len(text)
	if n > 0 && text[0] > ' ' && text[0] <= '~' && text[n-1] > ' ' && text[n-1] <= '~' {
		return text
	}
	return bytes.TrimFunc(text, isPadding)
}

// Texts yields the row index and text of each TextCell. The text aliases c's memory.
func (c *RawColumn) Texts() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		rest := c.Text
		for row := 0; row < len(c.Kinds) && len(rest) > 0; row++ {
			if c.Kinds[row] != TextCell {
				continue
			}
			var text string
			text, rest = CutText(rest)
			if !yield(row, text) {
				return
			}
		}
	}
}

// iterateKinds yields each distinct kind in the column, after the first row that has it.
func (c *RawColumn) iterateKinds() iter.Seq2[int, CellKind] {
	return func(yield func(int, CellKind) bool) {
		var isSeen [math.MaxUint8 + 1]bool
		for row, remaining := 0, len(c.Kinds); remaining > 0; row++ {
			k := c.Kinds[row]
			if isSeen[k] {
				continue
			}
			if !yield(row, k) {
				return
			}
			isSeen[k] = true
			remaining -= c.countKind(k)
		}
	}
}

// countKind returns the number of cells of kind k. It is vectorized, so a pass for each kind is faster than one loop.
func (c *RawColumn) countKind(k CellKind) int { return bytes.Count(c.Kinds, []byte{k}) }

// hasKind reports whether some cell's kind satisfies test.
func (c *RawColumn) hasKind(test func(CellKind) bool) bool {
	if len(c.Kinds) == 1 {
		return test(c.Kinds[0])
	}
	for _, k := range c.iterateKinds() {
		if test(k) {
			return true
		}
	}
	return false
}

// CutText splits the first length-prefixed text from stored, which is a suffix of RawColumn.Text.
func CutText(stored []byte) (text string, rest []byte) {
	length, n := binary.Uvarint(stored)
	end := n + int(length)
	return UnsafeString(stored[n:end]), stored[end:]
}

// UnsafeString returns b as a string without copying it. b must not change while the string is in use.
func UnsafeString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func formatNumber(k CellKind, value float64) string {
	var text []byte
	decimals, size := k&decimalsMask, math.Abs(value)
	switch {
	case decimals != ShortestForm:
		text = strconv.AppendFloat(nil, value, 'f', int(decimals), 64)
	case size == 0 || size >= 1e-6 && size < 1e21:
		text = strconv.AppendFloat(nil, value, 'f', -1, 64)
	default:
		text = strconv.AppendFloat(nil, value, 'e', -1, 64)
	}
	point := bytes.IndexByte(text, '.')
	if point >= 0 && k&commaFlag != 0 {
		text[point] = ','
	}
	return string(text)
}

// unsafeBytes returns the bytes of text without copying them. They must not be modified.
func unsafeBytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// CellText returns a cell's original text. It takes O(row) time.
func (c *RawColumn) CellText(row int) string {
	if c.Kinds[row] != TextCell {
		return formatCell(c.Kinds[row], c.Values[row])
	}
	for textRow, text := range c.Texts() {
		if textRow == row {
			return text
		}
	}
	return ""
}

// listTexts returns the text of each TextCell, indexed by row.
func (c *RawColumn) listTexts() []string {
	texts := make([]string, len(c.Kinds))
	for row, text := range c.Texts() {
		texts[row] = text
	}
	return texts
}

// formatCell returns the text of a number or a typed time, and "" for any other kind.
func formatCell(k CellKind, value float64) string {
	switch {
	case k < EmptyCell:
		return formatNumber(k, value)
	case k == localTimeCell:
		return string(AppendLocalTime(nil, secondsToTime(value)))
	case k == instantCell:
		return secondsToTime(value).Format(time.RFC3339Nano)
	}
	return ""
}
