package feedback

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/store"
)

func TestSplitBatches(t *testing.T) {
	type request struct{ id, second, rowCount int64 }
	for name, c := range map[string]struct {
		requests []request
		expected string
	}{
		"large requests are separate batches":            {[]request{{1, 1, 40}, {2, 1, 50}}, "[40 50] 0"},
		"a request's writes are one batch":               {[]request{{1, 1, 40}, {2, 2, 50}, {1, 900, 40}}, "[80 50] 0"},
		"a burst is one batch":                           {[]request{{1, 1, 20}, {2, 2, 20}, {3, 3, 20}, {4, 4, 20}}, "[80] 0"},
		"an interval ends a batch":                       {[]request{{1, 1, 20}, {2, 2, 20}, {3, 61, 20}}, "[40] 20"},
		"too few rows are left as the remainder":         {[]request{{1, 1, 10}, {2, 500, 10}}, "[] 20"},
		"a small request is not merged with a large one": {[]request{{1, 1, 10}, {2, 2, 100}}, "[10 100] 0"},
	} {
		var records []store.LabeledRecord
		for _, r := range c.requests {
			records = append(records, slices.Repeat([]store.LabeledRecord{{Batch: r.id, LabeledAt: r.second * 1e6}}, int(r.rowCount))...)
		}
		batches, remainder := splitBatches(records, time.Minute)
		sizes := []int{}
		for _, b := range batches {
			sizes = append(sizes, len(b))
		}
		if actual := fmt.Sprint(sizes, len(remainder)); actual != c.expected {
			t.Errorf("%s: got %s, expected %s", name, actual, c.expected)
		}
	}
}
