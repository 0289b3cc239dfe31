package features

import (
	"fmt"
	"math"
	"strconv"

	"github.com/radialine/radialine/internal/table"
)

// TruncateWarnings returns a warning for each of the first few items, and a count of the rest.
func TruncateWarnings[T any](items []T, describe func(T) string) []string {
	const maxWarnings = 15
	var warnings []string
	for _, item := range items[:min(len(items), maxWarnings)] {
		warnings = append(warnings, describe(item))
	}
	if len(items) > maxWarnings {
		warnings = append(warnings, fmt.Sprintf("and %d more like these", len(items)-maxWarnings))
	}
	return warnings
}

// FormatCount returns a count with its noun, such as "1 row" or "2 rows".
func FormatCount(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// FormatValue formats a number, a boolean or a time.
func FormatValue(field table.Field, value float64) string {
	const maxFixedPoint = 1e21
	switch {
	case field.Type == table.Time:
		return field.FormatTime(value)
	case field.Type == table.Boolean:
		return strconv.FormatBool(value != 0)
	case value == math.Trunc(value) && math.Abs(value) < maxFixedPoint:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}

// FormatCell formats a cell that is not missing.
func FormatCell(column *table.Column, row int) string {
	if column.Type == table.Text {
		return column.Levels[column.Codes[row]]
	}
	return FormatValue(column.Field, column.Numbers[row])
}
