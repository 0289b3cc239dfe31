package csv

import (
	"bytes"
	"errors"

	"github.com/radialine/radialine/internal/table"
)

var (
	errOpenQuote     = errors.New("a quote opens a field and is never closed")
	errStrayQuote    = errors.New("a quote opens a field that runs over several lines, and text follows its closing quote")
	errTooManyFields = errors.New("too many fields")
)

// A splitter splits CSV text into fields. It follows RFC 4180, and also accepts any line ending, spaces around
// quotes, and quotes inside an unquoted field.
type splitter struct {
	data      []byte
	pos       int
	lines     int // the number of line endings consumed
	separator byte
	// padding is a comma or semicolon to remove from the end of each line, or "". A spreadsheet appends it when it
	// opens a file with that separator in place of the file's own, and saves it again.
	padding  string
	unquoted []byte
}

func isLineEnd(b byte) bool { return b == '\n' || b == '\r' }

func (s *splitter) atRecordEnd() bool { return s.pos == len(s.data) || isLineEnd(s.data[s.pos]) }

// endRecord consumes the line ending at pos.
func (s *splitter) endRecord() {
	if s.pos+1 < len(s.data) && s.data[s.pos] == '\r' && s.data[s.pos+1] == '\n' {
		s.pos++
	}
	s.pos = min(s.pos+1, len(s.data))
	s.lines++
}

// readField returns the next field, valid until the next call, and stops at its delimiter.
func (s *splitter) readField() ([]byte, error) {
	data, start := s.data, s.pos
	for start < len(data) && data[start] == ' ' {
		start++
	}
	if start < len(data) && data[start] == '"' {
		content, end, err := s.scanQuoted(start)
		if err != nil || end > 0 {
			s.pos, s.lines = end, s.lines+countLines(content)
			return s.unquote(content), err
		}
	}
	end := start
	for end < len(data) && data[end] != s.separator && !isLineEnd(data[end]) {
		end++
	}
	s.pos = end
	if s.padding != "" && s.atRecordEnd() {
		return bytes.TrimRight(data[start:end], s.padding), nil
	}
	return data[start:end], nil
}

// scanQuoted returns the content and end offset of the field whose opening quote is at start. end is 0 if the
// quote is literal text, as in `"Big" Joe`.
func (s *splitter) scanQuoted(start int) (content []byte, end int, err error) {
	data := s.data
	for end = start + 1; ; end++ {
		n := bytes.IndexByte(data[end:], '"')
		if n < 0 {
			return nil, 0, errOpenQuote
		}
		end += n + 1
		if end == len(data) || data[end] != '"' {
			break
		}
	}
	content = data[start+1 : end-1]
	for end < len(data) && data[end] != s.separator && (data[end] == ' ' || data[end] == '\t') {
		end++
	}
	switch {
	case end == len(data) || data[end] == s.separator || isLineEnd(data[end]):
		return content, end, nil
	case countLines(content) > 0:
		return nil, 0, errStrayQuote
	}
	return nil, 0, nil
}

func (s *splitter) unquote(content []byte) []byte {
	if bytes.IndexByte(content, '"') < 0 {
		return content
	}
	s.unquoted = s.unquoted[:0]
	for i := 0; i < len(content); i++ {
		s.unquoted = append(s.unquoted, content[i])
		if content[i] == '"' {
			i++
		}
	}
	return s.unquoted
}

func countLines(text []byte) (n int) {
	for i, b := range text {
		if b <= '\r' && (b == '\n' || b == '\r' && (i+1 == len(text) || text[i+1] != '\n')) {
			n++
		}
	}
	return n
}

// readRecord returns the next record's trimmed fields, which share one allocation. It fails if there are more
// than limit.
func (s *splitter) readRecord(limit int) ([]string, error) {
	text, ends := make([]byte, 0, 1024), make([]int, 0, 64)
	for {
		field, err := s.readField()
		if err != nil {
			return nil, err
		}
		if len(ends) == limit {
			return nil, errTooManyFields
		}
		text = append(text, table.TrimPadding(field)...)
		ends = append(ends, len(text))
		if s.atRecordEnd() {
			break
		}
		s.pos++
	}
	s.endRecord()
	joined, fields, start := string(text), make([]string, len(ends)), 0
	for i, end := range ends {
		fields[i], start = joined[start:end], end
	}
	return fields, nil
}

// findCompleteLength returns the length of the longest prefix of data that consists of complete records.
func (s *splitter) findCompleteLength() int {
	if bytes.IndexByte(s.data, '"') < 0 {
		return s.extendCompleteLength(0)
	}
	return s.extendCompleteLength(skipRegularQuotes(s.data, s.separator))
}

// extendCompleteLength is findCompleteLength, given that the first completeBytes are complete records.
func (s *splitter) extendCompleteLength(completeBytes int) int {
	data := bytes.TrimSuffix(s.data, []byte("\r")) // Its \n may be in the next read.
	for offset := completeBytes; ; {
		n := bytes.IndexByte(data[offset:], '"')
		if n < 0 {
			n = len(data) - offset
		}
		for i := offset + n; i > offset; i-- {
			if isLineEnd(data[i-1]) {
				completeBytes = i
				break
			}
		}
		offset += n
		if offset == len(data) {
			return completeBytes
		}
		end, err := s.skipQuote(offset)
		if errors.Is(err, errStrayQuote) {
			return len(data) // Parsing stops at this error.
		}
		if err != nil || end > len(data) {
			return completeBytes
		}
		offset = end
	}
}

// skipQuote returns the end of the field that the quote at i opens, or i+1 if it opens none.
func (s *splitter) skipQuote(i int) (int, error) {
	before := i
	for before > 0 && s.data[before-1] == ' ' && s.separator != ' ' {
		before--
	}
	if before > 0 && s.data[before-1] != s.separator && !isLineEnd(s.data[before-1]) {
		return i + 1, nil
	}
	_, end, err := s.scanQuoted(i)
	return max(end, i+1), err
}
