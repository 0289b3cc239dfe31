package store

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/radialine/radialine/internal/store/logformat"
)

// A label and its prediction are matched whichever arrives first. AddLabels and AppendLog both lock the log. If
// the label commits first, AppendLog sees it. Otherwise the FindRecords that follows AddLabels sees the record.

const (
	// LabelsPerWrite is the most labels or matches that one call should write, to keep its transaction short.
	LabelsPerWrite = 2048
	// stratumBits is the number of leading bits of a key that select its stratum. Any set of strata is a
	// uniform sample of the ids, and is a few index ranges.
	stratumBits  = 6
	stratumCount = 1 << stratumBits
	// labeledRowsPerRead bounds the duration of one query.
	labeledRowsPerRead = 50_000
)

func getStratum(key int64) int64 { return int64(uint64(key) >> (64 - stratumBits)) }

// listStrata returns the strata in [first, end) as an SQL list.
func listStrata(first, end int) string {
	var strata []string
	for stratum := first; stratum < end; stratum++ {
		strata = append(strata, strconv.Itoa(stratum))
	}
	return strings.Join(strata, ", ")
}

func listAllStrata() string { return listStrata(0, stratumCount) }

// Label is the true outcome for the id whose hash is Key.
type Label struct {
	Key   int64
	Value []byte
}

// AddLabels stores labels with distinct keys, which replace earlier ones. batch identifies their request. A label
// that is sent again with the same value keeps its batch and its time.
func (s *Store) AddLabels(ctx context.Context, log, batch int64, labels []Label) error {
	return s.write(ctx, func(tx *transaction) error {
		logTime, err := tx.lockLog(log)
		if err != nil {
			return err
		}
		return s.insertRows(tx, `INSERT INTO labels (log_id, id_hash, stratum, batch, updated_at, value) %s
			ON CONFLICT (id_hash, log_id) DO UPDATE SET batch = excluded.batch, updated_at = excluded.updated_at, value = excluded.value
			WHERE labels.value <> excluded.value`, len(labels),
			func(i int) []any {
				return []any{log, labels[i].Key, getStratum(labels[i].Key), batch, logTime, labels[i].Value}
			})
	})
}

// AddMatches attaches records to the labels with their keys. For each version, the latest record counts.
func (s *Store) AddMatches(ctx context.Context, log int64, schemas LogSchemas, records []logformat.Record) error {
	keys := make([]int64, len(records))
	for i, r := range records {
		keys[i] = r.Key
	}
	return s.write(ctx, func(tx *transaction) error {
		logTime, err := tx.lockLog(log)
		if err != nil {
			return err
		}
		if err := tx.saveSchemas(log, logTime, schemas); err != nil {
			return err
		}
		isLabeled, err := s.markMatched(tx, log, logTime, keys)
		if err != nil {
			return err
		}
		return s.insertMatches(tx, log, slices.DeleteFunc(slices.Clone(records), func(r logformat.Record) bool { return !isLabeled[r.Key] }))
	})
}

func (s *Store) matchEarlierLabels(tx *transaction, log, logTime int64, keys []int64, blocks [][]byte) error {
	isLabeled, err := s.markMatched(tx, log, logTime, keys)
	if err != nil || len(isLabeled) == 0 {
		return err
	}
	var records []logformat.Record
	for _, block := range blocks {
		err := logformat.ForEachRecord(block, func(r logformat.Record) {
			if isLabeled[r.Key] {
				records = append(records, r)
			}
		})
		if err != nil {
			return err
		}
	}
	return s.insertMatches(tx, log, records)
}

// markMatched returns those of the keys that have a label, and sets the time of each label at its first match.
func (s *Store) markMatched(tx *transaction, log, logTime int64, keys []int64) (map[int64]bool, error) {
	var key int64
	var isMatched bool
	var unmatched []int64
	isLabeled := map[int64]bool{}
	isListed, list := s.matchAny(2, keys)
	err := tx.forEachRow(`SELECT id_hash, is_matched FROM labels WHERE log_id = $1 AND id_hash `+isListed, []any{log, list}, []any{&key, &isMatched}, func() error {
		isLabeled[key] = true
		if !isMatched {
			unmatched = append(unmatched, key)
		}
		return nil
	})
	if err != nil || len(unmatched) == 0 {
		return isLabeled, err
	}
	isListed, list = s.matchAny(3, unmatched)
	return isLabeled, tx.exec(`UPDATE labels SET is_matched = true, updated_at = $2 WHERE log_id = $1 AND id_hash `+isListed, log, logTime, list)
}

