package features

import (
	"regexp"
	"strings"

	"github.com/radialine/radialine/internal/table"
)

// These match a name after splitWords.
var (
	postalNamePattern = regexp.MustCompile(`(^| )(zip|zipcode|postal|postalcode|postcode|post code|plz|cep|pincode|fips)( |$)`)
	codeNamePattern   = regexp.MustCompile(`(^| )(code|sku)$`)
	entityNamePattern = regexp.MustCompile(`^id | (id|uid|uuid|guid)$|^(id|uid|uuid|guid)$|(^| )(patient|subject|participant|respondent|person|customer|` +
		`client|user|member|account|student|employee|player|driver|device|machine|vehicle|animal) ?(id|no|nr|nbr|num|number|code|key|name)?$`)
	// timeNamePattern matches ordinal keys such as date_id, whose future values would all be unseen categories.
	timeNamePattern = regexp.MustCompile(`(^| )(date|time|hour|day|week|month|quarter|year|period)( |$)`)

	wordBoundaryPattern = regexp.MustCompile(`([a-z])([A-Z])`)
	nonLetterPattern    = regexp.MustCompile(`[^a-z]+`)
)

// splitWords converts a name such as PatientID or zip_code5 to lowercase words separated by spaces.
func splitWords(name string) string {
	name = strings.ToLower(wordBoundaryPattern.ReplaceAllString(name, "$1 $2"))
	return strings.TrimSpace(nonLetterPattern.ReplaceAllString(name, " "))
}

func hasEntityName(column *table.Column) bool {
	words := splitWords(column.Name)
	return entityNamePattern.MatchString(words) && !timeNamePattern.MatchString(words) && !postalNamePattern.MatchString(words)
}

// IsNamedCode reports whether a numeric column holds recurring integers under the name of a postal code, a
// code or an id, so that their order and distances mean nothing.
func IsNamedCode(column *table.Column) bool {
	if column.Type != table.Number {
		return false
	}
	words := splitWords(column.Name)
	hasCodeName := postalNamePattern.MatchString(words) || codeNamePattern.MatchString(words) || entityNamePattern.MatchString(words)
	if !hasCodeName || timeNamePattern.MatchString(words) || !areAllIntegers(column.Numbers) {
		return false
	}
	distinctCount := countDistinct(column.Numbers)
	return distinctCount > 2 && 2*distinctCount <= newProfile(column).presentCount
}

// GroupRows returns, for each of rows, the position of the first of them with the same value in column, and the
// number of groups. A row with a missing value is a group by itself.
func GroupRows(column *table.Column, rows Rows) (groups []int32, groupCount int) {
	groups, firstRows := make([]int32, rows.Count), map[float64]int32{}
	for i := range groups {
		groups[i] = int32(i)
		if row := rows.Index(i); !column.IsMissing(row) {
			key := GetCellKey(column, row)
			if first, found := firstRows[key]; found {
				groups[i] = first
				continue
			}
			firstRows[key] = int32(i)
		}
		groupCount++
	}
	return groups, groupCount
}

// GetCellKey returns a cell's number or its category code.
func GetCellKey(column *table.Column, row int) float64 {
	if column.Type == table.Text {
		return float64(column.Codes[row])
	}
	return column.Numbers[row]
}

// FindEntity returns the column that identifies recurring entities, such as patients with several visits, or
// nil. It has an entity's name, or is a categorical feature that determines a numeric one, as a patient
// determines a height. Among several it returns the one with the most entities.
func FindEntity(columns, featureColumns []*table.Column, encoder *Encoder, rows Rows) (entity *table.Column) {
	// With fewer entities, or fewer repeated rows, a holdout of whole entities measures nothing new.
	const minEntities, minRepeatedFraction = 10, 0.1
	maxCount := minEntities - 1
	considerColumn := func(column *table.Column, isEntity func(groups []int32, groupCount int) bool) {
		groups, groupCount := GroupRows(column, rows)
		if groupCount > maxCount && float64(groupCount) <= (1-minRepeatedFraction)*float64(rows.Count) && isEntity(groups, groupCount) {
			entity, maxCount = column, groupCount
		}
	}
	for _, column := range columns {
		if hasEntityName(column) && (column.Type == table.Text || column.Type == table.Number && areAllIntegers(column.Numbers)) {
			considerColumn(column, func([]int32, int) bool { return true })
		}
	}
	if entity != nil {
		return entity
	}
	for i, column := range featureColumns {
		if c := encoder.Features[i].Categories; c != nil && len(c.Levels) >= minLevels && !postalNamePattern.MatchString(splitWords(column.Name)) {
			considerColumn(column, func(groups []int32, groupCount int) bool {
				return hasAttribute(featureColumns, rows, groups, groupCount)
			})
		}
	}
	return entity
}

// hasAttribute reports whether a numeric column is constant within each group, and varied enough between
// groups for a network to recognize them by it.
func hasAttribute(columns []*table.Column, rows Rows, groups []int32, groupCount int) bool {
	const minDistinctCount = 20
	isAttribute := func(column *table.Column) bool {
		for i, first := range groups {
			if a, b := column.Numbers[rows.Index(i)], column.Numbers[rows.Index(int(first))]; a < b || a > b {
				return false
			}
		}
		return countDistinct(column.Numbers) >= min(minDistinctCount, groupCount/2)
	}
	for _, column := range columns {
		if column.Type == table.Number && isAttribute(column) {
			return true
		}
	}
	return false
}
