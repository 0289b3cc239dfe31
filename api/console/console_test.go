package console_test

import (
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

func TestAssetsArePublicAndHaveSecurityPolicy(t *testing.T) {
	s := servertest.New(t, "--api-keys=admin:k")
	for path, contentType := range map[string]string{"/": "text/html", "/assets/main.js": "javascript", "/assets/styles/base.css": "text/css"} {
		header := s.Get(path).RequireStatus(200).Header
		if !strings.Contains(header.Get("Content-Type"), contentType) {
			t.Errorf("%s has the type %q", path, header.Get("Content-Type"))
		}
		if contentSecurityPolicy := header.Get("Content-Security-Policy"); !strings.HasPrefix(contentSecurityPolicy, "default-src 'none'") || strings.Contains(contentSecurityPolicy, "unsafe") {
			t.Errorf("%s has the policy %q", path, contentSecurityPolicy)
		}
	}
	s.With("If-None-Match", s.Get("/assets/main.js").Header.Get("ETag")).Get("/assets/main.js").RequireStatus(304)
	if string(s.Get("/assets/examples/xor.csv").RequireStatus(200).Body) != servertest.ReadFile(t, "examples/xor.csv") {
		t.Error("the example differs from its file")
	}
	for _, path := range []string{"/assets/", "/assets/ui", "/assets/absent.js", "/assets/examples/README.md"} {
		s.Get(path).AssertProblem(404)
	}
}
