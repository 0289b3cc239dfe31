package api

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/option"
)

// newUnknownOptionError rejects an option that the route does not accept, with a hint for common mistakes.
func newUnknownOptionError(unknown option.Raw, options []string) error {
	name := unknown.Name
	if len(options) == 0 {
		return fault.New(fault.Invalid, "unknown option %.80q; this route takes none", name)
	}
	known := slices.Clone(options)
	if slices.Contains(options, "dataset") {
		known = append(known, "instances")
	}
	isTraining := slices.Contains(options, "params")
	usesModel := slices.Contains(options, "dataset") && slices.Contains(options, "model")
	selectsVersion := name == "version" || name == "alias"
	switch {
	case isTraining && selectsVersion:
		return fault.New(fault.Invalid, `unknown option %q; versions are numbered automatically, "promote" moves the alias live, `+
			"and PUT /models/{name}/aliases/{alias} sets any other", name)
	case slices.Contains(options, "columns") && bytes.IndexAny(unknown.JSON, "[{") == 0:
		return fault.New(fault.Invalid, `%v If it holds the table, send that as a list of rows, alone or under "instances" (in pandas, orient="records")`,
			option.NewUnknownError(name, known))
	case isTraining:
		return option.NewUnknownError(name, append(known, listParamOptions()...))
	case usesModel && selectsVersion:
		return fault.New(fault.Invalid, `unknown option %q; give it in "model", as in iris@3 or iris@staging`, name)
	case usesModel:
		return fault.New(fault.Invalid, `%v A row's columns go inside "instances"`, option.NewUnknownError(name, known))
	}
	return option.NewUnknownError(name, known)
}

// listParamOptions returns the params of every algorithm as option names.
func listParamOptions() (names []string) {
	for _, algorithm := range models.Algorithms() {
		for _, param := range algorithm.Params {
			names = append(names, "params."+param.Name)
		}
	}
	return names
}

// newUnmatchedError distinguishes an unsupported method from an unknown path.
func (s *Server) newUnmatchedError(w *responseWriter, r *request, mux *chi.Mux, paths []string) error {
	path := r.URL.EscapedPath()
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete} {
		if mux.Match(chi.NewRouteContext(), method, path) {
			allowed = append(allowed, method)
		}
	}
	switch allow := strings.Join(allowed, ", "); {
	case allow != "":
		w.Header().Set("Allow", allow)
		return errors.Join(errMethodNotAllowed, fault.New(fault.Invalid, "%.80s takes %s, not %.20s", path, allow, r.Method))
	case s.WorkerOnly:
		return fault.New(fault.NotFound, "this replica has --role=train and serves only probes and metrics; use one with the role serve or all")
	}
	if i := findIntendedPath(path, paths); i >= 0 {
		return fault.New(fault.NotFound, "there is no route %.80q; did you mean %q? /docs lists them all", path, paths[i])
	}
	return fault.New(fault.NotFound, "there is no route %.80q; /docs lists them all", path)
}

// findIntendedPath returns the index of the first route path whose last segment is a prefix of path's, as
// /predict is for /v1/models/iris:predict. Otherwise it returns that of a similar spelling, or -1.
func findIntendedPath(path string, paths []string) int {
	getLastSegment := func(path string) string { return path[strings.LastIndexAny(path, "/:")+1:] }
	i := slices.IndexFunc(paths, func(other string) bool {
		return getLastSegment(other) != "" && strings.HasPrefix(getLastSegment(path), getLastSegment(other))
	})
	if i < 0 {
		return fault.FindSimilar(path, paths)
	}
	return i
}
