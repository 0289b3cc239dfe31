package table

import (
	"math"
	"slices"

	"github.com/radialine/radialine/internal/table/digits"
)

// FieldPadding is the number of bytes that AddFields may read after a field.
const FieldPadding = 32

// AddFields is AddText for one column of delimited text. For each multiple i of stride, a field lies between the
// offsets delimiters[i] and delimiters[i+1] of data. If it starts with a quote, its first and last bytes are dropped.
// A delimiter must not be a digit, and data must extend FieldPadding bytes past the last one.
func (c *RawColumn) AddFields(data []byte, delimiters []int32, stride int) {
	count := (len(delimiters)-2)/stride + 1
	c.Kinds, c.Values = slices.Grow(c.Kinds, count), slices.Grow(c.Values, count)
	rowCount := len(c.Kinds) + count
	for i := 0; i < len(delimiters); {
		start, end := digits.UnquoteField(data, delimiters[i], delimiters[i+1])
		addedCount := 0
		switch {
		case start == end:
			c.AddBlank(EmptyCell)
			addedCount = 1
		case data[start] > '9':
			addedCount = c.addLabels(data, delimiters[i:], stride)
		case end-start <= len("-12345678") && end >= 8:
			row := len(c.Kinds)
			addedCount = digits.ParseShortNumbers(c.Kinds[row:rowCount], c.Values[row:rowCount], data, delimiters[i:], stride)
			c.Kinds, c.Values = c.Kinds[:row+addedCount], c.Values[:row+addedCount]
		}
		if addedCount > 0 {
			i += addedCount * stride
			continue
		}
		value, k, n := ParsePlainNumber(data[start:], data[end] != ',')
		if n > 0 && n == end-start {
			c.Add(k, value)
		} else {
			c.AddText(data[start:end])
		}
		i += stride
	}
}

// addLabels appends the leading fields that are unpadded text with a one-byte length, and returns their count.
func (c *RawColumn) addLabels(data []byte, delimiters []int32, stride int) (count int) {
	const maxLength = 127
	text := c.Text
	for i := 0; i < len(delimiters); i += stride {
		start, end := digits.UnquoteField(data, delimiters[i], delimiters[i+1])
		length := end - start
		if length == 0 || length > maxLength || data[start]-':' > '~'-':' || data[end-1]-'!' > '~'-'!' {
			break
		}
		offset := len(text)
		if length <= FieldPadding && cap(text)-offset > FieldPadding { // A copy of constant size needs no call or branch.
			source, target := (*[FieldPadding]byte)(data[start:]), text[offset:offset+1+FieldPadding]
			target[0] = byte(length)
			*(*[16]byte)(target[1:]) = [16]byte(source[:])
			*(*[16]byte)(target[17:]) = [16]byte(source[16:])
			text = text[:offset+1+length]
		} else {
			text = append(append(text, byte(length)), data[start:end]...)
		}
		count++
	}
	first := len(c.Kinds)
	kinds, values := c.Kinds[first:first+count], c.Values[first:first+count]
	for i := range kinds {
		kinds[i], values[i] = TextCell, math.NaN()
	}
	c.Kinds, c.Values, c.Text = c.Kinds[:first+count], c.Values[:first+count], text
	return count
}
