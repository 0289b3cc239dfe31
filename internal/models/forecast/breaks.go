package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/timeseries"
)

// minBreakDuration is the number of steps for which a new level must last.
const minBreakDuration = 2

// removeBreaks returns values without their structural breaks: rare, abrupt and lasting changes of level,
// which would otherwise be fitted as trend or season. If the series later returns to its former level, as
// after a lockdown, the steps between become a gap. If it stays, earlier values move to the new level.
// periods lists the candidate seasonal periods. lastBreak is the index of the last break, or 0.
func removeBreaks(values []float64, periods []int) (cleaned []float64, lastBreak int) {
	const minSteps = 12
	if len(values) < minSteps {
		return values, 0
	}
	filled := timeseries.FillGaps(values, 1)
	jumps, period := computeJumps(filled, periods)
	breaks := findBreaks(jumps)
	if len(breaks) == 0 {
		return values, 0
	}
	drift := computeMedian(computeLagDifferences(filled, period)) / float64(period)
	values = slices.Clone(values)
	end := 0
	for k, start := range breaks {
		if start <= end || start < period {
			continue
		}
		// remaining is the fraction of the jump that is left at index i, against the same phase before it.
		remaining := func(i int) float64 {
			before := start - period + (i-start)%period
			return (filled[i] - filled[before] - drift*float64(i-before)) / jumps[start]
		}
		next := len(values)
		if k+1 < len(breaks) {
			next = breaks[k+1]
		}
		end = findRecovery(values, start, remaining)
		if end > start {
			for i := start; i < end; i++ {
				values[i] = math.NaN()
			}
		} else if remaining(next-1) > 0.5 {
			shiftLevel(values[:start], filled, jumps[start])
		}
		filled = timeseries.FillGaps(values, period)
	}
	return values, breaks[len(breaks)-1]
}

// computeJumps returns each first difference minus its expected value: the median of those at the same phase in
// the four nearest periods, or of all. It uses the period that leaves the smallest jumps, and returns it too.
func computeJumps(values []float64, periods []int) (jumps []float64, bestPeriod int) {
	const neighborCount = 4
	differences := append([]float64{0}, computeLagDifferences(values, 1)...)
	jumps, bestPeriod = slices.Clone(differences), 1
	floats.AddConst(-computeMedian(differences), jumps[1:])
	bestScale := computeMagnitudeQuantile(jumps, 0.8)
	for _, period := range periods {
		if period*neighborCount >= len(values) {
			continue
		}
		candidate := make([]float64, len(values))
		neighbors := make([]float64, 0, neighborCount+1)
		for i := 1; i < len(values); i++ {
			neighbors = neighbors[:0]
			for distance := period; len(neighbors) < neighborCount && distance < len(values); distance += period {
				if i-distance > 0 {
					neighbors = append(neighbors, differences[i-distance])
				}
				if i+distance < len(values) {
					neighbors = append(neighbors, differences[i+distance])
				}
			}
			candidate[i] = differences[i] - sortAndGetMedian(neighbors)
		}
		if scale := computeMagnitudeQuantile(candidate, 0.8); scale < bestScale {
			jumps, bestPeriod, bestScale = candidate, period, scale
		}
	}
	return jumps, bestPeriod
}

