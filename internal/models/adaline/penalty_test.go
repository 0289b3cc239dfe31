package adaline

import (
	"math"
	"testing"
)

func TestFindGridMinimumOfUnimodalLoss(t *testing.T) {
	const size, maxEvaluations = 27, 10
	for expected := range size {
		for _, leftSlope := range []float64{0.01, 1, 100} {
			evaluationCount := 0
			actual := findGridMinimum(size, func(index int) float64 {
				evaluationCount++
				return math.Max(float64(index-expected), leftSlope*float64(expected-index))
			})
			if actual != expected || evaluationCount > maxEvaluations {
				t.Errorf("leftSlope=%g produced index %d in %d evaluations, expected index %d", leftSlope, actual, evaluationCount, expected)
			}
		}
	}
}
