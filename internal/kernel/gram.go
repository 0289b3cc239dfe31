package kernel

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/parallel"
)

// A small Gram matrix has too few blocks to parallelize over, so the rows are split into stripes that are
// summed separately. The split depends only on the sizes, never on the thread count.
const (
	maxStripes       = 16
	minStripeRows    = 4 * BlockDepth
	maxStripedValues = 1 << 21
)

func countStripes(rows, sumValues int) int {
	return min(maxStripes, rows/minStripeRows, maxStripedValues/(sumValues+1)) &^ 1
}

// GramBytes bounds the working memory of AddGram on a G of at most these dimensions.
func GramBytes(rows, cols int) int64 {
	sumValues := min(min(maxStripes, rows/minStripeRows)*cols*cols, maxStripedValues)
	return 8 * int64(sumValues+min(parallel.PoolSize(), maxStripes)*min(rows, BlockDepth)*cols)
}

// AddGram adds GᵀG to the upper triangle of dst without materializing the rows × dst.Cols matrix G. fill
// sets block to the rows [from, to) of G, and may be called concurrently.
func AddGram(ctx context.Context, dst blas64.General, rows int, fill func(block *PackedMatrix, from, to int) error) error {
	return gramUpdate{1, fill}.add(ctx, dst, rows)
}

// addGram adds alpha·aᵀa to the upper triangle of dst.
func addGram(ctx context.Context, alpha float64, a view, dst blas64.General) error {
	return gramUpdate{alpha, func(block *PackedMatrix, from, to int) error {
		block.pack(a.slice(from, 0, to-from, a.cols))
		return nil
	}}.add(ctx, dst, a.rows)
}

// gramUpdate is the update dst += alpha·GᵀG, with G supplied in blocks by fill.
type gramUpdate struct {
	alpha float64
	fill  func(block *PackedMatrix, from, to int) error
}

func (g gramUpdate) add(ctx context.Context, dst blas64.General, rows int) error {
	stripes := countStripes(rows, dst.Rows*dst.Cols)
	if stripes == 0 {
		return g.addStripe(ctx, dst, 0, rows)
	}
	sums := make([]blas64.General, stripes)
	err := parallel.TryFor(ctx, stripes, func(s int) error {
		sums[s] = NewMatrix(dst.Rows, dst.Cols)
		return g.addStripe(ctx, sums[s], s*rows/stripes, (s+1)*rows/stripes)
	})
	if err != nil {
		return err
	}
	for _, sum := range sums {
		for i := range dst.Rows {
			Axpy(1, Row(sum, i)[i:], Row(dst, i)[i:])
		}
	}
	return nil
}

func (g gramUpdate) addStripe(ctx context.Context, dst blas64.General, from, to int) error {
	block := packedPool.Get().(*PackedMatrix)
	defer packedPool.Put(block)
	for ; from < to; from += BlockDepth {
		if err := g.fill(block, from, min(from+BlockDepth, to)); err != nil {
			return err
		}
		if err := (product{alpha: g.alpha, a: block.asTransposedOperand(), b: block, c: dst, upper: true}).add(ctx); err != nil {
			return err
		}
	}
	return nil
}
