package forecast

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/models/adaline"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/rbf"
	"github.com/radialine/radialine/internal/table"
)

// formatShopsCSV returns stacked series of very different scales and lengths, with their rows interleaved.
func formatShopsCSV(count int) string {
	text := "shop,t,y\n"
	for t := range 80 {
		for shop, noise := range generateValues(count, uint64(t), func(_, noise float64) float64 { return noise }) {
			if t >= shop%4*15 {
				text += fmt.Sprintf("s%d,%d,%g\n", shop, t, getShopScale(shop)*simulateSales(float64(t), noise))
			}
		}
	}
	return text
}

func getShopScale(shop int) float64 { return math.Pow(10, float64(shop%5)) }

func TestStackedSeriesKeepTheirOwnScale(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	data := parseCSV(t, formatShopsCSV(20)+"new,79,5\n"+"flat,70,2\nflat,71,2\nflat,72,2\n")
	result := trainForecaster(t, data, Options{Time: []string{"t"}, Series: []string{"shop"}}, newLinearLearners())
	signal := generateValues(92, 0, func(t, _ float64) float64 { return simulateSales(t, 0) })[80:]
	paths := must(result.Forecaster.Forecast(t.Context(), newRequest(nil, 12))).Paths
	for _, path := range paths[:20] {
		var shop int
		must(fmt.Sscanf(path.Key, "s%d", &shop))
		floats.Scale(1/getShopScale(shop), path.Predictions)
		width := (path.Upper[0] - path.Lower[0]) / getShopScale(shop)
		if mae := computeMAE(path.Predictions, signal); mae > 2 || width < 2 || width > 8 || path.Times[0] != 80.0 {
			t.Errorf("%s has MAE %g from time %v, with an interval %g wide", path.Key, mae, path.Times[0], width)
		}
	}
	if single, flat := paths[20], paths[21]; single.Predictions[11] != 5 || flat.Predictions[11] != 2 || flat.Times[0] != 73.0 {
		t.Errorf("one value returned %v, and a constant %v", single, flat)
	}
	if v := result.Validation; v.MASE >= v.Naive.MASE || v.Coverage < 0.8 {
		t.Errorf("validation returned %+v", v)
	}
}

func TestSeriesShorterThanPeriodGetsWiderIntervals(t *testing.T) {
	t.Parallel()
	const first, last, horizon = 70, 80, 12
	values, text := generateValues(last+horizon, 1, simulateSales), formatShopsCSV(4)
	for index := first; index < last; index++ {
		text += fmt.Sprintf("new,%d,%g\n", index, values[index])
	}
	f := trainLinearForecaster(t, parseCSV(t, text), Options{Time: []string{"t"}, Series: []string{"shop"}})
	path, covered := must(f.Forecast(t.Context(), newRequest(nil, horizon))).Paths[4], 0
	for step, actual := range values[last:] {
		if path.Lower[step] <= actual && actual <= path.Upper[step] {
			covered++
		}
	}
	if covered < horizon-2 {
		t.Errorf("%d of %d values fell inside %+v", covered, horizon, path)
	}
}

func TestFewStackedSeriesMatchSeparateModels(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	kinds := [][]float64{
		generateValues(90, 1, simulateSales), generateValues(70, 2, newRandomWalk()), generateValues(80, 3, func(t, noise float64) float64 { return 5*sineWave(t, 7) + noise }),
	}
	text := "kind,y\n"
	for kind, values := range kinds {
		for _, value := range values {
			text += fmt.Sprintf("%d,%v\n", kind, value)
		}
	}
	stacked := must(trainLinearForecaster(t, parseCSV(t, text), Options{Series: []string{"kind"}}).Forecast(t.Context(), newRequest(nil, 12))).Paths
	for kind, values := range kinds {
		if singleSeries := forecastFirstSeries(t, trainLinearForecaster(t, newUntimedTable(values), Options{}), nil, 12); !slices.Equal(stacked[kind].Upper, singleSeries.Upper) {
			t.Errorf("series %d: stacked %v, alone %v", kind, stacked[kind], singleSeries)
		}
	}
}

func TestUserParamsOverrideTuning(t *testing.T) {
	t.Parallel()
	for _, learner := range []Learner{
		{rbf.Algorithm{}, learn.Params{"centers": 7.0, "ridge": 0.5, "basis": "cubic"}},
		{adaline.Algorithm{}, learn.Params{"rule": "nlms", "max_epochs": 20.0}},
	} {
		result := trainForecaster(t, newUntimedTable(generateValues(100, 1, simulateSales)), Options{Lags: 5, Season: 6, Horizon: 3}, []Learner{learner})
		if p := result.Leading.Params; p["lags"] != 5 || p["season"] != 6 || p["horizon"] != 3 {
			t.Errorf("reported %v", p)
		}
		for _, m := range result.Forecaster.Groups[0].Members {
			var used learn.Params
			if err := json.Unmarshal(m.Params, &used); err != nil || !reflect.DeepEqual(learner.Params.WithDefaults(used), used) {
				t.Errorf("given %v, a member used %s", learner.Params, m.Params)
			}
			if !slices.Equal(m.Lags, makeLags(5)) || len(m.Filter.Periods) > 0 && !slices.Equal(m.Filter.Periods, []float64{6}) {
				t.Errorf("a member has lags %v and seasons %v", m.Lags, m.Filter.Periods)
			}
		}
	}
}

