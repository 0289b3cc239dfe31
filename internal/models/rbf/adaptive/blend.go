package adaptive

import (
	"iter"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/radialine/radialine/internal/models/learn"
)

// maxExternalWeight is the weight of an external model above which the layers do not justify their cost in prediction.
const maxExternalWeight = 0.85

// Blend weights the variants of a Search and, optionally, an external model.
type Blend struct {
	search      *Search
	weights     []float64
	layerCounts []int
	// bias is added to the weighted sum of the models.
	bias []float64
	// ExternalScale is the factor of the external model's scores, to be added to the network's.
	ExternalScale float64
	// OutOfSample holds the blended scores of holdout rows.
	OutOfSample *learn.RowScores
}

// NewBlend weights the variants, and the model that has the out-of-sample scores external, which may
// be nil. That model is left out unless it reduces the log loss or the root of a regression's loss by the fraction
// minGain. NewBlend returns nil if it should be used alone.
//
// The weights are the posterior mean under a uniform prior on the simplex, so they are nearly equal
// unless the holdout rows give clear evidence.
func (s *Search) NewBlend(external *learn.RowScores, minGain float64) *Blend {
	const minComparedRows = 8
	p := s.newBlendProblem(external)
	if external != nil && len(p.rows) < minComparedRows {
		return s.NewBlend(nil, 0)
	}
	weights := p.computePosteriorMean()
	b := &Blend{search: s, weights: weights[:len(s.runs)], layerCounts: make([]int, len(s.runs))}
	externalWeight := floats.Sum(weights[len(s.runs):])
	switch {
	case externalWeight > maxExternalWeight:
		return nil
	case external != nil && p.computeExternalGain(weights) < minGain:
		return s.NewBlend(nil, 0)
	}
	largest := floats.MaxIdx(b.weights)
	for v, weight := range b.weights {
		b.layerCounts[v] = int(math.Round(float64(newSchedule(len(s.data.rows)).layerCount) * weight))
		if v == largest {
			b.layerCounts[v] = max(b.layerCounts[v], 1)
		} else if b.layerCounts[v] == 0 {
			b.weights[v] = 0
		}
	}
	floats.Scale((1-externalWeight)/floats.Sum(b.weights), b.weights)
	// Layers overfit by design, which needs a factor below 1. A mean with an external model's logits needs one above.
	factor := p.fitScale(p.blend(weights))
	floats.Scale(factor, weights)
	if external != nil {
		b.ExternalScale = weights[len(s.runs)] * p.externalTemperature
	}
	b.OutOfSample = &learn.RowScores{Scores: p.blend(weights)}
	for k := range p.objective.targets.Cols {
		origin, _ := p.objective.getOutputScaling(k)
		b.bias = append(b.bias, (1-factor)*origin)
	}
	for scores := range slices.Chunk(b.OutOfSample.Scores, len(b.bias)) {
		floats.Add(scores, b.bias)
	}
	for _, row := range p.rows {
		b.OutOfSample.Rows = append(b.OutOfSample.Rows, s.data.rows[row])
	}
	return b
}

// HasLogits reports whether the blend's outputs are the logits of classes.
func (b *Blend) HasLogits() bool { return b.search.variants[0].kind == logisticLoss }

// blendProblem holds the outputs of several models for some rows of a dataset.
type blendProblem struct {
	data *dataset
	// objective measures the outputs; it has no link.
	objective objective
	rows      []int32
	// outputs holds each model's outputs, row-major, in the targets' units or as logits.
	outputs [][]float64
	// externalTemperature is the factor that turned the external model's scores into logits.
	externalTemperature float64
}

func (s *Search) newBlendProblem(external *learn.RowScores) *blendProblem {
	p := &blendProblem{data: s.data, objective: *s.runs[0].objective, outputs: make([][]float64, len(s.runs)), externalTemperature: 1}
	if p.objective.kind == poissonLoss {
		p.objective.kind = huberLoss
	}
	outputCount, externalIndex := p.objective.targets.Cols, map[int]int{}
	if external != nil {
		for i, row := range external.Rows {
			externalIndex[row] = i
		}
	}
	var indices []int
	var externalOutputs []float64
	for i, row := range s.holdout {
		j, ok := externalIndex[s.data.rows[row]]
		if ok {
			externalOutputs = append(externalOutputs, external.Scores[j*outputCount:][:outputCount]...)
		}
		if ok || external == nil {
			indices = append(indices, i)
			p.rows = append(p.rows, row)
		}
	}
	for v, run := range s.runs {
		for _, i := range indices {
			for k, score := range run.bestScores[i*outputCount:][:outputCount] {
				origin, unit := run.objective.getOutputScaling(k)
				p.outputs[v] = append(p.outputs[v], origin+unit*applyLink(score, run.objective.maxScores, k))
			}
		}
	}
	if externalOutputs != nil {
		if p.objective.kind == logisticLoss {
			p.externalTemperature = p.fitScale(externalOutputs)
			floats.Scale(p.externalTemperature, externalOutputs)
		}
		p.outputs = append(p.outputs, externalOutputs)
	}
	return p
}

