package learn

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// SplitHoldout splits Rows into training rows and a holdout of about a quarter, at most limit, for tuning. The
// holdout is the latest rows if there are Times, else whole groups if there are Groups, and else random.
func (set *TrainingSet) SplitHoldout(limit int, rng *rand.Rand) (trainRows, holdoutRows []int) {
	size := min(len(set.Rows)/4, limit)
	switch {
	case set.Times != nil:
		holdoutRows = slices.SortedStableFunc(slices.Values(set.Rows), func(a, b int) int { return cmp.Compare(set.Times[b], set.Times[a]) })[:size]
	case set.Groups != nil:
		holdoutRows = set.sampleGroups(size, rng)
	default:
		holdoutRows = SampleRows(set.Rows, size, rng)
	}
	slices.Sort(holdoutRows)
	return slices.DeleteFunc(slices.Clone(set.Rows), func(row int) bool {
		_, isHeldOut := slices.BinarySearch(holdoutRows, row)
		return isHeldOut
	}), holdoutRows
}

// sampleGroups returns the rows of random groups, about size in all. It divides a group only if that alone exceeds size.
func (set *TrainingSet) sampleGroups(size int, rng *rand.Rand) []int {
	ranks := rng.Perm(int(slices.Max(set.Groups)) + 1)
	rows := slices.SortedStableFunc(slices.Values(set.Rows), func(a, b int) int { return cmp.Compare(ranks[set.Groups[a]], ranks[set.Groups[b]]) })
	for end := size; end > 0; end-- {
		if set.Groups[rows[end-1]] != set.Groups[rows[end]] {
			return rows[:end]
		}
	}
	return rows[:size]
}
