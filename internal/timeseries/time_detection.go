package timeseries

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// detectTimeColumns returns the columns that hold the time if the option time is not set, or nil to take the
// rows in order. It returns an error if the rows may be newest first and no column determines that.
func (r *reader) detectTimeColumns(unused []*table.Column, stacked bool) ([]*table.Column, error) {
	var byUnit [partUnitCount][]*table.Column
	for _, c := range unused {
		if unit, ok := inferPartUnit(c); ok {
			byUnit[unit] = append(byUnit[unit], c)
		}
	}
	dates := byUnit[datePart]
	switch {
	case len(dates) == 1:
		return appendTimeOfDay(dates, slices.Concat(byUnit[clockPart], byUnit[hourPart]), byUnit[minutePart]), nil
	case slices.ContainsFunc(dates, func(c *table.Column) bool { return !stacked && !isAscending(c.Numbers) }):
		return nil, fault.New(fault.Unprocessable, "%d columns hold times, such as %.80q and %.80q, and the rows are not oldest first; name the time column with time=", len(dates), dates[0].Name, dates[1].Name)
	case len(dates) > 1:
		return nil, nil
	}
	for _, c := range unused {
		// A column of dates whose order of day and month is ambiguous is still the time column.
		if err := c.TargetErr(); err != nil && strings.Contains(err.Error(), "date_order") {
			return nil, err
		}
	}
	if parts := selectDateParts(byUnit, unused); parts != nil {
		return parts, nil
	}
	return r.detectNumericTime(unused), nil
}

// appendTimeOfDay adds the only column with a time of day to a date column, if the dates alone repeat.
func appendTimeOfDay(date, timesOfDay, minutes []*table.Column) []*table.Column {
	if len(timesOfDay) != 1 || date[0].ParseFormat().TimeForm != table.DateForm || !hasRepeats(date[0].Numbers) {
		return date
	}
	if timesOfDay[0].Type == table.Text || len(minutes) != 1 {
		minutes = nil
	}
	return slices.Concat(date, timesOfDay, minutes)
}

// selectDateParts returns a year column with the columns that subdivide it, or nil.
func selectDateParts(byUnit [partUnitCount][]*table.Column, unused []*table.Column) []*table.Column {
	years := byUnit[yearPart]
	if len(years) != 1 || !hasRepeats(years[0].Numbers) {
		return nil
	}
	months := byUnit[monthPart]
	if len(months) == 0 {
		// Under any other name, a month column is one that takes exactly the values 1 to 12.
		months = slices.DeleteFunc(slices.Clone(unused), func(c *table.Column) bool {
			return c.Type != table.Number || !areAllIntegersIn(c.Numbers, 1, 12) || countDistinct(c.Numbers) != 12
		})
	}
	switch days := byUnit[dayPart]; {
	case len(months) == 1 && len(days) == 1:
		parts := slices.Concat(years, months, days)
		if hours := slices.Concat(byUnit[clockPart], byUnit[hourPart]); len(hours) == 1 {
			return slices.Concat(parts, hours, byUnit[minutePart])
		}
		return parts
	case len(byUnit[weekPart]) == 1:
		return slices.Concat(years, byUnit[weekPart])
	case len(months) == 1:
		return slices.Concat(years, months)
	case len(byUnit[quarterPart]) == 1:
		return slices.Concat(years, byUnit[quarterPart])
	}
	return nil
}

// detectNumericTime returns the only numeric column that has a constant step, such as years, or is a sorted
// date such as 202401. A row counter is the last resort, since it ascends even if the rows are newest first.
func (r *reader) detectNumericTime(unused []*table.Column) []*table.Column {
	var counters, others []*table.Column
	for _, c := range unused {
		switch n := c.Numbers; {
		case c.Type != table.Number || len(n) < 2:
		case hasConstantStep(n) && n[1]-n[0] == 1 && (n[0] == 0 || n[0] == 1):
			counters = append(counters, c)
		case hasConstantStep(n) || isSortedNumericDate(n):
			others = append(others, c)
		}
	}
	if len(others) == 1 {
		return others
	}
	if len(others) > 0 || len(counters) != 1 {
		return nil
	}
	if len(unused) > 1 {
		r.warn("the row counter %.80q was taken as the time, so the rows must be oldest first; if another column holds the time, name it with time=", counters[0].Name)
	}
	return counters
}

func hasConstantStep(numbers []float64) bool {
	for i := 1; i < len(numbers); i++ {
		if step := numbers[i] - numbers[i-1]; step == 0 || step != numbers[1]-numbers[0] {
			return false
		}
	}
	return true
}

func isSortedNumericDate(numbers []float64) bool {
	descending := slices.IsSortedFunc(numbers, func(a, b float64) int { return cmp.Compare(b, a) })
	return (descending || slices.IsSorted(numbers)) && !hasRepeats(numbers) && detectNumericDateFormat(numbers) != ""
}

func isAscending(numbers []float64) bool {
	return slices.IsSorted(slices.DeleteFunc(slices.Clone(numbers), math.IsNaN))
}

func hasRepeats(numbers []float64) bool {
	observed := slices.DeleteFunc(slices.Clone(numbers), math.IsNaN)
	return countDistinct(observed) < len(observed)
}

func countDistinct(numbers []float64) int {
	return len(slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(numbers)), math.IsNaN)))
}
