//go:build browser

package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

// A reverseProxy gives the browser one address while a test delays requests or replaces the server.
type reverseProxy struct {
	url     string
	backend atomic.Pointer[servertest.Server]
	delay   atomic.Pointer[requestDelay]
}

// A requestDelay blocks the requests whose method and URI start with prefix, until released is closed.
type requestDelay struct {
	prefix   string
	released chan struct{}
}

func startProxy(t *testing.T, backend *servertest.Server) *reverseProxy {
	p := &reverseProxy{}
	p.backend.Store(backend)
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *reverseProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if delay := p.delay.Load(); delay != nil && strings.HasPrefix(r.Method+" "+r.RequestURI, delay.prefix) {
		<-delay.released
	}
	target := &url.URL{Scheme: "http", Host: strings.TrimPrefix(p.backend.Load().URL, "http://")}
	httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
}

// delayRequests blocks the requests that start with prefix, such as "PUT /models", until release is called.
func (p *reverseProxy) delayRequests(t *testing.T, prefix string) (release func()) {
	delay := &requestDelay{prefix, make(chan struct{})}
	p.delay.Store(delay)
	release = sync.OnceFunc(func() { close(delay.released) })
	t.Cleanup(release)
	return release
}
