package rbf

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/parallel"
)

// normalEquations holds the upper triangle of [G T]ᵀ[G T] for the rows added so far. origin is subtracted
// from T, so that a large mean causes no loss of precision.
type normalEquations struct {
	hiddenLayer
	penalty string
	origin  []float64
	gram    blas64.General
	// factor is the Cholesky factor from the last solve.
	factor blas64.General
}

func newNormalEquations(l hiddenLayer, penalty string, origin []float64) *normalEquations {
	n := l.width() + len(origin)
	return &normalEquations{hiddenLayer: l, penalty: penalty, origin: origin, gram: kernel.NewMatrix(n, n), factor: kernel.NewPaddedMatrix(l.width(), l.width())}
}

// add streams the rows of d in blocks, so that G is never materialized.
func (e *normalEquations) add(ctx context.Context, d dataset) error {
	return kernel.AddGram(ctx, e.gram, len(d.rows), func(block *kernel.PackedMatrix, from, to int) error {
		s := scratchPool.Get().(*scratch)
		defer scratchPool.Put(s)
		rows, m, width := d.rows[from:to], e.centers.Rows, e.width()
		x := gatherRows(&s.x, d.x, rows)
		block.Reshape(len(rows), e.gram.Cols)
		err := block.SetRadial(ctx, e.metric.project(x, &s.z), e.points, e.basis.apply)
		for i, row := range rows {
			for j, v := range kernel.Row(x, i)[:width-1-m] {
				block.Set(i, m+j, v)
			}
			block.Set(i, width-1, 1)
			for k, v := range kernel.Row(d.t, row) {
				block.Set(i, width+k, v-e.origin[k])
			}
			if weight := d.set.GetWeight(row); weight != 1 {
				block.ScaleRow(i, math.Sqrt(weight))
			}
		}
		return err
	})
}

// minRelativePivot is the smallest ratio of squared pivot to diagonal element at which the Cholesky solution
// retains about five significant digits.
const minRelativePivot = 1e-11

// solve returns the weights that minimize |GW − T|² plus the penalty, by Cholesky. Where the ridge is
// too small to make that safe, it returns kernel.ErrNotPositiveDefinite.
func (e *normalEquations) solve(ctx context.Context, ridge float64) (blas64.General, error) {
	n := e.width()
	weights := kernel.NewMatrix(n, len(e.origin))
	if err := e.setPenalty(ctx, ridge); err != nil {
		return weights, err
	}
	for i := range n {
		row := kernel.Row(e.gram, i)
		kernel.Axpy(1, row[i:n], kernel.Row(e.factor, i)[i:])
		copy(kernel.Row(weights, i), row[n:])
	}
	if err := kernel.Cholesky(ctx, e.factor); err != nil {
		return weights, err
	}
	for i := 0; i < n && e.penalty == weightPenalty; i++ {
		if pivot := kernel.Row(e.factor, i)[i]; pivot*pivot < minRelativePivot*kernel.Row(e.gram, i)[i] {
			return weights, kernel.ErrNotPositiveDefinite
		}
	}
	kernel.SolveCholesky(e.factor, weights)
	kernel.Axpy(1, e.origin, kernel.Row(weights, n-1))
	return weights, nil
}

// setPenalty sets the upper triangle of factor to the matrix of the penalty.
func (e *normalEquations) setPenalty(ctx context.Context, ridge float64) error {
	m := 0
	if e.penalty == smoothnessPenalty {
		m = e.centers.Rows
		if err := e.points.RadialUpper(ctx, e.factor, e.metric.project(e.centers, new(kernel.Buffer)), e.basis.apply); err != nil {
			return err
		}
	}
	for i := range e.width() {
		row := kernel.Row(e.factor, i)
		clear(row[max(i, m):])
		if i >= m {
			row[i] = e.getColumnRidge(i, ridge)
			continue
		}
		floats.Scale(ridge, row[i:m])
		// K is nearly singular, so add diagonal jitter that exceeds its rounding error.
		row[i] += 1e-15 * float64(m+100) * (kernel.Row(e.gram, i)[i] + row[i])
	}
	return nil
}

// evaluate scores ridge by leave-one-out on a sample of the rows added. Leaving out the c rows
// with one input divides their error by 1 − c·gᵀ(GᵀG + penalty)⁻¹g.
func (e *normalEquations) evaluate(ctx context.Context, s sample, ridge float64) (trial, error) {
	weights, err := e.solve(ctx, ridge)
	if err != nil {
		return trial{}, err
	}
	scores := kernel.NewMatrix(s.size(), s.t.Cols)
	err = parallel.ForBlocks(ctx, s.size(), kernel.BlockDepth, func(from, to int) {
		work := scratchPool.Get().(*scratch)
		defer scratchPool.Put(work)
		part := s.slice(from, to)
		g := e.activate(part.x, work)
		blas64.Gemm(blas.NoTrans, blas.NoTrans, 1, g, weights, 0, kernel.Slice(scores, from, 0, g.Rows, scores.Cols))
		for i, leverage := range e.computeLeverages(g, work) {
			row := kernel.Row(scores, from+i)
			for k, target := range kernel.Row(part.t, i) {
				row[k] = target - (target-(row[k]-s.origin[k])/s.unit[k])/max(1-part.counts[i]*leverage, 1e-9)
			}
		}
	})
	return trial{loss: s.computeLoss(scores.Data), scores: scores.Data, weights: weights}, err
}

// computeLeverages returns |U⁻ᵀg|² for each row of g.
func (e *normalEquations) computeLeverages(g blas64.General, work *scratch) []float64 {
	solved := work.x.Matrix(g.Cols, g.Rows)
	kernel.Transpose(solved, g)
	kernel.SolveUpper(blas.Trans, e.factor, solved)
	sums := make([]float64, g.Rows)
	for j := range solved.Rows {
		for i, v := range kernel.Row(solved, j) {
			sums[i] += v * v
		}
	}
	return sums
}
