// Package console holds the web console: static files that call the public API from the browser.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/radialine/radialine"
	"github.com/radialine/radialine/internal/fault"
)

// contentSecurityPolicy allows only same-origin resources, and no inline code. Trusted Types disable
// innerHTML and the other injection sinks, so user text cannot become markup.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

//go:embed index.html assets
var files embed.FS

// Serve responds with the page at /, or with a file under /assets/. Browsers cache the files and revalidate
// them by ETag.
func Serve(w http.ResponseWriter, r *http.Request) error {
	source, name := files, strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	} else if example, ok := strings.CutPrefix(name, "assets/examples/"); ok {
		source, name = radialine.Examples, "examples/"+example
	}
	content, err := fs.ReadFile(source, name)
	if err != nil {
		return fault.New(fault.NotFound, "the console has no file %.80q", r.URL.Path)
	}
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return nil
}