func TestTextbookIsAPlainDelayLine(t *testing.T) {
	fibonacci := []float64{1, 1, 2, 3, 5, 8, 13, 21, 34, 55}
	exact := []Learner{{adaline.Algorithm{}, learn.Params{"rule": "least_squares"}}}
	f := trainForecaster(t, newUntimedTable(fibonacci), Options{Lags: 2, Textbook: true}, exact).Forecaster
	if actual := forecastFirstSeries(t, f, nil, 3).Predictions; !floats.EqualApprox(actual, []float64{89, 144, 233}, 1e-9) {
		t.Errorf("got predictions %v", actual)
	}
	_, err := f.Forecast(t.Context(), newRequest(nil, 5000))
	requireUnprocessable(t, err, "finite")
}

func TestFirstStepFollowsFromThePublishedWeights(t *testing.T) {
	f := trainLinearForecaster(t, newUntimedTable(generateValues(120, 1, simulateSales)), Options{Lags: 3})
	var published struct {
		Members []struct {
			Share   float64
			Weights [][]float64
			Bias    []float64
			Filter  struct {
				Log bool
				Phi float64
			}
			State struct {
				Level, Trend, Center, Scale float64
				Seasonal, Residuals         []float64
			}
		}
	}
	if err := json.Unmarshal(must(json.Marshal(f.Weights())), &published); err != nil {
		t.Fatal(err)
	}
	var expected float64
	for _, m := range published.Members {
		s, net := m.State, m.Bias[0]
		for i, w := range m.Weights[0] {
			net += w * (s.Residuals[i] - s.Center) / s.Scale
		}
		value := s.Level + m.Filter.Phi*s.Trend + floats.Sum(s.Seasonal) + s.Center + s.Scale*net
		if m.Filter.Log {
			value = math.Exp(value)
		}
		expected += m.Share * value
	}
	if actual := forecastFirstSeries(t, f, nil, 1).Predictions[0]; math.Abs(actual-expected) > 1e-9 {
		t.Errorf("forecast %v, expected %v", actual, expected)
	}
}

func TestTrainingIsDeterministicAndRoundTrips(t *testing.T) {
	t.Parallel()
	data := newUntimedTable(generateWithGaps(160))
	f := trainForecaster(t, data, Options{}, newRBFLearners()).Forecaster
	var saved bytes.Buffer
	if err := f.Save(&saved); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(bytes.NewReader(saved.Bytes()[:saved.Len()-1]), rbf.Algorithm{}); err == nil {
		t.Error("loaded truncated bytes")
	}
	for name, other := range map[string]*Forecaster{"retrained": trainForecaster(t, data, Options{}, newRBFLearners()).Forecaster, "reloaded": must(Load(&saved, rbf.Algorithm{}))} {
		for _, history := range []*table.Table{nil, newUntimedTable(generateValues(60, 2, simulateSales))} {
			if actual, expected := forecastFirstSeries(t, other, history, 20), forecastFirstSeries(t, f, history, 20); !reflect.DeepEqual(actual, expected) {
				t.Errorf("%s: got %v, expected %v", name, actual, expected)
			}
		}
	}
}

func TestEvaluateScoresNewValuesFromTheStoredEnd(t *testing.T) {
	values := generateValues(180, 1, simulateSales)
	f := trainLinearForecaster(t, newCounterTable(1, values[:150]), Options{Horizon: 1, Lags: 2})
	scores, _, err := f.Evaluate(t.Context(), newCounterTable(151, values[150:]), nil)
	if err != nil {
		t.Fatal(err)
	}
	var expected, naive float64
	for index := 150; index < 180; index++ {
		expected += math.Abs(forecastFirstSeries(t, f, newCounterTable(1, values[:index]), 1).Predictions[0]-values[index]) / 30
		naive += math.Abs(values[index-12]-values[index]) / 30
	}
	if scores.Origins != 30 || math.Abs(scores.MAE-expected) > 1e-9 || math.Abs(scores.Naive.MAE-naive) > 1e-9 {
		t.Errorf("got %+v, expected 30 origins and errors of %g and %g", scores, expected, naive)
	}
}

func TestEveryShortSeriesTrains(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for n := minValues; n < 30; n += 3 {
		for _, o := range []Options{{}, {Lags: n - minExtraValues}, {Season: n - minExtraValues}, {Horizon: 100, Validation: new(0.9)}} {
			path := forecastFirstSeries(t, trainForecaster(t, newUntimedTable(generateValues(n, 1, simulateSales)), o, newRBFLearners()).Forecaster, nil, 5)
			if !(path.Lower[4] < path.Upper[4]) || floats.Max(path.Predictions) > 150 {
				t.Errorf("%d values with %+v returned %v", n, o, path)
			}
		}
	}
}

func TestTrainingStopsWhenCancelled(t *testing.T) {
	plan := must(preparePlan(newUntimedTable(generateValues(100, 1, simulateSales)), Options{}, newLinearLearners()))
	for _, phase := range []string{"validation", "backtest", "fit"} {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := plan.Train(ctx, learn.Observer{OnProgress: func(reached string, _ float64) {
			if reached == phase {
				cancel()
			}
		}})
		cancel()
		if !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled in phase %s, got %v", phase, err)
		}
	}
}

func BenchmarkTrain(b *testing.B) {
	for _, n := range []int{100, 1000, 1_000_000} {
		data := newUntimedTable(generateValues(n, 1, simulateSales))
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				trainForecaster(b, data, Options{}, newRBFLearners())
			}
		})
	}
}

func BenchmarkForecast(b *testing.B) {
	f := trainForecaster(b, newUntimedTable(generateValues(1000, 1, simulateSales)), Options{}, newRBFLearners()).Forecaster
	for name, history := range map[string]*table.Table{"stored": nil, "history": newUntimedTable(generateValues(100, 2, simulateSales))} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(f.Forecast(b.Context(), newRequest(history, 12)))
			}
		})
	}
}
