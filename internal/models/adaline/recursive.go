package adaline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// isRecursive reports whether to update set.WarmStart by recursive least squares, as opposed to the delta rule.
func (cfg config) isRecursive(set *learn.TrainingSet, params learn.Params) bool {
	if set.WarmStart == nil || cfg.Rule == ruleLeastSquares {
		return set.WarmStart != nil
	}
	for name := range params {
		if name != "l2" && name != "forgetting" {
			return false
		}
	}
	return !set.Textbook
}

// fitRecursively updates set.WarmStart. The update is exact if that has input statistics and the loss is the squared error.
func fitRecursively(ctx context.Context, set *learn.TrainingSet, cfg config, params learn.Params) (result *learn.Result, err error) {
	start, err := getStart(set)
	if err != nil {
		return nil, err
	}
	if start.statistics == nil || !set.Loss.IsSquared() {
		result, err = learn.UpdateReadout(ctx, set, start, cfg.Forgetting, false)
	} else {
		if _, hasL2 := params["l2"]; !hasL2 {
			cfg.L2 = start.statistics.L2
		}
		result, err = updateExactly(ctx, set, start, cfg)
	}
	if err == nil {
		result.Params["rule"] = ruleLeastSquares
	}
	return result, err
}

// updateExactly is a block step of recursive least squares. The earlier rows have the weight n and the new rows the
// weights ω, N in total. With the merged mean μ and covariance C, and the residuals r of the earlier weights w,
//
//	(C + l2·I)·δw = Σ ω·r·(x − μ) / N − (l2 − earlier l2·n/N)·w
//
// and the net at μ changes by Σ ω·r / N. Where C is singular, δw is the minimum-norm solution.
func updateExactly(ctx context.Context, set *learn.TrainingSet, start *network, cfg config) (*learn.Result, error) {
	rowWeights := learn.ComputeRowWeights(set.WarmStartRows, len(set.Rows), cfg.Forgetting)
	weights := make([]float64, len(set.Rows))
	for i, row := range set.Rows {
		weights[i] = set.GetWeight(row) * math.Pow(cfg.Forgetting, float64(len(weights)-1-i))
	}
	floats.Scale(rowWeights.BatchFraction()/floats.Sum(weights), weights)
	retainedFraction := rowWeights.Retained / rowWeights.Total()
	merged, err := start.statistics.merge(ctx, set, weights, retainedFraction)
	if err != nil {
		return nil, err
	}
	merged.L2 = cfg.L2
	gradient := computeResidualMoments(set, start.units, merged.Mean, weights)
	units := start.units.Clone()
	for k := range units.Count() {
		kernel.Axpy(retainedFraction*start.statistics.L2-cfg.L2, units.Weights(k), gradient.Weights(k))
	}
	if merged.solve(set, gradient) {
		for k := range units.Count() {
			kernel.Axpy(1, gradient.Weights(k), units.Weights(k))
			units.Bias()[k] += gradient.Bias()[k] - kernel.Dot(gradient.Weights(k), merged.Mean)
		}
		if learn.MaxAbsWeight(units) <= math.MaxFloat64 {
			reportSolution(ctx, set, units)
			return &learn.Result{
				Network: &network{units, merged}, Params: learn.Params{"l2": cfg.L2, "forgetting": cfg.Forgetting},
				Epochs: 1, StopReason: learn.Converged, RowWeights: rowWeights,
			}, ctx.Err()
		}
	}
	return nil, fault.New(fault.Unprocessable, "the new rows hold values too large to update the model named by from; train without from")
}

// computeResidualMoments returns Σ ω·r·(x − mean) as the weights of each unit, and Σ ω·r as its bias.
func computeResidualMoments(set *learn.TrainingSet, units *kernel.Units, mean, weights []float64) *kernel.Units {
	moments, nets, centered := kernel.NewUnits(units.Count(), units.Inputs()), make([]float64, units.Count()), make([]float64, units.Inputs())
	for i, row := range set.Rows {
		units.ComputeNets(nets, set.X.RawRowView(row))
		floats.SubTo(centered, set.X.RawRowView(row), mean)
		for k, target := range set.T.RawRowView(row) {
			moments.Update(k, weights[i]*(target-nets[k]), centered)
		}
	}
	return moments
}

