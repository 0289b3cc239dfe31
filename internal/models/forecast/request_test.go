package forecast

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/table"
)

func TestHistoryOfManySeriesReservesMemoryBeforeTheWork(t *testing.T) {
	f := trainLinearForecaster(t, parseCSV(t, formatShopsCSV(2)), Options{Time: []string{"t"}, Series: []string{"shop"}})
	const seriesCount = 5000
	var csv strings.Builder
	csv.WriteString("shop,t,y\n")
	for i := range seriesCount * 40 {
		fmt.Fprintf(&csv, "n%d,%d,%d\n", i/40, i%40, i%13)
	}
	r := newRequest(must(openCSV(csv.String()).ReadAs(t.Context(), table.Options{}, f.Fields())), 12)
	errOverBudget := errors.New("over budget")
	for _, budget := range []int64{1 << 20, 32 << 20} {
		// The second reservation follows the passes over the rows. The next check of the context is the first thing that
		// forecasting a series does, so any other error precedes the work.
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var reserved int64
		r.Reserve = func(bytes int64) error {
			if reserved > 0 {
				cancel()
			}
			reserved += bytes
			if reserved > budget {
				return errOverBudget
			}
			return nil
		}
		if _, err := f.Forecast(ctx, r); !errors.Is(err, errOverBudget) {
			t.Errorf("with a budget of %d bytes, got %v", budget, err)
		}
	}
	r.Reserve, r.MaxHorizon = nil, 100
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := f.Forecast(ctx, r)
	requireUnprocessable(t, err, "5000 series", "--max-horizon")
}

func TestHistoryAdvancesForecastOrigin(t *testing.T) {
	values := generateValues(260, 1, simulateSales)
	signal := generateValues(272, 0, func(t, _ float64) float64 { return simulateSales(t, 0) })
	raised := slices.Clone(values)
	floats.AddConst(500, raised)
	for name, newTable := range map[string]func(first int, values []float64) *table.Table{
		"timed":   newCounterTable,
		"untimed": func(_ int, values []float64) *table.Table { return newUntimedTable(values) },
	} {
		f := trainLinearForecaster(t, newTable(1, values[:150]), Options{Lags: 4})
		after := func(values []float64, from, to int) Path {
			return forecastFirstSeries(t, f, newTable(from+1, values[from:to]), 12)
		}
		if stored := forecastFirstSeries(t, f, nil, 12); !reflect.DeepEqual(after(values, 140, 150), stored) || !reflect.DeepEqual(after(values, 0, 150), stored) {
			t.Errorf("%s: the end of the training series, sent as history, changed the forecast", name)
		}
		if short, long := after(values, 140, 165), after(values, 0, 165); !reflect.DeepEqual(short, long) || short.Times[0] != 166.0 {
			t.Errorf("%s: a short history returned %v, and a long one %v", name, short, long)
		}
		for _, c := range []struct {
			name     string
			values   []float64
			from, to int
		}{
			{"newer values", values, 140, 165},
			{"an earlier segment", values, 30, 101},
			{"a short segment long after training", values, 240, 257},
			{"a series at another level", raised, 100, 150},
		} {
			predictions := after(c.values, c.from, c.to).Predictions
			floats.AddConst(values[0]-c.values[0], predictions)
			// A seasonal phase that is off by one step gives an MAE of 3.3.
			if mae := computeMAE(predictions, signal[c.to:]); mae > 2.5 {
				t.Errorf("%s: after %s the forecast has MAE %g", name, c.name, mae)
			}
		}
		_, err := f.Forecast(t.Context(), newRequest(newTable(1, values[:3]), 1))
		requireUnprocessable(t, err, "too little history", "latest 4 values", "has 3")
	}
}

func TestHistoryAtAnotherFrequencyIsRejected(t *testing.T) {
	formatHistory := func(hours int) string {
		return formatTimedCSV(formatTimes(40, time.DateTime, func(i int) time.Time { return makeDate(2024, 1, 1).Add(time.Duration(hours*i) * time.Hour) }))
	}
	f := trainLinearForecaster(t, parseCSV(t, formatHistory(24)), Options{})
	for _, hours := range []int{1, 7 * 24} {
		history := must(openCSV(formatHistory(hours)).ReadAs(t.Context(), table.Options{}, f.Fields()))
		_, err := f.Forecast(t.Context(), newRequest(history, 1))
		requireUnprocessable(t, err, "trained at a step of 1 day")
	}
}

func TestForecastSelectsAndAcceptsNewSeries(t *testing.T) {
	f := trainLinearForecaster(t, parseCSV(t, formatShopsCSV(3)), Options{Time: []string{"t"}, Series: []string{"shop"}})
	r := newRequest(nil, 3)
	all := must(f.Forecast(t.Context(), r)).Paths
	r.Series = []string{"S2"}
	if actual := must(f.Forecast(t.Context(), r)).Paths; !reflect.DeepEqual(actual, all[2:]) {
		t.Errorf("selected %v, expected %v", actual, all[2:])
	}
	r.Series = []string{"s9"}
	_, err := f.Forecast(t.Context(), r)
	requireUnprocessable(t, err, `no series "s9"`)

	history := must(openCSV(strings.ReplaceAll(formatShopsCSV(1), "s0", "fresh")).ReadAs(t.Context(), table.Options{}, f.Fields()))
	response := must(f.Forecast(t.Context(), newRequest(history, 3)))
	if computeMAE(response.Paths[0].Predictions, all[0].Predictions) > 1 || !strings.Contains(response.Warnings[0], `"fresh"`) {
		t.Errorf("a copy of the first series returned %v, expected %v and a warning", response, all[0])
	}
}
