package learn

import (
	"math"
	"math/bits"
	"slices"

	"github.com/radialine/radialine/internal/fault"
)

// HashInputs returns a 64-bit hash of the inputs of row. Adding 0 maps −0 to +0.
func (set *TrainingSet) HashInputs(row int) uint64 {
	var hash uint64
	for _, value := range set.X.RawRowView(row) {
		high, low := bits.Mul64(hash^math.Float64bits(value+0)^0x2545f4914f6cdd1d, 0x9e3779b97f4a7c15)
		hash = high ^ low
	}
	return hash
}

// NormalizeWeights returns a training set without the rows of weight 0, and with a mean weight of 1 over
// the others. It returns set itself if that has no weights.
func (set *TrainingSet) NormalizeWeights() (*TrainingSet, error) {
	if set.Weights == nil {
		return set, nil
	}
	normalized := *set
	normalized.Rows = slices.DeleteFunc(slices.Clone(set.Rows), func(row int) bool { return set.Weights[row] == 0 })
	if len(normalized.Rows) == 0 {
		return nil, fault.New(fault.Unprocessable, "every training row has a weight of 0")
	}
	var mean float64
	for _, row := range normalized.Rows {
		mean += set.Weights[row] / float64(len(normalized.Rows))
	}
	normalized.Weights = make([]float64, len(set.Weights))
	for row, weight := range set.Weights {
		normalized.Weights[row] = weight / mean
	}
	return &normalized, nil
}

// GetWeight returns the weight of a row of X, which is 1 if the rows have no weights.
func (set *TrainingSet) GetWeight(row int) float64 {
	if set.Weights == nil {
		return 1
	}
	return set.Weights[row]
}

// ResampleByWeight returns a set without weights, for a rule that presents one pattern at a time. Its Rows is a
// systematic sample of the same size, in which a row of relative weight w occurs ⌊w⌋ or ⌈w⌉ times, and w times on
// average. It returns set itself if that has no weights.
func (set *TrainingSet) ResampleByWeight() (*TrainingSet, error) {
	const resampleStream = 1 << 61
	normalized, err := set.NormalizeWeights()
	if err != nil || set.Weights == nil {
		return normalized, err
	}
	resampled := *normalized
	resampled.Rows, resampled.Weights = nil, nil
	cumulative := set.Rand(resampleStream).Float64()
	for _, row := range normalized.Rows {
		cumulative += normalized.Weights[row]
		for len(resampled.Rows) < int(cumulative) {
			resampled.Rows = append(resampled.Rows, row)
		}
	}
	return &resampled, nil
}
