package adaline

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

const phaseSolve = "solve"

// fitByLeastSquares minimizes the weighted mean of (t − net)² plus l2·|w|². Inputs and targets are centered and inputs
// standardized first, so that neither an offset nor a unit of measure can make a column look dependent on the others.
func fitByLeastSquares(ctx context.Context, set *learn.TrainingSet, l2 float64) (*learn.Result, error) {
	inputs, err := learn.ComputeMoments(ctx, set.X, set.Rows)
	if err != nil {
		return nil, err
	}
	targets, err := learn.ComputeMoments(ctx, set.T, set.Rows)
	if err != nil {
		return nil, err
	}
	transform := set.Standardize(inputs, l2)
	trained := new(network)
	var covariance blas64.General
	if needsStatistics(set) || prefersCholesky(set.Shape()) {
		covariance, err = computeCovariance(ctx, set, set.Rows, transform, targets.Mean, l2)
		if err != nil {
			return nil, err
		}
	}
	if needsStatistics(set) {
		trained.statistics = newStatistics(covariance, transform, l2)
	}
	transformed, err := solve(ctx, set, covariance, transform, targets.Mean, l2)
	if err != nil {
		return nil, err
	}
	units := transformed.Clone()
	transform.InverseTransformWeights(units, transformed)
	if !(learn.MaxAbsWeight(units) <= math.MaxFloat64) {
		return nil, fault.New(fault.Unprocessable, "the least-squares weights are too large to hold; leave scale=true, or give params.l2")
	}
	trained.units = units
	reportSolution(ctx, set, units)
	params := learn.Params{"rule": ruleLeastSquares, "l2": l2}
	return &learn.Result{Network: trained, Params: params, Epochs: 1, StopReason: learn.Converged}, ctx.Err()
}

// reportSolution adds the history entry of a closed-form solution.
func reportSolution(ctx context.Context, set *learn.TrainingSet, units *kernel.Units) {
	entry := learn.Epoch{Phase: phaseSolve, Loss: computeMSE(ctx, set, units, set.Rows)}
	if len(set.ValidationRows) > 0 {
		entry.ValidationLoss = new(computeMSE(ctx, set, units, set.ValidationRows))
	}
	set.Observer.ReportEpoch(entry)
}

// prefersCholesky reports whether the system is large enough for the speed of the normal equations to matter.
func prefersCholesky(shape learn.DatasetShape) bool {
	const minCholeskyWork = 1 << 24
	return !shape.IsWeighted && shape.Rows > shape.Inputs && shape.Rows*shape.Inputs*shape.Inputs > minCholeskyWork
}

// solve returns the optimal units under transform. If prefersCholesky holds, it reads and overwrites covariance.
func solve(ctx context.Context, set *learn.TrainingSet, covariance blas64.General, transform *learn.InputTransform, targetMeans []float64, l2 float64) (*kernel.Units, error) {
	shape := set.Shape()
	var solution blas64.General
	err := errIllConditioned
	if prefersCholesky(shape) {
		solution, err = solveByCholesky(ctx, covariance, shape.Inputs)
	}
	if errors.Is(err, errIllConditioned) {
		solution, err = solveByQR(ctx, set, transform, targetMeans, l2)
	}
	if err != nil {
		return nil, err
	}
	units := kernel.NewUnits(shape.Outputs, shape.Inputs)
	for j := range shape.Outputs {
		for i := range shape.Inputs {
			units.Weights(j)[i] = kernel.Row(solution, i)[j]
		}
		units.Bias()[j] = targetMeans[j] + kernel.Row(solution, shape.Inputs)[j]
	}
	return units, nil
}

var errIllConditioned = errors.New("adaline: the normal equations are ill-conditioned")

// solveByCholesky solves the normal equations for n inputs from their covariance c, several times faster than QR.
// They square the condition number, so it returns errIllConditioned unless about nine significant digits remain.
func solveByCholesky(ctx context.Context, c blas64.General, n int) (blas64.General, error) {
	targets := c.Cols - n
	minRcond := 2e-3 / math.Sqrt(float64(n)) // the estimate below is low by about √n
	solution := kernel.NewMatrix(n+1, targets)
	u := kernel.Slice(c, 0, 0, n, n)
	if err := kernel.Cholesky(ctx, u); err != nil {
		return solution, cmp.Or(ctx.Err(), errIllConditioned)
	}
	factor := blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: n, Data: u.Data, Stride: u.Stride}
	if !(lapack64.Trcon(lapack.MaxRowSum, factor, make([]float64, 3*n), make([]int, n)) > minRcond) {
		return solution, errIllConditioned
	}
	for i := range n {
		copy(kernel.Row(solution, i), kernel.Row(c, i)[n:])
	}
	kernel.SolveCholesky(u, kernel.Slice(solution, 0, 0, n, targets))
	return solution, nil
}

// solveByQR returns a row for each input, then one for the bias. The penalty enters as further
// equations. Where inputs depend on each other, the solution is the minimum-norm one.
func solveByQR(ctx context.Context, set *learn.TrainingSet, transform *learn.InputTransform, targetMeans []float64, l2 float64) (blas64.General, error) {
	shape := set.Shape()
	system := kernel.NewLeastSquares(shape.Inputs+1, shape.Outputs)
	if l2 > 0 {
		ridges := floats.MulTo(make([]float64, shape.Inputs), transform.Scale, transform.Scale)
		floats.Scale(l2*float64(shape.Rows), ridges)
		if err := system.AddPenalty(ctx, ridges); err != nil {
			return blas64.General{}, err
		}
	}
	err := system.Add(ctx, shape.Rows, func(dst blas64.General, from int) {
		for i, row := range set.Rows[from:][:dst.Rows] {
			equation := kernel.Row(dst, i)
			transform.Rescale(equation, set.X.RawRowView(row))
			equation[shape.Inputs] = 1
			floats.SubTo(equation[shape.Inputs+1:], set.T.RawRowView(row), targetMeans)
			if shape.IsWeighted {
				floats.Scale(math.Sqrt(set.Weights[row]), equation[:shape.Inputs+1+shape.Outputs])
			}
		}
	})
	if err != nil {
		return blas64.General{}, err
	}
	return system.Solve(ctx)
}
