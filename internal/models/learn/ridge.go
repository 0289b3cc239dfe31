package learn

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
)

// factorizeWithRidge overwrites the upper triangle of gram with the Cholesky factor of gram + ridge·I.
func factorizeWithRidge(ctx context.Context, gram blas64.General, ridge float64) error {
	for i := range gram.Rows {
		kernel.Row(gram, i)[i] += ridge
	}
	return kernel.Cholesky(ctx, gram)
}

// ComputeRidgeEvidence returns −2 times the log marginal likelihood of a ridge regression, up to a constant, or +Inf
// if the factorization fails. With A = gram + ridge·I, that is the sum over the columns t of targets of
//
//	rank·ln(tᵀA⁻¹t) + ln(det A / ridge^(rows − rank))
//
// rank is the number of rows, less 1 if the rows and targets are centered.
func ComputeRidgeEvidence(ctx context.Context, gram, targets blas64.General, ridge float64, rank int, scratch *kernel.Buffer) float64 {
	n := gram.Rows
	factor, solved := scratch.Matrix(n, n), kernel.Matrix(slices.Clone(targets.Data), n, targets.Cols)
	copy(factor.Data, gram.Data)
	if factorizeWithRidge(ctx, factor, ridge) != nil {
		return math.Inf(1)
	}
	kernel.SolveCholesky(factor, solved)
	logDeterminant, quadraticForms := -float64(n-rank)*math.Log(ridge), make([]float64, targets.Cols)
	for i := range n {
		logDeterminant += 2 * math.Log(kernel.Row(factor, i)[i])
		for k, target := range kernel.Row(targets, i) {
			quadraticForms[k] += target * kernel.Row(solved, i)[k]
		}
	}
	sum := 0.0
	for _, quadraticForm := range quadraticForms {
		if quadraticForm > 0 { // a constant output is skipped
			sum += float64(rank)*math.Log(quadraticForm) + logDeterminant
		}
	}
	return sum
}

// selectRidge returns the ridge of the highest marginal likelihood, for a gram matrix with a diagonal of the order of 1.
func selectRidge(ctx context.Context, gram, targets blas64.General) float64 {
	// The search ends at stopMargin above the best value. The lower bound keeps a few rows from being interpolated.
	const maxRidge, ratio, stopMargin = 256, 4, 10
	minRidge := 32 / float64(gram.Rows*gram.Rows)
	best, minLoss := float64(maxRidge), math.Inf(1)
	scratch := new(kernel.Buffer)
	for ridge := best; ridge >= minRidge; ridge /= ratio {
		loss := ComputeRidgeEvidence(ctx, gram, targets, ridge, gram.Rows, scratch)
		if loss < minLoss {
			best, minLoss = ridge, loss
		} else if loss > minLoss+stopMargin {
			break
		}
	}
	return best
}

// solveCrossEntropy replaces dual, the expected change of the probabilities at logits, by the dual coefficients of a
// penalized logistic regression. Its Newton steps use a constant upper bound h on the curvature (Böhning, 1992), so
// that they cannot diverge and share one factorization, which overwrites gram:
//
//	(gram + λI)·c' = gram·c + (targets − probabilities) / h
func solveCrossEntropy(ctx context.Context, gram blas64.General, ridge float64, logits, dual blas64.General) error {
	const iterationCount, minCurvatureRatio = 30, 0.05
	maxCurvature := 0.5
	if logits.Cols == 1 {
		maxCurvature = 0.25
	}
	targets, probabilities, meanCurvature := slices.Clone(dual.Data), make([]float64, logits.Cols), 0.0
	for i := range logits.Rows {
		copy(probabilities, kernel.Row(logits, i))
		convertToProbabilities(probabilities)
		for k, probability := range probabilities {
			target := probability + targets[i*logits.Cols+k]
			targets[i*logits.Cols+k] = target
			meanCurvature += target * (1 - target) / float64(len(targets))
		}
	}
	// ridge was selected for changes of probability, which are meanCurvature times those of the logits.
	ridge *= max(meanCurvature/maxCurvature, minCurvatureRatio)
	err := factorizeWithRidge(ctx, gram, ridge)
	change := kernel.NewMatrix(logits.Rows, logits.Cols) // gram·c
	for iteration := 0; iteration < iterationCount && err == nil; iteration++ {
		for i := range logits.Rows {
			convertToProbabilities(floats.AddTo(probabilities, kernel.Row(logits, i), kernel.Row(change, i)))
			for k, probability := range probabilities {
				kernel.Row(change, i)[k] += (targets[i*logits.Cols+k] - probability) / maxCurvature
			}
		}
		copy(dual.Data, change.Data)
		kernel.SolveCholesky(gram, dual)
		floats.AddScaled(change.Data, -ridge, dual.Data)
		err = ctx.Err()
	}
	return err
}

// convertToProbabilities applies the logistic function to a single logit, and softmax to several.
func convertToProbabilities(logits []float64) {
	if len(logits) == 1 {
		logits[0] = 1 / (1 + math.Exp(-logits[0]))
		return
	}
	floats.AddConst(-floats.LogSumExp(logits), logits)
	for k, logit := range logits {
		logits[k] = math.Exp(logit)
	}
}
