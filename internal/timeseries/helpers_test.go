package timeseries

import (
	"strings"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/ingest"
	"github.com/radialine/radialine/internal/table"
)

func openCSV(t *testing.T, csv string) *ingest.Source {
	t.Helper()
	source, err := ingest.Open(strings.NewReader(csv), int64(len(csv)), table.DefaultLimits(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// readCSV reads the target y.
func readCSV(t *testing.T, csv string, o Options) (*Dataset, error) {
	t.Helper()
	data, err := openCSV(t, csv).Read(t.Context(), table.Options{})
	if err != nil {
		t.Fatal(err)
	}
	o.Target, o.MaxGapFill = "y", 10
	return Read(t.Context(), data, o)
}

func requireDataset(t *testing.T, csv string, o Options) *Dataset {
	t.Helper()
	d, err := readCSV(t, csv, o)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// formatCSV returns a header and rowCount rows, without the empty ones.
func formatCSV(header string, rowCount int, formatRow func(i int) string) string {
	lines := []string{header}
	for i := range rowCount {
		if row := formatRow(i); row != "" {
			lines = append(lines, row)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// formatDay returns the date that is days after Monday, 1 January 2024.
func formatDay(days int) string {
	return time.Date(2024, 1, 1+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

// formatNextTime returns the first forecast time of a series.
func formatNextTime(d *Dataset, s Series) string {
	return DescribeTime(d.Schema.FormatTime(d.Calendar.AddSteps(s.Last, 1), s.Offset))
}

func assertWarning(t *testing.T, d *Dataset, phrase string) {
	t.Helper()
	if warnings := strings.Join(d.Warnings, "; "); !strings.Contains(warnings, phrase) {
		t.Errorf("warnings are %q, expected %q", warnings, phrase)
	}
}
