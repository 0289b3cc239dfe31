package header

import (
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/table"
)

// Layout detection reads SampleRecords rows, or fewer if they contain SampleFields fields.
const (
	SampleRecords = 200
	SampleFields  = 1 << 16
)

// A Record is a non-blank row from the start of a CSV file or a sheet.
type Record struct {
	Fields     []string // trimmed
	Position   int      // the 1-based line or row number
	AfterBlank bool
}

// IsComment reports whether r is a # line, a code fence, or a table border from psql or mysql.
func (r Record) IsComment() bool {
	first := r.Fields[0]
	isRule := len(r.Fields) == 1 && strings.Contains(first, "---") && strings.Contains(first, "+") && strings.Trim(first, "-+") == ""
	return strings.HasPrefix(first, "#") && !table.IsMissingMarker(first) || strings.HasPrefix(first, "```") || isRule
}

// CountNonEmpty returns the number of non-empty fields.
func (r Record) CountNonEmpty() (n int) {
	for _, field := range r.Fields {
		if field != "" {
			n++
		}
	}
	return n
}

// UsedWidth returns the number of fields up to the last non-empty one.
func (r Record) UsedWidth() int {
	n := len(r.Fields)
	for n > 0 && r.Fields[n-1] == "" {
		n--
	}
	return n
}

// A sample is the first records of a file, with column statistics from their second half.
type sample struct {
	records []Record
	unit    string // "line" or "row"
	width   int    // the modal field count
	// used marks the non-empty columns, and hasValues the columns of numbers, times or booleans.
	used, hasValues []bool
	usedWidth       int // the number of columns up to the last used one
}

func newSample(records []Record, noun string) *sample {
	s := &sample{records: records, unit: noun}
	s.width, _ = ModalWidth(records)
	s.used, s.hasValues = make([]bool, s.width), make([]bool, s.width)
	body := slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return len(r.Fields) != s.width })
	body = body[len(body)/2:]
	for j := range s.width {
		const maxEvidence = 8
		valueExcess := 0 // value cells minus text cells
		for i := 0; i < len(body) && valueExcess < maxEvidence && valueExcess > -maxEvidence; i++ {
			field := body[i].Fields[j]
			s.used[j] = s.used[j] || field != ""
			if isData(field) {
				valueExcess++
			} else if !table.IsMissingMarker(field) {
				valueExcess--
			}
		}
		s.hasValues[j] = valueExcess > 0
		if s.used[j] {
			s.usedWidth = j + 1
		}
	}
	return s
}

func isData(field string) bool { return table.IsValue(field) || table.IsBoolean(field) }

// ModalWidth returns the most frequent field count, preferring counts above 1, and the number of records that
// have it. Comments are ignored unless all records are comments. Ties go to the first count.
func ModalWidth(records []Record) (width, count int) {
	counts := map[int]int{}
	onlyComments := !slices.ContainsFunc(records[min(1, len(records)-1):], func(r Record) bool { return !r.IsComment() })
	for _, r := range records {
		if onlyComments || !r.IsComment() {
			counts[len(r.Fields)]++
		}
	}
	for _, r := range records {
		n := len(r.Fields)
		if counts[n] > 0 && (width <= 1 || n > 1 && counts[n] > count) {
			width, count = n, counts[n]
		}
	}
	return width, count
}

// coversUsedColumns reports whether r has a field in every used column, except possibly an index column.
func (s *sample) coversUsedColumns(r Record) bool {
	for j := min(1, s.usedWidth-1); j >= 0 && j < s.usedWidth; j++ {
		if s.used[j] && (j >= len(r.Fields) || r.Fields[j] == "") {
			return false
		}
	}
	return true
}

func (s *sample) hasWords(r Record) bool {
	return s.anyInValueColumns(r, func(field string) bool { return !table.IsMissingMarker(field) && !isData(field) })
}

func (s *sample) hasData(r Record) bool { return s.anyInValueColumns(r, isData) }

func (s *sample) anyInValueColumns(r Record, test func(string) bool) bool {
	for j, field := range r.Fields[:min(len(r.Fields), s.width)] {
		if s.hasValues[j] && test(field) {
			return true
		}
	}
	return false
}
