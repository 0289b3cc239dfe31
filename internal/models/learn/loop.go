package learn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/radialine/radialine/internal/kernel"
)

// Learner is a network in training under an online rule.
type Learner interface {
	// TrainBatch trains on the next block of an epoch's patterns.
	TrainBatch(ctx context.Context, block Block) error
	// EndEpoch returns the epoch's history entry, whose MaxWeightChange the loop sets, and a non-empty
	// StopReason to end the run. If belowTolerance is true the run ends regardless, by default as Stalled.
	EndEpoch(ctx context.Context, belowTolerance bool) (Epoch, StopReason, error)
	// Layers returns the current weights in the encoded space. They are valid until the next call.
	Layers() []*kernel.Units
}

// Block is a run of consecutive patterns of an epoch.
type Block struct {
	kernel.Patterns
	// TrainingRows gives each pattern's row in the training set.
	TrainingRows []int
	// Epoch counts from 1. Progress is the fraction of MaxEpochs completed before the block.
	Epoch    int
	Progress float64
	// IsLast marks the final block of the epoch.
	IsLast bool
}

// Loop presents the same rows epoch after epoch.
type Loop struct {
	Source *PatternSource
	// Rows is ascending.
	Rows []int
	// Shuffle draws a new order for each epoch. Nil keeps the order of Rows.
	Shuffle   *rand.Rand
	MaxEpochs int
	// Tolerance ends the run once no weight's net change over an epoch exceeds it. Zero never does.
	Tolerance float64
	// Cost is the approximate number of multiplications per pattern.
	Cost     int
	Observer Observer
}

// Run trains the learner, and returns the number of epochs and the stop reason.
func (l Loop) Run(ctx context.Context, learner Learner) (int, StopReason, error) {
	order := newRowOrder(l.Rows, l.Source.inputs, l.Shuffle)
	reader := l.Source.NewReader(l.Cost)
	snapshot := CloneLayers(learner.Layers())
	for epoch := 1; ; epoch++ {
		if err := order.runEpoch(ctx, func(rows []int) error { return l.trainEpoch(ctx, learner, reader, rows, epoch) }); err != nil {
			return 0, "", err
		}
		maxChange := updateSnapshot(snapshot, learner.Layers())
		belowTolerance := l.Tolerance > 0 && maxChange <= l.Tolerance
		entry, reason, err := learner.EndEpoch(ctx, belowTolerance)
		if err != nil {
			return 0, "", err
		}
		entry.MaxWeightChange = new(ClampToFinite(maxChange))
		l.Observer.ReportEpoch(entry)
		l.Observer.ReportProgress(entry.Phase, float64(epoch)/float64(l.MaxEpochs))
		switch {
		case reason != "":
			return epoch, reason, nil
		case belowTolerance:
			return epoch, Stalled, nil
		case epoch >= l.MaxEpochs:
			return epoch, MaxEpochs, nil
		}
	}
}

func (l Loop) trainEpoch(ctx context.Context, learner Learner, reader *Reader, rows []int, epoch int) error {
	return reader.ForEachBlock(ctx, rows, func(patterns kernel.Patterns, from, to int) error {
		progress := (float64(epoch-1) + float64(from)/float64(len(rows))) / float64(l.MaxEpochs)
		return learner.TrainBatch(ctx, Block{patterns, rows[from:to], epoch, progress, to == len(rows)})
	})
}

// updateSnapshot copies layers into snapshot, and returns the largest absolute change of a weight or bias.
func updateSnapshot(snapshot, layers []*kernel.Units) (maxChange float64) {
	update := func(old, current []float64) {
		for i, v := range current {
			difference := math.Abs(v - old[i])
			if !(difference <= maxChange) {
				maxChange = ClampToFinite(difference)
			}
			old[i] = v
		}
	}
	for l, layer := range layers {
		for j := range layer.Count() {
			update(snapshot[l].Weights(j), layer.Weights(j))
		}
		update(snapshot[l].Bias(), layer.Bias())
	}
	return maxChange
}

// ClampToFinite returns value, or math.MaxFloat64 if value is +Inf or NaN.
func ClampToFinite(value float64) float64 {
	if value <= math.MaxFloat64 {
		return value
	}
	return math.MaxFloat64
}

// PriorRows returns the default weight, in rows, of the warm-start network: 10 per weight of a unit. Rows of
// a single class carry no information on the decision boundary, so it is then at least 10 per new row.
func (set *TrainingSet) PriorRows() int {
	if set.WarmStart == nil || set.Textbook {
		return 0
	}
	weights := set.Shape().Inputs + 1
	if set.HasOneClass() {
		return 10 * max(weights, len(set.Rows))
	}
	return 10 * weights
}

// HasOneClass reports whether the training set is a classification whose rows all have the same class.
func (set *TrainingSet) HasOneClass() bool {
	return set.Task == Classification && !slices.ContainsFunc(set.Rows, func(row int) bool { return set.Labels[row] != set.Labels[set.Rows[0]] })
}
