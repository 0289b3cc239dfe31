package api

import (
	"io/fs"
	"net/http"

	"github.com/swaggest/swgui/v5/static"
	"github.com/swaggest/swgui/v5emb"

	"github.com/radialine/radialine"
	"github.com/radialine/radialine/api/console"
	"github.com/radialine/radialine/internal/fault"
)

func getSpec(w *responseWriter, _ *request) error {
	w.sendBytes(http.StatusOK, "application/yaml", []byte(radialine.OpenAPI))
	return nil
}

func getConsole(w *responseWriter, r *request) error { return console.Serve(w, r.Request) }

// newDocsHandler serves Swagger UI from the binary.
func newDocsHandler() handler {
	page := v5emb.New("Radialine", "/openapi.yaml", "/docs/")
	return withAnyQuery(func(w *responseWriter, r *request) error {
		if asset := r.getPathValue("*"); asset != "" && !isDocsAsset(asset) {
			return fault.New(fault.NotFound, "the page at /docs has no file %.80q", asset)
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self' 'unsafe-inline' data: blob:; frame-ancestors 'none'")
		page.ServeHTTP(w, r.Request)
		return nil
	})
}

func isDocsAsset(name string) bool {
	_, plainErr := fs.Stat(static.FS, name)
	_, gzipErr := fs.Stat(static.FS, name+".gz")
	return plainErr == nil || gzipErr == nil
}
