package rbf

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// priors holds the standard deviations of the normal priors that shrink a learned metric toward the initial
// one.
type priors struct {
	// relevance is that of the log of an input's relevance, and mixing that of an element of Mixing.
	relevance, mixing float64
}

// newPriors returns wider priors for regression, since a numeric target is more informative than a label.
// With more variables than the sample can determine, the total prior variance is held constant to avoid
// overfitting.
func newPriors(s sample) priors {
	if s.isClassification {
		return priors{relevance: 0.25, mixing: 0.03}
	}
	const rowsPerRelevance = 5
	rows, inputs := float64(s.size()), float64(s.x.Cols)
	return priors{relevance: 0.5 * min(1, math.Sqrt(rows/inputs/rowsPerRelevance)), mixing: 0.1 * min(1, math.Sqrt(rows)/inputs)}
}

// metricLearner learns Relevance and Mixing by L-BFGS on Gaussian kernel ridge models, one for
// each block of a sample. Its variables are, each over its prior's deviation: log σ; log λ; the log
// relevance of each input; the same for each table column, shared by a one-hot code; and Mixing − I.
type metricLearner struct {
	blocks []*metricBlock
	start  distanceMetric
	priors
	// features gives each input's table column if it shares that with another input, and else −1.
	features []int
	inputs   int
}

// spreadStep scales the variable for log σ, to which the loss is the most sensitive.
const spreadStep = 0.3

// learnMetric returns the metric that minimizes the objective over blocks, with its spread and ridge.
func learnMetric(ctx context.Context, blocks []*kernelRidge, start distanceMetric, initial hyperparameters, p priors, features []int, observer learn.Observer) (distanceMetric, hyperparameters, error) {
	f := metricLearner{start: start, priors: p, inputs: len(start.Relevance), features: findSharedFeatures(features, len(start.Relevance))}
	for _, block := range blocks {
		f.blocks = append(f.blocks, newMetricBlock(block))
	}
	theta := make([]float64, 2+2*f.inputs)
	if p.mixing > 0 {
		theta = append(theta, make([]float64, f.inputs*f.inputs)...)
	}
	theta[0], theta[1] = math.Log(initial.spread)/spreadStep, math.Log(initial.ridge)
	_, err := learn.LBFGS{MaxEvaluations: 14, AbsoluteGain: 0.2}.Minimize(ctx, func(gradient, theta []float64) float64 {
		objective, loss := f.evaluate(ctx, gradient, theta)
		if !math.IsInf(objective, 1) {
			observer.ReportEpoch(learn.Epoch{Phase: "relevance", Loss: loss})
		}
		return objective
	}, theta)
	scales, mixing, decoded := f.decode(theta)
	floats.Mul(scales, start.Relevance)
	start.Relevance = scales
	return start.withMixing(mixing), decoded, err
}

func findSharedFeatures(features []int, inputs int) []int {
	shared, first := slices.Repeat([]int{-1}, inputs), map[int]int{}
	for i, feature := range features {
		if j, seen := first[feature]; seen {
			shared[i], shared[j] = j, j
		} else {
			first[feature] = i
		}
	}
	return shared
}

func (l metricLearner) split(theta []float64) (individual, shared, mixing []float64) {
	return theta[2:][:l.inputs], theta[2+l.inputs:][:l.inputs], theta[2+2*l.inputs:]
}

// decode maps theta to scaleᵢ = exp(relevance·(individualᵢ + shared of its feature)) and the matrix I + mixing·offsets.
func (l metricLearner) decode(theta []float64) (scales, mixing []float64, decoded hyperparameters) {
	individual, shared, offsets := l.split(theta)
	scales = slices.Clone(individual)
	for i, feature := range l.features {
		if feature >= 0 {
			scales[i] += shared[feature]
		}
	}
	kernel.Exp(scales, l.relevance)
	if len(offsets) > 0 {
		mixing = floats.ScaleTo(make([]float64, len(offsets)), l.mixing, offsets)
		for i := range l.inputs {
			mixing[i*l.inputs+i]++
		}
	}
	return scales, mixing, hyperparameters{math.Exp(theta[0] * spreadStep), math.Exp(theta[1])}
}

// evaluate returns the objective with its gradient, and the leave-one-out loss.
func (l metricLearner) evaluate(ctx context.Context, gradient, theta []float64) (objective, loss float64) {
	scales, mixing, decoded := l.decode(theta)
	floats.Scale(1/decoded.spread, scales)
	step := distanceMetric{Relevance: scales}.withMixing(mixing)
	err := parallel.TryFor(ctx, len(l.blocks), func(i int) error { return l.blocks[i].evaluate(ctx, step, decoded.ridge) })
	if err != nil {
		return math.Inf(1), 0
	}
	copy(gradient, theta) // the gradient of the priors
	gradient[0], gradient[1] = 0, 0
	objective = floats.Dot(gradient, gradient) / 2
	individual, shared, offsets := l.split(gradient)
	for _, b := range l.blocks {
		objective, loss = objective+b.objective, loss+b.loss/float64(len(l.blocks))
		gradient[0] -= spreadStep * floats.Sum(b.byScale)
		gradient[1] += b.byRidge
		floats.AddScaled(individual, l.relevance, b.byScale)
		for i, feature := range l.features {
			if feature >= 0 {
				shared[feature] += l.relevance * b.byScale[i]
			}
		}
		floats.AddScaled(offsets, l.mixing, b.byMixing)
	}
	if math.IsNaN(objective + loss) {
		return math.Inf(1), 0
	}
	return objective, loss
}
