package json

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/table"
)

// ErrSyntax means that the scanner is at an unexpected token. SyntaxError returns the full error.
var ErrSyntax = errors.New("JSON syntax")

// A Scanner reads JSON tokens from a stream.Window. It does not refill within a token: a read that reaches the
// end of the window is undone and retried after a refill.
type Scanner struct {
	stream.Window
	lines    int // the number of newlines consumed
	expected string
	Limits   table.Limits
	// unquoted holds the last string that had escapes.
	unquoted []byte
}

// readWithRefill calls read, and retries it after a refill if it reached the end of the window. undo, if not
// nil, reverts a partial read.
func (s *Scanner) readWithRefill(read func() error, undo func()) error {
	const maxLiteralLength = len("-Infinity")
	for {
		start, lines := s.Pos, s.lines
		err := read()
		truncated := !s.EOF && s.Pos+maxLiteralLength >= len(s.Data)
		switch {
		case int64(s.Pos-start) > s.Limits.Line:
			return s.Limits.LineError(fmt.Sprintf("the JSON value at line %d", lines+1))
		case !truncated && err == ErrSyntax: //nolint:errorlint // It is never wrapped, and this is the hot path.
			return s.SyntaxError()
		case !truncated:
			return err
		}
		s.Pos, s.lines = start, lines
		if undo != nil {
			undo()
		}
		if err := s.Refill(); err != nil {
			return err
		}
	}
}

// Expect records the expected token for SyntaxError, and returns ErrSyntax.
func (s *Scanner) Expect(expected string) error {
	s.expected = expected
	return ErrSyntax
}

// SyntaxError returns an error with the position, the expected token and the text found.
func (s *Scanner) SyntaxError() error {
	found := "the end of the body"
	rest := s.Data[s.Pos:]
	if len(rest) > 0 {
		found = fmt.Sprintf("%.12q", rest[:min(len(rest), 48)])
	}
	return fault.New(fault.Invalid, "the body is not valid JSON: line %d, at byte %d, needs %s, not %s", s.lines+1, s.Offset+int64(s.Pos)+1, s.expected, found)
}

// Peek skips whitespace and returns the next byte in the window, or 0.
func (s *Scanner) Peek() byte {
	for ; s.Pos < len(s.Data); s.Pos++ {
		b := s.Data[s.Pos]
		switch {
		case b > ' ':
			return b
		case b == '\n':
			s.lines++
		case b != ' ' && b != '\t' && b != '\r':
			return 0
		}
	}
	return 0
}

// peekWithRefill is Peek, with a refill at the end of the window.
func (s *Scanner) peekWithRefill() (byte, error) {
	for {
		b := s.Peek()
		if s.Pos < len(s.Data) || s.EOF {
			return b, nil
		}
		if err := s.Refill(); err != nil {
			return 0, err
		}
	}
}

// consumeByte consumes the next non-whitespace byte in the window if it is b.
func (s *Scanner) consumeByte(b byte) bool {
	if s.Pos < len(s.Data) && s.Data[s.Pos] == b || s.Peek() == b {
		s.Pos++
		return true
	}
	return false
}

// ForEachElement calls element for each element of the object or array at Pos, refilling as needed.
func (s *Scanner) ForEachElement(closing byte, element func() error) error {
	s.Pos++
	for first := true; ; first = false {
		b, err := s.peekWithRefill()
		switch {
		case err != nil:
			return err
		case b == closing:
			s.Pos++
			return nil
		case !first && b != ',':
			s.expected = "a comma or " + string(closing)
			return s.SyntaxError()
		case !first:
			s.Pos++
		}
		if err := element(); err != nil {
			return err
		}
	}
}

// readString reads a string. The result is valid until the next call.
func (s *Scanner) readString() ([]byte, error) {
	if s.Peek() != '"' {
		return nil, s.Expect("a name in double quotes")
	}
	data, start, plain := s.Data, s.Pos, true
	for i := start + 1; i < len(data); i++ {
		b := data[i]
		switch {
		case b == '"' && plain:
			s.Pos = i + 1
			return data[start+1 : i], nil
		case b == '"':
			return s.unquote(data[start : i+1])
		case b == '\\':
			i, plain = i+1, false
		case b < ' ' || b >= utf8.RuneSelf:
			plain = false
		}
	}
	s.Pos = len(data)
	return nil, s.Expect("a closing quote")
}

