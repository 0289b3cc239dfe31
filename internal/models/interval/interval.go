// Package interval implements normalized conformal prediction intervals for one regression target. It treats the
// model as a black box, and needs only encoded rows with their out-of-sample predictions.
//
// A scale model estimates the error scale σ(x) of a row. The interval is ŷ + σ(x)·[q₁, q₂], where q₁ and q₂ are
// quantiles of the out-of-sample scores (y − ŷ)/σ(x).
package interval

import (
	"context"
	"errors"
	"math"
	"slices"
)

const (
	// MinRows is the minimum number of out-of-sample rows for Fit.
	MinRows = 10
	// MaxRows is the number of rows beyond which more would change the coverage by under 0.5%.
	MaxRows = 6000
	// maxQuantiles trades the precision of extreme levels for the size of a saved model.
	maxQuantiles = 401
)

// Model computes one target's intervals. It is immutable, and stored as JSON.
type Model struct {
	// Terms sum to log σ(x).
	Terms []Term `json:"terms"`
	// Quantiles holds the scores at equally spaced ranks, from the minimum to the maximum.
	Quantiles []float64 `json:"quantiles"`
	// Rows counts the scores.
	Rows int `json:"rows"`
	// LowerTail is the fraction of the uncovered outcomes that lie below the interval.
	LowerTail float64 `json:"lower_tail"`
	// Min and Max are the target's natural bounds, or nil.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// Sample is an encoded row with its out-of-sample prediction and its target.
type Sample struct {
	Inputs            []float64
	Predicted, Actual float64
}

// Fit calibrates a model on MinRows to MaxRows samples in random order. Unless isAdaptive, σ is constant.
func Fit(ctx context.Context, samples []Sample, isAdaptive bool) (*Model, error) {
	m, logScales := &Model{Rows: len(samples), LowerTail: 0.5}, make([]float64, len(samples))
	if isAdaptive {
		m.Terms, logScales = fitScale(ctx, samples)
	}
	scores := make([]float64, len(samples))
	for i, s := range samples {
		scores[i] = (s.Actual - s.Predicted) / math.Exp(logScales[i])
	}
	slices.Sort(scores)
	m.Quantiles = make([]float64, min(len(scores), maxQuantiles))
	for i := range m.Quantiles {
		m.Quantiles[i] = interpolate(scores, float64(i)/float64(len(m.Quantiles)-1))
	}
	m.selectLowerTail()
	return m, ctx.Err()
}

// selectLowerTail moves the interval toward the dense side of skewed errors. Selection on the calibration scores
// costs coverage, so it needs enough rows and a clear gain.
func (m *Model) selectLowerTail() {
	const minRows, level, maxWidthRatio = 200, 0.9, 0.95
	if m.Rows < minRows {
		return
	}
	low, high := m.ComputeScoreRange(level)
	bestWidth, candidate := maxWidthRatio*(high-low), *m
	for _, candidate.LowerTail = range []float64{0.3, 0.7} {
		low, high = candidate.ComputeScoreRange(level)
		if high-low < bestWidth {
			bestWidth, m.LowerTail = high-low, candidate.LowerTail
		}
	}
}

// SetNaturalBounds infers the bounds from the range of the training targets: 0 for a target of one sign, 1 for a
// fraction and 100 for a percentage that reaches it.
func (m *Model) SetNaturalBounds(low, high float64) {
	if low >= 0 {
		m.Min = new(0.0)
	}
	switch {
	case high <= 0:
		m.Max = new(0.0)
	case low >= 0 && high <= 1:
		m.Max = new(1.0)
	case low >= 0 && high > 99 && high <= 100:
		m.Max = new(100.0)
	}
}

// GetMaxLevel returns the coverage of the range of all n scores, (n − 1)/(n + 1).
func (m *Model) GetMaxLevel() float64 { return (float64(m.Rows) - 1) / (float64(m.Rows) + 1) }

// ComputeScoreRange returns q₁ ≤ 0 ≤ q₂ for a level in (0, 1). The order statistics i and j of n scores enclose a new
// score with probability (j − i)/(n + 1), on average over calibration sets. The level is raised by its standard
// error, up to a tenth of 1 − level, so that most single models reach it too.
func (m *Model) ComputeScoreRange(level float64) (low, high float64) {
	standardError := math.Sqrt(level * (1 - level) / float64(m.Rows))
	uncovered := max(1-(level+min(standardError, (1-level)/10))/m.GetMaxLevel(), 0)
	low, high = min(interpolate(m.Quantiles, m.LowerTail*uncovered), 0), max(interpolate(m.Quantiles, 1-(1-m.LowerTail)*uncovered), 0)
	// The short side of a skewed interval ends where the errors are dense. The served model is refitted, and a small
	// shift there costs much coverage, so that side is at least minSideRatio of the other.
	const minSideRatio = 0.4
	return min(low, -minSideRatio*high), max(high, -minSideRatio*low)
}

// Predict returns a row's interval, which contains predicted, for the result of ComputeScoreRange.
func (m *Model) Predict(inputs []float64, predicted, low, high float64) (lower, upper float64) {
	logScale := 0.0
	for i := range m.Terms {
		term := &m.Terms[i]
		logScale += term.Values[term.findBin(inputs, predicted)]
	}
	scale := math.Exp(logScale)
	lower, upper = predicted+scale*low, predicted+scale*high
	if m.Min != nil {
		lower = max(lower, min(*m.Min, predicted))
	}
	if m.Max != nil {
		upper = min(upper, max(*m.Max, predicted))
	}
	return lower, upper
}

// Validate checks a loaded model, for rows of inputCount inputs.
func (m *Model) Validate(inputCount int) error {
	if m == nil || m.Rows < 2 || len(m.Quantiles) < 2 || !slices.IsSorted(m.Quantiles) || m.LowerTail < 0 || m.LowerTail > 1 {
		return errors.New("an interval model needs at least 2 rows, at least 2 ascending quantiles, and a lower_tail from 0 to 1")
	}
	for _, term := range m.Terms {
		if term.Input < predictionInput || term.Input >= inputCount || len(term.Values) != len(term.Edges)+1 {
			return errors.New("an interval term has an input out of range, or not one value more than edges")
		}
	}
	return nil
}

// Bytes estimates the memory that m holds.
func (m *Model) Bytes() int64 {
	size := 128 + 8*len(m.Quantiles)
	for _, term := range m.Terms {
		size += 64 + 16*len(term.Values)
	}
	return int64(size)
}

// interpolate returns the linearly interpolated quantile of at least 2 sorted values.
func interpolate(sorted []float64, fraction float64) float64 {
	position := fraction * float64(len(sorted)-1)
	i := min(int(position), len(sorted)-2)
	return min(sorted[i]+(position-float64(i))*(sorted[i+1]-sorted[i]), sorted[i+1])
}
