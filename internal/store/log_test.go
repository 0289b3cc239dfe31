package store_test

import (
	"database/sql"
	"encoding/json"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/logformat"
	"github.com/radialine/radialine/internal/store/storetest"
)

// openLog returns a store with the model m, and that model's log.
func openLog(t *testing.T, database string) (*store.Store, int64) {
	server := servertest.Start(t, database)
	server.Train("model=m&target=y&algorithm=adaline", "x,y\n1,2.5\n2,4.5\n3,6.5\n4,8.25\n")
	server.Do("PATCH", "/models/m/settings", "{}").RequireStatus(200)
	server.Stop()
	s := storetest.Open(t, database)
	settings, err := s.GetSettings(t.Context(), "m")
	if err != nil {
		t.Fatal(err)
	}
	return s, settings.Log
}

// appendRandomRecords logs count records in blocks of 50, and returns their keys.
func appendRandomRecords(t *testing.T, s *store.Store, log int64, random *rand.Rand, count int) (keys []int64) {
	blocks := make([][]byte, (count+49)/50)
	for i := range count {
		keys = append(keys, int64(random.Uint64()))
		blocks[i/50] = logformat.AppendRecord(blocks[i/50], &logformat.Record{Key: keys[i], Version: 1, Outputs: []byte{1}})
	}
	if err := s.AppendLog(t.Context(), log, store.LogSchemas{1: json.RawMessage(`{}`)}, blocks); err != nil {
		t.Error(err)
	}
	return keys
}

func findRecords(t *testing.T, s *store.Store, log int64, keys []int64) (records []logformat.Record) {
	requested := map[int64]bool{}
	for _, key := range keys {
		requested[key] = true
	}
	if err := s.FindRecords(t.Context(), log, requested, func(r logformat.Record) error { records = append(records, r); return nil }); err != nil {
		t.Error(err)
	}
	return records
}

func countTableRows(t *testing.T, database string, s *store.Store, table string) (count int) {
	db, err := sql.Open(map[string]string{"postgres": "pgx", "sqlite": "sqlite"}[s.Kind()], database)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := db.QueryRow(`SELECT count(*) FROM ` + table).Scan(&count); err != nil {
		t.Fatal(err)
	}
	return count
}

func TestRecordsAreFoundWhileRunsAreMerged(t *testing.T) {
	t.Parallel()
	storetest.SkipIfShort(t)
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) {
		s, log := openLog(t, database)
		var writers sync.WaitGroup
		for seed := range uint64(3) {
			writers.Go(func() {
				random := rand.New(rand.NewPCG(seed, 0))
				var keys []int64
				for range 40 {
					keys = append(keys, appendRandomRecords(t, s, log, random, 1+random.IntN(120))...)
					if found := findRecords(t, s, log, keys); len(found) != len(keys) {
						t.Errorf("found %d of %d records", len(found), len(keys))
					}
					if err := s.CompactLog(t.Context(), log); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		if runCount := countTableRows(t, database, s, "log_runs"); runCount > 7*5 {
			t.Errorf("120 writes left %d runs", runCount)
		}
	})
}

func TestLabeledRecordsAreSampledAndDeletedWithTheirModel(t *testing.T) {
	t.Parallel()
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) {
		const recordCount, sampleSize = 1500, 300
		s, log := openLog(t, database)
		random := rand.New(rand.NewPCG(1, 2))
		keys := appendRandomRecords(t, s, log, random, recordCount)
		var labels []store.Label
		for _, key := range keys {
			labels = append(labels, store.Label{Key: key, Value: []byte{1}})
		}
		if err := s.AddLabels(t.Context(), log, 1, labels); err != nil {
			t.Fatal(err)
		}
		if err := s.AddMatches(t.Context(), log, nil, findRecords(t, s, log, keys)); err != nil {
			t.Fatal(err)
		}
		for size, expected := range map[int][2]int{0: {recordCount, recordCount}, sampleSize: {sampleSize, 2 * sampleSize}} {
			count := 0
			isSampled, err := s.ForEachLabeledRecord(t.Context(), log, store.LabelFilter{SampleSize: size}, func(store.LabeledRecord) error { count++; return nil })
			if err != nil || isSampled != (size > 0) || count < expected[0] || count > expected[1] {
				t.Errorf("sample size %d: got %d records, sampled %t, %v", size, count, isSampled, err)
			}
		}

		if err := s.DeleteModel(t.Context(), store.Ref{Name: "m"}); err != nil {
			t.Fatal(err)
		}
		if err := s.AddLabels(t.Context(), log, 2, labels); fault.KindOf(err) != fault.NotFound {
			t.Errorf("labels for a deleted model: got %v", err)
		}
		if err := s.DeleteDetachedLogs(t.Context()); err != nil {
			t.Fatal(err)
		}
		for _, table := range []string{"settings", "logs", "log_schemas", "log_blocks", "log_runs", "log_pages", "labels", "matches"} {
			if count := countTableRows(t, database, s, table); count > 0 {
				t.Errorf("%s still has %d rows", table, count)
			}
		}
	})
}
