package learn

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
)

// LBFGS is a bounded run of L-BFGS. It drives gonum's method itself, because optimize.Minimize
// takes no context and runs on goroutines where a panic would end the process.
type LBFGS struct {
	MaxEvaluations int
	// The run ends after two steps in a row that reduce the objective by less than AbsoluteGain + RelativeGain·|value|.
	AbsoluteGain, RelativeGain float64
}

// Minimize sets x to the best point found, and returns the objective value there. The objective writes its
// gradient, and may return +Inf where it is undefined.
func (l LBFGS) Minimize(ctx context.Context, objective func(gradient, x []float64) float64, x []float64) (float64, error) {
	location := &optimize.Location{X: slices.Clone(x), Gradient: make([]float64, len(x))}
	evaluate := func() (isFinite bool) {
		location.F = objective(location.Gradient, location.X)
		checksum := location.F + floats.Norm(location.Gradient, 1)
		return !math.IsNaN(checksum) && !math.IsInf(checksum, 0)
	}
	if !evaluate() {
		return location.F, ctx.Err()
	}
	best, previous, slowSteps := location.F, location.F, 0
	method := optimize.LinesearchMethod{
		NextDirectioner: &optimize.LBFGS{Store: min(15, l.MaxEvaluations)},
		Linesearcher:    &optimize.MoreThuente{},
	}
	operation, searchErr := method.Init(location)
	for evaluations := 0; searchErr == nil && slowSteps < 2 && ctx.Err() == nil; operation, searchErr = method.Iterate(location) {
		if operation == optimize.MajorIteration {
			slowSteps++
			if previous-location.F > l.AbsoluteGain+l.RelativeGain*math.Abs(location.F) {
				slowSteps = 0
			}
			previous = location.F
			continue
		}
		evaluations++
		if evaluations > l.MaxEvaluations || !evaluate() {
			break
		}
		if location.F < best {
			best = location.F
			copy(x, location.X)
		}
	}
	return best, ctx.Err()
}
