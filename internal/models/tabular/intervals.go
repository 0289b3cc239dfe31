package tabular

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/interval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// collectOutOfSample returns the scores of the validation rows and, under a random split, those that tuning held out
// among the training rows. v is nil without validation.
func (t *training) collectOutOfSample(fit *learn.Result, v *validation) learn.RowScores {
	var collected learn.RowScores
	if v != nil {
		fit = v.fit
		collected.Rows = append(collected.Rows, v.scores.Rows...)
		collected.Scores = append(collected.Scores, v.scores.Scores...)
	}
	if hasEnoughScores(fit.OutOfSample) && (v == nil || t.Split.Method == RandomSplit) {
		collected.Rows = append(collected.Rows, fit.OutOfSample.Rows...)
		collected.Scores = append(collected.Scores, fit.OutOfSample.Scores...)
	}
	return collected
}

// fitIntervals returns an interval model for each target of a regression. With too few out-of-sample rows it returns
// those of the warm-start model, or nil.
func (t *training) fitIntervals(ctx context.Context, p *predictor, scores learn.RowScores) ([]*interval.Model, error) {
	// With more targets the widths are constant, which bounds the training time.
	const maxAdaptiveTargets, minRowsToReplace = 8, 200
	if from := t.options.From; from != nil && from.intervals != nil && len(scores.Rows) < minRowsToReplace {
		return from.intervals, nil
	}
	if p.classCount > 0 || len(scores.Rows) < interval.MinRows {
		return nil, nil
	}
	predicted, random := p.clampValues(scores.Scores), t.data.Rand(intervalStream)
	indexes := features.SampleIndexes(len(scores.Rows), interval.MaxRows, random)
	random.Shuffle(len(indexes), func(i, j int) { indexes[i], indexes[j] = indexes[j], indexes[i] })
	models, samples := make([]*interval.Model, p.outputCount), make([]interval.Sample, len(indexes))
	for k := range models {
		for i, index := range indexes {
			row := scores.Rows[index]
			samples[i] = interval.Sample{Inputs: t.data.X.RawRowView(row), Predicted: predicted[index*p.outputCount+k], Actual: t.data.T.At(row, k)}
		}
		model, err := interval.Fit(ctx, samples, len(models) <= maxAdaptiveTargets)
		if err != nil || !areAllFinite(model.Quantiles) {
			return nil, err
		}
		model.SetNaturalBounds(mat.Min(t.data.T.ColView(k)), mat.Max(t.data.T.ColView(k)))
		models[k] = model
	}
	return models, nil
}

func (s State) validateIntervals() error {
	if s.Intervals != nil && (s.Target.Labels != nil || len(s.Intervals) != len(s.Target.Fields)) {
		return errors.New("the interval models do not match the targets of a regression")
	}
	for _, model := range s.Intervals {
		if err := model.Validate(s.Encoder.Inputs); err != nil {
			return err
		}
	}
	return nil
}

// addIntervals sets p.Lower and p.Upper.
func (m *Model) addIntervals(ctx context.Context, p *Prediction, binding features.Binding, level float64) error {
	if m.classCount > 0 {
		return fault.New(fault.Unprocessable, "level applies to a regression; a classification gives probabilities")
	}
	if m.intervals == nil {
		return fault.New(fault.Unprocessable, "level needs out-of-sample errors, and this version has none stored; train it again with at least %d validation rows", interval.MinRows)
	}
	if first := m.intervals[0]; level > first.GetMaxLevel() {
		warning := fmt.Sprintf("level=%g needs more than the %d out-of-sample rows of this model; the intervals have level %.4g", level, first.Rows, first.GetMaxLevel())
		p.Warnings = append([]string{warning}, p.Warnings...)
	}
	p.Lower, p.Upper = make([]float64, len(p.Values)), make([]float64, len(p.Values))
	return parallel.ForBlocks(ctx, p.Rows, m.blockRows(), func(from, to int) {
		inputs := make([]float64, (to-from)*m.inputCount)
		binding.Encode(inputs, from, to, nil)
		for k, model := range m.intervals {
			low, high := model.ComputeScoreRange(level)
			for row := from; row < to; row++ {
				i := row*m.outputCount + k
				lower, upper := model.Predict(inputs[(row-from)*m.inputCount:], p.Values[i], low, high)
				p.Lower[i], p.Upper[i] = max(lower, -math.MaxFloat64), min(upper, math.MaxFloat64)
			}
		}
	})
}
