package rbf

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

const (
	// minRowsToTune is the number of distinct inputs below which leave-one-out error is uninformative. Below
	// it, as in XOR, every input is needed, so the network interpolates them all.
	minRowsToTune = 17
	// maxKernelRidgeRows bounds the distinct inputs on which kernel ridge regression, with cubic cost, is
	// tuned.
	maxKernelRidgeRows = 1800
)

// minNoisyRowsToTune replaces minRowsToTune where the rows are noisy measurements.
var minNoisyRowsToTune = map[learn.Task]int{learn.Regression: 4, learn.Classification: 10}

// selectCandidate selects the metric, the centers, the spread and the ridge.
func (tr *trainer) selectCandidate(ctx context.Context) (c candidate, err error) {
	if !tr.basis().usesSpread() {
		tr.Spread = new(1.0)
	}
	hasFixedSize := tr.CenterMethod == allCenters || tr.Centers != nil && tr.CenterMethod != greedyCenters
	if hasFixedSize && tr.Spread != nil && tr.Ridge != nil && !*tr.Relevance {
		return tr.newUntunedCandidate(ctx)
	}
	tr.sample, err = newSample(ctx, tr.data, tr.scaler, computeMaxSampleSize(tr.shape), tr.rng)
	if err != nil {
		return c, err
	}
	if tr.sample.size() < computeMaxSampleSize(tr.shape) {
		tr.distinctCount = tr.sample.size()
	}
	if tr.mustInterpolate() {
		if *tr.Relevance {
			tr.metric, _, err = computeInitialMetrics(ctx, tr.sample.x)
			if err != nil {
				return c, err
			}
		}
		return tr.newUntunedCandidate(ctx)
	}
	// With fewer than minDistinctRows rows, a leave-one-out loss above maxLOOLoss is unreliable, so use the
	// untuned spread and ridge.
	const minDistinctRows, maxLOOLoss = 6, 0.5
	c, err = tr.tuneWithMetric(ctx)
	if err == nil && tr.distinctCount < minDistinctRows && c.loss > maxLOOLoss {
		return tr.newUntunedCandidate(ctx)
	}
	return c, err
}

// tuneWithMetric learns the metric, if params.relevance is set, and tunes under it.
func (tr *trainer) tuneWithMetric(ctx context.Context) (c candidate, err error) {
	if !*tr.Relevance {
		return tr.tune(ctx)
	}
	initial, err := tr.selectMetric(ctx)
	if err != nil {
		return c, err
	}
	c, err = tr.tune(ctx)
	if len(initial.scores) == len(c.scores) {
		// The metric was learned on these inputs, so their leave-one-out scores are optimistic, while the
		// scores from before metric learning are pessimistic. Their mean calibrates best.
		floats.Add(c.scores, initial.scores)
		floats.Scale(0.5, c.scores)
	}
	return c, err
}

// mustInterpolate reports whether there are too few inputs to predict one from the others.
func (tr *trainer) mustInterpolate() bool {
	if tr.scaler.isClassification && tr.distinctCount < 2*tr.shape.Outputs {
		return true
	}
	// Unreplicated measurements are noisy, and an interpolant oscillates between them.
	minRows, isNoisy := minNoisyRowsToTune[tr.shape.Task]
	if isNoisy && tr.distinctCount < minRowsToTune && tr.Ridge == nil && tr.shape.Rows < 2*tr.distinctCount && !isGrid(tr.sample.x) {
		return tr.distinctCount < minRows
	}
	return tr.distinctCount < minRowsToTune
}

// isGrid reports whether x resembles a factorial design, such as a truth table: each column has two values at most,
// or has its values three times each on average.
func isGrid(x blas64.General) bool {
	for j := range x.Cols {
		values := map[float64]bool{}
		for i := range x.Rows {
			values[kernel.Row(x, i)[j]] = true
		}
		if len(values) > max(2, x.Rows/3) {
			return false
		}
	}
	return true
}

