package metrics_test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

const fastOptions = "&target=y&algorithm=adaline&params.rule=least_squares"

// buildLineCSV returns a table in which y follows x, whose values start at from.
func buildLineCSV(from, rows int) string {
	text := "x,y\n"
	for i := range rows {
		x := from + i*37%50
		text += fmt.Sprintf("%d.5,%d.25\n", x, 2*x+i%7)
	}
	return text
}

// samples maps each of the server's own series, without the prefix, to its value.
type samples map[string]float64

func scrapeMetrics(s *servertest.Server) samples {
	found := samples{}
	for _, match := range regexp.MustCompile(`(?m)^radialine_(.+) (\S+)$`).FindAllStringSubmatch(string(s.Get("/metrics").RequireStatus(200).Body), -1) {
		found[match[1]], _ = strconv.ParseFloat(match[2], 64)
	}
	return found
}

func (s samples) assertContains(t *testing.T, expected samples) {
	t.Helper()
	for series, value := range expected {
		if found, ok := s[series]; !ok || found != value {
			t.Errorf("%s = %v (present: %v), expected %v", series, found, ok, value)
		}
	}
}

// waitForSamples returns the first scrape that has the expected values. A scrape omits what the database does not
// return within its timeout, so a single one can be incomplete on a slow machine.
func waitForSamples(t *testing.T, server *servertest.Server, expected samples) (actual samples) {
	t.Helper()
	defer func() { actual.assertContains(t, expected) }() // After a timeout, this reports the differences.
	storetest.WaitUntil(t, "a scrape has the expected values", func() bool {
		actual = scrapeMetrics(server)
		merged := maps.Clone(actual)
		maps.Copy(merged, expected)
		return maps.EqualFunc(merged, actual, func(a, b float64) bool { return cmp.Compare(a, b) == 0 })
	})
	return actual
}

func (s samples) findSeries(text string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(series string) bool { return !strings.Contains(series, text) })
}

func TestCountersStartAtZero(t *testing.T) {
	waitForSamples(t, servertest.New(t), samples{
		`http_requests_total{code="200",method="POST",route="/predict"}`:                   0,
		`http_requests_total{code="500",method="POST",route="/predict"}`:                   0,
		`http_request_duration_seconds_bucket{method="POST",route="/predict",le="0.0001"}`: 0,
		`predictions_total{model="(other)"}`:                                               0,
		`model_input_drift_psi{model="(other)"}`:                                           0,
		`jobs_finished_total{outcome="failed"}`:                                            0,
		"job_recoveries_total":                                                             0, "queue_depth": 0, "jobs_running": 0, "cache_loads_total": 0, "database_up": 1,
	})
}

func TestModelSeriesFollowTheLiveVersion(t *testing.T) {
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		start := time.Now().Add(-time.Minute)
		first := s.Train("model=m"+fastOptions, buildLineCSV(0, 200))
		s.Train("model=m&promote=false"+fastOptions, buildLineCSV(0, 200))
		s.Post("/predict?model=m", buildLineCSV(0, 100)).RequireStatus(200)
		s.Post("/predict?model=m@2", buildLineCSV(1000, 100)).RequireStatus(200)
		actual := waitForSamples(t, s, samples{
			`model_live_version{model="m"}`:                         1,
			`model_validation_score{metric="r2",model="m"}`:         first.Number("metrics.validation.r2"),
			`predictions_total{model="m"}`:                          200,
			`irregular_values_total{kind="out_of_range",model="m"}`: 100,
			`model_input_drift_psi{model="m"}`:                      0,
			`model_window_rows{model="m"}`:                          100,
		})
		if trained := actual[`model_last_trained_timestamp_seconds{model="m"}`]; trained < float64(start.Unix()) || trained > float64(time.Now().Unix()+60) {
			t.Errorf("trained at %v", trained)
		}

		s.Do("PUT", "/models/m/aliases/live", servertest.Object{"version": 2}).RequireStatus(200)
		actual = waitForSamples(t, s, samples{`model_live_version{model="m"}`: 2})
		for _, series := range []string{`model_input_drift_psi{model="m"}`, `model_output_drift_psi{model="m"}`, `feature_drift_psi{feature="x",model="m"}`} {
			if actual[series] < 1 {
				t.Errorf("%s = %v for the version that was sent shifted rows", series, actual[series])
			}
		}

		s.Delete("/models/m").RequireStatus(204)
		if remaining := waitForSamples(t, s, samples{"models": 0}).findSeries(`model="m"`); len(remaining) > 0 {
			t.Errorf("a deleted model still has the series %v", remaining)
		}
	})
}

