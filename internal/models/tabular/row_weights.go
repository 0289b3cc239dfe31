package tabular

import (
	"fmt"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

// findWeightedRows returns the rows that have a value in every target column and, unless weights is nil, a weight
// above 0.
func findWeightedRows(t *table.Table, targets []*table.Column, weights *table.Column) (features.Rows, []string, error) {
	rows, warnings, err := findLabeledRows(targets, t.Rows)
	if err != nil || weights == nil {
		return rows, warnings, err
	}
	if weights.Type != table.Number && weights.Type != table.Boolean {
		return rows, nil, fault.New(fault.Unprocessable, "column %.80q, named in the option weight, must hold only numbers", weights.Name)
	}
	var positive []int
	for i := range rows.Count {
		switch weight := weights.Numbers[rows.Index(i)]; {
		case weight > 0:
			positive = append(positive, i)
		case weight != 0:
			return rows, nil, fault.New(fault.Unprocessable, "%s: the weight in column %.80q is missing or negative", t.DescribeRow(rows.Index(i)), weights.Name)
		}
	}
	if len(positive) == 0 {
		return rows, nil, fault.New(fault.Unprocessable, "every weight in column %.80q is 0", weights.Name)
	}
	if len(positive) < rows.Count {
		warnings = append(warnings, fmt.Sprintf("left out %s with a weight of 0", features.FormatCount(rows.Count-len(positive), "row")))
		rows = rows.Subset(positive)
	}
	return rows, warnings, nil
}

// readWeights returns nil if column is nil. It divides the weights by the largest, so that no sum overflows, and
// keeps them above 0.
func readWeights(column *table.Column, rows features.Rows) []float64 {
	const minWeight = 1e-30
	if column == nil {
		return nil
	}
	weights := make([]float64, rows.Count)
	for i := range weights {
		weights[i] = column.Numbers[rows.Index(i)]
	}
	maxWeight := slices.Max(weights)
	for i, weight := range weights {
		weights[i] = max(weight/maxWeight, minWeight)
	}
	return weights
}
