package models_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/onnx"
)

// getEffect returns a fixed standard normal value for each id.
func getEffect(id int) float64 { return rand.New(rand.NewPCG(uint64(id), 99)).NormFloat64() }

// generateHourly has y = 100 − 60·cos(hour) + 30 on weekends, plus noise.
func generateHourly(rows int) string {
	return generateCSV("when,y", rows, func(i int, r *rand.Rand) []any {
		timestamp := time.Date(2024, 1, 1, i, 0, 0, 0, time.FixedZone("", 2*3600))
		isWeekend := timestamp.Weekday() == time.Saturday || timestamp.Weekday() == time.Sunday
		return []any{timestamp.Format(time.RFC3339), 100 - 60*math.Cos(2*math.Pi*float64(i)/24) + pick(isWeekend, 30.0, 0) + r.NormFloat64()}
	})
}

// generateShops has y = x + the shop's effect, plus noise with 4% of the variance.
func generateShops(column string, rows, shopCount int, formatShop func(shop int) any) string {
	return generateCSV(column+",x,y", rows, func(_ int, r *rand.Rand) []any {
		shop, x := r.IntN(shopCount), r.NormFloat64()
		return []any{formatShop(shop), x, x + getEffect(shop) + 0.3*r.NormFloat64()}
	})
}

func formatShopName(shop int) any { return fmt.Sprint("shop", shop) }

// generateReviews has texts of random words, among which "good" means y = yes, unless it follows "not".
func generateReviews(rows int, isInformative bool) string {
	return generateCSV("review,x,y", rows, func(i int, r *rand.Rand) []any {
		isPositive := r.IntN(2) == 0
		phrase := pick(isPositive == (isInformative || r.IntN(2) == 0), pickRandom(r, "Good", "not bad"), pickRandom(r, "bad", "NOT good"))
		return []any{fmt.Sprintf("w%d %s w%d w%d", r.IntN(300), phrase, r.IntN(300), i), r.NormFloat64(), pick(isPositive, "yes", "no")}
	})
}

func exportONNX(model *models.Model) error {
	_, err := model.ONNX(onnx.Origin{}, func(int64) error { return nil })
	return err
}

func TestTimestampGivesHourAndWeekday(t *testing.T) {
	model := trainModel(t, generateHourly(24*28), leastSquares)
	// Monday 00:00 and 12:00 and Saturday 12:00 at +02:00, and then the first again in UTC.
	values := predictRows(t, model, "when\n2024-01-29T00:00:00+02:00\n2024-01-29T12:00:00+02:00\n2024-02-03T12:00:00+02:00\n2024-01-28T22:00:00Z").Values
	for i, expected := range []float64{40, 160, 190, 40} {
		assertNear(t, fmt.Sprint("prediction ", i), values[i], expected, 2)
	}
	if inputs := must(preparePlan(t, generateHourly(24*28), `"preset": "textbook"`)).Inputs; inputs != 1 {
		t.Errorf("the textbook preset has %d inputs, expected 1", inputs)
	}
}

func TestCalendarOmitsCyclesThatTheTimesDoNotResolve(t *testing.T) {
	for expected, stepDays := range map[string]int{"when,when:season_sin,when:season_cos": 7, "when": 1} {
		data := generateCSV("when,y", pick(stepDays == 1, 10, 120), func(i int, r *rand.Rand) []any {
			return []any{time.Date(2020, 1, 1+i*stepDays, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), r.Float64()}
		})
		if actual := strings.Join(trainModel(t, data, leastSquares).Weights()["input_names"].([]string), ","); actual != expected {
			t.Errorf("a step of %d days gives the inputs %s, expected %s", stepDays, actual, expected)
		}
	}
}

func TestManyCategoriesAndCodesAreTargetEncoded(t *testing.T) {
	for column, formatShop := range map[string]func(int) any{"shop": formatShopName, "ZipCode": func(shop int) any { return 10_000 + 7*shop }} {
		model := trainModel(t, generateShops(column, 8000, 1000, formatShop), leastSquares)
		report := model.Report()
		if report.Features[0].Encoding != "target" || report.Split.Method != "random" || report.Importance[1].Importance < 0.5 {
			t.Errorf("%s: got features %s, split %+v and importance %v", column, toJSON(report.Features), report.Split, report.Importance)
		}
		newRowsR2 := *evaluateRows(t, model, generateShops(column, 3000, 1000, formatShop)).Metrics.R2
		assertAtLeast(t, "r2 on new rows", newRowsR2, 0.93)
		assertNear(t, "validation r2", getScore(model), newRowsR2, 0.02)
		unseen := predictRows(t, model, column+",x\n5,1")
		assertWarning(t, unseen.Warnings, "unseen")
		assertNear(t, "the prediction for an unseen category", unseen.Values[0], 1, 0.3)
	}
}

