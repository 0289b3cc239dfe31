// Package serving holds the model cache and the prediction path.
//
// A resolved reference stays cached until a change to its model is observed, so it needs no query
// and keeps working during a database outage.
package serving

import (
	"context"
	"io"
	"iter"
	"log/slog"
	"strings"
	"sync/atomic"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/store"
)

// Entry is a loaded version of a model. It stays usable after the cache has evicted it.
type Entry struct {
	Name    string
	Version int
	Model   *models.Model

	blob        string
	driftWindow atomic.Pointer[drift.Window]
	// wasUsed is the reference bit of the clock eviction algorithm.
	wasUsed atomic.Bool
	// isPreloaded is set while only Preload has requested the entry.
	isPreloaded atomic.Bool
}

// DriftWindow returns the version's drift window, or nil if it has none yet.
func (e *Entry) DriftWindow() *drift.Window { return e.driftWindow.Load() }

// Cache holds loaded models up to a size limit. It is safe for concurrent use.
type Cache struct {
	store *store.Store
	log   *slog.Logger
	index index
	locks nameLocks

	hits, misses, loads atomic.Int64
}

// New returns an empty cache. It applies other replicas' changes only while Run is running.
func New(s *store.Store, bytes int64, log *slog.Logger) *Cache {
	return &Cache{store: s, log: log, index: index{limit: bytes, names: map[string]map[store.Ref]*Entry{}, refCounts: map[*Entry]int{}}}
}

// Get returns the model that a reference resolves to. A hit takes no lock and allocates nothing.
func (c *Cache) Get(ctx context.Context, reference string) (*Entry, error) {
	if entry := c.index.lookup(reference); entry != nil {
		c.hits.Add(1)
		return entry, nil
	}
	c.misses.Add(1)
	// The cache retains the name, which must not pin the request's buffer.
	ref, err := store.ParseRef(strings.Clone(reference))
	if err != nil {
		return nil, err
	}
	return c.loadRef(ctx, ref, false)
}

// loadRef resolves a reference in the database and caches it.
func (c *Cache) loadRef(ctx context.Context, ref store.Ref, isPreloaded bool) (*Entry, error) {
	defer c.locks.lock(ref.Name)()
	if entry := c.index.findRef(ref); entry != nil {
		return entry, nil
	}
	version, err := c.store.ResolveRef(ctx, ref)
	if fault.KindOf(err) == fault.Unavailable {
		if entry := c.index.findEquivalentRef(ref); entry != nil {
			return entry, nil
		}
	}
	if err != nil {
		return nil, err
	}
	// Ignore cancellation, or a large model would never load for clients with short timeouts.
	return c.bindRef(context.WithoutCancel(ctx), ref, version, isPreloaded)
}

// bindRef points a reference at a version, and loads the version unless it is cached.
func (c *Cache) bindRef(ctx context.Context, ref store.Ref, version store.Version, isPreloaded bool) (*Entry, error) {
	entry := c.index.findVersion(version)
	if entry == nil {
		model, err := Load(ctx, c.store, version.Blob)
		if err != nil {
			return nil, err
		}
		c.loads.Add(1)
		entry = &Entry{Name: version.Name, Version: version.Number, Model: model, blob: version.Blob}
		entry.isPreloaded.Store(isPreloaded)
	} else if !isPreloaded {
		entry.isPreloaded.Store(false)
	}
	c.index.setRef(ref, entry)
	return entry, nil
}

// Load reads a model from the store, bypassing the cache.
func Load(ctx context.Context, s *store.Store, blob string) (model *models.Model, err error) {
	err = s.ReadBlob(ctx, blob, func(r io.Reader) error {
		model, err = models.Load(r)
		return err
	})
	return model, err
}

// GetOrLoad returns the model of a version's blob. On a miss it reads the store, and leaves the cache unchanged.
func (c *Cache) GetOrLoad(ctx context.Context, name, blob string) (*models.Model, error) {
	if entry := c.index.findVersion(store.Version{Name: name, Blob: blob}); entry != nil {
		return entry.Model, nil
	}
	return Load(ctx, c.store, blob)
}

// All yields each cached reference with its entry. A bare name is the live version.
func (c *Cache) All() iter.Seq2[string, *Entry] {
	return func(yield func(string, *Entry) bool) {
		c.index.byText.Range(func(reference, entry any) bool { return yield(reference.(string), entry.(*Entry)) })
	}
}

// Stats holds the cache's current size and its cumulative counters.
type Stats struct {
	Models                         int
	Bytes, Limit                   int64
	Hits, Misses, Loads, Evictions int64
}

// Stats returns the current counts.
func (c *Cache) Stats() Stats {
	c.index.mu.Lock()
	defer c.index.mu.Unlock()
	return Stats{
		Models: len(c.index.refCounts), Bytes: c.index.bytes, Limit: c.index.limit,
		Hits: c.hits.Load(), Misses: c.misses.Load(), Loads: c.loads.Load(), Evictions: c.index.evictions,
	}
}
