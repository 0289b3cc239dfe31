package csv

import (
	"bytes"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/header"
	"github.com/radialine/radialine/internal/table"
)

func (r *reader) readHeader(o *table.Options, fields []table.Field, sampleChunk *chunk) error {
	sample, err := r.readSample(o)
	sampleChunk.buffer = r.pending
	if err != nil {
		return err
	}
	l, err := header.Find(r.Builder, sample.records, o, fields)
	if err != nil {
		return err
	}
	if len(l.Names) > r.Limits.Columns {
		return r.Limits.ColumnsError(l.Location)
	}
	r.SetNames(l.Names, l.Location)
	r.ResetColumns()
	r.Separator = sample.separator
	start := sample.starts[l.FirstDataRecord]
	if l.FirstDataRecord > 0 { // Start right after the header, so that blank rows below it are counted.
		start = sample.starts[l.FirstDataRecord-1]
		_, _ = start.readRecord(r.Limits.Columns + 1) // It succeeded in the sample.
	}
	if int64(start.pos-sample.starts[max(l.FirstDataRecord-1, 0)].pos) > r.Limits.Line+2 {
		return r.Limits.LineError(l.Location)
	}
	r.pending, r.lines, r.size = r.pending[start.pos:], start.lines, r.size-int64(start.pos)
	r.padding = start.padding
	return r.markKeptColumns()
}

func (r *reader) markKeptColumns() error {
	indexes, err := r.Batch.FindKeptColumns(r.ResolveNames())
	if len(indexes) > 0 {
		r.isKept = make([]bool, len(r.Columns))
	}
	for _, j := range indexes {
		r.isKept[j], r.Columns[j].HasStrings = true, true
	}
	return err
}

// readSample reads enough records to detect the dialect and the header.
func (r *reader) readSample(o *table.Options) (*dialectSample, error) {
	const minRecords = 20
	length, records := 64<<10, header.SampleRecords
	if r.keepsBlanks { // At prediction the model's field names identify the header.
		records = minRecords
	}
	if r.size >= 0 {
		length = int(min(int64(length), r.size+1))
	}
	for ; ; length = max(4*length, 64<<10) {
		r.pending = r.fill(r.pending, length)
		if r.readError != nil {
			return nil, r.wrapReadError(r.readError)
		}
		head := r.pending[:min(len(r.pending), 64)]
		if 3*bytes.Count(head, []byte{0}) > len(head) && !bytes.Contains(head, make([]byte, 4)) {
			return nil, fault.New(fault.Unprocessable, "line 1 is full of NUL bytes, as UTF-16 without a byte-order mark is; pass encoding=utf-16le or encoding=utf-16be")
		}
		sample, err := detectDialect(r.pending, r.eof, o.SeparatorByte(), records, r.Limits)
		isFull := int64(len(r.pending)) > r.Limits.Line+2
		switch {
		case err != nil:
			return nil, err
		case len(sample.records) >= minRecords && !sample.records[len(sample.records)-minRecords/2].IsComment(),
			len(sample.records) > 0 && (r.eof || isFull), len(sample.records) > 3 && length >= maxChunkBytes:
			return sample, nil
		case r.eof:
			return nil, fault.New(fault.Unprocessable, "the table has no header and no rows")
		case isFull:
			return nil, r.Limits.LineError("the first row, with any empty lines above it,")
		}
	}
}
