package table_test

import (
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

func TestLabelIndexFindsEquivalentSpellings(t *testing.T) {
	for labels, lookups := range map[string]map[string]int{
		"0 1 2 3+":     {"1.0": 1, "3+": 3, "3": -1, "true": -1, "$1": -1},
		"007 A12 2.50": {"7": 0, "a12": 1, "2.5": 2},
		"3.1 3.10":     {"3.1": 0, "3.10": 1, "3.100": -1},
		"t f":          {"true": 0, "No": 1, "1": 0, "0.0": 1, "maybe": -1},
		"0 1":          {"false": 0, "yes": 1},
		"t f n":        {"n": 2, "true": -1},
		"paid inc. 1":  {"Paid.": 0, "inc.": 1, "paid..": -1},
		"t y":          {"true": -1},
	} {
		index := table.NewLabelIndex(table.Field{}, strings.Fields(labels))
		for text, expected := range lookups {
			if actual := index.Find(text); actual != expected {
				t.Errorf("labels %s: Find(%q) = %d, expected %d", labels, text, actual, expected)
			}
		}
	}
}
