//go:build deploy

package deploy_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

// copyComposeDirectory returns the compose directory of a copy of deploy/, which has no secrets yet.
func copyComposeDirectory(t *testing.T) string {
	directory := t.TempDir()
	if err := os.CopyFS(directory, os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	if err := os.RemoveAll(filepath.Join(directory, "compose", ".env")); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(directory, "compose")
}

// runUpScript runs compose/up with a no-op docker command, and returns the content of .env.
func runUpScript(t *testing.T, directory string) string {
	binDirectory := t.TempDir()
	if err := os.WriteFile(filepath.Join(binDirectory, "docker"), []byte("#!/bin/sh\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	runCommand(t, "", "env", "PATH="+binDirectory+":"+os.Getenv("PATH"), filepath.Join(directory, "up"))
	secrets, err := os.ReadFile(filepath.Join(directory, ".env"))
	if err != nil {
		t.Fatal(err)
	}
	return string(secrets)
}

func TestComposeHasNoDefaultSecret(t *testing.T) {
	directory := copyComposeDirectory(t)
	output, err := exec.Command("docker-compose", "--project-directory", directory, "config").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "run deploy/compose/up") {
		t.Errorf("without secrets, got %v: %s", err, output)
	}
	first := runUpScript(t, directory)
	if first != runUpScript(t, directory) || first == runUpScript(t, copyComposeDirectory(t)) {
		t.Error("the secrets must last from one run to the next, and differ between clones")
	}
	if info, err := os.Stat(filepath.Join(directory, ".env")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf(".env is %v: %v", info, err)
	}
}

type composeService struct {
	Environment map[string]string
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes []struct{ Type, Source string }
}

func TestComposeConfig(t *testing.T) {
	directory := copyComposeDirectory(t)
	secrets := runUpScript(t, directory)
	var project struct{ Services map[string]composeService }
	if err := json.Unmarshal(runCommand(t, "", "docker-compose", "--project-directory", directory, "config", "--format=json"), &project); err != nil {
		t.Fatal(err)
	}
	for name, service := range project.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published on %q", name, port.HostIP)
			}
		}
		for _, volume := range service.Volumes {
			if _, err := os.Stat(volume.Source); volume.Type == "bind" && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	s := servertest.New(t, "--api-keys="+project.Services["server"].Environment["RADIALINE_API_KEYS"])
	s.Get("/metrics").RequireStatus(401)
	s.WithKey(findCaptures(`^MONITOR_KEY=(\w+)`, secrets)[0]).Get("/metrics").RequireStatus(200)
}
