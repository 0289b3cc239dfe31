//go:build !linux && !darwin

package store

// canGrowFile has no way to query free space on this platform, so SQLite reports a full disk itself.
func canGrowFile(string, int64, int64) bool { return true }
