package tabular

import (
	"context"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
)

// buildDriftBaseline summarizes the training inputs and p's predictions. outOfSample equals trainScores
// if there are no out-of-sample scores. A warm start on too few rows keeps the earlier model's baseline.
func (t *training) buildDriftBaseline(ctx context.Context, fit *learn.Result, p *predictor, trainScores, outOfSample *learn.RowScores) (*drift.Baseline, error) {
	from := t.options.From
	if t.Rows.Count < drift.MinTrainingRows || t.isRefinement(fit) {
		if from != nil {
			return from.driftBaseline, nil
		}
		return nil, nil
	}
	predict := func(scores []float64) features.Outcomes {
		return toOutcomes(p.predictFromScores(scores).ApplyThreshold(t.Target))
	}
	data := drift.Training{
		Encoder: t.Encoder, Columns: t.columns, Rows: t.Rows, Inherited: from != nil,
		Classes: p.classCount, Targets: p.outputCount, Fitted: predict(trainScores.Scores),
		Random: t.data.Rand(driftStream),
	}
	if outOfSample != trainScores && len(outOfSample.Rows) >= drift.MinTrainingRows {
		sample := features.SampleIndexes(len(outOfSample.Rows), trainSampleRows, data.Random)
		data.HeldOut = predict(features.GatherRows(outOfSample.Scores, p.outputCount, sample))
	}
	return drift.NewBaseline(ctx, data)
}

// DriftBaseline returns the training distribution, or nil if there were fewer than drift.MinTrainingRows.
func (m *Model) DriftBaseline() *drift.Baseline { return m.driftBaseline }

// RecordDrift adds the prediction and its table, which must not have been released, to a window of the same model.
func (p *Prediction) RecordDrift(w *drift.Window) {
	w.Observe(p.table, toOutcomes(p.Predictions), p.Anomalies)
}

// toOutcomes puts a classification's probabilities in Values, as package drift expects.
func toOutcomes(p eval.Predictions) features.Outcomes {
	if p.Classes != nil {
		return features.Outcomes{Classes: p.Classes, Values: p.Probabilities}
	}
	return features.Outcomes{Values: p.Values}
}
