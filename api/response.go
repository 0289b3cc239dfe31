package api

import (
	"bufio"
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/radialine/radialine/internal/encode"
)

const (
	// writeChunkBytes is how much of a response the client must read within Limits.StallTimeout.
	writeChunkBytes = 256 << 10
	// streamBufferBytes holds the response for about 1,000 rows, which then takes a single write.
	streamBufferBytes = 64 << 10
	// smallResponseBytes is the size of net/http's own buffer. A response that fits needs neither a
	// Content-Length nor a write deadline.
	smallResponseBytes = 2048
)

// The content types of responses.
const (
	jsonType   = "application/json"
	csvType    = "text/csv; charset=utf-8"
	binaryType = "application/octet-stream"
)

var streamBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, streamBufferBytes) }}

// responseWriter records the status and applies the stall timeout to writes. Its send methods ignore
// write errors, which mean that the client has disconnected.
type responseWriter struct {
	http.ResponseWriter
	stallTimeout time.Duration
	// status is 0 until the header is written.
	status       int
	bytesWritten int
	guard        slowClientGuard
}

func (w *responseWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// Write fails if the client stops reading.
func (w *responseWriter) Write(p []byte) (int, error) {
	if w.status == 0 {
		w.WriteHeader(http.StatusOK)
	}
	total := 0
	for chunk := range slices.Chunk(p, writeChunkBytes) {
		n, err := w.writeChunk(chunk)
		total += n
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

func (w *responseWriter) writeChunk(chunk []byte) (int, error) {
	if w.guard.isAborted.Load() {
		return 0, http.ErrAbortHandler
	}
	if w.bytesWritten+len(chunk) > smallResponseBytes {
		_ = w.setWriteDeadline(time.Now().Add(w.stallTimeout)) // If this fails, so does the write.
		w.guard.arm(int64(w.bytesWritten), w.setWriteDeadline)
		defer w.guard.disarm()
	}
	w.bytesWritten += len(chunk)
	return w.ResponseWriter.Write(chunk)
}

func (w *responseWriter) setReadDeadline(deadline time.Time) error {
	return w.getController().SetReadDeadline(deadline)
}

func (w *responseWriter) setWriteDeadline(deadline time.Time) error {
	return w.getController().SetWriteDeadline(deadline)
}

func (w *responseWriter) getController() *http.ResponseController {
	return http.NewResponseController(w.ResponseWriter)
}

func (w *responseWriter) sendBytes(status int, contentType string, body []byte) {
	header := w.Header()
	header["Content-Type"] = []string{contentType}
	if len(body) > smallResponseBytes || status >= http.StatusBadRequest {
		header["Content-Length"] = []string{strconv.Itoa(len(body))}
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

// sendStream responds 200 with the output of writeBody, using a buffer of constant size.
func (w *responseWriter) sendStream(contentType string, writeBody func(encode.Writer)) {
	w.Header()["Content-Type"] = []string{contentType}
	buffer := streamBuffers.Get().(*bufio.Writer)
	buffer.Reset(w)
	writeBody(encode.Writer{Writer: buffer})
	if w.status == 0 && buffer.Buffered() > smallResponseBytes {
		w.Header()["Content-Length"] = []string{strconv.Itoa(buffer.Buffered())}
	}
	_ = buffer.Flush()
	buffer.Reset(nil)
	streamBuffers.Put(buffer)
}

// sendJSON responds with value as JSON. After an encoding error, nothing has been sent.
func (w *responseWriter) sendJSON(status int, value any) error {
	return w.sendJSONAs(status, jsonType, value)
}

func (w *responseWriter) sendJSONAs(status int, contentType string, value any) error {
	var body bytes.Buffer
	if err := json.NewEncoder(&body).Encode(value); err != nil {
		return err
	}
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.sendBytes(status, contentType, body.Bytes())
	return nil
}

// streamJSON responds 200 with a value whose encoding is too large to buffer, such as a network's weights.
func (w *responseWriter) streamJSON(value any) error {
	w.Header().Set("Content-Type", jsonType)
	return jsonv2.MarshalWrite(w, value, jsonv2.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true))
}

// sendNoContent responds 204 if err is nil, and returns err.
func (w *responseWriter) sendNoContent(err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
