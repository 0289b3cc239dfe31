package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

type evaluateOptions struct {
	Model string `json:"model"`
	Input tableOptions
	tabular.DecisionOptions
	Weight string `json:"weight"`
}

type evaluationResponse struct {
	Model   string `json:"model"`
	Version int    `json:"version"`
	*eval.Evaluation
}

func (s *Server) evaluate(w *responseWriter, r *request, options *evaluateOptions) error {
	entry, err := s.findModel(r, options.Model)
	if err != nil {
		return err
	}
	if report := entry.Model.Report(); report.InputColumns != nil {
		options.Input.InputColumns = append(models.ListColumnNames(report.InputColumns), report.Target...)
	}
	var batch table.BatchOptions
	if name := cmp.Or(options.Weight, entry.Model.Report().Weight); name != "" {
		batch.Optional = []string{name}
	}
	rows, err := s.readBatch(r, &options.Input, entry.Model.LabeledFields(), batch)
	if err != nil {
		return err
	}
	if err := r.memory.grow(entry.Model.PredictionBytes(rows.Rows)); err != nil {
		return err
	}
	var evaluation *eval.Evaluation
	forecaster, notForecast := entry.Model.Forecaster()
	switch {
	case notForecast != nil:
		evaluation, err = evaluateTabular(r.Context(), entry.Model, rows, options)
	case options.Weight != "" || options.DecisionOptions != tabular.DecisionOptions{}:
		err = fault.New(fault.Unprocessable, "positive, threshold and weight do not apply to a forecast")
	default:
		evaluation, err = forecaster.Backtest(r.Context(), rows, r.memory.grow)
	}
	if err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, evaluationResponse{entry.Name, entry.Version, evaluation})
}

// evaluateTabular weights the rows by the column that the option weight names or, if present, by that of training.
func evaluateTabular(ctx context.Context, m *models.Model, rows *table.Table, options *evaluateOptions) (*eval.Evaluation, error) {
	model, err := m.Tabular()
	if err != nil {
		return nil, err
	}
	name := cmp.Or(options.Weight, m.Report().Weight)
	if rows.HasOptionalColumn(name) {
		weights, err := rows.Reparse(ctx, []table.Field{{Name: name, Type: table.Number}})
		if err != nil {
			return nil, err
		}
		return model.EvaluateWith(ctx, rows, options.DecisionOptions, weights.Columns[0])
	}
	if options.Weight != "" {
		return nil, fault.New(fault.Unprocessable, "column %.80q, named in the option weight, is absent", name)
	}
	evaluation, err := model.EvaluateWith(ctx, rows, options.DecisionOptions, nil)
	if err == nil && name != "" {
		evaluation.Warnings = append(evaluation.Warnings, fmt.Sprintf("the weight column %.80q is absent, so the rows have equal weights", name))
	}
	return evaluation, err
}
