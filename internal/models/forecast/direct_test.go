package forecast

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// simulateLifeCycles returns short series that each grow and then level off. No series shows that by itself in
// time, but the older ones show it for the younger.
func simulateLifeCycles(count, horizon int) (csv string, futures [][]float64) {
	var text strings.Builder
	text.WriteString("item,y\n")
	for item := range count {
		length, scale := 10+item%18, float64(10+item)
		values := generateValues(length+horizon, uint64(item), func(t, noise float64) float64 { return scale * (1 + min(t, 14) + 0.2*noise) })
		for _, value := range values[:length] {
			fmt.Fprintf(&text, "%d,%g\n", item, value)
		}
		futures = append(futures, values[length:])
	}
	return text.String(), futures
}

func TestDirectNetworkLearnsAcrossSeries(t *testing.T) {
	t.Parallel()
	const horizon = 4
	csv, futures := simulateLifeCycles(150, horizon)
	f := trainForecaster(t, parseCSV(t, csv), Options{Series: []string{"item"}, Horizon: horizon, Validation: new(0.0)}, newRBFLearners()).Forecaster
	computeError := func(f *Forecaster) (sum float64) {
		for i, path := range must(f.Forecast(t.Context(), newRequest(nil, horizon))).Paths {
			sum += computeMAE(path.Predictions, futures[i]) / float64(10+i)
		}
		return sum
	}
	local := reloadForecaster(t, f)
	if reloaded := computeError(local); reloaded != computeError(f) {
		t.Errorf("the error is %g after reloading, expected %g", reloaded, computeError(f))
	}
	local.Groups[0].DirectWeight = 0
	if blended, localError := computeError(f), computeError(local); blended > 0.7*localError {
		t.Errorf("the error is %g with the direct network and %g without", blended, localError)
	}
	if long := forecastFirstSeries(t, f, nil, 50).Predictions; !slices.Equal(long[:horizon], forecastFirstSeries(t, f, nil, horizon).Predictions) {
		t.Errorf("a longer horizon changed the first steps: %v", long)
	}
}

func TestBacktestSetsTheDirectWeight(t *testing.T) {
	makeLosses := func(directError float64) (losses []float64) {
		for k := range directWeightSteps + 1 {
			weight := float64(k) / directWeightSteps
			losses = append(losses, 1-weight+weight*directError)
		}
		return losses
	}
	for directError, bounds := range map[float64][2]float64{1: {0.49, 0.51}, 2: {0, 0.1}, 0.4: {0.9, 1}} {
		if weight, _ := selectDirectWeight(makeLosses(directError), makeLosses(directError)); weight < bounds[0] || weight > bounds[1] {
			t.Errorf("at %g times the local error the weight is %g, expected within %v", directError, weight, bounds)
		}
	}
}

func TestStackedSkillUsesScaledErrors(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	// One huge series turns at the end, where no model outperforms the naive forecast. The small ones are easy.
	csv := "item,y\n"
	for item := range 8 {
		for _, value := range generateValues(40, uint64(item), func(t, noise float64) float64 {
			if item == 0 {
				return 1e6 * (100 + 2*min(t, 32) + 0.1*noise)
			}
			return 100 + 2*t + 0.1*noise
		}) {
			csv += fmt.Sprintf("%d,%g\n", item, value)
		}
	}
	scores := trainForecaster(t, parseCSV(t, csv), Options{Series: []string{"item"}, Horizon: 4}, newLinearLearners()).Validation
	if scores.RMSE <= scores.Naive.RMSE || scores.Skill < 0.5 {
		t.Errorf("got %+v, expected a high skill despite an RMSE above the naive one", scores)
	}
}
