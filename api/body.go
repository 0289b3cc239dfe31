package api

import (
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"

	"github.com/radialine/radialine/internal/fault"
)

// minProgressBytes is how much of a body must arrive within Limits.StallTimeout.
const minProgressBytes = 1024

// sizeLimit is a maximum size and the flag that sets it.
type sizeLimit struct {
	bytes int64
	flag  string
}

func (l sizeLimit) newError() error {
	return fault.New(fault.TooLarge, "the request body is larger than %s; send less, or raise %s", humanize.IBytes(uint64(l.bytes)), l.flag)
}

// requestBody enforces a size limit and the stall timeout. Its errors are faults, so that a parser
// cannot mistake an interrupted upload for the end of a file.
type requestBody struct {
	source        io.Reader
	contentLength int64
	w             *responseWriter
	limit         sizeLimit
	guard         slowClientGuard
	bytesRead     int64
	// bytesAtDeadline is the value of bytesRead when the read deadline was last extended.
	bytesAtDeadline int64
	// err is io.EOF or the first error.
	err error
}

func (b *requestBody) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}
	// http.Server.ReadTimeout sets the first deadline, so a small body needs no call here.
	if b.bytesRead-b.bytesAtDeadline >= minProgressBytes {
		b.bytesAtDeadline = b.bytesRead
		_ = b.extendDeadline() // If this fails, so does the read.
	}
	b.guard.arm(b.bytesRead, b.w.setReadDeadline)
	n, err := b.source.Read(p)
	b.guard.disarm()
	b.bytesRead += int64(n)
	switch {
	case b.guard.isAborted.Load():
		b.err = fault.New(fault.Timeout, "the request body arrived at less than %d KiB/s while other requests needed its memory; send it again, or raise --max-memory", minUploadRate>>10)
	case b.bytesRead > b.limit.bytes:
		b.err = b.limit.newError()
	case err == nil || errors.Is(err, io.EOF):
		b.err = err
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.err = fault.New(fault.Timeout, "the request body stalled for %v after %d bytes; send it again, or raise --stall-timeout", b.w.stallTimeout, b.bytesRead)
	default:
		b.err = fault.New(fault.Invalid, "the request body was interrupted after %d bytes, and nothing was stored; send it again", b.bytesRead)
	}
	return n, b.err
}

func (b *requestBody) extendDeadline() error {
	return b.w.setReadDeadline(time.Now().Add(b.w.stallTimeout))
}

// hasFailed reports whether reading stopped before the end of the body.
func (b *requestBody) hasFailed() bool { return b.err != nil && !errors.Is(b.err, io.EOF) }

// hasUnreadBytes reports whether the client may still be sending the body.
func (b *requestBody) hasUnreadBytes() bool {
	return b.contentLength != 0 && b.bytesRead != b.contentLength && (b.err == nil || fault.KindOf(b.err) == fault.TooLarge)
}

// drain flushes the response and discards the rest of the body, for at most the stall timeout. Many
// clients read only after they have sent everything, and closing earlier resets the connection,
// which loses the response.
func (b *requestBody) drain() {
	if b.w.getController().Flush() == nil && b.extendDeadline() == nil {
		_, _ = io.Copy(io.Discard, b.source)
	}
}

// openBody returns the request's body with its Content-Encoding decoded. size is -1 if unknown.
func (s *Server) openBody(r *request, limit sizeLimit) (body io.Reader, size int64, err error) {
	if r.ContentLength > limit.bytes {
		return nil, 0, limit.newError()
	}
	r.body.limit = limit
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
		return &r.body, r.ContentLength, nil
	case "gzip", "x-gzip":
		body, err = gzip.NewReader(&r.body)
	case "deflate":
		body, err = zlib.NewReader(&r.body)
	default:
		return nil, 0, fault.New(fault.Invalid, "Content-Encoding %.40q is not supported; use gzip or deflate", encoding)
	}
	if err != nil {
		return nil, 0, newDecompressionError(err)
	}
	return &decompressedBody{source: body, limit: sizeLimit{s.Limits.Table.Decompressed, "--max-unpacked"}}, -1, nil
}

// decompressedBody bounds a decompressor's output and converts its errors to faults.
type decompressedBody struct {
	source    io.Reader
	limit     sizeLimit
	bytesRead int64
}

func (b *decompressedBody) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	b.bytesRead += int64(n)
	if b.bytesRead > b.limit.bytes {
		return n, b.limit.newError()
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = newDecompressionError(err)
	}
	return n, err
}

func newDecompressionError(err error) error {
	return fault.New(fault.Invalid, "the body cannot be decompressed with its Content-Encoding: %v", err)
}
