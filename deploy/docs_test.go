// Package deploy_test checks the files of this directory. The tests that need Prometheus and other
// binDirectory have the tag deploy, and `make test-deploy` runs them.
package deploy_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

// findCaptures returns the distinct matches of pattern's first group in text, sorted.
func findCaptures(pattern, text string) (matches []string) {
	for _, match := range regexp.MustCompile("(?m)"+pattern).FindAllStringSubmatch(text, -1) {
		matches = append(matches, match[1])
	}
	slices.Sort(matches)
	return slices.Compact(matches)
}

func TestEachAlertHasRunbookAndTest(t *testing.T) {
	listRules := servertest.ReadFile(t, "deploy/prometheus/alerts.yml")
	alerts := findCaptures(`- alert: (\w+)`, listRules)
	if len(alerts) == 0 {
		t.Fatal("found no alerts")
	}
	for kind, actual := range map[string][]string{
		"runbooks": findCaptures(`^### (Radialine\w+)`, servertest.ReadFile(t, "docs/monitoring.md")),
		"links":    findCaptures(`docs/monitoring.md#(\w+)`, listRules),
		"tests":    findCaptures(`alertname(?:="|: )(\w+)`, servertest.ReadFile(t, "deploy/prometheus/alerts_test.yml")),
	} {
		if !slices.EqualFunc(actual, alerts, strings.EqualFold) {
			t.Errorf("the alerts are %v, and there are %s for %v", alerts, kind, actual)
		}
	}
}
