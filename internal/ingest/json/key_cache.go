package json

import (
	"bytes"
	"slices"

	"github.com/radialine/radialine/internal/table"
)

// keyCache holds the distinct object keys in column order. It is pooled across requests, which usually have
// the same keys: entries past the builder's columns are the expected next keys. Wide rows are then read
// without hashing.
type keyCache struct {
	names []string
	// quoted holds each key's source text, `"name":`, or is empty.
	quoted [][]byte
	// indexes maps a name to its index. It is nil while a linear search is faster.
	indexes map[string]int
}

// find returns the position of name, or -1.
func (k *keyCache) find(name []byte) int {
	if k.indexes == nil {
		return slices.Index(k.names, table.UnsafeString(name))
	}
	if j, known := k.indexes[string(name)]; known {
		return j
	}
	return -1
}

// replaceFrom replaces names[j:] with name, which must not be in names[:j].
func (k *keyCache) replaceFrom(j int, name string) {
	const maxLinearSearch = 32
	for _, dropped := range k.names[j:] {
		delete(k.indexes, dropped)
	}
	k.names = append(k.names[:j], name)
	k.quoted = append(k.quoted[:j], nil)
	if j < maxLinearSearch {
		k.indexes = nil
		return
	}
	if k.indexes == nil {
		k.indexes = map[string]int{}
	}
	for i := len(k.indexes); i <= j; i++ {
		k.indexes[k.names[i]] = i
	}
}

// match returns the length of key j's source text if data starts with it, or 0.
func (k *keyCache) match(j int, data []byte) int {
	if j < len(k.quoted) && bytes.HasPrefix(data, k.quoted[j]) {
		return len(k.quoted[j])
	}
	return 0
}
