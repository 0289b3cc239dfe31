package drift

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

const (
	// MinWindowRows is the minimum row count for a comparison with the baseline.
	MinWindowRows = 50
	// A window is the newest spans of its ring that together hold windowRows.
	windowRows = 1000
	ringSize   = 5
	spanRows   = windowRows / (ringSize - 1)
)

// Window holds one model's most recent rows, as counts in its baseline's bins. It is safe for concurrent use.
type Window struct {
	sampler  *Sampler
	encoder  *features.Encoder
	baseline *Baseline
	rows     tokenBucket
	// admitted counts the rows that have ever been sampled.
	admitted atomic.Int64
	// anomalies counts, for each feature, every anomalous cell since NewWindow.
	anomalies [][features.OutOfRange]atomic.Int64

	// mu is taken only for rows that are sampled, so a few hundred times a second under load.
	mu     sync.Mutex
	ring   [ringSize]span
	newest int
	// recorded counts the requests added to the ring.
	recorded int

	// report caches the result of Read.
	report atomic.Pointer[Report]
}

// span counts consecutive requests. It never holds part of one, because part of a sorted batch
// would look like drift.
type span struct {
	start time.Duration
	rows  int
	// counts holds the bins of each of the baseline's histograms in turn.
	counts []uint16
}

// NewWindow returns an empty window. Without a baseline, it only counts anomalies.
func (s *Sampler) NewWindow(encoder *features.Encoder, baseline *Baseline) *Window {
	w := &Window{
		sampler: s, encoder: encoder, baseline: baseline,
		rows:      tokenBucket{capacity: rowBurst * time.Second / rowsPerSecond},
		anomalies: make([][features.OutOfRange]atomic.Int64, len(encoder.Features)),
	}
	bins := 0
	for h := range baseline.histograms {
		bins += len(h.Counts)
	}
	for i := range w.ring {
		w.ring[i].counts = make([]uint16, bins)
	}
	return w
}

// Observe records one request: its table, whose columns are the encoder's, and the predictions and anomalies.
// It retains none of them, and does not allocate.
func (w *Window) Observe(t *table.Table, predictions features.Outcomes, anomalies []features.Anomaly) {
	for _, anomaly := range anomalies {
		w.anomalies[anomaly.Feature][anomaly.Kind-features.Missing].Add(int64(anomaly.Cells))
	}
	if w.baseline == nil {
		return
	}
	now := w.sampler.now()
	if admitted := w.admitRows(now, t.Rows); admitted > 0 {
		w.record(now, t, predictions, admitted)
	}
}

// record counts a systematic sample: one random row from each of sampleSize equal intervals of the table.
func (w *Window) record(now time.Duration, t *table.Table, predictions features.Outcomes, sampleSize int) {
	var buffer [maxRowsPerRequest]int
	sample := buffer[:sampleSize]
	for i := range sample {
		from, to := i*t.Rows/sampleSize, (i+1)*t.Rows/sampleSize
		sample[i] = from + rand.IntN(to-from)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	current := w.getCurrentSpan(now)
	current.rows += len(sample)
	w.recorded++
	counts := current.counts
	for i, column := range t.Columns {
		h := &w.baseline.Inputs[i]
		switch {
		case h.Groups != nil:
			h.countCategories(counts, w.encoder.Features[i].Categories, column, sample)
		case column.Type == table.Text:
			for _, row := range sample {
				countNumbers(h, counts, []float64{getTextLength(column, row)}, 1, []int{0})
			}
		default:
			countNumbers(h, counts, column.Numbers, 1, sample)
		}
		counts = counts[len(h.Counts):]
	}
	for i := range w.baseline.Outputs {
		h := &w.baseline.Outputs[i]
		if h.Groups == nil {
			countNumbers(h, counts, predictions.Values[i:], len(w.baseline.Outputs), sample)
		} else {
			h.countClasses(counts, predictions.Classes, sample)
		}
		counts = counts[len(h.Counts):]
	}
}

// getCurrentSpan returns the span for new rows. If the newest is full or expired, it reuses the oldest.
func (w *Window) getCurrentSpan(now time.Duration) *span {
	current := &w.ring[w.newest]
	if current.rows == 0 || current.rows >= spanRows || now-current.start >= w.sampler.maxAge/ringSize {
		w.newest = (w.newest + 1) % ringSize
		current = &w.ring[w.newest]
		current.start, current.rows = now, 0
		clear(current.counts)
	}
	return current
}

func (h *Histogram) countCategories(counts []uint16, categories *features.Categories, column *table.Column, sample []int) {
	for _, row := range sample {
		if code := column.Codes[row]; code < 0 {
			counts[h.missingBin()]++
		} else {
			counts[h.Groups[categories.Index(column.Levels[code])]]++
		}
	}
}

func (h *Histogram) countClasses(counts []uint16, classes []int, sample []int) {
	for _, row := range sample {
		counts[h.Groups[classes[row]]]++
	}
}

// AnomalyCount returns a feature's count of cells of one kind since NewWindow.
func (w *Window) AnomalyCount(feature int, kind features.AnomalyKind) int64 {
	return w.anomalies[feature][kind-features.Missing].Load()
}
