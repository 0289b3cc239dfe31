package table

import (
	"sync/atomic"

	"github.com/radialine/radialine/internal/fault"
)

// Limits bounds the resources that one upload may use. The tags declare each field as a server flag.
type Limits struct {
	Decompressed int64 `name:"max-unpacked" type:"size" help:"Maximum decompressed size of gzip, xlsx or Parquet input."`
	Line         int64 `name:"max-line" type:"size" help:"Maximum size of one row."`
	Columns      int   `name:"max-columns" type:"count" help:"Maximum columns in a table."`
	JSONDepth    int   `name:"max-json-depth" type:"count" help:"Maximum nesting depth of JSON."`
}

// DefaultLimits returns the flags' defaults.
func DefaultLimits() Limits {
	return Limits{Decompressed: 2 << 30, Line: 16 << 20, Columns: 50_000, JSONDepth: 32}
}

// DecompressedError returns the error for exceeding Decompressed.
func (l Limits) DecompressedError() error {
	return fault.New(fault.TooLarge, "the upload unpacks to more than %d bytes, the limit set by --max-unpacked", l.Decompressed)
}

// LineError returns the error for exceeding Line at location.
func (l Limits) LineError(location string) error {
	return fault.New(fault.TooLarge, "%s is longer than %d bytes, the limit set by --max-line", location, l.Line)
}

// ColumnsError returns the error for exceeding Columns at location.
func (l Limits) ColumnsError(location string) error {
	return fault.New(fault.TooLarge, "%s has more than %d columns, the limit set by --max-columns", location, l.Columns)
}

// A MemoryTracker reports a reader's memory use to the caller's budget. A nil tracker has no limit.
type MemoryTracker struct {
	Reserve   func(bytes int64) error
	heldBytes atomic.Int64
}

// Add reserves bytes, or releases them if bytes is negative. It is safe for concurrent use.
func (m *MemoryTracker) Add(bytes int64) error {
	if m == nil || m.Reserve == nil || bytes == 0 {
		return nil
	}
	if err := m.Reserve(bytes); err != nil {
		return err
	}
	m.heldBytes.Add(bytes)
	return nil
}

// ReleaseExcess reduces the reservation to at most bytes.
func (m *MemoryTracker) ReleaseExcess(bytes int64) error {
	return m.Add(min(0, bytes-m.heldBytes.Load()))
}

// HeldBytes returns the bytes currently reserved.
func (m *MemoryTracker) HeldBytes() int64 { return m.heldBytes.Load() }
