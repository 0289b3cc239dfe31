package api

import (
	"cmp"
	"net/http"

	"github.com/radialine/radialine/internal/option"
	"github.com/radialine/radialine/internal/serving"
)

// handlerFunc sends a response, or returns an error for the route to report.
type handlerFunc func(w *responseWriter, r *request) error

// modelHandlerFunc is a handlerFunc for a route whose path names a model.
type modelHandlerFunc func(w *responseWriter, r *request, entry *serving.Entry) error

type handler struct {
	handle handlerFunc
	// optionNames lists the accepted options, which openapi.yaml must document.
	optionNames []string
}

// withQuery decodes the query into the options T.
func withQuery[T any](handle func(*responseWriter, *request, *T) error) handler {
	decoder := option.NewDecoder[T](newUnknownOptionError)
	return handler{optionNames: decoder.Names, handle: func(w *responseWriter, r *request) error {
		rawOptions, err := option.ParseQuery(r.URL.RawQuery)
		if err != nil {
			return err
		}
		options, err := decoder.Decode(rawOptions)
		if err != nil {
			return err
		}
		return handle(w, r, options)
	}}
}

// withBody sets request.upload, and decodes the options T from the query and the body together.
func withBody[T any](s *Server, limit sizeLimit, handle func(*responseWriter, *request, *T) error) handler {
	decoder := option.NewDecoder[T](newUnknownOptionError)
	return handler{optionNames: decoder.Names, handle: func(w *responseWriter, r *request) error {
		if err := s.openUpload(r, limit, decoder.Names); err != nil {
			return err
		}
		options, err := decoder.Decode(r.upload.rawOptions)
		if err != nil {
			return err
		}
		return r.upload.addCurlHint(handle(w, r, options))
	}}
}

// withoutOptions rejects any query, so that DELETE /models/iris?version=2 cannot delete every version.
func withoutOptions(handle handlerFunc) handler {
	return withQuery(func(w *responseWriter, r *request, _ *struct{}) error { return handle(w, r) })
}

// withAnyQuery ignores the query. Browsers and tools add their own to pages and probes.
func withAnyQuery(handle handlerFunc) handler { return handler{handle: handle} }

// withModel loads the model that the path names, as {ref}, {name} or {name}/versions/{version}.
func (s *Server) withModel(handle modelHandlerFunc) handler {
	return withoutOptions(func(w *responseWriter, r *request) error {
		entry, err := s.Cache.Get(r.Context(), getPathReference(r))
		if err != nil {
			return err
		}
		return handle(w, r, entry)
	})
}

func getPathReference(r *request) string {
	ref := cmp.Or(r.getPathValue("ref"), r.getPathValue("name"))
	if version := r.getPathValue("version"); version != "" {
		ref += "@" + version
	}
	return ref
}

// adaptHandler converts a standard handler, which reports its own errors.
func adaptHandler(standard http.Handler) handler {
	return withAnyQuery(func(w *responseWriter, r *request) error {
		standard.ServeHTTP(w, r.Request)
		return nil
	})
}
