package features

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/radialine/radialine/internal/table"
)

// FindTargetOutliers returns the positions in rows of the few values of a numeric target that are probably
// mistyped: those beyond a gap in its tail, unless an input singles their row out too.
func FindTargetOutliers(target *table.Column, inputs []*table.Column, rows Rows) []int {
	outliers := findTailGap(rows.selectCells(target).Numbers)
	if len(outliers) == 0 {
		return nil
	}
	isExplained := make([]bool, rows.Count)
	for _, column := range inputs {
		markExplained(isExplained, rows.selectCells(column), outliers)
	}
	return slices.DeleteFunc(outliers, func(row int) bool { return isExplained[row] })
}

// findTailGap returns the ascending indexes of the values beyond a gap that their own tail makes improbable.
//
// Let d₁ ≥ d₂ ≥ … be the distances from the median. In a tail of any weight up to Pareto's, the spacings
// sᵢ = i·ln(dᵢ/dᵢ₊₁) are about exponential, with a mean γ that is larger for a longer tail (Hill, 1975). The k largest
// values are outliers if sₖ is significant against the γ of the next spacings. So a long tail widens the test, and is kept.
func findTailGap(values []float64) []int {
	const (
		minRows = 30
		// falseAlarmRate is the probability that one spacing of an uncontaminated tail is significant.
		falseAlarmRate = 0.001
		// minGamma stands in for γ in a bounded tail.
		minGamma = 0.1
		// A gap needs this ratio of distances too, or minDiscreteRatio where ties make the spacings meaningless.
		minRatio, minDiscreteRatio = 2, 10
	)
	n := len(values)
	if n < minRows {
		return nil
	}
	// More outliers than this are a part of the distribution, and not typos.
	maxOutliers := max(3, min(n/100, int(math.Sqrt(float64(n))/3)))
	windowSize := min(max(n/10, 10), 50)
	distances := slices.Clone(values)
	median := partitionAt(distances, n/2)
	for i, value := range distances {
		distances[i] = math.Abs(value - median)
	}
	tailStart := n - (maxOutliers + windowSize + 1)
	partitionAt(distances, tailStart)
	distances = distances[tailStart:]
	slices.SortFunc(distances, func(a, b float64) int { return cmp.Compare(b, a) })
	computeSpacing := func(i int) float64 { return float64(i) * math.Log(distances[i-1]/distances[i]) }
	// sₖ over a mean of m spacings exceeds c with probability (1 + c/m)⁻ᵐ.
	critical := float64(windowSize) * (math.Pow(falseAlarmRate, -1/float64(windowSize)) - 1)
	for k := maxOutliers; k >= 1; k-- {
		gamma, tieCount := 0.0, 0
		for i := k + 1; i <= k+windowSize; i++ {
			gamma += computeSpacing(i) / float64(windowSize)
			if distances[i-1] == distances[i] {
				tieCount++
			}
		}
		ratio := distances[k-1] / distances[k]
		// gamma is infinite or NaN if the window reaches the median, and then nothing is significant.
		if computeSpacing(k) > critical*max(gamma, minGamma) && ratio >= minRatio && (2*tieCount < windowSize || ratio >= minDiscreteRatio) {
			return slices.DeleteFunc(Sequence(n), func(i int) bool { return math.Abs(values[i]-median) <= distances[k] })
		}
	}
	return nil
}

// partitionAt reorders values so that none before index is greater, and none after it is less, than the one at
// index, which it returns. It is Hoare's quickselect, whose random pivots give linear expected time on any input.
func partitionAt(values []float64, index int) float64 {
	for low, high := 0, len(values)-1; low < high; {
		pivot, i, j := values[low+rand.IntN(high-low+1)], low, high
		for i <= j {
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j] = values[j], values[i]
				i, j = i+1, j-1
			}
		}
		if j < index {
			low = i
		}
		if index < i {
			high = j
		}
	}
	return values[index]
}

// markExplained sets isExplained for each of the ascending outliers that column singles out: by a number well
// outside the range of all other rows, or by a category in which outliers recur and are at least half of the rows.
func markExplained(isExplained []bool, column *table.Column, outliers []int) {
	if column.Type == table.Text {
		counts, outlierCounts := newProfile(column).counts, map[int32]int{}
		for _, row := range outliers {
			outlierCounts[column.Codes[row]]++
		}
		for _, row := range outliers {
			if code := column.Codes[row]; code >= 0 && outlierCounts[code] >= 2 && 2*outlierCounts[code] >= counts[code] {
				isExplained[row] = true
			}
		}
		return
	}
	others := &table.Column{Field: column.Field, Numbers: slices.Clone(column.Numbers)}
	for _, row := range outliers {
		others.Numbers[row] = math.NaN()
	}
	p := newProfile(others)
	margin := (p.high - p.low) / 4
	for _, row := range outliers {
		if x := column.Numbers[row]; x < p.low-margin || x > p.high+margin {
			isExplained[row] = true
		}
	}
}

// DescribeOutliers names the first of a target's outliers, which are rows of t.
func DescribeOutliers(t *table.Table, target *table.Column, outliers Rows) string {
	row := outliers.Index(0)
	return fmt.Sprintf("target %.80q is far from all its other values in %s, such as %s at %s",
		target.Name, FormatCount(outliers.Count, "row"), FormatCell(target, row), t.DescribeRow(row))
}
