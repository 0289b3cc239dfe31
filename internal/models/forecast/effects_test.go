package forecast

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/table"
)

// promotionData simulates daily sales that depend on a promotion, nonlinearly on the temperature, and on a label.
type promotionData struct {
	// rows holds the cells before the target, values the target, and signal its expected value.
	rows           []string
	values, signal []float64
}

func simulatePromotions(shop string, dayCount int, level, uplift float64) (d promotionData) {
	random := rand.New(rand.NewPCG(uint64(level), 1))
	for i := range dayCount {
		promotion, temperature, event := toIndicator(random.Float64() < 0.2), 15+8*random.NormFloat64(), random.IntN(3)
		signal := level * (1 + 0.1*sineWave(float64(i), 7)) * (1 + uplift*promotion) * (1 + 0.02*math.Abs(temperature-15)) * []float64{1, 0.7, 1.2}[event]
		d.rows = append(d.rows, fmt.Sprintf("%s,%s,%g,%.1f,%s", shop, makeDate(2023, 1, 1+i).Format(time.DateOnly), promotion, temperature, []string{"none", "strike", "fair"}[event]))
		d.values = append(d.values, signal*(1+0.02*random.NormFloat64()))
		d.signal = append(d.signal, signal)
	}
	return d
}

// formatRows returns the rows [from, to), with an empty target from index end on.
func (d promotionData) formatRows(from, end, to int) (text string) {
	for i := from; i < to; i++ {
		text += d.rows[i] + ","
		if i < end {
			text += fmt.Sprintf("%.2f", d.values[i])
		}
		text += "\n"
	}
	return text
}

const promotionHeader = "shop,t,promotion,temperature,event,y\n"

func newPromotionOptions() Options {
	return Options{Series: []string{"shop"}, Covariates: []string{"promotion", "temperature", "event"}, Horizon: 14}
}

func forecastFromCSV(t *testing.T, f *Forecaster, csv string) (*Response, error) {
	return f.Forecast(t.Context(), newRequest(must(openCSV(csv).ReadAs(t.Context(), table.Options{}, f.Fields())), 0))
}

func TestCovariateEffectsAreLearnedForEachSeries(t *testing.T) {
	t.Parallel()
	shops := []promotionData{simulatePromotions("a", 214, 100, 0.6), simulatePromotions("b", 214, 5000, 0.1)}
	for count := 1; count <= len(shops); count++ {
		training, future := promotionHeader, promotionHeader
		for _, shop := range shops[:count] {
			training, future = training+shop.formatRows(0, 200, 200), future+shop.formatRows(200, 0, 214)
		}
		f := trainLinearForecaster(t, parseCSV(t, training), newPromotionOptions())
		for i, path := range must(forecastFromCSV(t, reloadForecaster(t, f), future)).Paths {
			if relative := computeMAE(path.Predictions, shops[i].signal[200:]) / mean(shops[i].signal); relative > 0.025 || path.Times[0] != "2023-07-20" {
				t.Errorf("series %d of %d has a relative MAE of %g from %v", i, count, relative, path.Times[0])
			}
		}
	}
}

func TestFutureCovariatesComeFromTheRequestOrTheTrainingTable(t *testing.T) {
	t.Parallel()
	d := simulatePromotions("a", 160, 100, 0.6)
	f := trainLinearForecaster(t, parseCSV(t, promotionHeader+d.formatRows(0, 120, 134)), newPromotionOptions())
	expected := forecastFirstSeries(t, f, nil, 0)
	for _, from := range []int{0, 110, 120} {
		if actual := must(forecastFromCSV(t, f, promotionHeader+d.formatRows(from, 120, 140))).Paths[0]; !reflect.DeepEqual(actual, expected) {
			t.Errorf("with rows from %d, got %v, expected %v", from, actual, expected)
		}
	}
	later := must(forecastFromCSV(t, f, promotionHeader+d.formatRows(120, 146, 160))).Paths[0]
	if mae := computeMAE(later.Predictions, d.signal[146:]); mae > 4 {
		t.Errorf("after newer history the MAE is %g", mae)
	}

	_, err := f.Forecast(t.Context(), newRequest(nil, 15))
	requireUnprocessable(t, err, `"promotion"`, "2023-05-15")
	_, err = forecastFromCSV(t, f, promotionHeader+d.formatRows(122, 0, 140))
	requireUnprocessable(t, err, `"promotion"`, "2023-05-01")
	d.rows[125] = "a,2023-05-06,0,,none"
	_, err = forecastFromCSV(t, f, promotionHeader+d.formatRows(100, 120, 134))
	requireUnprocessable(t, err, `"temperature"`, "2023-05-06")
}

func TestIrrelevantCovariatesKeepMAELow(t *testing.T) {
	t.Parallel()
	values, noise := generateValues(132, 1, simulateSales), generateValues(132, 2, newRandomWalk())
	signal := generateValues(132, 0, func(t, _ float64) float64 { return simulateSales(t, 0) })[120:]
	for i := 120; i < len(values); i++ {
		values[i] = math.NaN()
	}
	data := newCounterTable(1, values)
	data.Columns = append(data.Columns, newNumberColumn("x", noise))
	f := trainLinearForecaster(t, data, Options{Covariates: []string{"x"}, Horizon: 12})
	if mae := computeMAE(forecastFirstSeries(t, f, nil, 0).Predictions, signal); mae > 1 {
		t.Errorf("the MAE is %g", mae)
	}
}

func TestEffectsFollowTheCalendarDate(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	for name, computeEffect := range map[string]func(date time.Time) float64{
		"Christmas": func(d time.Time) float64 { return -80 * toIndicator(d.Month() == 12 && d.Day() == 25) },
		"first day": func(d time.Time) float64 { return 60 * toIndicator(d.Day() == 1) },
		"last business day": func(d time.Time) float64 {
			return 50 * toIndicator(isBusinessDay(d) && addBusinessDay(d, 1).Month() != d.Month())
		},
		"Thanksgiving": func(d time.Time) float64 {
			return -70 * toIndicator(d.Month() == 11 && d.Weekday() == time.Thursday && (d.Day()+6)/7 == 4)
		},
	} {
		const dayCount, horizon = 1050, 50 // The forecast starts in November of a leap year.
		signal := generateValues(dayCount+horizon, 0, func(t, _ float64) float64 {
			return 100 + 10*sineWave(t, 7) + computeEffect(makeDate(2022, 1, 1+int(t)))
		})
		csv := "t,y\n"
		for i, value := range generateValues(dayCount, 1, func(t, noise float64) float64 { return signal[int(t)] + 2*noise }) {
			csv += fmt.Sprintf("%s,%.1f\n", makeDate(2022, 1, 1+i).Format(time.DateOnly), value)
		}
		predictions := forecastFirstSeries(t, trainLinearForecaster(t, parseCSV(t, csv), Options{}), nil, horizon).Predictions
		if maxError := floats.Distance(predictions, signal[dayCount:], math.Inf(1)); maxError > 6 {
			t.Errorf("%s: the largest error is %g", name, maxError)
		}
	}
}

func TestValidationWithCovariatesHasNoLookAhead(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	d := simulatePromotions("a", 150, 100, 0.6)
	assertNoLookAhead(t, d.values, []int{123, 135}, func(values []float64) *Plan {
		d.values = values
		return must(preparePlan(parseCSV(t, promotionHeader+d.formatRows(0, 150, 150)), newPromotionOptions(), newLinearLearners()))
	})
}
