package table

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// dateOrderSet is a bit set of the field orders in which a date such as 01/02/03 can be parsed.
type dateOrderSet byte

const (
	dmy dateOrderSet = 1 << iota
	mdy
	ymd
	anyOrder = dmy | mdy | ymd
)

func parseDateOrder(name string) dateOrderSet {
	switch name {
	case dayFirst:
		return dmy
	case monthFirst:
		return mdy
	case yearFirst:
		return ymd
	}
	return 0
}

// String returns the name of a single order, and "" for any other set.
func (o dateOrderSet) String() string {
	return [anyOrder + 1]string{dmy: dayFirst, mdy: monthFirst, ymd: yearFirst}[o]
}

// Dates have four-digit years.
const minYear, maxYear = 1000, 9999

// maxTimeBytes bounds the length of a text that is parsed as a time.
const maxTimeBytes = 80

// A parsedTime is the time in one cell.
type parsedTime struct {
	seconds float64
	form    TimeForm
	offset  int
	// validOrders is the set of orders in which the date is valid. ambiguous is true if they give different
	// dates.
	validOrders dateOrderSet
	ambiguous   bool
	// hasShortYear is true for a two-digit year.
	hasShortYear bool
}

// parseTime parses a date with an optional time of day and UTC offset. An ambiguous date is parsed in the
// preferred order if it is valid in that order.
func parseTime(text string, preferred dateOrderSet) (parsedTime, bool) {
	if m, ok := parseISOTime(text); ok {
		return m, true
	}
	return parseAnyTime(text, preferred)
}

func parseAnyTime(text string, preferred dateOrderSet) (t parsedTime, ok bool) {
	if len(text) < len("2024Q1") || len(text) > maxTimeBytes {
		return t, false
	}
	t, ok = parseCompactTime(text)
	if ok {
		return t, true
	}
	date, timeOfDay := splitTimeOfDay(text)
	parts, ok := tokenizeDate(date)
	if !ok {
		return t, false
	}
	t, ok = parts.toTime(preferred)
	t.hasShortYear = !slices.Contains(parts.digitCounts[:], 4)
	if !ok || timeOfDay == "" {
		return t, ok
	}
	return t, t.form == DateForm && t.addTimeOfDay(timeOfDay)
}

// parseCompactTime parses the formats without field separators: 2024-W05, 2024M01 and 20240131T083000Z.
func parseCompactTime(text string) (parsedTime, bool) {
	digits := countLeadingDigits(text)
	rest := text[digits:]
	switch {
	case digits == 4 && strings.HasPrefix(strings.TrimPrefix(rest, "-"), "W"):
		year, _ := strconv.Atoi(text[:digits])
		return parseISOWeek(year, strings.TrimPrefix(rest, "-"))
	case digits == 4 && strings.HasPrefix(rest, "M"):
		year, _ := strconv.Atoi(text[:digits])
		month, after := cutNumber(rest, "M")
		m, ok := newParsedTime(year, month, 1, MonthForm)
		return m, ok && after == ""
	case digits == 8 && strings.HasPrefix(rest, "T") && countLeadingDigits(rest[1:]) == 6:
		return parseTime(text[:4]+"-"+text[4:6]+"-"+text[6:11]+":"+text[11:13]+":"+text[13:], 0)
	}
	return parsedTime{}, false
}

// parseISOWeek returns the Monday of an ISO 8601 week such as W05. Week 1 contains 4 January.
func parseISOWeek(year int, text string) (parsedTime, bool) {
	week, after := cutNumber(text, "W")
	fourth := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
	monday := fourth.AddDate(0, 0, 7*(week-1)-(int(fourth.Weekday())+6)%7)
	m, ok := newParsedTime(monday.Year(), int(monday.Month()), monday.Day(), DateForm)
	inYear, _ := monday.ISOWeek()
	return m, ok && after == "" && inYear == year
}

// dateParts is a tokenized date: its numbers in source order, and its month if given as a name or a quarter.
type dateParts struct {
	numbers, digitCounts [3]int
	count                int
	month                int
	separator            byte
	// hyphenAfterMonth is true if a month name and a hyphen precede the first number.
	hyphenAfterMonth bool
}

func tokenizeDate(text string) (p dateParts, ok bool) {
	for text != "" {
		var n int
		switch {
		case text[0]-'0' <= 9:
			n = p.addNumber(text)
		case isLetter(text[0]):
			n = p.addWord(text)
		default:
			n = p.addSeparator(text)
		}
		if n == 0 {
			return p, false
		}
		text = text[n:]
	}
	return p, true
}

func isLetter(b byte) bool { return b|0x20-'a' < 26 }

// addNumber, addWord and addSeparator consume the first token of text and return its length, or 0 if it is
// invalid.
func (p *dateParts) addNumber(text string) int {
	n := countLeadingDigits(text)
	if p.count == len(p.numbers) || n > 4 || n == 3 {
		return 0
	}
	p.numbers[p.count], _ = strconv.Atoi(text[:n])
	p.digitCounts[p.count] = n
	p.count++
	return n
}

