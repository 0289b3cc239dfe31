package api

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"github.com/radialine/radialine/internal/encode"
	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/forecast"
)

type forecastOptions struct {
	Model   string   `json:"model"`
	Horizon *int     `json:"horizon"`
	Level   *float64 `json:"level"`
	Series  []string `json:"series"`
	Input   tableOptions
}

// forecastResponse holds either one Path, or one for each key of a multi-series model.
type forecastResponse struct {
	Model   string  `json:"model"`
	Version int     `json:"version"`
	Level   float64 `json:"level"`
	*forecast.Path
	Series   map[string]forecast.Path `json:"series,omitempty"`
	Warnings []string                 `json:"warnings,omitempty"`
}

func (s *Server) forecast(w *responseWriter, r *request, options *forecastOptions) error {
	query, err := options.toRequest()
	if err != nil {
		return err
	}
	entry, err := s.findModel(r, options.Model)
	if err != nil {
		return err
	}
	if _, err := entry.Model.Forecaster(); err != nil {
		return err
	}
	if r.upload.source.HasTable() || options.Input.Dataset != "" {
		query.History, err = s.readFields(r, &options.Input, entry.Model.Fields())
		if err != nil {
			return err
		}
	} else if r.upload.isBlankFile {
		return fault.New(fault.Unprocessable, "the history file is empty; send rows, or send no file to forecast from the end of the training series")
	}
	query.MaxHorizon = s.Limits.MaxHorizon
	query.Reserve = r.memory.grow
	result, err := s.Predictor.Forecast(r.Context(), entry, query)
	if err != nil {
		return err
	}
	if r.prefersCSV() {
		w.setCSVHeaders(entry, result.Warnings)
		w.sendStream(csvType, func(out encode.Writer) { writeForecastCSV(out, result) })
		return nil
	}
	response := forecastResponse{Model: entry.Name, Version: entry.Version, Level: query.Level, Warnings: result.Warnings}
	if len(result.KeyColumns) > 0 {
		response.Series = map[string]forecast.Path{}
		for _, path := range result.Paths {
			response.Series[path.Key] = path
		}
	} else {
		response.Path = &result.Paths[0]
	}
	return w.sendJSON(http.StatusOK, response)
}

// toRequest validates the options.
func (o *forecastOptions) toRequest() (query forecast.Request, err error) {
	query = forecast.Request{Series: o.Series, Level: forecast.DefaultLevel}
	if o.Horizon != nil {
		if *o.Horizon < 1 {
			return query, fault.New(fault.Invalid, "horizon must be 1 or more, not %d", *o.Horizon)
		}
		query.Horizon = *o.Horizon
	}
	if o.Level != nil {
		query.Level, err = normalizeLevel(*o.Level)
	}
	return query, err
}

// normalizeLevel returns an interval's coverage as a fraction. A level of 50 or more is a percentage.
func normalizeLevel(level float64) (float64, error) {
	fraction := level
	if level >= 50 {
		fraction /= 100
	}
	if fraction <= 0 || fraction >= 1 {
		return 0, fault.New(fault.Invalid, "level is the interval's coverage, between 0 and 1, such as 0.9; not %g", level)
	}
	return fraction, nil
}

// writeForecastCSV starts each row with the column series or, for several key columns, with those.
func writeForecastCSV(w encode.Writer, result *forecast.Response) {
	keyHeader := result.KeyColumns
	if len(keyHeader) == 1 {
		keyHeader = []string{"series"}
	}
	w.WriteCSVHeader(slices.Concat(keyHeader, []string{"time", "prediction", "lower", "upper"}))
	for _, path := range result.Paths {
		for step, time := range path.Times {
			for _, name := range result.KeyColumns {
				w.WriteCSVText(cmp.Or(path.Keys[name], path.Key))
				w.WriteRaw(",")
			}
			switch time := time.(type) {
			case float64:
				w.WriteFloat(time)
			case int64:
				w.WriteRaw(strconv.FormatInt(time, 10))
			case string:
				w.WriteCSVText(time)
			}
			w.AppendCSVFloats(path.Predictions[step], path.Lower[step], path.Upper[step])
			w.WriteRaw("\n")
		}
	}
}
