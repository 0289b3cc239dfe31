package madaline

import (
	"math"
	"testing"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/learn/learntest"
)

// Each case has three hidden units whose nets on x = 1 are 0.2, 0.4 and 0.6, and the target −1.
func TestRuleIIAppliesMinimalDisturbance(t *testing.T) {
	hidden := learn.Layer{Weights: [][]float64{{0.2}, {0.4}, {0.6}}, Bias: []float64{0, 0, 0}}
	unit := func(bias float64, weights ...float64) learn.Layer {
		return learn.Layer{Weights: [][]float64{weights}, Bias: []float64{bias}}
	}
	for name, c := range map[string]struct {
		nextLayer []learn.Layer
		// expected holds each hidden unit's weight and bias, and top the output unit's.
		expected, top []float64
	}{
		"the least confident flip is enough": {
			[]learn.Layer{unit(-2, 1, 1, 1)}, []float64{0.05, -0.15, 0.4, 0, 0.6, 0}, []float64{1, 1, 1, -2}},
		"a flip that raises the error is dropped": {
			[]learn.Layer{unit(0, -1, 1, 1)}, []float64{0.2, 0, 0.15, -0.25, 0.6, 0}, []float64{-1, 1, 1, 0}},
		"no flip helps, so the output adapts": {
			[]learn.Layer{unit(4, -1, -1, -1)}, []float64{0.2, 0, 0.4, 0, 0.6, 0}, []float64{-1.25, -1.25, -1.25, 3.75}},
		"only a pair helps": {
			[]learn.Layer{unit(0, 1, 1, 1), unit(0, 1)}, []float64{0.05, -0.15, 0.15, -0.25, 0.6, 0}, []float64{1, 0}},
	} {
		net := &network{}
		for _, layer := range append([]learn.Layer{hidden}, c.nextLayer...) {
			units, err := layer.Units()
			if err != nil {
				t.Fatal(err)
			}
			net.layers = append(net.layers, units)
		}
		pattern := kernel.Patterns{X: []float64{1}, T: []float64{-1}, TargetCount: 1, TableRows: 1, Rows: []int{0}}
		if count, err := newRuleIITrainer(net, 0).trainPatterns(t.Context(), pattern, stepSize{alpha: 0.5, maxFlipNet: math.Inf(1), flipMargin: 0.1}); err != nil || count.signErrors != 1 {
			t.Fatalf("%s: %+v, %v", name, count, err)
		}
		first, top := net.layers[0], net.layers[len(net.layers)-1]
		var actual []float64
		for j, bias := range first.Bias() {
			actual = append(actual, first.Weights(j)[0], bias)
		}
		learntest.AssertClose(t, name, actual, c.expected, 1e-15)
		learntest.AssertClose(t, name, append(top.Weights(0), top.Bias()...), c.top, 1e-15)
	}
}
