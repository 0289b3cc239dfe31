package adaline_test

import (
	"bytes"
	"encoding/gob"
	"math"
	"testing"

	"github.com/radialine/radialine/internal/models/adaline"
	"github.com/radialine/radialine/internal/models/learn"
)

type savedStatistics struct {
	Mean, Covariance []float64
	L2               float64
}

// loadWithStatistics stores the weights of network with other statistics, which are nil in format 1, and loads them.
func loadWithStatistics(t *testing.T, network learn.Network, statistics *savedStatistics) (learn.Network, error) {
	t.Helper()
	saved := struct {
		Adaline    learn.Layer
		Statistics *savedStatistics
	}{Statistics: statistics}
	saved.Adaline.Weights, saved.Adaline.Bias = network.(learn.Linear).Coefficients()
	var buffer bytes.Buffer
	if err := gob.NewEncoder(&buffer).Encode(saved); err != nil {
		t.Fatal(err)
	}
	return adaline.Algorithm{}.Load(&buffer)
}

func TestUpdateWithoutStatisticsWeighsTheBatch(t *testing.T) {
	earlier := newLinearSet(500, 5, 1, 0.1)
	start, err := loadWithStatistics(t, mustFit(t, earlier, `{}`).Network, nil)
	if err != nil {
		t.Fatal(err)
	}
	// Shifting the targets by 1 moves the optimum by the batch's fraction of the weight.
	batch := mapRows(newLinearSet(500, 5, 1, 0.1), func(_ int, _, t []float64) { t[0]++ })
	batch.WarmStart, batch.WarmStartRows = start, 1500
	for params, expected := range map[string]float64{`{}`: 0.75, `{"forgetting": 0.9}`: 0} {
		if actual := computeRMSE(mustFit(t, batch, params).Network, batch)[0]; math.Abs(actual-math.Hypot(expected, 0.1)) > 0.02 {
			t.Errorf("%s: RMSE on the batch is %g, expected a bias of %g", params, actual, expected)
		}
	}
}

func TestLoadRejectsInvalidStatistics(t *testing.T) {
	network := mustFit(t, newANDSet(), `{}`).Network
	for _, statistics := range []savedStatistics{
		{Mean: []float64{0}, Covariance: []float64{1, 0, 1}},
		{Mean: []float64{0, 0}, Covariance: []float64{1, 0}},
		{Mean: []float64{0, 0}, Covariance: []float64{1, math.NaN(), 1}},
		{Mean: []float64{0, 0}, Covariance: []float64{1, 0, 1}, L2: -1},
	} {
		if _, err := loadWithStatistics(t, network, &statistics); err == nil {
			t.Errorf("%v was accepted", statistics)
		}
	}
}
