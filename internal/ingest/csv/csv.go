// Package csv reads delimited text in parallel, detecting its dialect.
//
// It does not use encoding/csv, which reads a file with CR line endings as one record, limits neither row
// length nor field count, and cannot split a file among cores.
package csv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

const (
	// chunkBytes of text and their cells fit in one core's cache. Wide tables use up to maxChunkBytes.
	chunkBytes    = 256 << 10
	maxChunkBytes = 4 << 20
	// chunksPerThread trades memory against the time that threads wait for a batch's last chunk.
	chunksPerThread = 4
	maxThreads      = 8
)

// A reader reads one batch of chunks while the previous batch is parsed.
type reader struct {
	*table.Builder
	text io.Reader
	eof  bool
	// chunks lists the chunks to return to chunkPool.
	chunks []*chunk
	// pending is text that has been read but not assigned to a chunk.
	pending []byte
	// readError ended the text early. It is reported after the preceding lines have been counted.
	readError error
	// size is the estimated text length, or -1. parsedBytes is the length already in the builder.
	size, parsedBytes      int64
	keepsBlanks            bool
	lines                  int
	nonBlankEnd            int
	comments, footers      table.SkippedRows
	blanks, trailingBlanks table.SkippedRows // as in chunkResult
	isKept                 []bool            // as in chunk
	padding                string            // as in splitter
}

var errLongLine = errors.New("line too long")

// Read parses text into the builder. size is its estimated length, or -1. fields is nil in training.
func Read(ctx context.Context, builder *table.Builder, text io.Reader, size int64, o *table.Options, fields []table.Field) error {
	builder.Positions.Unit = "line"
	r := &reader{Builder: builder, text: text, size: size, keepsBlanks: fields != nil}
	defer r.releaseChunks()
	sampleChunk := r.acquireChunk()
	r.pending = sampleChunk.buffer[:0]
	if err := r.readHeader(o, fields, sampleChunk); err != nil {
		return err
	}
	if err := r.readRows(ctx); err != nil {
		return err
	}
	if r.nonBlankEnd == 0 && r.footers.Count > 1 { // These are the rows, split with the wrong separator.
		return newFieldCountError(r.footers.First, 1, len(r.Columns))
	}
	builder.SliceRows(0, r.nonBlankEnd)
	builder.WarnSkipped(r.comments, "a comment")
	builder.WarnSkipped(r.footers, "a note below the table")
	builder.WarnSkipped(r.blanks, "empty")
	return nil
}

// fill reads until buffer has length bytes, or the text ends.
func (r *reader) fill(buffer []byte, length int) []byte {
	if length > cap(buffer) {
		r.readError = r.Memory.Add(int64(length - cap(buffer)))
		if r.readError != nil {
			r.eof = true
			return buffer
		}
		buffer = slices.Grow(buffer, length-len(buffer))
	}
	for len(buffer) < length && !r.eof {
		n, err := r.text.Read(buffer[len(buffer):length])
		buffer, r.eof = buffer[:len(buffer)+n], err != nil
		if err != io.EOF {
			r.readError = err
		}
	}
	return buffer
}

// wrapReadError adds the line number to an error that occurred after the pending text.
func (r *reader) wrapReadError(err error) error {
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return fault.New(fault.Unprocessable, "line %d is not UTF-8; name the file's encoding, such as encoding=windows-1252, or save it as UTF-8",
			r.lines+countLines(r.pending)+1)
	case errors.Is(err, errLongLine):
		return r.Limits.LineError(fmt.Sprintf("the row at line %d, or a quote left open in it,", r.lines+1))
	}
	return err
}

func (r *reader) readRows(ctx context.Context) error {
	batchSize := chunksPerThread * min(parallel.PoolSize(), maxThreads)
	batch, err := r.readBatch(nil, batchSize)
	var next []*chunk
	for err == nil && len(batch) > 0 {
		if r.eof && (len(r.pending) == 0 || r.readError != nil) {
			err = r.parseBatch(ctx, batch)
			break
		}
		wait := runInBackground(func() error { return r.parseBatch(ctx, batch) })
		next, err = r.readBatch(next, batchSize)
		err = errors.Join(wait(), err)
		batch, next = next, batch
	}
	if err == nil && r.readError != nil {
		return r.wrapReadError(r.readError)
	}
	return err
}

