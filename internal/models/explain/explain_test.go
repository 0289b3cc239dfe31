package explain_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/models/explain"
)

func newExplainer(featureCount int) *explain.Explainer {
	e := &explain.Explainer{Reference: make([]float64, featureCount), OutputCount: 1, BlockRows: 24}
	for i := range featureCount {
		e.Features = append(e.Features, explain.Span{From: i, To: i + 1})
	}
	return e
}

// At a row of ones, the Shapley value divides each monomial equally among its factors.
func TestContributionsOfPolynomials(t *testing.T) {
	for _, c := range []struct {
		featureCount     int
		cubic, tolerance float64
	}{{8, 3, 1e-12}, {20, 0, 1e-12}, {20, 3, 0.35}, {700, 0, 1e-12}} {
		base, contributions, err := newExplainer(c.featureCount).Explain(t.Context(), slices.Repeat([]float64{1}, c.featureCount), func(dst, inputs []float64) {
			for i := range dst {
				x := inputs[i*c.featureCount:]
				dst[i] = 7 + 5*x[0] + 4*x[1]*x[2] + c.cubic*x[3]*x[4]*x[5]
			}
		})
		expected := make([]float64, c.featureCount)
		copy(expected, []float64{5, 2, 2, c.cubic / 3, c.cubic / 3, c.cubic / 3})
		if err != nil || base[0] != 7 || !floats.EqualApprox(contributions, expected, c.tolerance) {
			t.Errorf("%+v: base %v, contributions %v, error %v", c, base, contributions, err)
		}
	}
}

func TestCancellationStopsEvaluation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	callCount := 0
	_, _, err := newExplainer(20).Explain(ctx, slices.Repeat([]float64{1}, 20), func(_, _ []float64) {
		callCount++
		cancel()
	})
	if !errors.Is(err, context.Canceled) || callCount != 1 {
		t.Errorf("error %v after %d calls", err, callCount)
	}
}
