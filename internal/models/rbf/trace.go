package rbf

import (
	"strconv"

	"github.com/radialine/radialine/internal/models/learn"
)

// buildTrace returns G, with a row for each row of d, or for as many as fit in limit cells.
func (l hiddenLayer) buildTrace(d dataset, limit int) *learn.Trace {
	t := &learn.Trace{Rows: [][]float64{}}
	for j := range l.width() - 1 {
		if j < l.centers.Rows {
			t.Columns = append(t.Columns, "phi"+strconv.Itoa(j+1))
		} else {
			t.Columns = append(t.Columns, "x"+strconv.Itoa(j+1-l.centers.Rows))
		}
	}
	t.Columns = append(t.Columns, "bias")
	count := min(len(d.rows), limit/l.width())
	t.Truncated = count < len(d.rows)
	if count > 0 {
		t.Rows = copyRows(l.activate(d.gatherInputs(d.rows[:count]), new(scratch)))
	}
	return t
}