// solve multiplies each unit's weights by the pseudoinverse of C + l2·I, in the standardized space of
// fitByLeastSquares. It reports whether the eigendecomposition succeeded.
func (s *inputStatistics) solve(set *learn.TrainingSet, units *kernel.Units) bool {
	n := len(s.Mean)
	hessian, variances := mat.NewSymDense(n, s.unpack().Data), make([]float64, n)
	for i := range variances {
		variances[i] = hessian.At(i, i)
		// Rounding in the merged mean leaves a constant input with a variance of this order.
		if variances[i] <= 1e-26*s.Mean[i]*s.Mean[i] {
			variances[i] = 0
		}
		hessian.SetSym(i, i, variances[i]+s.L2)
	}
	scale := set.Standardize(learn.Moments{Mean: s.Mean, Variance: variances}, s.L2).Scale
	for i := range n {
		for j := i; j < n; j++ {
			hessian.SetSym(i, j, hessian.At(i, j)*scale[i]*scale[j])
		}
	}
	if !isFinite(hessian.RawSymmetric().Data) {
		return false
	}
	eigen := decompose(hessian)
	if eigen == nil {
		return false
	}
	rotated := mat.NewVecDense(n, nil)
	for k := range units.Count() {
		vector := mat.NewVecDense(n, floats.MulTo(units.Weights(k), units.Weights(k), scale))
		rotated.MulVec(eigen.eigenvectors.T(), vector)
		for i, eigenvalue := range eigen.eigenvalues {
			if eigen.isNull(i) {
				eigenvalue = math.Inf(1)
			}
			rotated.SetVec(i, rotated.AtVec(i)/eigenvalue)
		}
		vector.MulVec(&eigen.eigenvectors, rotated)
		floats.Mul(units.Weights(k), scale)
	}
	return true
}

// getStart returns set.WarmStart, which must not be nil.
func getStart(set *learn.TrainingSet) (*network, error) {
	shape := set.Shape()
	start, ok := set.WarmStart.(*network)
	if !ok || start.units.Inputs() != shape.Inputs || start.units.Count() != shape.Outputs {
		return nil, fmt.Errorf("adaline: set.WarmStart is not an ADALINE with %d inputs and %d outputs", shape.Inputs, shape.Outputs)
	}
	return start, nil
}

func (n *network) CountCoefficients() int { return n.units.Inputs() + 1 }

// Linearize scales down the inputs whose mean square is above that of a standardized input.
func (n *network) Linearize(x blas64.General, output int) learn.Linearization {
	scale := make([]float64, x.Cols)
	for i, value := range x.Data {
		scale[i%x.Cols] += value * value / float64(x.Rows)
	}
	for j, meanSquare := range scale {
		scale[j] = 1 / math.Sqrt(max(meanSquare, 1)*float64(x.Cols))
	}
	jacobian := kernel.Matrix(slices.Repeat([]float64{1}, x.Rows*(x.Cols+1)), x.Rows, x.Cols+1)
	for i := range x.Rows {
		floats.MulTo(kernel.Row(jacobian, i)[:x.Cols], kernel.Row(x, i), scale)
	}
	return learn.Linearization{Jacobian: jacobian, Apply: func(coefficients blas64.General) (learn.Readout, error) {
		units := n.units.Clone()
		for k := range coefficients.Rows {
			row := kernel.Row(coefficients, k)
			for j, factor := range scale {
				units.Weights(output + k)[j] += factor * row[j]
			}
			units.Bias()[output+k] += row[x.Cols]
		}
		return &network{units, n.statistics}, nil
	}}
}
