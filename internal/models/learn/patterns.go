package learn

import (
	"context"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/parallel"
)

// canCopyInputs reports whether PatternSource caches a transformed copy of this many input values. A larger table
// is transformed block by block in each epoch, which trades time for memory.
func canCopyInputs(valueCount int, limits Limits) bool {
	const maxValues = 8 << 20
	return valueCount <= limits.ClampToWorkspace(maxValues, 8)
}

// PatternSource holds a training set's patterns under an InputTransform.
type PatternSource struct {
	table  kernel.Patterns
	inputs int
	// transform is applied on read. It is nil if table is already transformed.
	transform *InputTransform
}

// NewPatternSource returns the patterns of set under transform, which may be nil.
func NewPatternSource(ctx context.Context, set *TrainingSet, transform *InputTransform) (*PatternSource, error) {
	x, t := set.X.RawMatrix(), set.T.RawMatrix()
	s := &PatternSource{kernel.Patterns{X: x.Data[:x.Rows*x.Cols], T: t.Data, TargetCount: t.Stride, TableRows: x.Rows}, x.Cols, transform}
	if transform == nil || !canCopyInputs(len(s.table.X), set.Limits) {
		return s, nil
	}
	transformed := make([]float64, len(s.table.X))
	err := parallel.ForBlocks(ctx, x.Rows, computeBlockRows(x.Cols, x.Cols), func(from, to int) {
		part := transformed[from*x.Cols : to*x.Cols]
		untransformed := part
		if transform.Rotation != nil {
			untransformed = make([]float64, len(part))
		}
		copy(untransformed, x.Data[from*x.Cols:])
		transform.transformRows(part, untransformed)
	})
	s.table.X, s.transform = transformed, nil
	return s, err
}

// LoopBytes returns an upper bound on the memory of the PatternSource and Loops of one fit.
func LoopBytes(shape DatasetShape) int64 {
	const indexSlices, blocks = 3, 6
	rows, width := int64(shape.Rows), int64(shape.Inputs+shape.Outputs)
	block := 8 * width * min(rows, int64(computeBlockRows(int(width), 1)))
	bytes := 8*indexSlices*rows + blocks*block
	if canCopyInputs(shape.Rows*shape.Inputs, shape.Limits) {
		bytes += 8 * rows * int64(shape.Inputs)
	}
	return bytes
}

// computeBlockRows returns the rows per block for patterns of width values and cost multiplications. Larger
// blocks amortize parallel overhead; smaller ones stay in cache and shorten cancellation latency.
func computeBlockRows(width, cost int) int {
	const maxValues, maxMultiplications = 1 << 17, 1 << 25
	return max(1, min(maxValues/width, maxMultiplications/cost, 4096))
}

// Reader reads a PatternSource in blocks. It is not safe for concurrent use.
type Reader struct {
	source    *PatternSource
	blockRows int
	buffer    kernel.Patterns
	gathered  []float64
}

// NewReader returns a reader for work that takes about cost multiplications for each pattern.
func (s *PatternSource) NewReader(cost int) *Reader {
	r := &Reader{source: s, blockRows: min(computeBlockRows(s.inputs+s.table.TargetCount, cost), s.table.TableRows)}
	if s.transform == nil {
		return r
	}
	targets := s.table.TargetCount
	r.buffer = kernel.Patterns{X: make([]float64, r.blockRows*s.inputs), T: make([]float64, r.blockRows*targets), TargetCount: targets, TableRows: r.blockRows}
	r.gathered = make([]float64, len(r.buffer.X))
	for i := range r.blockRows {
		r.buffer.Rows = append(r.buffer.Rows, i)
	}
	return r
}

// ForEachBlock calls visit with the patterns of each block rows[from:to], until visit fails or ctx is canceled.
func (r *Reader) ForEachBlock(ctx context.Context, rows []int, visit func(patterns kernel.Patterns, from, to int) error) error {
	for from := 0; from < len(rows); from += r.blockRows {
		to := min(from+r.blockRows, len(rows))
		if err := parallel.YieldIfRequested(ctx); err != nil {
			return err
		}
		if err := visit(r.read(rows[from:to]), from, to); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) read(rows []int) kernel.Patterns {
	table, inputs := r.source.table, r.source.inputs
	if r.source.transform == nil {
		table.Rows = rows
		return table
	}
	// Gathering first lets the cache misses of many rows overlap.
	for i, row := range rows {
		copy(r.gathered[i*inputs:][:inputs], table.X[row*inputs:])
		copy(r.buffer.T[i*table.TargetCount:][:table.TargetCount], table.T[row*table.TargetCount:])
	}
	r.source.transform.transformRows(r.buffer.X, r.gathered[:len(rows)*inputs])
	return r.buffer.Slice(0, len(rows))
}
