package api

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/inference"
	"github.com/radialine/radialine/internal/serving"
)

// jsonLengthHeader gives the length of the JSON that precedes the binary tensors, after decompression.
const jsonLengthHeader = "Inference-Header-Content-Length"

// listInferenceRoutes returns the routes of the Open Inference Protocol, version 2.
func (s *Server) listInferenceRoutes(limit sizeLimit) []route {
	routes := []route{
		{pattern: "GET /v2", scopes: anyKey, handler: withAnyQuery(s.getServerMetadata)},
		{pattern: "GET /v2/", scopes: anyKey, handler: withAnyQuery(s.getServerMetadata)}, // as in the protocol's OpenAPI file
		{pattern: "GET /v2/health/live", scopes: public, handler: withAnyQuery(getServerLiveness)},
		{pattern: "GET /v2/health/ready", scopes: public, handler: withAnyQuery(s.getServerReadiness)},
	}
	infer := func(w *responseWriter, r *request, entry *serving.Entry) error { return s.infer(w, r, entry, limit) }
	for _, path := range []string{"/v2/models/{name}", "/v2/models/{name}/versions/{version}"} {
		routes = append(routes,
			route{pattern: "GET " + path, scopes: anyKey, handler: s.withTabularModel(s.getModelMetadata)},
			route{pattern: "GET " + path + "/ready", scopes: anyKey, handler: s.withTabularModel(getModelReadiness)},
			route{pattern: "POST " + path + "/infer", scopes: scopePredict, handler: s.withTabularModel(infer), logAtDebug: true},
		)
	}
	for i := range routes {
		routes[i].writeError = writeInferenceError
	}
	return routes
}

// writeInferenceError writes the protocol's error format. Its clients require exactly application/json.
func writeInferenceError(w *responseWriter, _ *request, status int, err error) {
	_ = w.sendJSON(status, map[string]string{"error": fault.Message(err)}) // Strings always encode.
}

// writeErrorByPath selects the error format for a request that matched no route.
func writeErrorByPath(w *responseWriter, r *request, status int, err error) {
	if strings.HasPrefix(r.URL.Path+"/", "/v2/") {
		writeInferenceError(w, r, status, err)
	} else {
		writeProblem(w, r, status, err)
	}
}

// withTabularModel is withModel, but rejects a forecast model, which the protocol cannot represent.
func (s *Server) withTabularModel(handle modelHandlerFunc) handler {
	return s.withModel(func(w *responseWriter, r *request, entry *serving.Entry) error {
		if _, err := entry.Model.Tabular(); err != nil {
			return err
		}
		return handle(w, r, entry)
	})
}

func (s *Server) getServerMetadata(w *responseWriter, _ *request) error {
	return w.sendJSON(http.StatusOK, map[string]any{"name": productName, "version": s.Version, "extensions": []string{"binary_tensor_data"}})
}

func getServerLiveness(w *responseWriter, _ *request) error {
	return w.sendJSON(http.StatusOK, map[string]bool{"live": true})
}

// getServerReadiness sends both fields: the specification names one, and KServe's client reads the other.
func (s *Server) getServerReadiness(w *responseWriter, _ *request) error {
	if err := s.checkReady(); err != nil {
		return err
	}
	return w.sendJSON(http.StatusOK, map[string]bool{"ready": true, "live": true})
}

func getModelReadiness(w *responseWriter, _ *request, entry *serving.Entry) error {
	return w.sendJSON(http.StatusOK, map[string]any{"name": entry.Name, "ready": true})
}

func (s *Server) getModelMetadata(w *responseWriter, r *request, entry *serving.Entry) error {
	model, err := entry.Model.Tabular()
	if err != nil {
		return err
	}
	metadata := inference.DescribeModel(entry.Name, model)
	// The field versions is optional, so a cached model can still be described during a database outage.
	if s.Store.IsUp() {
		stored, err := s.Store.GetModel(r.Context(), entry.Name)
		if err != nil {
			return err
		}
		for _, version := range stored.Versions {
			metadata.Versions = append(metadata.Versions, strconv.Itoa(version))
		}
	}
	return w.sendJSON(http.StatusOK, metadata)
}

func (s *Server) infer(w *responseWriter, r *request, entry *serving.Entry, limit sizeLimit) error {
	model, err := entry.Model.Tabular()
	if err != nil {
		return err
	}
	tensors, err := s.readInferenceRequest(r, limit)
	if err != nil {
		return err
	}
	defer tensors.Release()
	options, err := tensors.DecodeOptions()
	if err != nil {
		return err
	}
	if err := normalizeOptionalLevel(options.Parameters.Level); err != nil {
		return err
	}
	route := s.Feedback.FindRoute(getPathReference(r), entry)
	rows, err := tensors.ReadWithID(r.Context(), model.Fields(), entry.Model.InputColumnNames(), route.IDColumn)
	if err != nil {
		return err
	}
	outputs, err := options.SelectOutputs(model, rows.Rows)
	if err != nil {
		return err
	}
	servingOptions := newServingOptions(options.GetPredictOptions(), options.Parameters.Drift)
	servedEntry, prediction, err := s.Feedback.Predict(r.Context(), &route, rows, servingOptions, r.memory.grow)
	if err == nil && servedEntry != entry { // The canary may have other classes.
		model, _ = servedEntry.Model.Tabular()
		outputs, err = options.SelectOutputs(model, rows.Rows)
	}
	if err != nil {
		return err
	}
	response := inference.Response{
		ID: options.ID, ModelName: entry.Name, ModelVersion: servedEntry.Version,
		Labels: model.Labels(), Prediction: prediction, Outputs: outputs,
	}
	contentType := jsonType
	if response.HasBinaryOutputs() {
		contentType = binaryType
		w.Header().Set(jsonLengthHeader, strconv.Itoa(response.MeasureJSON()))
	}
	w.sendStream(contentType, response.Write)
	return nil
}

func (s *Server) readInferenceRequest(r *request, limit sizeLimit) (*inference.Request, error) {
	jsonLength := int64(-1)
	if text := r.Header.Get(jsonLengthHeader); text != "" {
		var err error
		jsonLength, err = strconv.ParseInt(text, 10, 64)
		if err != nil || jsonLength < 1 {
			return nil, fault.New(fault.Invalid, "%s must be the length of the request's JSON in bytes, not %.40q", jsonLengthHeader, text)
		}
	}
	body, size, err := s.openBody(r, limit)
	if err != nil {
		return nil, err
	}
	return inference.ReadRequest(body, size, jsonLength, s.Limits.Table, r.memory.grow)
}
