package api

import (
	"errors"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/feedback"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/table"
)

type predictOptions struct {
	Model string `json:"model"`
	Input tableOptions
	tabular.PredictOptions
	Drift   *bool       `json:"drift"`
	Keep    []string    `json:"keep"`
	OnError errorPolicy `json:"on_error"`
}

// errorPolicy is the option on_error.
type errorPolicy struct{ skipsInvalidRows bool }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *errorPolicy) UnmarshalText(text []byte) error {
	p.skipsInvalidRows = string(text) == "null"
	if !p.skipsInvalidRows && string(text) != "fail" {
		return errors.New("fail or null")
	}
	return nil
}

func (s *Server) predict(w *responseWriter, r *request, options *predictOptions) error {
	entry, err := s.findModel(r, options.Model)
	if err != nil {
		return err
	}
	if _, err := entry.Model.Tabular(); err != nil {
		return err
	}
	if err := normalizeOptionalLevel(options.Level); err != nil {
		return err
	}
	options.Input.InputColumns = entry.Model.InputColumnNames()
	route := s.Feedback.FindRoute(options.Model, entry)
	batch := table.BatchOptions{Keep: options.Keep, Optional: route.OptionalColumns, SkipInvalidRows: options.OnError.skipsInvalidRows}
	rows, err := s.readBatch(r, &options.Input, entry.Model.Fields(), batch)
	if err != nil {
		return err
	}
	defer rows.Release()
	entry, prediction, err := s.predictValidRows(r, &route, rows, options)
	if err != nil {
		return err
	}
	response := predictionResponse{entry, prediction, rows, batch.SkipInvalidRows}
	if r.prefersCSV() {
		w.setCSVHeaders(entry, response.listWarnings())
		w.sendStream(csvType, response.writeCSV)
	} else {
		w.sendStream(jsonType, response.writeJSON)
	}
	return nil
}

// predictValidRows predicts rows. With on_error=null, it moves the rows that the model rejects to rows.RowErrors
// and retries, at most once for each kind of error.
func (s *Server) predictValidRows(r *request, route *feedback.Route, rows *table.Table, options *predictOptions) (*serving.Entry, *tabular.Prediction, error) {
	options.RejectsEmptyRows = options.OnError.skipsInvalidRows
	for {
		entry, prediction, err := s.Feedback.Predict(r.Context(), route, rows, newServingOptions(options.PredictOptions, options.Drift), r.memory.grow)
		if err == nil || !options.OnError.skipsInvalidRows {
			return entry, prediction, err
		}
		invalid, ok := errors.AsType[*tabular.InvalidRowsError](err)
		if !ok {
			return nil, nil, err
		}
		if err := rows.RejectRows(invalid.Rows, r.memory.grow); err != nil {
			return nil, nil, err
		}
	}
}

// normalizeOptionalLevel applies normalizeLevel in place, unless level is nil.
func normalizeOptionalLevel(level *float64) (err error) {
	if level != nil {
		*level, err = normalizeLevel(*level)
	}
	return err
}

// newServingOptions applies the option drift, which defaults to true.
func newServingOptions(options tabular.PredictOptions, drift *bool) serving.Options {
	return serving.Options{PredictOptions: options, IsSynthetic: drift != nil && !*drift}
}

// findModel resolves the option model.
func (s *Server) findModel(r *request, ref string) (*serving.Entry, error) {
	if ref == "" {
		return nil, fault.New(fault.Invalid, "the option model is required: a name such as iris, or iris@3 or iris@staging")
	}
	return s.Cache.Get(r.Context(), ref)
}
