package adaline

import (
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// preconditioner is the input transform under which the delta rule runs, and the curvature of the error
// surface there. The rule converges slowly along directions of low input variance, so by default it runs on
// standardized inputs and, if they are correlated, on whitened ones (Widrow's LMS/Newton).
type preconditioner struct {
	transform *learn.InputTransform
	// isAutomatic is true if neither params.learning_rate nor textbook mode is set.
	isAutomatic bool
	// meanSquaredNorm is the mean of 1 + |x|². minEigenvalue and maxEigenvalue are those of the Hessian, or
	// estimates.
	meanSquaredNorm, minEigenvalue, maxEigenvalue float64
	// isMeasured is true if minEigenvalue comes from an eigendecomposition.
	isMeasured bool
	// penalty is l2 as it applies to each weight under the transform, or nil.
	penalty []float64
}

const (
	// An eigendecomposition takes a few milliseconds for maxCheapWhiteningInputs and 0.1 s for maxWhiteningInputs.
	maxCheapWhiteningInputs, maxWhiteningInputs = 128, 384
	// maxWhiteningWork bounds rows × inputs², the cost of an epoch on whitened inputs.
	maxWhiteningWork = 1 << 33
)

func estimateWhiteningBytes(shape learn.DatasetShape) int64 {
	const matrixCount = 8
	if shape.Inputs > maxWhiteningInputs {
		return 0
	}
	return matrixCount*kernel.UnitsBytes(shape.Inputs, shape.Inputs) + 2*kernel.GramBytes(shape.Rows, shape.Inputs)
}

func selectPreconditioner(ctx context.Context, set *learn.TrainingSet, rows []int, cfg config, inputs learn.Moments) (preconditioner, error) {
	precond := preconditioner{isAutomatic: cfg.Rate == 0 && !set.Textbook, minEigenvalue: 0.1}
	if !precond.isAutomatic {
		precond = precond.withoutRotation(inputs, cfg.L2)
		precond.minEigenvalue = estimateMinEigenvalue(inputs, precond.meanSquaredNorm)
		return precond, nil
	}
	standard := set.Standardize(inputs, cfg.L2)
	if !standard.IsNearIdentity() {
		precond.transform = standard
	}
	precond = precond.withoutRotation(inputs, cfg.L2)
	if !canWhiten(len(rows), len(inputs.Mean), cfg) {
		precond.maxEigenvalue = min(precond.meanSquaredNorm, boundMaxEigenvalue(set, rows, standard))
		return precond, nil
	}
	sample := learn.SampleRows(rows, max(2048, 32*len(inputs.Mean)), set.Rand(streamSamples))
	eigen, err := computeSpectrum(ctx, set, sample, standard, cfg.L2)
	if eigen == nil {
		return precond, err
	}
	// Each epoch reduces the error along the smallest eigenvector by a factor of about exp(decayPerEpoch).
	decayPerEpoch := float64(len(rows)) * eigen.findMinEigenvalue() / precond.meanSquaredNorm / 2
	if eigen.findMinEigenvalue() > 0.3 || float64(cfg.MaxEpochs)*decayPerEpoch > 50 {
		precond.minEigenvalue, precond.maxEigenvalue, precond.isMeasured = min(1, eigen.findMinEigenvalue()), max(1, slices.Max(eigen.eigenvalues)), true
		return precond, nil
	}
	if len(sample) < len(rows) {
		eigen, err = computeSpectrum(ctx, set, rows, standard, cfg.L2)
		if eigen == nil {
			return precond, err
		}
	}
	return eigen.newWhitening(standard, cfg.L2), nil
}

// estimateMinEigenvalue returns a conservative estimate for untransformed inputs, where a nonzero mean
// worsens the conditioning as a small variance does.
func estimateMinEigenvalue(inputs learn.Moments, meanSquaredNorm float64) float64 {
	minVariance := 1.0
	for _, variance := range inputs.Variance {
		if variance > 0 {
			minVariance = min(minVariance, variance)
		}
	}
	return max(0.1*minVariance/meanSquaredNorm, 1e-100)
}

// canWhiten excludes tables with few rows per input: their optimum overfits, and slow convergence along
// low-variance directions acts as regularization.
func canWhiten(rows, inputs int, cfg config) bool {
	withinBudget := inputs <= maxCheapWhiteningInputs || inputs <= maxWhiteningInputs && cfg.MaxEpochs == 0
	return withinBudget && rows*inputs*inputs <= maxWhiteningWork && rows > 2*inputs && !cfg.EarlyStopping
}

// boundMaxEigenvalue estimates the root mean square of u·v over pairs of rows. That is the Frobenius norm
// of the inputs' covariance, which is at least its largest eigenvalue.
func boundMaxEigenvalue(set *learn.TrainingSet, rows []int, standard *learn.InputTransform) float64 {
	const pairs = 256
	rng, u, v, sum := set.Rand(streamSamples), make([]float64, len(standard.Scale)), make([]float64, len(standard.Scale)), 0.0
	for range pairs {
		standard.Rescale(u, set.X.RawRowView(rows[rng.IntN(len(rows))]))
		standard.Rescale(v, set.X.RawRowView(rows[rng.IntN(len(rows))]))
		product := kernel.Dot(u, v)
		sum += product * product
	}
	return 1 + math.Sqrt(sum/pairs)
}

func (precond preconditioner) withoutRotation(inputs learn.Moments, l2 float64) preconditioner {
	precond.meanSquaredNorm = precond.transform.MeanSquaredNorm(inputs)
	precond.maxEigenvalue = precond.meanSquaredNorm
	if l2 == 0 {
		return precond
	}
	precond.penalty = slices.Repeat([]float64{l2}, len(inputs.Mean))
	if precond.transform != nil {
		for i, scale := range precond.transform.Scale {
			precond.penalty[i] *= scale * scale
		}
	}
	return precond
}
