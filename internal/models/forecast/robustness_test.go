package forecast

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/table"
	"github.com/radialine/radialine/internal/timeseries"
)

func TestStructuralBreaksDoNotDistortTheForecast(t *testing.T) {
	t.Parallel()
	const length, horizon = 96, 24
	seasonal := func(t float64) float64 { return 1000 + 200*sineWave(t, 12) }
	for _, c := range []struct {
		name            string
		signal          func(t float64) float64
		noise, maxError float64
	}{
		{"a level shift", func(t float64) float64 { return 200 + 120*toIndicator(t >= 50) }, 1, 3},
		{"a drop under a trend", func(t float64) float64 { return 300 + t - 100*toIndicator(t >= 70) }, 1, 4},
		{"a seasonal series that doubles", func(t float64) float64 { return seasonal(t) * (1 + toIndicator(t >= 60)) }, 10, 50},
		{"a lockdown", func(t float64) float64 { return seasonal(t) * (1 - 0.85*toIndicator(t >= 51 && t < 65)) }, 15, 25},
		{"a level shift two steps before the end", func(t float64) float64 { return 200 + 120*toIndicator(t >= length-2) }, 1, 4},
		{"two lockdowns", func(t float64) float64 {
			return seasonal(t) * (1 - 0.8*toIndicator(t >= 51 && t < 55 || t >= 59 && t < 61))
		}, 10, 25},
		{"a lockdown with a slow recovery", func(t float64) float64 {
			return seasonal(t) * (1 - 0.8*toIndicator(t >= 51)*max(0, 1-(t-51)/20))
		}, 10, 40},
	} {
		values := generateValues(length, 1, func(t, noise float64) float64 { return c.signal(t) + c.noise*noise })
		signal := generateValues(length+horizon, 0, func(t, _ float64) float64 { return c.signal(t) })[length:]
		predictions := forecastFirstSeries(t, trainLinearForecaster(t, newUntimedTable(values), Options{}), nil, horizon).Predictions
		if largestError := floats.Distance(predictions, signal, math.Inf(1)); largestError > c.maxError {
			t.Errorf("%s: the largest error is %g, expected at most %g", c.name, largestError, c.maxError)
		}
	}
}

func TestLevelShiftInHistoryRestartsTheStates(t *testing.T) {
	values := generateValues(130, 1, func(t, noise float64) float64 { return 200 + 120*toIndicator(t >= 120) + noise })
	f := trainLinearForecaster(t, newCounterTable(1, values[:100]), Options{})
	if predictions := forecastFirstSeries(t, f, newCounterTable(101, values[100:]), 6).Predictions; computeMAE(predictions, slices.Repeat([]float64{320}, 6)) > 3 {
		t.Errorf("got %v, expected about 320", predictions)
	}
}

func TestIncompleteLastPeriodIsLeftOut(t *testing.T) {
	t.Parallel()
	value := func(t, noise float64) float64 { return 500 + 80*sineWave(t, 7) + 10*noise }
	signal := generateValues(140, 0, func(t, _ float64) float64 { return value(t, 0) })
	partial := func(length int) []float64 {
		values := generateValues(length, 1, value)
		values[length-1] *= 0.3
		return values
	}
	result := trainForecaster(t, newCounterTable(1, partial(120)), Options{}, newLinearLearners())
	if !strings.Contains(strings.Join(result.Warnings, ""), "incomplete") {
		t.Errorf("training warned %q", result.Warnings)
	}
	for length, history := range map[int]*table.Table{120: nil, 125: newCounterTable(1, partial(125)), 130: newCounterTable(1, generateValues(130, 1, value))} {
		response := must(result.Forecaster.Forecast(t.Context(), newRequest(history, 7)))
		if path := response.Paths[0]; computeMAE(path.Predictions, signal[length:]) > 10 || path.Times[0] != float64(length+1) || (len(response.Warnings) == 0) != (length == 130) {
			t.Errorf("after %d values got %+v", length, response)
		}
	}
}

func TestIntermittentDemandIsForecastByItsMean(t *testing.T) {
	t.Parallel()
	var squaredError, smoothingError float64
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 2))
		values := generateValues(60, 0, func(_, _ float64) float64 { return toIndicator(random.Float64() < 0.2) * float64(1+random.IntN(9)) })
		predictions := forecastFirstSeries(t, trainForecaster(t, newUntimedTable(values), Options{Validation: new(0.0)}, newRBFLearners()).Forecaster, nil, 12).Predictions
		level := values[0]
		for _, value := range values {
			level += 0.1 * (value - level)
		}
		for _, prediction := range predictions {
			squaredError += (prediction - 1) * (prediction - 1)
			smoothingError += (level - 1) * (level - 1)
		}
	}
	if squaredError > smoothingError {
		t.Errorf("the squared error against the true mean is %g, and %g for exponential smoothing", squaredError, smoothingError)
	}
}

func TestLateFirstSaleStartsNoTrend(t *testing.T) {
	path := forecastFirstSeries(t, trainLinearForecaster(t, newUntimedTable(append(make([]float64, 30), 1, 158)), Options{}), nil, 6)
	if floats.Max(path.Predictions) > 158 || path.Upper[0]-path.Lower[0] < 100 {
		t.Errorf("got %+v, expected at most 158 in a wide interval", path)
	}
}

func TestSeasonalZerosAreNotIntermittent(t *testing.T) {
	solar := generateValues(500, 1, func(t, noise float64) float64 { return max(0, sineWave(t, 24)-0.2) * (10 + noise) })
	if isIntermittent(solar, 24) {
		t.Error("a series that is 0 every night was classified as intermittent")
	}
}

func TestOneSeasonIsNotFoundTwice(t *testing.T) {
	values := generateValues(900, 1, func(t, noise float64) float64 { return (10+8*sineWave(t, 700))*sineWave(t, 24) + 0.1*noise })
	if found := detectSeasons(timeseries.Panel{{Values: values}}, timeseries.Calendar{Step: 1}, 0); found.mainPeriod() != 24 {
		t.Errorf("found %+v, expected a main period of 24", found)
	}
}
