package xlsx

import (
	"bytes"
	"html"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/table"
)

// maxTokenBytes bounds a tag together with the text before it. A cell has at most 32,767 characters.
const maxTokenBytes = 1 << 20

// A tagReader iterates over the tags of UTF-8 XML without allocating, which makes it several times as fast as
// encoding/xml. It does not check nesting, so its memory is independent of depth.
type tagReader struct {
	window stream.Window
	limits table.Limits
	// The current tag's local name and unparsed attributes, which are valid until the next call to next, and the
	// character data before it.
	name, attributes string
	isStart          bool
	precedingText    []byte
	// isSelfClosing is true if the current tag is also its own end tag, which next then returns.
	isSelfClosing bool
	err           error
}

func newTagReader(text io.Reader, limits table.Limits) *tagReader {
	return &tagReader{window: stream.Window{Data: make([]byte, 0, stream.WindowBytes), Source: text}, limits: limits}
}

// next advances to the next tag. It returns false at the end of the input or on an error, which it stores in err.
func (t *tagReader) next() bool {
	t.precedingText = t.precedingText[:0]
	if t.isSelfClosing {
		t.attributes, t.isStart, t.isSelfClosing = "", false, false
		return true
	}
	for w := &t.window; t.err == nil; {
		rest := table.UnsafeString(w.Data[w.Pos:])
		start, end := findMarkup(rest)
		switch {
		case end > maxTokenBytes || end < 0 && len(rest) > maxTokenBytes || len(t.precedingText) > maxTokenBytes:
			t.err = fault.New(fault.Unprocessable, "the workbook has a cell or tag of over %d bytes, more than a spreadsheet can hold; send the table as CSV", maxTokenBytes)
		case end >= 0:
			w.Pos += end
			t.precedingText = append(t.precedingText, decodeCharacterData(rest[:start])...)
			if t.parseMarkup(rest[start:end]) {
				return true
			}
		case !w.EOF:
			t.err = w.Refill()
		case start >= 0:
			t.err = io.ErrUnexpectedEOF
		default:
			return false
		}
	}
	return false
}

// findMarkup returns the bounds of the first tag, comment, CDATA section or processing instruction in text. start
// is -1 if there is none, and end is -1 if it is incomplete.
func findMarkup(text string) (start, end int) {
	start = strings.IndexByte(text, '<')
	if start < 0 || start+1 == len(text) {
		return start, -1
	}
	if text[start+1] == '!' || text[start+1] == '?' {
		for _, delimiters := range [...][2]string{{"<!--", "-->"}, {"<![CDATA[", "]]>"}, {"<?", "?>"}} {
			if content, ok := strings.CutPrefix(text[start:], delimiters[0]); ok {
				_, rest, found := strings.Cut(content, delimiters[1])
				if !found {
					return start, -1
				}
				return start, len(text) - len(rest)
			}
		}
	}
	var quote byte
	for i := start + 1; i < len(text); i++ {
		b := text[i]
		switch {
		case b == quote:
			quote = 0
		case quote != 0:
		case b == '"' || b == '\'':
			quote = b
		case b == '>':
			return start, i + 1
		}
	}
	return start, -1
}

// parseMarkup makes markup the current tag. If it is not a tag, it returns false.
func (t *tagReader) parseMarkup(markup string) bool {
	if markup[1] == '!' || markup[1] == '?' {
		if content, ok := strings.CutPrefix(markup, "<![CDATA["); ok {
			t.precedingText = append(t.precedingText, normalizeNewlines(strings.TrimSuffix(content, "]]>"))...)
		}
		return false
	}
	content, isEnd := strings.CutPrefix(markup[1:len(markup)-1], "/")
	content, t.isSelfClosing = strings.CutSuffix(content, "/")
	start, end := 0, 0
	for ; end < len(content) && content[end] > ' '; end++ {
		if content[end] == ':' {
			start = end + 1
		}
	}
	t.name, t.attributes, t.isStart = content[start:end], content[end:], !isEnd
	return true
}

// decodeCharacterData resolves entities and normalizes newlines. HTML's entities are a superset of XML's.
func decodeCharacterData(text string) string {
	if text == "" {
		return ""
	}
	return html.UnescapeString(normalizeNewlines(text))
}

func normalizeNewlines(text string) string {
	if strings.IndexByte(text, '\r') < 0 {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func (t *tagReader) isStartOf(name string) bool { return t.isStart && t.name == name }
func (t *tagReader) isEndOf(name string) bool   { return !t.isStart && t.name == name }

// skipElement advances to the next end tag with this name.
func (t *tagReader) skipElement(name string) {
	for !t.isEndOf(name) {
		if !t.next() {
			return
		}
	}
}

// allAttributes yields the local name and undecoded value of each attribute but the namespace declarations. Both
// are valid until the next call to next.
func (t *tagReader) allAttributes(yield func(name, value string) bool) {
	for rest := t.attributes; ; {
		quote := strings.IndexFunc(rest, func(r rune) bool { return r == '"' || r == '\'' })
		if quote < 0 {
			return
		}
		name := strings.TrimFunc(rest[:quote], func(r rune) bool { return r <= ' ' || r == '=' })
		var value string
		value, rest, _ = strings.Cut(rest[quote+1:], rest[quote:quote+1])
		if !strings.HasPrefix(name, "xmlns") && !yield(name[strings.IndexByte(name, ':')+1:], value) {
			return
		}
	}
}

// attribute returns a decoded copy of the value of the attribute with this local name, or "".
func (t *tagReader) attribute(name string) string {
	for attributeName, value := range t.allAttributes {
		if attributeName == name {
			return strings.Clone(decodeCharacterData(value))
		}
	}
	return ""
}

// readString appends the text of the shared or inline string element that has just started. It joins runs of rich
// text, and omits phonetic guides.
func (t *tagReader) readString(text []byte, element string) []byte {
	for start := len(text); t.next() && !t.isEndOf(element); {
		if t.isStartOf("rPh") {
			t.skipElement("rPh")
		} else if t.isEndOf("t") {
			text = append(text, unescapeControls(t.precedingText)...)
		}
		if int64(len(text)-start) > t.limits.Line {
			t.err = t.limits.LineError("a cell of the workbook")
		}
	}
	return text
}

// controlEscape matches the escape for a control character, such as _x000D_.
var controlEscape = regexp.MustCompile(`_x00[0-7][0-9A-Fa-f]_`)

func unescapeControls(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x00")) {
		return text
	}
	return controlEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		code, _ := strconv.ParseUint(string(escape[2:6]), 16, 8)
		return []byte{byte(code)}
	})
}

// parseCount parses a non-negative integer below 2^30, or returns -1.
func parseCount(text string) int {
	n, err := strconv.ParseUint(text, 10, 30)
	if err != nil {
		return -1
	}
	return int(n)
}
