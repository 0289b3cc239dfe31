package adaptive

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/kernel/f32"
	"github.com/radialine/radialine/internal/models/learn"
)

// lossKind is the per-row loss that training minimizes, as a function of the scores s.
type lossKind int

const (
	// huberLoss is (s − t)²/2 within objective.threshold of the target t, and linear beyond.
	huberLoss lossKind = iota
	// poissonLoss is eˢ − t·s, whose minimum is at the log of the mean target.
	poissonLoss
	// logisticLoss is the cross-entropy of a logistic function for one output, or of softmax.
	logisticLoss
)

// objective is a loss with the targets of every row of a dataset.
type objective struct {
	kind lossKind
	// threshold is +Inf for squared error, and close to 0 for absolute error.
	threshold float64
	// targets holds (t − origin) / unit, which is 0 or 1 for a class.
	targets      f32.Matrix
	origin, unit []float64
	// maxScores is the value of branch.MaxScores. A log link is capped at the largest target, since exp
	// would amplify an extrapolated score without bound.
	maxScores []float32
}

// newObjective scales the targets so that one learning rate suits any of them: to a mean of 1 under
// poissonLoss, and to a mean of 0 and a deviation of 1 under huberLoss.
func newObjective(data *dataset, kind lossKind, loss learn.Loss) *objective {
	outputs := data.set.T.RawMatrix().Cols
	o := &objective{kind: kind, threshold: math.Inf(1), targets: f32.NewMatrix(len(data.rows), outputs)}
	isRobust := loss == learn.AbsoluteLoss || loss == learn.HuberLoss
	values := make([]float64, len(data.rows))
	for k := range outputs {
		for i, row := range data.rows {
			values[i] = data.set.T.At(row, k)
		}
		origin, unit := stat.PopMeanStdDev(values, nil)
		switch {
		case kind == logisticLoss:
			origin, unit = -1, 2
		case kind == poissonLoss:
			origin, unit = 0, origin
		case isRobust:
			origin, unit = computeRobustMoments(slices.Clone(values))
			o.threshold = 1
		}
		if !(unit > 0) {
			unit = 1
		}
		for i, value := range values {
			o.targets.Row(i)[k] = float32((value - origin) / unit)
		}
		if kind == poissonLoss {
			o.maxScores = append(o.maxScores, float32(math.Log(max(slices.Max(values)/unit, 1e-30))))
		}
		o.origin = append(o.origin, origin)
		o.unit = append(o.unit, unit)
	}
	return o
}

// computeRobustMoments returns the median of values and an estimate of their standard deviation from
// the median of the nonzero absolute deviations. It overwrites values.
func computeRobustMoments(values []float64) (median, deviation float64) {
	const deviationsPerMAD = 1.4826 // for a normal distribution
	slices.Sort(values)
	median = values[len(values)/2]
	for i, value := range values {
		values[i] = math.Abs(value - median)
	}
	values = slices.DeleteFunc(values, func(value float64) bool { return value == 0 })
	if len(values) == 0 {
		return median, 0
	}
	slices.Sort(values)
	return median, deviationsPerMAD * values[len(values)/2]
}

// setThreshold sets the threshold of a robust loss from the residuals of preliminary scores.
func (o *objective) setThreshold(loss learn.Loss, scores f32.Matrix) {
	const minDeviation = 1e-3
	// 1.345 deviations keep 95% of the efficiency of least squares under normal noise (Huber, 1981).
	deviations := 1.345
	if loss == learn.AbsoluteLoss {
		deviations = 0.05
	}
	residuals := make([]float64, len(scores.Data))
	for i, score := range scores.Data {
		residuals[i] = float64(score - o.targets.Data[i])
	}
	_, deviation := computeRobustMoments(residuals)
	o.threshold = deviations * max(deviation, minDeviation)
}

// maxLogScore bounds the argument of exp, which would otherwise overflow float32 in a diverging step.
const maxLogScore = 15

// differentiate returns the loss of one row, and writes its derivative by each score to gradient.
// For a regression the loss is in the units of a squared error, which for poissonLoss is that of eˢ.
func (o *objective) differentiate(gradient, scores, targets []float32) (loss float64) {
	if o.kind == logisticLoss {
		return differentiateCrossEntropy(gradient, scores, targets)
	}
	for k, score := range scores {
		prediction := float64(score)
		if o.kind == poissonLoss {
			prediction = math.Exp(min(prediction, maxLogScore))
		}
		residual := prediction - float64(targets[k])
		clipped := residual
		if math.Abs(residual) > o.threshold {
			clipped = math.Copysign(o.threshold, residual)
		}
		gradient[k] = float32(clipped)
		loss += clipped * (2*residual - clipped)
	}
	return loss / float64(len(scores))
}

// differentiateCrossEntropy returns −Σ t·log p and sets gradient to p − t, where p is the softmax of scores or,
// for one score, its logistic function.
func differentiateCrossEntropy(gradient, scores, targets []float32) float64 {
	const minLogit = -30 // keeps gradients out of the subnormal range
	if len(scores) == 1 {
		sign := float64(2*targets[0] - 1)
		odds := math.Exp(-max(minLogit, min(sign*float64(scores[0]), -minLogit)))
		gradient[0] = float32(-sign * odds / (1 + odds))
		return math.Log(1 + odds)
	}
	highest := slices.Max(scores)
	var sum, targetLogit float32
	for k, score := range scores {
		gradient[k] = float32(math.Exp(float64(max(score-highest, minLogit))))
		sum += gradient[k]
		targetLogit += targets[k] * (score - highest)
	}
	for k, target := range targets {
		gradient[k] = gradient[k]/sum - target
	}
	return math.Log(float64(sum)) - float64(targetLogit)
}

// sumHoldoutLosses sums the rows' losses. A regression's are winsorized at maxRatio times their mean, since a few
// outliers would otherwise decide between models that differ on all other rows.
func (o *objective) sumHoldoutLosses(losses []float64) float64 {
	const maxRatio, iterationCount = 50, 3
	sum := floats.Sum(losses)
	for i := 0; i < iterationCount && o.kind != logisticLoss; i++ {
		limit := maxRatio * sum / float64(len(losses))
		sum = 0
		for _, loss := range losses {
			sum += min(loss, limit)
		}
	}
	return sum
}

// computeCurvature returns the weight of one output of a row in a Newton step (iteratively
// reweighted least squares), given its derivative from differentiate.
func (o *objective) computeCurvature(gradient, score, target float32) float32 {
	const minCurvature = 1e-3 // bounds the step where a prediction is confidently wrong
	prediction := gradient + target
	switch {
	case o.kind == logisticLoss:
		return max(prediction*(1-prediction), minCurvature)
	case o.kind == poissonLoss:
		return max(prediction, target/4, minCurvature)
	case score == target:
		return 1
	}
	return gradient / (score - target)
}