func (p *dateParts) addWord(text string) int {
	if len(text) > 1 && text[0]|0x20 == 'q' && text[1]-'1' < 4 && p.month == 0 {
		p.month = 3*int(text[1]-'1') + 1
		return 2
	}
	n := 0
	for n < len(text) && isLetter(text[n]) {
		n++
	}
	word := text[:n]
	if word == "st" || word == "nd" || word == "rd" || word == "th" {
		return n
	}
	for i := range 12 {
		if p.month == 0 && isAbbreviation(word, time.Month(i+1).String()) {
			p.month = i + 1
			return n
		}
		if i < 7 && isAbbreviation(word, time.Weekday(i).String()) {
			return n
		}
	}
	return 0
}

func isAbbreviation(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && word[0]&^0x20 == name[0] && strings.EqualFold(word, name[:len(word)])
}

func (p *dateParts) addSeparator(text string) int {
	for _, separator := range [...]string{"-", "/", ".", " ", ",", "年", "月", "日"} {
		if strings.HasPrefix(text, separator) {
			if p.separator == 0 && p.count > 0 {
				p.separator = separator[0]
			}
			p.hyphenAfterMonth = p.hyphenAfterMonth || separator == "-" && p.month > 0 && p.count == 0
			return len(separator)
		}
	}
	return 0
}

// minShortYear is the earliest year that a two-digit year can denote. It is earlier than POSIX's 1969 because
// birth dates and historical series are more common in tables than dates decades ahead.
const minShortYear = 1940

func (p *dateParts) expandYear(i int) int {
	year := p.numbers[i]
	switch {
	case p.digitCounts[i] == 4:
		return year
	case p.digitCounts[i] != 2:
		return 0
	case year >= minShortYear%100:
		return 1900 + year
	default:
		return 2000 + year
	}
}

func (p *dateParts) toTime(preferred dateOrderSet) (parsedTime, bool) {
	n, yearLeads := p.numbers, p.digitCounts[0] == 4
	switch {
	case p.month > 0:
		return p.toTimeWithNamedMonth()
	case p.separator == ' ' || p.separator == ',':
		return parsedTime{}, false
	case p.count == 3 && yearLeads:
		return newParsedTime(n[0], n[1], n[2], DateForm)
	case p.count == 3:
		return p.toTimeInOrder(preferred)
	case p.count != 2 || p.separator == '.':
		return parsedTime{}, false
	case yearLeads && (p.digitCounts[1] == 2 || p.separator != '/'):
		return newParsedTime(n[0], n[1], 1, MonthForm)
	case p.digitCounts[1] == 4:
		return newParsedTime(n[1], n[0], 1, MonthForm)
	}
	return parsedTime{}, false
}

func (p *dateParts) toTimeWithNamedMonth() (parsedTime, bool) {
	yearLeads := p.digitCounts[0] == 4
	switch {
	case p.count == 1 && yearLeads:
		return newParsedTime(p.numbers[0], p.month, 1, MonthForm)
	case p.count == 1 && p.hyphenAfterMonth: // A spreadsheet saves a month as Jan-24.
		return newParsedTime(p.expandYear(0), p.month, 1, MonthForm)
	case p.count == 2 && yearLeads:
		return newParsedTime(p.numbers[0], p.month, p.numbers[1], DateForm)
	case p.count == 2:
		return newParsedTime(p.expandYear(1), p.month, p.numbers[0], DateForm)
	}
	return parsedTime{}, false
}

// toTimeInOrder parses three numbers that do not start with a four-digit year.
func (p *dateParts) toTimeInOrder(preferred dateOrderSet) (t parsedTime, ok bool) {
	n := p.numbers
	if p.separator == '.' && p.digitCounts[2] != 4 && p.digitCounts != [3]int{2, 2, 2} {
		return t, false // 1.2.10 is a version.
	}
	readings := [...][3]int{{p.expandYear(2), n[1], n[0]}, {p.expandYear(2), n[0], n[1]}, {p.expandYear(0), n[1], n[2]}}
	for i, date := range readings {
		order := dateOrderSet(1) << i
		reading, exists := newParsedTime(date[0], date[1], date[2], DateForm)
		if !exists || order == ymd && p.separator != '-' && preferred != ymd {
			continue
		}
		t.ambiguous = t.ambiguous || t.validOrders != 0 && t.seconds != reading.seconds
		if t.validOrders == 0 || order == preferred {
			t.seconds = reading.seconds
		}
		t.validOrders |= order
	}
	t.form = DateForm
	return t, t.validOrders != 0
}

func newParsedTime(year, month, day int, form TimeForm) (parsedTime, bool) {
	if year < minYear || month < 1 || month > 12 || day < 1 || day > 31 {
		return parsedTime{}, false
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return parsedTime{seconds: float64(t.Unix()), form: form, validOrders: anyOrder}, day <= 28 || t.Day() == day
}
