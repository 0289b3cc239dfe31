//go:build deploy

package deploy_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

const adminKey, monitorKey = "admin-key", "monitor-key"

func TestAlertRules(t *testing.T) {
	runCommand(t, "", "promtool", "check", "rules", "prometheus/alerts.yml")
	runCommand(t, "", "promtool", "test", "rules", "prometheus/alerts_test.yml")
}

// runCommand requires a command to succeed on the given input, and returns its output.
func runCommand(t *testing.T, input, name string, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd.Args, err, output, &stderr)
	}
	return output
}

// startServer returns an admin's client of a server that has keys, as a deployed one does.
func startServer(t *testing.T) *servertest.Server {
	return servertest.New(t, "--api-keys=admin:"+adminKey+",monitor:"+monitorKey).WithKey(adminKey)
}

// prometheus is a running Prometheus.
type prometheus struct {
	t   *testing.T
	url string
}

// startPrometheus runs Compose's configuration, with local paths and 1 s intervals,
// until the test ends.
func startPrometheus(t *testing.T, s *servertest.Server) *prometheus {
	directory, address := t.TempDir(), findFreeAddress(t)
	config := strings.NewReplacer(
		"15s", "1s", "/etc/prometheus/rules/", "", "/run/secrets/", "", "server:8080", strings.TrimPrefix(s.URL, "http://"),
	).Replace(servertest.ReadFile(t, "deploy/compose/prometheus.yml"))
	files := map[string]string{"prometheus.yml": config, "monitor_key": monitorKey, "alerts.yml": servertest.ReadFile(t, "deploy/prometheus/alerts.yml")}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address="+address)
	cmd.Dir, cmd.Stderr = directory, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test's context has killed it.
		if t.Failed() {
			t.Logf("Prometheus's log:\n%s", &log)
		}
	})
	p := &prometheus{t, "http://" + address}
	storetest.WaitUntil(t, "Prometheus is ready", func() bool { return p.get("/api/v1/rules", nil) == nil })
	return p
}

func findFreeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// get decodes the data field of a Prometheus API response.
func (p *prometheus) get(path string, data any) error {
	response, err := http.Get(p.url + path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	envelope := struct {
		Data  any
		Error string
	}{Data: data}
	err = json.NewDecoder(response.Body).Decode(&envelope)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", response.Status, envelope.Error)
	}
	return err
}

type sample struct {
	Metric map[string]string
	// Value is the timestamp, and the value as a string.
	Value [2]any
}

// query fails the test unless Prometheus can evaluate expr.
func (p *prometheus) query(expr string) []sample {
	p.t.Helper()
	var data struct{ Result []sample }
	if err := p.get("/api/v1/query?query="+url.QueryEscape(expr), &data); err != nil {
		p.t.Errorf("%s: %v", expr, err)
	}
	return data.Result
}

type rule struct{ Name, Query string }

// listRules returns the alert rules that Prometheus has loaded.
func (p *prometheus) listRules() (rules []rule) {
	var data struct{ Groups []struct{ Rules []rule } }
	if err := p.get("/api/v1/rules", &data); err != nil || len(data.Groups) == 0 {
		p.t.Errorf("there are %d groups of rules: %v", len(data.Groups), err)
	}
	for _, group := range data.Groups {
		rules = append(rules, group.Rules...)
	}
	return rules
}

// waitForScrapes waits for two scrapes that begin after the call.
func (p *prometheus) waitForScrapes() {
	for range 2 {
		since := fmt.Sprintf("timestamp(radialine_build_info) > %d / 1000", time.Now().UnixMilli())
		storetest.WaitUntil(p.t, "the server is scraped", func() bool { return len(p.query(since)) > 0 })
	}
}