// findBreaks returns the indexes of jumps that are large, both for the series and for their neighborhood, and
// that are not reversed at the next step. Jumps that have more than one like them are part of the dynamics.
func findBreaks(jumps []float64) (breaks []int) {
	// For normal noise minHeight is over six standard deviations. A lower value would remove ordinary shocks.
	const minHeight, radius, maxCandidates = 5, 12, 100
	scale := computeMagnitudeQuantile(jumps, 0.8)
	var candidates []int
	for i := minBreakDuration; i <= len(jumps)-minBreakDuration && scale > 0 && len(candidates) <= maxCandidates; i++ {
		size := math.Abs(jumps[i])
		// The neighborhood may hold several breaks, so its scale is from the median, which is half the 80th percentile.
		if size <= minHeight*scale || size <= 2*minHeight*computeMagnitudeQuantile(jumps[max(0, i-radius):min(len(jumps), i+radius)], 0.5) {
			continue
		}
		// An isolated outlier is two opposite jumps.
		if (jumps[i-1]+jumps[i])/jumps[i] > 0.5 && (jumps[i]+jumps[i+1])/jumps[i] > 0.5 {
			candidates = append(candidates, i)
		}
	}
	for _, i := range candidates {
		similarCount := 0
		for _, j := range candidates {
			if jumps[j]/jumps[i] > 0.5 {
				similarCount++
			}
		}
		if similarCount <= 2 {
			breaks = append(breaks, i)
		}
	}
	return breaks
}

// findRecovery returns the first observed index after start at which under a tenth of the jump remains, or
// start if there is none within a third of the series.
func findRecovery(values []float64, start int, remaining func(i int) float64) int {
	// A wider band ends a level shift at a noisy value; a narrower one misses recoveries.
	const maxRemaining, maxOvershoot = 0.1, 0.3
	for i := start + 1; i < min(len(values), start+len(values)/3); i++ {
		if r := remaining(i); r < maxRemaining && r > -maxOvershoot && timeseries.IsObserved(values[i]) {
			return i
		}
	}
	return start
}

// shiftLevel moves the values before a break by jump. It scales them instead if the series is positive and its
// variation changed in proportion to its level, or if the shift would make them negative.
func shiftLevel(before, all []float64, jump float64) {
	start := len(before)
	levelRatio := all[start] / (all[start] - jump)
	variationRatio := timeseries.ComputeMeanChange(all[start:], 1) / timeseries.ComputeMeanChange(takeLast(all[:start], len(all)-start+12), 1)
	proportional := math.Abs(math.Log(variationRatio/levelRatio)) < math.Abs(math.Log(variationRatio))
	if floats.Min(all) > 0 && all[start] > jump && (proportional || floats.Min(all[:start])+jump <= 0) {
		floats.Scale(levelRatio, before)
	} else {
		floats.AddConst(jump, before)
	}
}

// listBreakPeriods returns the periods against which removeBreaks measures jumps.
func listBreakPeriods(c timeseries.Calendar) (periods []int) {
	if c.Unit == timeseries.Numbers {
		return listCommonPeriods()
	}
	for _, alternatives := range c.ListPeriods() {
		periods = append(periods, int(alternatives[0]))
	}
	return periods
}

// hasIncompleteEnd reports whether the last value is a far smaller fraction of its seasonal predecessors than
// any recent value was, as when a table is exported partway through its last day.
func hasIncompleteEnd(values []float64, period int) bool {
	// Looser thresholds detect more partial steps, but also discard real declines.
	const maxRatio, margin, minDeviations, minRatios, maxRatios = 0.75, 0.8, 8, 12, 100
	var ratios, deviations []float64
	for i := len(values) - 1; i >= period && len(ratios) < max(maxRatios, 2*period); i-- {
		var predecessors []float64
		for j := i - period; j >= max(0, i-3*period); j -= period {
			predecessors = append(predecessors, values[j])
		}
		predecessors = slices.DeleteFunc(predecessors, math.IsNaN)
		ratio := values[i] / sortAndGetMedian(predecessors)
		if len(ratios) == 0 && !(ratio >= 0 && ratio < maxRatio && values[i] >= 0 && timeseries.IsObserved(values[i-1])) {
			return false
		}
		if timeseries.IsObserved(ratio) {
			ratios = append(ratios, ratio)
			deviations = append(deviations, math.Abs(ratio-1))
		}
	}
	return len(ratios) > minRatios && ratios[0] < margin*floats.Min(ratios[1:]) && 1-ratios[0] > minDeviations*computeMedian(deviations)
}
