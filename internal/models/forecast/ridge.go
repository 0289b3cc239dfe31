package forecast

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
)

// A ridgeFit is a linear regression with a separate ridge penalty for each block of columns.
type ridgeFit struct {
	weights, residuals []float64
	// logEvidence is the log marginal likelihood, up to a constant for the number of rows.
	logEvidence float64
	// degreesOfFreedom is the effective number of weights.
	degreesOfFreedom float64
}

// fitBlockRidge regresses y on x. blocks gives each column's block, ascending from 0. The penalties maximize the
// marginal likelihood, by MacKay's fixed-point updates, which switches irrelevant blocks off:
//
//	γ = size − λ·trace(A⁻¹ within the block), with A = XᵀWX + diag(λ)
//	λ ← γ·σ² / |w|², with σ² = Σ W·residual² / (rows − Σ γ)
func fitBlockRidge(ctx context.Context, x blas64.General, y, rowWeights []float64, blocks []int) (ridgeFit, error) {
	// minPenalty keeps A positive definite when columns are collinear.
	const iterations, minPenalty, maxPenalty = 8, 1e-4, 1e9
	gram, err := computeGram(ctx, x, rowWeights)
	if err != nil {
		return ridgeFit{}, err
	}
	moments := make([]float64, x.Cols)
	for i, weight := range rowWeights {
		kernel.Axpy(weight*y[i], kernel.Row(x, i), moments)
	}
	penalties := slices.Repeat([]float64{1}, blocks[len(blocks)-1]+1)
	factor, inverse := kernel.NewMatrix(x.Cols, x.Cols), kernel.NewMatrix(x.Cols, x.Cols)
	fit := ridgeFit{weights: make([]float64, x.Cols), residuals: make([]float64, x.Rows)}
	for range iterations {
		copy(factor.Data, gram.Data)
		for j, block := range blocks {
			factor.Data[j*x.Cols+j] += penalties[block]
		}
		if err := kernel.Cholesky(ctx, factor); err != nil {
			return fit, err
		}
		if err := kernel.InvertFactor(ctx, inverse, factor); err != nil {
			return fit, err
		}
		copy(fit.weights, moments)
		kernel.SolveCholesky(factor, kernel.Matrix(fit.weights, x.Cols, 1))
		squaredError := 1e-20
		for i, weight := range rowWeights {
			fit.residuals[i] = y[i] - kernel.Dot(kernel.Row(x, i), fit.weights)
			squaredError += weight * fit.residuals[i] * fit.residuals[i]
		}
		gammas, norms := make([]float64, len(penalties)), make([]float64, len(penalties))
		fit.logEvidence = 0
		for j, block := range blocks {
			gammas[block] += 1 - penalties[block]*sumSquaresBelow(inverse, j)
			norms[block] += fit.weights[j] * fit.weights[j]
			fit.logEvidence += math.Log(penalties[block])/2 - math.Log(factor.Data[j*x.Cols+j])
		}
		fit.logEvidence -= float64(x.Rows) / 2 * math.Log(squaredError+floats.Dot(penalties, norms))
		fit.degreesOfFreedom = floats.Sum(gammas)
		variance := squaredError / max(float64(x.Rows)-fit.degreesOfFreedom, 1)
		for block := range penalties {
			penalties[block] = clamp((max(gammas[block], 0)*variance+1e-30)/(norms[block]+1e-30), minPenalty, maxPenalty)
		}
	}
	return fit, nil
}

// sumSquaresBelow returns element (j, j) of LᵀL for a lower triangular L.
func sumSquaresBelow(lower blas64.General, j int) (sum float64) {
	for i := j; i < lower.Rows; i++ {
		v := lower.Data[i*lower.Stride+j]
		sum += v * v
	}
	return sum
}

// fitRobustRidge is fitBlockRidge under Huber's loss, by iteratively reweighted least squares from an initial fit.
func fitRobustRidge(ctx context.Context, x blas64.General, y []float64, blocks []int, fit ridgeFit) (_ ridgeFit, err error) {
	// threshold is in median absolute residuals: Huber's 1.35 standard deviations of normal noise.
	const rounds, threshold = 2, 2
	for range rounds {
		rowWeights := make([]float64, len(y))
		limit := threshold*computeMagnitudeQuantile(fit.residuals, 0.5) + 1e-9
		for i, residual := range fit.residuals {
			rowWeights[i] = max(limit/max(math.Abs(residual), limit), 0.01)
		}
		fit, err = fitBlockRidge(ctx, x, y, rowWeights, blocks)
		if err != nil {
			break
		}
	}
	return fit, err
}
