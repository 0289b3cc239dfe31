// Package encode streams JSON and CSV without reflection or allocation, for responses that are
// large or on the prediction path.
package encode

import (
	"bufio"
	"encoding/json/jsontext"
	"strconv"
)

// Writer adds JSON and CSV methods to a buffered writer. As in bufio, the first write error is
// sticky and Flush returns it.
type Writer struct{ *bufio.Writer }

// WriteRaw writes text without escaping.
func (w Writer) WriteRaw(text string) { _, _ = w.WriteString(text) }

// WriteBytes writes data without escaping.
func (w Writer) WriteBytes(data []byte) { _, _ = w.Write(data) }

// WriteInt writes an integer in decimal.
func (w Writer) WriteInt(value int) {
	w.WriteBytes(strconv.AppendInt(w.AvailableBuffer(), int64(value), 10))
}

// WriteFloat writes a finite value in the shortest form that parses back exactly.
func (w Writer) WriteFloat(value float64) {
	w.WriteBytes(jsontext.AppendFloat(w.AvailableBuffer(), value, 64))
}

// WriteJSONString writes a quoted string.
func (w Writer) WriteJSONString(text string) {
	w.WriteBytes(AppendJSONString(w.AvailableBuffer(), text))
}

// AppendJSONString appends a quoted string. Invalid UTF-8 becomes U+FFFD.
func AppendJSONString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // The only error is for invalid UTF-8.
	return dst
}

// WriteJSONList writes a list of count items. It stops early after a write error.
func (w Writer) WriteJSONList(count int, writeItem func(i int)) {
	w.WriteRaw("[")
	for i := range count {
		if i > 0 && w.WriteByte(',') != nil {
			return
		}
		writeItem(i)
	}
	w.WriteRaw("]")
}

// WriteJSONStrings writes a list of strings.
func (w Writer) WriteJSONStrings(texts []string) {
	w.WriteJSONList(len(texts), func(i int) { w.WriteJSONString(texts[i]) })
}

// WriteJSONFloats writes a list of finite values.
func (w Writer) WriteJSONFloats(values []float64) {
	w.WriteJSONList(len(values), func(i int) { w.WriteFloat(values[i]) })
}

// SliceRow returns one row of a row-major matrix.
func SliceRow(values []float64, rowCount, row int) []float64 {
	columnCount := len(values) / rowCount
	return values[row*columnCount : (row+1)*columnCount]
}
