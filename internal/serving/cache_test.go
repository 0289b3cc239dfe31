package serving_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
	"github.com/radialine/radialine/internal/table"
)

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// publishVersion adds a live version that is identified by its seed.
func publishVersion(t testing.TB, s *store.Store, name string, seed int64) {
	t.Helper()
	source, err := ingest.Open(strings.NewReader("x,y\n1.5,2.5\n2.5,4.5\n3.5,7.5\n"), -1, table.DefaultLimits(), nil)
	requireNoError(t, err)
	rows, err := source.Read(t.Context(), table.Options{})
	requireNoError(t, err)
	plan, err := models.NewPlan(t.Context(), rows, models.Options{Target: models.Names{"y"}, Algorithm: "adaline", Seed: seed}, models.Prior{}, learn.DefaultLimits())
	requireNoError(t, err)
	model, _, err := plan.Train(t.Context(), learn.Observer{})
	requireNoError(t, err)
	publishBytes(t, s, name, model.Save)
}

func publishBytes(t testing.TB, s *store.Store, name string, model store.Content) {
	t.Helper()
	empty := json.RawMessage(`{}`)
	job, err := s.EnqueueJob(t.Context(), store.Submission{
		ID: store.NewJobID(), Model: name, Spec: empty, MaxQueued: 1, Upload: &store.Upload{Content: writeNothing},
	})
	requireNoError(t, err)
	_, err = s.ClaimJob(t.Context(), store.JobArgs{Job: job.ID})
	requireNoError(t, err)
	err = s.CompleteJob(t.Context(), store.JobArgs{Job: job.ID}, store.Result{
		Model: model, Report: empty, Signature: empty, DecidePromotion: func(string) (string, json.RawMessage, error) { return "", nil, nil },
	})
	requireNoError(t, err)
}

func writeNothing(io.Writer) error { return nil }

func startCache(t *testing.T, s *store.Store) *serving.Cache {
	cache := serving.New(s, 1<<30, storetest.Log(t))
	runInBackground(t, cache.Run)
	return cache
}

func runInBackground(t *testing.T, run func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { run(t.Context()) })
	t.Cleanup(running.Wait)
}

// getSeed returns 0 where there is no such model.
func getSeed(t testing.TB, cache *serving.Cache, reference string) int64 {
	t.Helper()
	entry, err := cache.Get(t.Context(), reference)
	if fault.KindOf(err) == fault.NotFound {
		return 0
	}
	requireNoError(t, err)
	return entry.Model.Report().Seed
}

func requireSeeds(t *testing.T, cache *serving.Cache, expected map[string]int64) {
	t.Helper()
	for reference, seed := range expected {
		if actual := getSeed(t, cache, reference); actual != seed {
			t.Fatalf("%s has seed %d, expected %d", reference, actual, seed)
		}
	}
}

func TestLocalWritesAreVisibleImmediately(t *testing.T) {
	t.Parallel()
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) {
		ctx, s := t.Context(), storetest.Open(t, database)
		cache := serving.New(s, 1<<30, storetest.Log(t))
		publishVersion(t, s, "m", 11)
		publishVersion(t, s, "m", 22)
		requireNoError(t, cache.SetAlias(ctx, "m", "next", 2))
		requireSeeds(t, cache, map[string]int64{"m": 22, "m@live": 22, "m@next": 22, "m@1": 11, "m@2": 22})
		if stats := cache.Stats(); stats.Loads != 2 || stats.Models != 2 {
			t.Errorf("five references to two versions returned %+v", stats)
		}
		requireNoError(t, cache.SetAlias(ctx, "m", "live", 1))
		requireSeeds(t, cache, map[string]int64{"m": 11, "m@live": 11, "m@next": 22})
		requireNoError(t, cache.DeleteAlias(ctx, "m", "next"))
		requireNoError(t, cache.DeleteModel(ctx, "m@2"))
		requireSeeds(t, cache, map[string]int64{"m": 11, "m@next": 0, "m@2": 0})
		requireNoError(t, cache.DeleteModel(ctx, "m"))
		if stats := cache.Stats(); stats.Bytes != 0 || stats.Models != 0 {
			t.Errorf("a deleted model left %+v", stats)
		}
	})
}

