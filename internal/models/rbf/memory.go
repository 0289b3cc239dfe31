package rbf

import (
	"cmp"
	"math"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/rbf/adaptive"
	"github.com/radialine/radialine/internal/parallel"
)

// bytesPerBlockCell is the memory of metric learning for each pair of inputs in a block: five matrices.
const bytesPerBlockCell = 5 * 8

// applyWorkspaceLimit divides shape.Limits.WorkspaceBytes, and returns the limits of the two-stage network. The
// adaptive network, whose memory depends only on the table, comes first. If it does not fit and is optional, the
// two-stage network replaces it.
func (cfg *config) applyWorkspaceLimit(shape learn.DatasetShape) learn.Limits {
	// Tuning keeps two Gram matrices, each with a factor.
	const minCenters, bytesPerCenterPair = 100, 4 * 8
	limits := shape.Limits
	if limits.WorkspaceBytes == 0 {
		return limits
	}
	if cfg.allowsAdaptiveNetwork {
		remainingBytes := limits.WorkspaceBytes - adaptive.EstimateBytes(shape)
		cfg.allowsAdaptiveNetwork = remainingBytes > 0 || isTrue(cfg.Adaptive) || !shape.Loss.IsSquared()
		if cfg.allowsAdaptiveNetwork {
			limits.WorkspaceBytes = max(remainingBytes, 1)
		}
	}
	if cfg.Centers == nil && cfg.CenterMethod != allCenters {
		centers := int(math.Sqrt(float64(limits.WorkspaceBytes / bytesPerCenterPair)))
		limits.MaxCenters = min(limits.MaxCenters, max(centers, minCenters))
	}
	return limits
}

// limitTrainingSet returns set with the limits of applyWorkspaceLimit. Like Check, it counts the held-out rows,
// which a refit adds.
func (cfg *config) limitTrainingSet(set *learn.TrainingSet) *learn.TrainingSet {
	shape, limited := set.Shape(), *set
	shape.Rows, _ = set.X.Dims()
	limited.Limits = cfg.applyWorkspaceLimit(shape)
	return &limited
}

// estimateBlendedBytes bounds the memory of fitBlended and its refit.
func (cfg config) estimateBlendedBytes(shape learn.DatasetShape) int64 {
	bytes := adaptive.EstimateBytes(shape)
	if isTrue(cfg.Adaptive) || !shape.Loss.IsSquared() {
		return bytes
	}
	if !isTwoStagePromising(getSmallestFit(shape), cmp.Or(shape.Columns, shape.Inputs)) {
		shape.Limits.MaxCenters = min(shape.Limits.MaxCenters, maxPrecisionCenters)
	}
	return bytes + cfg.estimateTwoStageBytes(shape)
}

// getSmallestFit returns the shape of the fit on the fewest rows, which may select the most centers.
func getSmallestFit(shape learn.DatasetShape) learn.DatasetShape {
	shape.Rows -= shape.HeldOutRows
	return shape
}

// estimateTwoStageBytes bounds the memory of fitTwoStage and its refit. The center count may stop growing earlier.
func (cfg config) estimateTwoStageBytes(shape learn.DatasetShape) int64 {
	centers := max(computeMaxAutomaticCenters(getSmallestFit(shape)), min(maxKernelRidgeRows, shape.Limits.MaxCenters))
	if cfg.CenterMethod == allCenters {
		centers = shape.Rows
	} else if cfg.Centers != nil {
		centers = *cfg.Centers
	}
	centers = min(centers, shape.Rows)
	width := centers + 1
	if *cfg.LinearTail {
		width += shape.Inputs
	}
	sampleSize := min(shape.Rows, computeMaxSampleSize(shape))
	solverBytes := cfg.estimateSolverBytes(shape, width)
	if *cfg.Relevance {
		// Metric learning releases its blocks before the solver starts.
		solverBytes = max(solverBytes, bytesPerBlockCell*int64(sampleSize*min(sampleSize, maxBlockSize)))
	}
	if cfg.Centers != nil || cfg.CenterMethod != "" || cfg.usesPseudoinverse() {
		sampleSize = max(sampleSize, min(shape.Rows, kmeansRowsPerCenter*centers))
	}
	// The copies of the sample and the centers, two lists of rows, and each goroutine's block of G.
	values := 4*(sampleSize+centers)*(shape.Inputs+shape.Outputs) + 2*shape.Rows + 2*kernel.BlockDepth*parallel.PoolSize()*width
	if isTrue(cfg.Mixing) {
		values += 48 * shape.Inputs * shape.Inputs
	}
	return solverBytes + 8*int64(values)
}

// estimateSolverBytes bounds the matrices of stage 2 for a G of at most width columns.
func (cfg config) estimateSolverBytes(shape learn.DatasetShape, width int) int64 {
	// Beyond maxRetunedWidth, computeTrialBudget allows no second trial.
	const maxRetunedWidth = 1260
	stripeBytes := kernel.GramBytes(shape.Rows, min(width, maxRetunedWidth))
	if cfg.Penalty != smoothnessPenalty {
		// The bound for QR also covers two Gram matrices, each with a factor.
		return kernel.LeastSquaresBytes(width, shape.Outputs) + stripeBytes
	}
	// Tuning keeps two pairs of a Gram matrix and its factor, and the final size one, beside a pair of half the size.
	tuned, final := min(width, maxRetunedWidth)+shape.Outputs, width+shape.Outputs
	if width > shape.Rows && cfg.Centers == nil && cfg.CenterMethod == "" && !*cfg.LinearTail {
		return 8*2*int64(final*final) + stripeBytes // kernelRidge has one pair, and smaller sizes need less
	}
	return max(8*int64(9*tuned*tuned/2)+stripeBytes, 8*int64(11*final*final/4))
}
