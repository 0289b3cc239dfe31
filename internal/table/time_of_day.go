package table

import (
	"strconv"
	"strings"
)

// parseISOTime is the fast path of parseTime, for 2024-01-31 with an optional time of day such as T08:30:00.5+01:00.
func parseISOTime(text string) (parsedTime, bool) {
	const dateLength, secondsLength = len("2024-01-31"), len("2024-01-31T08:30:00")
	if len(text) < dateLength || len(text) > maxTimeBytes || text[4] != '-' || text[7] != '-' {
		return parsedTime{}, false
	}
	century, year := parseTwoDigits(text), parseTwoDigits(text[2:])
	m, ok := newParsedTime(100*century+year, parseTwoDigits(text[5:]), parseTwoDigits(text[8:]), DateForm)
	switch {
	case !ok || len(text) == dateLength:
		return m, ok
	case len(text) < secondsLength || text[dateLength] != 'T' && text[dateLength] != ' ' || text[13] != ':' || text[16] != ':':
		return m, false
	case len(text) > secondsLength:
		return m, strings.IndexByte(text[dateLength+1:], ' ') < 0 && m.addTimeOfDay(text[dateLength+1:])
	}
	hour, minute, second := parseTwoDigits(text[11:]), parseTwoDigits(text[14:]), parseTwoDigits(text[17:])
	m.seconds += float64(hour*3600 + minute*60 + second)
	m.form = DateTimeForm
	return m, min(hour, minute, second) >= 0 && hour < 24 && max(minute, second) < 60
}

// parseTwoDigits returns the value of the first two bytes of text. If either is not a digit, the result is negative
// enough to make any year that contains it negative.
func parseTwoDigits(text string) int {
	tens, units := text[0]-'0', text[1]-'0'
	if tens > 9 || units > 9 {
		return -maxYear
	}
	return int(10*tens + units)
}

// splitTimeOfDay splits text into a date and a time of day, which starts at the digits before the first colon.
func splitTimeOfDay(text string) (date, timeOfDay string) {
	colon := strings.IndexByte(text, ':')
	if colon < 0 {
		return text, ""
	}
	i := colon
	for i > 0 && text[i-1]-'0' <= 9 {
		i--
	}
	if colon-i == 4 { // SAS writes 31JAN2024:08:30:00.
		return text[:colon], text[colon+1:]
	}
	date, timeOfDay = strings.TrimRight(text[:i], "T ,"), text[i:]
	n := len(timeOfDay) - len(" 2024")
	if n > 0 && timeOfDay[n] == ' ' && isDigits(timeOfDay[n+1:]) { // C's ctime ends with the year.
		return date + timeOfDay[n:], timeOfDay[:n]
	}
	return date, timeOfDay
}

// addTimeOfDay reads H:MM[:SS[.fraction]] [AM|PM] [Z|UTC|GMT][±HH[:MM]].
func (t *parsedTime) addTimeOfDay(text string) bool {
	hour, text := cutNumber(text, "")
	minute, text := cutNumber(text, ":")
	second, fraction := 0, 0.0
	if strings.HasPrefix(text, ":") {
		second, text = cutNumber(text, ":")
		fraction, text = cutFraction(text)
	}
	hour, text = cutMeridiem(hour, strings.TrimLeftFunc(text, isPadding))
	if hour < 0 || minute < 0 || second < 0 || minute > 59 || second > 60 || hour*3600+minute*60+second > 86400 {
		return false
	}
	t.form = DateTimeForm
	if text != "" && !t.parseOffset(text) {
		return false
	}
	t.seconds = t.seconds + float64(hour*3600+minute*60+second-t.offset) + fraction
	return true
}

// cutNumber reads one or two digits after a prefix. It returns -1 if there are none.
func cutNumber(text, prefix string) (int, string) {
	text, found := strings.CutPrefix(text, prefix)
	n := min(countLeadingDigits(text), 2)
	if !found || n == 0 {
		return -1, text
	}
	number, _ := strconv.Atoi(text[:n])
	return number, text[n:]
}

func cutFraction(text string) (float64, string) {
	if text == "" || text[0] != '.' && text[0] != ',' {
		return 0, text
	}
	n := countLeadingDigits(text[1:])
	retained := min(n, 9)
	digits, _ := strconv.Atoi(text[1 : 1+retained])
	return float64(digits) / powersOfTen[retained], text[1+n:]
}

// cutMeridiem applies AM or PM, also written a.m. or p.m.
func cutMeridiem(hour int, text string) (int, string) {
	for i, name := range [...]string{"am", "pm", "a.m.", "p.m."} {
		if hour >= 0 && hour <= 12 && len(text) >= len(name) && strings.EqualFold(text[:len(name)], name) {
			return hour%12 + 12*(i%2), strings.TrimSpace(text[len(name):])
		}
	}
	return hour, text
}

func (t *parsedTime) parseOffset(text string) bool {
	t.form = OffsetForm
	for _, name := range [...]string{"Z", "z", "UTC", "GMT"} {
		text = strings.TrimPrefix(text, name)
	}
	if text == "" {
		return true
	}
	sign := text[0]
	text, zone, _ := strings.Cut(text, " ") // Go and JavaScript add the zone's name.
	if text == "" || zone != "" && !isLetter(zone[0]) && zone[0] != '(' {
		return false
	}
	hours, text := cutNumber(text[1:], "")
	minutes := 0
	if text != "" {
		minutes, text = cutNumber(strings.TrimPrefix(text, ":"), "")
	}
	t.offset = hours*3600 + minutes*60
	if sign == '-' {
		t.offset = -t.offset
	}
	return (sign == '+' || sign == '-') && text == "" && hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60
}
