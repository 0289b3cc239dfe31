//go:build deploy

package deploy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
	"github.com/radialine/radialine/internal/store/storetest"
)

// panelQuery is one query of a panel.
type panelQuery struct{ panel, expr, legend string }

// loadDashboardQueries returns the queries that Grafana sends with all models selected: those of the
// panels, and the series selector of each label_values variable.
func loadDashboardQueries(t *testing.T) (targets []panelQuery) {
	variables := strings.NewReplacer("$job", "radialine", "$model", ".*", "$__rate_interval", "5m")
	labelValues := regexp.MustCompile(`^label_values\((.+), (\w+)\)$`)
	for _, name := range []string{"serving", "training", "models"} {
		var dashboard struct {
			Templating struct {
				List []struct{ Name, Type, Query string }
			}
			Panels []struct {
				Title   string
				Targets []struct{ Expr, LegendFormat string }
			}
		}
		text := variables.Replace(servertest.ReadFile(t, "deploy/grafana/"+name+".json"))
		if err := json.Unmarshal([]byte(text), &dashboard); err != nil || len(dashboard.Panels) == 0 {
			t.Fatalf("%s has %d panels: %v", name, len(dashboard.Panels), err)
		}
		for _, variable := range dashboard.Templating.List {
			if variable.Type == "query" {
				targets = append(targets, panelQuery{name + ": $" + variable.Name, labelValues.ReplaceAllString(variable.Query, "$1"), "{{" + variable.Name + "}}"})
			}
		}
		for _, panel := range dashboard.Panels {
			for _, query := range panel.Targets {
				targets = append(targets, panelQuery{name + ": " + panel.Title, query.Expr, query.LegendFormat})
			}
		}
	}
	return targets
}

// isDisplayable reports whether s is a number from a real series, with every label that the legend uses.
func (q panelQuery) isDisplayable(s sample) bool {
	for _, label := range regexp.MustCompile(`{{(\w+)}}`).FindAllStringSubmatch(q.legend, -1) {
		if s.Metric[label[1]] == "" {
			return false
		}
	}
	return s.Metric["model"] != "(none)" && s.Value[1] != "NaN"
}

func TestIdleServerHasDataForEveryPanel(t *testing.T) {
	p := startPrometheus(t, startServer(t))
	p.waitForScrapes()
	panels := map[string][]panelQuery{}
	for _, q := range loadDashboardQueries(t) {
		panels[q.panel] = append(panels[q.panel], q)
	}
	for panel, targets := range panels {
		storetest.WaitUntil(t, panel+" has data", func() bool {
			return slices.ContainsFunc(targets, func(q panelQuery) bool { return len(p.query(q.expr)) > 0 })
		})
	}
}

// Each query is retried until it returns data, because a scrape timeout marks every series stale until the
// next scrape.
func TestEveryQueryReturnsDataUnderTraffic(t *testing.T) {
	s := startServer(t)
	p := startPrometheus(t, s)
	p.waitForScrapes()
	sendTraffic(t, s, p)

	t.Run("panels", func(t *testing.T) {
		targets := loadDashboardQueries(t)
		for _, q := range targets {
			storetest.WaitUntil(t, q.panel+" shows "+q.expr, func() bool { return slices.ContainsFunc(p.query(q.expr), q.isDisplayable) })
		}
		t.Log(len(targets), "queries")
	})
	// A rule with a misspelled metric parses, and never fires.
	t.Run("alerts", func(t *testing.T) {
		for _, rule := range p.listRules() {
			p.query(rule.Query)
			for _, selector := range regexp.MustCompile(`\b(up|radialine_\w+)\b({.*?"})?`).FindAllString(rule.Query, -1) {
				storetest.WaitUntil(t, rule.Name+" finds "+selector, func() bool { return len(p.query(selector)) > 0 })
			}
		}
	})
	t.Run("only the shifted model is about to alert", func(t *testing.T) {
		for _, alert := range []string{"RadialineInputDrift", "RadialineLiveScoreLow"} {
			var actual []sample
			storetest.WaitUntil(t, alert+" is pending", func() bool { actual = p.query(`ALERTS{alertname="` + alert + `"}`); return len(actual) > 0 })
			if len(actual) != 1 || actual[0].Metric["model"] != "shifted" {
				t.Errorf("%s: got %v", alert, actual)
			}
		}
	})
	exposition := string(s.Get("/metrics").RequireStatus(200).Body)
	t.Run("promtool", func(t *testing.T) { runCommand(t, exposition, "promtool", "check", "metrics") })
	t.Run("the manual lists each metric", func(t *testing.T) {
		listed := findCaptures("^\\| `(radialine_\\w+)`", servertest.ReadFile(t, "docs/monitoring.md"))
		if served := findCaptures(`^# TYPE (radialine_\w+)`, exposition); !slices.Equal(listed, served) {
			t.Errorf("the manual has %v, and the server %v", listed, served)
		}
	})
}

// sendTraffic produces data for every panel, and leaves a job running.
func sendTraffic(t *testing.T, s *servertest.Server, p *prometheus) {
	random := rand.New(rand.NewPCG(1, 2))
	generateTable := func(rows int, mean float64) string {
		var text strings.Builder
		text.WriteString("x,z,y\n")
		for range rows {
			x, z := mean+random.NormFloat64(), random.NormFloat64()
			fmt.Fprintf(&text, "%.4f,%.4f,%.4f\n", x, z, x+z+random.NormFloat64())
		}
		return text.String()
	}
	s.Train("model=steady&target=y&algorithm=adaline", generateTable(500, 0))
	s.Train("model=shifted&target=y&algorithm=adaline", generateTable(500, 0))
	s.Post("/train?model=endless&target=y&algorithm=adaline&params.tolerance=0&params.max_epochs=1000000", generateTable(50_000, 0)).RequireStatus(202)
	storetest.WaitUntil(t, "a job has a loss", func() bool { return len(p.query("radialine_job_loss")) > 0 })
	s.Post("/feedback?model=steady", generateTable(500, 0)).RequireStatus(200)
	s.Post("/feedback?model=shifted", strings.Replace(generateTable(500, 0), "x,z,y", "y,z,x", 1)).RequireStatus(200)
	// A rate needs a series to be scraped before and after it rises.
	for range 2 {
		s.Post("/predict?model=steady", generateTable(500, 0)).RequireStatus(200)
		s.Post("/predict?model=shifted", generateTable(500, 20)).RequireStatus(200)
		s.Post("/predict?model=absent", generateTable(500, 0)).RequireStatus(404)
		p.waitForScrapes()
	}
}
