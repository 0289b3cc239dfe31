package api_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// buildParcelsCSV returns rows whose price follows their weight, which is offset by shift standard deviations.
func buildParcelsCSV(seed uint64, rows int, shift float64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	return buildCSV("weight,distance,zone,price", rows, func(int) string {
		weight, distance := random.NormFloat64()+shift, random.ExpFloat64()
		return fmt.Sprintf("%.4f,%.4f,%c,%.4f", weight, distance, 'a'+rune(random.IntN(4)), 3*weight+distance)
	})
}

const fastParcelOptions = "target=price&algorithm=adaline&params.rule=least_squares"

func TestDriftDetectsShiftedInput(t *testing.T) {
	s := servertest.New(t)
	s.Train("model=m&"+fastParcelOptions, buildParcelsCSV(1, 1000, 0))

	unused := s.Get("/models/m/drift").RequireStatus(200)
	assertEqual(t, "PSI without rows", unused.JSON("input_psi")+unused.JSON("output_psi")+unused.JSON("features.0.psi"), "nullnullnull")
	assertContains(t, "reason", unused.Text("reason"), "0 recent rows")

	s.Post("/predict?model=m", buildParcelsCSV(2, 900, 0)).RequireStatus(200)
	unshifted := s.Get("/models/m/drift").RequireStatus(200)
	assertEqual(t, "rows", unshifted.Number("rows"), 900)
	if unshifted.Number("input_psi") > 0.02 || unshifted.Number("output_psi") > 0.02 {
		t.Errorf("rows like those of training drifted: %s", unshifted.Body)
	}

	s.Post("/predict?model=m@1", buildParcelsCSV(3, 300, 4)).RequireStatus(200)
	shifted := s.Get("/models/m/drift").RequireStatus(200)
	if shifted.Number("features.0.psi") < 0.25 || shifted.Number("output_psi") < 0.25 || shifted.Number("input_psi") != shifted.Number("features.0.psi") {
		t.Errorf("the shifted weight did not show: %s", shifted.Body)
	}
	if shifted.Number("features.1.psi") > 0.02 || shifted.Number("features.2.psi") > 0.02 {
		t.Errorf("columns that did not move drifted: %s", shifted.Body)
	}

	s.Train("model=m&promote=true&"+fastParcelOptions, buildParcelsCSV(4, 1000, 4))
	assertEqual(t, "rows of the new version", s.Get("/models/m/drift").RequireStatus(200).Number("rows"), 0)
}

func TestDriftCountsAnomaliesByFeature(t *testing.T) {
	s := servertest.New(t)
	s.Train("model=m&promote=true&"+fastParcelOptions, buildParcelsCSV(1, 200, 0))
	s.Post("/predict?model=m", "weight,distance,zone\n,1,a\n,900,z\n0,1,a\n").RequireStatus(200)
	assertEqual(t, "features", s.Get("/models/m/drift").RequireStatus(200).JSON("features"), `[`+
		`{"missing":2,"name":"weight","out_of_range":0,"psi":null,"unseen":0},`+
		`{"missing":0,"name":"distance","out_of_range":1,"psi":null,"unseen":0},`+
		`{"missing":0,"name":"zone","out_of_range":0,"psi":null,"unseen":1}]`)
}

func TestDriftIgnoresSyntheticRows(t *testing.T) {
	s := servertest.New(t)
	s.Train("model=m&"+fastParcelOptions, buildParcelsCSV(1, 200, 0))
	s.Post("/predict?model=m&drift=false", buildParcelsCSV(2, 100, 50)).RequireStatus(200)
	s.Post("/predict", object{"model": "m", "drift": false, "instances": [][]any{{50, 1, "a"}}}).RequireStatus(200)
	s.Post("/v2/models/m/infer", object{"parameters": object{"drift": false}, "inputs": []object{
		{"name": "weight", "datatype": "FP64", "shape": []int{1}, "data": []int{50}},
		{"name": "distance", "datatype": "FP64", "shape": []int{1}, "data": []int{1}},
		{"name": "zone", "datatype": "BYTES", "shape": []int{1}, "data": []string{"a"}},
	}}).RequireStatus(200)
	s.Post("/predict?model=m&drift=true", buildParcelsCSV(2, 3, 0)).RequireStatus(200)

	drift := s.Get("/models/m/drift").RequireStatus(200)
	assertEqual(t, "rows", drift.Number("rows"), 3)
	assertEqual(t, "values out of range", drift.Number("features.0.out_of_range"), 0)
	metrics := string(s.Get("/metrics").RequireStatus(200).Body)
	assertContains(t, "metrics", metrics, `radialine_predictions_total{model="m"} 105`)
	assertContains(t, "metrics", metrics, `radialine_irregular_values_total{kind="out_of_range",model="m"} 0`)
}

func TestDriftUsesSavedBaseline(t *testing.T) {
	storetest.SkipIfShort(t)
	s := servertest.New(t)
	s.Train("model=tiny&"+fastParcelOptions, buildParcelsCSV(1, 12, 0))
	s.Post("/predict?model=tiny", buildParcelsCSV(2, 200, 0)).RequireStatus(200)
	assertContains(t, "reason", s.Get("/models/tiny/drift").RequireStatus(200).Text("reason"), "fewer than 20 rows")

	// A warm start on many rows gets a new baseline. One on a few rows keeps its parent's.
	s.Train("model=m&target=price&algorithm=adaline", buildParcelsCSV(1, 500, 0))
	s.Train("model=many&from=m&target=price", buildParcelsCSV(2, 500, 2))
	s.Train("model=few&from=m&target=price", buildParcelsCSV(2, 5, 2))
	for model, drifts := range map[string]bool{"m": true, "many": false, "few": true} {
		s.Post("/predict?model="+model, buildParcelsCSV(3, 500, 2)).RequireStatus(200)
		assertEqual(t, model+" drifts", s.Get("/models/"+model+"/drift").RequireStatus(200).Number("input_psi") > 0.1, drifts)
	}
}

func TestDriftErrors(t *testing.T) {
	s := servertest.New(t)
	s.Get("/models/absent/drift").AssertProblem(404, "absent")
	s.Train("model=series&task=forecast&algorithm=adaline&target=y", buildCSV("y", 60, func(i int) string { return fmt.Sprint(i%7 + i) }))
	s.Get("/models/series/drift").AssertProblem(422, "forecast model")
}
