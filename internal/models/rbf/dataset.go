package rbf

import (
	"iter"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// dataset is a subset of the rows of a training set's inputs and targets.
type dataset struct {
	set  *learn.TrainingSet
	x, t blas64.General
	rows []int
}

func newDataset(set *learn.TrainingSet) dataset {
	return dataset{set, set.X.RawMatrix(), set.T.RawMatrix(), set.Rows}
}

func (d dataset) withRows(rows []int) dataset { return dataset{d.set, d.x, d.t, rows} }

// sampleRows returns count random rows, or all rows if there are no more than count.
func (d dataset) sampleRows(count int, rng *rand.Rand) dataset {
	if count >= len(d.rows) {
		return d
	}
	rows := make([]int, 0, count)
	for row := range shuffleLazily(d.rows, rng) {
		rows = append(rows, row)
		if len(rows) == count {
			break
		}
	}
	slices.Sort(rows)
	return d.withRows(rows)
}

// subtract returns the rows of d that are not in other. Both are in ascending order.
func (d dataset) subtract(other dataset) dataset {
	var rows []int
	remaining := other.rows
	for _, row := range d.rows {
		if len(remaining) > 0 && remaining[0] == row {
			remaining = remaining[1:]
		} else {
			rows = append(rows, row)
		}
	}
	return d.withRows(rows)
}

// gatherInputs returns a copy of the inputs of rows.
func (d dataset) gatherInputs(rows []int) blas64.General {
	return gatherRows(new(kernel.Buffer), d.x, rows)
}

func gatherRows(buffer *kernel.Buffer, a blas64.General, rows []int) blas64.General {
	dst := buffer.Matrix(len(rows), a.Cols)
	for i, row := range rows {
		copy(kernel.Row(dst, i), kernel.Row(a, row))
	}
	return dst
}

// shuffleLazily yields rows in random order by a sparse Fisher–Yates shuffle, in time proportional to the
// number consumed.
func shuffleLazily(rows []int, rng *rand.Rand) iter.Seq[int] {
	return func(yield func(int) bool) {
		moved := map[int]int{}
		getRow := func(i int) int {
			if row, ok := moved[i]; ok {
				return row
			}
			return rows[i]
		}
		for i := range rows {
			j := i + rng.IntN(len(rows)-i)
			row := getRow(j)
			moved[j] = getRow(i)
			delete(moved, i)
			if !yield(row) {
				return
			}
		}
	}
}

// findDistinctRows returns the first rows, up to limit, whose inputs differ.
func (d dataset) findDistinctRows(rows iter.Seq[int], limit int) []int {
	var distinctRows []int
	seen := map[uint64]bool{}
	for row := range rows {
		if len(distinctRows) == limit {
			break
		}
		key := d.set.HashInputs(row)
		if !seen[key] {
			seen[key] = true
			distinctRows = append(distinctRows, row)
		}
	}
	return distinctRows
}

// computeTargetMoments returns each target's mean and standard deviation.
func (d dataset) computeTargetMoments() (mean, deviation []float64) {
	mean, deviation = make([]float64, d.t.Cols), make([]float64, d.t.Cols)
	rowWeight := 1 / float64(len(d.rows))
	for _, row := range d.rows {
		for k, v := range kernel.Row(d.t, row) {
			mean[k] += v * rowWeight
		}
	}
	for _, row := range d.rows {
		for k, v := range kernel.Row(d.t, row) {
			deviation[k] += (v - mean[k]) * (v - mean[k]) * rowWeight
		}
	}
	kernel.Sqrt(deviation)
	return mean, deviation
}
