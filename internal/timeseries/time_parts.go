package timeseries

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// A TimePart is one of several columns that together hold a time.
type TimePart struct {
	Field table.Field
	Unit  partUnit
}

// partUnit is what a TimePart holds. Its values are stored.
type partUnit int

const (
	datePart partUnit = iota
	yearPart
	quarterPart
	monthPart
	weekPart
	dayPart
	hourPart
	minutePart
	clockPart // a time of day, as text or as a fraction of a day
	partUnitCount
)

// inferPartUnit returns the unit that a column's type, name or values imply.
func inferPartUnit(c *table.Column) (unit partUnit, ok bool) {
	switch {
	case c.Type == table.Time:
		return datePart, true
	case c.Type == table.Text:
		for _, unit := range []partUnit{clockPart, monthPart, quarterPart} {
			if !slices.ContainsFunc(c.Levels, func(label string) bool { return !IsObserved(parsePartLabel(label, unit)) }) {
				return unit, true
			}
		}
		return 0, false
	case c.Type != table.Number:
		return 0, false
	}
	unit, ok = map[string]partUnit{
		"quarter": quarterPart, "qtr": quarterPart, "month": monthPart, "mnth": monthPart, "mo": monthPart, "week": weekPart, "wk": weekPart,
		"day": dayPart, "hour": hourPart, "hr": hourPart, "minute": minutePart,
	}[table.FoldKey(c.Name)]
	if !ok && areAllIntegersIn(c.Numbers, firstYear, lastYear) {
		return yearPart, true
	}
	return unit, ok
}

func areAllIntegersIn(numbers []float64, low, high float64) bool {
	return !slices.ContainsFunc(numbers, func(n float64) bool { return IsObserved(n) && (n < low || n > high || n != math.Trunc(n)) })
}

// assignPartUnits returns the unit of each column. A numeric column that implies none gets the first free
// unit that fits its values, from the largest: month, week, day, hour, minute.
func assignPartUnits(columns []*table.Column) ([]TimePart, error) {
	parts := make([]TimePart, len(columns))
	var counts [partUnitCount]int
	var unassigned []int
	for i, c := range columns {
		unit, ok := inferPartUnit(c)
		parts[i] = TimePart{c.Field, unit}
		if ok {
			counts[unit]++
		} else {
			unassigned = append(unassigned, i)
		}
	}
	for _, i := range unassigned {
		parts[i].Unit = selectFreeUnit(columns[i], counts)
		counts[parts[i].Unit]++
	}
	subYear := counts[quarterPart] + counts[monthPart] + counts[weekPart]
	hasDay := counts[datePart] > 0 || counts[dayPart] > 0
	if slices.Max(counts[:]) > 1 || counts[datePart]+counts[yearPart] != 1 || subYear != counts[yearPart] || counts[dayPart] > counts[monthPart] ||
		!hasDay && counts[hourPart]+counts[clockPart] > 0 || counts[minutePart] > counts[hourPart] || counts[hourPart]+counts[clockPart] > 1 {
		return nil, fault.New(fault.Unprocessable, "the columns in time do not form a time; name a date and a time of day or hour, or a year and a quarter, week or month, then optionally a day, hour and minute")
	}
	return parts, nil
}

// selectFreeUnit returns datePart, which makes the combination invalid, if no unit fits.
func selectFreeUnit(c *table.Column, counts [partUnitCount]int) partUnit {
	needsMonth := counts[datePart]+counts[quarterPart]+counts[monthPart]+counts[weekPart] == 0
	switch {
	case c.Type != table.Number:
		return datePart
	case needsMonth && areAllIntegersIn(c.Numbers, 1, 4):
		return quarterPart
	case needsMonth && areAllIntegersIn(c.Numbers, 1, 12):
		return monthPart
	case needsMonth:
		return weekPart
	case counts[datePart]+counts[dayPart] == 0:
		return dayPart
	case counts[hourPart] > 0:
		return minutePart
	case areAllIntegersIn(c.Numbers, 0, 24):
		return hourPart
	}
	return clockPart
}

