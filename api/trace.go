package api

import (
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"io"

	"github.com/radialine/radialine/internal/encode"
)

// blobReadBytes is the memory of streaming a blob: one chunk, and the database driver's copies of it.
const blobReadBytes = 4 << 20

// sendBlob streams a stored blob, after it has reserved the memory for that.
func (s *Server) sendBlob(w *responseWriter, r *request, contentType, blob string) error {
	if err := r.memory.grow(blobReadBytes); err != nil {
		return err
	}
	w.Header().Set("Content-Type", contentType)
	return s.Store.ReadBlob(r.Context(), blob, func(content io.Reader) error {
		_, err := io.Copy(w, content)
		return err
	})
}

func (s *Server) getTrace(w *responseWriter, r *request) error {
	blob, err := s.Store.GetTraceBlob(r.Context(), r.getPathValue("id"))
	if err != nil {
		return err
	}
	if !r.prefersCSV() {
		return s.sendBlob(w, r, jsonType, blob)
	}
	if err := r.memory.grow(blobReadBytes); err != nil {
		return err
	}
	decodeTrace := func(target any) error {
		return s.Store.ReadBlob(r.Context(), blob, func(content io.Reader) error { return jsonv2.UnmarshalRead(content, target) })
	}
	// The field truncated is stored after the rows and is sent in a header, so the blob is read twice.
	var metadata struct {
		Columns   []string `json:"columns"`
		Truncated bool     `json:"truncated"`
	}
	if err := decodeTrace(&metadata); err != nil {
		return err
	}
	if metadata.Truncated {
		w.setWarningsHeader([]string{"the trace is truncated; raise --max-trace-cells to record more rows"})
	}
	w.sendStream(csvType, func(out encode.Writer) {
		out.WriteCSVHeader(metadata.Columns)
		err = decodeTrace(&struct {
			Rows *csvRowWriter `json:"rows"`
		}{&csvRowWriter{out}})
	})
	return err
}

// csvRowWriter converts a JSON matrix to CSV while it is decoded, one row at a time.
type csvRowWriter struct{ out encode.Writer }

// UnmarshalJSONFrom implements jsonv2.UnmarshalerFrom.
func (c *csvRowWriter) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	var row []float64
	for decoder.PeekKind() == '[' {
		if err := jsonv2.UnmarshalDecode(decoder, &row); err != nil {
			return err
		}
		c.out.WriteCSVFloats(row)
		if err := c.out.WriteByte('\n'); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}
