package feedback

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/promotion"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/table"
)

// Screening separates a lasting change of concept from corrupted labels. Both contradict the live version, so:
//
//   - A batch that agrees with the live version is accepted, and the contradicting batches before it are discarded.
//   - The contradicting batches at the end are held, until some of them confirm each other: a probe model that
//     is fitted to some predicts the others as well as its own rows, and better than the live version does.
//
// One batch cannot confirm itself, and no batch is accepted on the evidence of a model that was fitted to it.

const (
	// minBatchRows trades the delay of learning against the power of the test of a batch.
	minBatchRows = 32
	// maxProbeRows bounds the time for which a probe model is fitted.
	maxProbeRows = 2000
	// If this many batches and rows are held and no probe has confirmed them, the rows have become harder to
	// predict and the concept has not changed.
	maxHeldBatches, maxHeldRows = 6, 2 * maxProbeRows
)

// batch lists the table rows that are accepted or discarded together.
type batch []int

// screening holds labeled rows and the live version's predictions of them.
type screening struct {
	table   *table.Table
	records []store.LabeledRecord
	live    eval.Set
	// fitProbe trains a new model of the live version's kind. It returns nil if the rows do not allow that.
	fitProbe func(ctx context.Context, t *table.Table) (*models.Model, error)
}

// screeningResult is the result of screening.
type screeningResult struct {
	// accepted lists the rows to learn from. If isNewConcept, they replace all that the model has learned.
	accepted     []int
	isNewConcept bool
	// cursor is the time up to which every row has been accepted or discarded.
	cursor int64
}

// splitBatches makes a batch of each request of at least minBatchRows rows. Smaller requests are merged until they
// have that many rows and span interval, so that a burst of them is one batch. remainder has too few rows yet.
func splitBatches(records []store.LabeledRecord, interval time.Duration) (batches []batch, remainder batch) {
	byRequest, startTimes := map[int64]batch{}, map[int64]int64{}
	for row, r := range records {
		byRequest[r.Batch] = append(byRequest[r.Batch], row)
		startTimes[r.Batch] = min(cmp.Or(startTimes[r.Batch], r.LabeledAt), r.LabeledAt)
	}
	var remainderStart int64
	for _, request := range slices.SortedFunc(maps.Keys(byRequest), func(a, b int64) int {
		return cmp.Or(cmp.Compare(startTimes[a], startTimes[b]), cmp.Compare(a, b))
	}) {
		rows := byRequest[request]
		isLarge, isLater := len(rows) >= minBatchRows, startTimes[request]-remainderStart >= interval.Microseconds()
		if len(remainder) > 0 && isLarge || len(remainder) >= minBatchRows && isLater {
			batches = append(batches, remainder)
			remainder = nil
		}
		if isLarge {
			batches = append(batches, rows)
			continue
		}
		if len(remainder) == 0 {
			remainderStart = startTimes[request]
		}
		remainder = append(remainder, rows...)
	}
	if len(remainder) >= minBatchRows {
		return append(batches, remainder), nil
	}
	return batches, remainder
}

func (s *screening) screenBatches(ctx context.Context, reference promotion.Reference, interval time.Duration) (result screeningResult, err error) {
	batches, remainder := splitBatches(s.records, interval)
	var accepted, held []batch
	for _, b := range batches {
		switch {
		case reference.IsContradictedBy(s.live.Take(b)):
			held = append(held, b)
		case len(b) >= minBatchRows:
			accepted = append(accepted, b)
			held = nil
		}
	}
	confirmed, err := s.confirmChange(ctx, held)
	switch {
	case len(confirmed) > 0:
		result.isNewConcept, accepted, held = true, confirmed, nil
	case len(held) >= maxHeldBatches && len(slices.Concat(held...)) >= maxHeldRows:
		for _, b := range held[:len(held)-1] {
			if set := s.live.Take(b); promotion.IsSignificantlyBetter(set, set.PredictBaseline()) {
				accepted = append(accepted, b)
			}
		}
		held = held[len(held)-1:]
	}
	for _, r := range s.records {
		result.cursor = max(result.cursor, r.LabeledAt)
	}
	for _, row := range slices.Concat(append(held, remainder)...) {
		result.cursor = min(result.cursor, s.records[row].LabeledAt-1)
	}
	// Requests can overlap in time. A row after the cursor is read again in the next round.
	result.accepted = slices.DeleteFunc(slices.Concat(accepted...), func(row int) bool { return s.records[row].LabeledAt > result.cursor })
	slices.Sort(result.accepted)
	return result, err
}

// confirmChange returns the held batches that share a new concept, or nil. The later half confirms batches of the
// earlier half, and those then confirm batches of the later half.
func (s *screening) confirmChange(ctx context.Context, held []batch) ([]batch, error) {
	if len(held) < 2 {
		return nil, nil
	}
	middle := (len(held) + 1) / 2
	earlier, err := s.selectConfirmed(ctx, held[middle:], held[:middle])
	if len(earlier) == 0 {
		return nil, err
	}
	later, err := s.selectConfirmed(ctx, earlier, held[middle:])
	if len(later) == 0 {
		return nil, err
	}
	return slices.Concat(earlier, later), nil
}

// selectConfirmed fits a probe to training, and returns the candidates that agree with it. It returns nil unless the
// probe predicts those better than both the live version and a constant.
func (s *screening) selectConfirmed(ctx context.Context, training, candidates []batch) (confirmed []batch, err error) {
	rows := slices.Concat(training...)
	probe, err := s.fitProbe(ctx, s.table.TakeRows(rows[max(0, len(rows)-maxProbeRows):]))
	if probe == nil {
		return nil, err
	}
	model, err := probe.Tabular()
	if err != nil {
		return nil, err
	}
	reference, err := promotion.NewReference(probe)
	if err != nil {
		return nil, err
	}
	set, _, err := model.PredictLabeled(ctx, s.table)
	if err != nil {
		return nil, ctx.Err() // Otherwise the probe cannot read the rows, and so confirms nothing.
	}
	for _, b := range candidates {
		if candidate := set.Take(b); !hasUnknownClass(candidate.Actual) && !reference.IsContradictedBy(candidate) {
			confirmed = append(confirmed, b)
		}
	}
	rows = slices.Concat(confirmed...)
	if len(rows) < minBatchRows || len(set.Baseline.Means) != len(s.live.Baseline.Means) {
		return nil, nil
	}
	set = set.Take(rows)
	if !promotion.IsSignificantlyBetter(set, s.live.Take(rows)) || !promotion.IsSignificantlyBetter(set, set.PredictBaseline()) {
		return nil, nil
	}
	return confirmed, nil
}

func hasUnknownClass(outcomes features.Outcomes) bool { return slices.Contains(outcomes.Classes, -1) }
