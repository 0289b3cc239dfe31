package table

import (
	"math"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The binary must not depend on the host's zone database.
)

// TimeForm is the precision of a time's text. Times without an offset are stored as UTC.
type TimeForm string

// The time forms, in order of increasing precision.
const (
	MonthForm    TimeForm = "month"  // 1958-03, also quarters
	DateForm     TimeForm = "date"   // 2024-01-31
	DateTimeForm TimeForm = "clock"  // 2024-01-31T08:30:00
	OffsetForm   TimeForm = "offset" // 2024-01-31T08:30:00+01:00
)

// The values of the option date_order.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
	yearFirst  = "ymd"
)

// Time returns a value of a Time field, to the microsecond, in the field's zone or else at the offset of its
// latest time.
func (f *Field) Time(seconds float64) time.Time {
	t, format := secondsToTime(seconds), f.ParseFormat()
	if zone := LoadZone(format.Zone); zone != nil {
		return t.In(zone)
	}
	if format.Offset != 0 {
		return t.In(time.FixedZone("", format.Offset))
	}
	return t
}

// secondsToTime converts Unix seconds to a time in UTC, rounded to the microsecond.
func secondsToTime(seconds float64) time.Time {
	integerPart := math.Floor(seconds)
	return time.Unix(int64(integerPart), int64(math.Round((seconds-integerPart)*1e6))*1e3).UTC()
}

// FormatTime formats a value of a Time field in ISO 8601, at the column's precision or higher if the value
// needs it.
func (f *Field) FormatTime(seconds float64) string {
	t, form := f.Time(seconds), f.ParseFormat().TimeForm
	switch {
	case form == OffsetForm:
		return t.Format(time.RFC3339Nano)
	case form == DateTimeForm || math.Mod(seconds, 86400) != 0:
		return t.Format("2006-01-02T15:04:05.999999")
	case form == MonthForm && t.Day() == 1:
		return t.Format("2006-01")
	}
	return t.Format(time.DateOnly)
}

// AppendLocalTime appends a time without a zone in ISO 8601, or only its date if it is midnight.
func AppendLocalTime(text []byte, t time.Time) []byte {
	if t.Unix()%86400 == 0 && t.Nanosecond() == 0 {
		return t.AppendFormat(text, time.DateOnly)
	}
	text = t.AppendFormat(text, time.RFC3339Nano)
	return text[:len(text)-len("Z")]
}

// zoneCache maps a valid zone name to its *time.Location, because time.LoadLocation parses the zone on each call.
var zoneCache sync.Map

// LoadZone returns the zone with an IANA name or a fixed offset such as +07:00, or nil if name is neither.
func LoadZone(name string) *time.Location {
	if name == "" || name == "Local" {
		return nil
	}
	if zone, ok := zoneCache.Load(name); ok {
		return zone.(*time.Location)
	}
	if t, err := time.Parse("-07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone("", offset)
	}
	// A path such as Europe/./Berlin would load too, and would make the cache unbounded.
	if strings.Contains(name, ".") || strings.Contains(name, "//") {
		return nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	zoneCache.Store(name, zone)
	return zone
}
