package api

import (
	"net/http"
	"net/url"
	"sync"

	"github.com/radialine/radialine/internal/memory"
)

// request is an HTTP request with its bounded body and its memory reservation.
type request struct {
	*http.Request
	body   requestBody
	memory requestMemory
	// upload is set by withBody.
	upload upload
}

// wrapRequest returns the response writer and the request that handlers use, in one allocation.
func (s *Server) wrapRequest(w http.ResponseWriter, r *http.Request) (*responseWriter, *request) {
	pair := &struct {
		w responseWriter
		r request
	}{}
	pair.w = responseWriter{ResponseWriter: w, stallTimeout: s.Limits.StallTimeout}
	pair.r.Request = r
	pair.r.body = requestBody{source: r.Body, contentLength: r.ContentLength, w: &pair.w}
	pair.w.guard = slowClientGuard{memory: &pair.r.memory, minRate: minResponseRate}
	pair.r.body.guard = slowClientGuard{memory: &pair.r.memory, minRate: minUploadRate}
	pair.r.memory.budget = s.Budget
	return &pair.w, &pair.r
}

// getPathValue returns a variable of the route's pattern. The router leaves it escaped if the path
// uses a non-canonical escape, as in iris%403.
func (r *request) getPathValue(name string) string {
	value := r.PathValue(name)
	if unescaped, err := url.PathUnescape(value); err == nil && r.URL.RawPath != "" {
		return unescaped
	}
	return value
}

// maxUnreservedBytes is the memory that a request may use outside the budget. A small prediction
// therefore takes no shared lock, and succeeds even while jobs hold the whole budget.
const maxUnreservedBytes = 256 << 10

// requestMemory tracks the memory of one request, until its handler returns.
type requestMemory struct {
	budget *memory.Budget

	mu              sync.Mutex // A table is parsed on several goroutines.
	unreservedBytes int64
	reservation     *memory.Reservation
}

// grow has the contract of memory.Reservation.Grow.
func (m *requestMemory) grow(bytes int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	bytes += m.unreservedBytes
	if m.reservation == nil && bytes <= maxUnreservedBytes {
		m.unreservedBytes = bytes
		return nil
	}
	m.unreservedBytes = 0
	return m.ensureReservation().Grow(bytes)
}

// ensureReservation returns the request's reservation, and opens it on first use. While a table is
// being parsed, only grow may call it.
func (m *requestMemory) ensureReservation() *memory.Reservation {
	if m.reservation == nil {
		m.reservation = m.budget.Open()
	}
	return m.reservation
}

// getReservation returns nil while the request's memory is unreserved.
func (m *requestMemory) getReservation() *memory.Reservation {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.reservation
}

func (m *requestMemory) release() {
	if m.reservation != nil {
		m.reservation.Release()
	}
}