func (p *blendProblem) blend(weights []float64) []float64 {
	blended := make([]float64, len(p.outputs[0]))
	for i, weight := range weights {
		floats.AddScaled(blended, weight, p.outputs[i])
	}
	return blended
}

// computeExternalGain returns the fraction by which the blend with the given weights, whose last model is the external
// one, improves on a blend of the others.
func (p *blendProblem) computeExternalGain(weights []float64) float64 {
	others := *p
	others.outputs = p.outputs[:len(p.outputs)-1]
	computeLoss := func(outputs []float64) float64 {
		return p.objective.sumHoldoutLosses(p.computeRowLosses(outputs, p.fitScale(outputs)))
	}
	ratio := computeLoss(p.blend(weights)) / computeLoss(others.blend(others.computePosteriorMean()))
	if p.objective.kind != logisticLoss {
		ratio = math.Sqrt(ratio)
	}
	return 1 - ratio
}

// computeRowLosses returns the weighted loss of origin + factor·(outputs − origin) for each row.
func (p *blendProblem) computeRowLosses(outputs []float64, factor float64) []float64 {
	outputCount := p.objective.targets.Cols
	losses, scores, gradient := make([]float64, len(p.rows)), make([]float32, outputCount), make([]float32, outputCount)
	for i, row := range p.rows {
		for k := range scores {
			origin, unit := p.objective.getOutputScaling(k)
			scores[k] = float32(factor * (outputs[i*outputCount+k] - origin) / unit)
		}
		losses[i] = float64(p.data.weights[row]) * p.objective.differentiate(gradient, scores, p.objective.targets.Row(int(row)))
	}
	return losses
}

// fitScale returns the factor of computeRowLosses with the highest posterior density, under a standard normal prior on
// its logarithm. For logits it is an inverse temperature. A regression's is at most 1, and shrinks it toward a constant.
func (p *blendProblem) fitScale(outputs []float64) float64 {
	const logStep, minIndex = 0.05, -60
	maxIndex := 0
	if p.objective.kind == logisticLoss {
		maxIndex = 70
	}
	computeLoss := func(index int) float64 {
		logFactor := logStep * float64(index)
		return p.computeNegativeLogLikelihood(outputs, math.Exp(logFactor), float64(len(p.rows))) + logFactor*logFactor/2
	}
	// The loss is unimodal, so this finds its minimum.
	index := minIndex + sort.Search(maxIndex-minIndex, func(i int) bool { return computeLoss(minIndex+i+1) > computeLoss(minIndex+i) })
	return math.Exp(logStep * float64(index))
}

// computeNegativeLogLikelihood takes a regression's errors to be normal with a free variance, over effectiveRows rows.
func (p *blendProblem) computeNegativeLogLikelihood(outputs []float64, factor, effectiveRows float64) float64 {
	loss := p.objective.sumHoldoutLosses(p.computeRowLosses(outputs, factor))
	if p.objective.kind == logisticLoss {
		return loss
	}
	return effectiveRows / 2 * math.Log(loss+1e-300)
}

// computePosteriorMean averages a grid of weights, each by its likelihood. A regression's likelihood
// is tempered by the kurtosis of the errors: heavy tails mean that a few rows decide the squared error.
func (p *blendProblem) computePosteriorMean() []float64 {
	const gridDivisions = 6
	modelCount := len(p.outputs)
	mean, variance := stat.PopMeanVariance(p.computeRowLosses(p.blend(slices.Repeat([]float64{1 / float64(modelCount)}, modelCount)), 1), nil)
	effectiveRows := float64(len(p.rows))
	if variance > 2*mean*mean {
		effectiveRows *= 2 * mean * mean / variance
	}
	var grid [][]float64
	var logLikelihoods []float64
	for weights := range enumerateSimplex(modelCount, gridDivisions) {
		grid = append(grid, weights)
		logLikelihoods = append(logLikelihoods, -p.computeNegativeLogLikelihood(p.blend(weights), 1, effectiveRows))
	}
	posteriorMean, logTotal := make([]float64, modelCount), floats.LogSumExp(logLikelihoods)
	for i, weights := range grid {
		floats.AddScaled(posteriorMean, math.Exp(logLikelihoods[i]-logTotal), weights)
	}
	return posteriorMean
}

// enumerateSimplex yields every vector of the given length whose elements are non-negative multiples
// of 1/divisions with a sum of 1.
func enumerateSimplex(length, divisions int) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		// Stars and bars: each choice of length−1 separators among the positions is one vector.
		for _, separators := range combin.Combinations(divisions+length-1, length-1) {
			weights, previous := make([]float64, length), -1
			for i, separator := range append(separators, divisions+length-1) {
				weights[i], previous = float64(separator-previous-1)/float64(divisions), separator
			}
			if !yield(weights) {
				return
			}
		}
	}
}
