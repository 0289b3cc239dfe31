//go:build soak && unix

package soak_test

import (
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
)

func TestCachedModelsAreServedDuringAnOutage(t *testing.T) {
	cluster := storetest.NewCluster(t)
	proxy := storetest.NewProxy(t, cluster.URL)
	earlier := servertest.Spawn(t, cluster.URL, nil)
	trainLinearModel(earlier.Server, "warm", 10)
	trainLinearModel(earlier.Server, "idle", 20)
	trainLinearModel(earlier.Server, "idle", 30)
	earlier.Stop()
	s := servertest.Spawn(t, proxy.URL, nil)
	stopPredicting := startPredicting(t, s.Server, "warm")
	for name, outage := range map[string][2]func(){"crash": {cluster.Crash, cluster.Restart}, "hang": {proxy.Hang, proxy.Restore}} {
		id := submitSlowJob(s.Server, name)
		waitUntilRunning(t, s.Server, id, 0)
		outage[0]()
		requireDoneWithin(t, 4*time.Second, "rejecting requests in a "+name, func() { requireUnavailable(t, s.Server) })
		if actual := predictOffset(s.Server, "idle"); actual != 30 {
			t.Errorf("the preloaded model predicted %g", actual)
		}
		time.Sleep(store.LeaseDuration + time.Second)
		requireDoneWithin(t, time.Second, "rejecting requests later in a "+name, func() { requireUnavailable(t, s.Server) })
		outage[1]()
		storetest.WaitUntil(t, "the server resumes", func() bool { return s.Get("/jobs").Status == http.StatusOK })
		waitForFinalState(t, s.Server, id, "succeeded", 0)
	}
	if actual := predictOffset(s.Server, "idle@1"); actual != 20 {
		t.Errorf("got %g", actual)
	}
	if address, _ := url.Parse(cluster.URL); strings.Contains(s.Log(), strings.TrimPrefix(address.User.String(), "postgres:")) {
		t.Error("the log contains the database's password")
	}

	stopPredicting()
	waitUntilRunning(t, s.Server, submitSlowJob(s.Server, "last"), 0)
	proxy.Hang()
	requireDoneWithin(t, 8*time.Second, "shutting down in an outage", func() {
		s.Signal(syscall.SIGTERM)
		s.Wait()
	})
}

func requireUnavailable(t *testing.T, s *servertest.Server) {
	s.Get("/readyz").RequireStatus(http.StatusOK)
	for _, response := range []*servertest.Response{
		s.Get("/jobs"), s.Post("/predict?model=idle@1", originRow), s.Post("/train?model=m&target=y", generateLinearCSV(60, 0)), s.Delete("/models/warm"),
	} {
		if response.AssertProblem(http.StatusServiceUnavailable).Header.Get("Retry-After") == "" {
			t.Error("a 503 has no Retry-After")
		}
	}
}
