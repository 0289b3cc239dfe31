package timeseries

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// Durations in seconds.
const (
	minute = 60.0
	hour   = 60 * minute
	day    = 24 * hour
	week   = 7 * day
	year   = 365.25 * day
)

// MaxPeriod is the longest seasonal period that is detected, in steps: a week of minutes.
const MaxPeriod = 7 * 24 * 60

// A Timestamp is a parsed cell of the time column: a plain number, or wall-clock time at the column's UTC
// offset as Unix seconds.
type Timestamp float64

// ToTime returns the wall-clock time of a date timestamp, in UTC and to the second.
func (ts Timestamp) ToTime() time.Time { return time.Unix(int64(math.Floor(float64(ts))), 0).UTC() }

// splitWeek returns the Monday midnight at or before ts, and the seconds elapsed since then.
func (ts Timestamp) splitWeek() (monday, offset float64) {
	const firstMonday = 4 * day
	monday = math.Floor((float64(ts)-firstMonday)/week)*week + firstMonday
	return monday, float64(ts) - monday
}

func (ts Timestamp) truncateToDay() Timestamp {
	return Timestamp(math.Floor(float64(ts)/day) * day)
}

func (ts Timestamp) monthIndex() int {
	y, month, _ := ts.ToTime().Date()
	return 12*y + int(month) - 1
}

// moveToMonth returns the time of day of ts in the month with the given index, on the day that dayRule selects.
func (ts Timestamp) moveToMonth(month, dayRule int) Timestamp {
	t := ts.ToTime()
	first := time.Date(0, time.Month(month+1), 1, t.Hour(), t.Minute(), t.Second(), 0, time.UTC)
	return Timestamp(first.AddDate(0, 0, resolveDay(first, dayRule)-1).Unix())
}

// Unit is what a Calendar counts.
type Unit int

// The units. Their values are stored.
const (
	Numbers Unit = iota // plain numbers
	Seconds
	WeeklySlots // fixed offsets within the week, such as business days
	Months
	HalfMonths // two days of each month, such as the 1st and the 15th
)

// Day rules other than a fixed day number. Day 31 stands for the last day of any month.
const (
	firstWeekday = -1
	lastWeekday  = -2
	lastDay      = 31
)

// A Calendar maps step numbers to timestamps.
type Calendar struct {
	Unit Unit
	// Step is the distance between consecutive values: in months, in seconds, or in the unit of plain numbers.
	Step float64
	// Slots holds, for WeeklySlots, the ascending offsets from Monday midnight in seconds.
	Slots []float64
	// Day is the day rule for Months. For HalfMonths, Day and LateDay are the two days of each month.
	Day, LateDay int
}

// CountSteps returns the number of steps between two timestamps. It is an integer if both are on the calendar.
func (c Calendar) CountSteps(from, to Timestamp) float64 {
	switch c.Unit {
	case WeeklySlots:
		return c.slotIndex(to) - c.slotIndex(from)
	case Months:
		return float64(to.monthIndex()-from.monthIndex()) / c.Step
	case HalfMonths:
		return float64(c.halfMonthIndex(to) - c.halfMonthIndex(from))
	default:
		return float64(to-from) / c.Step
	}
}

// halfMonthIndex returns the number of half months since year 0.
func (c Calendar) halfMonthIndex(ts Timestamp) int {
	if 2*ts.ToTime().Day() > c.Day+c.LateDay {
		return 2*ts.monthIndex() + 1
	}
	return 2 * ts.monthIndex()
}

// slotIndex returns the number of slots since the Unix epoch. A timestamp between two slots gets a
// half-integer.
func (c Calendar) slotIndex(ts Timestamp) float64 {
	monday, offset := ts.splitWeek()
	i, open := slices.BinarySearch(c.Slots, offset)
	number := math.Floor(monday/week)*float64(len(c.Slots)) + float64(i)
	if !open {
		number -= 0.5
	}
	return number
}

// AddSteps returns the timestamp n steps after ts. n may be negative.
func (c Calendar) AddSteps(ts Timestamp, n int) Timestamp {
	switch c.Unit {
	case WeeklySlots:
		monday, offset := ts.splitWeek()
		i, _ := slices.BinarySearch(c.Slots, offset)
		weeks := math.Floor(float64(i+n) / float64(len(c.Slots)))
		return Timestamp(monday + weeks*week + c.Slots[i+n-int(weeks)*len(c.Slots)])
	case Months:
		return ts.moveToMonth(ts.monthIndex()+n*int(c.Step), c.Day)
	case HalfMonths:
		half := c.halfMonthIndex(ts) + n
		return ts.moveToMonth(half>>1, []int{c.Day, c.LateDay}[half&1])
	default:
		return ts + Timestamp(float64(n)*c.Step)
	}
}

