package adaline

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// checkLoss rejects a loss that the params cannot minimize. Only fitByIRLS minimizes another than the squared error.
func checkLoss(loss learn.Loss, params learn.Params) error {
	if loss == learn.PoissonLoss {
		return fault.New(fault.Unprocessable, "algorithm adaline has a linear output, so it cannot use loss=poisson; use algorithm=rbf")
	}
	if rule, hasRule := params["rule"]; hasRule && rule != ruleLeastSquares && !loss.IsSquared() {
		return fault.New(fault.Unprocessable, "params.rule=%v minimizes the squared error, so it cannot use loss=%s; leave out params.rule", rule, loss)
	}
	return nil
}

// fitByIRLS minimizes the absolute or Huber loss by iteratively reweighted least squares. Each iteration solves a
// least-squares problem in which a row with residual r has the weight min(1, δ/|r|). For the Huber loss δ is 1.345
// robust standard deviations of the residuals, and for the absolute loss it is near 0.
func fitByIRLS(ctx context.Context, set *learn.TrainingSet, l2 float64) (*learn.Result, error) {
	// Iteration stops when the mean absolute error changes by under tolerance, relative to itself.
	const maxIterations, tolerance = 50, 1e-5
	inputs, err := learn.ComputeMoments(ctx, set.X, set.Rows)
	if err != nil {
		return nil, err
	}
	shape := set.Shape()
	solver := irlsSolver{set: set, transform: set.Standardize(inputs, l2), l2: l2}
	transformed := kernel.NewUnits(shape.Outputs, shape.Inputs)
	residuals := make([][]float64, shape.Outputs)
	result := &learn.Result{Params: learn.Params{"rule": ruleLeastSquares, "l2": l2}, StopReason: learn.MaxEpochs}
	previousError := math.Inf(1)
	for result.Epochs < maxIterations && result.StopReason != learn.Converged {
		meanError := 0.0
		for output := range residuals {
			residuals[output], err = solver.solveOutput(ctx, transformed, output, residuals[output])
			if err != nil {
				return nil, err
			}
			meanError += floats.Norm(residuals[output], 1) / float64(shape.Rows*shape.Outputs)
		}
		result.Epochs++
		set.Observer.ReportEpoch(learn.Epoch{Phase: phaseSolve, Loss: meanError})
		if math.Abs(previousError-meanError) <= tolerance*meanError {
			result.StopReason = learn.Converged
		}
		previousError = meanError
	}
	units := transformed.Clone()
	solver.transform.InverseTransformWeights(units, transformed)
	result.Network = &network{units: units}
	return result, ctx.Err()
}

// irlsSolver holds what the iterations of fitByIRLS share.
type irlsSolver struct {
	set       *learn.TrainingSet
	transform *learn.InputTransform
	l2        float64
}

// computeWeights returns the weight of each of set.Rows, with mean 1. Without residuals they are the set's own.
func (s irlsSolver) computeWeights(residuals []float64) []float64 {
	// The median absolute residual is 0.6745 standard deviations of normal noise.
	const huberFactor, absoluteFactor = 1.345 / 0.6745, 1e-3
	weights := slices.Repeat([]float64{1}, len(s.set.Rows))
	if residuals != nil {
		sorted := slices.Sorted(slices.Values(residuals))
		delta := huberFactor * sorted[len(sorted)/2]
		if s.set.Loss == learn.AbsoluteLoss {
			delta = absoluteFactor * sorted[len(sorted)/2]
		}
		// The floor keeps the weights positive when most rows are fitted exactly.
		delta = max(delta, 1e-12*sorted[len(sorted)-1])
		for i, residual := range residuals {
			if residual > delta {
				weights[i] = delta / residual
			}
		}
	}
	if s.set.Weights != nil {
		for i, row := range s.set.Rows {
			weights[i] *= s.set.Weights[row]
		}
	}
	floats.Scale(float64(len(weights))/floats.Sum(weights), weights)
	return weights
}

// solveOutput runs one iteration for one unit, from its previous absolute residuals, and returns the new ones.
func (s irlsSolver) solveOutput(ctx context.Context, units *kernel.Units, output int, residuals []float64) ([]float64, error) {
	set, inputCount, weights := s.set, units.Inputs(), s.computeWeights(residuals)
	system := kernel.NewLeastSquares(inputCount+1, 1)
	if s.l2 > 0 {
		ridges := floats.MulTo(make([]float64, inputCount), s.transform.Scale, s.transform.Scale)
		floats.Scale(s.l2*float64(len(set.Rows)), ridges)
		if err := system.AddPenalty(ctx, ridges); err != nil {
			return nil, err
		}
	}
	err := system.Add(ctx, len(set.Rows), func(dst blas64.General, from int) {
		for i, row := range set.Rows[from:][:dst.Rows] {
			equation := kernel.Row(dst, i)
			s.transform.Rescale(equation, set.X.RawRowView(row))
			equation[inputCount], equation[inputCount+1] = 1, set.T.At(row, output)
			floats.Scale(math.Sqrt(weights[from+i]), equation)
		}
	})
	if err != nil {
		return nil, err
	}
	solution, err := system.Solve(ctx)
	if err != nil {
		return nil, err
	}
	for i := range inputCount {
		units.Weights(output)[i] = kernel.Row(solution, i)[0]
	}
	units.Bias()[output] = kernel.Row(solution, inputCount)[0]
	residuals, inputs := make([]float64, len(set.Rows)), make([]float64, inputCount)
	for i, row := range set.Rows {
		s.transform.Rescale(inputs, set.X.RawRowView(row))
		residuals[i] = math.Abs(set.T.At(row, output) - floats.Dot(inputs, units.Weights(output)) - units.Bias()[output])
	}
	return residuals, nil
}
