package forecast

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/timeseries"
)

// Each series is a known signal plus noise. The forecast must be close to the future signal.
func TestForecastRecoversSignal(t *testing.T) {
	skipIfShort(t)
	for _, c := range []struct {
		name       string
		n, horizon int
		value      func(t, noise float64) float64
		maxMAE     float64
	}{
		{"a line", 40, 10, func(t, _ float64) float64 { return 3 + 2*t }, 1e-6},
		{"a falling line", 40, 10, func(t, _ float64) float64 { return -3 - 2*t }, 1e-6},
		{"a noisy trend", 200, 12, func(t, noise float64) float64 { return 20 + 0.3*t + 3*noise }, 1.5},
		{"trend and season", 150, 24, simulateSales, 0.8},
		{"three seasons only", 40, 6, simulateSales, 1.5},
		{"values near 1e9", 150, 12, func(t, noise float64) float64 { return 1e9 + simulateSales(t, noise) }, 0.8},
		{"values near 1e-12", 150, 12, func(t, noise float64) float64 { return 1e-12 * simulateSales(t, noise) }, 0.8e-12},
		{"a multiplicative season", 150, 12, func(t, noise float64) float64 {
			return 10 * math.Exp(0.02*t+0.02*noise) * (1 + 0.3*sineWave(t, 12))
		}, 5},
		{"two waves", 400, 20, func(t, noise float64) float64 { return 5*sineWave(t, 23.7) + 3*sineWave(t, 9.1) + 0.2*noise }, 0.3},
		{"a sawtooth of 17", 200, 17, func(t, noise float64) float64 { return math.Mod(t, 17) + noise }, 0.7},
		{"a level shift", 200, 12, func(t, noise float64) float64 { return 20 + 10*math.Floor(t/120) + noise }, 1.5},
		{"a third missing", 200, 12, func(t, noise float64) float64 {
			if t > 0 && t < 199 && math.Mod(math.Abs(noise)*1000, 3) > 2 {
				return math.NaN()
			}
			return simulateSales(t, noise)
		}, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			signal := generateValues(c.n+c.horizon, 0, func(t, _ float64) float64 { return c.value(t, 0) })[c.n:]
			for _, learners := range [][]Learner{newLinearLearners(), newRBFLearners()} {
				f := trainForecaster(t, newUntimedTable(generateValues(c.n, 1, c.value)), Options{Horizon: c.horizon, Validation: new(0.0)}, learners).Forecaster
				if mae := computeMAE(forecastFirstSeries(t, f, nil, 0).Predictions, signal); !(mae <= c.maxMAE) {
					t.Errorf("%s has MAE %g, expected at most %g", f.Family, mae, c.maxMAE)
				}
			}
		})
	}
}

func TestOutliersAreReplacedAndSeasonalPeaksKept(t *testing.T) {
	t.Parallel()
	const n, horizon = 120, 12
	value := func(t, noise float64) float64 { return simulateSales(t, noise) + 60*math.Floor(math.Mod(t, 12)/11) }
	values, signal := generateValues(n, 1, value), generateValues(n+horizon, 0, func(t, _ float64) float64 { return value(t, 0) })[n:]
	for _, index := range []int{30, 75, n - 4} {
		values[index] += 150
	}
	f := trainLinearForecaster(t, newUntimedTable(values), Options{Horizon: horizon, Season: 12})
	if mae := computeMAE(forecastFirstSeries(t, f, nil, 0).Predictions, signal); mae > 1.5 {
		t.Errorf("has MAE %g", mae)
	}
}

func TestAutoSelectsRBFOnLogisticMap(t *testing.T) {
	x := 0.3
	values := generateValues(300, 1, func(_, _ float64) float64 { x = 3.9 * x * (1 - x); return x })
	result := trainForecaster(t, newUntimedTable(values), Options{Horizon: 2}, slices.Concat(newLinearLearners(), newRBFLearners()))
	if v := result.Validation; result.Forecaster.Family != "rbf" || v.MAE > 0.02*v.Naive.MAE {
		t.Errorf("chose %s, with an error of %g against a naive %g", result.Forecaster.Family, v.MAE, v.Naive.MAE)
	}
}

