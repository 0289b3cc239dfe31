package table

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/parallel"
)

// maxCommonLabels is the number of most frequent labels in a text column's summary.
const maxCommonLabels = 5

// ColumnSummary describes how a column was parsed.
type ColumnSummary struct {
	Name    string     `json:"name"`
	Type    Type       `json:"type"`
	Missing int        `json:"missing"`
	Summary Statistics `json:"summary"`
	// Problem is the parse error of an Invalid column.
	Problem string `json:"problem,omitempty"`
}

// Statistics describes a column's values. Fields that do not apply to its type are omitted.
type Statistics struct {
	Min       *float64     `json:"min,omitempty"`
	Max       *float64     `json:"max,omitempty"`
	Mean      *float64     `json:"mean,omitempty"`
	Decimal   string       `json:"decimal,omitempty"`
	Unit      string       `json:"unit,omitempty"`
	Earliest  string       `json:"earliest,omitempty"`
	Latest    string       `json:"latest,omitempty"`
	DateOrder string       `json:"date_order,omitempty"`
	Distinct  int          `json:"distinct,omitempty"`
	Common    []LabelCount `json:"common,omitempty"`
}

// LabelCount is a label and the number of rows that have it.
type LabelCount struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

// Summarize describes each column.
func (t *Table) Summarize() []ColumnSummary {
	summaries := make([]ColumnSummary, len(t.Columns))
	_ = parallel.For(context.Background(), len(t.Columns), func(i int) { // Only a context can fail it.
		c := t.Columns[i]
		s := ColumnSummary{Name: c.Name, Type: c.Type, Problem: c.ParseError}
		if c.IsCode() {
			s.Type = Text
		}
		if s.Type == Number || s.Type == Time {
			s.Summary, s.Missing = describeValues(c)
		} else {
			s.Summary, s.Missing = describeLabels(c.AsText())
		}
		summaries[i] = s
	})
	return summaries
}

func describeValues(c *Column) (s Statistics, missing int) {
	fraction := 1 / float64(len(c.Numbers)) // Scaling each term prevents overflow.
	low, high, mean, missing := scanValues(c.Numbers, fraction)
	present, format := len(c.Numbers)-missing, c.ParseFormat()
	switch {
	case present == 0:
		return Statistics{}, missing
	case c.Type == Time:
		return Statistics{Earliest: c.FormatTime(low), Latest: c.FormatTime(high), DateOrder: format.DateOrder}, missing
	}
	mean = min(max(mean/(fraction*float64(present)), low), high)
	return Statistics{Min: new(low), Max: new(high), Mean: new(mean), Decimal: format.Decimal, Unit: format.Unit}, missing
}

// scanValues returns the range of values, their sum with each term multiplied by factor, and the number of NaNs.
func scanValues(values []float64, factor float64) (low, high, sum float64, missing int) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		switch {
		case v >= low && v <= high: // The built-in min and max are too slow to apply to every value.
		case math.IsNaN(v):
			missing++
			continue
		default:
			low, high = min(low, v), max(high, v)
		}
		sum += v * factor
	}
	return low, high, sum, missing
}

func describeLabels(c *Column) (s Statistics, missing int) {
	counts := make([]int, len(c.Levels))
	for _, code := range c.Codes {
		if code < 0 {
			missing++
		} else {
			counts[code]++
		}
	}
	var common []LabelCount
	for code, count := range counts {
		if len(common) == maxCommonLabels && count <= common[maxCommonLabels-1].Count {
			continue
		}
		common = append(common, LabelCount{fault.Truncate(c.Levels[code]), count})
		slices.SortStableFunc(common, func(a, b LabelCount) int { return cmp.Compare(b.Count, a.Count) })
		common = common[:min(len(common), maxCommonLabels)]
	}
	return Statistics{Distinct: len(c.Levels), Common: common}, missing
}
