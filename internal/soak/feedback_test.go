//go:build unix

package soak_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// ledger records responses and labels, and computes each version's errors from those alone.
type ledger struct {
	random *rand.Rand
	// versions, predictions and labels are indexed by id.
	versions, predictions, labels []float64
}

// predict sends count requests of five rows, and returns their ids.
func (l *ledger) predict(s *servertest.Server, count int) (ids []int) {
	for range count {
		table := "id,a,b\n"
		for i := range 5 {
			table += fmt.Sprintf("%d,%g,%g\n", len(l.predictions)+i, l.random.Float64(), l.random.Float64())
		}
		response := s.Post("/predict?model=m", table).RequireStatus(http.StatusOK)
		for _, prediction := range response.List("predictions") {
			ids = append(ids, len(l.predictions))
			l.versions = append(l.versions, response.Number("version"))
			l.predictions = append(l.predictions, prediction.(float64))
			l.labels = append(l.labels, math.NaN())
		}
	}
	return ids
}

// label sends new labels for ids, and records them if they are acknowledged.
func (l *ledger) label(s *servertest.Server, ids []int) (status int) {
	table, labels := "id,y\n", map[int]float64{}
	for _, id := range ids {
		labels[id] = 11 + l.random.NormFloat64()
		table += fmt.Sprintf("%d,%g\n", id, labels[id])
	}
	status = s.Post("/feedback?model=m", table).Status
	if status == http.StatusOK {
		for id, label := range labels {
			l.labels[id] = label
		}
	}
	return status
}

func (l *ledger) formatMetrics(version float64) string {
	var count, squaredError, absoluteError float64
	for id, label := range l.labels {
		if l.versions[id] == version && !math.IsNaN(label) {
			count++
			residual := l.predictions[id] - label
			squaredError += residual * residual
			absoluteError += math.Abs(residual)
		}
	}
	return formatMetrics(version, count, math.Sqrt(squaredError/count), absoluteError/count)
}

func formatMetrics(version, count, rmse, mae float64) string {
	return fmt.Sprintf("version %g: %g rows, rmse %.9f, mae %.9f\n", version, count, rmse, mae)
}

// waitUntilEqual waits until a replica reports the ledger's metrics.
func (l *ledger) waitUntilEqual(t *testing.T, s *servertest.Server) {
	t.Helper()
	expected, actual := l.formatMetrics(2)+l.formatMetrics(1), ""
	defer func() {
		if t.Failed() {
			t.Logf("got\n%sexpected\n%s", actual, expected)
		}
	}()
	storetest.WaitUntil(t, "the metrics equal the ledger's", func() bool {
		response := s.Get("/models/m/performance")
		actual = ""
		for i := 0; response.Status == http.StatusOK && i < len(response.List("versions")); i++ {
			get := func(path string) float64 { return response.Number(fmt.Sprint("versions.", i, ".", path)) }
			actual += formatMetrics(get("version"), get("metrics.rows"), get("metrics.rmse"), get("metrics.mae"))
		}
		return actual == expected
	})
}

// startCanary trains two versions, and waits until both replicas follow the settings of a log and a canary.
func startCanary(t *testing.T, first, second *servertest.Server) *ledger {
	first.Train(formatFixedEpochQuery("m", 200), generateLinearCSV(60, 10))
	first.Train("promote=false&"+formatFixedEpochQuery("m", 200), generateLinearCSV(60, 11))
	first.Do(http.MethodPatch, "/models/m/settings", `{"log": {}, "canary": {"version": 2, "fraction": 0.4}}`).RequireStatus(http.StatusOK)
	l := &ledger{random: rand.New(rand.NewPCG(1, 2))}
	delay := storetest.WaitUntil(t, "the second replica follows the settings", func() bool { return l.versions[l.predict(second, 1)[0]] == 2 })
	t.Log("the settings arrived after", delay)
	return l
}

func (l *ledger) requireLabeled(t *testing.T, s *servertest.Server, ids []int) {
	t.Helper()
	storetest.WaitUntil(t, "the labels are acknowledged", func() bool { return l.label(s, ids) == http.StatusOK })
}

func TestLiveMetricsSurviveAKillAndAnOutage(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	cluster := storetest.NewCluster(t)
	first, second := servertest.Spawn(t, cluster.URL, nil), servertest.Spawn(t, cluster.URL, nil, "--role=serve")
	l := startCanary(t, first.Server, second.Server)
	early := l.predict(first.Server, 20)
	l.requireLabeled(t, second.Server, early[:60]) // The first replica may not have flushed them yet.
	l.requireLabeled(t, first.Server, l.predict(second.Server, 20))
	l.waitUntilEqual(t, first.Server)

	// The replica that acknowledges these labels dies before the other has flushed their predictions.
	l.requireLabeled(t, first.Server, append(l.predict(second.Server, 10), early[50:]...))
	killProcess(first)
	l.waitUntilEqual(t, second.Server)
	first = servertest.Spawn(t, cluster.URL, nil)

	l.requireLabeled(t, first.Server, l.predict(first.Server, 10))
	cluster.Crash()
	duringOutage := append(l.predict(first.Server, 15), l.predict(second.Server, 15)...)
	if status := l.label(second.Server, duringOutage); status != http.StatusServiceUnavailable {
		t.Errorf("feedback during the outage got %d", status)
	}
	cluster.Restart()
	l.requireLabeled(t, second.Server, duringOutage)
	for _, replica := range []*servertest.Process{first, second} {
		l.waitUntilEqual(t, replica.Server)
		if metrics := string(replica.Get("/metrics").Body); !strings.Contains(metrics, `radialine_log_dropped_total{reason="write_failed"} 0`) {
			t.Error("rows were dropped")
		}
	}
}

func TestFeedbackWorksThroughPgBouncer(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	database := storetest.NewCluster(t).StartPgBouncer()
	first, second := servertest.Spawn(t, database, nil).Server, servertest.Spawn(t, database, nil).Server
	l := startCanary(t, first, second)
	l.requireLabeled(t, first, l.predict(second, 30))
	l.waitUntilEqual(t, first)
}
