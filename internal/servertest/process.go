package servertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Process is a server that runs as a child process, from the real binary.
type Process struct {
	*Server
	cmd    *exec.Cmd
	exited chan struct{}
}

// Command returns a command for the server binary, in an empty directory and with no settings from
// the environment.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	path, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(path, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "RADIALINE_") || strings.HasPrefix(entry, "DATABASE_URL=")
	})
	return cmd
}

// Spawn starts the binary on a free port and the given database, with additional environment variables,
// and kills it when the test ends.
func Spawn(t testing.TB, database string, env []string, flags ...string) *Process {
	t.Helper()
	cmd := Command(t, buildArguments(database, flags)...)
	cmd.Env = append(cmd.Env, env...)
	return SpawnCommand(t, cmd)
}

// SpawnCommand starts a command from Command, waits until it listens, and kills it when the test ends.
func SpawnCommand(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Server: newServer(t), cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = p.log, p.log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // Process.Wait reports the exit code.
	}()
	p.stop = func() {
		_ = cmd.Process.Kill() // It may have exited already.
		<-p.exited
	}
	p.waitForStart(p.exited)
	return p
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal sends a signal to the process.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Errorf("sending %v: %v", signal, err)
	}
}

// Wait waits for the process to end, and returns its exit code, or -1 if a signal ended it.
func (p *Process) Wait() int {
	<-p.exited
	return p.cmd.ProcessState.ExitCode()
}

// buildBinary builds the server, once for each package under test. The file is kept, so that the next
// run links only if the code has changed.
var buildBinary = sync.OnceValues(func() (string, error) {
	root, err := findModuleRoot()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, ".tools", filepath.Base(os.Args[0])+".d", "radialine")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/server")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the server: %w\n%s", err, output)
	}
	return path, nil
})
