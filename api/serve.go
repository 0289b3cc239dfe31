package api

import (
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"
)

// newRouteHandler adds authorization, error reporting, metrics and logging to a route. It is the only
// middleware, and it resolves the route's metrics once instead of on each request.
func (s *Server) newRouteHandler(route route) http.HandlerFunc {
	if route.writeError == nil {
		route.writeError = writeProblem
	}
	routeMetrics := s.Metrics.RegisterRoute(route.pattern)
	return func(httpWriter http.ResponseWriter, httpRequest *http.Request) {
		start := time.Now()
		w, r := s.wrapRequest(httpWriter, httpRequest)
		err := s.callHandler(w, r, &route)
		wasInterrupted := err != nil && w.status != 0 || w.guard.isAborted.Load()
		if err != nil && !wasInterrupted {
			if r.body.hasUnreadBytes() {
				w.Header().Set("Connection", "close")
				_ = w.getController().EnableFullDuplex() // Otherwise the first write closes the body.
				defer r.body.drain()
				defer r.allowEviction()
			}
			status := mapErrorToStatus(err)
			setErrorHeaders(w.Header(), status)
			route.writeError(w, r, status, addRouteHint(err))
		}
		elapsed := time.Since(start)
		routeMetrics.Observe(w.status, elapsed)
		s.logRequest(r, &route, w.status, err, elapsed)
		if wasInterrupted {
			panic(http.ErrAbortHandler) // Close the connection, so that the client cannot take the partial body for a whole one.
		}
	}
}

// callHandler authorizes a request and runs its handler. A panic becomes an internal error.
func (s *Server) callHandler(w *responseWriter, r *request, route *route) (err error) {
	if len(s.Keys) == 0 {
		err = s.checkOrigin(r.Request)
	} else {
		err = s.Keys.authorize(r.Request, route.scopes)
	}
	if err != nil {
		return err
	}
	defer func() {
		r.memory.release()
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		} else if err != nil && r.body.hasFailed() {
			err = r.body.err // The read error is the cause of any parse error.
		}
	}()
	return route.handler.handle(w, r)
}

// logRequest omits the query, the headers and the text of client errors, which may contain user data.
func (s *Server) logRequest(r *request, route *route, status int, err error, elapsed time.Duration) {
	level := slog.LevelInfo
	wasInterrupted := err != nil && status < http.StatusBadRequest
	switch {
	case status == http.StatusServiceUnavailable || wasInterrupted:
		level = slog.LevelWarn
	case status >= http.StatusInternalServerError:
		level = slog.LevelError
	case err == nil && (route.logAtDebug || r.Method == http.MethodGet || r.Method == http.MethodHead):
		level = slog.LevelDebug
	}
	if !s.Log.Enabled(r.Context(), level) {
		return
	}
	attrs := []slog.Attr{
		slog.String("method", fmt.Sprintf("%.20s", r.Method)), slog.String("path", fmt.Sprintf("%.200s", r.URL.Path)),
		slog.Int("status", status), slog.Float64("seconds", elapsed.Seconds()), slog.String("client", r.RemoteAddr),
	}
	if level > slog.LevelInfo {
		attrs = append(attrs, slog.Any("error", err))
	}
	s.Log.LogAttrs(r.Context(), level, "request", attrs...)
}
