package serving

import (
	"maps"
	"slices"
	"sync"

	"github.com/radialine/radialine/internal/store"
)

// index maps references to entries. Entries are reference-counted, so a replaced version is
// freed immediately.
type index struct {
	// byText mirrors names, keyed by the reference string, for lock-free reads.
	byText sync.Map

	mu           sync.Mutex
	names        map[string]map[store.Ref]*Entry
	refCounts    map[*Entry]int
	bytes, limit int64
	evictions    int64
}

func (idx *index) lookup(reference string) *Entry {
	value, ok := idx.byText.Load(reference)
	if !ok {
		return nil
	}
	entry := value.(*Entry)
	if !entry.wasUsed.Load() { // An unconditional store would cause cache-line contention.
		entry.wasUsed.Store(true)
		entry.isPreloaded.Store(false)
	}
	return entry
}

// findRef returns the reference's entry, or nil. Unlike lookup, it does not count as a use.
func (idx *index) findRef(ref store.Ref) *Entry {
	idx.mu.Lock()
	defer idx.mu.Unlock()
	return idx.names[ref.Name][ref]
}

// findEquivalentRef returns the entry of an equivalent cached reference, or nil. iris equals
// iris@live, and iris@3 equals any alias of version 3.
func (idx *index) findEquivalentRef(ref store.Ref) *Entry {
	for other, entry := range idx.listRefs(ref.Name) {
		if entry.Version == ref.Version || ref.IsLive() && other.IsLive() {
			return entry
		}
	}
	return nil
}

// findVersion returns the version's entry, or nil.
func (idx *index) findVersion(version store.Version) *Entry {
	idx.mu.Lock()
	defer idx.mu.Unlock()
	for _, entry := range idx.names[version.Name] {
		if entry.blob == version.Blob {
			return entry
		}
	}
	return nil
}

func (idx *index) listRefs(name string) map[store.Ref]*Entry {
	idx.mu.Lock()
	defer idx.mu.Unlock()
	return maps.Clone(idx.names[name])
}

func (idx *index) listNames() []string {
	idx.mu.Lock()
	defer idx.mu.Unlock()
	return slices.Collect(maps.Keys(idx.names))
}

func (idx *index) setRef(ref store.Ref, entry *Entry) {
	idx.mu.Lock()
	defer idx.mu.Unlock()
	if idx.names[ref.Name] == nil {
		idx.names[ref.Name] = map[store.Ref]*Entry{}
	}
	idx.addRefCount(entry, +1)
	if old := idx.names[ref.Name][ref]; old != nil {
		idx.addRefCount(old, -1)
	}
	idx.names[ref.Name][ref] = entry
	idx.byText.Store(ref.String(), entry)
	idx.evictExcept(entry)
}

// removeRef removes a reference, if it still points at entry.
func (idx *index) removeRef(ref store.Ref, entry *Entry) {
	idx.mu.Lock()
	defer idx.mu.Unlock()
	idx.removeRefLocked(ref, entry)
}

func (idx *index) removeRefLocked(ref store.Ref, entry *Entry) {
	if idx.names[ref.Name][ref] != entry {
		return
	}
	idx.byText.Delete(ref.String())
	idx.addRefCount(entry, -1)
	delete(idx.names[ref.Name], ref)
	if len(idx.names[ref.Name]) == 0 {
		delete(idx.names, ref.Name)
	}
}

func (idx *index) addRefCount(entry *Entry, delta int) {
	if idx.refCounts[entry] == 0 {
		idx.bytes += entry.Model.Bytes()
	}
	idx.refCounts[entry] += delta
	if idx.refCounts[entry] == 0 {
		idx.bytes -= entry.Model.Bytes()
		delete(idx.refCounts, entry)
	}
}

// evictExcept evicts other entries until the cache is within its limit, by the clock algorithm.
// A model larger than the limit stays cached alone, so that it is not loaded for each request.
func (idx *index) evictExcept(retained *Entry) {
	for pass := range 2 {
		for entry := range idx.refCounts {
			if idx.bytes <= idx.limit {
				return
			}
			if entry == retained || entry.wasUsed.Swap(false) && pass == 0 {
				continue
			}
			for ref := range idx.names[entry.Name] {
				idx.removeRefLocked(ref, entry)
			}
			idx.evictions++
		}
	}
}
