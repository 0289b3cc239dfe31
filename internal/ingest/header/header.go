// Package header detects the header row and the column names in the first rows of a CSV file or a sheet.
package header

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// A Layout is the column names and the index of the first data record.
type Layout struct {
	Names           []string
	FirstDataRecord int
	Location        string // the header's position, for messages
}

// Find detects the header among records, the first non-blank rows of a file. fields is nil in training.
func Find(builder *table.Builder, records []Record, o *table.Options, fields []table.Field) (Layout, error) {
	s := newSample(records, builder.Positions.Unit)
	index := s.findHeader(o, fields)
	if index > 0 && (fields == nil || index > 1 || !strings.HasPrefix(s.records[0].Fields[0], "```")) {
		builder.WarnSkipped(table.SkippedRows{Count: index, First: s.records[0].Position}, "a title or comment above the table")
	}
	r := s.records[index]
	l := Layout{FirstDataRecord: index, Location: fmt.Sprintf("%s %d", s.unit, r.Position)}
	names := s.columnNames(r)
	isHeader, err := s.isHeader(index, names, o, fields)
	if err != nil {
		return l, err
	}
	if isHeader {
		l.FirstDataRecord++
	}
	switch {
	case len(o.Columns) > 0 && (!isHeader || !SameNames(names, o.Columns)):
		if len(o.Columns) < s.usedWidth || len(o.Columns) > s.width && s.unit == "line" {
			return l, fault.New(fault.Unprocessable, "columns has %d names, but the rows from %s on have %d fields; name every column, in order", len(o.Columns), l.Location, s.width)
		}
		l.Names = slices.Clone(o.Columns)
		if isHeader {
			builder.Warn("%s was taken as a header and replaced by columns; pass header=false if it is data", l.Location)
		}
	case !isHeader:
		l.Names = PositionalNames(s.width, s.usedWidth, o.SelectPositionalFields(s.width, fields))
	case len(names) < s.usedWidth:
		return l, newShortHeaderError(l.Location, len(names), s.usedWidth)
	default:
		l.Names = names
	}
	return l, nil
}

func newShortHeaderError(location string, names, fields int) error {
	rowNames := ""
	if fields == names+1 {
		rowNames = ". If the rows start with their own names, as R's write.table writes them, save the file with row.names=FALSE"
	}
	return fault.New(fault.Unprocessable, "%s, the header, has %d names, but the rows below have %d fields; "+
		"name them all with columns=a,b,c%s", location, names, fields, rowNames)
}

// SameNames reports whether given lists the same columns as names, in any order.
func SameNames(names, requested []string) bool {
	index := table.NewIndex(names)
	return len(names) == len(requested) && !slices.ContainsFunc(requested, func(name string) bool { return index.Find(name) < 0 })
}

// PositionalNames returns the names of fields if their count matches the columns, and otherwise c1, c2 and so
// on.
func PositionalNames(width, extent int, fields []table.Field) []string {
	names := make([]string, width)
	for j := range names {
		names[j] = table.DefaultName(j)
	}
	if len(fields) < extent || len(fields) > width || len(fields) == 0 {
		return names
	}
	if _, err := table.BindFields(names, fields, nil); err != nil {
		for j, f := range fields {
			names[j] = f.Name
		}
		return names[:len(fields)]
	}
	return names
}

// columnNames returns a record's fields as column names, without trailing empty names above unused columns.
func (s *sample) columnNames(r Record) []string {
	names := slices.Clone(r.Fields[:max(r.UsedWidth(), min(len(r.Fields), s.usedWidth))])
	for j, name := range names {
		names[j] = table.CleanName(name)
	}
	if names[0] == "Unnamed: 0" { // pandas' name for an unnamed index after a round trip
		names[0] = ""
	}
	rest, commented := strings.CutPrefix(names[0], "# ")
	if commented && !strings.HasPrefix(rest, "of ") {
		names[0] = strings.TrimSpace(rest)
	}
	return names
}

// findHeader returns the first record that is not a title: the header, or the first row of data.
func (s *sample) findHeader(o *table.Options, fields []table.Field) int {
	noHeader := o.Header != nil && !*o.Header
	if !noHeader {
		if index := slices.IndexFunc(s.records, func(r Record) bool { return s.containsFieldNames(r, fields) }); index >= 0 {
			return index
		}
		if index := s.findTextHeader(); index >= 0 {
			return index
		}
	}
	index := 0
	for index < len(s.records)-1 && s.isTitle(s.records[index]) {
		index++
	}
	above := index - 1
	if !noHeader && index > 0 && s.records[above].IsComment() && s.width > 1 && s.hasData(s.records[index]) && s.coversUsedColumns(s.records[above]) {
		return above // NumPy writes its header as a comment.
	}
	return index
}

// containsFieldNames reports whether a record holds the names of all the model's fields.
func (s *sample) containsFieldNames(r Record, fields []table.Field) bool {
	if len(fields) == 0 || len(r.Fields) < len(fields) || s.hasData(r) && r.Position > s.records[0].Position+SampleRecords/10 {
		return false
	}
	_, err := table.BindFields(s.columnNames(r), fields, nil)
	return err == nil
}

