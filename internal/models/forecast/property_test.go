package forecast

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/timeseries"
)

// formatRandomPanel returns series of random kinds, lengths and densities, with covariates for futureSteps more.
func formatRandomPanel(random *rand.Rand, futureSteps int) string {
	kinds := []func(t float64) float64{
		func(t float64) float64 { return simulateSales(t, random.NormFloat64()) },
		func(t float64) float64 { return 1e9 * (toIndicator(t > 30) + 0.01*random.NormFloat64()) },
		func(float64) float64 { return toIndicator(random.Float64() < 0.1) * float64(random.IntN(50)) },
		func(t float64) float64 { return 1e-9 * math.Exp(t/20) },
		func(float64) float64 { return 7 },
		func(float64) float64 { return 0 },
	}
	step := []time.Duration{time.Hour, 24 * time.Hour, 7 * 24 * time.Hour}[random.IntN(3)]
	end, kindCount := []int{9, 14, 40, 130}[random.IntN(4)], 1+random.IntN(len(kinds))
	var csv strings.Builder
	csv.WriteString("shop,t,x,label,y\n")
	for shop := range []int{1, 1, 3, 20}[random.IntN(4)] {
		value, start, density := kinds[random.IntN(kindCount)], min(shop, 1)*random.IntN(end), []float64{1, 1, 0.6}[random.IntN(3)]
		for i := start; i < end+futureSteps; i++ {
			x, y := fmt.Sprint(random.IntN(1+shop%3*50)), fmt.Sprint(value(float64(i)))
			switch {
			case i >= end:
				y = ""
			case i > start && i < end-1 && random.Float64() > density:
				continue
			case random.Float64() < 0.05:
				x = ""
			}
			fmt.Fprintf(&csv, "s%d,%s,%s,%c,%s\n", shop, makeDate(2024, 1, 1).Add(time.Duration(i)*step).Format(time.DateTime), x, 'a'+random.IntN(3), y)
		}
	}
	return csv.String()
}

func TestRandomPanelsGiveOrderedForecastsOrAClientError(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const caseCount, horizon = 30, 3
	trained := 0
	for seed := range uint64(caseCount) {
		random := rand.New(rand.NewPCG(seed, 3))
		csv := formatRandomPanel(random, horizon)
		o := Options{
			Time: []string{"t"}, Series: []string{"shop"}, Horizon: horizon,
			Covariates: [][]string{nil, {"x"}, {"x", "label"}}[random.IntN(3)], Gaps: []string{"", timeseries.ZeroGaps}[random.IntN(2)],
		}
		plan, err := preparePlan(parseCSV(t, csv), o, newRBFLearners())
		if fault.KindOf(err) == fault.Unprocessable {
			continue
		}
		result, err := must(plan, err).Train(t.Context(), learn.Observer{})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		trained++
		f := reloadForecaster(t, result.Forecaster)
		stored, err := f.Forecast(t.Context(), newRequest(nil, 0))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		fromHistory, err := forecastFromCSV(t, f, csv)
		if err != nil {
			t.Fatalf("seed %d, with the training table as history: %v", seed, err)
		}
		for i, path := range stored.Paths {
			if !slices.IsSorted([]float64{path.Lower[horizon-1], path.Predictions[horizon-1], path.Upper[horizon-1]}) || !reflect.DeepEqual(fromHistory.Paths[i], path) {
				t.Errorf("seed %d: got %v, and %v with the training table as history", seed, path, fromHistory.Paths[i])
			}
		}
	}
	if trained < caseCount/2 {
		t.Errorf("only %d of %d panels trained", trained, caseCount)
	}
}
