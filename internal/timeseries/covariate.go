package timeseries

import (
	"cmp"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/table"
)

const (
	// maxCovariates and maxLevels limit the size of the regression on covariates.
	maxCovariates = 64
	maxLevels     = 100
	// OtherLevel is the value of a categorical covariate whose label is not in its Levels.
	OtherLevel = -1
)

// A Covariate is a column whose future values are known.
type Covariate struct {
	Field table.Field
	// Levels holds the most frequent labels of a text column. A Series stores an index into it, or OtherLevel.
	Levels []string
}

func newCovariate(c *table.Column) Covariate {
	covariate := Covariate{Field: c.Field}
	if c.Type != table.Text {
		return covariate
	}
	counts, codes := make([]int, len(c.Levels)), make([]int, len(c.Levels))
	for _, code := range c.Codes {
		if code >= 0 {
			counts[code]++
		}
	}
	for code := range codes {
		codes[code] = code
	}
	slices.SortFunc(codes, func(a, b int) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(c.Levels[a], c.Levels[b])) })
	for _, code := range codes[:min(len(codes), maxLevels)] {
		covariate.Levels = append(covariate.Levels, c.Levels[code])
	}
	return covariate
}

// encodeColumn returns the covariate's value in each row of c, and the labels of c that are not in Levels.
func (covariate Covariate) encodeColumn(c *table.Column) (values []float64, unknown []string) {
	if c.Type != table.Text {
		return c.Numbers, nil
	}
	indexByLabel := make(map[string]int, len(covariate.Levels))
	for i, level := range covariate.Levels {
		indexByLabel[covariate.Field.FoldKey(level)] = i
	}
	// byCode[0] is for missing cells, whose code is -1.
	byCode := []float64{math.NaN()}
	for _, level := range c.Levels {
		index, ok := indexByLabel[covariate.Field.FoldKey(level)]
		if !ok {
			index = OtherLevel
			unknown = append(unknown, level)
		}
		byCode = append(byCode, float64(index))
	}
	values = make([]float64, len(c.Codes))
	for row, code := range c.Codes {
		values[row] = byCode[code+1]
	}
	return values, unknown
}
