package learn

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/radialine/radialine/internal/parallel"
)

// A table larger than the CPU cache is block-shuffled, because random row access, or shuffling a long index,
// takes twice as long as the training step. Runs of adjacent rows are shuffled and then interleaved
// runsPerWindow at a time, each run starting at a different offset. Any range of the result therefore mixes
// rows from the whole table, even if the table is sorted by class or cycles through the classes.
const (
	maxCachedBytes = 16 << 20
	maxCachedRows  = 1 << 16
	maxRunLength   = 16
	runBytes       = 4096
	runsPerWindow  = 64
)

// rowOrder holds the presentation order of the next epoch.
type rowOrder struct {
	rng        *rand.Rand
	rows, next []int
	// runs is nil unless the table is block-shuffled. Each element is firstRow<<maxRunLength | mask, where
	// bit i of mask is set if row firstRow+i is included.
	runs      []int
	runLength int
}

// newRowOrder takes ascending rows.
func newRowOrder(rows []int, inputs int, rng *rand.Rand) *rowOrder {
	if rng == nil {
		return &rowOrder{rows: rows}
	}
	o := &rowOrder{rng: rng, rows: slices.Clone(rows), next: make([]int, len(rows))}
	length := min(runBytes/(8*inputs), maxRunLength)
	if length > 1 && (len(rows) > maxCachedRows || 8*len(rows)*inputs > maxCachedBytes) {
		o.runLength = length
		first := -length
		for _, row := range rows {
			if row >= first+length {
				first = row - row%length
				o.runs = append(o.runs, first<<maxRunLength)
			}
			o.runs[len(o.runs)-1] |= 1 << (row - first)
		}
	}
	o.generate(o.rows)
	return o
}

func (o *rowOrder) generate(dst []int) {
	if o.runs == nil {
		copy(dst, o.rows)
		shuffle(dst, o.rng.Uint64())
		return
	}
	shuffle(o.runs, o.rng.Uint64())
	for window := range slices.Chunk(o.runs, runsPerWindow) {
		dst = dst[interleaveRuns(dst, window, o.runLength):]
	}
}

// interleaveRuns writes the rows of runs to dst, and returns their count. It is branchless on the mask,
// which is unpredictable: an excluded row is written and then overwritten.
func interleaveRuns(dst, runs []int, runLength int) (n int) {
	for round := range runLength {
		offset := round
		for _, run := range runs {
			if n == len(dst) {
				return n
			}
			dst[n] = run>>maxRunLength + offset
			n += run >> (uint(offset) % maxRunLength) & 1
			offset++
			if offset == runLength {
				offset = 0
			}
		}
	}
	return n
}

// runEpoch calls epoch with the current order and generates the next one, concurrently for a long table.
func (o *rowOrder) runEpoch(ctx context.Context, epoch func(rows []int) error) error {
	if o.rng == nil {
		return epoch(o.rows)
	}
	const minParallelRows = 1 << 15
	var err error
	tasks := [...]func(){
		func() { err = epoch(o.rows) },
		func() { o.generate(o.next) },
	}
	if len(o.rows) < minParallelRows {
		tasks[0]()
		tasks[1]()
	} else if ctxErr := parallel.For(ctx, len(tasks), func(i int) { tasks[i]() }); ctxErr != nil {
		return ctxErr
	}
	o.rows, o.next = o.next, o.rows
	return err
}

// shuffle is Fisher–Yates on a linear congruential generator with Knuth's constants, of which only
// the high bits count. It runs several times as fast as rand.Shuffle.
func shuffle(rows []int, state uint64) {
	for i := len(rows) - 1; i > 0; i-- {
		state = state*6364136223846793005 + 1442695040888963407
		j, _ := bits.Mul64(state, uint64(i+1))
		rows[i], rows[j] = rows[j], rows[i]
	}
}

// SampleRows returns a stratified random sample of at most n of rows, in their original order.
func SampleRows(rows []int, n int, rng *rand.Rand) []int {
	if len(rows) <= n {
		return rows
	}
	sample := make([]int, n)
	for i := range sample {
		from, to := i*len(rows)/n, (i+1)*len(rows)/n
		sample[i] = rows[from+rng.IntN(to-from)]
	}
	return sample
}
