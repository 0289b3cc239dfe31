package api_test

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

// formatMonthlySales writes the months from first to before last, counted from January 2015, each after a prefix.
func formatMonthlySales(prefix string, first, last int) string {
	var text strings.Builder
	for i := first; i < last; i++ {
		fmt.Fprintf(&text, "%s%d-%02d,%.2f\n", prefix, 2015+i/12, i%12+1, computeSales(i)+math.Sin(float64(i*i)))
	}
	return text.String()
}

func computeSales(month int) float64 {
	return 100 + float64(month) + 20*math.Sin(float64(month)*math.Pi/6)
}

func TestForecastingDocsExamples(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		commands := regexp.MustCompile(`curl (?:--data-binary @(\S+)|-d '(.+)') '?localhost:8080([^'\s]+)`).
			FindAllStringSubmatch(servertest.ReadFile(t, "docs/forecasting.md"), -1)
		var responses []*servertest.Response
		for _, command := range commands {
			body := command[2]
			if command[1] != "" {
				body = servertest.ReadFile(t, command[1])
			}
			responses = append(responses, s.Post(strings.Replace(command[3], "30s", "5m", 1), body).RequireStatus(http.StatusOK))
		}
		job, stored, withHistory := responses[0], responses[1], responses[2]
		if job.Text("task") != "forecast" || job.Text("params.basis") != "thin_plate_spline" || job.Number("params.horizon") != 11 ||
			job.Number("metrics.validation.mase") >= job.Number("metrics.validation.baseline.mase") || job.Number("metrics.validation.coverage") < 0.6 {
			t.Errorf("the job is %s", job.Body)
		}
		if stored.JSON("times") != "[2009,2010,2011]" || stored.Number("lower.0") < 0 || stored.Number("upper.0") <= stored.Number("predictions.0") {
			t.Errorf("the forecast is %s", stored.Body)
		}
		if withHistory.Number("predictions.2") != stored.Number("predictions.2") || withHistory.Number("upper.2") >= stored.Number("upper.2") {
			t.Errorf("the training table as history, at level 0.8, returned %s", withHistory.Body)
		}
		if history := s.Get("/models/sunspots").RequireStatus(http.StatusOK); history.Number("forecast.history.0.times.308") != 2008 || history.Number("forecast.history.0.values.0") != 5 {
			t.Errorf("the model's history is %s", history.JSON("forecast"))
		}
		weights := s.Get("/models/sunspots/weights").RequireStatus(http.StatusOK)
		if weights.Text("input_names.0") != "lag_1" || weights.JSON("centers") != weights.JSON("members.0.centers") || len(weights.List("centers.0")) != len(weights.List("input_names")) {
			t.Errorf("the weights are %.500s", weights.Body)
		}
	})
}

func TestForecastAcceptsHistoryInEveryEncoding(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&target=sales&time=month&algorithm=adaline&lags=3", "month,sales\n"+formatMonthlySales("", 0, 72))
	history := "month,sales\n" + formatMonthlySales("", 66, 90)
	expected := s.Post("/forecast?model=m&horizon=2", history).RequireStatus(http.StatusOK)
	if expected.JSON("times") != `["2022-07","2022-08"]` || math.Abs(expected.Number("predictions.1")-computeSales(91)) > 2 {
		t.Errorf("got %s, expected about %g", expected.Body, computeSales(91))
	}
	var instances [][]string
	for line := range strings.FieldsSeq(formatMonthlySales("", 66, 90)) {
		instances = append(instances, strings.Split(line, ","))
	}
	for _, body := range []any{
		servertest.Form{"model", "m", "horizon", "2", "file", history},
		servertest.Object{"model": "m", "horizon": 2, "level": 90, "instances": instances},
		servertest.Object{"model": "m", "horizon": 2, "dataset": s.Post("/datasets", history).Text("id")},
	} {
		if actual := s.Post("/forecast", body); string(actual.Body) != string(expected.Body) {
			t.Errorf("%T returned %s, expected %s", body, actual.Body, expected.Body)
		}
	}
	csv := s.With("Accept", "text/csv").Post("/forecast?model=m&horizon=2", history)
	if row := fmt.Sprintf("2022-07,%v,%v,%v\n", expected.Number("predictions.0"), expected.Number("lower.0"), expected.Number("upper.0")); !strings.HasPrefix(string(csv.Body), "time,prediction,lower,upper\n"+row) {
		t.Errorf("the CSV is %s", csv.Body)
	}
	if scores := s.Post("/evaluate?model=m", history).RequireStatus(http.StatusOK); scores.Number("metrics.origins") != 18 || scores.Number("metrics.mae") > 2 {
		t.Errorf("the evaluation is %s", scores.Body)
	}
}

