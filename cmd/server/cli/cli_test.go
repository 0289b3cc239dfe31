package cli_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

const lineCSV = "x,y\n1,3.5\n2,5.5\n3,7.5\n4,9.5\n"

const trainLine = "train - --model line --target y --algorithm adaline --params.rule least_squares"

type result struct {
	stdout, stderr string
	exitCode       int
}

func newCommand(t *testing.T, serverURL, args string) *exec.Cmd {
	cmd := servertest.Command(t, strings.Fields(args)...)
	cmd.Env = append(cmd.Env, "RADIALINE_SERVER="+serverURL)
	return cmd
}

func runCommand(t *testing.T, cmd *exec.Cmd, stdin string) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func requireExitCode(t *testing.T, expected int, s *servertest.Server, args, stdin string) result {
	t.Helper()
	r := runCommand(t, newCommand(t, s.URL, args), stdin)
	if r.exitCode != expected {
		t.Fatalf("%s: got %+v, expected exit code %d", args, r, expected)
	}
	return r
}

func TestPipeReceivesOnlyData(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	if r := requireExitCode(t, 0, s, trainLine, lineCSV); !strings.HasPrefix(r.stdout, "metric,train,baseline\n") {
		t.Errorf("train returned %+v", r)
	}
	r := requireExitCode(t, 0, s, "predict - --model line --missing -999", "x\n1000\n")
	if !regexp.MustCompile(`^prediction\n200[01]\.\d+\n$`).MatchString(r.stdout) || !strings.HasPrefix(r.stderr, "warning: ") {
		t.Errorf("predict returned %+v", r)
	}
	for _, args := range []string{trainLine, "predict - --model line", "evaluate - --model line", "models", "models line", "jobs", "promote line@1"} {
		if r := requireExitCode(t, 0, s, "--json "+args, lineCSV); !json.Valid([]byte(r.stdout)) || r.stderr != "" {
			t.Errorf("%s returned %+v", args, r)
		}
	}
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	requireExitCode(t, 0, s, trainLine, lineCSV)
	const noisyCSV = "x,y\n1,3.5\n2,5.9\n3,7.1\n4,9.5\n"
	for _, test := range []struct {
		args, stdin string
		exitCode    int
		message     string
	}{
		{trainLine + " --min_score 1", noisyCSV, 3, "radialine promote line@2"},
		{trainLine + " --promote false", lineCSV, 0, ""},
		{trainLine + " --dry-run", lineCSV, 0, ""},
		{"train - --model line --target y --algorithm adaline --params.learning-rate=1000", lineCSV, 1, "learning_rate"},
		{"train - --model line --target z", lineCSV, 1, `"z"`},
		{"train absent.csv --model line --target y", "", 1, "absent.csv"},
		{"train - --taget y", "", 2, "--target"},
		{"predict --model line", "", 2, "needs a file"},
		{"promote line", "", 2, "line@3"},
	} {
		if r := requireExitCode(t, test.exitCode, s, test.args, test.stdin); !strings.Contains(r.stderr, test.message) {
			t.Errorf("%s: got %+v, expected %q", test.args, r, test.message)
		}
	}
	requireExitCode(t, 0, s, "promote line@2", "")
	if version := s.Get("/models/line").Number("version"); version != 2 {
		t.Errorf("the live version is %v", version)
	}
}

func TestEveryAPIOptionIsAFlag(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"train", "predict", "forecast", "evaluate"} {
		help := runCommand(t, servertest.Command(t, name, "--help"), "").stdout
		for _, parameter := range servertest.Spec(t).Paths.Find("/" + name).Post.Parameters {
			if flag := "--" + strings.ToLower(strings.ReplaceAll(parameter.Value.Name, "_", "-")); !strings.Contains(help, flag) {
				t.Errorf("%s has no flag %s", name, flag)
			}
		}
	}
}

func TestAPIKeyComesFromTheEnvironment(t *testing.T) {
	t.Parallel()
	s := servertest.New(t, "--api-keys=admin:secret")
	if r := requireExitCode(t, 1, s, "models", ""); !strings.Contains(r.stderr, "RADIALINE_API_KEY") {
		t.Errorf("without a key, got %+v", r)
	}
	cmd := newCommand(t, s.URL, "models")
	cmd.Env = append(cmd.Env, "RADIALINE_API_KEY=secret")
	if r := runCommand(t, cmd, ""); r.exitCode != 0 {
		t.Errorf("with the key, got %+v", r)
	}
}

func TestUnreachableServerMessageSaysHowToStartOne(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for retries")
	}
	t.Parallel()
	stopped := httptest.NewServer(http.NotFoundHandler())
	stopped.Close()
	r := runCommand(t, servertest.Command(t, "--server", stopped.URL, "models"), "")
	if r.exitCode != 1 || !strings.Contains(r.stderr, "go run ./cmd/server") {
		t.Errorf("got %+v", r)
	}
}

func TestListFollowsEveryPage(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	s := servertest.New(t, "--role=serve")
	const jobCount = 101
	for range jobCount {
		s.Post("/train?model=line&target=y&algorithm=adaline", lineCSV).RequireStatus(202)
	}
	if rowCount := strings.Count(requireExitCode(t, 0, s, "jobs", "").stdout, "\n"); rowCount != 1+jobCount {
		t.Errorf("got %d rows", rowCount)
	}
}
