package serving

import (
	"maps"
	"slices"
	"sync"
)

// nameLocks serializes the queries and cache updates for each model name, so that a stale result
// never overwrites a newer one, and concurrent misses load a model once.
type nameLocks struct {
	mu    sync.Mutex
	locks map[string]*nameLock
}

type nameLock struct {
	sync.Mutex
	refCount int
}

func (n *nameLocks) lock(name string) (unlock func()) {
	n.mu.Lock()
	if n.locks == nil {
		n.locks = map[string]*nameLock{}
	}
	if n.locks[name] == nil {
		n.locks[name] = &nameLock{}
	}
	lock := n.locks[name]
	lock.refCount++
	n.mu.Unlock()

	lock.Lock()
	return func() {
		lock.Unlock()
		n.mu.Lock()
		defer n.mu.Unlock()
		lock.refCount--
		if lock.refCount == 0 {
			delete(n.locks, name)
		}
	}
}

// listLockedNames returns the names whose lock is held or awaited.
func (n *nameLocks) listLockedNames() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Collect(maps.Keys(n.locks))
}