func TestReadsAreMonotonicWhileVersionsChange(t *testing.T) {
	t.Parallel()
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) {
		const versions = 15
		s := storetest.Open(t, database)
		cache := startCache(t, s)
		publishVersion(t, s, "m", 1)
		var publisher sync.WaitGroup
		defer publisher.Wait()
		publisher.Go(func() {
			for seed := int64(2); seed <= versions; seed++ {
				publishVersion(t, s, "m", seed)
			}
		})
		latest := int64(1)
		storetest.WaitUntil(t, "the last version is served", func() bool {
			seed := getSeed(t, cache, "m")
			if seed < latest {
				t.Fatalf("version %d came after %d", seed, latest)
			}
			latest = seed
			return seed == versions
		})
		storetest.WaitUntil(t, "only one version is cached", func() bool { return cache.Stats().Models == 1 })
	})
}

func TestOutageKeepsCachedModelsAndLosesNoChange(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	database := storetest.Postgres(t)
	proxy := storetest.NewProxy(t, database)
	other, s := storetest.Open(t, database), storetest.Open(t, proxy.URL)
	publishVersion(t, other, "m", 11)
	publishVersion(t, other, "cold", 11)
	cache := startCache(t, s)
	cached := map[string]int64{"m": 11, "m@1": 11, "m@live": 11}
	requireSeeds(t, cache, cached)

	proxy.Hang()
	if _, err := cache.Get(t.Context(), "cold"); fault.KindOf(err) != fault.Unavailable {
		t.Errorf("a model that is not cached returned %v", err)
	}
	requireNoError(t, other.DeleteModel(t.Context(), store.Ref{Name: "m"}))
	publishVersion(t, other, "m", 22)
	requireSeeds(t, cache, cached)

	proxy.Restore()
	for reference := range cached {
		storetest.WaitUntil(t, "the name's new model is served", func() bool { return getSeed(t, cache, reference) == 22 })
	}
}

func TestCorruptVersionDoesNotFallBackToPredecessor(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t, storetest.SQLite(t))
	cache := serving.New(s, 1<<30, storetest.Log(t))
	publishVersion(t, s, "m", 11)
	getSeed(t, cache, "m")
	publishBytes(t, s, "m", writeNothing)
	requireNoError(t, cache.Refresh(t.Context(), "m"))
	if entry, err := cache.Get(t.Context(), "m"); err == nil {
		t.Errorf("got version %d", entry.Version)
	}
}

func TestEvictionKeepsRecentlyUsedModel(t *testing.T) {
	t.Parallel()
	s := storetest.Open(t, storetest.SQLite(t))
	publishVersion(t, s, "hot", 1)
	tiny := serving.New(s, 1, storetest.Log(t))
	getSeed(t, tiny, "hot")
	cache := serving.New(s, 3*tiny.Stats().Bytes, storetest.Log(t))
	const cold = 12
	for i := range cold {
		name := fmt.Sprint("cold", i)
		publishVersion(t, s, name, 1)
		requireSeeds(t, cache, map[string]int64{"hot": 1})
		requireSeeds(t, cache, map[string]int64{"hot": 1})
		requireSeeds(t, cache, map[string]int64{name: 1})
	}
	if stats := cache.Stats(); stats.Bytes > stats.Limit || stats.Loads != cold+1 || stats.Evictions != cold-2 {
		t.Errorf("got %+v", stats)
	}
}

func TestConcurrentMissesLoadOnceAndHitsDoNotAllocate(t *testing.T) {
	s := storetest.Open(t, storetest.SQLite(t))
	cache := serving.New(s, 1<<30, storetest.Log(t))
	publishVersion(t, s, "m", 1)
	var readers sync.WaitGroup
	for range 20 {
		readers.Go(func() { _, _ = cache.Get(t.Context(), "m@1") })
	}
	readers.Wait()
	ctx, reference := t.Context(), fmt.Sprint("m@", 1)
	allocations := testing.AllocsPerRun(1000, func() { _, _ = cache.Get(ctx, reference) })
	if stats := cache.Stats(); allocations != 0 || stats.Loads != 1 || stats.Hits < 1000 {
		t.Errorf("got %g allocations a hit, and %+v", allocations, stats)
	}
}

func BenchmarkHit(b *testing.B) {
	s := storetest.Open(b, storetest.SQLite(b))
	cache := serving.New(s, 1<<30, storetest.Log(b))
	publishVersion(b, s, "m", 1)
	getSeed(b, cache, "m")
	ctx := b.Context()
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			_, _ = cache.Get(ctx, "m")
		}
	})
}