// parsePartLabel returns the month or quarter number in a label, or its time of day in days, or NaN.
func parsePartLabel(label string, unit partUnit) float64 {
	label = strings.ToUpper(strings.TrimSpace(label))
	layouts := map[partUnit][]string{
		clockPart:   {"15:04:05", "15:04", "15.04.05", "3:04:05 PM", "3:04 PM", "3:04PM"},
		monthPart:   {"Jan", "January", "M01"},
		quarterPart: {"Q1"}, // In a layout, "1" is the month number.
	}
	if unit == clockPart && (label == "24:00" || label == "24:00:00") {
		return 1
	}
	for _, layout := range layouts[unit] {
		t, err := time.Parse(layout, label)
		switch {
		case err != nil:
		case unit == clockPart:
			return t.Sub(t.Truncate(24*time.Hour)).Seconds() / day
		default:
			return float64(t.Month())
		}
	}
	return math.NaN()
}

// combineTimeParts returns a column of Unix seconds. A row with an empty part is missing.
func combineTimeParts(t *table.Table, columns []*table.Column, parts []TimePart, field table.Field) (*table.Column, error) {
	combined := &table.Column{Field: field, Numbers: make([]float64, t.Rows)}
	byLevel := make([][]float64, len(columns))
	for i, c := range columns {
		for _, label := range c.Levels {
			byLevel[i] = append(byLevel[i], parsePartLabel(label, parts[i].Unit))
		}
	}
	for row := range combined.Numbers {
		if slices.ContainsFunc(columns, func(c *table.Column) bool { return c.IsMissing(row) }) {
			combined.Numbers[row] = math.NaN()
			continue
		}
		values := [partUnitCount]float64{yearPart: 1970, quarterPart: 1, monthPart: 1, weekPart: math.Inf(1), dayPart: 1}
		for i, c := range columns {
			if c.Type == table.Text {
				values[parts[i].Unit] = byLevel[i][c.Codes[row]]
			} else {
				values[parts[i].Unit] = c.Numbers[row]
			}
			if c.Offsets != nil {
				values[datePart] += float64(c.Offsets[row])
			}
		}
		combined.Numbers[row] = composeTime(values)
		if !IsObserved(combined.Numbers[row]) {
			return nil, fault.New(fault.Unprocessable, "%s: columns %.80q do not hold a valid time", t.DescribeRow(row), field.Name)
		}
	}
	return combined, nil
}

// composeTime returns the Unix seconds of a value for each unit, or NaN. An infinite week means none.
func composeTime(v [partUnitCount]float64) float64 {
	date := yearMonthDay.parse(1e4*v[yearPart] + 100*(3*(v[quarterPart]-1)+v[monthPart]) + v[dayPart])
	if !math.IsInf(v[weekPart], 1) {
		date = yearWeek.parse(100*v[yearPart] + v[weekPart])
	}
	timeOfDay := v[hourPart]*hour + v[minutePart]*minute + math.Round(v[clockPart]*day*1e3)/1e3
	if timeOfDay < 0 || timeOfDay > day || v[monthPart] > 12 || v[dayPart] > 31 {
		return math.NaN()
	}
	return float64(date+Timestamp(v[datePart]).truncateToDay()) + timeOfDay
}

// describeTimeParts returns the field of the combination of parts.
func describeTimeParts(parts []TimePart) table.Field {
	var names []string
	smallest := datePart
	for _, part := range parts {
		names = append(names, part.Field.Name)
		smallest = max(smallest, part.Unit)
	}
	form := table.DateTimeForm
	if smallest <= monthPart {
		form = table.MonthForm
	} else if smallest <= dayPart {
		form = table.DateForm
	}
	return table.Field{Name: strings.Join(names, ","), Type: table.Time, Notation: &table.ParseFormat{TimeForm: form}}
}
