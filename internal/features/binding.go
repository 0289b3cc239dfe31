package features

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

// tileRows is the number of rows transposed at a time, so that the output stays in cache across columns.
const tileRows = 128

// Binding is an encoder with the columns to encode.
type Binding struct {
	encoder *Encoder
	columns []*table.Column
	// categories holds cellBlock.categories for each column. It is nil if no feature is categorical.
	categories [][]int32
}

// Bind prepares to encode columns, which must match the encoder's fields in order and type.
func (e *Encoder) Bind(columns []*table.Column) Binding {
	b := Binding{encoder: e, columns: columns}
	categoricalCount, levelCount := 0, 0
	for i := range e.Features {
		if e.Features[i].Categories != nil {
			categoricalCount++
			levelCount += len(columns[i].Levels)
		}
	}
	if categoricalCount == 0 {
		return b
	}
	b.categories = make([][]int32, len(e.Features))
	buffer := make([]int32, 0, levelCount)
	for i := range e.Features {
		if categories := e.Features[i].Categories; categories != nil {
			start := len(buffer)
			for _, level := range columns[i].Levels {
				buffer = append(buffer, categories.find(level))
			}
			b.categories[i] = buffer[start:]
		}
	}
	return b
}

// EncodeMatrix encodes the given rows.
func (b Binding) EncodeMatrix(ctx context.Context, rows Rows) (*mat.Dense, error) {
	const cellsPerTask = 1 << 16
	stride := b.encoder.Inputs
	x := make([]float64, rows.Count*stride)
	err := parallel.ForBlocks(ctx, rows.Count, max(tileRows, cellsPerTask/stride), func(from, to int) {
		if rows.Indexes == nil {
			b.Encode(x[from*stride:], from, to, nil)
			return
		}
		blockRows, buffer := RowsFromIndexes(rows.Indexes[from:to]), new(table.Column)
		for i, column := range b.columns {
			b.encodeFeature(x[from*stride:], i, blockRows.selectCellsInto(buffer, column), 0, to-from)
		}
	})
	return mat.NewDense(rows.Count, stride, x), err
}

// Encode writes the inputs of the rows in [from, to) to dst, row-major. It counts anomalous cells in
// anomalies, unless that is nil.
func (b Binding) Encode(dst []float64, from, to int, anomalies *AnomalyCounter) {
	stride := b.encoder.Inputs
	for start := from; start < to; start += tileRows {
		end := min(start+tileRows, to)
		for i, column := range b.columns {
			hasAnomaly := b.encodeFeature(dst[(start-from)*stride:], i, column, start, end)
			if hasAnomaly && anomalies != nil {
				anomalies.countCells(b, i, start, end)
			}
		}
	}
}

func (b *Binding) encodeFeature(dst []float64, feature int, column *table.Column, from, to int) (hasAnomaly bool) {
	f := &b.encoder.Features[feature]
	return f.Encoding.encode(dst[f.Offset:], b.encoder.Inputs, f, b.getCells(feature, column, from, to))
}

// getCells returns the cells in [from, to) of column, which must have the levels of the feature's bound column.
func (b *Binding) getCells(feature int, column *table.Column, from, to int) cellBlock {
	if column.Type != table.Text {
		return cellBlock{numbers: column.Numbers[from:to]}
	}
	block := cellBlock{codes: column.Codes[from:to], levels: column.Levels}
	if b.categories != nil {
		block.categories = b.categories[feature]
	}
	return block
}