// isDailyOrCoarser reports whether a step is a whole number of days, so that the time of day is irrelevant.
func (c Calendar) isDailyOrCoarser() bool {
	return c.Unit == Months || c.Unit == HalfMonths || c.Unit != Numbers && math.Mod(c.Step, day) == 0
}

// resolveDay returns the day that dayRule selects in t's month.
func resolveDay(t time.Time, dayRule int) int {
	makeDate := func(month time.Month, day int) time.Time {
		return time.Date(t.Year(), month, day, 0, 0, 0, 0, time.UTC)
	}
	date, direction := makeDate(t.Month()+1, 0), -1
	if dayRule > 0 {
		return min(dayRule, date.Day())
	}
	if dayRule == firstWeekday {
		date, direction = makeDate(t.Month(), 1), 1
	}
	for date.Weekday() == time.Saturday || date.Weekday() == time.Sunday {
		date = date.AddDate(0, 0, direction)
	}
	return date.Day()
}

// ListPeriods returns the calendar's candidate seasonal periods in steps, shortest first. Periods in one group
// are alternatives: a year is 52.18 weeks, but some weekly data repeats every 52.
func (c Calendar) ListPeriods() [][]float64 {
	perWeek, perDay := week/c.Step, day/c.Step
	var periods []float64
	switch c.Unit {
	case Numbers:
	case Months, HalfMonths:
		periods = []float64{12 / c.Step}
	case WeeklySlots:
		perWeek = float64(len(c.Slots))
		perDay = float64(slices.IndexFunc(c.Slots, func(s float64) bool { return s >= c.Slots[0]+day }))
		fallthrough
	default:
		periods = []float64{minute / c.Step, hour / c.Step, perDay, perWeek, perWeek * year / week}
	}
	var groups [][]float64
	for _, period := range periods {
		if period >= 2 && period <= MaxPeriod {
			groups = append(groups, slices.Compact([]float64{math.Round(period), period}))
		}
	}
	return groups
}

// DefaultHorizon returns the conventional forecast horizon at this frequency, in steps.
func (c Calendar) DefaultHorizon() int {
	switch {
	case c.Unit == Numbers:
		return 12
	case c.Unit == Months && c.Step >= 3:
		return 8
	case c.Step == hour:
		return 24
	case c.Step == day:
		return 14
	default:
		return 12
	}
}

// String names the frequency, such as "15 minutes", "1 quarter" or "1 day (business)".
func (c Calendar) String() string {
	switch c.Unit {
	case Numbers:
		return fmt.Sprintf("%.6g", c.Step)
	case Months, HalfMonths:
		return formatDuration(c.Step, []string{"year", "quarter", "month"}, []float64{12, 3, 1})
	case WeeklySlots:
		return Calendar{Unit: Seconds, Step: c.Step}.String() + " (business)"
	default:
		return formatDuration(c.Step, []string{"week", "day", "hour", "minute", "second"}, []float64{week, day, hour, minute, 1})
	}
}

// formatDuration formats length in the largest unit that divides it, or else in the last unit.
func formatDuration(length float64, names []string, sizes []float64) string {
	i := 0
	for i < len(sizes)-1 && math.Mod(length, sizes[i]) != 0 {
		i++
	}
	if length == sizes[i] {
		return "1 " + names[i]
	}
	return fmt.Sprintf("%.6g %ss", length/sizes[i], names[i])
}

// HasDays reports whether each step lies within one calendar day.
func (c Calendar) HasDays() bool {
	return (c.Unit == Seconds || c.Unit == WeeklySlots) && c.Step <= day
}

// Validate rejects a decoded calendar whose fields are out of range.
func (c Calendar) Validate() error {
	const maxMonths = 12 * 10_000
	valid := c.Unit >= Numbers && c.Unit <= HalfMonths && c.Step > 0 && c.Step <= math.MaxFloat64
	switch c.Unit {
	case WeeklySlots:
		valid = valid && len(c.Slots) > 0 && slices.IsSorted(c.Slots) && c.Slots[0] >= 0 && c.Slots[len(c.Slots)-1] < week
	case Months:
		valid = valid && c.Step >= 1 && c.Step <= maxMonths
	}
	if !valid {
		return fmt.Errorf("the calendar has unit %d, step %g and %d slots", c.Unit, c.Step, len(c.Slots))
	}
	return nil
}
