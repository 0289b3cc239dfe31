//go:build soak && unix

package soak_test

import (
	"syscall"
	"testing"
	"time"
)

// requireDoneWithin requires action to finish within limit. The limits assume idle CPUs, so an overloaded machine
// gets proportionally more time.
func requireDoneWithin(t *testing.T, limit time.Duration, description string, action func()) {
	t.Helper()
	startTime := time.Now()
	action()
	elapsed := time.Since(startTime).Round(time.Millisecond)
	if elapsed <= limit {
		t.Logf("%s took %s", description, elapsed)
		return
	}
	// The test's own servers can cause a smaller slowdown factor.
	const overloaded = 2
	report, factor := t.Errorf, measureSlowdown(t)
	if factor >= overloaded && elapsed.Seconds() <= factor*limit.Seconds() {
		report = t.Logf
	}
	report("%s took %s, limit %s, machine slowdown factor %.1f", description, elapsed, limit, factor)
}

// measureSlowdown returns the ratio of wall time to CPU time in a busy loop.
func measureSlowdown(t *testing.T) float64 {
	startTime, before := time.Now(), getCPUTime(t)
	var used time.Duration
	for used < 100*time.Millisecond {
		used = getCPUTime(t) - before
	}
	return time.Since(startTime).Seconds() / used.Seconds()
}

func getCPUTime(t *testing.T) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
