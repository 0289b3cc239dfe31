package timeseries

import (
	"math"
	"slices"
	"time"
)

// A NumericDateFormat is a way to write a date as a number; its value is an example. Read as plain numbers,
// 202312 and 202401 would be 89 steps apart.
type NumericDateFormat string

// The formats. If a column matches several, the first is used.
const (
	yearMonthDayHour NumericDateFormat = "2024013108"
	yearMonthDay     NumericDateFormat = "20240131"
	yearMonth        NumericDateFormat = "202401"
	yearWeek         NumericDateFormat = "202452"
	yearQuarter      NumericDateFormat = "20241"
	yearDotQuarter   NumericDateFormat = "2024.1"
	yearDotMonth     NumericDateFormat = "2024.01"
	monthDotYear     NumericDateFormat = "01.2024"
	unixSeconds      NumericDateFormat = "1706659200"
	unixMillis       NumericDateFormat = "1706659200000"
	unixMicros       NumericDateFormat = "1706659200000000"
	unixNanos        NumericDateFormat = "1706659200000000000"
)

// The range of years in which a number is taken as a date.
const firstYear, lastYear = 1600, 2200

func (f NumericDateFormat) describe() string {
	if f == yearWeek {
		return string(f) + " (an ISO 8601 year and week)"
	}
	return string(f)
}

// detectNumericDateFormat returns the format in which all numbers are valid dates, or "" if there is none.
func detectNumericDateFormat(numbers []float64) NumericDateFormat {
	for _, p := range []NumericDateFormat{yearMonthDayHour, yearMonthDay, yearMonth, yearWeek, yearQuarter, yearDotQuarter, yearDotMonth, monthDotYear} {
		if !slices.ContainsFunc(numbers, func(n float64) bool { return IsObserved(n) && !IsObserved(float64(p.parse(n))) }) {
			return p
		}
	}
	for _, p := range []NumericDateFormat{unixSeconds, unixMillis, unixMicros} {
		if p.matchesUnixTimes(numbers) {
			return p
		}
	}
	return ""
}

// detectApproximateDateFormat returns the format in which at least 90% of the numbers are valid dates, and
// these span more than one year, or "" if there is none.
func detectApproximateDateFormat(numbers []float64) NumericDateFormat {
	for _, p := range []NumericDateFormat{yearMonthDayHour, yearMonthDay, yearMonth, yearWeek} {
		valid, years := 0, map[int]bool{}
		for _, n := range numbers {
			if m := p.parse(n); IsObserved(float64(m)) {
				valid++
				years[m.ToTime().Year()] = true
			}
		}
		if 10*valid >= 9*len(numbers) && len(years) > 1 {
			return p
		}
	}
	return ""
}

// matchesUnixTimes requires timestamps that are whole minutes apart and 10 to 300 years from 1970, since any
// number is a valid Unix time.
func (f NumericDateFormat) matchesUnixTimes(numbers []float64) bool {
	first, furthest := math.NaN(), 0.0
	for _, n := range numbers {
		if !IsObserved(n) {
			continue
		}
		m := float64(f.parse(n))
		if !IsObserved(first) {
			first = m
		}
		furthest = max(furthest, math.Abs(m))
		if math.Mod(m-first, minute) != 0 {
			return false
		}
	}
	return furthest > 10*year && furthest < 300*year
}

// parse returns the timestamp that number encodes, or NaN.
func (f NumericDateFormat) parse(number float64) Timestamp {
	var y, days, hours int
	month, n := 1, int(number)
	fraction := func(scale float64) int { return int(math.Round((number - float64(n)) * scale)) }
	switch f {
	case unixSeconds:
		return Timestamp(number)
	case unixMillis:
		return Timestamp(number / 1000)
	case unixMicros:
		return Timestamp(number / 1e6)
	case unixNanos:
		return Timestamp(math.Round(number / 1e9))
	case yearMonthDayHour:
		y, month, days, hours = n/1e6, n/1e4%100, n/100%100-1, n%100
	case yearMonthDay:
		y, month, days = n/1e4, n/100%100, n%100-1
	case yearMonth:
		y, month = n/100, n%100
	case yearWeek: // In ISO 8601, week 1 contains 4 January.
		y = n / 100
		days = 7*(n%100-1) + 3 - int(time.Date(y, time.January, 3, 0, 0, 0, 0, time.UTC).Weekday())
	case yearQuarter:
		y, month = n/10, 3*(n%10)-2
	case yearDotQuarter:
		y, month = n, 3*fraction(10)-2
	case yearDotMonth:
		y, month = n, fraction(100)
	case monthDotYear:
		y, month = fraction(1e4), n
	}
	// time.Date normalizes month 13 into the next year, so only a valid date survives the round trip.
	m := Timestamp(time.Date(y, time.Month(month), 1+days, hours, 0, 0, 0, time.UTC).Unix())
	if y < firstYear || y > lastYear || f.format(m) != number {
		return Timestamp(math.NaN())
	}
	return m
}

// format is the inverse of parse.
func (f NumericDateFormat) format(ts Timestamp) float64 {
	t := ts.ToTime()
	y, month := float64(t.Year()), float64(t.Month())
	date, quarter := 1e4*y+100*month+float64(t.Day()), math.Ceil(month/3)
	switch f {
	case yearMonthDayHour:
		return 100*date + float64(t.Hour())
	case yearMonthDay:
		return date
	case yearMonth:
		return 100*y + month
	case yearWeek:
		isoYear, isoWeek := t.ISOWeek()
		return float64(100*isoYear + isoWeek)
	case yearQuarter:
		return 10*y + quarter
	case yearDotQuarter:
		return (10*y + quarter) / 10
	case yearDotMonth:
		return (100*y + month) / 100
	case monthDotYear:
		return (1e4*month + y) / 1e4
	case unixMillis:
		return math.Round(1000 * float64(ts))
	case unixMicros:
		return math.Round(1e6 * float64(ts))
	default:
		return float64(ts)
	}
}
