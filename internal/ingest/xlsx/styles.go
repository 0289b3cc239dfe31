package xlsx

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/radialine/radialine/internal/table"
)

// A numberStyle is the category of a cell's number format.
type numberStyle byte

const (
	plainStyle numberStyle = iota
	dateStyle
	timeOfDayStyle
	percentStyle
)

func (w *workbook) readStyles(t *tagReader) error {
	custom, inCellFormats := map[int]numberStyle{}, false
	for len(w.styles) < maxEntries && len(custom) < maxEntries && t.next() {
		id := parseCount(t.attribute("numFmtId"))
		switch {
		case t.isStartOf("numFmt"):
			custom[id] = parseFormatCode(t.attribute("formatCode"))
		case t.name == "cellXfs":
			inCellFormats = t.isStart
		case t.isStartOf("xf") && inCellFormats:
			style, isCustom := custom[id]
			if !isCustom {
				style = getBuiltInStyle(id)
			}
			w.styles = append(w.styles, style)
		}
	}
	return nil
}

// getBuiltInStyle returns the category of a number format that ECMA-376 defines by id.
func getBuiltInStyle(id int) numberStyle {
	switch {
	case id == 9 || id == 10:
		return percentStyle
	case id >= 18 && id <= 21 || id == 32 || id == 33:
		return timeOfDayStyle
	case id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 50 && id <= 58:
		return dateStyle
	}
	return plainStyle
}

// formatLiterals matches the literal text, padding and bracketed modifiers of a format code.
var formatLiterals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`)

// elapsedTimeUnit matches the start of a duration format, such as [h]:mm. A duration is read as a number of days.
var elapsedTimeUnit = regexp.MustCompile(`\[(h+|m+|s+)\]`)

func parseFormatCode(code string) numberStyle {
	code = strings.ToLower(code)
	bare := formatLiterals.ReplaceAllString(code, "")
	switch {
	case elapsedTimeUnit.MatchString(code) || strings.Contains(bare, "general"):
		return plainStyle
	case strings.ContainsAny(bare, "yd") || strings.Contains(bare, "mmm"):
		return dateStyle
	case strings.Contains(bare, "h"): // Without hours, as in mm:ss, it is a duration.
		return timeOfDayStyle
	case strings.Contains(bare, "%"):
		return percentStyle
	}
	return plainStyle
}

func (r *sheetReader) appendStyled(text, raw []byte, style numberStyle) []byte {
	// Serial numbers: 1000-01-01 (other programs write dates before 1900 as negative), 9999-12-31, and Excel's
	// nonexistent 1900-02-29.
	const firstDay, lastDay, leapBugDay = -328716, 2958465, 60
	value, err := strconv.ParseFloat(table.UnsafeString(raw), 64)
	if err != nil || style != percentStyle && !(value >= firstDay && value < lastDay+1) || style == timeOfDayStyle && value < 0 {
		return append(text, raw...)
	}
	if style == percentStyle { // The exponent keeps 1.234% from looking like thousands.
		return append(strconv.AppendFloat(text, value*100, 'e', table.ExactDigits-1, 64), '%')
	}
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if r.uses1904Epoch {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if value >= 0 && value < leapBugDay {
		epoch = epoch.AddDate(0, 0, 1)
	}
	t := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(value*86400e3))).UTC()
	if value >= 0 && value < 1 || style == timeOfDayStyle && value < leapBugDay {
		return t.AppendFormat(text, time.TimeOnly)
	}
	return table.AppendLocalTime(text, t)
}
