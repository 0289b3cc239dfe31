package cli_test

import (
	"encoding/csv"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// shell runs the scripts of a docs page against a new server, in a directory that links to examples/.
type shell struct {
	t         *testing.T
	server    *servertest.Server
	directory string
	// scripts holds the scripts that have run, in order.
	scripts []string
}

func newShell(t *testing.T) *shell {
	t.Helper()
	sh := &shell{t: t, server: servertest.New(t), directory: t.TempDir()}
	examples, err := filepath.Abs("../../../examples")
	if err == nil {
		err = os.Symlink(examples, filepath.Join(sh.directory, "examples"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return sh
}

// runScript requires that script succeeds, and returns its standard output.
func (sh *shell) runScript(script string) string {
	sh.t.Helper()
	sh.scripts = append(sh.scripts, script)
	cmd := newCommand(sh.t, sh.server.URL, "")
	cmd.Dir = sh.directory
	cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(cmd.Path)+string(os.PathListSeparator)+os.Getenv("PATH"))
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-ec", strings.ReplaceAll(script, "localhost:8080", sh.server.URL)}
	r := runCommand(sh.t, cmd, "")
	if r.exitCode != 0 {
		sh.t.Fatalf("%s returned %+v", script, r)
	}
	return r.stdout
}

func extractScripts(markdown string) (scripts []string) {
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(markdown, -1) {
		scripts = append(scripts, block[1])
	}
	return scripts
}

// runWalkthrough runs the scripts under a heading of docs/walkthroughs.md, and returns the output of each.
func runWalkthrough(t *testing.T, heading string, expectedScriptCount int) (sh *shell, outputs []string) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	t.Helper()
	storetest.SkipIfShort(t)
	_, section, _ := strings.Cut(servertest.ReadFile(t, "docs/walkthroughs.md"), "\n## "+heading)
	section, _, _ = strings.Cut(section, "\n## ")
	sh = newShell(t)
	for _, script := range extractScripts(section) {
		outputs = append(outputs, sh.runScript(script))
	}
	if len(outputs) != expectedScriptCount {
		t.Fatalf("found %d scripts under %q, expected %d", len(outputs), heading, expectedScriptCount)
	}
	return sh, outputs
}

// findNumbers returns the first two numbers of the last CSV line that starts with key, such as a metric's
// score and baseline. An empty cell is NaN.
func findNumbers(t *testing.T, output, key string) (first, second float64) {
	t.Helper()
	matches := regexp.MustCompile("(?m)^"+key+",([^,\n]*),([^,\n]*)").FindAllStringSubmatch(output, -1)
	if matches == nil {
		t.Fatalf("no line starts with %q in %s", key, output)
	}
	last := matches[len(matches)-1]
	return parseNumber(last[1]), parseNumber(last[2])
}

func parseNumber(cell string) float64 {
	number, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

// readRecords returns the rows of a CSV file that a script wrote, keyed by column name.
func (sh *shell) readRecords(name string) (records []map[string]string) {
	sh.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(sh.runScript("cat " + name))).ReadAll()
	if err != nil || len(rows) == 0 {
		sh.t.Fatalf("%s has %d rows: %v", name, len(rows), err)
	}
	for _, row := range rows[1:] {
		record := map[string]string{}
		for i, column := range rows[0] {
			record[column] = row[i]
		}
		records = append(records, record)
	}
	return records
}

func assertBetween(t *testing.T, name string, actual, low, high float64) {
	t.Helper()
	if !(low <= actual && actual <= high) {
		t.Errorf("%s is %v, expected %v to %v", name, actual, low, high)
	}
}

func TestDocumentedCommandsRun(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every documented command")
	}
	t.Parallel()
	sh := newShell(t)
	scripts := extractScripts(servertest.ReadFile(t, "docs/command-line.md"))
	nightly := scripts[len(scripts)-1]
	sh.runScript(nightly + strings.Join(scripts, "")) // The nightly script runs twice, and must add one version.
	if records := sh.readRecords("predictions.csv"); len(records) != 150 || records[0]["prediction"] != "setosa" {
		t.Errorf("predictions.csv holds %v", records)
	}
	if versions := sh.server.Get("/models/iris").JSON("versions"); versions != "[1,2]" {
		t.Errorf("the versions are %s", versions)
	}
	sh.server.Get("/models/iris-copy").RequireStatus(200)
}

func TestChurnWalkthrough(t *testing.T) {
	t.Parallel()
	sh, outputs := runWalkthrough(t, "Churn", 3)
	accuracy, _ := findNumbers(t, outputs[0], "accuracy")
	recall, _ := findNumbers(t, outputs[0], "recall")
	precision, _ := findNumbers(t, outputs[0], "precision")
	thresholdRecall, _ := findNumbers(t, outputs[1], "recall")
	thresholdPrecision, _ := findNumbers(t, outputs[1], "precision")
	assertBetween(t, "accuracy", accuracy, 0.8, 1)
	assertBetween(t, "recall", recall, 0, 0.6)
	assertBetween(t, "recall at the threshold", thresholdRecall, 0.7, 1)
	assertBetween(t, "precision at the threshold", thresholdPrecision, 0, precision)

	records := sh.readRecords("at-risk.csv")
	if len(records) != 200 || records[0]["customer_id"] != "C1001" {
		t.Fatalf("at-risk.csv holds %v", records)
	}
	for _, record := range records {
		if isAtRisk := parseNumber(record["probability_yes"]) >= 0.15; isAtRisk != (record["prediction"] == "yes") {
			t.Fatalf("the stored threshold was not applied to %v", record)
		}
		isOrdered := math.Abs(parseNumber(record["contribution_1"])) >= math.Abs(parseNumber(record["contribution_2"]))
		if !isOrdered || record["feature_1"] == record["feature_2"] {
			t.Fatalf("got %v, expected two features, with the larger contribution first", record)
		}
	}
}

func TestPricesWalkthrough(t *testing.T) {
	t.Parallel()
	sh, outputs := runWalkthrough(t, "Prices", 3)
	mae, baselineMAE := findNumbers(t, outputs[0], "mae")
	assertBetween(t, "mae", mae, 15_000, 25_000)
	assertBetween(t, "the baseline's mae", baselineMAE, 100_000, math.Inf(1))

	coveredCount := 0.0
	for _, record := range sh.readRecords("estimates.csv") {
		if price := parseNumber(record["price"]); parseNumber(record["lower"]) <= price && price <= parseNumber(record["upper"]) {
			coveredCount++
		}
	}
	assertBetween(t, "coverage", coveredCount/200, 0.85, 0.95)

	performance := sh.server.Get("/models/houses/performance")
	if !strings.Contains(outputs[2], `"validation":`) || performance.Number("versions.0.metrics.rows") != 200 {
		t.Errorf("the script printed %s, and the performance is %s", outputs[2], performance.Body)
	}
	assertBetween(t, "live r2", performance.Number("versions.0.metrics.r2"), 0.9, 1)
}

func TestDemandWalkthrough(t *testing.T) {
	t.Parallel()
	sh, outputs := runWalkthrough(t, "Demand", 4)
	promotionUnits, _ := findNumbers(t, outputs[0], "2026-01-07")
	regularUnits, _ := findNumbers(t, outputs[0], "2025-12-31")
	assertBetween(t, "the promotion's factor", promotionUnits/regularUnits, 1.35, 1.65)
	mae, baselineMAE := findNumbers(t, outputs[1], "mae")
	assertBetween(t, "live mae", mae, 0, baselineMAE/2)
	sh.runScript(sh.scripts[2]) // A repeat of the nightly job must add no version.
	if !strings.HasSuffix(outputs[3], "exit code 3\n") {
		t.Errorf("the truncated table returned %s", outputs[3])
	}
	if model := sh.server.Get("/models/demand"); model.JSON("versions") != "[1,2,3]" || model.Number("aliases.live") != 2 {
		t.Errorf("the versions are %s, and the aliases %s", model.JSON("versions"), model.JSON("aliases"))
	}
}
