//go:build linux || darwin

package store

import "syscall"

// canGrowFile reports whether the free disk space and RLIMIT_FSIZE allow a file of the given size to grow by
// extraBytes. A limit that cannot be queried counts as sufficient.
func canGrowFile(path string, size, extraBytes int64) bool {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit) == nil && uint64(size+extraBytes) > limit.Cur {
		return false
	}
	var disk syscall.Statfs_t
	return syscall.Statfs(path, &disk) != nil || disk.Blocks == 0 || disk.Bavail*uint64(disk.Bsize) >= uint64(extraBytes)
}
