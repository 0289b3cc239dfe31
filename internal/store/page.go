package store

import (
	"cmp"

	"github.com/radialine/radialine/internal/fault"
)

const (
	defaultPageSize = 100
	maxPageSize     = 1000
)

// Page selects part of a list by keyset pagination, so that concurrent inserts and deletes do not shift rows.
type Page struct {
	// Cursor is the value that the previous page returned, or "" for the first page.
	Cursor string
	// Limit is the maximum item count: defaultPageSize if zero, and at most maxPageSize.
	Limit int
	// Reserve, if set, receives the memory of each item of variable size as it is read, and may reject it.
	Reserve func(bytes int64) error
}

// reserveItem reserves the memory of an item with textBytes of text, as a record and in a JSON response.
func (p Page) reserveItem(textBytes int) error {
	// The encoder's buffer holds two copies while it grows, and is then copied to the response.
	const fixedBytes, copyCount = 512, 4
	if p.Reserve == nil {
		return nil
	}
	return p.Reserve(copyCount * int64(fixedBytes+textBytes))
}

func (p Page) getLimit() int { return min(cmp.Or(max(p.Limit, 0), defaultPageSize), maxPageSize) }

// validateCursor rejects a cursor that does not have the format of the list's keys. Its row need not exist.
func (p Page) validateCursor(isKey func(string) bool) error {
	if p.Cursor != "" && !isKey(p.Cursor) {
		return fault.New(fault.Invalid, "%.80q is not a cursor of this list; pass the next_cursor of the page before, or none for the first page", p.Cursor)
	}
	return nil
}

// getUpperBound returns the exclusive bound on ids for a newest-first list. "~" sorts after every id.
func (p Page) getUpperBound() string { return cmp.Or(p.Cursor, "~") }

// splitPage returns a page and the next page's cursor, given up to getLimit()+1 items.
func splitPage[T any](p Page, items []T, key func(T) string) ([]T, string) {
	if len(items) <= p.getLimit() {
		return items, ""
	}
	return items[:p.getLimit()], key(items[p.getLimit()-1])
}
