package forecast

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest"
	"github.com/radialine/radialine/internal/models/adaline"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/rbf"
	"github.com/radialine/radialine/internal/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newLinearLearners() []Learner { return []Learner{{Algorithm: adaline.Algorithm{}}} }
func newRBFLearners() []Learner    { return []Learner{{Algorithm: rbf.Algorithm{}}} }

// generateValues returns n values of a function of the step and of standard normal noise.
func generateValues(n int, seed uint64, value func(t, noise float64) float64) []float64 {
	random := rand.New(rand.NewPCG(seed, 1))
	values := make([]float64, n)
	for i := range values {
		values[i] = value(float64(i), random.NormFloat64())
	}
	return values
}

func sineWave(t, period float64) float64 { return math.Sin(2 * math.Pi * t / period) }

// simulateSales has a trend, a season of 12 and unit noise.
func simulateSales(t, noise float64) float64 { return 50 + 0.3*t + 10*sineWave(t, 12) + noise }

func newRandomWalk() func(t, noise float64) float64 {
	level := 100.0
	return func(_, noise float64) float64 { level += noise; return level }
}

func newNumberColumn(name string, values []float64) *table.Column {
	return &table.Column{Name: name, Type: table.Number, Numbers: values}
}

// newUntimedTable returns a table with the single column y.
func newUntimedTable(values []float64) *table.Table {
	return &table.Table{Rows: len(values), Columns: []*table.Column{newNumberColumn("y", values)}}
}

// newCounterTable returns a table of y and of a time t that counts from first.
func newCounterTable(first int, values []float64) *table.Table {
	times := generateValues(len(values), 0, func(t, _ float64) float64 { return t + float64(first) })
	return &table.Table{Rows: len(values), Columns: []*table.Column{newNumberColumn("t", times), newNumberColumn("y", values)}}
}

func openCSV(csv string) *ingest.Source {
	return must(ingest.Open(strings.NewReader(csv), int64(len(csv)), table.DefaultLimits(), nil))
}

func parseCSV(t *testing.T, csv string) *table.Table {
	return must(openCSV(csv).Read(t.Context(), table.Options{}))
}

// formatTimedCSV returns a CSV file with these times in the column t.
func formatTimedCSV(times []string) string {
	text := "t,y\n"
	for i, value := range generateValues(len(times), 1, simulateSales) {
		text += fmt.Sprintf("%s,%.3f\n", times[i], value)
	}
	return text
}

// formatTimes formats n times with layout, skipping zero times.
func formatTimes(n int, layout string, at func(i int) time.Time) (times []string) {
	for i := range n {
		if t := at(i); !t.IsZero() {
			times = append(times, t.Format(layout))
		}
	}
	return times
}

func makeDate(year, month, day int) time.Time {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
}

func preparePlan(data *table.Table, o Options, learners []Learner) (*Plan, error) {
	o.Target, o.Limits = "y", learn.DefaultLimits()
	return Prepare(context.Background(), data, o, learners)
}

func trainForecaster(t testing.TB, data *table.Table, o Options, learners []Learner) *Result {
	t.Helper()
	plan, err := preparePlan(data, o, learners)
	if err != nil {
		t.Fatal(err)
	}
	result, err := plan.Train(t.Context(), learn.Observer{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// trainLinearForecaster trains an ADALINE forecaster without validation.
func trainLinearForecaster(t *testing.T, data *table.Table, o Options) *Forecaster {
	t.Helper()
	o.Validation = new(0.0)
	return trainForecaster(t, data, o, newLinearLearners()).Forecaster
}

func newRequest(history *table.Table, horizon int) Request {
	return Request{History: history, Horizon: horizon, MaxHorizon: 10_000, Level: DefaultLevel}
}

// forecastFirstSeries returns the forecast of the first series.
func forecastFirstSeries(t *testing.T, f *Forecaster, history *table.Table, horizon int) Path {
	t.Helper()
	response, err := f.Forecast(t.Context(), newRequest(history, horizon))
	if err != nil {
		t.Fatal(err)
	}
	return response.Paths[0]
}

func computeMAE(predictions, actuals []float64) (sum float64) {
	for i, p := range predictions {
		sum += math.Abs(p-actuals[i]) / float64(len(predictions))
	}
	return sum
}

func requireUnprocessable(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if fault.KindOf(err) != fault.Unprocessable || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, expected an Unprocessable error containing %q", err, phrase)
		}
	}
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("trains many models")
	}
}

func reloadForecaster(t *testing.T, f *Forecaster) *Forecaster {
	t.Helper()
	var saved bytes.Buffer
	must(0, f.Save(&saved))
	return must(Load(&saved, map[string]learn.Algorithm{"adaline": adaline.Algorithm{}, "rbf": rbf.Algorithm{}}[f.Family]))
}