// tune chooses the centers, the spread and the ridge under the current metric.
func (tr *trainer) tune(ctx context.Context) (c candidate, err error) {
	isAutomatic := tr.Centers == nil && tr.CenterMethod == "" && !tr.usesPseudoinverse()
	hasAllCenters := tr.CenterMethod == allCenters || tr.Centers != nil && *tr.Centers >= tr.distinctCount ||
		isAutomatic && tr.supportsKernelRidge() && tr.distinctCount <= min(maxKernelRidgeRows, tr.shape.Limits.MaxCenters)
	switch {
	case hasAllCenters:
		tr.CenterMethod = cmp.Or(tr.CenterMethod, allCenters)
	case isAutomatic:
		tr.CenterMethod = greedyCenters
	default:
		tr.CenterMethod = cmp.Or(tr.CenterMethod, kmeansCenters)
	}
	switch {
	case hasAllCenters && tr.usesPseudoinverse():
		return tr.newUntunedCandidate(ctx)
	case hasAllCenters && tr.supportsKernelRidge():
		c, err = tr.tuneKernelRidge(ctx)
	default:
		c, err = tr.growCenters(ctx)
		if isAutomatic && c.hasAllCenters {
			tr.CenterMethod = allCenters
		}
	}
	if errors.Is(err, errNoTrial) {
		return tr.newUntunedCandidate(ctx)
	}
	if err == nil && tr.prunesCenters {
		return tr.pruneCenters(ctx, c)
	}
	return c, err
}

// supportsKernelRidge reports whether a network with a center on every input can be solved as a kernelRidge.
func (tr *trainer) supportsKernelRidge() bool {
	return tr.Penalty == smoothnessPenalty && !*tr.LinearTail
}

// newUntunedCandidate selects the centers, with a default spread and ridge that nearly interpolate the
// targets.
func (tr *trainer) newUntunedCandidate(ctx context.Context) (candidate, error) {
	const defaultRidge, defaultCenters = 1e-3, 256
	count := *cmp.Or(tr.Centers, new(min(defaultCenters, tr.shape.Limits.MaxCenters)))
	if tr.Centers == nil && tr.distinctCount <= count {
		tr.CenterMethod = cmp.Or(tr.CenterMethod, allCenters)
	}
	tr.CenterMethod = cmp.Or(tr.CenterMethod, kmeansCenters)
	centers, err := selectCenters(ctx, tr.data, tr.CenterMethod, count, tr.metric, tr.rng, tr.observer)
	if err != nil {
		return candidate{}, err
	}
	defaults := hyperparameters{ridge: defaultRidge}
	if tr.Spread == nil {
		defaults.spread, err = tr.computeDefaultSpread(ctx, centers)
	}
	d := tr.newCandidate(centers, trial{hyperparameters: tr.applyUserParams(defaults)})
	d.hasAllCenters = tr.CenterMethod == allCenters || centers.Rows < count
	return d, err
}

// computeDefaultSpread returns the mean distance from a center to its nearest neighbor: wide enough for the
// basis functions to overlap, and narrow enough that G is well conditioned.
func (tr *trainer) computeDefaultSpread(ctx context.Context, centers blas64.General) (float64, error) {
	dataRadius := tr.computeSampleRadius()
	if centers.Rows < minRowsToTune {
		return dataRadius, nil
	}
	z := tr.metric.project(centers, new(kernel.Buffer))
	var points kernel.PackedMatrix
	points.PackTransposed(z)
	distances := make([]float64, min(z.Rows, 256))
	err := parallel.For(ctx, len(distances), func(n int) {
		i, squares := n*z.Rows/len(distances), kernel.NewPaddedMatrix(1, z.Rows)
		points.SquaredDistances(squares, kernel.Slice(z, i, 0, 1, z.Cols))
		squares.Data[i] = math.Inf(1)
		distances[n] = math.Sqrt(floats.Min(squares.Data[:z.Rows]))
	})
	return cmp.Or(floats.Sum(distances)/float64(len(distances)), dataRadius), err
}

