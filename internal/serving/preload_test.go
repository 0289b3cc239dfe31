package serving_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/storetest"
)

// waitUntilCached waits until the cache holds these references and no others, each written as reference=version.
func waitUntilCached(t *testing.T, cache *serving.Cache, expected string) {
	t.Helper()
	storetest.WaitUntil(t, "the cache holds "+expected, func() bool {
		var cached []string
		for reference, entry := range maps.Collect(cache.All()) {
			cached = append(cached, fmt.Sprint(reference, "=", entry.Version))
		}
		slices.Sort(cached)
		return strings.Join(cached, " ") == expected
	})
}

func TestPreloadedModelsSurviveOutage(t *testing.T) {
	t.Parallel()
	proxy := storetest.NewProxy(t, storetest.Postgres(t))
	s := storetest.Open(t, proxy.URL)
	for _, seed := range []int64{11, 22, 33} {
		publishVersion(t, s, "m", seed)
	}
	requireNoError(t, s.SetAlias(t.Context(), "m", "previous", 2))
	cache := startCache(t, s)
	runInBackground(t, cache.Preload)
	waitUntilCached(t, cache, "m=3 m@previous=2")

	proxy.Drop()
	requireSeeds(t, cache, map[string]int64{"m": 33, "m@live": 33, "m@3": 33, "m@previous": 22, "m@2": 22})
	for _, reference := range []string{"m@1", "m@other"} {
		if _, err := cache.Get(t.Context(), reference); fault.KindOf(err) != fault.Unavailable {
			t.Errorf("%s returned %v", reference, err)
		}
	}
}

func TestPreloadKeepsNewestModelsAndThoseInUse(t *testing.T) {
	t.Parallel()
	storetest.RunOnEachDatabase(t, func(t *testing.T, database string) {
		s := storetest.Open(t, database)
		for _, name := range []string{"a", "b", "c"} {
			publishVersion(t, s, name, 1)
		}
		aliases, err := s.ListRecentAliases(t.Context(), 1)
		requireNoError(t, err)
		// An eighth of the cache is for preloading, which here is two and a half models.
		cache := serving.New(s, 20*aliases[0].Bytes, storetest.Log(t))
		runInBackground(t, cache.Run)
		runInBackground(t, cache.Preload)
		waitUntilCached(t, cache, "b=1 c=1")

		publishVersion(t, s, "c", 2)
		publishVersion(t, s, "d", 1)
		waitUntilCached(t, cache, "c=2 d=1")
		getSeed(t, cache, "c")
		requireNoError(t, s.DeleteModel(t.Context(), store.Ref{Name: "d"}))
		publishVersion(t, s, "a", 2)
		publishVersion(t, s, "b", 2)
		waitUntilCached(t, cache, "a=2 b=2 c=2")
	})
}