func TestDetectSeasonsFindsDailyAndWeeklyPeriods(t *testing.T) {
	values := generateValues(1000, 1, func(t, noise float64) float64 {
		return 100 + 10*sineWave(t, 24) + 8*math.Floor(math.Mod(t, 168)/120) + noise
	})
	found := detectSeasons(timeseries.Panel{{Values: values}}, timeseries.Calendar{Unit: timeseries.Seconds, Step: 3600}, 0)
	if !slices.Equal(found.periods, []float64{24, 168}) || !found.certain {
		t.Errorf("found %+v", found)
	}
}

func TestDetectSeasonsIsRobustToOutliers(t *testing.T) {
	values := generateValues(140, 1, func(t, noise float64) float64 { return 3*sineWave(t, 7) + noise + 200*math.Floor(math.Mod(t, 31)/30) })
	if found := detectSeasons(timeseries.Panel{{Values: values}}, timeseries.Calendar{Unit: timeseries.Seconds, Step: 86400}, 0); !slices.Equal(found.periods, []float64{7}) {
		t.Errorf("found %+v", found)
	}
}

func TestDetectSeasonsHasFewFalsePositives(t *testing.T) {
	detected := 0
	for seed := range uint64(50) {
		for _, value := range []func(t, noise float64) float64{newRandomWalk(), func(_, noise float64) float64 { return noise }} {
			detected += len(detectSeasons(timeseries.Panel{{Values: generateValues(200, seed, value)}}, timeseries.Calendar{Unit: timeseries.Numbers, Step: 1}, 0).periods)
		}
	}
	if detected > 5 {
		t.Errorf("found %d seasons in 100 series that have none", detected)
	}
}

func TestIntervalCoverageMatchesLevel(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const n, tuned, horizon, runs = 120, 6, 30, 20
	for name, newValue := range map[string]func() func(t, noise float64) float64{
		"random walk": newRandomWalk,
		"seasonal":    func() func(t, noise float64) float64 { return simulateSales },
	} {
		coverage := map[float64]float64{}
		for seed := range uint64(runs) {
			values := generateValues(n+horizon, seed, newValue())
			f := trainLinearForecaster(t, newUntimedTable(values[:n]), Options{Horizon: tuned})
			for _, level := range []float64{0.5, 0.9} {
				r := newRequest(nil, horizon)
				r.Level = level
				path := must(f.Forecast(t.Context(), r)).Paths[0]
				for step, actual := range values[n:] {
					if path.Lower[step] <= actual && actual <= path.Upper[step] {
						coverage[level] += 1.0 / (runs * horizon)
					}
				}
			}
		}
		if coverage[0.9] < 0.8 || coverage[0.9] > 0.97 || coverage[0.5] < 0.35 || coverage[0.5] > 0.65 {
			t.Errorf("%s: coverage by level is %v", name, coverage)
		}
	}
}

func TestLongHorizonsStayInBounds(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, value := range map[string]func(t, noise float64) float64{
		"growth":       func(t, noise float64) float64 { return math.Exp(0.05*t + 0.1*noise) },
		"decline":      func(t, noise float64) float64 { return max(0, 100-t+noise) },
		"random walk":  newRandomWalk(),
		"intermittent": func(_, noise float64) float64 { return math.Floor(max(0, 3*noise-2)) },
		"one spike":    func(t, _ float64) float64 { return max(0, 1-math.Abs(t-95)) },
	} {
		values := generateValues(100, 1, value)
		path := forecastFirstSeries(t, trainForecaster(t, newUntimedTable(values), Options{}, newRBFLearners()).Forecaster, nil, 10_000)
		if floats.HasNaN(path.Predictions) || floats.Min(path.Lower) < 0 || floats.Max(path.Predictions) > 11*floats.Max(values) {
			t.Errorf("%s: values up to %g produced forecasts up to %g, and intervals down to %g", name, floats.Max(values), floats.Max(path.Predictions), floats.Min(path.Lower))
		}
		for step, v := range path.Predictions {
			if !(path.Lower[step] <= v && v <= path.Upper[step]) {
				t.Fatalf("%s: step %d has %g outside %g to %g", name, step, v, path.Lower[step], path.Upper[step])
			}
		}
	}
}
