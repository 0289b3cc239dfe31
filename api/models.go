package api

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
)

type modelListItem struct {
	Name      string          `json:"name"`
	Version   int             `json:"version"`
	Aliases   map[string]int  `json:"aliases"`
	Algorithm string          `json:"algorithm"`
	Task      string          `json:"task"`
	Metrics   json.RawMessage `json:"metrics,omitempty"`
	CreatedAt store.Time      `json:"created_at"`
}

type modelResponse struct {
	Name      string         `json:"name"`
	Version   int            `json:"version"`
	Versions  []int          `json:"versions"`
	Aliases   map[string]int `json:"aliases"`
	Job       string         `json:"job"`
	CreatedAt store.Time     `json:"created_at"`
	*models.Report
}

func (s *Server) listModels(w *responseWriter, r *request, options *pageOptions) error {
	summaries, nextCursor, err := s.Store.ListModels(r.Context(), options.toPage(r))
	if err != nil {
		return err
	}
	return sendPage(w, "models", summaries, nextCursor, func(m *store.ModelSummary) modelListItem {
		return modelListItem{Name: m.Name, Version: m.Version, Aliases: m.Aliases, Algorithm: m.Algorithm, Task: m.Task, Metrics: m.Metrics, CreatedAt: m.CreatedAt}
	})
}

func (s *Server) getModel(w *responseWriter, r *request) error {
	model, err := s.Store.GetModel(r.Context(), r.getPathValue("ref"))
	if err != nil {
		return err
	}
	response := modelResponse{Name: model.Name, Version: model.Version, Versions: model.Versions, Aliases: model.Aliases, Job: model.Job, CreatedAt: model.CreatedAt}
	decoder := json.NewDecoder(bytes.NewReader(model.Report))
	decoder.UseNumber() // Untyped integers, such as nanosecond times, may exceed float64's precision.
	if err := decoder.Decode(&response.Report); err != nil {
		return err
	}
	if !s.hasScope(r, scopeTrain) {
		response.Report = restrictReport(response.Report)
	}
	return w.sendJSON(http.StatusOK, response)
}

func getWeights(w *responseWriter, r *request, entry *serving.Entry) error {
	if err := r.memory.grow(entry.Model.Bytes()); err != nil {
		return err
	}
	response := map[string]any{"model": entry.Name, "version": entry.Version}
	maps.Copy(response, entry.Model.Weights())
	return w.streamJSON(response)
}

func (s *Server) deleteModel(w *responseWriter, r *request) error {
	return w.sendNoContent(s.Cache.DeleteModel(r.Context(), r.getPathValue("ref")))
}

type aliasOptions struct {
	Version int32 `json:"version"`
}

type aliasResponse struct {
	Model   string `json:"model"`
	Alias   string `json:"alias"`
	Version int    `json:"version"`
}

func (s *Server) setAlias(w *responseWriter, r *request, options *aliasOptions) error {
	if options.Version < 1 || r.upload.source.HasTable() {
		return fault.New(fault.Invalid, `the body must name a version, from 1, as in {"version": 2}`)
	}
	response := aliasResponse{Model: r.getPathValue("name"), Alias: r.getPathValue("alias"), Version: int(options.Version)}
	if err := s.Cache.SetAlias(r.Context(), response.Model, response.Alias, response.Version); err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, response)
}

func (s *Server) deleteAlias(w *responseWriter, r *request) error {
	return w.sendNoContent(s.Cache.DeleteAlias(r.Context(), r.getPathValue("name"), r.getPathValue("alias")))
}
