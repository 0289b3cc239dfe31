// Package stream provides the buffering and text decoding that the format readers share.
package stream

import (
	"io"
	"slices"

	"github.com/radialine/radialine/internal/table"
)

// Buffer sizes.
const (
	// WindowBytes is the number of bytes inspected for format detection, and the initial size of a Window.
	WindowBytes = 64 << 10
	// MaxPooledBytes is the maximum size of the buffers that a request returns to a pool.
	MaxPooledBytes = 2 << 20
)

// A Window is a sliding buffer over a stream.
type Window struct {
	Data   []byte
	Pos    int // the read position in Data
	Source io.Reader
	EOF    bool  // Source is exhausted
	Offset int64 // the stream offset of Data[0]
	Memory *table.MemoryTracker
}

// Refill discards the data before Pos and reads until the window is full. It doubles a window that is over
// half full.
func (w *Window) Refill() error {
	w.Offset += int64(w.Pos)
	w.Data, w.Pos = w.Data[:copy(w.Data, w.Data[w.Pos:])], 0
	if len(w.Data) > cap(w.Data)/2 {
		if err := w.Memory.Add(int64(cap(w.Data))); err != nil {
			return err
		}
		w.Data = slices.Grow(w.Data, 2*cap(w.Data)-len(w.Data))
	}
	for len(w.Data) < cap(w.Data) && !w.EOF {
		n, err := w.Source.Read(w.Data[len(w.Data):cap(w.Data)])
		w.Data, w.EOF = w.Data[:len(w.Data)+n], err != nil
		if err != nil && err != io.EOF {
			return err
		}
	}
	return nil
}

// HasAnyPrefix reports whether data starts with one of the prefixes.
func HasAnyPrefix(data []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return len(data) >= len(p) && string(data[:len(p)]) == p })
}
