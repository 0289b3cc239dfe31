package learn

import (
	"slices"
	"strconv"

	"github.com/radialine/radialine/internal/kernel"
)

// A Recorder fills a Trace with a row for each pattern presented. A nil *Recorder records nothing.
//
// A row starts with epoch, row (of the table, from 1) and the encoded inputs x1, x2, …; continues with
// the rule's own columns; and ends with the new weights of the first layer, unit by unit.
type Recorder struct {
	set   *TrainingSet
	trace Trace
}

// NewRecorder returns a recorder for a first layer of the given number of units. One unit's weights
// are named w1, w2, …, b; among several, unit 2's are w2_1, w2_2, …, b2.
func NewRecorder(set *TrainingSet, ruleColumns []string, units int) *Recorder {
	_, inputs := set.X.Dims()
	columns := slices.Concat([]string{"epoch", "row"}, MakeNumberedNames("x", inputs), ruleColumns)
	for _, unit := range MakeNames("", units) {
		prefix := "w"
		if units > 1 {
			prefix += unit + "_"
		}
		columns = append(append(columns, MakeNumberedNames(prefix, inputs)...), "b"+unit)
	}
	return &Recorder{set, Trace{Columns: columns, Rows: [][]float64{}}}
}

// CheckTrace rejects a trace whose row width exceeds Limits.MaxTraceCells, and otherwise returns an upper bound
// on its memory.
func CheckTrace(shape DatasetShape, ruleColumns, units int) (memory int64, err error) {
	const bytesPerCell = 64 // as a number, and again as JSON
	width := 2 + shape.Inputs + ruleColumns + units*(shape.Inputs+1)
	return bytesPerCell * int64(shape.Limits.MaxTraceCells),
		CheckLimit("the width of a row under params.trace", width, shape.Limits.MaxTraceCells, "--max-trace-cells")
}

// MakeNumberedNames returns name1, name2, … up to n.
func MakeNumberedNames(name string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = name + strconv.Itoa(i+1)
	}
	return names
}

// MakeNames is MakeNumberedNames, except that a single name has no number.
func MakeNames(name string, n int) []string {
	if n == 1 {
		return []string{name}
	}
	return MakeNumberedNames(name, n)
}

// HasCapacity reports whether another row fits in the trace, and marks the trace as truncated if not.
func (r *Recorder) HasCapacity() bool {
	if r == nil {
		return false
	}
	r.trace.Truncated = (len(r.trace.Rows)+1)*len(r.trace.Columns) > r.set.Limits.MaxTraceCells
	return !r.trace.Truncated
}

// SetInitialWeights records the first layer before any update, in the encoded space.
func (r *Recorder) SetInitialWeights(parts ...*kernel.Units) {
	for _, units := range parts {
		for j, bias := range units.Bias() {
			r.trace.InitialWeights = append(r.trace.InitialWeights, append(slices.Clone(units.Weights(j)), bias))
		}
	}
}

// Add records the block's i-th pattern, with the parts of the first layer in the encoded space.
func (r *Recorder) Add(block Block, i int, ruleValues []float64, parts ...*kernel.Units) {
	row := append(make([]float64, 0, len(r.trace.Columns)), float64(block.Epoch), float64(block.TrainingRows[i]+1))
	row = append(append(row, r.set.X.RawRowView(block.TrainingRows[i])...), ruleValues...)
	for _, units := range parts {
		for j, bias := range units.Bias() {
			row = append(append(row, units.Weights(j)...), bias)
		}
	}
	r.trace.Rows = append(r.trace.Rows, row)
}

// Trace returns what was recorded.
func (r *Recorder) Trace() *Trace {
	if r == nil {
		return nil
	}
	return &r.trace
}

// Sign is the output of a unit: +1 if net ≥ 0, else −1.
func Sign(net float64) float64 {
	if net >= 0 {
		return 1
	}
	return -1
}
