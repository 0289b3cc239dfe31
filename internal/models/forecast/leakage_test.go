package forecast

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/timeseries"
)

// generateWithGaps returns a series with single gaps, and one gap longer than its season.
func generateWithGaps(n int) []float64 {
	values := generateValues(n, 1, simulateSales)
	for i := range values[:n-1] {
		if i%7 == 3 || i >= 130 && i < 145 {
			values[i] = math.NaN()
		}
	}
	return values
}

// corruptFrom returns a copy of values in which every value from an index on is changed.
func corruptFrom(values []float64, from int) []float64 {
	corrupted := slices.Clone(values)
	for i := from; i < len(values); i++ {
		corrupted[i] = -1000 * (values[i] + float64(i%5))
	}
	return corrupted
}

// The validation run covers everything that is computed: seasons, the logarithm, scaling, tuning,
// weights, gap filling, forecasts and intervals.
func TestValidationHasNoLookAhead(t *testing.T) {
	t.Parallel()
	assertNoLookAhead(t, generateWithGaps(160), []int{128, 130, 146, 151}, func(values []float64) *Plan {
		return must(preparePlan(newUntimedTable(values), Options{Horizon: 6}, newRBFLearners()))
	})
}

// assertNoLookAhead changes the values from each index on, and requires that exactly the validation forecasts
// from later origins change.
func assertNoLookAhead(t *testing.T, values []float64, indexes []int, newPlan func(values []float64) *Plan) {
	t.Helper()
	run := func(values []float64) map[int]Path {
		plan := newPlan(values)
		f, cursors, err := plan.buildHoldout(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		paths := map[int]Path{}
		if err := f.forecastRolling(t.Context(), f.Groups[0], cursors, 1, func(o origin, path Path) { paths[len(o.past)] = path }); err != nil {
			t.Fatal(err)
		}
		return paths
	}
	expected := run(values)
	for _, from := range indexes {
		compared := 0
		for index, path := range run(corruptFrom(values, from)) {
			if isEqual := reflect.DeepEqual(path, expected[index]); isEqual != (index <= from) {
				t.Errorf("with values changed from %d on, the forecast after %d values is the same: %t", from, index, isEqual)
			} else if isEqual {
				compared++
			}
		}
		if compared == 0 {
			t.Errorf("no origin came before %d", from)
		}
	}
}

func TestBacktestHasNoLookAhead(t *testing.T) {
	t.Parallel()
	values := generateWithGaps(160)
	run := func(values []float64) ([]origin, [][]float64) {
		tuner := newTuner(timeseries.Panel{{Values: values}}, timeseries.Calendar{Unit: timeseries.Months, Step: 1}, Options{Horizon: 6, Season: 12, Limits: learn.DefaultLimits()}, false, learn.Observer{})
		c := &candidate{config: smootherConfig{baseline: dampedTrend, log: true, seasonal: true, adaptive: true}, lags: makeLags(3), learner: newRBFLearners()[0], trial: 1}
		tuner.backtest(t.Context(), c, tuner.smoothFolds(c.config))
		if c.err != nil {
			t.Fatal(c.err)
		}
		return tuner.origins, c.paths
	}
	origins, expected := run(values)
	for _, from := range []int{95, 130, 150} {
		_, actual := run(corruptFrom(values, from))
		for i, o := range origins {
			if isEqual := slices.Equal(actual[i], expected[i]); isEqual != (len(o.past) <= from) {
				t.Errorf("with values changed from %d on, the forecast after %d values is the same: %t", from, len(o.past), isEqual)
			}
		}
	}
}
