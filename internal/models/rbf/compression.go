package rbf

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/parallel"
)

// An input is asinh-transformed if it has at least minDistinctToCompress values and a kurtosis above
// heavyTailKurtosis. A normal distribution has a kurtosis of 3.
const (
	minDistinctToCompress = 5
	heavyTailKurtosis     = 4
)

// computeInitialMetrics returns two metrics that standardize the inputs. The second also applies asinh to
// heavy-tailed inputs, whose outliers otherwise dominate the scale; its Knees is nil if there are none.
func computeInitialMetrics(ctx context.Context, x blas64.General) (standardized, compressed distanceMetric, err error) {
	standardized.Relevance = make([]float64, x.Cols)
	compressed = distanceMetric{Relevance: make([]float64, x.Cols), Medians: make([]float64, x.Cols), Knees: make([]float64, x.Cols)}
	err = parallel.ForBlocks(ctx, x.Cols, 8, func(from, to int) {
		columns, work := kernel.NewMatrix(to-from, x.Rows), make([]float64, x.Rows)
		kernel.Transpose(columns, kernel.Slice(x, 0, from, x.Rows, to-from))
		for j := from; j < to; j++ {
			values := kernel.Row(columns, j-from)
			slices.Sort(values)
			distinct := len(slices.Compact(append(work[:0], values...)))
			deviation := stat.PopStdDev(values, nil)
			// An indicator is not standardized: dividing by its small deviation would let a rare category
			// dominate.
			standardized.Relevance[j] = min(1, 2/(values[len(values)-1]-values[0]))
			if distinct > 2 && deviation > 0 {
				standardized.Relevance[j] = 1 / deviation
			}
			compressed.Relevance[j] = standardized.Relevance[j]
			if distinct >= minDistinctToCompress && deviation > 0 && computeKurtosis(values) > heavyTailKurtosis {
				compressed.Medians[j] = values[len(values)/2]
				compressed.Knees[j] = selectAsinhScale(work, values, compressed.Medians[j], deviation)
				compressed.Relevance[j] = 1 / stat.PopStdDev(work, nil)
			}
		}
	})
	if slices.Max(compressed.Knees) == 0 {
		return standardized, standardized, err
	}
	return standardized, compressed, err
}

// selectAsinhScale returns the largest candidate scale that reduces the kurtosis to heavyTailKurtosis, and
// writes the transformed values to compressed.
func selectAsinhScale(compressed, values []float64, median, deviation float64) (knee float64) {
	for _, multiplier := range []float64{2, 1, 0.5, 0.25, 0.1, 0.03, 0.01, 0.003} {
		knee = multiplier * deviation
		for i, v := range values {
			compressed[i] = compress(v, median, knee)
		}
		if computeKurtosis(compressed) <= heavyTailKurtosis {
			break
		}
	}
	return knee
}

func computeKurtosis(values []float64) float64 {
	mean, deviation := stat.PopMeanStdDev(values, nil)
	var sum float64
	for _, v := range values {
		square := (v - mean) / deviation * (v - mean) / deviation
		sum += square * square
	}
	return sum / float64(len(values))
}
