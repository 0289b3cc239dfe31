package eval

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

// calibrationPrior holds the knots of a piecewise calibration, and the standard deviations of the Gaussian priors on
// its parameters. With few rows they shrink it toward a single slope and no biases.
type calibrationPrior struct {
	knots []float64
	// These are of the log of the mean slope, and of the log of the ratio of adjacent slopes.
	slopeStdDev, slopeRatioStdDev float64
}

const biasStdDev = 1.0

func (c Calibrator) getPrior() calibrationPrior {
	if c.HasLogits {
		// Label noise bounds the true probabilities, so large logits need a lower slope.
		return calibrationPrior{knots: []float64{-5, -3, -1.5, 1.5, 3, 5}, slopeStdDev: 0.5, slopeRatioStdDev: 0.4}
	}
	// A least-squares score is close to 2p − 1 within ±1, so log p has its highest curvature just above −1.
	return calibrationPrior{knots: []float64{-1.1, -0.95, -0.8, -0.55, -0.2, 0.3, 0.8}, slopeStdDev: 3, slopeRatioStdDev: 0.7}
}

// Calibrator fits a Calibration by penalized maximum likelihood.
type Calibrator struct {
	ClassCount int
	// Piecewise allows a slope per score segment, and FitBias a bias per class.
	Piecewise, FitBias bool
	// HasLogits is true if the scores were fitted as logits, and false if they were fitted to targets of ±1.
	HasLogits bool
	// Weights holds a positive weight for each row. Nil means equal weights.
	Weights []float64
}

// Fit calibrates the scores of rows with known classes. Biases can change the predicted class, so they are
// kept only if they pass a likelihood-ratio test at three standard deviations and do not reduce accuracy.
func (c Calibrator) Fit(ctx context.Context, scores []float64, classes []int) (*Calibration, error) {
	l, optimizer := c.newLikelihood(scores, classes), learn.LBFGS{MaxEvaluations: 80, AbsoluteGain: 2e-3, RelativeGain: 2e-5}
	theta := slices.Repeat([]float64{l.priorLogSlope}, len(l.knots)+1)
	lossWithoutBias, err := optimizer.Minimize(ctx, l.evaluate, theta)
	withoutBias := l.toCalibration(theta)
	if err != nil || !c.FitBias {
		return withoutBias, err
	}
	theta = append(theta, make([]float64, c.ClassCount)...)
	lossWithBias, err := optimizer.Minimize(ctx, l.evaluate, theta)
	withBias, degreesOfFreedom := l.toCalibration(theta), float64(c.ClassCount-1)
	if 2*(lossWithoutBias-lossWithBias) > degreesOfFreedom+3*math.Sqrt(2*degreesOfFreedom) && c.countCorrect(withBias, scores, classes) >= c.countCorrect(withoutBias, scores, classes) {
		return withBias, err
	}
	return withoutBias, err
}

func (c Calibrator) countCorrect(calibration *Calibration, scores []float64, classes []int) float64 {
	correctCount, outputs, logits := 0.0, len(scores)/len(classes), make([]float64, c.ClassCount)
	for row, class := range classes {
		if calibration.computeLogits(logits, scores[row*outputs:][:outputs]) == class {
			correctCount += features.Outcomes{Weights: c.Weights}.GetWeight(row)
		}
	}
	return correctCount
}

// CrossFit predicts each fold of the rows with a calibration fitted on the other folds. It also returns
// the last fold's calibration.
func (c Calibrator) CrossFit(ctx context.Context, scores []float64, classes []int) (Predictions, *Calibration, error) {
	const minRowsForTwoFolds = 500
	rows, outputs, folds := len(classes), len(scores)/len(classes), min(5, len(classes))
	if rows >= minRowsForTwoFolds {
		folds = 2
	}
	p := Predictions{Classes: make([]int, rows), Probabilities: make([]float64, rows*c.ClassCount)}
	calibrations := make([]*Calibration, folds)
	err := parallel.For(ctx, folds, func(fold int) {
		var trainRows []int
		for row := range rows {
			if row%folds != fold || rows == 1 {
				trainRows = append(trainRows, row)
			}
		}
		train, calibrator := features.Outcomes{Classes: classes, Weights: c.Weights}.Take(trainRows), c
		calibrator.Weights = train.Weights
		calibrations[fold], _ = calibrator.Fit(ctx, features.GatherRows(scores, outputs, trainRows), train.Classes) // It fails only with ctx's error, which For returns.
		for row := fold; row < rows; row += folds {
			calibrations[fold].Classify(p.Classes[row:][:1], p.Probabilities[row*c.ClassCount:][:c.ClassCount], scores[row*outputs:][:outputs])
		}
	})
	return p, calibrations[folds-1], err
}

// likelihood is the objective of calibration. Its parameters are the log of each slope, which keeps
// g increasing, and then the biases if there are any.
type likelihood struct {
	calibrationPrior
	classCount int
	classes    []int
	// rowWeights has a mean of 1.
	rowWeights []float64
	// scores holds a score for each row and class, and segments its segment index.
	scores   []float64
	segments []uint8
	// labelSmoothing is the probability moved from each actual class to the others, 1/(rows + 2). It keeps
	// the slopes finite when the classes are separable.
	labelSmoothing float64
	priorLogSlope  float64

	weights, sums []float64
}