func TestUnseenCategoryIsWithinTheTrainingInputs(t *testing.T) {
	// Every shop has 6 rows, so a count of 0 is far from all training counts.
	data := generateCSV("shop,y", 1800, func(i int, r *rand.Rand) []any {
		return []any{formatShopName(i % 300), getEffect(i%300) + r.NormFloat64()}
	})
	encodings := trainModel(t, data, leastSquares).Weights()["encodings"]
	var decoded map[string]struct{ Params struct{ Values []float64 } }
	if err := json.Unmarshal([]byte(toJSON(encodings)), &decoded); err != nil {
		t.Fatal(err)
	}
	assertNear(t, "a known shop's count input, where an unseen shop has 0,", decoded["shop"].Params.Values[1], 0, 0.03)
}

func TestSupervisedEncodingsDoNotLeakRandomTargets(t *testing.T) {
	data := generateCSV("shop,note,y", 1500, func(i int, r *rand.Rand) []any {
		return []any{fmt.Sprint("shop", r.IntN(600)), fmt.Sprintf("w%d w%d w%d", i/2, r.IntN(900), r.IntN(900)), r.IntN(2)}
	})
	metrics := trainModel(t, data, leastSquares+`, "text": "note"`).Report().Metrics
	assertNear(t, "training AUC", *metrics.Train.AUC, 0.5, 0.08)
	assertNear(t, "validation AUC", *metrics.Validation.AUC, 0.5, 0.1)
}

func TestInformativeTextIsEncodedAsWordsAndPairs(t *testing.T) {
	model := trainModel(t, generateReviews(600, true), leastSquares)
	assertAtLeast(t, "accuracy", getScore(model), 0.95)
	if actual := predictRows(t, model, "review,x\nso GOOD,0\n\"not, good\",0\nnot bad at all,0").Classes; !slices.Equal(actual, []int{1, 0, 1}) {
		t.Errorf("got classes %v, expected [1 0 1]", actual)
	}
	assertFault(t, exportONNX(model), fault.Unprocessable, `"review"`, "ignore")
}

func TestTextIsSelectedOnlyIfInformativeAndSentByCallers(t *testing.T) {
	live := models.Prior{Targets: []string{"y"}, Columns: []models.InputColumn{{Name: "x"}}}
	for _, c := range []struct {
		isInformative     bool
		prior             models.Prior
		options, expected string
	}{
		{true, models.Prior{}, ``, "review,x"},
		{false, models.Prior{}, ``, "x"},
		{false, models.Prior{}, `"text": "review"`, "review,x"},
		{true, live, ``, "x"},
		{true, live, `"text": "review"`, "x,review"},
	} {
		plan := must(models.NewPlan(t.Context(), readTable(t, generateReviews(400, c.isInformative)), parseOptions(c.options), c.prior, learn.DefaultLimits()))
		if actual := joinFeatureNames(plan.Features); actual != c.expected {
			t.Errorf("%+v: the features are %s", c, actual)
		}
	}
}

func TestRetrainKeepsExclusionsOfLiveVersion(t *testing.T) {
	generate := func(countryCount int) string {
		return generateCSV("country,x,y", 60, func(i int, r *rand.Rand) []any {
			return []any{fmt.Sprint("c", i%countryCount), r.Float64(), r.Float64()}
		})
	}
	model := trainModel(t, generate(1), leastSquares)
	for range 2 {
		live := model.Signature()
		prior := models.Prior{Targets: live.Targets, Columns: live.ListInputColumns(), Excluded: live.Excluded}
		model = trainPlan(t, must(models.NewPlan(t.Context(), readTable(t, generate(3)), parseOptions(leastSquares), prior, learn.DefaultLimits())))
		assertWarning(t, model.Report().Warnings, `"country" was left out`, "live version")
	}
}

func TestEachEncodingIsDeterministicRestorableAndBatchInvariant(t *testing.T) {
	for _, data := range []string{generateHourly(400), generateShops("shop", 400, 100, formatShopName), generateReviews(400, true)} {
		c := testCase{data: data, options: leastSquares, model: trainModel(t, data, leastSquares)}
		for _, check := range []func(*testing.T, testCase){checkDeterminism, checkRoundTrip, checkBatchInvariance, checkConcurrentPrediction} {
			check(t, c)
		}
		loaded := must(models.Load(bytes.NewReader(saveModel(t, c.model))))
		if psi := measureDrift(t, loaded, readTable(t, data)).Features[0]; psi > 0.1 {
			t.Errorf("the training rows have PSI %g under the encoding %s", psi, loaded.Report().Features[0].Encoding)
		}
	}
}
