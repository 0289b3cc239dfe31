package client_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/radialine/radialine/api/client"
	"github.com/radialine/radialine/internal/servertest"
)

// A proxyFault handles a request in place of the proxy, which it may call as next.
type proxyFault func(w http.ResponseWriter, r *http.Request, next http.Handler)

func respondWithStatus(status int, retryAfter string) proxyFault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", retryAfter)
		http.Error(w, "try later", status)
	}
}

func dropDuringUpload(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = r.Body.Read(make([]byte, 8))
	panic(http.ErrAbortHandler)
}

func dropResponse(_ http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// startFaultyProxy applies one fault to each of the first requests, and forwards the rest to s.
func startFaultyProxy(t *testing.T, s *servertest.Server, faults ...proxyFault) (c *client.Client, requestCount *atomic.Int64) {
	target, err := url.Parse(s.URL)
	if err != nil {
		t.Fatal(err)
	}
	next, requestCount := httputil.NewSingleHostReverseProxy(target), new(atomic.Int64)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if i := int(requestCount.Add(1)) - 1; i < len(faults) {
			faults[i](w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(proxy.Close)
	return &client.Client{URL: proxy.URL, HTTP: proxy.Client()}, requestCount
}

func TestTrainingIsRetriedAndAddsOneVersion(t *testing.T) {
	t.Parallel()
	for name, table := range map[string]io.Reader{
		"seekable": strings.NewReader(lineCSV),
		"stream":   iotest.OneByteReader(strings.NewReader(lineCSV)),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := servertest.New(t)
			c, _ := startFaultyProxy(t, s, respondWithStatus(429, ""), dropDuringUpload, respondWithStatus(503, ""), dropResponse)
			if _, err := c.TrainAndWait(t.Context(), newAdalineParams(nil), table); err != nil {
				t.Fatal(err)
			}
			if jobs := s.Get("/jobs").List("jobs"); len(jobs) != 1 || s.Get("/models/line").Number("rows") != 4 {
				t.Errorf("expected one job on 4 rows, got %v", jobs)
			}
		})
	}
}

func TestRetryAfterIsHonored(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for Retry-After")
	}
	t.Parallel()
	c, _ := startFaultyProxy(t, servertest.New(t), respondWithStatus(429, "1"))
	start := time.Now()
	if _, err := c.ListAlgorithms(t.Context()); err != nil || time.Since(start) < time.Second {
		t.Errorf("got %v after %s", err, time.Since(start))
	}
}

func TestFailuresThatAreNotRetried(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for name, test := range map[string]struct {
		fault          proxyFault
		retryTimeout   time.Duration
		expectedStatus int
	}{
		"client error":                 {respondWithStatus(422, ""), 0, 422},
		"retries turned off":           {respondWithStatus(503, ""), -1, 503},
		"Retry-After past the timeout": {respondWithStatus(429, "3600"), 0, 429},
		"not idempotent":               {dropResponse, 0, 0},
	} {
		c, requestCount := startFaultyProxy(t, s, test.fault)
		c.RetryTimeout = test.retryTimeout
		_, err := c.CreateDataset(t.Context(), client.CreateDatasetParams{}, strings.NewReader(lineCSV))
		status := 0
		if problem, ok := err.(*client.Problem); ok { //nolint:errorlint // callers may assert the type directly
			status = problem.Status
		}
		if err == nil || status != test.expectedStatus || requestCount.Load() != 1 {
			t.Errorf("%s: got %v after %d requests", name, err, requestCount.Load())
		}
	}
}

func TestUnreadableBodyIsNotSentTruncated(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	table := io.MultiReader(strings.NewReader(lineCSV), iotest.ErrReader(iotest.ErrTimeout))
	_, err := (&client.Client{URL: s.URL}).Train(t.Context(), newAdalineParams(nil), table)
	if !errors.Is(err, iotest.ErrTimeout) || len(s.Get("/jobs").List("jobs")) != 0 {
		t.Errorf("got %v and the jobs %s", err, s.Get("/jobs").Body)
	}
}

func TestRefusedConnectionReturnsTheDialError(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for retries")
	}
	t.Parallel()
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()
	_, err := (&client.Client{URL: stopped.URL}).ListAlgorithms(t.Context())
	if _, ok := errors.AsType[*net.OpError](err); !ok {
		t.Errorf("got %v", err)
	}
}
