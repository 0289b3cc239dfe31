package adaline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// maxStatisticsInputs limits the stored covariance to about 1 MB.
const maxStatisticsInputs = 512

// inputStatistics is what recursive least squares needs of the earlier rows. Its field names are part of the
// storage format.
type inputStatistics struct {
	Mean []float64
	// Covariance holds the rows of the upper triangle.
	Covariance []float64
	// L2 is the penalty under which the network's weights are optimal.
	L2 float64
}

// needsStatistics excludes forecasts, which cannot be continued, and validation fits, which are not stored.
func needsStatistics(set *learn.TrainingSet) bool {
	return set.Task != learn.Forecast && set.WarmStart == nil && len(set.ValidationRows) == 0 && set.Shape().Inputs <= maxStatisticsInputs
}

// estimateStatisticsBytes covers computing the statistics, or merging and decomposing them.
func estimateStatisticsBytes(shape learn.DatasetShape) int64 {
	const matrixCount = 6
	if shape.Task == learn.Forecast || shape.Inputs > maxStatisticsInputs {
		return 0
	}
	return matrixCount * kernel.UnitsBytes(shape.Inputs, shape.Inputs)
}

// newStatistics converts a result of computeCovariance.
func newStatistics(standardized blas64.General, standard *learn.InputTransform, l2 float64) *inputStatistics {
	s := &inputStatistics{Mean: standard.Center, L2: l2}
	for i, scale := range standard.Scale {
		diagonal := len(s.Covariance)
		for j := i; j < len(standard.Scale); j++ {
			s.Covariance = append(s.Covariance, kernel.Row(standardized, i)[j]/scale/standard.Scale[j])
		}
		s.Covariance[diagonal] = max(s.Covariance[diagonal]-l2, 0)
	}
	return s
}

// estimateStatistics takes the correlations from a sample of rows, and the means and variances from inputs.
func estimateStatistics(ctx context.Context, set *learn.TrainingSet, rows []int, inputs learn.Moments, l2 float64) (*inputStatistics, error) {
	const maxSampleRows, maxWork = 8192, 1 << 28
	n := len(inputs.Mean)
	sample := learn.SampleRows(rows, min(maxSampleRows, maxWork/(n*n)), set.Rand(streamSamples))
	standard := set.Standardize(inputs, l2)
	c, err := computeCovariance(ctx, set, sample, standard, nil, l2)
	if err != nil {
		return nil, err
	}
	s := newStatistics(c, standard, l2)
	if len(sample) == len(rows) {
		return s, nil
	}
	// A sample underestimates the smallest eigenvalues, so its correlations are shrunk toward 0.
	shrinkage, sampled := 1-0.1*float64(n)/float64(len(sample)), s.unpack()
	factors := make([]float64, n)
	for i, variance := range inputs.Variance {
		if sampleVariance := kernel.Row(sampled, i)[i]; sampleVariance > 0 {
			factors[i] = math.Sqrt(shrinkage * variance / sampleVariance)
		}
	}
	s.Covariance = s.Covariance[:0]
	for i, variance := range inputs.Variance {
		s.Covariance = append(s.Covariance, variance)
		for j := i + 1; j < n; j++ {
			s.Covariance = append(s.Covariance, kernel.Row(sampled, i)[j]*factors[i]*factors[j])
		}
	}
	return s, nil
}

// unpack returns the covariance as the upper triangle of a new matrix.
func (s *inputStatistics) unpack() blas64.General {
	c, packed := kernel.NewMatrix(len(s.Mean), len(s.Mean)), s.Covariance
	for i := range c.Rows {
		packed = packed[copy(kernel.Row(c, i)[i:], packed):]
	}
	return c
}

// merge returns the statistics of the earlier rows and set.Rows together (Chan, Golub and LeVeque, 1979).
// retainedFraction and weights, one for each of set.Rows, sum to 1.
func (s *inputStatistics) merge(ctx context.Context, set *learn.TrainingSet, weights []float64, retainedFraction float64) (*inputStatistics, error) {
	n := len(s.Mean)
	shift, centered := make([]float64, n), make([]float64, n)
	for i, row := range set.Rows {
		kernel.Axpy(weights[i], floats.SubTo(centered, set.X.RawRowView(row), s.Mean), shift)
	}
	merged, c := &inputStatistics{Mean: floats.AddTo(make([]float64, n), s.Mean, shift)}, s.unpack()
	for i := range n {
		kernel.Axpy(shift[i], shift[i:], kernel.Row(c, i)[i:])
	}
	floats.Scale(retainedFraction, c.Data)
	err := addOuterProducts(ctx, c, len(set.Rows), func(dst []float64, i int) {
		floats.Scale(math.Sqrt(weights[i]), floats.SubTo(dst, set.X.RawRowView(set.Rows[i]), merged.Mean))
	})
	for i := range n {
		merged.Covariance = append(merged.Covariance, kernel.Row(c, i)[i:]...)
	}
	return merged, err
}

// validate checks loaded statistics, which may be nil.
func (s *inputStatistics) validate(inputCount int) error {
	if s == nil {
		return nil
	}
	if inputCount > maxStatisticsInputs || len(s.Mean) != inputCount || len(s.Covariance) != inputCount*(inputCount+1)/2 {
		return fmt.Errorf("the statistics have %d means and %d covariances for %d inputs", len(s.Mean), len(s.Covariance), inputCount)
	}
	if !isFinite(s.Mean) || !isFinite(s.Covariance) || !isFinite([]float64{s.L2}) || s.L2 < 0 {
		return fmt.Errorf("the statistics hold a value that is not finite, or l2=%g is negative", s.L2)
	}
	return nil
}

func isFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return !(math.Abs(value) <= math.MaxFloat64) })
}
