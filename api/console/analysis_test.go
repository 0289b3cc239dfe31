//go:build browser

package console_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/radialine/radialine/internal/servertest"
)

const effectChart = "The prediction by the feature's value"

// generatePriceCSV returns 200 rows with price = 10·size + 100 in the town <u>north</u>, plus noise of at most 3·noiseScale.
func generatePriceCSV(noiseScale float64) string {
	return generateCSV("size,town,price", 200, func(i int) string {
		size := float64(i*7%41) + 0.5
		return fmt.Sprint(size, ",", []string{"east", "<u>north</u>"}[i%2], ",", 10*size+float64(i%2*100)+float64(i*i%7-3)*noiseScale)
	})
}

func TestLearnedEffects(t *testing.T) {
	s := servertest.New(t)
	s.Train(linearSalesOptions+"target=price", generatePriceCSV(0.01))
	b := openTab(t, s.URL, "models/sales")
	b.captureChart(effectChart)
	predictSize := func(size float64, town string) float64 {
		return s.Post("/predict?model=sales", fmt.Sprintf("size,town\n%v,%s\n", size, town)).Number("predictions.0")
	}
	firstTown := s.Get("/models/sales").Text("features.1.categories.0")
	b.waitForText(fmt.Sprintf("Value40.5Prediction%.0f", predictSize(40.5, firstTown)))
	b.selectOption("Feature", "t")
	size := s.Get("/models/sales").Number("features.0.mean")
	size = float64(int(size*10+0.5)) / 10
	b.waitForText(fmt.Sprintf("<u>north</u> %.0f east %.0f", predictSize(size, "<u>north</u>"), predictSize(size, "east")))
}

func TestAdaptiveNetworkPages(t *testing.T) {
	s := servertest.New(t)
	job := s.Train("model=rings&target=ring", generateCSV("x,y,ring", 400, func(i int) string {
		x, y := float64(i*37%101)/50-1, float64(i*59%103)/51-1
		return fmt.Sprintf("%.3f,%.3f,%s", x, y, map[bool]string{true: "inner", false: "outer"}[x*x+y*y < 0.4])
	}))
	b := openTab(t, s.URL, "jobs/"+job.Text("id"))
	b.captureChart("Loss by epoch")
	b.saveScreenshots("job-adaptive")
	b.pressControl("Open the model")
	b.waitForText("Adaptive true")
	b.captureChart("Decision regions")
	b.captureChart(effectChart)
	b.saveScreenshots("model-adaptive")
	b.pressControl("↓ Weights")
	if weights := b.waitForDownload("rings-1.json"); !strings.Contains(weights, `"adaptive"`) {
		t.Errorf("the weights lack the adaptive network: %.200s", weights)
	}
}

func TestForecastWithCovariates(t *testing.T) {
	const dayCount = 120
	formatDay := func(i int) string { return time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }
	s := servertest.New(t)
	b := openTab(t, s.URL, "", "422")
	b.uploadFile("Choose a file", "demand.csv", generateCSV("day,offer,units", dayCount, func(i int) string {
		offer := i * i % 11 / 9
		return fmt.Sprint(formatDay(i), ",", offer, ",", 100+50*offer+i*i%3, ".5")
	}))
	b.selectOption("Task", "F")
	b.fillField("Steps ahead", "2")
	b.fillField("Resample to", "day")
	b.selectOption("Rows in one step", "M")
	b.selectOption("Steps without a row", "I")
	b.toggleCheckbox("Use offer")
	b.waitForText("offer covariate", "features=offer", "frequency=day", "aggregate=mean", "gaps=interpolate")
	b.saveScreenshots("train-forecast")
	b.submitTraining("Version 1 went live")
	b.pressControl("Open the model")
	b.waitForText("Covariates: offer", "Choose a file of future values")
	b.saveScreenshots("forecast-without-covariates")

	future := fmt.Sprintf("day,offer,units\n%s,0,\n%s,1,\n", formatDay(dayCount), formatDay(dayCount+1))
	b.uploadFile("Choose future values", "future.csv", future)
	b.focusControl("The history, the forecast and its band")
	b.sendKeys(kb.End)
	b.waitForText("With the covariates in future.csv", "Time"+formatDay(dayCount+1), "Forecast15")
	b.saveScreenshots("forecast-covariates")
	b.pressControl("↓ CSV")
	expected := s.With("Accept", "text/csv").Post("/forecast?model=demand", future).RequireStatus(200).Body
	if actual := b.waitForDownload("demand-forecast.csv"); actual != string(expected) {
		t.Errorf("the forecast is %q, expected %q", actual, expected)
	}
}

func TestPredictionShowsIntervalAndReasons(t *testing.T) {
	s := servertest.New(t)
	s.Train(linearSalesOptions+"target=price", generatePriceCSV(10))
	b := openTab(t, s.URL, "models/sales")
	b.fillField("size", "300")
	b.selectOption("town", "<")
	b.pressControl("Predict")
	expected := s.Post("/predict?model=sales&level=0.9&explain=all", "size,town\n300,<u>north</u>\n")
	b.waitForText(fmt.Sprintf("90%% interval: %.0f to %.0f", expected.Number("lower.0"), expected.Number("upper.0")),
		fmt.Sprintf("size = 300 +%.0f town = <u>north</u> +", expected.Number("explanations.0.contributions.0.contribution")))
	b.saveScreenshots("model-regression")
}

func TestThresholdOptionsAndSlider(t *testing.T) {
	s := servertest.New(t)
	b := openTab(t, s.URL, "")
	b.uploadFile("Choose a file", "churn.csv", generateCSV("calls,note,value,churn", 400, func(i int) string {
		return fmt.Sprint(i*7%41, ".5,", []string{"on time", "very late"}[i%2], ",", i%3+1, ",", []string{"no", "<u>yes</u>"}[(i*7%41+i*i%23)/42])
	}))
	b.selectOption("Algorithm", "A")
	b.pressControl("Validation and scoring")
	b.selectOption("Split", "R")
	b.selectOption("Weight column", "v")
	b.fillField("Free text columns", "note")
	b.fillField("Positive class", "<u>yes</u>")
	b.fillField("Threshold", "0.25")
	b.selectOption("Metric", "f")
	b.submitTraining("Version 1 went live")
	b.waitForText("Split random", "Weight value", "Text note", "Positive <u>yes</u>", "Threshold 0.25", "Metric f1")
	b.pressControl("Open the model")
	b.waitForText("Predict “<u>yes</u>” from a probability of 0.25", "stored with the model")
	b.focusControl("Threshold")
	b.sendKeys(kb.ArrowRight + kb.ArrowRight)
	var model struct {
		Metrics struct {
			Validation struct {
				Thresholds []struct{ Threshold, Precision, Recall float64 }
			}
		}
	}
	s.Get("/models/churn").Decode(&model)
	thresholds := model.Metrics.Validation.Thresholds
	expected := thresholds[slices.IndexFunc(thresholds, func(row struct{ Threshold, Precision, Recall float64 }) bool { return row.Threshold == 0.4 })]
	b.waitForText("threshold=0.4", fmt.Sprintf("Precision %v%% Recall %v%%", math.Round(1000*expected.Precision)/10, math.Round(1000*expected.Recall)/10))
	b.pressControl("Predict")
	b.waitForText("What moves the probability of “<u>yes</u>”")
	b.saveScreenshots("model-threshold")
}
