package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/header"
	"github.com/radialine/radialine/internal/ingest/json"
	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/table"
)

// dialectSample is the start of a CSV file, split with one candidate separator.
type dialectSample struct {
	separator byte
	records   []header.Record
	starts    []splitter // the state before each record, and after the last
	err       error      // the error that ended the sample, at errLine
	errLine   int
}

// detectDialect splits data with separator, or with the best-scoring candidate if separator is 0. complete is
// true if data is the whole file. records is the number of non-comment records to sample.
func detectDialect(data []byte, complete bool, separator byte, records int, limits table.Limits) (*dialectSample, error) {
	start := splitter{data: data}
	named := cutSeparatorLine(&start)
	if separator == 0 {
		separator = named
	}
	if separator != 0 {
		return splitSample(start, separator, complete, records, limits).validate(limits)
	}
	var best *dialectSample
	bestScore := 0
	for _, candidate := range []byte("\t;|,") { // On a tie, a comma is likelier part of the text.
		isPadding := candidate == ',' && best != nil && best.isPadded(bestScore)
		if isPadding || bytes.IndexByte(data, candidate) < 0 {
			continue
		}
		sample := splitSample(start, candidate, complete, records, limits)
		if errors.Is(sample.err, errTooManyFields) && len(sample.records) == 0 {
			return sample.validate(limits)
		}
		score := sample.score()
		if score > bestScore || candidate == ',' && sample.isPadded(score) {
			best, bestScore = sample, score
		}
	}
	if best == nil {
		if sample := splitSample(start, ' ', complete, records, limits); sample.isSpaceSeparated() {
			return sample, nil
		}
	}
	if best == nil || best.isOneColumnOfNumbers() {
		best = splitSample(start, table.NoSeparator, complete, records, limits)
	}
	if best.hasQuotedLines() {
		return nil, fault.New(fault.Unprocessable, "line %d and the lines below are each in quotes as a whole, so they form one column; "+
			"remove those quotes, or pass separator=tab to read one column", best.records[0].Position)
	}
	return best.validate(limits)
}

// isPadded reports whether the lines end in padding, and most of them split alike. score is s.score().
func (s *dialectSample) isPadded(score int) bool {
	return s.starts[0].padding != "" && 2*score > len(s.records)
}

// hasQuotedLines reports whether each record is one field with as many separators as the header, as a spreadsheet
// saves a file that it opened with the wrong separator.
func (s *dialectSample) hasQuotedLines() bool {
	if s.separator != table.NoSeparator || len(s.records) < 2 {
		return false
	}
	names := s.records[0].Fields[0]
	return slices.ContainsFunc([]string{",", ";"}, func(separator string) bool {
		count := strings.Count(names, separator)
		return count > 0 && !strings.Contains(names, separator+" ") &&
			!slices.ContainsFunc(s.records, func(r header.Record) bool { return strings.Count(r.Fields[0], separator) != count })
	})
}

// cutSeparatorLine consumes a first line such as sep=; and returns its separator, or 0.
func cutSeparatorLine(s *splitter) byte {
	line := s.data[:min(len(s.data), 64)]
	end := bytes.IndexAny(line, "\r\n")
	if end >= 0 {
		line = line[:end]
	}
	named, found := bytes.CutPrefix(bytes.ToLower(bytes.Trim(line, `"`)), []byte("sep="))
	if !found || len(named) == 0 || len(bytes.Trim(named, string(named[:1])+" ")) > 0 {
		return 0
	}
	separator := table.Options{Separator: string(named[:1])}.SeparatorByte()
	if separator != 0 {
		s.pos = len(line)
		s.endRecord()
	}
	return separator
}

// findPadding returns the comma or semicolon that the first line of data has only at its end, if the line also
// contains separator. Otherwise it returns "".
func findPadding(data []byte, separator byte) string {
	end := bytes.IndexAny(data, "\r\n")
	if end <= 0 || data[end-1] != ',' && data[end-1] != ';' {
		return ""
	}
	padding := string(data[end-1])
	line := bytes.TrimRight(data[:end], padding)
	isOneName := bytes.Contains(line, []byte(", ")) // as in "Price, EUR;"
	if bytes.IndexByte(line, separator) < 0 || bytes.ContainsAny(line, padding) || isOneName {
		return ""
	}
	return padding
}

