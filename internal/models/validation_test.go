package models_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/tabular"
)

// generateVisits has 8 rows for each patient from firstPatient on. y is x plus a larger patient effect,
// which the constant height identifies but does not predict.
func generateVisits(column string, firstPatient, patientCount int) string {
	return generateCSV(column+",height,x,y", 8*patientCount, func(i int, r *rand.Rand) []any {
		patient, x := firstPatient+i%patientCount, r.NormFloat64()
		return []any{fmt.Sprint("P", patient), getEffect(-patient - 1), x, x + math.Copysign(2, getEffect(patient)) + 0.1*r.NormFloat64()}
	})
}

// generateDated has a row per day from firstDay on, in which the slope of y on x falls from 3 to 0 over 800 days.
func generateDated(firstDay, dayCount int) string {
	return generateCSV("date,x,y", dayCount, func(i int, r *rand.Rand) []any {
		day, x := firstDay+i*7%dayCount, r.NormFloat64()
		return []any{time.Date(2020, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), x, max(3-float64(day)*3/800, 0)*x + r.NormFloat64()}
	})
}

func TestSplitSelection(t *testing.T) {
	visits, dated := generateVisits("patient_id", 0, 40), generateDated(0, 200)
	for _, c := range []struct{ data, options, expected, features string }{
		{visits, ``, `{"method":"group","column":"patient_id","automatic":true}`, "patient_id,height,x"},
		{generateVisits("who", 0, 40), ``, `{"method":"group","column":"who","automatic":true}`, "who,height,x"},
		{generateVisits("who", 0, 40), `"ignore": "height"`, `{"method":"random"}`, "who,x"},
		{visits, `"split": "random"`, `{"method":"random"}`, "patient_id,height,x"},
		{visits, `"validation": 0`, `null`, "patient_id,height,x"},
		{visits, `"group": "patient_id"`, `{"method":"group","column":"patient_id"}`, "height,x"},
		{visits, `"group": "patient_id", "features": "patient_id,x"`, `{"method":"group","column":"patient_id"}`, "patient_id,x"},
		{visits, `"group": "patient_id", "order_by": "x"`, `{"method":"time","column":"x","group":"patient_id"}`, "height,x"},
		{dated, ``, `{"method":"time","column":"date","automatic":true}`, "date,x"},
		{dated, `"ignore": "date"`, `{"method":"random"}`, "x"},
		{dated, `"ignore": "date", "order_by": "date"`, `{"method":"time","column":"date"}`, "x"},
	} {
		plan := must(preparePlan(t, c.data, c.options))
		if split, features := toJSON(plan.Split), joinFeatureNames(plan.Features); split != c.expected || features != c.features {
			t.Errorf("{%s}: got split %s and features %s, expected %s and %s", c.options, split, features, c.expected, c.features)
		}
	}
}

func TestInvalidSplitOptionsAreRejected(t *testing.T) {
	data := generateCSV("one,kind,x,y", 40, func(i int, r *rand.Rand) []any { return []any{1, fmt.Sprint("k", i%3), r.Float64(), r.Float64()} })
	for options, substring := range map[string]string{
		`"group": "one"`: "single value", `"order_by": "one"`: "single value", `"order_by": "kind"`: "holds text",
		`"group": "y"`: "is the target", `"group": "kind,x"`: "one column", `"order_by": "z"`: `order_by names "z"`,
	} {
		_, err := preparePlan(t, data, options)
		assertFault(t, err, fault.Unprocessable, substring)
	}
	for options, substring := range map[string]string{`"split": "time"`: "order_by", `"group": "kind", "horizon": 2`: "forecast"} {
		_, err := preparePlan(t, data, options)
		assertFault(t, err, fault.Invalid, substring)
	}
}