func (c Calibrator) newLikelihood(scores []float64, classes []int) *likelihood {
	const maxCells, maxRows, minRows = 200_000, 5000, 1000
	size := min(max(maxCells/c.ClassCount, minRows), maxRows)
	rows := features.SampleIndexes(len(classes), size, rand.New(rand.NewPCG(0, 0)))
	l := &likelihood{classCount: c.ClassCount, classes: table.Gather(classes, rows), calibrationPrior: c.getPrior(), labelSmoothing: 1 / float64(len(rows)+2)}
	l.rowWeights = slices.Repeat([]float64{1}, len(rows))
	features.Outcomes{Classes: classes, Weights: c.Weights}.Take(rows).ApplyWeights(l.rowWeights)
	if !c.Piecewise {
		l.knots = []float64{}
	}
	for _, row := range rows {
		if c.ClassCount == 2 {
			l.scores = append(l.scores, -scores[row], scores[row])
		} else {
			l.scores = append(l.scores, scores[row*c.ClassCount:][:c.ClassCount]...)
		}
	}
	l.segments, l.weights, l.sums = make([]uint8, len(l.scores)), make([]float64, len(l.scores)), make([]float64, len(rows))
	for i, score := range l.scores {
		l.segments[i] = uint8(findSegment(l.knots, score))
	}
	const priorLogit, minMeanScore = 2, 1e-9
	l.priorLogSlope = math.Log(priorLogit / max(floats.Norm(l.scores, 1)/float64(len(l.scores)), minMeanScore))
	if c.HasLogits {
		l.priorLogSlope = math.Log(NewLogitCalibration(c.ClassCount).Slopes[0])
	}
	return l
}

func (l *likelihood) toCalibration(theta []float64) *Calibration {
	slopes := make([]float64, len(l.knots)+1)
	for j := range slopes {
		slopes[j] = math.Exp(theta[j])
	}
	return newCalibration(l.knots, slopes, append([]float64(nil), theta[len(slopes):]...))
}

// evaluate returns the penalized negative log likelihood, and writes its gradient.
func (l *likelihood) evaluate(gradient, theta []float64) float64 {
	c := l.toCalibration(theta)
	biases := c.Biases
	if biases == nil {
		biases = make([]float64, l.classCount)
	}
	loss := l.forward(c, biases)
	clear(gradient)
	l.backward(gradient, c)
	kernel.Log(l.sums)
	return loss + floats.Dot(l.sums, l.rowWeights) + l.addPenalty(gradient, theta)
}

// forward stores exp(logit − maxLogit) in weights and each row's total in sums. It returns the loss
// without the terms log(sums[row]).
func (l *likelihood) forward(c *Calibration, biases []float64) (loss float64) {
	smoothingPerClass := l.labelSmoothing / float64(l.classCount-1)
	for row, class := range l.classes {
		logits, scores, segments := l.weights[row*l.classCount:][:l.classCount], l.scores[row*l.classCount:], l.segments[row*l.classCount:]
		maxLogit, total := math.Inf(-1), 0.0
		for k := range logits {
			logit := c.Slopes[segments[k]]*scores[k] + c.Intercepts[segments[k]] + biases[k]
			logits[k] = logit
			total += logit
			if logit > maxLogit {
				maxLogit = logit
			}
		}
		loss += l.rowWeights[row] * (maxLogit - (1-l.labelSmoothing-smoothingPerClass)*logits[class] - smoothingPerClass*total)
		for k := range logits {
			logits[k] -= maxLogit
		}
	}
	kernel.Exp(l.weights, 1)
	for row := range l.sums {
		l.sums[row] = 0
		for _, weight := range l.weights[row*l.classCount:][:l.classCount] {
			l.sums[row] += weight
		}
	}
	return loss
}

// backward uses ∂loss/∂logit = p − target, and ∂g(s)/∂slope[j] = s clamped to segment j.
func (l *likelihood) backward(gradient []float64, c *Calibration) {
	smoothingPerClass, n := l.labelSmoothing/float64(l.classCount-1), len(c.Slopes)
	residualSums, moments, biasGradient := make([]float64, n), make([]float64, n), make([]float64, l.classCount)
	for row, class := range l.classes {
		inverse, offset := 1/l.sums[row], row*l.classCount
		for k, weight := range l.weights[offset:][:l.classCount] {
			residual := weight*inverse - smoothingPerClass
			if k == class {
				residual -= 1 - l.labelSmoothing - smoothingPerClass
			}
			residual *= l.rowWeights[row]
			residualSums[l.segments[offset+k]] += residual
			moments[l.segments[offset+k]] += residual * l.scores[offset+k]
			biasGradient[k] += residual
		}
	}
	for j, slope := range c.Slopes {
		if j > 0 {
			moments[j] += l.knots[j-1] * floats.Sum(residualSums[:j])
		}
		if j < n-1 {
			moments[j] += l.knots[j] * floats.Sum(residualSums[j+1:])
		}
		gradient[j] = slope * moments[j]
	}
	copy(gradient[n:], biasGradient)
}

// addPenalty returns the negative log of the priors, and adds its gradient.
func (l *likelihood) addPenalty(gradient, theta []float64) (loss float64) {
	addGaussianPrior := func(difference, stdDev float64) float64 {
		loss += difference * difference / (2 * stdDev * stdDev)
		return difference / (stdDev * stdDev)
	}
	n := len(l.knots) + 1
	floats.AddConst(addGaussianPrior(floats.Sum(theta[:n])/float64(n)-l.priorLogSlope, l.slopeStdDev)/float64(n), gradient[:n])
	for j := 1; j < n; j++ {
		priorGradient := addGaussianPrior(theta[j]-theta[j-1], l.slopeRatioStdDev)
		gradient[j] += priorGradient
		gradient[j-1] -= priorGradient
	}
	for k := n; k < len(theta); k++ {
		gradient[k] += addGaussianPrior(theta[k], biasStdDev)
	}
	return loss
}
