package stream

import (
	"bufio"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/radialine/radialine/internal/table"
)

// Buffer buffers r, unless size shows that it fits in one window.
func Buffer(r io.Reader, size int64) io.Reader {
	if size >= 0 && size <= WindowBytes {
		return r
	}
	return bufio.NewReaderSize(r, WindowBytes)
}

// ReadAll reads r to the end, reserving memory as it grows. size is the estimated length, or -1. spare, which
// may be nil, is reused as the initial buffer.
func ReadAll(buffer []byte, r io.Reader, size int64, m *table.MemoryTracker) ([]byte, error) {
	data := buffer[:0]
	for {
		if len(data) == cap(data) {
			capacity := int64(max(2*len(data), WindowBytes))
			if size >= int64(len(data)) {
				capacity = min(8*capacity, size+1)
			}
			if err := m.Add(capacity - int64(len(data))); err != nil {
				return nil, err
			}
			data = append(make([]byte, 0, capacity), data...)
		}
		n, err := r.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if err == io.EOF {
			return data, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// DecodeText decodes r to valid UTF-8, using its byte-order mark or else the named decoder.
func DecodeText(r io.Reader, named transform.Transformer) io.Reader {
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(named), encoding.UTF8Validator))
}
