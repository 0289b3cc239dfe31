package forecast

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"
)

// maxSpecialDates limits the dates that get an effect of their own.
const maxSpecialDates = 40

// businessDay is the dateKey.Weekday that matches Monday to Friday.
const businessDay = 8

// A dateKey selects recurring dates. A zero field matches any date.
type dateKey struct {
	Month int
	// Day is the day of the month, or -1 for the last.
	Day int
	// Weekday counts from 1 for Sunday, or is businessDay. Week is its occurrence within the month, or -1 for the last.
	Weekday, Week int
}

// String returns a description such as "day 25 of December" or "Thursday 4 of November".
func (k dateKey) String() string {
	month, unit, number := "each month", "day", k.Day
	if k.Month != 0 {
		month = time.Month(k.Month).String()
	}
	if k.Weekday == businessDay {
		unit, number = "business day", k.Week
	} else if k.Weekday != 0 {
		unit, number = time.Weekday(k.Weekday-1).String(), k.Week
	}
	if number < 0 {
		return fmt.Sprintf("last %s of %s", unit, month)
	}
	return fmt.Sprintf("%s %d of %s", unit, number, month)
}

// listDateKeys returns the keys that select t, such as "the 25th", "25 December" and "the fourth Thursday of
// November". Unused elements are zero.
func listDateKeys(t time.Time) (keys [6]dateKey) {
	_, month, day := t.Date()
	weekday := int(t.Weekday()) + 1
	keys[0] = dateKey{Day: day}
	keys[1] = dateKey{Month: int(month), Day: day}
	keys[2] = dateKey{Month: int(month), Weekday: weekday, Week: (day + 6) / 7}
	if t.AddDate(0, 0, 7).Month() != month {
		keys[3] = dateKey{Month: int(month), Weekday: weekday, Week: -1}
		if t.AddDate(0, 0, 1).Month() != month {
			keys[4] = dateKey{Day: -1}
		}
	}
	if isBusinessDay(t) && addBusinessDay(t, -1).Month() != month {
		keys[5] = dateKey{Weekday: businessDay, Week: 1}
	} else if isBusinessDay(t) && addBusinessDay(t, 1).Month() != month {
		keys[5] = dateKey{Weekday: businessDay, Week: -1}
	}
	return keys
}

func isBusinessDay(t time.Time) bool {
	return t.Weekday() != time.Saturday && t.Weekday() != time.Sunday
}

// addBusinessDay returns the nearest business day after t if direction is 1, or before t if it is -1.
func addBusinessDay(t time.Time, direction int) time.Time {
	t = t.AddDate(0, 0, direction)
	for !isBusinessDay(t) {
		t = t.AddDate(0, 0, direction)
	}
	return t
}

// selectSpecialDates returns the keys on whose dates the residuals are consistently far from 0, by forward
// selection. residuals maps midnights, as Unix seconds, to the mean residual of that day.
func selectSpecialDates(residuals map[int64]float64) (selected []dateKey) {
	// About a thousand keys are tested, so a lower threshold would select noise.
	const minZScore = 4.5
	days := slices.Sorted(maps.Keys(residuals))
	values, sizes := make([]float64, len(days)), make([]float64, len(days))
	var keys []dateKey
	indexesByKey := map[dateKey][]int{}
	for i, day := range days {
		values[i], sizes[i] = residuals[day], math.Abs(residuals[day])
		for _, key := range listDateKeys(time.Unix(day, 0).UTC()) {
			if key != (dateKey{}) && indexesByKey[key] == nil {
				keys = append(keys, key)
			}
			indexesByKey[key] = append(indexesByKey[key], i)
		}
	}
	// The mean absolute value of a normal variable is 0.8 standard deviations.
	deviation := mean(sizes) / 0.8
	for len(selected) < maxSpecialDates && deviation > 0 {
		best, bestScore, bestEffect := -1, minZScore*deviation, 0.0
		for k, key := range keys {
			effect := estimateDateEffect(values, indexesByKey[key])
			if score := math.Abs(effect) * math.Sqrt(float64(len(indexesByKey[key]))); score > bestScore {
				best, bestScore, bestEffect = k, score, effect
			}
		}
		if best < 0 {
			break
		}
		for _, i := range indexesByKey[keys[best]] {
			values[i] -= bestEffect
		}
		selected = append(selected, keys[best])
		keys = slices.Delete(keys, best, best+1)
	}
	return selected
}

// estimateDateEffect returns the effect that at least two thirds of the indexed values, and at least two, reach.
func estimateDateEffect(values []float64, indexes []int) float64 {
	if len(indexes) < 2 {
		return 0
	}
	sorted := make([]float64, len(indexes))
	for i, index := range indexes {
		sorted[i] = values[index]
	}
	slices.Sort(sorted)
	third := len(sorted) / 3
	return max(sorted[third], 0) + min(sorted[len(sorted)-1-third], 0)
}
