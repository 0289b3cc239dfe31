package serving

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/store"
)

const (
	// pollInterval bounds staleness if notifications are lost, as behind a connection pooler.
	pollInterval = 500 * time.Millisecond
	// switchGracePeriod is how long a replaced version keeps serving while its successor loads.
	// After that, requests wait for the successor.
	switchGracePeriod    = 400 * time.Millisecond
	maxParallelRefreshes = 4
)

// Run applies changes made by jobs and by other replicas, until ctx ends.
func (c *Cache) Run(ctx context.Context) {
	changed, stop := c.store.WatchModels()
	defer stop()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	var cursor store.RevisionCursor
	for {
		if next, err := c.applyChanges(ctx, cursor); err == nil {
			cursor = next
		} else if ctx.Err() == nil && fault.KindOf(err) != fault.Unavailable {
			c.log.Error("applying model changes", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-poll.C:
		}
	}
}

func (c *Cache) applyChanges(ctx context.Context, cursor store.RevisionCursor) (store.RevisionCursor, error) {
	changes, err := c.store.ListChangesSince(ctx, cursor)
	if err != nil {
		return cursor, err
	}
	if changes.All {
		// In this order, a load that finishes between the two calls appears in at least one list.
		changes.Names = append(c.locks.listLockedNames(), c.index.listNames()...)
	}
	var refreshes errgroup.Group
	refreshes.SetLimit(maxParallelRefreshes)
	for _, name := range changes.Names {
		refreshes.Go(func() error { return c.Refresh(ctx, name) })
	}
	return changes.Cursor, refreshes.Wait()
}

// Refresh updates the cached references to a model. During a database outage they stay unchanged.
func (c *Cache) Refresh(ctx context.Context, name string) error {
	defer c.locks.lock(name)()
	cached := c.index.listRefs(name)
	if len(cached) == 0 {
		return nil
	}
	current, err := c.store.ListReferences(ctx, name)
	if err != nil {
		return err
	}
	stale := map[store.Ref]*Entry{}
	for ref, entry := range cached {
		switch version, ok := current[ref]; {
		case version.Blob == entry.blob:
		case !ok, entry.isPreloaded.Load(): // Preload decides whether to load the successor.
			c.index.removeRef(ref, entry)
		default:
			stale[ref] = entry
		}
	}
	defer time.AfterFunc(switchGracePeriod, func() { c.removeRefs(stale) }).Stop()
	for ref, entry := range stale {
		_, err := c.bindRef(ctx, ref, current[ref], false)
		if fault.KindOf(err) == fault.Unavailable || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		if err != nil {
			c.index.removeRef(ref, entry) // The next request reports the load error.
		}
	}
	return nil
}

func (c *Cache) removeRefs(entries map[store.Ref]*Entry) {
	for ref, entry := range entries {
		c.index.removeRef(ref, entry)
	}
}

// SetAlias points an alias at a version. On return, this replica serves the change.
func (c *Cache) SetAlias(ctx context.Context, name, alias string, version int) error {
	return c.refreshAfterWrite(ctx, name, c.store.SetAlias(ctx, name, alias, version))
}

// DeleteAlias removes an alias. On return, this replica serves the change.
func (c *Cache) DeleteAlias(ctx context.Context, name, alias string) error {
	return c.refreshAfterWrite(ctx, name, c.store.DeleteAlias(ctx, name, alias))
}

// DeleteModel removes a version or, for a bare name, a model. On return, this replica no longer serves it.
func (c *Cache) DeleteModel(ctx context.Context, reference string) error {
	ref, err := store.ParseRef(reference)
	if err != nil {
		return err
	}
	return c.refreshAfterWrite(ctx, ref.Name, c.store.DeleteModel(ctx, ref))
}

// refreshAfterWrite refreshes a model after a write, unless the write failed with err. The client is about
// to be notified that the change is applied, so references that cannot be refreshed are removed.
func (c *Cache) refreshAfterWrite(ctx context.Context, name string, err error) error {
	if err == nil && c.Refresh(context.WithoutCancel(ctx), name) != nil {
		c.removeRefs(c.index.listRefs(name))
	}
	return err
}
