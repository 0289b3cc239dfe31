package feedback_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

type object = servertest.Object

// leastSquares trains a regression in a few milliseconds.
const leastSquares = "model=m&target=y&algorithm=adaline&params.rule=least_squares"

// row is a generated observation. Its label is y for a regression, and whether y is positive for a classification.
type row struct {
	id      string
	a, b, y float64
	color   string
}

// concept returns the expected value of y.
type concept func(r row) float64

func initialConcept(r row) float64 { return 2*r.a - r.b + 0.5*float64(len(r.color)-4) }

// generator returns rows with consecutive ids.
type generator struct {
	random *rand.Rand
	count  int
}

func newGenerator(seed uint64) *generator { return &generator{random: rand.New(rand.NewPCG(seed, 1))} }

func (g *generator) generateRows(count int, f concept) []row {
	rows := make([]row, count)
	for i := range rows {
		g.count++
		r := row{id: fmt.Sprint("order-", g.count), a: g.random.NormFloat64(), b: g.random.NormFloat64(), color: []string{"red", "blue", "green"}[g.random.IntN(3)]}
		r.y = f(r) + 0.5*g.random.NormFloat64()
		rows[i] = r
	}
	return rows
}

// formatCSV writes the listed columns, among id, a, b, color, y and class.
func formatCSV(header string, rows []row) string {
	lines := []string{header}
	for _, r := range rows {
		values := map[string]any{"id": r.id, "a": r.a, "b": r.b, "color": r.color, "y": r.y, "class": map[bool]string{true: "high", false: "low"}[r.y > 0]}
		var cells []string
		for column := range strings.SplitSeq(header, ",") {
			cells = append(cells, fmt.Sprint(values[column]))
		}
		lines = append(lines, strings.Join(cells, ","))
	}
	return strings.Join(lines, "\n") + "\n"
}

func patchSettings(s *servertest.Server, patch object) *servertest.Response {
	return s.Do(http.MethodPatch, "/models/m/settings", patch)
}

// trainLoggedModel trains the regression m and turns on its log.
func trainLoggedModel(s *servertest.Server) *generator {
	g := newGenerator(1)
	s.Train(leastSquares, formatCSV("a,b,color,y", g.generateRows(400, initialConcept)))
	patchSettings(s, object{"log": object{}}).RequireStatus(http.StatusOK)
	return g
}

func predictRows(s *servertest.Server, rows []row) *servertest.Response {
	return s.Post("/predict?model=m", formatCSV("id,a,b,color", rows)).RequireStatus(http.StatusOK)
}

func sendLabels(s *servertest.Server, header string, rows []row) *servertest.Response {
	return s.Post("/feedback?model=m", formatCSV(header, rows)).RequireStatus(http.StatusOK)
}

func getPerformance(s *servertest.Server) *servertest.Response {
	return s.Get("/models/m/performance").RequireStatus(http.StatusOK)
}

// formatCounts returns a receipt's matched, unmatched, scored and skipped counts.
func formatCounts(receipt *servertest.Response) string {
	return fmt.Sprint(receipt.Number("matched"), receipt.Number("unmatched"), receipt.Number("scored"), receipt.Number("skipped"))
}

// readMetric returns the value of a series, or NaN if it is absent.
func readMetric(s *servertest.Server, series string) float64 {
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(series) + ` (\S+)$`).FindSubmatch(s.Get("/metrics").Body)
	if match == nil {
		return math.NaN()
	}
	value, _ := strconv.ParseFloat(string(match[1]), 64)
	return value
}

func assertEqual[T comparable](t *testing.T, label string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s: got %v, expected %v", label, actual, expected)
	}
}

// assertSameMetrics compares the metrics at path with those of /evaluate, up to the order of summation.
func assertSameMetrics(t *testing.T, performance *servertest.Response, path string, evaluation *servertest.Response) {
	t.Helper()
	roundNumbers := func(text string) string {
		return regexp.MustCompile(`-?\b\d+(\.\d+)?(e-?\d+)?`).ReplaceAllStringFunc(text, func(number string) string {
			value, _ := strconv.ParseFloat(number, 64)
			return fmt.Sprint(int64(math.Round(value * 1e8)))
		})
	}
	assertEqual(t, path, roundNumbers(performance.JSON(path)), roundNumbers(evaluation.RequireStatus(http.StatusOK).JSON("metrics")))
}