func (s *Scanner) unquote(quoted []byte) (_ []byte, err error) {
	if !utf8.Valid(quoted) {
		return nil, fault.New(fault.Invalid, "line %d is not UTF-8, which JSON must be; save the file as UTF-8 (the option encoding is for CSV)", s.lines+1)
	}
	s.unquoted, err = jsontext.AppendUnquote(s.unquoted[:0], quoted)
	if err != nil {
		return nil, s.Expect("a string with valid escapes and no control characters")
	}
	s.Pos += len(quoted)
	return s.unquoted, nil
}

// ReadName reads a member's name and its colon.
func (s *Scanner) ReadName() ([]byte, error) {
	name, err := s.readString()
	if err == nil && !s.consumeByte(':') {
		err = s.Expect("a colon")
	}
	return name, err
}

// readLiteral reads a number, true, false or null, or the NaN and Infinity that Python writes.
func (s *Scanner) readLiteral() ([]byte, error) {
	start := s.Pos
	for s.Pos < len(s.Data) && s.Data[s.Pos] > ' ' && s.Data[s.Pos] != ',' && s.Data[s.Pos] != ']' && s.Data[s.Pos] != '}' {
		s.Pos++
	}
	token := s.Data[start:s.Pos]
	switch string(token) {
	case "true", "false", "null", "NaN", "Infinity", "-Infinity":
		return token, nil
	default:
		if jsontext.Value(token).Kind() == '0' && jsontext.Value(token).IsValid() {
			return token, nil
		}
	}
	if s.Pos < len(s.Data) || s.EOF {
		s.Pos = start
	}
	return nil, s.Expect("a value")
}

// ReadRaw returns the text of the next value. depth is the number of enclosing arrays and objects.
func (s *Scanner) ReadRaw(depth int) ([]byte, error) {
	b := s.Peek()
	start := s.Pos
	var err error
	switch b {
	case '"':
		_, err = s.readString()
	case '[', '{':
		err = s.skipNested(depth)
	default:
		_, err = s.readLiteral()
	}
	return s.Data[start:s.Pos], err
}

func (s *Scanner) skipNested(depth int) error {
	if depth >= s.Limits.JSONDepth {
		return s.newDepthError()
	}
	closing := s.Data[s.Pos] + 2 // In ASCII, ']' is '[' + 2 and '}' is '{' + 2.
	s.Pos++
	for first := true; !s.consumeByte(closing); first = false {
		if !first && !s.consumeByte(',') {
			return s.Expect("a comma or " + string(closing))
		}
		if closing == '}' {
			if _, err := s.ReadName(); err != nil {
				return err
			}
		}
		if _, err := s.ReadRaw(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scanner) newDepthError() error {
	return fault.New(fault.Unprocessable, "line %d: the JSON is nested more than %d deep, the limit set by --max-json-depth", s.lines+1, s.Limits.JSONDepth)
}

// ReadCell reads a value into a column.
func (s *Scanner) ReadCell(c *table.RawColumn, depth int) error {
	switch s.Peek() {
	case '"':
		text, err := s.readString()
		c.AddString(text)
		return err
	case '[', '{':
		c.AddBlank(table.NestedCell)
		return s.skipNested(depth)
	}
	rest := s.Data[s.Pos:]
	value, k, n := table.ParsePlainNumber(rest, false)
	if n > 0 && n < len(rest) && isValueEnd(rest[n]) {
		c.Add(k|table.ExactFlag, value)
		c.HasLiterals = true
		s.Pos += n
		return nil
	}
	token, err := s.readLiteral()
	if string(token) == "null" || string(token) == "NaN" {
		c.AddBlank(table.EmptyCell)
	} else {
		c.AddLiteral(token)
	}
	return err
}
