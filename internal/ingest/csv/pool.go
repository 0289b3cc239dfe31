package csv

import (
	"slices"
	"sync"

	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/table"
)

// chunkPool holds the chunks of earlier requests, whose cells have been copied to their builders.
var chunkPool = sync.Pool{New: func() any { return new(chunk) }}

func (r *reader) acquireChunk() *chunk {
	c := chunkPool.Get().(*chunk)
	r.chunks = append(r.chunks, c)
	return c
}

// releaseChunks returns the chunks to chunkPool, except those too large to stay outside the memory budget.
func (r *reader) releaseChunks() {
	for _, c := range slices.Backward(r.chunks) {
		size := cap(c.buffer)
		for j := range c.columns {
			size += table.BytesPerCell*cap(c.columns[j].Values) + cap(c.columns[j].Text)
		}
		if size <= stream.MaxPooledBytes {
			*c = chunk{buffer: c.buffer, columns: c.columns}
			chunkPool.Put(c)
		}
	}
}
