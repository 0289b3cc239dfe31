package ingest

import (
	"sync"

	"github.com/radialine/radialine/internal/ingest/json"
	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/table"
)

// parseBuffers is the memory used to read one upload. Small prediction requests return it to bufferPool.
type parseBuffers struct {
	builder table.Builder
	json    json.Reader
	memory  table.MemoryTracker
	// result is the table that ReadAs returns, and release returns these buffers to bufferPool.
	result  *table.Table
	release func()
}

var bufferPool sync.Pool

// acquireBuffers returns pooled buffers, or new ones if the pool is empty.
func acquireBuffers() *parseBuffers {
	if buffers, ok := bufferPool.Get().(*parseBuffers); ok {
		return buffers
	}
	buffers := &parseBuffers{result: new(table.Table)}
	buffers.json.Data = make([]byte, 0, stream.WindowBytes)
	buffers.release = func() {
		buffers.json.Source, buffers.memory.Reserve = nil, nil
		if !buffers.isOversized() {
			bufferPool.Put(buffers)
		}
	}
	return buffers
}

// isOversized reports whether most of the columns are left from a wider table. Reusing them would cost each later
// request time in proportion to that table's width.
func (buffers *parseBuffers) isOversized() bool {
	const maxRatio, minColumns = 8, 64
	return cap(buffers.builder.Columns) > max(maxRatio*len(buffers.builder.Columns), minColumns)
}

func (buffers *parseBuffers) size() int64 {
	size := buffers.memory.HeldBytes() + int64(cap(buffers.json.Data))
	columns := buffers.builder.Columns[:cap(buffers.builder.Columns)]
	for j := range columns {
		size += int64(table.BytesPerCell*cap(columns[j].Values) + cap(columns[j].Text))
	}
	return size
}
