package table_test

import (
	"testing"

	"github.com/radialine/radialine/internal/table"
)

func TestFindPrefersExactNames(t *testing.T) {
	names := []string{"age", "Age", "Größe", "café", "body  mass"}
	for name, expected := range map[string]int{"age": 0, "Age": 1, "AGE": -1, "GRÖSSE": 2, "cafe\u0301": 3, " Body mass": 4, "cafe": -1} {
		actual := table.FindName(names, name)
		if actual != expected {
			t.Errorf("Find(%q) = %d, expected %d", name, actual, expected)
		}
	}
}