func TestValidationScoresNewAndKnownEntities(t *testing.T) {
	for _, options := range []string{leastSquares, ``, `"group": "patient_id"`} {
		if options != leastSquares && testing.Short() {
			continue
		}
		model := trainModel(t, generateVisits("patient_id", 0, 300), options)
		metrics := model.Report().Metrics
		newEntities := evaluateRows(t, model, generateVisits("patient_id", 1000, 300)).Metrics
		assertNear(t, "validation RMSE with "+options, *metrics.Validation.RMSE, *newEntities.RMSE, 0.3)
		if isDetected := model.Report().Split.IsAutomatic; isDetected != (metrics.KnownGroups != nil) {
			t.Fatalf("{%s}: got metrics %s", options, toJSON(metrics))
		} else if isDetected {
			assertAtLeast(t, "r2 on known entities", *metrics.KnownGroups.R2, 0.95)
		}
	}
}

func TestTuningOnASmallTableFollowsTheGroups(t *testing.T) {
	generate := func(firstPatient, patientCount int) string {
		return generateCSV("patient_id,height,weight,x,y", 6*patientCount, func(i int, r *rand.Rand) []any {
			patient, x := firstPatient+i%patientCount, r.NormFloat64()
			return []any{patient, getEffect(-patient - 1), getEffect(-patient - 100_000), x, x + 2*getEffect(patient) + 0.1*r.NormFloat64()}
		})
	}
	// The patient effect alone gives an RMSE of 2. A network that interpolates it by height and weight has over 3.
	model := trainModel(t, generate(0, 30), `"group": "patient_id"`)
	if rmse := *evaluateRows(t, model, generate(1000, 300)).Metrics.RMSE; rmse > 2.8 {
		t.Errorf("RMSE is %g on new patients, expected at most 2.8", rmse)
	}
}

func TestTuningOnASmallTableFollowsTheTimes(t *testing.T) {
	// The level is a random walk, whose last steps leave-one-out tuning extrapolates.
	generate := func(firstDay, dayCount int) string {
		return generateCSV("date,x,z,y", dayCount, func(i int, r *rand.Rand) []any {
			x, z, level := r.NormFloat64(), r.NormFloat64(), 0.0
			for day := range firstDay + i {
				level += 0.3 * getEffect(day)
			}
			return []any{time.Date(2020, 1, 1+firstDay+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), x, z, x + level + 0.2*r.NormFloat64()}
		})
	}
	computeLaterRMSE := func(options string) float64 {
		return *evaluateRows(t, trainModel(t, generate(0, 100), options), generate(100, 33)).Metrics.RMSE
	}
	if byTime, atRandom := computeLaterRMSE(``), computeLaterRMSE(`"split": "random"`); byTime > 0.8*atRandom {
		t.Errorf("RMSE on later rows is %g by default, and %g with split=random", byTime, atRandom)
	}
}

func TestValidationScoresLaterRows(t *testing.T) {
	data := generateDated(0, 800)
	model := trainModel(t, data, leastSquares)
	laterRMSE := *evaluateRows(t, model, generateDated(800, 400)).Metrics.RMSE
	assertNear(t, "validation RMSE", *model.Report().Metrics.Validation.RMSE, laterRMSE, 0.25)
	if random := trainModel(t, data, leastSquares+`, "split": "random"`).Report(); math.Abs(*random.Metrics.Validation.RMSE-laterRMSE) < 0.3 || random.Split.Method != tabular.RandomSplit {
		t.Errorf("split=random has RMSE %g, expected it to be far below %g", *random.Metrics.Validation.RMSE, laterRMSE)
	}
}

func TestTableSortedByClassIsNotSplitByTime(t *testing.T) {
	data := generateCSV("date,x,y", 100, func(i int, r *rand.Rand) []any {
		return []any{time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), r.Float64(), pick(i < 90, "a", "b")}
	})
	if split := must(preparePlan(t, data, "")).Split; split.Method != tabular.RandomSplit {
		t.Errorf("got split %+v, which leaves class b without training rows", split)
	}
}
