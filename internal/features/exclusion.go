package features

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/radialine/radialine/internal/table"
)

var (
	// idNamePattern matches names that can only mean an identifier: id, user_id, PassengerId, ID number.
	idNamePattern = regexp.MustCompile(`(?i:(^|[^a-z])(id|uid|uuid|guid|pk|row_?id|userid)$|^id[^a-z])|[a-z]I[dD]$` +
		`|(?i:^(index|idx|row|key|#|unnamed.*|row[ _.]?(no|num|number|index|names?))$)`)
	// numberingNamePattern matches names that a measurement may have too: Sample Number, Reynolds number.
	numberingNamePattern = regexp.MustCompile(`(?i:(^|[^a-z])(no|nr|num|number|index|idx|key|code|serial|seq|counter|record|ref)\.?$|#$)` +
		`|[a-z](No|Nr|Num|Number|Key|Code)$`)
)

// findExclusionReason returns the reason to exclude a column, or "". isOnlyCounter means that the sole
// reason is that its values are a row counter.
func findExclusionReason(column *table.Column, p *profile, association *targetAssociation) (reason string, isOnlyCounter bool) {
	// A higher fraction keeps more sparse columns, whose few values are easily overfitted.
	const maxMissingFraction = 0.95
	switch missingFraction := float64(p.missingCount) / float64(p.missingCount+p.presentCount); {
	case p.presentCount == 0:
		return "it is empty", false
	case missingFraction >= maxMissingFraction && !association.isSparseColumnInformative(column):
		return fmt.Sprintf("it is nearly all missing (%d of %d rows)", p.missingCount, p.missingCount+p.presentCount), false
	case p.isConstant() && !p.isOftenMissing():
		return "it is constant", false
	case p.isMostlyUnique():
		return "its text is mostly unique, like an id or a comment", false
	case column.Type != table.Number || !areAllIntegers(column.Numbers):
		return "", false
	case isIdentifier(column, p):
		return "it looks like an id", false
	case isCounter(column, p) && !association.hasTrend(column, p.low):
		return "it looks like a row counter or an id", true
	}
	return "", false
}

// isMostlyUnique reports whether text has so few repeats that new rows will rarely match a training row.
func (p *profile) isMostlyUnique() bool {
	const minUniqueCount, minDistinctCount, minFrequentCount = 4, 10, 10
	if p.distinctCount == p.presentCount {
		return p.distinctCount >= minUniqueCount
	}
	frequentRowCount := 0
	for _, count := range p.counts {
		if count >= minFrequentCount {
			frequentRowCount += count
		}
	}
	return p.distinctCount >= minDistinctCount && 2*p.distinctCount > p.presentCount && 4*frequentRowCount < p.presentCount
}

// isIdentifier reports whether both the name and the integers of a column suggest an id.
func isIdentifier(column *table.Column, p *profile) bool {
	const minRows, minLongCode = 10, 10_000
	if idNamePattern.MatchString(column.Name) {
		return 2*countDistinct(column.Numbers) > p.presentCount && !p.isConstant() && p.presentCount > 2
	}
	if p.presentCount < minRows || !numberingNamePattern.MatchString(column.Name) {
		return false
	}
	sameLength := p.low >= minLongCode && math.Floor(math.Log10(p.low)) == math.Floor(math.Log10(p.high))
	return 10*countIncrements(column.Numbers) >= 9*(p.presentCount-1) || sameLength && 10*countDistinct(column.Numbers) >= 9*p.presentCount
}

// isCounter reports whether the integers, in any order, cover most of their range without a repeat, which
// is rare for a measurement. Years are exempt.
func isCounter(column *table.Column, p *profile) bool {
	const minRows, minYear, maxYear = 30, 1500, 2200
	dense := p.presentCount >= minRows && p.high-p.low+1 >= float64(p.presentCount) && p.high-p.low < 1.8*float64(p.presentCount)
	years := p.low >= minYear && p.high <= maxYear
	return dense && !years && countDistinct(column.Numbers) == p.presentCount
}

// countIncrements counts the values that are one more than the value before.
func countIncrements(values []float64) int {
	increments := 0
	for i := 1; i < len(values); i++ {
		if values[i] == values[i-1]+1 {
			increments++
		}
	}
	return increments
}

func countDistinct(values []float64) int {
	present := slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	slices.Sort(present)
	return len(slices.Compact(present))
}
