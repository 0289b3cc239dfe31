package adaline_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/models/adaline"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/learn/learntest"
)

func mustFit(t testing.TB, set *learn.TrainingSet, params string) *learn.Result {
	t.Helper()
	return learntest.Fit(t, adaline.Algorithm{}, set, params)
}

func newANDSet() *learn.TrainingSet {
	p := learntest.NewTruthTable(1, 0, 0, 0)
	p.Textbook = true
	return p
}

func TestANDMatchesTextbook(t *testing.T) {
	p := newANDSet()
	var history []learn.Epoch
	p.Observer.OnEpoch = func(e learn.Epoch) { history = append(history, e) }
	result := mustFit(t, p, `{"learning_rate": 0.1, "tolerance": 0.05, "trace": true}`)
	if result.Epochs != 4 || result.StopReason != learn.Converged || len(history) != 4 || len(result.Trace.Rows) != 16 {
		t.Fatalf("%d epochs, %s, %d history entries, %d trace rows", result.Epochs, result.StopReason, len(history), len(result.Trace.Rows))
	}
	learntest.AssertClose(t, "weights", learntest.FlattenFirstLayer(result.Network), []float64{0.400114, 0.365009, -0.434128}, 5e-7)
	if actual := strings.Join(result.Trace.Columns, " "); actual != "epoch row x1 x2 target net y error squared_error w1 w2 b" {
		t.Errorf("columns are %s", actual)
	}
	rows := result.Trace.Rows
	learntest.AssertClose(t, "second pattern", rows[1], []float64{1, 2, 1, -1, -1, 0.1, 1, -1.1, 1.21, -0.01, 0.21, -0.01}, 1e-15)
	learntest.AssertClose(t, "epoch 1", rows[3][9:], []float64{0.1779, 0.1559, -0.1979}, 1e-15)
	learntest.AssertClose(t, "epoch 2", rows[7][9:], []float64{0.28852339, 0.25711319, -0.31780539}, 1e-15)
	learntest.AssertClose(t, "history", []float64{history[0].Loss, *history[0].MaxWeightChange},
		[]float64{(rows[0][8] + rows[1][8] + rows[2][8] + rows[3][8]) / 4, 0.1979}, 1e-15)
}

func TestInitialWeightsAndWarmStartResumeTraining(t *testing.T) {
	const oneEpoch = `{"learning_rate": 0.1, "max_epochs": 1`
	expected := []float64{0.28852339, 0.25711319, -0.31780539}
	for _, initial := range []string{`[0.1779, 0.1559]`, `[[0.1779, 0.1559]]`} {
		result := mustFit(t, newANDSet(), oneEpoch+`, "initial_bias": -0.1979, "initial_weights": `+initial+`}`)
		learntest.AssertClose(t, initial, learntest.FlattenFirstLayer(result.Network), expected, 1e-15)
	}
	p := newANDSet()
	p.WarmStart = mustFit(t, newANDSet(), oneEpoch+`}`).Network
	before := learntest.FlattenFirstLayer(p.WarmStart)
	learntest.AssertClose(t, "continued", learntest.FlattenFirstLayer(mustFit(t, p, oneEpoch+`}`).Network), expected, 1e-15)
	if !slices.Equal(learntest.FlattenFirstLayer(p.WarmStart), before) {
		t.Error("the warm start modified p.WarmStart")
	}
}
