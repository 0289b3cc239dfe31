package rbf

import (
	"context"
	"errors"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// The metric is learned on blocks of a sample, because kernel ridge regression has cubic cost.
const (
	blockSize    = 480
	maxBlockSize = 600
)

// computeMaxSampleSize returns the number of distinct inputs on which hyperparameters are evaluated. It doubles for
// a large table, where the final fit dominates the time.
func computeMaxSampleSize(shape learn.DatasetShape) int {
	size := 4 * blockSize
	if shape.Rows > 16_000 {
		size *= 2
	}
	return max(shape.Limits.ClampToWorkspace(size, bytesPerBlockCell*maxBlockSize), blockSize/2)
}

// maxMixingInputs bounds the inputs for which Mixing, which has inputs² elements, is learned.
const maxMixingInputs = 200

// selectMetric sets the metric, and returns the best trial of a Gaussian network before metric learning.
func (tr *trainer) selectMetric(ctx context.Context) (initial trial, err error) {
	sampled := tr.sample
	standardized, compressed, err := computeInitialMetrics(ctx, sampled.x)
	if err != nil {
		return initial, err
	}
	metrics := []distanceMetric{standardized}
	if compressed.Knees != nil && tr.Compression == nil {
		metrics = append(metrics, compressed)
	} else if compressed.Knees != nil && *tr.Compression {
		metrics[0] = compressed
	}
	for i, metric := range metrics {
		blocks := splitIntoBlocks(sampled, metric)
		blocks = blocks[:min(2, len(blocks))]
		s := patternSearch{basis: basis{Name: gaussian}, evaluate: newBlockEvaluator(blocks), observer: tr.observer, budget: 20}
		var t trial
		if i == 0 {
			t, err = tr.searchFromScratch(ctx, &s, computeRadius(blocks[0].z))
		} else {
			t, err = s.run(ctx, []hyperparameters{initial.hyperparameters}, 1)
		}
		if errors.Is(err, errNoTrial) {
			return t, errOverflow
		} else if err != nil {
			return t, err
		}
		if i == 0 || t.loss < initial.loss {
			initial, tr.metric = t, metric
		}
	}
	tr.observer.ReportProgress("relevance", 0.05)
	p := newPriors(sampled)
	setDefault(&tr.Mixing, sampled.x.Cols <= maxMixingInputs)
	if !*tr.Mixing || sampled.x.Cols == 1 {
		p.mixing = 0
	}
	tr.metric, tr.initialHyperparameters, err = learnMetric(ctx, splitIntoBlocks(sampled, tr.metric), tr.metric, initial.hyperparameters, p, tr.features, tr.observer)
	return initial, err
}

// searchFromScratch runs s from starting points that depend only on the radius of the data.
func (tr *trainer) searchFromScratch(ctx context.Context, s *patternSearch, radius float64) (trial, error) {
	t, err := s.run(ctx, append(makeStartGrid(radius, []float64{0.1}), makeHighRidgeStart(radius)), 1)
	if err != nil || tr.scaler.isClassification {
		return t, err
	}
	s.budget += 6
	return s.run(ctx, []hyperparameters{makeNearLinearStart(radius)}, 1)
}

// makeStartGrid combines ridges with spreads from 0.8 down to 0.05 times radius.
func makeStartGrid(radius float64, ridges []float64) []hyperparameters {
	var points []hyperparameters
	for _, fraction := range []float64{0.8, 0.25, 0.05} {
		for _, ridge := range ridges {
			points = append(points, hyperparameters{fraction * radius, ridge})
		}
	}
	return points
}

// makeHighRidgeStart returns a wide basis with a large smoothness penalty. If the targets are mostly noise,
// a small ridge favors the narrowest basis, and a search from there converges to a constant.
func makeHighRidgeStart(radius float64) hyperparameters { return hyperparameters{1.5 * radius, 2} }

// makeNearLinearStart returns a basis so wide, with a ridge so small, that it approximates linear least
// squares. It detects a signal in the differences of nearly collinear inputs, which barely affect distances.
func makeNearLinearStart(radius float64) hyperparameters { return hyperparameters{30 * radius, 1e-9} }

// splitIntoBlocks splits a sample into equal blocks: one, or an even number for load balancing.
func splitIntoBlocks(s sample, metric distanceMetric) []*kernelRidge {
	count := 1
	if s.size() > maxBlockSize {
		count = 2 * ((s.size() + 2*maxBlockSize - 1) / (2 * maxBlockSize))
	}
	blocks := make([]*kernelRidge, count)
	for i := range blocks {
		blocks[i] = newKernelRidge(s.slice(i*s.size()/count, (i+1)*s.size()/count), metric)
	}
	return blocks
}

// newBlockEvaluator returns a function that evaluates hyperparameters on each block and concatenates the
// results.
func newBlockEvaluator(blocks []*kernelRidge) func(context.Context, basis, float64) (trial, error) {
	return func(ctx context.Context, b basis, ridge float64) (joined trial, err error) {
		trials, errs := make([]trial, len(blocks)), make([]error, len(blocks))
		err = parallel.For(ctx, len(blocks), func(i int) { trials[i], errs[i] = blocks[i].evaluate(ctx, b, ridge) })
		for _, t := range trials {
			joined.loss += t.loss / float64(len(trials))
			joined.scores = append(joined.scores, t.scores...)
		}
		return joined, errors.Join(append(errs, err)...)
	}
}
