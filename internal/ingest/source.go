// Package ingest reads an upload into a table.Table. It detects the format, and delegates to the subpackage
// for that format, which fills a table.Builder with raw cells.
package ingest

import (
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/csv"
	"github.com/radialine/radialine/internal/ingest/json"
	"github.com/radialine/radialine/internal/ingest/parquet"
	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/ingest/xlsx"
	"github.com/radialine/radialine/internal/table"
)

// Source is an upload whose format has been detected. Its rows can be read once.
type Source struct {
	format  format
	size    int64
	decoded bool // a byte-order mark has determined the encoding, and the stream is validated
	members []json.Member
	buffers *parseBuffers
}

// Open detects the format from the content, decompresses gzip, and parses a JSON body. size is the body's
// length, or -1 if unknown. reserve, if not nil, is called with each change in memory use and may reject an
// increase; it must be safe for concurrent use. Errors from body and reserve are wrapped.
func Open(body io.Reader, size int64, limits table.Limits, reserve func(bytes int64) error) (*Source, error) {
	buffers := acquireBuffers()
	buffers.memory = table.MemoryTracker{Reserve: reserve}
	buffers.builder = table.Builder{Names: buffers.builder.Names[:0], Columns: buffers.builder.Columns[:0], Limits: limits, Memory: &buffers.memory}
	buffers.json.Reset(body, &buffers.builder)
	s := &Source{size: size, buffers: buffers}
	if err := s.detectFormat(); err != nil {
		return nil, err
	}
	if s.format == jsonFormat {
		if err := buffers.json.Read(s.size); err != nil {
			return nil, newJSONTextError(err)
		}
		s.members = buffers.json.Members
	}
	return s, nil
}

func newJSONTextError(err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return fault.New(fault.Invalid, "the body is not UTF-8, which JSON must be; save it as UTF-8 (the option encoding is for CSV)")
	}
	return err
}

// Envelope returns the members of a JSON envelope other than instances.
func (s *Source) Envelope() []json.Member { return s.members }

// IsBlank reports whether the upload has nothing but white space, once it is decompressed and decoded.
func (s *Source) IsBlank() bool { return s.format == noFormat }

// HasTable reports whether the upload holds a table, even one without rows.
func (s *Source) HasTable() bool {
	return s.format != noFormat && (s.format != jsonFormat || s.buffers == nil || s.buffers.json.HasRows)
}

// UseAsRow treats a single JSON object without instances as one row instead of an envelope.
func (s *Source) UseAsRow() error {
	if s.format != jsonFormat || s.HasTable() {
		return nil
	}
	s.members = nil
	return s.buffers.json.UseMembersAsRow(1)
}

// Read reads every column and infers its type.
func (s *Source) Read(ctx context.Context, o table.Options) (*table.Table, error) {
	buffers, err := s.readCells(ctx, &o, nil)
	if err != nil {
		return nil, err
	}
	t, err := buffers.builder.Build(ctx, &o)
	if err != nil {
		return nil, err
	}
	return t, buffers.memory.ReleaseExcess(t.Bytes())
}

// ReadAs reads the given columns, in that order and as those types. Others are ignored.
func (s *Source) ReadAs(ctx context.Context, o table.Options, fields []table.Field) (*table.Table, error) {
	return s.ReadBatch(ctx, o, fields, table.BatchOptions{})
}

// ReadBatch is ReadAs, and also returns the input columns and row errors that batch selects.
func (s *Source) ReadBatch(ctx context.Context, o table.Options, fields []table.Field, batch table.BatchOptions) (*table.Table, error) {
	if s.buffers != nil {
		s.buffers.builder.Batch = batch
	}
	if fields == nil {
		fields = []table.Field{}
	}
	buffers, err := s.readCells(ctx, &o, fields)
	if err != nil {
		return nil, err
	}
	t := buffers.result
	if err := buffers.builder.BuildAs(ctx, &o, fields, t); err != nil {
		return nil, err
	}
	if buffers.size() <= stream.MaxPooledBytes {
		t.SetRelease(buffers.release)
		return t, nil
	}
	return t, buffers.memory.ReleaseExcess(t.Bytes())
}

// readCells fills the builder and transfers ownership of the buffers to the caller. fields is nil in training.
func (s *Source) readCells(ctx context.Context, o *table.Options, fields []table.Field) (*parseBuffers, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	buffers := s.buffers
	if buffers == nil {
		return nil, errors.New("ingest: a Source can be read only once")
	}
	if !s.HasTable() {
		return nil, fault.New(fault.Unprocessable, "the request has no table; send a file as the body, or JSON with instances")
	}
	defer func() { s.buffers = nil }()
	if s.format == jsonFormat {
		return buffers, buffers.json.NameColumns(o, fields)
	}
	if s.format == csvFormat {
		return buffers, csv.Read(ctx, &buffers.builder, s.decodeText(o), s.size, o, fields)
	}
	file, err := stream.ReadAll(nil, s.openRemainingStream(), s.size, &buffers.memory)
	if err != nil {
		return nil, err
	}
	if s.format == xlsxFormat {
		return buffers, xlsx.Read(ctx, &buffers.builder, file, o, fields)
	}
	return buffers, parquet.Read(ctx, &buffers.builder, file, o, fields)
}

func (s *Source) decodeText(o *table.Options) io.Reader {
	if s.decoded {
		return s.openRemainingStream()
	}
	if e, err := htmlindex.Get(o.EncodingLabel()); err == nil && e != unicode.UTF8 {
		return stream.DecodeText(stream.Buffer(s.openRemainingStream(), s.size), e.NewDecoder())
	}
	return stream.ValidateUTF8(s.openRemainingStream())
}
