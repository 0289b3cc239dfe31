package forecast

import (
	"math"
	"slices"
)

// replaceOutliers replaces each isolated outlier in d by the seasonally adjusted mean of its neighbors, and
// reports whether there was any. Peaks that are frequent, or that recur one period apart, are kept.
func (sm *smoother) replaceOutliers(d decomposition) bool {
	// minHeight is in change scales. A lower value removes more data errors, and more real peaks.
	const minHeight, maxFraction, minSteps = 4, 0.05, 20
	if sm.Baseline == noBaseline || sm.Intermittent || len(d.values) < minSteps {
		return false
	}
	threshold := minHeight * estimateChangeScale(d.adjusted)
	var outliers []int
	for i := range d.adjusted {
		if math.Abs(computeProminence(d.adjusted, i)) > threshold && !sm.isRecurring(d.transformed, i) {
			outliers = append(outliers, i)
		}
	}
	if threshold == 0 || float64(len(outliers)) > maxFraction*float64(len(d.values)) {
		return false
	}
	for _, i := range outliers {
		d.transformed[i] += (d.adjusted[i-1]+d.adjusted[i+1])/2 - d.adjusted[i]
		d.values[i] = sm.inverseTransform(d.transformed[i])
	}
	return len(outliers) > 0
}

// removeOutliers returns a copy of values without the isolated outliers that would mask these periods in a
// test.
func removeOutliers(values, periods []float64) []float64 {
	d := decomposition{values: slices.Clone(values), transformed: slices.Clone(values), adjusted: values}
	(&smoother{Periods: periods}).replaceOutliers(d)
	return d.values
}

// estimateChangeScale returns the 80th percentile of the absolute centered differences.
func estimateChangeScale(values []float64) float64 {
	const maxSteps = 1000
	sizes := computeDifferences(takeLast(values, maxSteps))
	for i, change := range sizes {
		sizes[i] = math.Abs(change)
	}
	slices.Sort(sizes)
	return sizes[len(sizes)*4/5]
}

// computeProminence returns how far values[i] lies above both neighbors or, if negative, below both. It is 0
// at both ends, where an outlier cannot be distinguished from a level shift.
func computeProminence(values []float64, i int) float64 {
	if i < 1 || i >= len(values)-1 {
		return 0
	}
	before, after := values[i-1], values[i+1]
	return values[i] - min(max(values[i], min(before, after)), max(before, after))
}

// isRecurring reports whether there is a peak of at least a third of the height one period before or after
// index i.
func (sm *smoother) isRecurring(values []float64, i int) bool {
	for _, period := range sm.Periods {
		for _, other := range []int{i - int(period), i + int(period), i - int(math.Ceil(period)), i + int(math.Ceil(period))} {
			if computeProminence(values, other)/computeProminence(values, i) > 1.0/3 {
				return true
			}
		}
	}
	return false
}
