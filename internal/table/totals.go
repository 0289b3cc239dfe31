package table

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
)

var totalsLabelPattern = regexp.MustCompile(`(?i)^((grand |sub ?)?total(s|e|es)?|sum|summe|somme|suma|gesamt(ergebnis|summe)?|totaal|razem|` +
	`average|mean|mittelwert|moyenne|promedio|итого|合計|合计|总计)($|[ :(])`)

// hasTotalsLabel reports whether the cell at (row, labelColumn) labels a row of totals. A label that only
// starts with such a word, such as Total Recall, needs a matching sum.
func (b *Builder) hasTotalsLabel(labelColumn, row int, valueColumns []int) bool {
	c := &b.Columns[labelColumn]
	label := strings.TrimRight(c.CellText(row), ": ")
	matched := len(totalsLabelPattern.FindString(label))
	if matched == 0 || len(valueColumns) == 0 || c.isRepeated(row, row) {
		return false
	}
	return matched == len(label) || slices.Contains(valueColumns, labelColumn) || b.countMatchingSums(row, 0, row, valueColumns, 3) > 0
}

// findSubtotalRows returns the rows labeled "total" whose values are sums: either a first row that sums all
// others, or rows that each sum the rows since the previous one, as in pivot tables. If any labeled row is not
// a sum, "total" is an ordinary category and the result is nil.
func (b *Builder) findSubtotalRows(valueColumns []int) []int {
	rows := b.findRowsLabeledTotal()
	if len(rows) == 1 && rows[0] == 0 && b.countMatchingSums(0, 1, b.Rows, valueColumns, 2) > 0 {
		return rows
	}
	from, matchCount := 0, 0
	for _, row := range rows {
		if b.countMatchingSums(row, from, row, valueColumns, 1) == 0 {
			return nil
		}
		from, matchCount = row+1, matchCount+b.countMatchingSums(row, from, row, valueColumns, 2)
	}
	if matchCount < 2 {
		return nil
	}
	return rows
}

// findRowsLabeledTotal lists the rows in which one of the leading columns starts or ends with "total".
func (b *Builder) findRowsLabeledTotal() (rows []int) {
	const word, leading = "total", 4
	for j := range min(len(b.Columns), leading) {
		for row, text := range b.Columns[j].Texts() {
			n := len(text) - len(word)
			if n >= 0 && (strings.EqualFold(text[:len(word)], word) || strings.EqualFold(text[n:], word)) {
				rows = append(rows, row)
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// countMatchingSums returns 0 unless each number in row equals the sum of its column over [first, end).
// Otherwise it returns the number of those sums with at least minTerms nonzero terms.
func (b *Builder) countMatchingSums(row, first, end int, valueColumns []int, minTerms int) (count int) {
	for _, j := range valueColumns {
		values := b.Columns[j].Values
		if b.Columns[j].Kinds[row] >= EmptyCell {
			continue
		}
		sum, terms := 0.0, 0
		for _, v := range values[first:end] {
			if !math.IsNaN(v) && v != 0 {
				sum, terms = sum+v, terms+1
			}
		}
		if math.Abs(sum-values[row]) > 1e-6*math.Abs(sum) {
			return 0
		}
		if terms >= minTerms && sum != 0 {
			count++
		}
	}
	return count
}

// rejectNonDataRows rejects a first row of dashes and a last row of totals in a CSV file or a sheet. Training drops
// such rows, but dropping them at prediction would misalign the results. indexes lists the columns of fields.
func (b *Builder) rejectNonDataRows(fields []Field, indexes []int) error {
	const minRows, minTerms = 3, 2
	if b.Rows < minRows || b.Separator == 0 && !b.IsSpreadsheet {
		return nil
	}
	reject := func(row int, description string) error {
		return b.RejectRow(row, fault.New(fault.Unprocessable, "%s is %s, not data; remove it", b.Positions.Describe(row), description))
	}
	if len(b.Columns) > 1 && b.isDashRow(0) {
		if err := reject(0, "a row of dashes"); err != nil {
			return err
		}
	}
	var numberColumns []int
	for i, j := range indexes {
		if fields[i].Type == Number {
			numberColumns = append(numberColumns, j)
		}
	}
	last := b.Rows - 1
	if b.countMatchingSums(last, 0, last, numberColumns, minTerms) == 0 {
		return nil
	}
	for j := range b.Columns {
		if totalsLabelPattern.MatchString(b.Columns[j].CellText(last)) {
			return reject(last, "a row of totals")
		}
	}
	return nil
}
