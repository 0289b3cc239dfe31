package feedback

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store/logformat"
	"github.com/radialine/radialine/internal/table"
)

// DropReason states why rows were not logged.
type DropReason int

// The reasons, in the order of DropReasonNames.
const (
	BufferFull DropReason = iota
	NoID
	ShadowFailed
	WriteFailed
	dropReasonCount
)

// DropReasonNames returns the metric label of each DropReason.
func DropReasonNames() [dropReasonCount]string {
	return [...]string{"buffer_full", "no_id", "shadow_failed", "write_failed"}
}

// Stats holds the log's cumulative row counts on this replica.
type Stats struct {
	Written int64
	Dropped [dropReasonCount]int64
}

// Stats returns the current counts.
func (s *Service) Stats() Stats {
	stats := Stats{Written: s.buffer.written.Load()}
	for reason := range stats.Dropped {
		stats.Dropped[reason] = s.buffer.dropped[reason].Load()
	}
	return stats
}

// destination identifies records that can share a block.
type destination struct {
	// log is 0 for rows that a shadow scores without a log.
	log          int64
	entry        *serving.Entry
	kind         logformat.Kind
	needsScoring bool
}

// block is a sequence of encoded records.
type block struct {
	data     []byte
	rowCount int
}

// logBuffer holds the records that have not been stored yet.
type logBuffer struct {
	mu      sync.Mutex
	pending map[destination][]block
	// usedBytes is the capacity of all blocks, including those that are being written.
	usedBytes atomic.Int64
	// flushMu serializes flushes. It guards unwritten, which holds scored blocks from one flush to the next.
	flushMu   sync.Mutex
	unwritten map[destination][]block

	written atomic.Int64
	dropped [dropReasonCount]atomic.Int64
}

func (b *logBuffer) countDropped(reason DropReason, rowCount int) {
	b.dropped[reason].Add(int64(rowCount))
}

// add copies encoded records into the buffer, and reports whether they fit within limit.
func (b *logBuffer) add(to destination, data []byte, rowCount int, limit int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	blocks := b.pending[to]
	if len(blocks) == 0 || len(blocks[len(blocks)-1].data)+len(data) > logformat.BlockBytes {
		capacity := max(len(data), logformat.BlockBytes)
		if b.usedBytes.Load()+int64(capacity) > limit {
			return false
		}
		if b.pending == nil {
			b.pending = map[destination][]block{}
		}
		b.usedBytes.Add(int64(capacity))
		blocks = append(blocks, block{data: make([]byte, 0, capacity)})
		b.pending[to] = blocks
	}
	last := &blocks[len(blocks)-1]
	last.data = append(last.data, data...)
	last.rowCount += rowCount
	return true
}

// release returns the blocks' memory to the buffer, and returns their row count.
func (b *logBuffer) release(blocks []block) (rowCount int) {
	for _, released := range blocks {
		b.usedBytes.Add(-int64(cap(released.data)))
		rowCount += released.rowCount
	}
	return rowCount
}

// loggedRequest holds what the records of one request have in common.
type loggedRequest struct {
	// log is 0 without a log, and every row is then selected. Otherwise a row is selected unless its id is "".
	log  int64
	ids  []string
	time int64
}

// selectLoggedRows normalizes ids, and clears those that are not sampled.
func (s *Service) selectLoggedRows(d *deployment, ids []string, rowCount int) loggedRequest {
	if d.Log == nil {
		return loggedRequest{}
	}
	missingCount := rowCount - len(ids)
	for row, id := range ids {
		ids[row] = normalizeID(id)
		if ids[row] == "" {
			missingCount++
		} else if *d.Log.Sample < 1 && drawUniform(hashID(ids[row]), sampleStream) >= *d.Log.Sample {
			ids[row] = ""
		}
	}
	if missingCount > 0 {
		s.buffer.countDropped(NoID, missingCount)
	}
	return loggedRequest{log: d.log, ids: ids, time: time.Now().UnixMicro()}
}

// bufferRows encodes the selected rows and adds them to the buffer. If prediction is nil, the flush scores them.
func (s *Service) bufferRows(request *loggedRequest, to destination, rows *table.Table, prediction *tabular.Prediction) {
	to.log, to.needsScoring = request.log, prediction == nil
	limit := s.BufferBytes
	if to.needsScoring {
		limit /= 2 // A slow shadow must not displace the rows that were served.
	}
	// A request of one row fits in these, which stay on the stack.
	data, inputs, outputs := make([]byte, 0, 512), make([]byte, 0, 384), make([]byte, 0, 64)
	rowCount := 0
	for row := range rows.Rows {
		record := logformat.Record{Time: request.time, Version: int64(to.entry.Version), Kind: to.kind}
		if request.log == 0 || request.ids != nil && request.ids[row] != "" {
			if request.log != 0 {
				record.Key, record.ID = hashID(request.ids[row]), []byte(request.ids[row])
			}
			inputs, outputs = appendInputs(inputs[:0], rows, row), appendOutputs(outputs[:0], prediction, row)
			record.Inputs, record.Outputs = inputs, outputs
			data = logformat.AppendRecord(data, &record)
			rowCount++
		}
		if rowCount > 0 && (len(data) >= logformat.BlockBytes || row == rows.Rows-1) {
			if !s.buffer.add(to, data, rowCount, limit) {
				s.buffer.countDropped(BufferFull, rowCount)
			}
			data, rowCount = data[:0], 0
		}
	}
}
