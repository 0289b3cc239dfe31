// Package api is Radialine's HTTP interface: routes, authorization, response types and the mapping
// from errors to statuses. openapi.yaml is its reference.
package api

import (
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/radialine/radialine/internal/feedback"
	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/memory"
	"github.com/radialine/radialine/internal/metrics"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/table"
)

const (
	productName = "radialine"
	// maxHeaderBytes bounds a request's line and headers, and so the options in its query.
	maxHeaderBytes = 1 << 20
	// idleTimeout exceeds the 90 s for which Go's client and most proxies keep an idle connection.
	idleTimeout = 2 * time.Minute
)

// Server serves the API's routes. Its fields must not change once HTTPServer has been called.
type Server struct {
	Store     *store.Store
	Cache     *serving.Cache
	Predictor *serving.Predictor
	Feedback  *feedback.Service
	Queue     *jobs.Queue
	Budget    *memory.Budget
	Metrics   *metrics.Metrics
	Log       *slog.Logger
	Limits    Limits
	Version   string

	// Keys are the accepted API keys. With none, every request is authorized unless it is cross-origin.
	Keys Keys
	// Anonymous is set if a server without keys may listen on a non-loopback address.
	Anonymous bool
	// AllowedHosts lists additional host names that a server without keys accepts; "*" matches any.
	AllowedHosts []string
	// WorkerOnly disables all routes except the probes and the metrics.
	WorkerOnly bool

	draining atomic.Bool
}

// Limits bounds one request. The tags declare each field as a server flag.
type Limits struct {
	MaxBodyBytes        int64         `name:"max-body" type:"size" default:"1GiB" help:"Maximum size of a request body."`
	MaxPredictBodyBytes int64         `name:"max-predict-body" type:"size" default:"128MiB" help:"Maximum size of a prediction request's body."`
	MaxWait             time.Duration `default:"10m" help:"Maximum value of the option wait."`
	HeaderTimeout       time.Duration `default:"10s" help:"Timeout for reading a request's headers."`
	StallTimeout        time.Duration `default:"60s" help:"Timeout for a request body or a response that makes no progress."`
	Table               table.Limits  `embed:""`
	// MaxHorizon is a copy of learn.Limits.MaxHorizon.
	MaxHorizon int `kong:"-"`
}

// HTTPServer returns an http.Server for the API, with the timeouts that the handlers rely on. It must serve
// the result of LimitListener.
func (s *Server) HTTPServer() *http.Server {
	return &http.Server{
		Handler:           s.newRouter(),
		ReadHeaderTimeout: s.Limits.HeaderTimeout,
		ReadTimeout:       s.Limits.StallTimeout, // requestBody extends it for as long as bytes arrive.
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ConnState:         trackConnection,
		ConnContext:       attachConnection,
		ErrorLog:          slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn),
	}
}

// Drain makes /readyz fail, so that load balancers send no more requests. Other routes keep working.
func (s *Server) Drain() { s.draining.Store(true) }
