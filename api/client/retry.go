package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"uuid"

	"github.com/cenkalti/backoff/v7"
)

const (
	defaultRetryTimeout = time.Minute
	// firstDialTimeout bounds the retries to a server that has never accepted a connection, where
	// the likely cause is a wrong URL or a server that was not started.
	firstDialTimeout = 2 * time.Second
	initialBackoff   = 100 * time.Millisecond
	maxBackoff       = 5 * time.Second
	// maxProblemBytes bounds what is read of an error response.
	maxProblemBytes = 16 << 20

	idempotencyHeader = "Idempotency-Key"
)

// Request is a call of any operation, with its options already encoded.
type Request struct {
	Method, Path string
	Query        url.Values
	Header       http.Header
	// Body is streamed, and is not closed. It may be nil.
	Body io.Reader
	// OnUpload, unless nil, is called with the bytes sent in the current attempt and the size of Body,
	// which is -1 if it is unknown.
	OnUpload func(sent, size int64)

	// waitForServer applies the whole RetryTimeout to a server that refuses connections.
	waitForServer bool
}

// Do sends a request and passes a successful response to read, which may stream its body.
//
// A 429, a 503 or a refused connection is retried with exponential backoff, or after Retry-After.
// So is a connection that breaks before read is called, if the operation is idempotent. /train is
// made so by a random Idempotency-Key, unless the request has one. To be sent again, a body that
// cannot seek is copied to a temporary file as it is read.
func (c *Client) Do(ctx context.Context, r Request, read func(*http.Response) error) error {
	return c.retry(ctx, r, func(response *http.Response) error { return backoff.Permanent(read(response)) })
}

// retry is Do, except that an error from read counts as a broken connection unless it is permanent.
func (c *Client) retry(ctx context.Context, r Request, read func(*http.Response) error) error {
	template, err := c.newHTTPRequest(ctx, r)
	if err != nil {
		return fmt.Errorf("radialine: build the request %s %s: %w", r.Method, r.Path, err)
	}
	body := newReplayableBody(r.Body, r.OnUpload)
	defer body.close()
	policy := retryPolicy{
		timeout: cmp.Or(c.RetryTimeout, defaultRetryTimeout),
		isIdempotent: r.Method != http.MethodPost || template.Header.Get(idempotencyHeader) != "" ||
			slices.Contains([]string{"/predict", "/forecast", "/evaluate"}, r.Path),
	}
	policy.hasConnected.Store(r.waitForServer)
	template = template.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { policy.hasConnected.Store(true) },
	}))
	if r.Path == "/healthz" || r.Path == "/readyz" {
		policy.timeout = -1 // A probe reports the present state.
	}
	attempt := func() (struct{}, error) {
		err := c.sendOnce(body.attachTo(template), read)
		if err != nil && !body.canReplay() {
			return struct{}{}, backoff.Permanent(err)
		}
		return struct{}{}, policy.classifyError(err)
	}
	schedule := backoff.NewExponentialBackOff()
	schedule.InitialInterval, schedule.MaxInterval = initialBackoff, maxBackoff
	_, err = backoff.Retry(ctx, attempt, backoff.WithBackOff(schedule), backoff.WithMaxElapsedTime(0))
	if err == nil {
		return nil
	}
	err = cmp.Or(ctx.Err(), backoff.AsRetryError(err).LastErr)
	if failure, ok := errors.AsType[*statusError](err); ok {
		return failure.problem
	}
	return err
}

func (c *Client) newHTTPRequest(ctx context.Context, r Request) (*http.Request, error) {
	built, err := http.NewRequestWithContext(ctx, r.Method, strings.TrimSuffix(c.URL, "/")+r.Path, nil)
	if err != nil {
		return nil, err
	}
	built.URL.RawQuery = r.Query.Encode()
	maps.Copy(built.Header, r.Header)
	// The server tells an empty file from no file by this header, and detects the format from the content.
	if r.Body != nil && built.Header.Get("Content-Type") == "" {
		built.Header.Set("Content-Type", "application/vnd.radialine.table")
	}
	if c.Key != "" {
		built.Header.Set("Authorization", "Bearer "+c.Key)
	}
	if r.Path == "/train" && built.Header.Get(idempotencyHeader) == "" {
		built.Header.Set(idempotencyHeader, uuid.New().String())
	}
	return built, nil
}

func (c *Client) sendOnce(r *http.Request, read func(*http.Response) error) error {
	response, err := cmp.Or(c.HTTP, http.DefaultClient).Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices {
		return read(response)
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxProblemBytes)) // The status is the error even if this fails.
	problem := &Problem{Status: response.StatusCode, Title: http.StatusText(response.StatusCode)}
	if json.Unmarshal(body, problem) != nil || problem.Detail == "" { // The response is a proxy's.
		problem.Detail = fmt.Sprintf("%.200s", body)
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // 0 if absent
	return &statusError{problem, time.Duration(seconds) * time.Second}
}

// statusError is an error response and its Retry-After.
type statusError struct {
	problem    *Problem
	retryAfter time.Duration
}

func (e *statusError) Error() string { return e.problem.Error() }

// retryPolicy decides which failures of one request are retried.
type retryPolicy struct {
	timeout      time.Duration
	isIdempotent bool
	// hasConnected is set once a connection is established, with its TLS handshake.
	hasConnected atomic.Bool
	// firstFailure starts the timeout, so that an upload that takes longer than it is still retried.
	firstFailure time.Time
}

// classifyError wraps the error of an attempt for backoff.Retry.
func (p *retryPolicy) classifyError(err error) error {
	if err == nil {
		return nil
	}
	if p.firstFailure.IsZero() {
		p.firstFailure = time.Now()
	}
	timeout, retryable, delay := p.timeout, p.isIdempotent, time.Duration(0)
	if failure, ok := errors.AsType[*statusError](err); ok {
		status := failure.problem.Status
		p.hasConnected.Store(true) // A custom transport may not report its connections.
		retryable, delay = status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable, failure.retryAfter
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		retryable = true // Nothing was sent.
	}
	if !p.hasConnected.Load() {
		timeout = min(timeout, firstDialTimeout)
	}
	switch {
	case !retryable || time.Since(p.firstFailure)+delay > timeout:
		return backoff.Permanent(err)
	case delay > 0:
		return backoff.RetryAfter(delay, err)
	}
	return err
}
