package madaline

import (
	"math"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// stepSize holds the update magnitudes at one point of a run.
type stepSize struct {
	alpha        float64
	isNormalized bool
	// Rule II tries to flip only units with |net| < maxFlipNet, and sets a flipped net's magnitude to flipMargin.
	maxFlipNet, flipMargin float64
}

// getRate returns Rule I's rate for the pattern x.
func (s stepSize) getRate(x []float64) float64 {
	if s.isNormalized {
		return s.alpha / (1 + kernel.Dot(x, x))
	}
	return s.alpha
}

// computeStepSize returns the step size at progress, a fraction of the run: the user's constant rate, or one
// that decays linearly to zero.
func (f *fitter) computeStepSize(a architecture, progress float64) stepSize {
	s := stepSize{alpha: f.Rate, maxFlipNet: math.Inf(1), flipMargin: 0.1}
	if f.Rate > 0 {
		return s
	}
	remaining := 1 - progress
	if f.start != nil {
		remaining /= 4 // a warm start needs smaller updates
	}
	s.alpha, s.isNormalized = 0.5*remaining, true
	if a.Rule == ruleII {
		s.alpha = 0.15 * remaining
	}
	if f.isAutomatic {
		// A flip that barely crosses zero is undone by the next pattern, so require a margin.
		s.maxFlipNet, s.flipMargin = 0.7*remaining, 0.7
	}
	return s
}

// getMargin returns the minimum t·net of a correct output. Without a margin, the rules stop moving a
// decision boundary as soon as it separates the training rows, and the classes' scores are not comparable.
func (f *fitter) getMargin() float64 {
	if f.isAutomatic {
		return learn.ValueOr(f.Margin, 0.5)
	}
	return learn.ValueOr(f.Margin, 0)
}