// runInBackground runs work in a goroutine. wait returns its error, or repanics on the caller's goroutine.
func runInBackground(work func() error) (wait func() error) {
	var err error
	done := make(chan any)
	go func() {
		defer func() { done <- recover() }()
		err = work()
	}()
	return func() error {
		cause := <-done
		if cause != nil {
			panic(cause)
		}
		return err
	}
}

// readBatch fills up to count chunks, reusing those in batch.
func (r *reader) readBatch(batch []*chunk, count int) ([]*chunk, error) {
	const bytesPerColumn, cellsPerByte = 512, 2 // Cells take about twice their text.
	length := min(max(chunkBytes, bytesPerColumn*len(r.Names)), maxChunkBytes)
	for i := range count {
		if r.readError != nil || r.eof && len(r.pending) == 0 {
			return batch[:i], nil
		}
		if i == len(batch) {
			if err := r.Memory.Add(cellsPerByte * int64(min(length, len(r.pending)*4))); err != nil {
				return nil, err
			}
			c := r.acquireChunk()
			c.separator, c.padding, c.limits = r.Separator, r.padding, r.Limits
			c.keepsBlanks, c.isKept, c.skipsInvalidRows = r.keepsBlanks, r.isKept, r.Batch.SkipInvalidRows
			if len(c.columns) != len(r.Names) {
				c.columns = make([]table.RawColumn, len(r.Names))
			}
			batch = append(batch, c)
		}
		r.readChunk(batch[i], length)
	}
	return batch, nil
}

func (r *reader) readChunk(c *chunk, length int) {
	c.buffer = append(c.buffer[:0], r.pending...)
	if r.size >= 0 {
		length = int(min(int64(length), r.size+2))
	}
	for ; ; length *= 2 {
		if !r.eof {
			c.buffer = r.fill(c.buffer, length)
		}
		c.data = c.buffer
		completeBytes := len(c.buffer)
		if !r.eof || r.readError != nil {
			completeBytes = c.findCompleteLength()
		}
		if completeBytes == 0 && !r.eof && int64(len(c.buffer)) > r.Limits.Line+2 {
			r.eof, r.readError = true, errLongLine
		}
		if completeBytes > 0 || r.eof {
			c.data, r.pending = c.buffer[:completeBytes], c.buffer[completeBytes:]
			return
		}
	}
}

// parseBatch parses chunks in parallel and appends their cells to the builder.
func (r *reader) parseBatch(ctx context.Context, batch []*chunk) error {
	if err := parallel.For(ctx, len(batch), func(i int) { batch[i].parse(true) }); err != nil {
		return err
	}
	parts := make([][]table.RawColumn, len(batch))
	for i, c := range batch {
		parts[i] = c.columns
		if err := r.accumulate(c); err != nil {
			return err
		}
	}
	if err := r.EnsureCapacity(r.Rows, table.EstimateRows(r.Rows, r.parsedBytes, r.size)); err != nil {
		return err
	}
	return r.Extend(ctx, parts)
}

// accumulate adds a parsed chunk's rows and lines to the totals.
func (r *reader) accumulate(c *chunk) error {
	if r.footers.Count > 0 && c.nonBlankEnd > 0 {
		return newFieldCountError(r.footers.First, 1, len(r.Columns))
	}
	if c.failure != nil {
		return c.failure(r.lines)
	}
	if c.rows > 0 {
		r.Positions.Add(r.Rows, r.lines+c.positions.Lookup(0))
	}
	for _, entry := range c.positions.Offsets {
		r.Positions.Add(r.Rows+entry.Row, r.lines+entry.Position)
	}
	if c.nonBlankEnd > 0 {
		r.nonBlankEnd = r.Rows + c.nonBlankEnd
		r.blanks.Merge(r.trailingBlanks, 0)
		r.trailingBlanks = table.SkippedRows{}
	}
	for _, ragged := range c.raggedRows {
		if err := r.RejectRow(r.Rows+ragged.row, newFieldCountError(r.lines+ragged.line, ragged.fieldCount, len(r.Columns))); err != nil {
			return err
		}
	}
	r.trailingBlanks.Merge(c.trailingBlanks, r.lines)
	r.blanks.Merge(c.blanks, r.lines)
	r.comments.Merge(c.comments, r.lines)
	r.footers.Merge(c.footers, r.lines)
	r.Rows, r.lines, r.parsedBytes = r.Rows+c.rows, r.lines+c.lines, r.parsedBytes+int64(len(c.data))
	return r.Memory.Add(16 * int64(len(c.positions.Offsets)))
}
