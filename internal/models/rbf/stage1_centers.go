package rbf

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// Bounds on k-means. The centers only need to cover the data, so these trade convergence for time.
const (
	kmeansRowsPerCenter = 24
	kmeansMinRows       = 2048
	kmeansMaxPassWork   = 1 << 30 // squared differences in one pass
	kmeansMaxTotalWork  = 3 * kmeansMaxPassWork
	kmeansMaxIterations = 30
	kmeansMinGain       = 0.005
)

// runKMeans is Lloyd's algorithm: assign each row of x to its nearest center under metric, move each
// center to the mean of its rows, and repeat until the mean squared distance stops decreasing.
func runKMeans(ctx context.Context, centers, x blas64.General, metric distanceMetric, observer learn.Observer) (blas64.General, error) {
	z := metric.project(x, new(kernel.Buffer))
	nearest, squaredDistances := make([]int, x.Rows), make([]float64, x.Rows)
	previous := math.Inf(1)
	for range min(max(kmeansMaxTotalWork/(x.Rows*x.Cols*centers.Rows), 1), kmeansMaxIterations) {
		var points kernel.PackedMatrix
		points.PackTransposed(metric.project(centers, new(kernel.Buffer)))
		if err := findNearestCenters(ctx, z, &points, nearest, squaredDistances); err != nil {
			return centers, err
		}
		var loss float64
		for _, square := range squaredDistances {
			loss += square / float64(x.Rows)
		}
		if math.IsInf(loss, 0) {
			return centers, errOverflow
		}
		observer.ReportEpoch(learn.Epoch{Phase: "kmeans", Loss: loss})
		moveToMeans(centers, x, nearest, squaredDistances)
		if loss >= previous*(1-kmeansMinGain) {
			break
		}
		previous = loss
	}
	return centers, nil
}

// findNearestCenters finds each row's nearest point, and the squared distance to it.
func findNearestCenters(ctx context.Context, z blas64.General, points *kernel.PackedMatrix, nearest []int, squaredDistances []float64) error {
	const blockRows = 32
	return parallel.ForBlocks(ctx, z.Rows, blockRows, func(from, to int) {
		s := scratchPool.Get().(*scratch)
		defer scratchPool.Put(s)
		distances := s.g.PaddedMatrix(to-from, points.Cols)
		points.SquaredDistances(distances, kernel.Slice(z, from, 0, to-from, z.Cols))
		for i := from; i < to; i++ {
			row := kernel.Row(distances, i-from)
			best, minSquare := 0, row[0]
			for j, square := range row {
				if square < minSquare {
					best, minSquare = j, square
				}
			}
			nearest[i], squaredDistances[i] = best, minSquare
		}
	})
}

// moveToMeans moves each center to the mean of its rows, and the center of an empty cluster to the farthest row.
func moveToMeans(centers, x blas64.General, nearest []int, squaredDistances []float64) {
	clusterSizes := make([]int, centers.Rows)
	for i, j := range nearest {
		clusterSizes[j]++
		center := kernel.Row(centers, j)
		for k, v := range kernel.Row(x, i) {
			center[k] += (v - center[k]) / float64(clusterSizes[j])
		}
	}
	for j, count := range clusterSizes {
		if count == 0 {
			farthest := floats.MaxIdx(squaredDistances)
			copy(kernel.Row(centers, j), kernel.Row(x, farthest))
			squaredDistances[farthest] = 0
		}
	}
}

// selectCenters is stage 1, which is unsupervised. The centers are all distinct rows, count random distinct
// rows, or count k-means centroids, which minimize Σ_i min_j |x_i − c_j|². It returns fewer than count
// centers if there are fewer distinct rows.
func selectCenters(ctx context.Context, d dataset, method string, count int, metric distanceMetric, rng *rand.Rand, observer learn.Observer) (blas64.General, error) {
	if method == allCenters {
		return d.gatherInputs(d.findDistinctRows(slices.Values(d.rows), len(d.rows))), nil
	}
	rows := d.findDistinctRows(shuffleLazily(d.rows, rng), count)
	if method != kmeansCenters || len(rows) < count {
		return d.gatherInputs(rows), nil
	}
	size := min(max(kmeansMinRows, kmeansRowsPerCenter*count), kmeansMaxPassWork/(count*d.x.Cols))
	return runKMeans(ctx, d.gatherInputs(rows), d.gatherInputs(d.sampleRows(max(size, 2*count), rng).rows), metric, observer)
}
