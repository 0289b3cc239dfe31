package app

import (
	"runtime/debug"
	"testing"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

func parseFlags(t *testing.T, args ...string) *Flags {
	t.Helper()
	flags, _, err := Parse(args, "test")
	if err != nil {
		t.Fatal(err)
	}
	return flags
}

func TestDefaultsAreLoopbackAndEachPackagesLimits(t *testing.T) {
	t.Setenv("DATABASE_URL", "")
	flags := parseFlags(t)
	if flags.Addr != "127.0.0.1:8080" || flags.Database != "radialine.db" || flags.Workers < 2 {
		t.Errorf("got %+v", flags)
	}
	if actual := flags.newQueueConfig().Limits; actual != learn.DefaultLimits() {
		t.Errorf("the model limits are %+v", actual)
	}
	if actual := flags.Limits.Requests.Table; actual != table.DefaultLimits() {
		t.Errorf("the table limits are %+v", actual)
	}
}

func TestFlagsOverrideEnvironmentVariables(t *testing.T) {
	t.Setenv("RADIALINE_MAX_JSON_DEPTH", "7")
	t.Setenv("RADIALINE_MAX_BODY", "2MiB")
	t.Setenv("RADIALINE_API_KEYS", "admin:a,predict:b")
	t.Setenv("RADIALINE_VERSION", "1.0")
	flags := parseFlags(t, "--max-body=3MB")
	keys, err := flags.Access.loadKeys()
	if flags.Limits.Requests.Table.JSONDepth != 7 || flags.Limits.Requests.MaxBodyBytes != 3_000_000 || len(keys) != 2 || err != nil {
		t.Errorf("got %+v, %d keys, %v", flags.Limits, len(keys), err)
	}
}

func TestDatabaseURLIsTheFallback(t *testing.T) {
	t.Setenv("DATABASE_URL", "general")
	for specific, expected := range map[string]string{"": "general", "own": "own"} {
		t.Setenv("RADIALINE_DATABASE", specific)
		if actual := parseFlags(t).Database; actual != expected {
			t.Errorf("with RADIALINE_DATABASE=%q the database is %q", specific, actual)
		}
	}
}

func TestMemoryFollowsTheRuntimesLimit(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(3 << 30))
	if actual := parseFlags(t).Limits.MaxMemory; actual != 3<<30 {
		t.Errorf("got %d", actual)
	}
}
