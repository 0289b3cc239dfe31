// Command server is Radialine: it trains networks on tables sent over HTTP, and serves their predictions.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/radialine/radialine/cmd/server/app"
	"github.com/radialine/radialine/cmd/server/cli"
	"github.com/radialine/radialine/internal/parallel"
)

// version is stamped into releases with -ldflags "-X main.version=v1.2.3".
var version string

// The ballast is an allocation that is never written, so it is not resident, and that makes
// collections less frequent. With a 2 MB live heap they would run every few hundred predictions. Raising GOGC
// would have the same effect, but would also multiply the memory of large jobs.
const minBallastBytes, maxBallastBytes, ballastPercent = 6 << 20, 24 << 20, 1

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal terminates the process.
	if cli.IsCommand(os.Args[1:]) {
		os.Exit(cli.Run(ctx, os.Args[1:]))
	}
	if err := run(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "radialine:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	flags, command, err := app.Parse(os.Args[1:], getBuildVersion())
	if err != nil {
		return err
	}
	if command == "health" {
		return checkHealth(flags.Addr)
	}
	configureRuntime(flags)
	defer runtime.KeepAlive(make([]byte, min(max(flags.Limits.MaxMemory/100*ballastPercent, minBallastBytes), maxBallastBytes)))
	return app.Run(ctx, flags, getBuildVersion(), flags.Logger(os.Stderr))
}

func configureRuntime(flags *app.Flags) {
	// With spare Ps, a request never waits for the scheduler to preempt a training loop. One is not enough: a busy
	// connection can hold it for 20 ms, during which the network is not polled.
	runtime.GOMAXPROCS(max(parallel.PoolSize(), int(flags.Workers)) + max(2, parallel.PoolSize()/2))
	// A GOMEMLIMIT as high as --max-memory would let garbage take the process past it.
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), computeHeapLimit(flags.Limits.MaxMemory)))
}

// computeHeapLimit returns the Go runtime's memory limit. It leaves 10% for the memory outside the Go heap, such as
// SQLite's page cache, and up to 25% of a small maxMemory, since the binary's own pages do not shrink with it.
func computeHeapLimit(maxMemory int64) int64 {
	const minOutsideBytes = 32 << 20
	return maxMemory - max(maxMemory/10, min(minOutsideBytes, maxMemory/4))
}

// getBuildVersion returns the stamped version, or else the one that the go command recorded.
func getBuildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
