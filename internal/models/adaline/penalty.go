package adaline

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// maxPenaltyRows bounds the rows on which a penalty is chosen, since the cost is cubic.
const maxPenaltyRows = 512

func estimatePenaltyBytes(shape learn.DatasetShape) int64 {
	if !shape.IsWide() {
		return 0
	}
	rows := min(shape.Rows, maxPenaltyRows)
	return 8 * int64(rows) * int64(shape.Inputs+2*shape.Outputs+2*rows)
}

// needsAutomaticL2 reports whether the table is wide and no parameter requests a specific training run.
func (cfg config) needsAutomaticL2(set *learn.TrainingSet) bool {
	return set.Shape().IsWide() && cfg.Rate == 0 && !cfg.EarlyStopping && !set.Textbook && set.WarmStart == nil
}

// selectL2 returns the l2 that maximizes the marginal likelihood under Gaussian weights and noise.
// The selected ridge λ is a ratio of variances, so it is independent of the sample size: l2 = λ / rows.
func selectL2(ctx context.Context, set *learn.TrainingSet) (float64, error) {
	rows := learn.SampleRows(set.Rows, maxPenaltyRows, set.Rand(streamSamples))
	inputs, err := learn.ComputeMoments(ctx, set.X, rows)
	if err != nil {
		return 0, err
	}
	targets, err := learn.ComputeMoments(ctx, set.T, rows)
	if err != nil {
		return 0, err
	}
	n, totalVariance := len(rows), floats.Sum(inputs.Variance)
	const maxScaledVariance = 30
	if slices.Max(inputs.Variance) > maxScaledVariance || totalVariance < 1.0/maxScaledVariance {
		return 0, nil // one penalty does not suit unscaled inputs
	}
	x, t := kernel.NewMatrix(n, len(inputs.Mean)), kernel.NewMatrix(n, len(targets.Mean))
	for i, row := range rows {
		floats.SubTo(kernel.Row(x, i), set.X.RawRowView(row), inputs.Mean)
		floats.SubTo(kernel.Row(t, i), set.T.RawRowView(row), targets.Mean)
	}
	gram := kernel.NewMatrix(n, n)
	blas64.Syrk(blas.NoTrans, 1, x, 0, blas64.Symmetric{Uplo: blas.Upper, N: n, Data: gram.Data, Stride: gram.Stride})

	// The grid halves the ridge at each index, down to about 1e-6·totalVariance.
	const gridSize = 27
	computeRidge := func(index int) float64 { return math.Ldexp(100*totalVariance, -index) }
	scratch := new(kernel.Buffer)
	best := findGridMinimum(gridSize, func(index int) float64 {
		return learn.ComputeRidgeEvidence(ctx, gram, t, computeRidge(index), n-1, scratch)
	})
	return learn.RoundDown(computeRidge(best) / float64(len(set.Rows))), ctx.Err()
}

// findGridMinimum returns the index in [0, size) with the lowest loss, if the loss is unimodal. It scans a coarse
// grid, and then halves the step around the best index.
func findGridMinimum(size int, computeLoss func(index int) float64) int {
	const coarseStep = 8
	best, minLoss := 0, math.Inf(1)
	evaluateIndex := func(index int) {
		if index < 0 || index >= size {
			return
		}
		if loss := computeLoss(index); loss < minLoss {
			best, minLoss = index, loss
		}
	}
	for index := 0; index < size; index += coarseStep {
		evaluateIndex(index)
	}
	for step := coarseStep / 2; step > 0; step /= 2 {
		center := best
		evaluateIndex(center - step)
		if best == center {
			evaluateIndex(center + step)
		}
	}
	return best
}
