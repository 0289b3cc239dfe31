package features

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/table"
)

// supervisedTargets holds a row-major matrix of ±1 class indicators, or of standardized values.
type supervisedTargets struct {
	values           []float64
	width            int
	isClassification bool
	// residuals is the result of subtractLinearFit, if a target encoding needs it.
	residuals *supervisedTargets
}

// newSupervisedTargets standardizes a regression's targets by the statistics of trainRows. A nonnegative
// target is first replaced by log(y + mean/100) if that is less skewed, so that no single row dominates a mean.
func newSupervisedTargets(t *mat.Dense, isClassification bool, trainRows []int) *supervisedTargets {
	_, width := t.Dims()
	targets := &supervisedTargets{values: t.RawMatrix().Data, width: width, isClassification: isClassification}
	if isClassification {
		return targets
	}
	targets.values = make([]float64, len(targets.values))
	for k := range width {
		values := mat.Col(nil, k, t)
		train := table.Gather(values, trainRows)
		if mean := stat.Mean(train, nil); slices.Min(train) >= 0 && stat.Skew(train, nil) > 1 {
			logs := make([]float64, len(values))
			for row, y := range values {
				logs[row] = math.Log(max(y, 0) + mean/100)
			}
			if trainLogs := table.Gather(logs, trainRows); math.Abs(stat.Skew(trainLogs, nil)) < stat.Skew(train, nil) {
				values, train = logs, trainLogs
			}
		}
		mean, stdDev := stat.PopMeanStdDev(train, nil)
		for row, y := range values {
			// The bound only affects a validation row far outside the range of trainRows.
			const maxZ = 1e3
			if stdDev > 0 {
				targets.values[row*width+k] = min(max((y-mean)/stdDev, -maxZ), maxZ)
			}
		}
	}
	return targets
}

func (t *supervisedTargets) getRow(row int) []float64 { return t.values[row*t.width:][:t.width] }

func (t *supervisedTargets) computeMeans(rows []int) []float64 {
	means := make([]float64, t.width)
	for _, row := range rows {
		for k, y := range t.getRow(row) {
			means[k] += y / float64(len(rows))
		}
	}
	return means
}

// The limits of the linear fit in subtractLinearFit. They bound its cost to a small part of any network's.
const maxLinearFitInputs, maxLinearFitCells = 512, 1 << 20

// subtractLinearFit returns the residuals of a ridge regression of t on x, fitted on a sample of trainRows. A category's
// mean residual estimates its own effect with less noise than its mean target, which also averages the effects
// of the other columns. It returns t itself if x is too wide for the rows.
func (t *supervisedTargets) subtractLinearFit(x *mat.Dense, trainRows []int) *supervisedTargets {
	// maxOffset bounds the effect of a row with extreme inputs, in standard deviations of the target.
	const minRowsPerInput, maxOffset = 4, 5
	rowCount, inputCount := x.Dims()
	sample := table.Gather(trainRows, SampleIndexes(len(trainRows), maxLinearFitCells/inputCount, rand.New(rand.NewPCG(0, 0))))
	if inputCount > maxLinearFitInputs || len(sample) < minRowsPerInput*inputCount {
		return t
	}
	centered, means := mat.NewDense(len(sample), inputCount, GatherRows(x.RawMatrix().Data, inputCount, sample)), make([]float64, inputCount)
	for i := range sample {
		floats.AddScaled(means, 1/float64(len(sample)), centered.RawRowView(i))
	}
	for i := range sample {
		floats.Sub(centered.RawRowView(i), means)
	}
	var gram mat.SymDense
	gram.SymOuterK(1, centered.T())
	// Each input is scaled to unit norm, so that the ridge of inputs/rows is independent of its units.
	scales := make([]float64, inputCount)
	for j := range scales {
		if squaredNorm := gram.At(j, j); squaredNorm > 1e-200 {
			scales[j] = 1 / math.Sqrt(squaredNorm)
		}
	}
	for j := range scales {
		for k := j + 1; k < inputCount; k++ {
			gram.SetSym(j, k, gram.At(j, k)*scales[j]*scales[k])
		}
		gram.SetSym(j, j, 1+float64(inputCount)/float64(len(sample)))
	}
	var cholesky mat.Cholesky
	var weights mat.Dense
	applyScales := func(input, _ int, value float64) float64 { return value * scales[input] }
	weights.Mul(centered.T(), mat.NewDense(len(sample), t.width, GatherRows(t.values, t.width, sample)))
	weights.Apply(applyScales, &weights)
	if !cholesky.Factorize(&gram) || cholesky.SolveTo(&weights, &weights) != nil {
		return t
	}
	weights.Apply(applyScales, &weights)

	var biases mat.Dense
	biases.Mul(mat.NewDense(1, inputCount, means), &weights)
	residuals := mat.NewDense(rowCount, t.width, nil)
	residuals.Mul(x, &weights)
	residuals.Apply(func(row, k int, fitted float64) float64 {
		return t.values[row*t.width+k] - min(max(fitted-biases.At(0, k), -maxOffset), maxOffset)
	}, residuals)
	return &supervisedTargets{values: residuals.RawMatrix().Data, width: t.width}
}
