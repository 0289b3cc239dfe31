package serving

import (
	"context"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
)

const (
	// These bound an idle server's memory, however many models are stored. The bytes are the stored
	// size; a loaded model takes up to twice that.
	maxPreloadedAliases = 500
	maxPreloadedBytes   = 4 << 20
	// preloadDelay debounces changes, so that loading does not compete with a job's response.
	preloadDelay = 250 * time.Millisecond
)

// Preload keeps the aliases of the most recently changed models cached, until ctx ends. They then
// survive a database outage even on a replica that has not served them yet.
func (c *Cache) Preload(ctx context.Context) {
	changed, stop := c.store.WatchModels()
	defer stop()
	for {
		if err := c.preload(ctx); fault.KindOf(err) != fault.Unavailable {
			if err != nil && ctx.Err() == nil {
				c.log.Error("preloading models", "error", err)
			}
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(preloadDelay):
		case <-ctx.Done():
			return
		}
	}
}

func (c *Cache) preload(ctx context.Context) error {
	aliases, err := c.store.ListRecentAliases(ctx, maxPreloadedAliases)
	if err != nil {
		return err
	}
	selected := selectAliases(aliases, min(maxPreloadedBytes, c.index.limit/8))
	for reference, entry := range c.All() {
		if ref, _ := store.ParseRef(reference); entry.isPreloaded.Load() && !selected[ref] {
			c.index.removeRef(ref, entry)
		}
	}
	for ref := range selected {
		// Leave half of the cache for the models that are in use.
		if ctx.Err() != nil || c.Stats().Bytes > c.index.limit/2 {
			return nil
		}
		// Any other load error is reported when the model is requested.
		if _, err := c.loadRef(ctx, ref, true); fault.KindOf(err) == fault.Unavailable {
			return err
		}
	}
	return nil
}

// selectAliases greedily selects aliases that fit in remainingBytes. The alias live becomes the bare name.
func selectAliases(aliases []store.Aliased, remainingBytes int64) map[store.Ref]bool {
	selected := map[store.Ref]bool{}
	for _, alias := range aliases {
		if alias.IsLive() {
			alias.Alias = ""
		}
		if alias.Bytes <= remainingBytes {
			selected[alias.Ref] = true
			remainingBytes -= alias.Bytes
		}
	}
	return selected
}
