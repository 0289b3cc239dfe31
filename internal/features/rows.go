package features

import (
	"math/rand/v2"

	"github.com/radialine/radialine/internal/table"
)

// Rows is a subset of a table's rows, which avoids copying the table.
type Rows struct {
	Count int
	// Indexes holds their indexes in the table. Nil means the first Count.
	Indexes []int
}

// RowsFromIndexes returns the rows with these indexes.
func RowsFromIndexes(indexes []int) Rows { return Rows{Count: len(indexes), Indexes: indexes} }

// Index returns the table's index for the i-th of the rows.
func (r Rows) Index(i int) int {
	if r.Indexes == nil {
		return i
	}
	return r.Indexes[i]
}

// FindCompleteRows returns those of a table's rows that have a value in each of the columns.
func FindCompleteRows(columns []*table.Column, rows int) Rows {
	isComplete := func(row int) bool {
		for _, column := range columns {
			if column.IsMissing(row) {
				return false
			}
		}
		return true
	}
	first := 0
	for first < rows && isComplete(first) {
		first++
	}
	if first == rows {
		return Rows{Count: rows}
	}
	indexes := make([]int, 0, rows)
	for row := range rows {
		if isComplete(row) {
			indexes = append(indexes, row)
		}
	}
	return RowsFromIndexes(indexes)
}

// selectCells returns the cells of column that lie in the rows.
func (r Rows) selectCells(column *table.Column) *table.Column {
	return r.selectCellsInto(new(table.Column), column)
}

// selectCellsInto is like selectCells, and reuses buffer if it has to copy.
func (r Rows) selectCellsInto(buffer, column *table.Column) *table.Column {
	if r.Indexes == nil {
		return column
	}
	buffer.Field, buffer.Levels = column.Field, column.Levels
	if column.Type == table.Text {
		buffer.Codes = table.GatherInto(buffer.Codes, column.Codes, r.Indexes)
	} else {
		buffer.Numbers = table.GatherInto(buffer.Numbers, column.Numbers, r.Indexes)
	}
	return buffer
}

// SampleIndexes returns min(size, n) distinct indexes in [0, n), in random order.
func SampleIndexes(n, size int, random *rand.Rand) []int {
	if n <= 4*size {
		return random.Perm(n)[:min(n, size)]
	}
	sample, seen := make([]int, 0, size), make(map[int]bool, size)
	for len(sample) < size {
		if i := random.IntN(n); !seen[i] {
			seen[i] = true
			sample = append(sample, i)
		}
	}
	return sample
}

// Sequence returns 0, 1, …, n − 1.
func Sequence(n int) []int { return newSequence[int](n) }

func newSequence[T int | int32](n int) []T {
	sequence := make([]T, n)
	for i := range sequence {
		sequence[i] = T(i)
	}
	return sequence
}

// Sum returns the sum of counts.
func Sum(counts []int) int {
	sum := 0
	for _, count := range counts {
		sum += count
	}
	return sum
}

// Subset returns the rows at the given positions in r.
func (r Rows) Subset(positions []int) Rows {
	if r.Indexes == nil {
		return RowsFromIndexes(positions)
	}
	return RowsFromIndexes(table.Gather(r.Indexes, positions))
}

// GatherRows returns the indexes rows of a row-major matrix with width columns.
func GatherRows(matrix []float64, width int, rows []int) []float64 {
	gathered := make([]float64, 0, len(rows)*width)
	for _, row := range rows {
		gathered = append(gathered, matrix[row*width:][:width]...)
	}
	return gathered
}
