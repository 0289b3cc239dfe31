package ingest

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/table"
)

// A gzipReader decompresses a gzip stream, up to limits.Decompressed bytes.
type gzipReader struct {
	compressed        *errorRecorder
	limits            table.Limits
	reader            *gzip.Reader
	decompressedBytes int64
}

func (g *gzipReader) Read(p []byte) (n int, err error) {
	if g.reader == nil {
		g.reader, err = gzip.NewReader(bufio.NewReaderSize(g.compressed, stream.WindowBytes))
	}
	if err == nil {
		n, err = g.reader.Read(p)
	}
	g.decompressedBytes += int64(n)
	switch {
	case g.decompressedBytes > g.limits.Decompressed:
		return 0, g.limits.DecompressedError()
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case g.compressed.err != nil:
		return n, g.compressed.err
	}
	return n, fault.New(fault.Invalid, "the gzip data is corrupt or truncated (%v); compress and send the file again", err)
}

// An errorRecorder records its reader's error, to distinguish it from the errors of a decoder that wraps it.
type errorRecorder struct {
	reader io.Reader
	err    error
}

func (r *errorRecorder) Read(p []byte) (int, error) {
	n, err := r.reader.Read(p)
	if err != nil && err != io.EOF {
		r.err = err
	}
	return n, err
}
