package ingest

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/json"
	"github.com/radialine/radialine/internal/ingest/stream"
)

type format int

const (
	noFormat format = iota
	csvFormat
	jsonFormat
	xlsxFormat
	parquetFormat
)

// detectFormat removes gzip layers and a byte-order mark, then identifies the format.
func (s *Source) detectFormat() error {
	const maxGzipLayers = 2 // a .gz file, sent with Content-Encoding: gzip
	const utf8Mark = "\xef\xbb\xbf"
	window := &s.buffers.json.Window
	for layers := 0; ; {
		err := window.Refill()
		head := window.Data
		if errors.Is(err, encoding.ErrInvalidUTF8) { // The format reader reports this error with its line number.
			window.Source, window.EOF = failingReader{err}, false
		} else if err != nil {
			return err
		}
		switch {
		case stream.HasAnyPrefix(head, "\x1f\x8b") && layers < maxGzipLayers:
			layers++
			s.replaceStream(&gzipReader{compressed: &errorRecorder{reader: s.openRemainingStream()}, limits: s.buffers.builder.Limits})
			s.size = -1
		case stream.HasAnyPrefix(head, utf8Mark) && !s.decoded:
			window.Data = head[len(utf8Mark):]
			s.replaceStream(stream.ValidateUTF8(s.openRemainingStream()))
			s.decoded = true
		case stream.HasAnyPrefix(head, "\xff\xfe", "\xfe\xff") && !s.decoded:
			s.replaceStream(stream.DecodeText(stream.Buffer(s.openRemainingStream(), s.size), transform.Nop))
			s.decoded = true
		default:
			s.format, err = identifyFormat(head, window.EOF)
			return err
		}
	}
}

func identifyFormat(head []byte, complete bool) (format, error) {
	switch {
	case json.Detect(head):
		return jsonFormat, nil
	case complete && len(bytes.TrimSpace(head)) == 0:
		return noFormat, nil
	case stream.HasAnyPrefix(head, "PK\x03\x04"):
		return xlsxFormat, nil
	case stream.HasAnyPrefix(head, "PAR1\x15", "PAR1\x16", "PAR1\x00"): // The fifth byte distinguishes it from a CSV header.
		return parquetFormat, nil
	case stream.HasAnyPrefix(head, "\xd0\xcf\x11\xe0"):
		return 0, fault.New(fault.Unprocessable, "the file is an old .xls workbook or a password-protected one; save it as .xlsx or CSV")
	case stream.HasAnyPrefix(head, "\x1f\x8b", "\x28\xb5\x2f\xfd", "\xfd7zXZ", "BZh91AY", "7z\xbc\xaf", "ARROW1\x00", "%PDF-", "\x89PNG", "SQLite format"):
		return 0, fault.New(fault.Unprocessable, "the file is in a format that cannot be read; send CSV, JSON, JSON Lines, xlsx or Parquet, plain or in gzip")
	}
	return csvFormat, nil
}

// openRemainingStream returns the whole stream, from the start of the window. It aliases the window.
func (s *Source) openRemainingStream() io.Reader {
	window := &s.buffers.json.Window
	head := bytes.NewReader(window.Data)
	if window.EOF {
		return head
	}
	return io.MultiReader(head, window.Source)
}

// replaceStream restarts the window on source, with a new buffer, because source still reads the old one.
func (s *Source) replaceStream(source io.Reader) {
	window := &s.buffers.json.Window
	window.Data, window.Source, window.EOF = make([]byte, 0, stream.WindowBytes), source, false
}

type failingReader struct{ err error }

func (r failingReader) Read([]byte) (int, error) { return 0, r.err }
