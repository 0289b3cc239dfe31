package drift

import (
	"cmp"
	"slices"

	"github.com/radialine/radialine/internal/table"
)

// Report is a window's distance from its baseline. Callers must not change it.
type Report struct {
	// Rows counts the rows in the window.
	Rows int
	// Features holds the PSI of each feature. It is nil, and the following fields are zero, if the window
	// has under MinWindowRows or there is no baseline.
	Features []float64
	// Ranked lists the feature indexes by descending PSI. It omits times, which always drift and which
	// retraining would not correct.
	Ranked []int
	// Input is the PSI of the first of Ranked, and Output that of the most drifted output.
	Input, Output float64

	recorded int
}

// Read compares the window with its baseline. The result is cached until the window changes.
func (w *Window) Read() *Report {
	report, counts := w.takeSnapshot()
	if counts == nil {
		return report
	}
	for h := range w.baseline.histograms {
		if distance := h.computeDistance(counts[:len(h.Counts)]); len(report.Features) < len(w.baseline.Inputs) {
			report.Features = append(report.Features, distance)
		} else {
			report.Output = max(report.Output, distance)
		}
		counts = counts[len(h.Counts):]
	}
	for i, distance := range report.Features {
		if w.encoder.Features[i].Field.Type != table.Time {
			report.Ranked = append(report.Ranked, i)
			report.Input = max(report.Input, distance)
		}
	}
	slices.SortStableFunc(report.Ranked, func(a, b int) int { return cmp.Compare(report.Features[b], report.Features[a]) })
	w.report.Store(report)
	return report
}

// takeSnapshot returns the cached report, or a new one with the window's counts. The caller computes the PSI
// from them without holding the lock.
func (w *Window) takeSnapshot() (report *Report, counts []int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	spans, rows := w.listRecentSpans()
	if last := w.report.Load(); last != nil && last.Rows == rows && last.recorded == w.recorded {
		return last, nil
	}
	if rows >= MinWindowRows {
		counts = make([]int, len(spans[0].counts))
		for _, s := range spans {
			for bin, count := range s.counts {
				counts[bin] += int(count)
			}
		}
	}
	return &Report{Rows: rows, recorded: w.recorded}, counts
}

func (w *Window) listRecentSpans() (spans []*span, rows int) {
	now := w.sampler.now()
	for age := 0; age < ringSize && rows < windowRows; age++ {
		if s := &w.ring[(w.newest+ringSize-age)%ringSize]; s.rows > 0 && now-s.start < w.sampler.maxAge {
			spans = append(spans, s)
			rows += s.rows
		}
	}
	return spans, rows
}
