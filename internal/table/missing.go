package table

import (
	"math"
	"slices"
	"strings"
)

// IsMissingMarker reports whether text denotes a missing value in a number, time or boolean column.
func IsMissingMarker(text string) bool {
	const zeroTime = "0000-00-00 00:00:00" // MySQL's zero timestamp
	var lower [len("#division/0!")]byte
	if len(text) > len(lower) {
		return text == zeroTime
	}
	for i := range len(text) {
		lower[i] = text[i]
		if isLetter(text[i]) {
			lower[i] |= 0x20
		}
	}
	switch string(lower[:len(text)]) {
	case "", "na", "n/a", "n.a.", "#n/a", "#na", "#nv", "#n/d", "#n/b", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", `\n`,
		"?", "-", "--", "–", "—", ".", "..", "0000-00-00":
		return true
	}
	return isSpreadsheetError(text)
}

// isSpreadsheetError reports whether text is a formula error in any locale: #DIV/0!, #NAME?, #WERT! or
// Err:502.
func isSpreadsheetError(text string) bool {
	if code, found := strings.CutPrefix(text, "Err:"); found {
		return isDigits(code)
	}
	last := text[len(text)-1]
	return len(text) > 4 && text[0] == '#' && (last == '!' || last == '?') && !strings.Contains(text, " ")
}

// clearSentinelCells sets the numeric cells listed in p.missing, such as -9.99, to EmptyCell.
func (p *columnParser) clearSentinelCells() {
	p.clearSentinelValues(func(row int) bool {
		if p.Kinds[row] < EmptyCell {
			p.Kinds[row] = EmptyCell
		}
		return p.Kinds[row] == EmptyCell
	})
}

// clearSentinelValues sets each value listed in p.missing to NaN, in the rows for which accept returns true.
func (p *columnParser) clearSentinelValues(accept func(row int) bool) {
	sentinels := ParseSentinels(p.missing)
	if len(sentinels) == 0 {
		return
	}
	for row, v := range p.Values {
		if slices.Contains(sentinels, v) && accept(row) {
			p.Values[row] = math.NaN()
		}
	}
}

// FindSentinel returns a recurring extreme value that probably encodes "no value", and its count, or a count of 0.
// It is either the only negative value, or negative or all nines and far from the other values.
func FindSentinel(values []float64) (sentinel float64, count int) {
	const (
		minCount       = 3
		minOtherValues = 10 // Fewer distinct values may be classes or ratings.
		minPercent     = 5  // for a sentinel near the other values, such as -1
	)
	lowest, highest := findExtremes(values)
	low, high := lowest[0], highest[0]
	isDistant := lowest[1]-low > high-lowest[1]
	// In a range of integers such as -1, 0, 1, 2, the lowest is an ordinary value.
	isOnlyNegative := lowest[1] >= 0 && lowest[1]-low > 2*(lowest[2]-lowest[1])
	isLowSentinel := low < 0 && (isDistant || isOnlyNegative)
	isHighSentinel := high >= 99 && high-highest[1] > highest[1]-low && strings.Trim(formatNumber(ShortestForm, high), "9.") == ""
	if !isLowSentinel && !isHighSentinel {
		return 0, 0
	}
	presentCount, lowCount, highCount := 0, 0, 0
	var distinct []float64
	for _, v := range values {
		switch {
		case math.IsNaN(v):
			continue
		case v == low:
			lowCount++
		case v == high:
			highCount++
		}
		presentCount++
		if len(distinct) <= minOtherValues && !slices.Contains(distinct, v) {
			distinct = append(distinct, v)
		}
	}
	switch {
	case len(distinct) <= minOtherValues:
	case isLowSentinel && lowCount >= minCount && (isDistant || 100*lowCount >= minPercent*presentCount):
		return low, lowCount
	case isHighSentinel && highCount >= minCount:
		return high, highCount
	}
	return 0, 0
}

// findExtremes returns the three lowest and the two highest distinct values, the most extreme first. It ignores NaN.
// Where there are too few values, the results are infinite.
func findExtremes(values []float64) (lowest [3]float64, highest [2]float64) {
	first, second, third := math.Inf(1), math.Inf(1), math.Inf(1)
	last, secondLast := math.Inf(-1), math.Inf(-1)
	for _, v := range values {
		if v >= third && v <= secondLast {
			continue
		}
		if v < third && v != first && v != second {
			first, second, third = min(first, v), max(first, min(second, v)), max(second, v)
		}
		if v > secondLast && v != last {
			last, secondLast = max(last, v), min(last, v)
		}
	}
	return [3]float64{first, second, third}, [2]float64{last, secondLast}
}
