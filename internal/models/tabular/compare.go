package tabular

import (
	"github.com/radialine/radialine/internal/table"
)

// MeasureShifts returns drift.Baseline.MeasureShift for each feature, on the rows of t. The shift is 0
// for a column that t lacks, or has as another type.
func (m *Model) MeasureShifts(t *table.Table, growth float64) []float64 {
	shifts, index := make([]float64, len(m.fields)), table.NewIndex(t.Names())
	for i, field := range m.fields {
		j := index.Find(field.Name)
		if j < 0 || m.driftBaseline == nil {
			continue
		}
		column := t.Columns[j]
		if field.Type == table.Text {
			column = column.AsText()
		}
		if column.Type == field.Type {
			shifts[i] = m.driftBaseline.MeasureShift(i, &m.encoder.Features[i], column, growth)
		}
	}
	return shifts
}