func TestStackedForecastsAreKeyedBySeries(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=m&target=sales&series=shop&algorithm=auto&horizon=3", "shop,month,sales\n"+formatMonthlySales("north,", 0, 60)+formatMonthlySales("=1+1,", 12, 50))
	all := s.Post("/forecast?model=m", nil).RequireStatus(http.StatusOK)
	if all.JSON("series.north.times") != `["2020-01","2020-02","2020-03"]` || all.Text("series.=1+1.times.0") != "2019-03" || all.Has("predictions") {
		t.Errorf("got %s", all.Body)
	}
	if one := s.Post("/forecast?model=m&series=north", nil); one.JSON("series") != `{"north":`+all.JSON("series.north")+"}" {
		t.Errorf("series=north returned %s", one.Body)
	}
	csv := string(s.With("Accept", "text/csv").Post("/forecast?model=m", nil).Body)
	if !strings.HasPrefix(csv, "series,time,prediction,lower,upper\nnorth,2020-01,") || !strings.Contains(csv, "\n'=1+1,2019-03,") {
		t.Errorf("the CSV is %s", csv)
	}
}

func TestForecastRetrainingKeepsTaskAndChecksPromotion(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	const query = "model=m&target=sales&algorithm=adaline"
	s.Train(query+"&task=forecast", "month,sales\n"+formatMonthlySales("", 0, 60))
	longer := "month,sales\n" + formatMonthlySales("", 0, 66)
	if job := s.Train(query, longer); job.Text("task") != "forecast" || job.Value("promoted") != true {
		t.Errorf("retraining returned %s", job.Body)
	}
	untrained := s.Train(query+"&preset=textbook&validation=0.2&params.learning_rate=1e-12&params.max_epochs=1", longer)
	if !strings.Contains(untrained.Text("not_promoted_reason"), "trivial baseline") {
		t.Errorf("an untrained version returned %s", untrained.Body)
	}
	if live := s.Post("/forecast?model=m", nil); live.Number("version") != 2 || live.Text("times.0") != "2020-07" {
		t.Errorf("the live version returned %s", live.Body)
	}
}

func TestForecastErrorsIncludeHint(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--max-horizon=50")
	data := "price,month,sales\n" + formatMonthlySales("1,", 0, 20) + formatMonthlySales("2,", 20, 40)
	s.Train("model=m&target=sales&time=month&algorithm=adaline", data)
	s.Train("model=rows&target=sales&algorithm=adaline", data)
	const train = "/train?model=new&target=sales&time=month"
	for _, c := range []struct {
		path   string
		body   any
		status int
		phrase string
	}{
		{"/predict?model=m", "a\n1\n", 422, "/forecast"},
		{"/forecast?model=rows", nil, 422, "/predict"},
		{"/forecast?model=none", nil, 404, "none"},
		{"/forecast?model=m&horizon=51", nil, 422, "--max-horizon"},
		{"/forecast?model=m&horizon=0", nil, 400, "horizon"},
		{"/forecast?model=m&level=1.5", nil, 400, "level"},
		{"/forecast?model=m&series=a", nil, 422, "one series"},
		{"/forecast?model=m", "month,sales\n2020-01,5\n", 422, "too little history"},
		{"/forecast?model=m", "month,sales\n", 422, "too little history"},
		{"/forecast", servertest.Object{"model": "m", "instances": []any{}}, 422, "too little history"},
		{"/forecast?model=m", "sales\n1\n2\n", 422, `"month"`},
		{train + "&features=cost", data, 422, `"cost"`},
		{train + "&gaps=none", data, 400, "gaps"},
		{train + "&aggregate=max", data, 400, "aggregate"},
		{train + "&frequency=often", data, 400, "frequency"},
		{train + "&algorithm=madaline", data, 422, "rbf or adaline"},
		{train + "&target=price", data, 422, "one target"},
		{train + "&from=m", data, 422, "from"},
		{train + "&lags=0", data, 400, "lags"},
		{train + "&lags=40", data, 422, "too little history"},
	} {
		s.Post(c.path, c.body).AssertProblem(c.status, c.phrase)
	}
	if plan := s.Post(train+"&dry_run=true", data).RequireStatus(http.StatusOK); plan.Text("frequency") != "1 month" || plan.Text("left_out.0.name") != "price" {
		t.Errorf("the dry run returned %s", plan.Body)
	}
}
