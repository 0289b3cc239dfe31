package api

import (
	"fmt"
	"net/http"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/serving"
)

type driftResponse struct {
	Model         string         `json:"model"`
	Version       int            `json:"version"`
	Rows          int            `json:"rows"`
	WindowSeconds float64        `json:"window_seconds"`
	InputPSI      *float64       `json:"input_psi"`
	OutputPSI     *float64       `json:"output_psi"`
	Reason        string         `json:"reason,omitempty"`
	Features      []featureDrift `json:"features"`
}

type featureDrift struct {
	Name       string   `json:"name"`
	PSI        *float64 `json:"psi"`
	Missing    int64    `json:"missing"`
	Unseen     int64    `json:"unseen"`
	OutOfRange int64    `json:"out_of_range"`
}

func (s *Server) getDrift(w *responseWriter, _ *request, entry *serving.Entry) error {
	model, err := entry.Model.Tabular()
	if err != nil {
		return fault.New(fault.Unprocessable, "this is a forecast model, which takes no rows whose drift could be measured; score it on recent values with POST /evaluate")
	}
	window := s.Predictor.EnsureDriftWindow(entry, model)
	report := window.Read()
	response := driftResponse{Model: entry.Name, Version: entry.Version, Rows: report.Rows, WindowSeconds: s.Predictor.MaxDriftAge().Seconds()}
	switch {
	case model.DriftBaseline() == nil:
		response.Reason = fmt.Sprintf("the model was trained on fewer than %d rows, too few to compare with", drift.MinTrainingRows)
	case report.Features == nil:
		response.Reason = fmt.Sprintf("this replica has seen %d recent rows for the version, and needs %d", report.Rows, drift.MinWindowRows)
	default:
		response.InputPSI = &report.Input
		response.OutputPSI = &report.Output
	}
	for i, field := range entry.Model.Fields() {
		feature := featureDrift{
			Name: field.Name, Missing: window.AnomalyCount(i, features.Missing),
			Unseen: window.AnomalyCount(i, features.Unseen), OutOfRange: window.AnomalyCount(i, features.OutOfRange),
		}
		if report.Features != nil {
			feature.PSI = &report.Features[i]
		}
		response.Features = append(response.Features, feature)
	}
	return w.sendJSON(http.StatusOK, response)
}
