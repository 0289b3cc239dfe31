package learn

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/parallel"
)

// Moments holds the mean and the population variance of each column of a matrix.
type Moments struct {
	Mean, Variance []float64
	// MaxSquaredNorm is the largest |x|² of a row.
	MaxSquaredNorm float64
}

// ComputeMoments computes the moments of the listed rows of m. A constant column's variance is exactly zero.
func ComputeMoments(ctx context.Context, m *mat.Dense, rows []int) (Moments, error) {
	const maxParts, minPartValues = 16, 1 << 18
	raw, origin := m.RawMatrix(), m.RawRowView(rows[0])
	partRows := max(len(rows)/maxParts, minPartValues/raw.Cols) + 1
	parts := make([]kernel.ColumnSums, (len(rows)+partRows-1)/partRows)
	err := parallel.ForBlocks(ctx, len(rows), partRows, func(from, to int) { parts[from/partRows] = kernel.SumColumns(raw.Data, rows[from:to], origin) })
	if err != nil {
		return Moments{}, err
	}
	total := Moments{Mean: make([]float64, raw.Cols), Variance: make([]float64, raw.Cols)}
	for _, part := range parts {
		kernel.Axpy(1/float64(len(rows)), part.Sums, total.Mean)
		kernel.Axpy(1/float64(len(rows)), part.Squares, total.Variance)
		total.MaxSquaredNorm = max(total.MaxSquaredNorm, part.MaxSquaredNorm)
	}
	if !(total.MaxSquaredNorm < 1e290) {
		return Moments{}, fault.New(fault.Unprocessable,
			"values beyond 1e145 are too large to train on; leave scale=true for inputs, and give a target in larger units")
	}
	for i, shift := range total.Mean {
		total.Mean[i], total.Variance[i] = origin[i]+shift, max(0, total.Variance[i]-shift*shift)
	}
	return total, nil
}

// StableRate returns a learning rate α, rounded down, with α(1 + |x|² + l2) ≤ 1 for every row, so that no
// step of the delta rule overshoots its target.
func (m Moments) StableRate(l2 float64) float64 {
	return RoundDown(1 / ClampToFinite(1+m.MaxSquaredNorm+l2))
}

// NewDivergenceError returns the error for a run that diverged at rate. It suggests stableRate.
func NewDivergenceError(rate, stableRate float64) error {
	return fault.New(fault.Unprocessable,
		"training diverged at params.learning_rate=%g; %g would work on this table, or leave it out to have one chosen", rate, stableRate)
}

// RoundDown truncates the positive number v to one significant digit, for a reported parameter.
func RoundDown(v float64) float64 {
	exponent := int(math.Floor(math.Log10(v)))
	if exponent >= 0 {
		return math.Floor(v/math.Pow10(exponent)) * math.Pow10(exponent)
	}
	scale := math.Pow10(min(-exponent, 308))
	return max(1, math.Floor(v*scale)) / scale
}
