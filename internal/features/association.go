package features

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/table"
)

// targetAssociation measures the association between one column and the target, on a fixed sample of rows.
type targetAssociation struct {
	rows []int
	// targets holds the class, or the first target, of each of rows.
	targets          []float64
	isClassification bool
}

func newTargetAssociation(outcomes Outcomes) *targetAssociation {
	const sampleRows = 2000
	a := &targetAssociation{rows: SampleIndexes(outcomes.RowCount(), sampleRows, rand.New(rand.NewPCG(0, 0))), isClassification: outcomes.Classes != nil}
	for _, row := range a.rows {
		if a.isClassification {
			a.targets = append(a.targets, float64(outcomes.Classes[row]))
		} else {
			a.targets = append(a.targets, outcomes.Values[row*outcomes.Width])
		}
	}
	return a
}

// leaksTarget reports whether the column nearly determines the target. A small sample rules out most numeric columns.
func (a *targetAssociation) leaksTarget(column *table.Column) bool {
	// A lower minLeakAssociation also warns of strong, legitimate features. The prefilter allows for sampling noise.
	const prefilterRows, minPrefilterAssociation, minLeakAssociation = 128, 0.7, 0.97
	if column.Type != table.Text && a.computeAssociation(column, prefilterRows) < minPrefilterAssociation {
		return false
	}
	return a.computeAssociation(column, len(a.rows)) >= minLeakAssociation
}

// hasTrend reports whether a numeric target is a smooth function of the column, as of a day number. An
// association of 1 means instead that the rows were sorted by the target and then numbered, unless the column's
// lowest value, low, is one at which no numbering starts.
func (a *targetAssociation) hasTrend(column *table.Column, low float64) bool {
	// A lower minAssociation keeps more row counters that correlate with the target by chance.
	const minAssociation, maxAssociation = 0.3, 1 - 1e-9
	association := a.computeAssociation(column, len(a.rows))
	// Numberings start at 0 or 1, a little higher if rows were dropped, or at an offset such as 100.
	mayBeNumbering := low >= 0 && low < 10 || low >= 100
	return !a.isClassification && association >= minAssociation && (association < maxAssociation || !mayBeNumbering)
}

// cellTarget is a cell's number or category code, with its row's target.
type cellTarget struct{ cell, target float64 }

// computeAssociation returns 1 − adjacent/random over the first n sampled rows, like Chatterjee's ξ. adjacent
// is the mean absolute target difference between rows that are adjacent in the column's order, and random
// that between random rows. It is about 0 for an independent column, 1 if the target is monotonic in a
// number or determined by a category, and NaN if there are too few rows.
func (a *targetAssociation) computeAssociation(column *table.Column, n int) float64 {
	const minRows = 20
	pairs := a.samplePairs(column, min(n, len(a.rows)))
	if len(pairs) < minRows {
		return math.NaN()
	}
	randomSum, _ := a.sumDifferences(pairs, false)
	slices.SortFunc(pairs, func(a, b cellTarget) int { return cmp.Compare(a.cell, b.cell) })
	adjacentSum, adjacentCount := a.sumDifferences(pairs, column.Type == table.Text)
	if column.Type != table.Text {
		minSum := a.sumSortedDifferences(pairs)
		adjacentSum, randomSum = adjacentSum-minSum, randomSum-minSum
	}
	if 2*adjacentCount < len(pairs) || randomSum <= 0 {
		return math.NaN()
	}
	return 1 - (adjacentSum/float64(adjacentCount))/(randomSum/float64(len(pairs)-1))
}

func (a *targetAssociation) samplePairs(column *table.Column, n int) []cellTarget {
	pairs := make([]cellTarget, n)
	for i, row := range a.rows[:n] {
		if column.Type == table.Text {
			pairs[i] = cellTarget{float64(column.Codes[row]), a.targets[i]}
		} else {
			pairs[i] = cellTarget{column.Numbers[row], a.targets[i]}
		}
	}
	return pairs
}

// sumDifferences sums the absolute target differences between consecutive pairs.
func (a *targetAssociation) sumDifferences(pairs []cellTarget, onlyEqualCells bool) (sum float64, count int) {
	for i := 1; i < len(pairs); i++ {
		if onlyEqualCells && pairs[i].cell != pairs[i-1].cell {
			continue
		}
		difference := math.Abs(pairs[i].target - pairs[i-1].target)
		if a.isClassification {
			difference = min(difference, 1)
		}
		sum += difference
		count++
	}
	return sum, count
}

// sumSortedDifferences returns the minimum of sumDifferences, which it has on pairs sorted by target.
func (a *targetAssociation) sumSortedDifferences(pairs []cellTarget) float64 {
	targets := make([]float64, len(pairs))
	for i := range pairs {
		targets[i] = pairs[i].target
	}
	if a.isClassification {
		return float64(countDistinct(targets) - 1)
	}
	return slices.Max(targets) - slices.Min(targets)
}

// isSparseColumnInformative reports whether a mostly missing column's values, or their presence, are
// significantly associated with the target.
func (a *targetAssociation) isSparseColumnInformative(column *table.Column) bool {
	const minRows, minValueZ, minPresenceZ = 10, 4, 6
	present := &targetAssociation{isClassification: a.isClassification}
	for i, row := range a.rows {
		if !column.IsMissing(row) {
			present.rows = append(present.rows, row)
			present.targets = append(present.targets, a.targets[i])
		}
	}
	if len(present.rows) < minRows {
		return false
	}
	allTargets, presentTargets := a.targets, present.targets
	if a.isClassification {
		mode := findMode(presentTargets)
		allTargets, presentTargets = toIndicators(allTargets, mode), toIndicators(presentTargets, mode)
	}
	mean, stdDev := stat.PopMeanStdDev(allTargets, nil)
	sqrtCount := math.Sqrt(float64(len(presentTargets)))
	return math.Abs(stat.Mean(presentTargets, nil)-mean)*sqrtCount > minPresenceZ*stdDev || present.computeAssociation(column, len(presentTargets))*sqrtCount > minValueZ
}

// findMode returns the value that first reaches the highest count. stat.Mode breaks ties at random.
func findMode(values []float64) float64 {
	counts, mode := map[float64]int{}, values[0]
	for _, value := range values {
		counts[value]++
		if counts[value] > counts[mode] {
			mode = value
		}
	}
	return mode
}

func toIndicators(values []float64, class float64) []float64 {
	result := make([]float64, len(values))
	for i, value := range values {
		if value == class {
			result[i] = 1
		}
	}
	return result
}
