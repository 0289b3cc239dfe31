package tabular

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/radialine/radialine/internal/features"
)

// splitByTime holds out the latest rows. Rows with equal times stay on one side, so it cuts at the change of time
// that is nearest to fraction. With groups, every row counts as having its group's latest time.
func (s splitter) splitByTime(rows []int, fraction float64) partition {
	getTime := func(row int) float64 { return s.times[row] }
	if s.keepsGroupsWhole {
		latest := slices.Repeat([]float64{math.Inf(-1)}, len(s.times))
		for _, row := range rows {
			latest[s.groups[row]] = max(latest[s.groups[row]], s.times[row])
		}
		getTime = func(row int) float64 { return latest[s.groups[row]] }
	}
	times := make([]float64, len(rows))
	for i, row := range rows {
		times[i] = getTime(row)
	}
	slices.Sort(times)
	cutoff, minDistance := math.Inf(1), math.Inf(1)
	for i := 1; i < len(times); i++ {
		if distance := math.Abs(float64(i) - (1-fraction)*float64(len(times))); times[i] != times[i-1] && distance < minDistance {
			cutoff, minDistance = times[i], distance
		}
	}
	return partitionRows(rows, func(row int) bool { return getTime(row) >= cutoff })
}

// splitByGroup holds out whole groups in random order, skipping any that would overshoot fraction or take a class's
// last training rows. If all overshoot, it holds out the smallest.
func (s splitter) splitByGroup(rows []int, fraction float64, random *rand.Rand) partition {
	byGroup := s.sortByGroup(rows)
	var groups [][]int
	trainCounts, start := map[int]int{}, 0
	for i, row := range byGroup {
		trainCounts[s.getClass(row)]++
		if i+1 == len(byGroup) || s.groups[byGroup[i+1]] != s.groups[row] {
			groups = append(groups, byGroup[start:i+1])
			start = i + 1
		}
	}
	isHeldOut, heldOutCount := make([]bool, len(s.groups)), 0
	tryHoldOut := func(group []int) {
		for _, row := range group {
			trainCounts[s.getClass(row)]--
		}
		if !slices.ContainsFunc(group, func(row int) bool { return trainCounts[s.getClass(row)] == 0 }) {
			isHeldOut[s.groups[group[0]]] = true
			heldOutCount += len(group)
			return
		}
		for _, row := range group {
			trainCounts[s.getClass(row)]++
		}
	}
	// A group that overshoots by under half of the target is taken, so that large groups are not underrepresented.
	target := fraction * float64(len(rows))
	random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	for _, group := range groups {
		if float64(heldOutCount) < target && float64(heldOutCount+len(group)) <= 1.5*target {
			tryHoldOut(group)
		}
	}
	if heldOutCount == 0 {
		slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(len(a), len(b)) })
		for i := 0; i < len(groups) && heldOutCount == 0; i++ {
			tryHoldOut(groups[i])
		}
	}
	return partitionRows(rows, func(row int) bool { return isHeldOut[s.groups[row]] })
}

// sortByGroup is a stable counting sort. A comparison sort of millions of rows would delay a cancellation by seconds.
func (s splitter) sortByGroup(rows []int) []int {
	offsets := make([]int32, len(s.groups)+1)
	for _, row := range rows {
		offsets[s.groups[row]+1]++
	}
	for group := range s.groups {
		offsets[group+1] += offsets[group]
	}
	sorted := make([]int, len(rows))
	for _, row := range rows {
		sorted[offsets[s.groups[row]]] = row
		offsets[s.groups[row]]++
	}
	return sorted
}

// splitKnownGroups holds out about count of rows at random, such that each one's group and class keep a training row.
func (s splitter) splitKnownGroups(rows []int, count int, random *rand.Rand) partition {
	groupCounts, classCounts := make([]int32, len(s.groups)), map[int]int{}
	for _, row := range rows {
		groupCounts[s.groups[row]]++
		classCounts[s.getClass(row)]++
	}
	isHeldOut := make([]bool, len(s.groups))
	for _, i := range features.SampleIndexes(len(rows), count, random) {
		if row := rows[i]; groupCounts[s.groups[row]] > 1 && classCounts[s.getClass(row)] > 1 {
			isHeldOut[row] = true
			groupCounts[s.groups[row]]--
			classCounts[s.getClass(row)]--
		}
	}
	return partitionRows(rows, func(row int) bool { return isHeldOut[row] })
}

// getClass returns 0 for every row of a regression.
func (s splitter) getClass(row int) int {
	if s.classes == nil {
		return 0
	}
	return s.classes[row]
}
