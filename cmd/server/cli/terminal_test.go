//go:build unix

package cli_test

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/radialine/radialine/internal/servertest"
)

// startOnTerminal starts cmd with a pseudo-terminal as its standard output and error.
func startOnTerminal(t *testing.T, cmd *exec.Cmd, stdin string) *bufio.Reader {
	terminal, device, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	defer device.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), device, device
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return bufio.NewReader(terminal)
}

func readUntilExit(cmd *exec.Cmd, terminal io.Reader) (screen string, exitCode int) {
	data, _ := io.ReadAll(terminal) // Linux ends a closed terminal with EIO.
	_ = cmd.Wait()
	return string(data), cmd.ProcessState.ExitCode()
}

func TestTerminalShowsScoresAndNoControlCharacters(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	const label = "\x1b]0;title\a\u009b2J"
	table := "x,y\n" + strings.Repeat("1.5,plain\n7.5,"+label+"\n", 10)
	train := newCommand(t, s.URL, "train - --model labels --target y --algorithm adaline")
	screen, exitCode := readUntilExit(train, startOnTerminal(t, train, table))
	if exitCode != 0 || !regexp.MustCompile(`(?s)uploading.*baseline.*accuracy +1 +0.5.*labels@1 is live`).MatchString(screen) {
		t.Errorf("train exited with %d and showed %q", exitCode, screen)
	}
	for _, args := range []string{"predict - --model labels", "predict - --model labels --json", "models labels --json"} {
		cmd := newCommand(t, s.URL, args)
		screen, _ := readUntilExit(cmd, startOnTerminal(t, cmd, "x\n7.5\n"))
		if !strings.Contains(screen, "title") || strings.ContainsAny(screen, "\x1b\a\u009b") {
			t.Errorf("%s showed %q", args, screen)
		}
	}
	if piped := requireExitCode(t, 0, s, "predict - --model labels", "x\n7.5\n").stdout; !strings.Contains(piped, label) {
		t.Errorf("a pipe received %q, expected the label unchanged", piped)
	}
}

func TestInterruptSaysHowToFollowOrCancelTheJob(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--role=serve") // No worker takes the job.
	cmd := newCommand(t, s.URL, trainLine)
	terminal := startOnTerminal(t, cmd, lineCSV)
	for drawn := ""; !strings.Contains(drawn, "queued"); {
		var err error
		drawn, err = terminal.ReadString('|')
		if err != nil {
			t.Fatalf("the command ended with %q", drawn)
		}
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	screen, exitCode := readUntilExit(cmd, terminal)
	cancel := regexp.MustCompile(`radialine (jobs \S+ --cancel)`).FindStringSubmatch(screen)
	if exitCode != 130 || cancel == nil {
		t.Fatalf("got exit code %d and %q", exitCode, screen)
	}
	requireExitCode(t, 0, s, cancel[1], "")
	if state := s.Get("/jobs").Text("jobs.0.state"); state != "cancelled" {
		t.Errorf("the job is %s", state)
	}
}

func TestUploadMemoryDoesNotGrowWithTheFile(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("uploads 1 GiB, and reads Linux's process status")
	}
	t.Parallel()
	const fileBytes, maxRSSBytes = 1 << 30, 100e6
	received, finish := make(chan int64), make(chan struct{})
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		received <- n
		<-finish
	}))
	defer sink.Close()
	cmd := newCommand(t, sink.URL, "predict sparse.csv --model any")
	path := cmd.Dir + "/sparse.csv"
	if err := cmp.Or(os.WriteFile(path, nil, 0o600), os.Truncate(path, fileBytes), cmd.Start()); err != nil {
		t.Fatal(err)
	}
	uploadedBytes := <-received
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	close(finish)
	var peakKiB float64
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, scanErr := fmt.Sscan(peak, &peakKiB)
	if err := cmp.Or(err, scanErr, cmd.Wait()); err != nil || uploadedBytes != fileBytes || 1024*peakKiB > maxRSSBytes {
		t.Errorf("uploaded %d bytes with a peak RSS of %.0f KiB: %v", uploadedBytes, peakKiB, err)
	}
	t.Logf("peak RSS: %.0f KiB", peakKiB)
}
