package tabular

import (
	"context"
	"fmt"
	"slices"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/table"
)

// Evaluate scores the model on the rows of t that have a target.
func (m *Model) Evaluate(ctx context.Context, t *table.Table) (*eval.Evaluation, error) {
	return m.EvaluateWith(ctx, t, DecisionOptions{}, nil)
}

// EvaluateWith is Evaluate under other options, and with the row weights of PredictWeighted.
func (m *Model) EvaluateWith(ctx context.Context, t *table.Table, o DecisionOptions, weights *table.Column) (*eval.Evaluation, error) {
	target, err := o.apply(m.target, m.baseline)
	if err != nil {
		return nil, err
	}
	set, warnings, err := m.PredictWeighted(ctx, t, weights)
	if err != nil {
		return nil, err
	}
	return &eval.Evaluation{Decision: m.baseline.DescribeDecision(target), Metrics: set.ComputeMetrics(target), Warnings: warnings}, nil
}

// PredictLabeled returns the predicted and actual outcomes of the rows of t that have a target, and warnings.
func (m *Model) PredictLabeled(ctx context.Context, t *table.Table) (eval.Set, []string, error) {
	return m.PredictWeighted(ctx, t, nil)
}

// PredictWeighted is PredictLabeled with a weight for each row of t, unless weights is nil. It omits rows of weight 0.
func (m *Model) PredictWeighted(ctx context.Context, t *table.Table, weights *table.Column) (eval.Set, []string, error) {
	t, err := features.ConvertTable(t, m.LabeledFields())
	if err != nil {
		return eval.Set{}, nil, err
	}
	inputs, targets := t.Columns[:len(m.fields)], t.Columns[len(m.fields):]
	rows, rowWarnings, err := findWeightedRows(t, targets, weights)
	if err != nil {
		return eval.Set{}, nil, err
	}
	prediction, err := m.predict(ctx, t, m.encoder.Bind(inputs))
	if err != nil {
		return eval.Set{}, nil, err
	}
	warnings := append(append([]string{}, prediction.Warnings...), rowWarnings...)
	set := eval.Set{Predicted: prediction.Predictions, Actual: m.target.ReadOutcomes(targets, rows), Baseline: m.baseline}
	set.Actual.Weights = readWeights(weights, rows)
	if rows.Indexes != nil {
		set.Predicted = m.predictFromScores(features.GatherRows(prediction.Scores, m.outputCount, rows.Indexes))
	}
	if i := slices.Index(set.Actual.Classes, -1); i >= 0 {
		warnings = append(warnings, fmt.Sprintf("%s: the model has no class %.80q; such rows count as wrong, and are not in the confusion matrix",
			t.DescribeRow(rows.Index(i)), features.FormatCell(targets[0], rows.Index(i))))
	}
	return set, warnings, nil
}
