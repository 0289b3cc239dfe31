package feedback

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store/logformat"
)

const (
	// flushInterval trades the rows that a crash loses against the number of transactions.
	flushInterval = 250 * time.Millisecond
	// blocksPerWrite keeps a transaction at about 2 MiB.
	blocksPerWrite = 128
)

// Flush stores the buffered records. During a database outage they stay buffered.
func (s *Service) Flush(ctx context.Context) (err error) {
	b := &s.buffer
	b.flushMu.Lock()
	defer b.flushMu.Unlock()
	b.mu.Lock()
	pending := b.pending
	b.pending = nil
	b.mu.Unlock()
	if b.unwritten == nil {
		b.unwritten = map[destination][]block{}
	}
	for to, blocks := range pending {
		if to.needsScoring {
			blocks = s.scoreBlocks(context.WithoutCancel(ctx), to, blocks)
		}
		to.needsScoring = false
		b.unwritten[to] = append(b.unwritten[to], blocks...)
	}
	for to, blocks := range b.unwritten {
		remaining, writeErr := s.writeBlocks(ctx, to, blocks)
		err = errors.Join(err, writeErr)
		b.unwritten[to] = remaining
		if len(remaining) == 0 {
			delete(b.unwritten, to)
		}
	}
	return err
}

// Close stores the buffered records at shutdown, after the last request.
func (s *Service) Close(ctx context.Context) {
	if err := s.Flush(ctx); err != nil {
		s.Log.Warn("discarding logged predictions that could not be stored", "error", err)
	}
}

// writeBlocks returns the blocks to retry.
func (s *Service) writeBlocks(ctx context.Context, to destination, blocks []block) (remaining []block, err error) {
	for len(blocks) > 0 && err == nil {
		chunk := blocks[:min(len(blocks), blocksPerWrite)]
		var data [][]byte
		for _, block := range chunk {
			data = append(data, block.data)
		}
		err = s.Store.AppendLog(ctx, to.log, encodeSchemas(to.entry), data)
		if err != nil && (fault.KindOf(err) == fault.Unavailable || ctx.Err() != nil) {
			return s.buffer.trimBlocks(blocks), err
		}
		rowCount := s.buffer.release(chunk)
		blocks = slices.Delete(blocks, 0, len(chunk))
		switch {
		case err == nil:
			s.buffer.written.Add(int64(rowCount))
			err = s.Store.CompactLog(ctx, to.log)
		case fault.KindOf(err) == fault.NotFound: // The model has been deleted.
			err = nil
		default:
			s.buffer.countDropped(WriteFailed, rowCount)
		}
	}
	return blocks, err
}

// trimBlocks frees the unused capacity of blocks. In an outage each flush would otherwise hold a whole block,
// however few rows it has.
func (b *logBuffer) trimBlocks(blocks []block) []block {
	for i := range blocks {
		if data := blocks[i].data; len(data) < cap(data)/2 {
			blocks[i].data = slices.Clip(slices.Clone(data))
			b.usedBytes.Add(int64(len(data) - cap(data)))
		}
	}
	return blocks
}

// scoreBlocks replaces blocks of records without outputs by blocks with them.
func (s *Service) scoreBlocks(ctx context.Context, to destination, blocks []block) (scored []block) {
	for i, unscored := range blocks {
		var records []logformat.Record
		_ = logformat.ForEachRecord(unscored.data, func(r logformat.Record) { records = append(records, r) }) // This process encoded it.
		result := scoreRecords(ctx, to.entry, records, block{})
		s.buffer.release(blocks[i : i+1])
		blocks[i] = block{}
		s.buffer.countDropped(ShadowFailed, len(records)-result.rowCount)
		if to.log != 0 && result.rowCount > 0 {
			s.buffer.usedBytes.Add(int64(cap(result.data)))
			scored = append(scored, result)
		}
	}
	return scored
}

// scoreRecords appends the records that entry can predict, with their outputs, to result. It bisects a batch that
// fails, so that one bad row does not drop the others.
func scoreRecords(ctx context.Context, entry *serving.Entry, records []logformat.Record, result block) block {
	model := getTabular(entry)
	builder := newTableBuilder(model.Fields())
	mapping := builder.mapFields(model.Fields())
	for _, r := range records {
		_ = builder.addInputs(mapping, r.Inputs) // This process encoded them.
	}
	prediction, err := model.Predict(ctx, builder.build(), tabular.PredictOptions{})
	if err != nil && len(records) == 1 {
		return result
	}
	if err != nil {
		middle := len(records) / 2
		return scoreRecords(ctx, entry, records[middle:], scoreRecords(ctx, entry, records[:middle], result))
	}
	for row, r := range records {
		r.Outputs = appendOutputs(nil, prediction, row)
		result.data = logformat.AppendRecord(result.data, &r)
		result.rowCount++
	}
	return result
}