func splitSample(s splitter, separator byte, complete bool, records int, limits table.Limits) *dialectSample {
	const maxComments = 2000
	sample, afterBlank := &dialectSample{separator: separator}, false
	s.separator = separator
	s.padding = findPadding(s.data[s.pos:], separator)
	if !complete {
		s.data = s.data[:max(s.pos, s.findCompleteLength())]
	}
	for total := 0; s.pos < len(s.data) && len(sample.records) < records && (total < header.SampleFields || len(sample.records) < 4); {
		before := s
		fields, err := s.readRecord(limits.Columns + 1) // The last may be empty.
		if err != nil {
			sample.err, sample.errLine, s = err, before.lines+1, before
			break
		}
		r := header.Record{Fields: fields, Position: before.lines + 1, AfterBlank: afterBlank}
		afterBlank = r.CountNonEmpty() == 0
		if !afterBlank {
			sample.records = append(sample.records, r)
			sample.starts = append(sample.starts, before)
			total = total + len(fields)
		}
		if r.IsComment() && records < maxComments {
			records++
		}
	}
	sample.starts = append(sample.starts, s)
	return sample
}

func (s *dialectSample) validate(limits table.Limits) (*dialectSample, error) {
	if s.err != nil {
		return nil, newSplitError(s.err, s.errLine, limits)
	}
	if len(s.records) > 1 && stream.HasAnyPrefix(s.recordText(0), "```", "//") && json.Detect(s.recordText(1)) {
		return nil, fault.New(fault.Invalid, "line %d is a comment or a code fence above JSON, which allows neither; remove it", s.records[0].Position)
	}
	return s, nil
}

// recordText returns the text of a record.
func (s *dialectSample) recordText(i int) []byte {
	return table.TrimPadding(s.starts[i].data[s.starts[i].pos:s.starts[i+1].pos])
}

func newSplitError(err error, line int, limits table.Limits) error {
	if errors.Is(err, errTooManyFields) {
		return limits.ColumnsError(fmt.Sprintf("line %d", line))
	}
	return fault.New(fault.Unprocessable, `line %d: %v; close the quote, and write a quote within a quoted field as ""`, line, err)
}

// score returns the number of records with the modal field count, or 0 if the separator does not split most
// records.
func (s *dialectSample) score() int {
	if len(s.records) == 0 {
		return 0
	}
	width, count := header.ModalWidth(s.records)
	first := slices.IndexFunc(s.records, func(r header.Record) bool { return len(r.Fields) == width })
	unsplit := 0
	for _, r := range s.records[first:] {
		if len(r.Fields) == 1 && !r.IsComment() {
			unsplit++
		}
	}
	if width == 1 || first > 0 && (count <= unsplit || count == 1 && !s.records[0].IsComment()) {
		return 0
	}
	return count
}

// isOneColumnOfNumbers reports whether the sample is one column of numbers that contain commas.
func (s *dialectSample) isOneColumnOfNumbers() bool {
	if s.separator != ',' || len(s.records[0].Fields) > 1 || s.records[0].IsComment() {
		return false
	}
	for i := 1; i < len(s.records); i++ {
		line := table.UnsafeString(s.recordText(i))
		if !table.IsNumber(line) && !table.IsMissingMarker(line) {
			return false
		}
	}
	return true
}

// isSpaceSeparated distinguishes space-separated columns, as R and NumPy write them, from one column with
// spaces in its cells: the rows have equal width, the header lacks at most an index name, and the last row
// contains a value but is not itself one value, such as 12 kg.
func (s *dialectSample) isSpaceSeparated() bool {
	rows := slices.DeleteFunc(slices.Clone(s.records), header.Record.IsComment)
	if s.err != nil || len(rows) < 2 {
		return false
	}
	nameCount, last := rows[0].UsedWidth(), rows[len(rows)-1]
	return nameCount > 1 && (last.UsedWidth() == nameCount || last.UsedWidth() == nameCount+1) &&
		!slices.ContainsFunc(rows[1:], func(r header.Record) bool { return r.UsedWidth() != last.UsedWidth() }) &&
		slices.ContainsFunc(last.Fields, table.IsValue) && !table.IsValue(table.UnsafeString(s.recordText(len(s.records)-1)))
}
