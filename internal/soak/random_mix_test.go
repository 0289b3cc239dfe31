//go:build soak && linux

package soak_test

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

var mixDuration = flag.Duration("mix", 2*time.Minute, "duration of the random mix of large requests")

const (
	mixMemoryLimit = 512 << 20
	mixClientCount = 3
	// maxRejectionTime allows for parsing a body up to the memory limit, but not for working on it.
	maxRejectionTime = 10 * time.Second
)

// mixClient sends requests without buffering their responses, and counts the outcomes.
type mixClient struct {
	t       *testing.T
	baseURL string
	random  *rand.Rand
	// routes matches a request to its operation in the specification, and sentRoutes holds those that were sent.
	routes     *http.ServeMux
	sentRoutes *sync.Map
	// outcomes counts the responses to POSTs, and every 429, by route and status.
	outcomes map[string]int
}

// sendRequest sends all of r's rows, or a half, a quarter and so on, so that some bodies are just
// within each limit and some just past it. It returns the Location header.
func (c *mixClient) sendRequest(r mixRequest) (location string) {
	rows := r.rows[:len(r.rows)>>c.random.IntN(7)]
	rows = rows[:strings.LastIndex(rows, cmp.Or(r.boundary, "\n"))+1]
	body := io.MultiReader(strings.NewReader(r.prefix), strings.NewReader(rows), strings.NewReader(r.suffix))
	request, err := http.NewRequestWithContext(c.t.Context(), r.method, c.baseURL+r.path, body)
	if err != nil {
		c.t.Error(err)
		return ""
	}
	request.ContentLength = int64(len(r.prefix) + len(rows) + len(r.suffix))
	description := fmt.Sprintf("%s %s with %d bytes", r.method, r.path, request.ContentLength)
	startTime := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Errorf("%s: %v", description, err)
		return ""
	}
	defer response.Body.Close()
	_, route := c.routes.Handler(request)
	c.sentRoutes.Store(route, true)
	if request.Method == http.MethodPost || response.StatusCode == http.StatusTooManyRequests {
		c.outcomes[fmt.Sprint(route, " ", response.StatusCode)]++
	}
	if response.StatusCode >= http.StatusBadRequest {
		if elapsed := time.Since(startTime); elapsed > maxRejectionTime && elapsed.Seconds() > maxRejectionTime.Seconds()*measureSlowdown(c.t) {
			c.t.Errorf("%s took %s to give %s", description, elapsed, response.Status)
		}
		c.checkRejection(description, response)
	} else if _, err := io.Copy(io.Discard, response.Body); err != nil {
		c.t.Errorf("%s: %v", description, err)
	}
	return response.Header.Get("Location")
}

// checkRejection requires that a request with a body is rejected only for a limit, and with its flag.
func (c *mixClient) checkRejection(description string, response *http.Response) {
	var problem struct{ Detail, Error string }
	err := json.NewDecoder(response.Body).Decode(&problem)
	isLimit := slices.Contains([]int{http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusTooManyRequests}, response.StatusCode)
	// A GET or DELETE may name something that is absent or in use.
	isInapplicable := response.Request.ContentLength == 0 && slices.Contains([]int{http.StatusNotFound, http.StatusConflict}, response.StatusCode)
	if err != nil || !isInapplicable && (!isLimit || !strings.Contains(problem.Detail+problem.Error, "--max-")) {
		c.t.Errorf("%s returned %s: %+v, %v", description, response.Status, problem, err)
	}
}

// sendUntilDone alternates between a large request and some small ones. It sends every mixClientCount-th request of
// each list, starting at index, and then random ones. It gives each job a few seconds to allocate its memory, and then
// cancels it.
func (c *mixClient) sendUntilDone(ctx context.Context, index int, large, small []mixRequest) {
	pick := func(requests []mixRequest, index int) mixRequest {
		if index >= len(requests) {
			index = c.random.IntN(len(requests))
		}
		return requests[index]
	}
	for smallIndex := index; ctx.Err() == nil || index < len(large) || smallIndex < len(small); index += mixClientCount {
		location := c.sendRequest(pick(large, index))
		if strings.HasPrefix(location, "/jobs/") {
			c.sendRequest(mixRequest{method: http.MethodGet, path: fmt.Sprintf("%s?wait=%ds", location, 1+c.random.IntN(10))})
			c.sendRequest(mixRequest{method: http.MethodPost, path: location + "/cancel"})
		}
		if location != "" {
			c.sendRequest(mixRequest{method: http.MethodDelete, path: location})
		}
		for range 4 {
			c.sendRequest(pick(small, smallIndex))
			smallIndex += mixClientCount
		}
	}
}

// listRoutes returns the operations of the specification, as patterns of the returned multiplexer.
func listRoutes(t *testing.T) (patterns []string, routes *http.ServeMux) {
	routes = http.NewServeMux()
	for path, item := range servertest.Spec(t).Paths.Map() {
		for method := range item.Operations() {
			patterns = append(patterns, method+" "+path)
			routes.Handle(method+" "+path, http.NotFoundHandler())
		}
	}
	return patterns, routes
}

func TestRandomMixOfLargeRequestsStaysWithinTheMemoryLimit(t *testing.T) {
	p := servertest.Spawn(t, storetest.Postgres(t), nil, fmt.Sprint("--max-memory=", mixMemoryLimit), fmt.Sprint("--workers=", mixClientCount+1))
	large, small := setUpMix(t, p.Server), listSmallRequests(t, p.Server)
	rand.New(rand.NewPCG(*chaosSeed, mixClientCount)).Shuffle(len(large), reflect.Swapper(large))
	patterns, routes := listRoutes(t)
	var sentRoutes sync.Map
	iris := servertest.ReadFile(t, "examples/iris.csv")
	stopPredicting := startPredicting(t, p.Server, "m")
	smallJobStatuses := map[int]int{}
	stopSmallJobs := runRepeatedly(t, func() {
		time.Sleep(500 * time.Millisecond)
		response, err := p.Try(http.MethodPost, "/train?model=small&target=species&wait=1m", iris)
		if err != nil {
			t.Error(err)
			return
		}
		smallJobStatuses[response.Status]++
		if response.Status != http.StatusOK && response.Status != http.StatusTooManyRequests {
			t.Errorf("a small job returned %s", response.Body)
		}
	})

	ctx, cancel := context.WithTimeout(t.Context(), *mixDuration)
	defer cancel()
	var clients sync.WaitGroup
	for i := range mixClientCount {
		clients.Go(func() {
			c := &mixClient{t: t, baseURL: p.URL, random: rand.New(rand.NewPCG(*chaosSeed, uint64(i))), routes: routes, sentRoutes: &sentRoutes, outcomes: map[string]int{}}
			c.sendUntilDone(ctx, i, large, small)
			t.Logf("client %d: %v", i, c.outcomes)
		})
	}
	clients.Wait()
	stopSmallJobs()
	stopPredicting()

	for _, pattern := range patterns {
		if _, ok := sentRoutes.Load(pattern); !ok {
			t.Errorf("no request was sent to %s", pattern)
		}
	}
	peak := readPeakRSS(t, p)
	t.Logf("peak RSS: %d MiB; small jobs by status: %v", peak>>20, smallJobStatuses)
	if peak > mixMemoryLimit {
		t.Error("peak RSS exceeds --max-memory")
	}
	if smallJobStatuses[http.StatusOK] <= smallJobStatuses[http.StatusTooManyRequests] {
		t.Error("most small jobs were rejected")
	}
}
