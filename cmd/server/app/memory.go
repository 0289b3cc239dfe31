package app

import (
	"fmt"
	"math"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// getAvailableMemory returns GOMEMLIMIT if it is set, and else the container's limit or the machine's
// memory, whichever is less.
func getAvailableMemory() (int64, error) {
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		return limit, nil
	}
	machine, err := memlimit.FromSystem()
	if err != nil {
		return 0, fmt.Errorf("the machine's memory is unknown (%w); set --max-memory", err)
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		return int64(min(container, machine)), nil
	}
	return int64(machine), nil
}
