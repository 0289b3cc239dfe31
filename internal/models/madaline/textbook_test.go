package madaline_test

import (
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/learn/learntest"
	"github.com/radialine/radialine/internal/models/madaline"
)

func mustFit(t testing.TB, set *learn.TrainingSet, params string) *learn.Result {
	t.Helper()
	return learntest.Fit(t, madaline.Algorithm{}, set, params)
}

func newXORSet() *learn.TrainingSet { return learntest.NewTruthTable(0, 1, 1, 0) }

func TestXORMatchesTextbook(t *testing.T) {
	for _, weights := range []string{`[[0.05, 0.2], [0.1, 0.2]]`, `[0.05, 0.2, 0.1, 0.2]`} {
		p := newXORSet()
		var losses []float64
		p.Observer.OnEpoch = func(e learn.Epoch) { losses = append(losses, e.Loss) }
		result := mustFit(t, p, `{"learning_rate": 0.5, "tolerance": 0.1, "shuffle": false, "trace": true,
			"initial_bias": [0.3, 0.15], "initial_weights": `+weights+`}`)
		if result.Epochs != 3 || result.StopReason != learn.Converged || len(losses) != 3 || losses[1] == 0 || losses[2] != 0 {
			t.Fatalf("%d epochs, %s, losses %v", result.Epochs, result.StopReason, losses)
		}
		learntest.AssertClose(t, "weights", learntest.FlattenFirstLayer(result.Network),
			[]float64{1.3203125, -1.3390625, -1.0671875, -1.2921875, 1.2859375, -1.0765625}, 1e-14)
		if actual := strings.Join(result.Trace.Columns, " "); actual != "epoch row x1 x2 target net1 net2 z1 z2 y_in y error w1_1 w1_2 b1 w2_1 w2_2 b2" {
			t.Errorf("columns are %s", actual)
		}
		learntest.AssertClose(t, "first pattern", result.Trace.Rows[0],
			[]float64{1, 1, 1, 1, -1, 0.55, 0.45, 1, 1, 1.5, 1, -2, -0.725, -0.575, -0.475, -0.625, -0.525, -0.575}, 1e-15)
		vote := result.Network.Weights()["layers"].([]learn.Layer)[0]
		learntest.AssertClose(t, "output unit", append(vote.Weights[0], vote.Bias...), []float64{0.5, 0.5, 0.5}, 0)
	}
}
