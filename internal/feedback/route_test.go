package feedback_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// trainTwoVersions trains a live version without the column color, and a second version with it.
func trainTwoVersions(s *servertest.Server) *generator {
	g := newGenerator(1)
	rows := g.generateRows(400, initialConcept)
	s.Train(leastSquares, formatCSV("a,b,y", rows))
	s.Train(leastSquares+"&promote=false", formatCSV("a,b,color,y", rows))
	return g
}

func evaluateVersion(s *servertest.Server, version int, rows []row) *servertest.Response {
	return s.Post(fmt.Sprint("/evaluate?model=m@", version), formatCSV("a,b,color,y", rows))
}

func TestShadowScoresTheSameRows(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		rows := trainTwoVersions(s).generateRows(120, initialConcept)
		patchSettings(s, object{"log": object{}, "shadow": object{"version": 2}}).RequireStatus(200)
		assertEqual(t, "the serving version", predictRows(s, rows[:80]).Number("version"), 1)
		s.Post("/predict?model=m", formatCSV("id,a,b", rows[100:])).RequireStatus(200) // The shadow lacks a column.
		sendLabels(s, "id,y", rows[100:])
		assertEqual(t, "counts", formatCounts(sendLabels(s, "id,a,b,color,y", rows[:100])), "80 0 20 0")

		performance := getPerformance(s)
		assertEqual(t, "roles", performance.Text("versions.0.role")+" "+performance.Text("versions.1.role"), "shadow live")
		assertSameMetrics(t, performance, "versions.0.metrics", evaluateVersion(s, 2, rows[:100]))
		assertSameMetrics(t, performance, "versions.0.comparison.live_metrics", evaluateVersion(s, 1, rows[:100]))
		assertSameMetrics(t, performance, "versions.1.metrics", evaluateVersion(s, 1, rows))
		assertEqual(t, "shadow requests", readMetric(s, `radialine_model_requests_total{model="m",role="shadow"}`), 2)
		assertEqual(t, "failed rows", readMetric(s, `radialine_log_dropped_total{reason="shadow_failed"}`), 20)

		patchSettings(s, object{"shadow": nil}).RequireStatus(200)
		s.Delete("/models/m@2").RequireStatus(http.StatusNoContent)
		performance = getPerformance(s)
		assertEqual(t, "the role of a deleted version", performance.Text("versions.0.role"), "inactive")
		assertEqual(t, "its rows", performance.Number("versions.0.metrics.rows"), 100)

		s.Train(leastSquares+"&promote=true", formatCSV("a,b,y", rows))
		storetest.WaitUntil(t, "the gauge follows the replaced version", func() bool {
			return readMetric(s, `radialine_model_live_rows{model="m",role="previous"}`) == 120
		})
	})
}

func TestCanaryServesAStableFractionOfIDs(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	rows := trainTwoVersions(s).generateRows(120, initialConcept)
	patchSettings(s, object{"log": object{}, "canary": object{"version": 2, "fraction": 0.3}}).RequireStatus(200)
	byVersion := map[float64][]row{}
	for i, r := range rows {
		version := predictRows(s, rows[i:i+1]).Number("version")
		byVersion[version] = append(byVersion[version], r)
	}
	canaryCount := len(byVersion[2])
	assertEqual(t, fmt.Sprint(canaryCount, " is about 36"), canaryCount > 20 && canaryCount < 52, true)
	assertEqual(t, "canary requests", readMetric(s, `radialine_model_requests_total{model="m",role="canary"}`), float64(canaryCount))
	assertEqual(t, "live requests", readMetric(s, `radialine_model_requests_total{model="m",role="live"}`), float64(len(byVersion[1])))

	sendLabels(s, "id,y", rows)
	performance := getPerformance(s)
	assertEqual(t, "role", performance.Text("versions.0.role"), "canary")
	assertSameMetrics(t, performance, "versions.0.metrics", evaluateVersion(s, 2, byVersion[2]))
	assertSameMetrics(t, performance, "versions.0.comparison.live_metrics", evaluateVersion(s, 1, byVersion[2]))
	assertSameMetrics(t, performance, "versions.1.metrics", evaluateVersion(s, 1, byVersion[1]))

	for i := range 10 {
		assertEqual(t, "a repeated id", predictRows(s, byVersion[2][i:i+1]).Number("version"), 2)
	}
	for label, response := range map[string]*servertest.Response{
		"a pinned version":                 s.Post("/predict?model=m@1", formatCSV("id,a,b,color", byVersion[2])),
		"rows that the canary cannot read": s.Post("/predict?model=m", formatCSV("id,a,b", byVersion[2])),
	} {
		assertEqual(t, label, response.RequireStatus(200).Number("version"), 1)
	}
}
