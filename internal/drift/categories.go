package drift

import (
	"math"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

// levelCount is one level of a column: its Categories.Index, and its row count.
type levelCount struct{ category, rows int }

func countLevels(categories *features.Categories, column *table.Column, rows features.Rows) []levelCount {
	levels := make([]levelCount, len(column.Levels))
	for code, level := range column.Levels {
		levels[code].category = categories.Index(level)
	}
	for i := range rows.Count {
		if code := column.Codes[rows.Index(i)]; code >= 0 {
			levels[code].rows++
		}
	}
	return levels
}

// countLeaveOneOut counts each row in the category that it would have if the encoder had been fitted without
// it (the Good-Turing estimate): a level that occurs once is unseen, and one at the threshold is rare. Plain
// counts overstate the levels that were frequent by chance, so that new rows would appear to drift.
func countLeaveOneOut(counts []int, categories *features.Categories, levels []levelCount) {
	rare, unseen := len(categories.Levels), len(categories.Levels)+1
	if categories.RareTruncated {
		unseen = rare
	}
	threshold, keptFraction := computeRareThreshold(levels, rare)
	carry := 0.0
	for _, level := range levels {
		switch otherRows := level.rows - 1; {
		case otherRows == 0:
			counts[unseen]++
		case otherRows < threshold:
			counts[rare] += level.rows
		case otherRows == threshold:
			// The running sum carries rounding errors to the next level.
			before := math.Round(carry)
			carry += keptFraction * float64(level.rows)
			keptRows := int(math.Round(carry) - before)
			counts[level.category] += keptRows
			counts[rare] += level.rows - keptRows
		default:
			counts[level.category] += level.rows
		}
	}
}

// computeRareThreshold returns the largest row count of a rare level, and the fraction of the levels with
// that count that are not rare. Both are 0 if no level is rare.
func computeRareThreshold(levels []levelCount, rare int) (threshold int, keptFraction float64) {
	for _, level := range levels {
		if level.category == rare {
			threshold = max(threshold, level.rows)
		}
	}
	if threshold == 0 {
		return 0, 0
	}
	tiedCount, keptCount := 0, 0
	for _, level := range levels {
		if level.rows == threshold {
			tiedCount++
			if level.category != rare {
				keptCount++
			}
		}
	}
	return threshold, float64(keptCount) / float64(tiedCount)
}
