package rbf

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/parallel"
)

// sample is a set of distinct inputs, in random order. Each represents all rows with that input, so that
// leave-one-out also excludes its duplicates.
type sample struct {
	// rows holds one row with each input, and counts the summed weight of its duplicates.
	rows   []int
	counts []float64
	x      blas64.General
	// t holds the mean targets, standardized by targetScaler.
	t blas64.General
	targetScaler
	// members lists every row that the sample represents.
	members []int
}

// targetScaler standardizes targets: (value − origin) / unit.
type targetScaler struct {
	origin, unit []float64
	// isClassification is true if the targets are ±1, which are not rescaled.
	isClassification bool
	// clipsScores is true if scores are clipped to [−1, 1] in the loss. It is false for imbalanced classes:
	// nearly all scores are then near one bound, and clipping would hide half of the noise.
	clipsScores bool
	// isWeighted makes the loss a weighted mean.
	isWeighted bool
}

func newTargetScaler(d dataset, isClassification bool) targetScaler {
	s := targetScaler{isClassification: isClassification, isWeighted: d.set.Weights != nil}
	s.origin, s.unit = d.computeTargetMoments()
	const imbalanceThreshold = 0.8 // the mean target where one of two classes has a tenth of the rows
	s.clipsScores = isClassification && (len(s.origin) > 1 || math.Abs(s.origin[0]) < imbalanceThreshold)
	for k, unit := range s.unit {
		if isClassification {
			s.origin[k] = 0
		}
		if isClassification || unit == 0 {
			s.unit[k] = 1
		}
	}
	return s
}

// unscale converts standardized scores to the targets' units, in place.
func (s targetScaler) unscale(scores []float64) {
	for i, v := range scores {
		scores[i] = s.origin[i%len(s.origin)] + v*s.unit[i%len(s.unit)]
	}
}

// computeResidual returns target − score. With clipping, a correct score beyond ±1 has no error, and the
// error of an outlier is bounded.
func (s targetScaler) computeResidual(target, score float64) float64 {
	if s.clipsScores {
		score = max(-1, min(score, 1))
	}
	return target - score
}

// newSample draws up to limit distinct inputs from d.
func newSample(ctx context.Context, d dataset, s targetScaler, limit int, rng *rand.Rand) (sample, error) {
	keys := make([]uint64, len(d.rows))
	err := parallel.ForBlocks(ctx, len(keys), 4096, func(from, to int) {
		for i := from; i < to; i++ {
			keys[i] = d.set.HashInputs(d.rows[i])
		}
	})
	if err != nil {
		return sample{}, err
	}
	rows := d.findDistinctRows(shuffleLazily(d.rows, rng), limit)
	indexByHash := make(map[uint64]int, len(rows))
	for i, row := range rows {
		indexByHash[d.set.HashInputs(row)] = i
	}
	sampled := sample{rows, make([]float64, len(rows)), d.gatherInputs(rows), kernel.NewMatrix(len(rows), d.t.Cols), s, nil}
	for i, row := range d.rows {
		index, ok := indexByHash[keys[i]]
		if !ok {
			continue
		}
		sampled.members = append(sampled.members, row)
		weight := d.set.GetWeight(row)
		sampled.counts[index] += weight
		mean := kernel.Row(sampled.t, index)
		for k, v := range kernel.Row(d.t, row) {
			mean[k] += weight * ((v-s.origin[k])/s.unit[k] - mean[k]) / sampled.counts[index]
		}
	}
	return sampled, nil
}

func (s sample) size() int { return len(s.rows) }

// slice returns the inputs with indices in [from, min(to, size)).
func (s sample) slice(from, to int) sample {
	to = min(to, s.size())
	sliceRows := func(a blas64.General) blas64.General { return kernel.Matrix(a.Data[from*a.Cols:], to-from, a.Cols) }
	return sample{s.rows[from:to], s.counts[from:to], sliceRows(s.x), sliceRows(s.t), s.targetScaler, nil}
}

// computeLoss returns the mean squared residual of standardized scores, or +Inf if that is NaN.
func (s sample) computeLoss(scores []float64) float64 {
	var sum, totalWeight float64
	for i, target := range s.t.Data {
		residual, weight := s.computeResidual(target, scores[i]), 1.0
		if s.isWeighted {
			weight = s.counts[i/s.t.Cols]
		}
		sum += weight * residual * residual
		totalWeight += weight
	}
	if math.IsNaN(sum) {
		return math.Inf(1)
	}
	return sum / totalWeight
}

// computeRadius returns the root mean square distance of the rows of z from their mean, or 1 if they coincide.
func computeRadius(z blas64.General) float64 {
	mean := make([]float64, z.Cols)
	for i := range z.Rows {
		kernel.Axpy(1/float64(z.Rows), kernel.Row(z, i), mean)
	}
	var sum float64
	for i := range z.Rows {
		for j, v := range kernel.Row(z, i) {
			sum += (v - mean[j]) * (v - mean[j])
		}
	}
	if sum == 0 {
		return 1
	}
	return math.Sqrt(sum / float64(z.Rows))
}
