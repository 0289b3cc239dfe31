package api

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/onnx"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
)

func (s *Server) exportONNX(w *responseWriter, r *request, entry *serving.Entry) error {
	origin := onnx.Origin{Producer: productName, ProducerVersion: s.Version, Name: entry.Name, Version: entry.Version}
	file, err := entry.Model.ONNX(origin, r.memory.grow)
	if err != nil {
		return err
	}
	w.setFilename("%s-%d.onnx", entry.Name, entry.Version)
	w.sendBytes(http.StatusOK, binaryType, file)
	return nil
}

// setFilename marks the response as a download. Model names contain no characters that need escaping.
func (w *responseWriter) setFilename(format, name string, version int) {
	w.Header().Set("Content-Disposition", `attachment; filename="`+fmt.Sprintf(format, name, version)+`"`)
}

// exportModel sends a version's stored bytes, without loading the model.
func (s *Server) exportModel(w *responseWriter, r *request) error {
	ref, err := store.ParseRef(r.getPathValue("ref"))
	if err != nil {
		return err
	}
	version, err := s.Store.ResolveRef(r.Context(), ref)
	if err != nil {
		return err
	}
	w.setFilename("%s@%d.radialine", version.Name, version.Number)
	return s.sendBlob(w, r, binaryType, version.Blob)
}

type importOptions struct {
	Promote  string   `json:"promote"`
	MinScore *float64 `json:"min_score"`
}

func (s *Server) importModel(w *responseWriter, r *request, options *importOptions) error {
	idempotencyKey := r.Header.Get("Idempotency-Key")
	if err := checkIdempotencyKey(idempotencyKey); err != nil {
		return err
	}
	body, size, err := s.openBody(r, sizeLimit{s.Limits.MaxBodyBytes, "--max-body"})
	if err != nil {
		return err
	}
	payload, err := splitBody(r, body, size)
	if err != nil {
		return err
	}
	if len(payload.fields) > 0 {
		return fault.New(fault.Invalid, "the form field %.80q is not supported here; give the options of an import in the query", payload.fields[0].Name)
	}
	job, err := s.Queue.Import(r.Context(), jobs.ImportRequest{
		Model: r.getPathValue("name"), Promote: strings.ToLower(options.Promote), MinScore: options.MinScore,
		IdempotencyKey: idempotencyKey, File: payload.file, MaxColumns: s.Limits.Table.Columns, Reserve: r.memory.grow,
	})
	if err != nil {
		return err
	}
	return s.sendJob(w, r, job, 0)
}
