package table_test

import (
	"math"
	"slices"
	"testing"

	"github.com/radialine/radialine/internal/table"
)

func TestFindSentinel(t *testing.T) {
	for _, c := range []struct {
		name           string
		first, extreme float64 // the other values are first, first+1, ..., first+49
		count          int
		isSentinel     bool
	}{
		{"distant and negative", -20, -200, 3, true},
		{"the only negative value", 20, -1, 10, true},
		{"all nines", 0, 9999, 3, true},
		{"the next integer", 0, -1, 10, false},
		{"zero inflation", 1000, 0, 30, false},
		{"a cap", 0, 500, 10, false},
		{"a single outlier", 0, -200, 1, false},
	} {
		values := append(slices.Repeat([]float64{c.extreme}, c.count), math.NaN())
		for i := range 50 {
			values = append(values, c.first+float64(i))
		}
		sentinel, count := table.FindSentinel(values)
		if (count > 0) != c.isSentinel || c.isSentinel && (sentinel != c.extreme || count != c.count) {
			t.Errorf("%s: got %g in %d rows", c.name, sentinel, count)
		}
	}
}
