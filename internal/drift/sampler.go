package drift

import (
	"sync/atomic"
	"time"
)

// The sampling rate limits. Rows are limited per window, so that a busy model cannot starve the others, and
// cells across all windows, which keeps the cost near 1% of a core.
const (
	rowsPerSecond, rowBurst   = 200, 8192
	cellsPerSecond, cellBurst = 1_000_000, 8_000_000
	maxRowsPerRequest         = 1024
	// requestOverheadRows is the cost, in rows, of loading every column's histogram into the CPU cache.
	requestOverheadRows = 5
)

// Sampler rate-limits the sampling of all of a server's windows. It is safe for concurrent use.
type Sampler struct {
	maxAge time.Duration
	start  time.Time
	cells  tokenBucket
}

// NewSampler returns a sampler whose windows expire a row within maxAge.
func NewSampler(maxAge time.Duration) *Sampler {
	return &Sampler{maxAge: maxAge, start: time.Now(), cells: tokenBucket{capacity: cellBurst * time.Second / cellsPerSecond}}
}

// MaxAge returns the age of the oldest row that a window may hold.
func (s *Sampler) MaxAge() time.Duration { return s.maxAge }

func (s *Sampler) now() time.Duration { return time.Since(s.start) }

// tokenBucket is a rate limiter whose tokens are units of time. It starts full. Checking an empty bucket
// writes nothing, which avoids cache-line contention under load.
type tokenBucket struct {
	capacity time.Duration
	// fullAt is the time at which the bucket will be full again.
	fullAt atomic.Int64
}

// countAvailableTokens returns the number of operations of the given cost that the bucket allows now.
func (b *tokenBucket) countAvailableTokens(now, cost time.Duration) int {
	return int((b.capacity - max(time.Duration(b.fullAt.Load())-now, 0)) / cost)
}

// consumeTokens consumes tokens. Concurrent callers may exceed the capacity, which delays the refill accordingly.
func (b *tokenBucket) consumeTokens(now, cost time.Duration) {
	for {
		fullAt := b.fullAt.Load()
		if b.fullAt.CompareAndSwap(fullAt, max(fullAt, int64(now))+int64(cost)) {
			return
		}
	}
}

// admitRows returns how many of a request's rows to sample. After the first windowRows that is at most half of
// a batch, since counting a row is a large part of the cheapest models' prediction time.
func (w *Window) admitRows(now time.Duration, rows int) int {
	const rowCost = time.Second / rowsPerSecond
	if w.admitted.Load() >= windowRows {
		rows = min(rows, max(rows/2, MinWindowRows))
	}
	rows = min(rows, maxRowsPerRequest, w.rows.countAvailableTokens(now, rowCost))
	if rows <= 0 {
		return 0
	}
	cellsCost := time.Duration(len(w.baseline.Inputs)+len(w.baseline.Outputs)) * (time.Second / cellsPerSecond)
	rows = min(rows, w.sampler.cells.countAvailableTokens(now, cellsCost))
	if rows <= 0 {
		return 0
	}
	w.admitted.Add(int64(rows))
	w.rows.consumeTokens(now, time.Duration(rows)*rowCost)
	w.sampler.cells.consumeTokens(now, time.Duration(rows+requestOverheadRows)*cellsCost)
	return rows
}
