package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
)

// statusClientClosedRequest is nginx's status for a canceled request. It appears only in logs and metrics.
const statusClientClosedRequest = 499

// retryAfterSeconds is the Retry-After value of a temporary error.
const retryAfterSeconds = "2"

// errMethodNotAllowed marks an error that is specific to HTTP, and so has no fault.Kind.
var errMethodNotAllowed = errors.New("method not allowed")

// problem is an RFC 9457 problem document.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// Job is the job that failed while the request waited for it.
	Job *jobResponse `json:"job,omitempty"`
}

// mapErrorToStatus returns the HTTP status for an error.
func mapErrorToStatus(err error) int {
	switch fault.KindOf(err) {
	case fault.Invalid:
		if errors.Is(err, errMethodNotAllowed) {
			return http.StatusMethodNotAllowed
		}
		return http.StatusBadRequest
	case fault.Unauthenticated:
		return http.StatusUnauthorized
	case fault.Forbidden:
		return http.StatusForbidden
	case fault.NotFound:
		return http.StatusNotFound
	case fault.Timeout:
		return http.StatusRequestTimeout
	case fault.Conflict:
		return http.StatusConflict
	case fault.TooLarge:
		return http.StatusRequestEntityTooLarge
	case fault.Unprocessable:
		return http.StatusUnprocessableEntity
	case fault.Busy:
		return http.StatusTooManyRequests
	case fault.Unavailable:
		return http.StatusServiceUnavailable
	case fault.NoSpace:
		return http.StatusInsufficientStorage
	default:
		if errors.Is(err, context.Canceled) {
			return statusClientClosedRequest
		}
		return http.StatusInternalServerError
	}
}

// writeProblem writes the default error format.
func writeProblem(w *responseWriter, _ *request, status int, err error) {
	document := problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fault.Message(err)}
	if failure, ok := errors.AsType[*jobFailure](err); ok {
		document.Job = newJobResponse(failure.job)
	}
	_ = w.sendJSONAs(status, "application/problem+json", document) // A problem always encodes.
}

// setErrorHeaders sets the headers that an error status requires.
func setErrorHeaders(header http.Header, status int) {
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="radialine"`)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		header.Set("Retry-After", retryAfterSeconds)
	}
}

// addRouteHint extends the message of a store.NotFoundError with the route that lists or creates the resource.
func addRouteHint(err error) error {
	missing, ok := errors.AsType[*store.NotFoundError](err)
	if !ok {
		return err
	}
	hints := map[store.Resource]string{
		store.JobResource:     "; GET /jobs lists them",
		store.DatasetResource: "; GET /datasets lists them",
		store.ModelResource:   "; GET /models lists them, and a model appears once a job for it succeeds",
		store.AliasResource:   ", or set the alias with PUT /models/" + missing.Ref.Name + "/aliases/" + missing.Ref.Alias,
	}
	return fault.New(fault.NotFound, "%s%s", fault.Message(err), hints[missing.Resource])
}
