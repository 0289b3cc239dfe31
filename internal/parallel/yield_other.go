//go:build !linux

package parallel

// yieldThread does nothing where Go offers no such call.
func yieldThread() {}
