package tabular

import (
	"context"
	"math"
	"math/bits"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

// groupDuplicateRows returns, for each row, the first row with the same cells in columns. A duplicate on the other
// side of a split would leak its target. It returns nil if the columns have so few combinations that new rows
// will duplicate training rows too.
func groupDuplicateRows(ctx context.Context, columns []*table.Column, rows features.Rows) ([]int32, error) {
	const rowsPerTask = 1024
	if hasLowCardinality(columns, rows) {
		return nil, nil
	}
	hashes := make([]uint64, rows.Count)
	err := parallel.ForBlocks(ctx, rows.Count, rowsPerTask, func(from, to int) {
		for j, column := range columns {
			for i := from; i < to; i++ {
				hashes[i] += hashCell(features.GetCellKey(column, rows.Index(i)), j)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return groupByHash(hashes), nil
}

// hasLowCardinality reports whether the columns have at most combinationsPerRow × rows combinations of values,
// and no number has over maxDistinctNumbers.
func hasLowCardinality(columns []*table.Column, rows features.Rows) bool {
	const maxDistinctNumbers, combinationsPerRow = 64, 4
	combinations := 1
	for _, column := range columns {
		values := map[uint64]bool{}
		for i := range rows.Count {
			values[math.Float64bits(features.GetCellKey(column, rows.Index(i)))] = true
			// Text that rarely repeats is free text or an id, and not a category.
			if column.Type != table.Text && len(values) > maxDistinctNumbers || len(values) > max(rows.Count/2, maxDistinctNumbers) {
				return false
			}
		}
		combinations *= len(values)
		if combinations > combinationsPerRow*rows.Count {
			return false
		}
	}
	return true
}

// hashCell is a multiplicative hash of a value and its column index. A row's hash is the sum over its cells.
func hashCell(value float64, column int) uint64 {
	const step, multiplier = 0x9e3779b97f4a7c15, 0xd6e8feb86659fd93
	word := math.Float64bits(value)
	high, low := bits.Mul64(word^(uint64(column+1)*step), bits.RotateLeft64(word, 32)^multiplier)
	return high ^ low
}

// groupByHash returns the first row with each row's hash. Open addressing needs far less memory than a map.
func groupByHash(hashes []uint64) []int32 {
	width := bits.Len(uint(len(hashes))) + 1
	slots := make([]int32, 1<<width) // each holds a row plus one, or zero
	groups := make([]int32, len(hashes))
	for row, hash := range hashes {
		i := int(hash * 0x9e3779b97f4a7c15 >> (64 - width))
		for slots[i] != 0 && hashes[slots[i]-1] != hash {
			i = (i + 1) & (len(slots) - 1)
		}
		if slots[i] == 0 {
			slots[i] = int32(row) + 1
		}
		groups[row] = slots[i] - 1
	}
	return groups
}
