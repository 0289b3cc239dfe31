package client

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
)

// replayableBody lets each attempt of a request read the body from its start. Attempts have
// separate offsets, because net/http may still be reading for one when the next begins.
type replayableBody struct {
	// content is nil for a request without a body.
	content io.ReaderAt
	// size is -1 if it is unknown, and then spool is content.
	size     int64
	spool    *spool
	onUpload func(sent, size int64)
}

func newReplayableBody(source io.Reader, onUpload func(sent, size int64)) *replayableBody {
	b := &replayableBody{onUpload: onUpload}
	if buffer, ok := source.(*bytes.Buffer); ok {
		source = bytes.NewReader(buffer.Next(buffer.Len()))
	}
	if section := getRemainingSection(source); section != nil {
		b.content, b.size = section, section.Size()
	} else if source != nil {
		b.spool = &spool{source: source}
		b.content, b.size = b.spool, -1
	}
	return b
}

// getRemainingSection returns the unread part of source, or nil if source cannot seek.
func getRemainingSection(source io.Reader) *io.SectionReader {
	file, ok := source.(interface {
		io.ReaderAt
		io.Seeker
	})
	if !ok {
		return nil
	}
	start, startErr := file.Seek(0, io.SeekCurrent)
	end, endErr := file.Seek(0, io.SeekEnd)
	if startErr != nil || endErr != nil || end <= start { // A pipe fails to seek, and a device has no size.
		return nil
	}
	return io.NewSectionReader(file, start, end-start)
}

// attachTo returns a copy of template that sends the body from its start.
func (b *replayableBody) attachTo(template *http.Request) *http.Request {
	r := template.Clone(template.Context())
	if b.content != nil {
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(&bodyReader{body: b}), nil }
		r.Body, r.ContentLength = io.NopCloser(&bodyReader{body: b}), b.size
	}
	return r
}

func (b *replayableBody) canReplay() bool { return b.spool == nil || !b.spool.failed.Load() }

func (b *replayableBody) close() {
	if b.spool != nil {
		b.spool.close()
	}
}

// bodyReader is one attempt's view of the body.
type bodyReader struct {
	body   *replayableBody
	offset int64
}

func (r *bodyReader) Read(p []byte) (int, error) {
	n, err := r.body.content.ReadAt(p, r.offset)
	r.offset += int64(n)
	if r.body.onUpload != nil {
		r.body.onUpload(r.offset, r.body.size)
	}
	return n, err
}

// spool copies a stream to a temporary file as it is read, so that it can be read again.
type spool struct {
	// readMutex guards source, size and sourceErr. It is held while a read of source blocks.
	readMutex sync.Mutex
	source    io.Reader
	size      int64
	sourceErr error
	// failed is set if the source or the file failed. The current attempt goes on without the file.
	failed atomic.Bool

	fileMutex sync.Mutex
	file      *os.File
	closed    bool
}

// ReadAt takes an offset up to the bytes read so far. Unlike io.ReaderAt, it may read less than len(p).
func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	s.readMutex.Lock()
	defer s.readMutex.Unlock()
	if offset < s.size {
		if s.failed.Load() {
			return 0, errors.New("the request body cannot be read again")
		}
		return s.file.ReadAt(p[:min(int64(len(p)), s.size-offset)], offset)
	}
	if s.sourceErr != nil {
		return 0, s.sourceErr
	}
	n, err := s.source.Read(p)
	s.size += int64(n)
	s.sourceErr = err
	if cmp.Or(err, io.EOF) != io.EOF || n > 0 && s.appendToFile(p[:n]) != nil { //nolint:errorlint // io.EOF is never wrapped
		s.failed.Store(true)
	}
	return n, err
}

func (s *spool) appendToFile(data []byte) (err error) {
	s.fileMutex.Lock()
	defer s.fileMutex.Unlock()
	if s.closed || s.failed.Load() {
		return os.ErrClosed
	}
	if s.file == nil {
		s.file, err = os.CreateTemp("", "radialine-upload-")
		if err != nil {
			return err
		}
		// On Unix the open file stays readable, and no crash can leave it behind. On Windows this fails.
		_ = os.Remove(s.file.Name())
	}
	_, err = s.file.Write(data)
	return err
}

func (s *spool) close() {
	s.fileMutex.Lock()
	defer s.fileMutex.Unlock()
	s.closed = true
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}
