package api_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

type (
	object = servertest.Object
	form   = servertest.Form
)

// fastIrisOptions trains the iris table in a few milliseconds.
const fastIrisOptions = "target=species&algorithm=adaline&params.rule=least_squares"

// endlessOptions trains until the job is canceled.
const endlessOptions = "target=y&algorithm=adaline&params.tolerance=0&params.max_epochs=1000000&params.learning_rate=0.001"

func readIris(t testing.TB) string { return servertest.ReadFile(t, "examples/iris.csv") }

func newSetosaRow() object {
	return object{"sepal_length": 5.1, "sepal_width": 3.5, "petal_length": 1.4, "petal_width": 0.2}
}

func newPredictRequest(model string, instances ...any) object {
	return object{"model": model, "instances": instances}
}

// buildCSV returns a header and n rows.
func buildCSV(header string, n int, row func(i int) string) string {
	lines := []string{header}
	for i := range n {
		lines = append(lines, row(i))
	}
	return strings.Join(lines, "\n") + "\n"
}

// buildPlaneCSV returns n rows of y = 2a − 3b + 1.
func buildPlaneCSV(n int) string {
	return buildCSV("a,b,y", n, func(i int) string {
		a, b := float64(i*7%13)+0.5, float64(i*5%11)/4
		return fmt.Sprint(a, ",", b, ",", 2*a-3*b+1)
	})
}

// parseCSV splits a plain CSV into its header and rows, with numbers as numbers.
func parseCSV(csv string) (header []string, rows [][]any) {
	lines := strings.Split(strings.TrimSpace(csv), "\n")
	for _, line := range lines[1:] {
		var row []any
		for cell := range strings.SplitSeq(line, ",") {
			if number, err := strconv.ParseFloat(cell, 64); err == nil {
				row = append(row, number)
			} else {
				row = append(row, cell)
			}
		}
		rows = append(rows, row)
	}
	return strings.Split(lines[0], ","), rows
}

func compressGzip(data []byte) []byte {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, _ = w.Write(data) // Writes to memory cannot fail.
	_ = w.Close()
	return compressed.Bytes()
}

func assertEqual[T comparable](t testing.TB, label string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s: got %.500v, expected %.500v", label, fmt.Sprint(actual), fmt.Sprint(expected))
	}
}

func assertContains(t testing.TB, label, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%s lacks %q: %.500s", label, phrase, text)
		}
	}
}
