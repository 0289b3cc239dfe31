// Package servertest starts the real server for tests, in this process or as a child, and
// validates every request and response against openapi.yaml.
package servertest

import (
	"context"
	"net/http"
	"testing"

	"github.com/radialine/radialine/cmd/server/app"
	"github.com/radialine/radialine/internal/store/storetest"
)

// Server is a running server and a client for it. Its methods fail the test when a request cannot
// be made, or when it or its response does not conform to openapi.yaml.
type Server struct {
	// URL is the server's base, such as http://127.0.0.1:41234.
	URL string

	t      testing.TB
	log    *serverLog
	header http.Header
	client *http.Client
	stop   func()
}

// New starts a server in this process, on a fresh SQLite database, until the test ends.
func New(t testing.TB, flags ...string) *Server {
	t.Helper()
	return Start(t, storetest.MigratedSQLite(t), flags...)
}

// RunOnEachDatabase runs test against a fresh server on each kind of database.
func RunOnEachDatabase(t *testing.T, test func(t *testing.T, s *Server), flags ...string) {
	t.Helper()
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) { test(t, Start(t, database, flags...)) })
}

// Start starts a server in this process, on a free port and the given database, until the test ends.
func Start(t testing.TB, database string, flags ...string) *Server {
	t.Helper()
	parsed, _, err := app.Parse(buildArguments(database, flags), "test")
	if err != nil {
		t.Fatal(err)
	}
	s := newServer(t)
	ctx, cancel := context.WithCancel(context.Background())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		if err := app.Run(ctx, parsed, "test", parsed.Logger(s.log)); err != nil {
			t.Errorf("the server failed: %v", err)
		}
	}()
	s.stop = func() {
		cancel()
		<-exited
	}
	s.waitForStart(exited)
	return s
}

// buildArguments puts the test's flags last, so that they override the defaults.
func buildArguments(database string, flags []string) []string {
	return append([]string{"--addr=127.0.0.1:0", "--database=" + database, "--drain-timeout=1s"}, flags...)
}

func newServer(t testing.TB) *Server {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	return &Server{t: t, log: newServerLog(), header: http.Header{}, client: &http.Client{Transport: transport}}
}

func (s *Server) waitForStart(exited <-chan struct{}) {
	s.t.Helper()
	s.t.Cleanup(func() {
		s.Stop()
		if s.t.Failed() {
			s.t.Logf("the log of %s ends:\n%s", s.URL, s.log.tail())
		}
	})
	select {
	case s.URL = <-s.log.listening:
	case <-exited:
		s.t.Fatal("the server stopped before it listened")
	}
}

// Stop ends the server, as the end of the test would, and waits for it. A server in this process
// drains; a child is killed.
func (s *Server) Stop() {
	s.client.CloseIdleConnections()
	s.stop()
}

// Log returns everything that the server has logged.
func (s *Server) Log() string { return s.log.String() }

// With returns a client of the same server that also sends the given header.
func (s *Server) With(name, value string) *Server {
	other := *s
	other.header = s.header.Clone()
	other.header.Set(name, value)
	return &other
}

// WithKey returns a client of the same server that sends an API key.
func (s *Server) WithKey(key string) *Server { return s.With("Authorization", "Bearer "+key) }

// In returns a client of the same server that reports to t, such as a subtest.
func (s *Server) In(t testing.TB) *Server {
	other := *s
	other.t = t
	return &other
}
