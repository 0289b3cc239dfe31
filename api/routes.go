package api

import (
	"net/http"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// route is an entry in the route table.
type route struct {
	// pattern is the method and the path template.
	pattern string
	// scopes is the set of scopes of which a key needs one. An admin key is always accepted.
	scopes  scopes
	handler handler
	// writeError defaults to writeProblem.
	writeError func(w *responseWriter, r *request, status int, err error)
	// logAtDebug logs successful requests at the debug level, as for every GET.
	logAtDebug bool
}

// listRoutes returns the route table.
func (s *Server) listRoutes() []route {
	routes := []route{
		{pattern: "GET /healthz", scopes: public, handler: withAnyQuery(s.getHealth)},
		{pattern: "GET /readyz", scopes: public, handler: withAnyQuery(s.getReadiness)},
		{pattern: "GET /metrics", scopes: scopeMonitor, handler: adaptHandler(promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{}))},
	}
	if s.WorkerOnly {
		return routes
	}
	bodyLimit := sizeLimit{s.Limits.MaxBodyBytes, "--max-body"}
	predictLimit := sizeLimit{s.Limits.MaxPredictBodyBytes, "--max-predict-body"}
	docs := newDocsHandler()
	routes = append(routes, s.listInferenceRoutes(predictLimit)...)
	return append(routes, []route{
		{pattern: "POST /train", scopes: scopeTrain, handler: withBody(s, bodyLimit, s.train)},
		{pattern: "POST /predict", scopes: scopePredict, handler: withBody(s, predictLimit, s.predict), logAtDebug: true},
		{pattern: "POST /forecast", scopes: scopePredict, handler: withBody(s, predictLimit, s.forecast), logAtDebug: true},
		{pattern: "POST /evaluate", scopes: scopeTrain, handler: withBody(s, bodyLimit, s.evaluate)},
		{pattern: "GET /algorithms", scopes: anyKey, handler: withoutOptions(listAlgorithms)},

		{pattern: "GET /jobs", scopes: scopeTrain | scopeMonitor, handler: withQuery(s.listJobs)},
		{pattern: "GET /jobs/{id}", scopes: scopeTrain | scopeMonitor, handler: withQuery(s.getJob)},
		{pattern: "DELETE /jobs/{id}", scopes: scopeAdmin, handler: withoutOptions(s.deleteJob)},
		{pattern: "GET /jobs/{id}/epochs", scopes: scopeTrain | scopeMonitor, handler: withQuery(s.listEpochs)},
		{pattern: "GET /jobs/{id}/options", scopes: scopeTrain, handler: withoutOptions(s.getJobOptions)},
		{pattern: "GET /jobs/{id}/trace", scopes: scopeTrain, handler: withoutOptions(s.getTrace)},
		{pattern: "POST /jobs/{id}/cancel", scopes: scopeTrain, handler: withoutOptions(s.cancelJob)},

		{pattern: "GET /models", scopes: anyKey, handler: withQuery(s.listModels)},
		{pattern: "GET /models/{ref}", scopes: anyKey, handler: withoutOptions(s.getModel)},
		{pattern: "GET /models/{ref}/weights", scopes: scopeTrain, handler: s.withModel(getWeights)},
		{pattern: "GET /models/{ref}/drift", scopes: scopeTrain | scopeMonitor, handler: s.withModel(s.getDrift)},
		{pattern: "GET /models/{ref}/onnx", scopes: scopeTrain, handler: s.withModel(s.exportONNX)},
		{pattern: "GET /models/{ref}/export", scopes: scopeTrain, handler: withoutOptions(s.exportModel)},
		{pattern: "POST /models/{name}/import", scopes: scopeAdmin, handler: withQuery(s.importModel)},
		{pattern: "DELETE /models/{ref}", scopes: scopeAdmin, handler: withoutOptions(s.deleteModel)},
		{pattern: "PUT /models/{name}/aliases/{alias}", scopes: scopeAdmin, handler: withBody(s, predictLimit, s.setAlias)},
		{pattern: "DELETE /models/{name}/aliases/{alias}", scopes: scopeAdmin, handler: withoutOptions(s.deleteAlias)},

		{pattern: "GET /models/{name}/settings", scopes: anyKey, handler: withoutOptions(s.getSettings)},
		{pattern: "PATCH /models/{name}/settings", scopes: scopeAdmin, handler: withoutOptions(s.patchSettings)},
		{pattern: "POST /feedback", scopes: scopeFeedback | scopeTrain, handler: withBody(s, predictLimit, s.submitFeedback), logAtDebug: true},
		{pattern: "GET /models/{name}/performance", scopes: scopeTrain | scopeMonitor, handler: withQuery(s.getPerformance)},
		{pattern: "POST /models/{name}/feedback/dataset", scopes: scopeTrain, handler: withBody(s, predictLimit, s.createFeedbackDataset)},

		{pattern: "POST /datasets", scopes: scopeTrain, handler: withBody(s, bodyLimit, s.createDataset)},
		{pattern: "GET /datasets", scopes: scopeTrain, handler: withQuery(s.listDatasets)},
		{pattern: "GET /datasets/{id}", scopes: scopeTrain, handler: withoutOptions(s.getDataset)},
		{pattern: "DELETE /datasets/{id}", scopes: scopeTrain, handler: withoutOptions(s.deleteDataset)},

		{pattern: "GET /", scopes: public, handler: withAnyQuery(getConsole)},
		{pattern: "GET /assets/*", scopes: public, handler: withAnyQuery(getConsole)},
		{pattern: "GET /access", scopes: public, handler: withoutOptions(s.getAccess)},
		{pattern: "GET /openapi.yaml", scopes: public, handler: withAnyQuery(getSpec)},
		{pattern: "GET /docs", scopes: public, handler: docs},
		{pattern: "GET /docs/*", scopes: public, handler: docs},
	}...)
}

func (s *Server) newRouter() http.Handler {
	mux := chi.NewRouter()
	var paths []string
	var predict http.HandlerFunc
	for _, route := range s.listRoutes() {
		method, path, _ := strings.Cut(route.pattern, " ")
		handle := s.newRouteHandler(route)
		mux.Method(method, path, handle)
		if method == http.MethodGet {
			mux.Method(http.MethodHead, path, handle)
		}
		if route.pattern == "POST /predict" {
			predict = handle
		}
		paths = append(paths, path)
	}
	unmatched := s.newRouteHandler(route{pattern: "unmatched", scopes: public, writeError: writeErrorByPath, handler: withAnyQuery(func(w *responseWriter, r *request) error {
		return s.newUnmatchedError(w, r, mux, paths)
	})})
	mux.NotFound(unmatched)
	mux.MethodNotAllowed(unmatched)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Bypass the router, whose copy of the request costs 3% of a one-row prediction.
		if predict != nil && r.URL.Path == "/predict" && r.Method == http.MethodPost {
			predict(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
}