func (tr *trainer) computeSampleRadius() float64 {
	return computeRadius(tr.metric.project(tr.sample.x, new(kernel.Buffer)))
}

// applyUserParams overrides p with the user's spread and ridge.
func (tr *trainer) applyUserParams(p hyperparameters) hyperparameters {
	return hyperparameters{*cmp.Or(tr.Spread, &p.spread), *cmp.Or(tr.Ridge, &p.ridge)}
}

func (tr *trainer) newPatternSearch(budget int) *patternSearch {
	return &patternSearch{basis: tr.basis(), fixedSpread: tr.Spread != nil, fixedRidge: tr.Ridge != nil, observer: tr.observer, budget: budget}
}

// hasInitialHyperparameters reports whether metric learning produced hyperparameters that apply to this
// network.
func (tr *trainer) hasInitialHyperparameters() bool {
	return tr.initialHyperparameters.spread > 0 && tr.Basis == gaussian && tr.Penalty == smoothnessPenalty && tr.Spread == nil
}

// listSearchStarts returns the starting points of the search for a network with this number of centers.
func (tr *trainer) listSearchStarts(centers int) []hyperparameters {
	if tr.hasInitialHyperparameters() {
		points := []hyperparameters{tr.applyUserParams(tr.initialHyperparameters)}
		if tr.initialHyperparameters.ridge < 1e-4 && centers < min(tr.distinctCount, maxKernelRidgeRows) {
			// The normal equations cannot resolve a very wide basis under a very small ridge.
			points = append(points, tr.applyUserParams(hyperparameters{tr.initialHyperparameters.spread / 3, 1e-3}), tr.applyUserParams(hyperparameters{tr.initialHyperparameters.spread / 10, 1e-2}))
		}
		return points
	}
	size, ridges := tr.computeSampleRadius(), []float64{0.1}
	if tr.Penalty == weightPenalty {
		ridges = []float64{1e-2, 1e-4, 1e-6}
	}
	points := makeStartGrid(size, ridges)
	if tr.Penalty == smoothnessPenalty {
		points = append(points, makeHighRidgeStart(size))
	}
	for i, p := range points {
		// Scale the ridge by the largest basis value over the data.
		b, values := tr.basis(), []float64{0, size * size, 4 * size * size}
		b.Spread = tr.applyUserParams(p).spread
		b.apply(values)
		maxBasis := floats.Norm(values, math.Inf(1))
		p.ridge *= maxBasis
		if tr.Penalty == weightPenalty {
			p.ridge *= maxBasis * float64(centers)
		}
		points[i] = tr.applyUserParams(p)
	}
	return points
}

// tuneKernelRidge tunes the network with a center on every distinct input.
func (tr *trainer) tuneKernelRidge(ctx context.Context) (candidate, error) {
	tr.observer.ReportProgress("tuning", 0.4)
	sampled := tr.sample.slice(0, maxKernelRidgeRows)
	s, epochCount := tr.newPatternSearch(computeMaxTrials(math.Pow(float64(sampled.size()), 3))), []float64{0.5}
	if !tr.hasInitialHyperparameters() {
		s.budget, epochCount = max(s.budget, minInitialTrials), []float64{1, 0.5}
	}
	s.evaluate = newKernelRidge(sampled, tr.metric).evaluate
	best, err := s.run(ctx, tr.listSearchStarts(sampled.size()), epochCount...)
	if err != nil {
		return candidate{}, err
	}
	if sampled.size() < tr.distinctCount {
		return tr.newAllCentersCandidate(ctx, best)
	}
	return candidate{hiddenLayer: tr.newLayer(sampled.x, best.spread), trial: best, hasAllCenters: true}, nil
}
