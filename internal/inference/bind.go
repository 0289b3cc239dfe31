package inference

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// ReadAs returns the given fields, either from one tensor each, matched by name, or from the columns of a
// single tensor, in order. inputColumns is as in table.Options. It may be called once.
func (r *Request) ReadAs(ctx context.Context, fields []table.Field, inputColumns []string) (*table.Table, error) {
	inputs, sent, err := r.bind(fields, inputColumns)
	if err != nil {
		return nil, err
	}
	builder := &table.Builder{Rows: inputs[0].rows, Limits: r.Limits, Memory: r.Memory}
	out, next, offset := new(table.Table), 0, 0
	out.Reset(builder.Rows, len(fields))
	buffer, err := r.allocateCells(inputs, builder.Rows*len(sent))
	if err != nil {
		return nil, err
	}
	for _, in := range inputs {
		columns := in.splitColumns(buffer.Kinds[offset*builder.Rows:], buffer.Values[offset*builder.Rows:])
		for j := range columns {
			if next == len(fields) || sent[offset+j].Name != fields[next].Name {
				continue
			}
			if err := in.convert(builder, out.Columns[next], &columns[j], &fields[next]); err != nil {
				return nil, err
			}
			next++
			if builder.Rows > 1 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
		offset += len(columns)
	}
	if next < len(fields) {
		return nil, fmt.Errorf("the input columns lack the feature %q", fields[next].Name)
	}
	out.Warnings = builder.Warnings()
	return out, nil
}

// allocateCells returns count cells, for the columns of the inputs.
func (r *Request) allocateCells(inputs []*tensor, count int) (*table.RawColumn, error) {
	for _, in := range inputs {
		if err := r.Memory.Add(in.estimateColumnBytes()); err != nil {
			return nil, err
		}
	}
	buffer := &r.buffers.cells
	if len(buffer.Values) < count {
		buffer.Kinds, buffer.Values = make([]table.CellKind, count), make([]float64, count)
	}
	return buffer, nil
}

// estimateColumnBytes estimates the memory of the tensor's columns.
func (in *tensor) estimateColumnBytes() int64 {
	size := int64(in.rows) * int64(in.width) * table.BytesPerCell
	if in.datatype == BytesTensor || in.datatype == BoolTensor {
		size = 2*size + int64(len(in.binary)) // for texts and their codes
	}
	return size
}

// bind returns tensors of equal length, and the field that each of their columns holds, of which fields is a subsequence.
func (r *Request) bind(fields []table.Field, inputColumns []string) ([]*tensor, []table.Field, error) {
	single := r.inputs[0]
	if len(r.inputs) == 1 && (single.width > 1 || table.FindName(table.FieldNames(fields, nil), single.name) < 0) {
		options := table.Options{InputColumns: inputColumns}
		sent := options.SelectPositionalFields(single.countCombinedColumns(), fields)
		return r.inputs, sent, single.checkCombinedShape(sent)
	}
	bound, err := r.bindByName(fields)
	return bound, fields, err
}

// countCombinedColumns returns the row length of a tensor that holds all the fields. A vector is one row.
func (in *tensor) countCombinedColumns() int {
	if len(in.shape) == 1 {
		return in.rows
	}
	return in.width
}

// bindByName returns the tensor of each field.
func (r *Request) bindByName(fields []table.Field) ([]*tensor, error) {
	names, exists := make([]string, len(r.inputs)), make(map[string]bool, len(r.inputs))
	for i, in := range r.inputs {
		if exists[table.NormalizeName(in.name)] {
			return nil, in.newInvalidError("is given twice")
		}
		names[i], exists[table.NormalizeName(in.name)] = in.name, true
	}
	positions, err := table.BindFields(names, fields, nil)
	if err != nil {
		return nil, err
	}
	bound, first := make([]*tensor, len(fields)), r.inputs[positions[0]]
	for i, j := range positions {
		in := r.inputs[j]
		bound[i] = in
		if in.width != 1 {
			return nil, in.newInvalidError("has the shape %s; a tensor for one feature must be [rows] or [rows, 1]", in.formatShape())
		}
		if in.rows != first.rows {
			return nil, in.newInvalidError("has %d rows, but %q has %d", in.rows, fault.Truncate(first.name), first.rows)
		}
	}
	return bound, nil
}

// checkCombinedShape validates a tensor that holds all the fields. A vector of len(fields) values is one row.
func (in *tensor) checkCombinedShape(fields []table.Field) error {
	const maxNamesListed = 20
	if len(in.shape) == 1 && in.rows == len(fields) {
		in.rows, in.width = 1, in.rows
	}
	if in.width == len(fields) {
		return nil
	}
	names := strings.Join(table.FieldNames(fields[:min(len(fields), maxNamesListed)], nil), ", ")
	if len(fields) > maxNamesListed {
		names += ", …"
	}
	return fault.New(fault.Unprocessable, "input %q has the shape %s, but the model needs [rows, %d], or else a tensor for each feature by name; its features are, in order: %.2000s",
		fault.Truncate(in.name), in.formatShape(), len(fields), names)
}

// convert is Builder.ConvertColumn with the datatype's rules: numbers in a Time field are Unix seconds,
// booleans in a Number field are 0 and 1, and the FP32 nearest to 0.1 matches the category 0.1.
func (in *tensor) convert(builder *table.Builder, c *table.Column, source *table.RawColumn, f *table.Field) error {
	as := f
	switch {
	case f.Type == table.Time && in.datatype != BytesTensor:
		as = &table.Field{Name: f.Name, Type: table.Number}
	case f.Type == table.Number && in.datatype == BoolTensor:
		as = &table.Field{Name: f.Name, Type: table.Boolean}
	case in.datatype == FP32Tensor && (f.Type == table.Text || len(f.ParseFormat().Missing) > 0):
		restoreDecimals(source)
	}
	err := builder.ConvertColumn(c, source, &table.Options{}, as)
	c.Field = *f
	return err
}

// restoreDecimals replaces each single-precision number by the shortest decimal that rounds to it,
// for comparison with labels and with sentinels such as -9.99.
func restoreDecimals(c *table.RawColumn) {
	for row, value := range c.Values {
		if float64(float32(value)) == value && float64(int64(value)) != value {
			c.Values[row], _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', -1, 32), 64) // FormatFloat's output always parses.
			c.Kinds[row] = table.ExactFlag | table.ShortestForm
		}
	}
}
