package ingest_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest"
	"github.com/radialine/radialine/internal/table"
)

func open(body string, limits table.Limits) (*ingest.Source, error) {
	return ingest.Open(strings.NewReader(body), int64(len(body)), limits, nil)
}

// read reads a training table, and returns the error of the first Invalid column.
func read(body string, o table.Options) (*table.Table, error) {
	source, err := open(body, table.DefaultLimits())
	if err != nil {
		return nil, err
	}
	t, err := source.Read(context.Background(), o)
	if err != nil {
		return nil, err
	}
	for _, c := range t.Columns {
		if c.Err() != nil {
			return t, c.Err()
		}
	}
	return t, nil
}

func mustRead(t testing.TB, body string, o table.Options) *table.Table {
	t.Helper()
	actual, err := read(body, o)
	if err != nil {
		t.Fatal(err)
	}
	return actual
}

func readAs(body string, o table.Options, fields []table.Field) (*table.Table, error) {
	source, err := open(body, table.DefaultLimits())
	if err != nil {
		return nil, err
	}
	return source.ReadAs(context.Background(), o, fields)
}

func listFields(t *table.Table) (fields []table.Field) {
	for _, c := range t.Columns {
		fields = append(fields, c.Field)
	}
	return fields
}

// formatTable writes a table as `x=1 2 _; kind='a' 'b'`, where _ is a missing value.
func formatTable(t *table.Table) string {
	var columns []string
	for _, c := range t.Columns {
		cells := make([]string, t.Rows)
		for row := range cells {
			cells[row] = formatCell(c, row)
		}
		columns = append(columns, c.Name+"="+strings.Join(cells, " "))
	}
	return strings.Join(columns, "; ")
}

func formatCell(c *table.Column, row int) string {
	switch {
	case c.IsMissing(row):
		return "_"
	case c.Type == table.Number && math.Abs(c.Numbers[row]) < 1e15:
		return strconv.FormatFloat(c.Numbers[row], 'f', -1, 64)
	case c.Type == table.Number:
		return strconv.FormatFloat(c.Numbers[row], 'g', -1, 64)
	case c.Type == table.Boolean:
		return strconv.FormatBool(c.Numbers[row] == 1)
	case c.Type == table.Time:
		return c.FormatTime(c.Numbers[row])
	}
	return "'" + c.Levels[c.Codes[row]] + "'"
}

// An expectation is the expected table, in the format of formatTable, or else substrings of the expected
// error.
type expectation struct {
	table      string
	warning    string // a substring of an expected warning
	errorParts []string
}

func expectTable(formatted string) expectation { return expectation{table: formatted} }
func expectWarning(formatted, warning string) expectation {
	return expectation{table: formatted, warning: warning}
}
func expectError(substrings ...string) (expected expectation) {
	return expectation{errorParts: substrings}
}

func (expected expectation) check(t *testing.T, actual *table.Table, err error) {
	t.Helper()
	if expected.errorParts != nil {
		requireUserError(t, err, expected.errorParts...)
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	if formatTable(actual) != expected.table {
		t.Errorf("got  %s\nexpected %s", formatTable(actual), expected.table)
	}
	if !strings.Contains(strings.Join(actual.Warnings, "\n"), expected.warning) {
		t.Errorf("warnings %q lack %q", actual.Warnings, expected.warning)
	}
}

func requireUserError(t *testing.T, err error, substrings ...string) {
	t.Helper()
	if err == nil || fault.KindOf(err) == fault.Internal {
		t.Fatalf("got error %v, expected a user error with %q", err, substrings)
	}
	for _, word := range substrings {
		if !strings.Contains(fault.Message(err), word) {
			t.Errorf("message %q lacks %q", fault.Message(err), word)
		}
	}
}

type fileCase struct {
	name, body string
	options    table.Options
	expected   expectation
}

func checkFiles(t *testing.T, cases []fileCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			actual, err := read(c.body, c.options)
			c.expected.check(t, actual, err)
		})
	}
}

func compressGzip(text string) string {
	var compressed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return compressed.String()
}

type options = table.Options

func list(texts ...string) []string { return texts }

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
