package features

import (
	"strconv"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// CheckAmbiguousTarget rejects a target whose default reading is probably wrong: text that is nearly all distinct or
// looks like quantities, and numbers with a placeholder for missing values. The option task skips it.
func CheckAmbiguousTarget(column *table.Column, rows Rows) error {
	const (
		maxUncheckedClasses = 10
		maxDistinctPercent  = 80
	)
	cells := rows.selectCells(column)
	if column.Type == table.Text {
		classCount := newProfile(cells).distinctCount
		isMostlyDistinct := classCount > maxUncheckedClasses && 100*classCount > maxDistinctPercent*rows.Count
		if !isMostlyDistinct && (!table.LooksLikeQuantities(cells.Levels)) {
			return nil
		}
		return fault.New(fault.Unprocessable, "target %.80q has %d distinct labels in %d rows, such as %.80q; "+
			"write it as plain numbers if it holds quantities, or send task=classification if these are classes",
			column.Name, classCount, rows.Count, FormatCell(column, rows.Index(0)))
	}
	if column.Type != table.Number || LooksLikeLabels(column, rows) {
		return nil
	}
	sentinel, count := table.FindSentinel(cells.Numbers)
	if count == 0 {
		return nil
	}
	return fault.New(fault.Unprocessable, "target %.80q is %s in %s, apart from all its other values; "+
		"pass missing=%[2]s if that means no value, or task=regression to learn it as a value",
		column.Name, strconv.FormatFloat(sentinel, 'f', -1, 64), FormatCount(count, "row"))
}
