package models

import (
	"context"
	"slices"
	"sync"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/onnx"
	"github.com/radialine/radialine/internal/table"
)

// taskModel is what *tabular.Model and *ForecastModel have in common.
type taskModel interface {
	// Fields returns the columns that a prediction reads, and LabeledFields those that Evaluate reads.
	Fields() []table.Field
	LabeledFields() []table.Field
	Evaluate(ctx context.Context, t *table.Table) (*eval.Evaluation, error)
	// PredictionBytes estimates the memory of predicting or evaluating rowCount rows.
	PredictionBytes(rowCount int) int64
	// Weights returns the parameters by their public names.
	Weights() map[string]any
	// Bytes estimates the memory that the model holds.
	Bytes() int64
}

// Model is a tabular or forecast model with the report of its training. It is immutable and safe for
// concurrent use, and callers must not modify what its methods return.
type Model struct {
	taskModel
	report *Report
	skill  eval.SkillScore
	// trainingData is nil for a loaded model.
	trainingData *TrainingData
	// inputColumnNames caches the result of InputColumnNames.
	inputColumnNames     []string
	inputColumnNamesOnce sync.Once
}

// Report returns the model's description and metrics.
func (m *Model) Report() *Report { return m.report }

// InputColumnNames returns the names of Report.InputColumns, or nil if there are none.
func (m *Model) InputColumnNames() []string {
	m.inputColumnNamesOnce.Do(func() { m.inputColumnNames = slices.Clip(ListColumnNames(m.report.InputColumns)) })
	return m.inputColumnNames
}

// Tabular returns the classification or regression model, or an error for a forecast.
func (m *Model) Tabular() (*tabular.Model, error) {
	if model, ok := m.taskModel.(*tabular.Model); ok {
		return model, nil
	}
	return nil, fault.New(fault.Unprocessable, "this is a forecast model, which continues a series and does not predict rows; use POST /forecast")
}

// Forecaster returns the forecast model, or an error for another task.
func (m *Model) Forecaster() (*ForecastModel, error) {
	if model, ok := m.taskModel.(*ForecastModel); ok {
		return model, nil
	}
	return nil, fault.New(fault.Unprocessable, "this is a %s model, not a forecast; use POST /predict, or train with task=forecast", m.report.Task)
}

// Bytes estimates the memory of the model and its report.
func (m *Model) Bytes() int64 {
	size := m.taskModel.Bytes()
	for _, sample := range m.report.ActualVsPredicted {
		size += 16 * int64(len(sample.Actual))
	}
	return size
}

// ONNX exports a tabular model. See tabular.Model.ONNX.
func (m *Model) ONNX(origin onnx.Origin, reserve func(bytes int64) error) ([]byte, error) {
	model, err := m.Tabular()
	if err != nil {
		return nil, fault.New(fault.Unprocessable, "a forecast model has no ONNX form, since it keeps the state of its series "+
			"and feeds on its own predictions; use POST /forecast, or GET /models/{ref}/weights for its parameters")
	}
	return model.ONNX(origin, reserve)
}
