package storetest

import (
	_ "embed"
	"os"
	"os/exec"
	"strings"
	"testing"
)

//go:embed postgres.sh
var postgresScript string

// Cluster is a Postgres server dedicated to one test, which may crash it.
type Cluster struct {
	URL       string
	t         testing.TB
	directory string
}

// NewCluster starts a server that is removed after the test. It downloads Postgres if it is not installed.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	c := newStoppedCluster(t)
	c.URL = c.runScript("start")
	return c
}

func newStoppedCluster(t testing.TB) *Cluster {
	t.Helper()
	dir, err := os.MkdirTemp("/tmp", "radialine-postgres.") //nolint:usetesting // the server's user cannot enter t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	c := &Cluster{t: t, directory: dir}
	t.Cleanup(func() {
		c.Crash()
		_ = os.RemoveAll(dir)
	})
	return c
}

// Crash stops the server immediately, without a checkpoint.
func (c *Cluster) Crash() { c.runScript("stop") }

// NewStandby starts a streaming replica of the cluster, which is removed after the test. It restarts c.
func (c *Cluster) NewStandby() *Cluster {
	c.t.Helper()
	standby := newStoppedCluster(c.t)
	c.Crash()
	standby.runScript("clone", c.directory)
	c.Restart()
	standby.URL = standby.runScript("start")
	return standby
}

// Restart starts the server again at the same URL.
func (c *Cluster) Restart() { c.runScript("start") }

func (c *Cluster) runScript(action string, args ...string) string {
	c.t.Helper()
	command := exec.Command("bash", append([]string{"-c", postgresScript, "postgres.sh", action, c.directory}, args...)...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		c.t.Fatalf("postgres.sh %s: %v", action, err)
	}
	return strings.TrimSpace(string(output))
}
