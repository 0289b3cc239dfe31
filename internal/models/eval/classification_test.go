package eval_test

import (
	"math"
	"testing"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
)

func TestWeightedMetricsMatchHandCalculation(t *testing.T) {
	// By descending probability of class 1: + (weight 1), a tie of − (2) and + (3), and − (4).
	set := eval.Set{
		Predicted: eval.Predictions{Classes: []int{1, 0, 0, 0}, Probabilities: []float64{0.1, 0.9, 0.6, 0.4, 0.6, 0.4, 0.8, 0.2}},
		Actual:    features.Outcomes{Classes: []int{1, 0, 1, 0}, Weights: []float64{1, 2, 3, 4}},
		Baseline:  eval.Baseline{Means: []float64{0.6, 0.4}},
	}
	metrics := set.ComputeMetrics(&features.Target{Labels: make([]features.Label, 2), Positive: new(1), Threshold: new(0.4)})
	for metric, expected := range map[eval.Metric]float64{
		eval.Accuracy: 0.8, eval.Precision: 4.0 / 6, eval.Recall: 1, eval.F1: 0.8, eval.BalancedAccuracy: 5.0 / 6,
		eval.AUC: 21.0 / 24, eval.AveragePrecision: 0.25 + 0.75*4/6,
	} {
		if actual := *metrics.GetValue(metric); math.Abs(actual-expected) > 1e-12 {
			t.Errorf("%s is %v, expected %v", metric, actual, expected)
		}
	}
	for metric, expected := range map[eval.Metric]float64{eval.F1: 0.3, eval.Precision: 0.65, eval.Recall: 0.3} {
		if actual := set.SelectThreshold(1, metric); actual != expected {
			t.Errorf("the threshold for %s is %v, expected %v", metric, actual, expected)
		}
	}
}
