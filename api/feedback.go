package api

import (
	"cmp"
	"io"
	"net/http"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/feedback"
	"github.com/radialine/radialine/internal/option"
	"github.com/radialine/radialine/internal/table"
)

// maxSettingsBytes bounds a settings patch.
const maxSettingsBytes = 16 << 10

func (s *Server) getSettings(w *responseWriter, r *request) error {
	settings, err := s.Feedback.GetSettings(r.Context(), r.getPathValue("name"))
	if err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, settings)
}

func (s *Server) patchSettings(w *responseWriter, r *request) error {
	body, _, err := s.openBody(r, sizeLimit{s.Limits.MaxPredictBodyBytes, "--max-predict-body"})
	if err != nil {
		return err
	}
	patch, err := io.ReadAll(io.LimitReader(body, maxSettingsBytes+1))
	if err != nil {
		return err
	}
	if len(patch) > maxSettingsBytes {
		return fault.New(fault.TooLarge, "a settings patch is at most %d bytes", maxSettingsBytes)
	}
	settings, err := s.Feedback.PatchSettings(r.Context(), r.getPathValue("name"), patch)
	if err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, settings)
}

type feedbackOptions struct {
	Model string `json:"model"`
	Input tableOptions
}

func (s *Server) submitFeedback(w *responseWriter, r *request, options *feedbackOptions) error {
	receipt, err := s.Feedback.Submit(r.Context(), feedback.Request{
		Model: options.Model, IdempotencyKey: r.Header.Get("Idempotency-Key"), Reserve: r.memory.grow,
		ReadTable: func(fields []table.Field, batch table.BatchOptions) (*table.Table, error) {
			return s.readBatch(r, &options.Input, fields, batch)
		},
	})
	if err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, receipt)
}

type windowOptions struct {
	Window option.Duration `json:"window"`
}

func (s *Server) getPerformance(w *responseWriter, r *request, options *windowOptions) error {
	window := cmp.Or(time.Duration(options.Window), feedback.DefaultWindow)
	performance, err := s.Feedback.GetPerformance(r.Context(), r.getPathValue("name"), window, r.memory.grow)
	if err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, performance)
}

func (s *Server) createFeedbackDataset(w *responseWriter, r *request, options *windowOptions) error {
	if r.upload.source.HasTable() {
		return fault.New(fault.Invalid, "this route takes no table; send labels to POST /feedback")
	}
	dataset, err := s.Feedback.SaveDataset(r.Context(), r.getPathValue("name"), time.Duration(options.Window), r.memory.grow)
	if err != nil {
		return err
	}
	return sendCreatedDataset(w, dataset)
}
