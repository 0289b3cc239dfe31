package main

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

const trainIris = "model=iris&target=species"

// runCurlBlocks runs a page's shell blocks that call curl, against the binary in an empty directory.
// It returns their output and that directory.
func runCurlBlocks(t *testing.T, page string) (output, directory string) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	server := servertest.Command(t, "--addr=127.0.0.1:0")
	url := servertest.SpawnCommand(t, server).URL
	script := ""
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(servertest.ReadFile(t, page), -1) {
		if strings.Contains(block[1], "localhost:8080") && !strings.Contains(block[1], "./cmd/server") {
			script += strings.ReplaceAll(block[1], "localhost:8080", url)
		}
	}
	shell := exec.Command("sh", "-ec", script)
	shell.Dir = filepath.Join("..", "..")
	shell.Env = append(os.Environ(), "no_proxy=*")
	data, err := shell.Output()
	output = string(data)
	if err != nil || strings.Contains(output, `"detail"`) {
		t.Errorf("the commands of %s returned %v: %s", page, err, output)
	}
	return output, server.Dir
}

func TestTheREADMEQuickStartWorksInAnEmptyDirectory(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	output, directory := runCurlBlocks(t, "README.md")
	if !strings.Contains(output, `"state":"succeeded"`) || !strings.Contains(output, `"predictions":["setosa"]`) {
		t.Errorf("the commands returned %s", output)
	}
	if _, err := os.Stat(filepath.Join(directory, "radialine.db")); err != nil {
		t.Error(err)
	}
}

func TestSIGTERMDrainsAndARestartGivesTheSameResponses(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	storetest.RunOnEachEmptyDatabase(t, func(t *testing.T, database string) {
		iris := servertest.ReadFile(t, "examples/iris.csv")
		first := servertest.Spawn(t, database, nil)
		epochs := first.Train(trainIris, iris).Header.Get("Location") + "/epochs"
		getResponses := func(p *servertest.Process) string {
			return string(p.Post("/predict?model=iris", iris).RequireStatus(200).Body) + string(p.Get(epochs).RequireStatus(200).Body)
		}
		before := getResponses(first)
		first.Signal(syscall.SIGTERM)
		if code := first.Wait(); code != 0 {
			t.Errorf("the exit code is %d", code)
		}
		for line := range strings.Lines(first.Log()) {
			if !json.Valid([]byte(line)) {
				t.Errorf("a log line is not JSON: %s", line)
			}
		}
		if getResponses(servertest.Spawn(t, database, nil)) != before {
			t.Error("the predictions or the history changed")
		}
	})
}

func TestReadinessFailsFirstAndASecondSignalEndsTheProcess(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	p := servertest.Spawn(t, storetest.SQLite(t), nil, "--shutdown-delay=1h")
	p.Signal(syscall.SIGTERM)
	response := p.Get("/readyz")
	for response.Status == http.StatusOK {
		response = p.Get("/readyz")
	}
	if response.AssertProblem(503, "shutting down").Header.Get("Retry-After") == "" {
		t.Error("the 503 has no Retry-After")
	}
	p.Get("/models").RequireStatus(200)
	p.Signal(syscall.SIGTERM)
	if code := p.Wait(); code != -1 {
		t.Errorf("the exit code is %d", code)
	}
}

func TestTheHealthCommand(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	p := servertest.Spawn(t, storetest.SQLite(t), []string{"RADIALINE_API_KEYS=admin:k"})
	p.Get("/models").RequireStatus(401)
	check := func() ([]byte, error) {
		cmd := servertest.Command(t, "health")
		cmd.Env = append(cmd.Env, "RADIALINE_ADDR="+strings.TrimPrefix(p.URL, "http://127.0.0.1"))
		return cmd.CombinedOutput()
	}
	if output, err := check(); err != nil {
		t.Errorf("with the server up: %v: %s", err, output)
	}
	p.Signal(syscall.SIGSTOP)
	if _, err := check(); err == nil {
		t.Error("the check passed with the server frozen")
	}
}

func TestVersion(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	if output, err := servertest.Command(t, "--version").Output(); err != nil || !regexp.MustCompile(`^radialine \S+\n$`).Match(output) {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestInvalidFlagsFailStartupWithoutLeakingSecrets(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	for args, expected := range map[string]string{
		"--addr=0.0.0.0:0":                       "--allow-anonymous",
		"--addr=:0":                              "--allow-anonymous",
		"--addr=8080":                            "HOST:PORT",
		"--api-keys=hunter2":                     "scope:key",
		"--api-keys=root:hunter2":                "scope:key",
		"--api-keys=admin:":                      "scope:key",
		"--api-keys admin:a train:hunter2":       "unexpected argument",
		"--api-keys-file=" + os.DevNull:          "holds no keys",
		"--max-body=0":                           "--max-body",
		"--max-classes=many":                     "--max-classes",
		"--stall-timeout=0s":                     "--stall-timeout",
		"--role=both":                            "--role",
		"--database=postgres://me:hunter2@[/db":  "database",
		"--database=postgress://me:hunter2@x/db": "database",
	} {
		output, err := servertest.Command(t, strings.Fields("--addr=127.0.0.1:0 "+args)...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), expected) || strings.Contains(string(output), "hunter2") {
			t.Errorf("%s returned %v: %s; expected %q", args, err, output, expected)
		}
	}
}

func TestServeAndTrainRolesCooperate(t *testing.T) {
	storetest.SkipIfShort(t)
	t.Parallel()
	database := storetest.Postgres(t)
	apiServer := servertest.Start(t, database, "--role=serve")
	job := apiServer.Post("/train?wait=200ms&"+trainIris, servertest.ReadFile(t, "examples/iris.csv")).RequireStatus(202)
	if state := job.Text("state"); state != "queued" {
		t.Errorf("with no workers, the job is %s", state)
	}
	worker := servertest.Start(t, database, "--role=train")
	worker.Get("/readyz").RequireStatus(200)
	worker.Get("/metrics").RequireStatus(200)
	worker.Get("/models").AssertProblem(404, "--role=train")
	apiServer.Get(job.Header.Get("Location") + "?wait=1m").RequireStatus(200)
	apiServer.Post("/predict?model=iris", "[[5.1, 3.5, 1.4, 0.2]]").RequireStatus(200)
}
