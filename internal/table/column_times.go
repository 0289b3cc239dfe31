package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// timeScan is the result of parsing a column's cells as times.
type timeScan struct {
	parseCounts
	// validOrders is the set of orders in which every date is valid. narrowedRow is the row that reduced the
	// set, and conflictRow the row that emptied it.
	validOrders              dateOrderSet
	narrowedRow, conflictRow int
	ambiguousRows            []int
	preferred                dateOrderSet
	form                     TimeForm
	offsets                  []int32
	offsetCount              int
	latest                   parsedTime
	hasShortYears            bool
}

// getPreferredOrder returns the date_order option, or else the model's order, or else 0.
func (p *columnParser) getPreferredOrder() dateOrderSet {
	return parseDateOrder(cmp.Or(p.options.dateOrder(), p.format.DateOrder))
}

func (p *columnParser) scanTimes(preferred dateOrderSet) timeScan {
	s := timeScan{validOrders: anyOrder, preferred: preferred, latest: parsedTime{seconds: math.Inf(-1)}}
	// Dates without a time of day recur, and a map lookup is several times faster than parseAnyTime.
	const maxCachedDates, maxDateBytes = 4096, len("31 Jan 2024")
	translator, cache := newDateTranslator(p.format.Locale), map[string]parsedTime{}
	s.parseCounts = p.scanTexts(func(row int, text string) bool {
		m, ok := parseISOTime(text)
		if !ok && len(text) <= maxDateBytes {
			m, ok = cache[text]
		}
		if !ok {
			m, ok = parseAnyTime(translator.translate(text), preferred)
			if ok && len(text) <= maxDateBytes && len(cache) < maxCachedDates {
				cache[text] = m
			}
		}
		if ok {
			p.Values[row] = m.seconds
			s.add(m, row, len(p.Kinds))
		}
		return ok
	})
	zone := cmp.Or(LoadZone(p.Zone), time.UTC)
	for row, k := range p.Kinds {
		if k < EmptyCell {
			p.addFailure(&s.parseCounts, row)
		} else if k >= localTimeCell {
			s.parsed++
			s.add(convertTypedTime(k, p.Values[row], zone), row, len(p.Kinds))
		}
	}
	return s
}

func convertTypedTime(k CellKind, seconds float64, zone *time.Location) parsedTime {
	t := parsedTime{seconds: seconds, form: DateTimeForm, validOrders: anyOrder}
	if k == instantCell {
		t.form = OffsetForm
		_, t.offset = secondsToTime(seconds).In(zone).Zone()
	} else if math.Mod(seconds, 86400) == 0 {
		t.form = DateForm
	}
	return t
}

func (s *timeScan) add(t parsedTime, row, rows int) {
	if s.validOrders == anyOrder || s.validOrders&t.validOrders != 0 && s.validOrders&t.validOrders != s.validOrders {
		s.narrowedRow = row
	}
	if s.validOrders != 0 {
		s.conflictRow = row
	}
	s.validOrders &= t.validOrders
	s.hasShortYears = s.hasShortYears || t.hasShortYear
	if t.ambiguous {
		s.ambiguousRows = append(s.ambiguousRows, row)
	}
	if t.form != s.form && getPrecisionRank(t.form) > getPrecisionRank(s.form) {
		s.form = t.form
	}
	if t.form != OffsetForm {
		return
	}
	if s.offsets == nil {
		s.offsets = make([]int32, rows)
	}
	s.offsets[row] = int32(t.offset)
	s.offsetCount++
	if t.seconds >= s.latest.seconds {
		s.latest = t
	}
}

func getPrecisionRank(form TimeForm) int {
	return slices.Index([]TimeForm{MonthForm, DateForm, DateTimeForm, OffsetForm}, form)
}

// resolveTimeFormat chooses the date order and reparses the ambiguous dates with it.
func (p *columnParser) resolveTimeFormat(s *timeScan) (ParseFormat, error) {
	order, err := p.resolveDateOrder(s)
	if err != nil {
		return ParseFormat{}, err
	}
	if len(s.ambiguousRows) > 0 && order != s.preferred {
		*s = p.scanTimes(order)
	}
	if s.hasShortYears && p.trained == nil {
		p.warn("two-digit years were read as %d to %d", minShortYear, minShortYear+99)
	}
	expectsOffset := s.offsetCount > 0
	if p.trained != nil {
		expectsOffset = p.format.TimeForm == OffsetForm
	}
	if expectsOffset && s.offsetCount < s.parsed {
		p.warn("times without an offset were taken as UTC")
	}
	return ParseFormat{DateOrder: order.String(), TimeForm: s.form, Offset: s.latest.offset, Zone: p.Zone, Locale: p.format.Locale}, nil
}

func (p *columnParser) resolveDateOrder(s *timeScan) (dateOrderSet, error) {
	hasAmbiguous := len(s.ambiguousRows) > 0
	switch {
	case !hasAmbiguous && (s.validOrders == anyOrder || p.trained != nil), s.validOrders&s.preferred != 0:
		return s.preferred, nil
	case !hasAmbiguous && s.validOrders == 0:
		return 0, p.newDateOrderError(s, 0)
	case !hasAmbiguous, s.preferred == 0 && s.validOrders.String() != "":
		return s.validOrders, nil
	}
	for _, row := range s.ambiguousRows {
		if err := p.reject(row, p.newDateOrderError(s, row)); err != nil {
			return 0, err
		}
	}
	return s.preferred, nil
}

// newDateOrderError explains why the order of the date in ambiguousRow cannot be determined.
func (p *columnParser) newDateOrderError(s *timeScan, ambiguousRow int) error {
	switch {
	case s.validOrders == 0:
		return p.newCellError(s.conflictRow, "has its day and month in another order than %s; "+
			"write the whole column in one order, best as 2024-01-31 (date_order cannot correct a mixed column)", p.describeCell(s.narrowedRow))
	case s.preferred != 0:
		return p.newCellError(s.narrowedRow, "is not in the order %s, in which %s would be read; pass the file's order as date_order",
			s.preferred, p.describeCell(ambiguousRow))
	}
	var readings []string
	for _, order := range []dateOrderSet{dmy, mdy, ymd} {
		t, ok := parseTime(p.getCellText(ambiguousRow), order)
		if ok && t.validOrders&s.validOrders&order != 0 {
			readings = append(readings, fmt.Sprintf("date_order=%s to read it as %s", order, secondsToTime(t.seconds+float64(t.offset)).Format(time.DateOnly)))
		}
	}
	return p.newCellError(ambiguousRow, "is ambiguous; pass %s", cmp.Or(strings.Join(readings, " or "), "date_order=dmy or date_order=mdy"))
}