// findTextHeader returns the index of a record with text above the value columns and only titles before it, or
// -1.
func (s *sample) findTextHeader() int {
	const maxMetadataRows = 10 // full-width rows allowed above the header, if a blank row follows them
	found, isBlocked := -1, false
	for i, r := range s.records {
		isCandidate := !r.IsComment() && s.coversUsedColumns(r) && s.hasWords(r) && !s.hasData(r)
		switch {
		case isCandidate && !isBlocked:
			found, isBlocked = i, !hasRepeatedNames(r.Fields)
		case isCandidate && r.AfterBlank && i <= maxMetadataRows && (found < 0 || !slices.Equal(r.Fields, s.records[found].Fields)):
			return i
		case isBlocked && i > maxMetadataRows:
			return found
		case !r.IsComment() && len(r.Fields) >= s.usedWidth && (s.coversUsedColumns(r) || found >= 0):
			isBlocked = true
		}
	}
	return found
}

// hasRepeatedNames reports whether fields is a row of group names, each repeated above several columns.
func hasRepeatedNames(fields []string) bool {
	return len(slices.Compact(slices.Clone(fields))) <= len(fields)*2/3
}

func (s *sample) isTitle(r Record) bool {
	if r.IsComment() {
		first := r.Fields[0]
		return len(r.Fields) != s.width || s.width == 1 && !s.records[len(s.records)-1].IsComment() ||
			strings.HasPrefix(first, "# ") || !s.coversUsedColumns(r)
	}
	return !s.coversUsedColumns(r) && 2*r.CountNonEmpty() <= s.usedWidth && (len(r.Fields) < s.usedWidth || !s.hasData(r))
}

// isHeader reports whether the record at index contains column names. It fails if the record looks like data
// and no option specifies a header.
func (s *sample) isHeader(index int, names []string, o *table.Options, fields []table.Field) (bool, error) {
	r := s.records[index]
	if o.Header != nil {
		return *o.Header, nil
	}
	if s.containsFieldNames(r, fields) {
		return true, nil
	}
	location := fmt.Sprintf("%s %d", s.unit, r.Position)
	isData := s.looksLikeData(index)
	if len(o.Columns) > 0 {
		requested := table.NewIndex(o.Columns)
		hasGivenName := slices.ContainsFunc(names, func(name string) bool { return requested.Find(name) >= 0 })
		if !isData && !hasGivenName && !s.hasWords(r) {
			return false, fault.New(fault.Unprocessable, "%s may be a header or data; pass header=true or header=false beside columns", location)
		}
		return !isData, nil
	}
	if isData {
		return false, fault.New(fault.Unprocessable, "%s looks like data, not column names (%s); pass header=false to call the columns c1, c2 and so on, "+
			"columns=a,b,c to name them, or header=true if these are the names", location, fault.QuoteTruncated(r.Fields[:min(len(r.Fields), 4)]))
	}
	return true, nil
}

func (s *sample) looksLikeData(index int) bool {
	r, below := s.records[index], s.records[index+1:]
	switch {
	case s.hasData(r):
		return !s.isMostlyText(r) && !s.isNumericHeader(r, below)
	case s.hasWords(r):
		return false
	}
	recurring := 0
	for j, field := range r.Fields {
		if slices.ContainsFunc(below, func(other Record) bool { return field != "" && j < len(other.Fields) && other.Fields[j] == field }) {
			recurring++
		}
	}
	return 2*recurring > r.CountNonEmpty()
}

// isMostlyText reports whether r has more text than values in the value columns.
func (s *sample) isMostlyText(r Record) bool {
	valueExcess := 0
	for j, field := range r.Fields[:min(len(r.Fields), s.width)] {
		if s.hasValues[j] && isData(field) {
			valueExcess--
		} else if s.hasValues[j] && !table.IsMissingMarker(field) {
			valueExcess++
		}
	}
	return valueExcess > 0
}

// isNumericHeader reports whether the values in r are column names, such as years, wavelengths or 0, 1, 2:
// they are monotonic, and each differs from the values below it.
func (s *sample) isNumericHeader(r Record, below []Record) bool {
	var series []float64
	isDistinct := true
	for j, field := range r.Fields[:min(len(r.Fields), s.width)] {
		if value, ok := table.ParseValue(field); ok && s.hasValues[j] {
			series = append(series, value)
			isDistinct = isDistinct && differsFromColumn(value, j, below)
		}
	}
	if len(series) == 0 || len(below) == 0 {
		return false
	}
	areYears := !slices.ContainsFunc(series, func(v float64) bool { return v < 1800 || v > 2200 || v != math.Trunc(v) })
	monotonic := len(slices.Compact(slices.Clone(series))) == len(series) &&
		(slices.IsSorted(series) || slices.IsSortedFunc(series, func(a, b float64) int { return int(b - a) }) && areYears)
	counts := len(series) >= 3 && series[0] == 0 && series[len(series)-1] == float64(len(series)-1) &&
		!slices.ContainsFunc(series, func(v float64) bool { return v != math.Trunc(v) }) && slices.ContainsFunc(below[0].Fields, func(f string) bool { return strings.Contains(f, ".") })
	return monotonic && (counts || isDistinct && (areYears || len(series) >= 5 || s.hasWords(r)) || s.hasWords(r) && len(series) >= 2)
}

// differsFromColumn reports whether at most a quarter of the next values in column j are within 5% of value.
func differsFromColumn(value float64, j int, below []Record) bool {
	const maxCompared = 10
	near := 0
	below = below[:min(len(below), maxCompared)]
	for _, r := range below {
		if j >= len(r.Fields) {
			continue
		}
		if other, ok := table.ParseValue(r.Fields[j]); ok && math.Abs(other-value) <= math.Abs(value)/20 {
			near++
		}
	}
	return 4*near <= len(below)
}
