package rbf

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/kernel"
)

var errOverflow = fault.New(fault.Unprocessable,
	"the basis function overflows on these inputs; use scale=true, or a smaller params.spread or params.exponent")

// maxTailRidge bounds the penalty on the linear tail, so that a large ridge yields a linear model.
const maxTailRidge = 1e-2

// getColumnRidge returns the penalty on the weight of a column of G. The bias has none.
func (l hiddenLayer) getColumnRidge(column int, ridge float64) float64 {
	switch {
	case column < l.centers.Rows:
		return ridge
	case column < l.width()-1:
		return min(ridge, maxTailRidge)
	}
	return 0
}

// solveOutputWeights is stage 2. It sets c.weights to
//
//	W = argmin |GW − T|² + ridge·penalty(W)
//
// by Cholesky where the ridge makes that accurate, and otherwise by QR. It reuses what tuning computed.
func (tr *trainer) solveOutputWeights(ctx context.Context, c *candidate) error {
	if c.weights.Data != nil && c.ridge > 0 && (c.equations == nil || len(c.rows.rows) == len(tr.data.rows)) {
		return nil
	}
	tr.observer.ReportProgress("solving", 0.5)
	if c.ridge > 0 && c.system == nil {
		if err := tr.solveByCholesky(ctx, c); !errors.Is(err, kernel.ErrNotPositiveDefinite) {
			return err
		}
		if tr.Penalty == smoothnessPenalty {
			return errOverflow
		}
	}
	return tr.solveByQR(ctx, c)
}

// solveByCholesky adds the missing rows to the normal equations (GᵀG + penalty)·W = GᵀT and solves them.
func (tr *trainer) solveByCholesky(ctx context.Context, c *candidate) (err error) {
	if c.equations == nil {
		c.equations = newNormalEquations(c.hiddenLayer, tr.Penalty, tr.scaler.origin)
	}
	if err := c.equations.add(ctx, tr.data.subtract(c.rows)); err != nil {
		return err
	}
	c.rows = tr.data
	c.weights, err = c.equations.solve(ctx, c.ridge)
	return err
}

// solveByQR adds the missing rows to the least-squares system and solves it.
func (tr *trainer) solveByQR(ctx context.Context, c *candidate) (err error) {
	if c.system == nil {
		c.equations, c.rows = nil, dataset{}
		c.system, err = newLeastSquaresSystem(ctx, c.hiddenLayer, tr.shape.Outputs, c.ridge)
		if err != nil {
			return err
		}
	}
	c.weights, err = solvePseudoinverse(ctx, c.hiddenLayer, c.system, tr.data.subtract(c.rows))
	c.rows = tr.data
	return err
}

// solvePseudoinverse is the textbook form of stage 2, W = G⁺T, computed by QR on blocks of rows of G.
// It appends the rows of d, each times the root of its weight, to those already in system.
func solvePseudoinverse(ctx context.Context, l hiddenLayer, system *kernel.LeastSquares, d dataset) (blas64.General, error) {
	err := system.Add(ctx, len(d.rows), func(equations blas64.General, from int) {
		s := scratchPool.Get().(*scratch)
		defer scratchPool.Put(s)
		rows := d.rows[from:][:equations.Rows]
		g := l.activate(gatherRows(&s.x, d.x, rows), s)
		for i, row := range rows {
			copy(kernel.Row(equations, i), kernel.Row(g, i))
			copy(kernel.Row(equations, i)[g.Cols:], kernel.Row(d.t, row))
			floats.Scale(math.Sqrt(d.set.GetWeight(row)), kernel.Row(equations, i))
		}
	})
	if err != nil {
		return blas64.General{}, err
	}
	return system.Solve(ctx)
}

// newLeastSquaresSystem returns a system that contains only the ridge equations of l.
func newLeastSquaresSystem(ctx context.Context, l hiddenLayer, outputs int, ridge float64) (*kernel.LeastSquares, error) {
	var ridges []float64
	for j := 0; ridge > 0 && j < l.width(); j++ {
		ridges = append(ridges, l.getColumnRidge(j, ridge))
	}
	system := kernel.NewLeastSquares(l.width(), outputs)
	return system, system.AddPenalty(ctx, ridges)
}
