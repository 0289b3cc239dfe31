package tabular

import (
	"fmt"
	"iter"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

// InvalidRowsError reports that Predict failed because of specific rows. It may succeed without them.
type InvalidRowsError struct {
	// Rows yields each such row of the table, in ascending order.
	Rows  iter.Seq[table.RowError]
	cause error
}

func (e *InvalidRowsError) Error() string { return e.cause.Error() }

func (e *InvalidRowsError) Unwrap() error { return e.cause }

// newInvalidRowsError returns an Unprocessable fault with a message. describeRow returns "" for a valid row of t.
func newInvalidRowsError(t *table.Table, message string, describeRow func(row int) string) error {
	return &InvalidRowsError{cause: fault.New(fault.Unprocessable, "%s", message), Rows: func(yield func(table.RowError) bool) {
		for row := range t.Rows {
			message := describeRow(row)
			if message != "" && !yield(table.RowError{Row: row, Message: message}) {
				return
			}
		}
	}}
}

func (m *Model) newEmptyRowsError(t *table.Table, binding features.Binding, firstRow int) error {
	describeRow := func(row int) string {
		if !binding.IsEmptyRow(row) {
			return ""
		}
		return fmt.Sprintf("%s has no values in any of the model's columns, such as %.80q", t.DescribeRow(row), m.fields[0].Name)
	}
	return newInvalidRowsError(t, describeRow(firstRow), describeRow)
}

func (m *Model) newStrictError(t *table.Table, binding features.Binding, first features.Anomaly) error {
	const suffix = "; strict=true rejects that"
	return newInvalidRowsError(t, m.describeAnomaly(t, first)+suffix, func(row int) string {
		if anomaly, ok := binding.FindAnomaly(row); ok {
			return m.describeAnomaly(t, anomaly) + suffix
		}
		return ""
	})
}

// checkFinite fails if a row of values, which has one for each row of t, is not finite.
func checkFinite(t *table.Table, values []float64) error {
	i := findNonFinite(values)
	if i < 0 {
		return nil
	}
	width := len(values) / t.Rows
	describeRow := func(row int) string {
		if areAllFinite(values[row*width : (row+1)*width]) {
			return ""
		}
		return fmt.Sprintf("the result for %s is not finite: its values are too far outside the training range", t.DescribeRow(row))
	}
	return newInvalidRowsError(t, describeRow(i/width), describeRow)
}