func (s *Store) insertMatches(tx *transaction, log int64, records []logformat.Record) error {
	latest := map[[3]int64]logformat.Record{}
	for _, r := range records {
		if key := [3]int64{r.Key, r.Version, int64(r.Kind)}; r.Time >= latest[key].Time {
			latest[key] = r
		}
	}
	records = slices.Collect(maps.Values(latest))
	return s.insertRows(tx, `INSERT INTO matches (log_id, id_hash, version, kind, predicted_at, id, inputs, outputs) %s
		ON CONFLICT (id_hash, log_id, version, kind) DO UPDATE
		SET predicted_at = excluded.predicted_at, inputs = excluded.inputs, outputs = excluded.outputs
		WHERE matches.predicted_at <= excluded.predicted_at`, len(records), func(i int) []any {
		r := &records[i]
		return []any{log, r.Key, r.Version, int64(r.Kind), r.Time, r.ID, r.Inputs, r.Outputs}
	})
}

// LabeledRecord is a prediction with its label.
type LabeledRecord struct {
	logformat.Record
	Label []byte
	// Batch identifies the request that sent the label.
	Batch int64
	// LabeledAt is the time of the label's first match or latest correction. These times increase in commit order.
	LabeledAt int64
}

// LabelFilter selects labeled records.
type LabelFilter struct {
	// After is an exclusive lower bound on LabeledAt. Window, unless it is 0, bounds its age.
	After  int64
	Window time.Duration
	// SampleSize, unless it is 0, is the number of records above which a uniform sample of the ids is read.
	SampleSize int
	// HasInputs selects Record.ID and Record.Inputs instead of Record.Outputs.
	HasInputs bool
}

// ForEachLabeledRecord calls visit with each record that filter selects, among those that were labeled before the
// call. visit must not call the store.
func (s *Store) ForEachLabeledRecord(ctx context.Context, log int64, filter LabelFilter, visit func(LabeledRecord) error) (isSampled bool, err error) {
	var until, currentTime int64
	err = s.read(ctx, func(db session) error {
		return db.queryRowOr(nil, `SELECT updated_at, `+now+` FROM logs WHERE id = $1`, []any{log}, &until, &currentTime)
	})
	if filter.Window > 0 {
		filter.After = max(filter.After, currentTime-filter.Window.Microseconds())
	}
	if err != nil || until <= filter.After {
		return false, err
	}
	var r LabeledRecord
	columns, dest := `outputs`, []any{&r.Key, &r.Version, &r.Kind, &r.Time, &r.Label, &r.Batch, &r.LabeledAt, &r.Outputs}
	if filter.HasInputs {
		columns, dest = `id, inputs`, append(dest[:len(dest)-1], &r.ID, &r.Inputs)
	}
	if filter.SampleSize == 0 {
		filter.SampleSize = math.MaxInt
	}
	count, first := 0, 0
	for end := 1; first < stratumCount && count < filter.SampleSize && err == nil; {
		// CROSS JOIN fixes SQLite's join order.
		query := fmt.Sprintf(`SELECT l.id_hash, version, kind, predicted_at, value, batch, updated_at, %s FROM labels l CROSS JOIN matches m
			WHERE l.log_id = $1 AND is_matched = true AND stratum IN (%s) AND updated_at > $2 AND updated_at <= $3
			AND m.log_id = l.log_id AND m.id_hash = l.id_hash`, columns, listStrata(first, end))
		err = s.read(ctx, func(db session) error {
			return db.forEachRow(query, []any{log, filter.After, until}, dest, func() error { count++; return visit(r) })
		})
		rowsPerStratum := count/end + 1
		first, end = end, min(end+min(labeledRowsPerRead, filter.SampleSize-count)/rowsPerStratum+1, stratumCount)
	}
	return first < stratumCount, err
}
