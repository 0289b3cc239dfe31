package ingest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

func TestCaseSensitivityInference(t *testing.T) {
	repeat := func(labels ...string) []string { return slices.Repeat(labels, 6) }
	for name, c := range map[string]struct {
		cells    []string
		keepCase *bool
		expected string
	}{
		"a code":                   {repeat("bat", "bAt", "bet", "bEt", "bot"), nil, "bat,bAt,bet,bEt,bot"},
		"a code, with option: not": {repeat("bat", "bAt", "bet", "bEt"), new(false), "bat,bet"},
		"caps lock":                {repeat("Red", "RED", "Blue", "BLUE"), nil, "Red,Blue"},
		"initials":                 {repeat("New York", "New york", "san josé", "San José"), nil, "New York,san josé"},
		"one brand":                {repeat("PayPal", "Paypal", "Cash"), nil, "PayPal,Cash"},
		"brands among more":        {repeat("PayPal", "Paypal", "iDeal", "ideal", "Cash", "cash"), nil, "PayPal,iDeal,Cash"},
		"rare typos":               {append(repeat("iPad", "iPod"), "ipad", "ipod"), nil, "iPad,iPod"},
	} {
		t.Run(name, func(t *testing.T) {
			actual := mustRead(t, formatColumnCSV(c.cells...), table.Options{KeepCase: c.keepCase})
			levels := strings.Join(actual.Columns[0].Levels, ",")
			if levels != c.expected || !strings.Contains(strings.Join(actual.Warnings, ""), "keep_case") {
				t.Fatalf("got %s, with the warnings %q", levels, actual.Warnings)
			}
			reread, err := readAs(formatColumnCSV(c.cells...), table.Options{}, listFields(actual))
			if err != nil || !slices.Equal(reread.Columns[0].Codes, actual.Columns[0].Codes) {
				t.Errorf("at prediction: got %+v, %v", reread, err)
			}
		})
	}
}
