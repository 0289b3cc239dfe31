package metrics

import (
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const statusOK = 200

type httpMetrics struct {
	requests *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func newHTTPMetrics(factory promauto.Factory) httpMetrics {
	return httpMetrics{
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "radialine_http_requests_total", Help: "Requests completed, by route template and status.",
		}, []string{"method", "route", "code"}),
		duration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "radialine_http_request_duration_seconds", Help: "Time from a request's headers to the end of its response.",
			Buckets: []float64{25e-6, 50e-6, 100e-6, 250e-6, 500e-6, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60},
		}, []string{"method", "route"}),
	}
}

// Route counts the requests of one route.
type Route struct {
	byCode   *prometheus.CounterVec
	ok       prometheus.Counter
	duration prometheus.Observer
}

// RegisterRoute returns the metrics for a pattern such as "GET /jobs/{id}". Without a method, the label is "any".
// The statuses that dashboards and alerts use start at zero, so that rate() sees the first request.
func (m *Metrics) RegisterRoute(pattern string) *Route {
	method, template, found := strings.Cut(pattern, " ")
	if !found {
		method, template = "any", pattern
	}
	byCode := m.http.requests.MustCurryWith(prometheus.Labels{"method": method, "route": template})
	for _, code := range []string{"400", "429", "500", "503"} {
		byCode.WithLabelValues(code)
	}
	return &Route{byCode: byCode, ok: byCode.WithLabelValues(strconv.Itoa(statusOK)), duration: m.http.duration.WithLabelValues(method, template)}
}

// Observe counts a request. For status 200, or 0, which means the same, it takes no lock and does
// not allocate.
func (r *Route) Observe(status int, elapsed time.Duration) {
	if status == statusOK || status == 0 {
		r.ok.Inc()
	} else {
		r.byCode.WithLabelValues(strconv.Itoa(status)).Inc()
	}
	r.duration.Observe(elapsed.Seconds())
}