func TestForecastHasScoreAndNoDrift(t *testing.T) {
	s := servertest.New(t)
	job := s.Train("model=f&task=forecast&algorithm=adaline&target=y&promote=true", regexp.MustCompile(`(?m)^.*,`).ReplaceAllString(buildLineCSV(0, 120), ""))
	s.Post("/forecast", servertest.Object{"model": "f", "horizon": 3}).RequireStatus(200)
	actual := waitForSamples(t, s, samples{`predictions_total{model="f"}`: 3, `model_validation_score{metric="mase",model="f"}`: job.Number("metrics.validation.mase")})
	if drift := actual.findSeries(`drift_psi{model="f"`); len(drift) > 0 {
		t.Errorf("got %v", drift)
	}
}

func TestCardinalityIsBounded(t *testing.T) {
	s := servertest.New(t, "--max-metric-models=2")
	runRound := func(from, to int) samples {
		for i := from; i < to; i++ {
			name := fmt.Sprint("m", i)
			s.Train("model="+name+fastOptions, buildLineCSV(0, 100))
			s.Post("/predict?model="+name, buildLineCSV(100*i, 60)).RequireStatus(200)
			s.Post("/predict?model=absent"+name, buildLineCSV(0, 1)).RequireStatus(404)
			s.Get("/models/absent" + name).RequireStatus(404)
			s.Get("/" + name).RequireStatus(404)
			s.Do(strings.ToUpper(name), "/predict", nil).RequireStatus(405)
		}
		return waitForSamples(t, s, samples{"models": float64(to), "queue_depth": 0})
	}
	few, many := runRound(0, 2), runRound(2, 8)
	if !slices.Equal(few.findSeries(""), many.findSeries("")) {
		t.Errorf("%d series became %d, of which by model: %v", len(few), len(many), many.findSeries("model="))
	}
	many.assertContains(t, samples{`predictions_total{model="m0"}`: 60, `predictions_total{model="(other)"}`: 6 * 60})
	if psi := many[`model_input_drift_psi{model="(other)"}`]; psi < 1 {
		t.Errorf("the drift of the models without series shows as %v", psi)
	}
}

func TestActiveModelReplacesIdleLabel(t *testing.T) {
	s := servertest.New(t, "--max-metric-models=1")
	s.Train("model=used"+fastOptions, buildLineCSV(0, 100))
	s.Train("model=idle"+fastOptions, buildLineCSV(0, 100))
	waitForSamples(t, s, samples{`predictions_total{model="idle"}`: 0})
	s.Post("/predict?model=used", buildLineCSV(0, 5)).RequireStatus(200)
	waitForSamples(t, s, samples{`predictions_total{model="used"}`: 5, `predictions_total{model="(other)"}`: 0})
}

func TestFeatureLabelsAreEscaped(t *testing.T) {
	s := servertest.New(t)
	name := `a"} \ é` + strings.Repeat("x", 200)
	table := fmt.Sprintf(`"%s1","%[1]s2",y`+"\n", strings.ReplaceAll(name, `"`, `""`))
	for i := range 100 {
		table += fmt.Sprintf("%d,%d,%d.5\n", i%11, i%7, i%11+i%7)
	}
	s.Train("model=m"+fastOptions, table)
	s.Post("/predict?model=m", table).RequireStatus(200)
	expected := fmt.Sprintf(`feature_drift_psi{feature=%.100q,model="m"}`, name)
	if actual := waitForSamples(t, s, samples{"models": 1}).findSeries("feature="); !slices.Equal(actual, []string{expected}) {
		t.Errorf("got %v, expected %s", actual, expected)
	}
}

func TestQueueMetricsOnReplicaWithoutWorkers(t *testing.T) {
	s := servertest.New(t, "--role=serve")
	s.Post("/train?model=m"+fastOptions, buildLineCSV(0, 100)).RequireStatus(202)
	waitForSamples(t, s, samples{"queue_depth": 1, "workers": 0})
	storetest.WaitUntil(t, "the job has an age", func() bool { return scrapeMetrics(s)["queue_oldest_age_seconds"] > 0 })
}

func TestScrapeSucceedsWhileDatabaseHangs(t *testing.T) {
	storetest.SkipIfShort(t)
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	s := servertest.Start(t, proxy.URL)
	s.Train("model=m"+fastOptions, buildLineCSV(0, 100))
	s.Post("/predict?model=m", buildLineCSV(0, 5)).RequireStatus(200)
	storetest.WaitUntil(t, "the model has series", func() bool { return scrapeMetrics(s)[`model_live_version{model="m"}`] == 1 })

	proxy.Hang()
	defer proxy.Restore()
	storetest.WaitUntil(t, "the database is seen to be down", func() bool { return scrapeMetrics(s)["database_up"] == 0 })
	s.Post("/predict?model=m", buildLineCSV(0, 5)).RequireStatus(200)
	actual := scrapeMetrics(s)
	actual.assertContains(t, samples{`predictions_total{model="m"}`: 10, `model_live_version{model="m"}`: 1})
	if queue := actual.findSeries("queue_"); len(queue) > 0 {
		t.Errorf("the queue cannot be known, and there is %v", queue)
	}
}
