package inference

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// A tensor is one input of an inference request. Its values are in cells or binary, in row-major order.
type tensor struct {
	name, datatype string
	shape          []uint64
	parameters     struct {
		BinarySize *uint64 `json:"binary_data_size"`
	}
	// rows and width are the validated shape.
	rows, width int

	hasData bool
	cells   table.RawColumn
	// nestedRows counts the lists within the data. Unless ragged, each had nestedWidth values.
	nestedRows, nestedWidth int
	ragged                  bool

	binary []byte
}

func (in *tensor) newInvalidError(format string, args ...any) error {
	return fault.New(fault.Invalid, "input %q %s", fault.Truncate(in.name), fmt.Sprintf(format, args...))
}

// check validates the shape against the data, so that allocations are bounded by the body's length.
func (in *tensor) check() error {
	size, _ := getElementCodec(in.datatype)
	if size == 0 {
		return in.newInvalidError("has the datatype %q; use %s", fault.Truncate(in.datatype), datatypeNames)
	}
	if len(in.shape) != 1 && len(in.shape) != 2 {
		return in.newInvalidError("has %d dimensions; its shape must be [rows] or [rows, columns]", len(in.shape))
	}
	rows, width := in.shape[0], uint64(1)
	if len(in.shape) == 2 {
		width = in.shape[1]
	}
	count, err := in.countValues(size)
	if err != nil {
		return err
	}
	overflow, elementCount := bits.Mul64(rows, width)
	if overflow != 0 || elementCount != uint64(count) {
		return in.newInvalidError("has the shape %s, but its data holds %d values", in.formatShape(), count)
	}
	if max(rows, width) > uint64(count) || count == 0 {
		return fault.New(fault.Unprocessable, "input %q has the shape %s, and so no values to predict from", fault.Truncate(in.name), in.formatShape())
	}
	in.rows, in.width = int(rows), int(width)
	if in.nestedRows > 0 && (in.ragged || in.nestedRows != in.rows || in.nestedWidth != in.width) {
		return in.newInvalidError("is not nested as its shape %s says; give a list for each row, or one flat list", in.formatShape())
	}
	return nil
}

func (in *tensor) formatShape() string {
	if len(in.shape) == 1 {
		return fmt.Sprint(in.shape)
	}
	return fmt.Sprintf("[%d, %d]", in.shape[0], in.shape[1])
}

// countValues returns how many values the data holds.
func (in *tensor) countValues(size int) (int, error) {
	switch {
	case in.hasData:
		return len(in.cells.Kinds), nil
	case in.datatype == BytesTensor:
		return in.forEachString(func(int, []byte) {})
	case len(in.binary)%size != 0:
		return 0, in.newInvalidError("has binary_data_size %d, but each %s takes %d bytes", len(in.binary), in.datatype, size)
	}
	return len(in.binary) / size, nil
}

// forEachString calls visit for each length-prefixed BYTES element, and returns their count.
func (in *tensor) forEachString(visit func(i int, text []byte)) (count int, err error) {
	const prefix = 4
	for rest := in.binary; len(rest) > 0; count++ {
		if len(rest) < prefix || uint64(binary.LittleEndian.Uint32(rest)) > uint64(len(rest)-prefix) {
			return 0, in.newInvalidError("ends within its value %d; BYTES are each a 4-byte length and then that many bytes", count+1)
		}
		end := prefix + int(binary.LittleEndian.Uint32(rest))
		if !utf8.Valid(rest[prefix:end]) {
			return 0, in.newInvalidError("is not UTF-8 at its value %d", count+1)
		}
		visit(count, rest[prefix:end])
		rest = rest[end:]
	}
	return count, nil
}

// splitColumns returns the tensor's columns, using the start of kinds and values as their storage.
func (in *tensor) splitColumns(kinds []table.CellKind, values []float64) []table.RawColumn {
	columns := make([]table.RawColumn, in.width)
	for j := range columns {
		from, to := j*in.rows, (j+1)*in.rows
		columns[j] = table.RawColumn{Kinds: kinds[from:from:to], Values: values[from:from:to], HasStrings: in.cells.HasStrings}
	}
	switch {
	case in.hasData:
		in.transposeCells(columns)
	case in.datatype == BytesTensor:
		_, _ = in.forEachString(func(i int, text []byte) { columns[i%in.width].AddString(text) }) // check has validated the data.
	default:
		for j := range columns {
			in.readNumbers(&columns[j], j)
		}
	}
	return columns
}

func (in *tensor) transposeCells(columns []table.RawColumn) {
	texts := in.cells.Text
	for first := 0; first < len(in.cells.Kinds); first += in.width {
		for j, k := range in.cells.Kinds[first:][:in.width] {
			if k != table.TextCell {
				columns[j].Add(k, in.cells.Values[first+j])
				continue
			}
			var text string
			text, texts = table.CutText(texts)
			columns[j].AddVerbatim([]byte(text))
		}
	}
}

// readNumbers fills c, which must have capacity for in.rows cells, with column j of binary numbers or
// booleans.
func (in *tensor) readNumbers(c *table.RawColumn, j int) {
	const exactBelow = 1 << 53
	size, read := getElementCodec(in.datatype)
	kinds, values, stride := c.Kinds[:in.rows], c.Values[:in.rows], size*in.width
	isBool, row := in.datatype == BoolTensor, 0
	for ; row < len(values) && !isBool; row++ {
		value := read(in.binary[row*stride+j*size:])
		if !(math.Abs(value) < exactBelow) {
			break
		}
		kinds[row], values[row] = table.ExactFlag|table.ShortestForm, value
	}
	// From the first value that is not finite or not exact in a float64, convert each value as in JSON.
	for c.Kinds, c.Values = kinds[:row], values[:row]; row < in.rows; row++ {
		element := in.binary[row*stride+j*size:]
		switch {
		case isBool:
			c.AddVerbatim(strconv.AppendBool(nil, element[0] != 0))
		case in.datatype == Int64Tensor:
			c.AddLiteral(strconv.AppendInt(nil, int64(binary.LittleEndian.Uint64(element)), 10))
		case in.datatype == uint64Tensor:
			c.AddLiteral(strconv.AppendUint(nil, binary.LittleEndian.Uint64(element), 10))
		default:
			c.AddNumber(read(element))
		}
	}
}
