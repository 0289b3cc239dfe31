package timeseries

import (
	"slices"
	"testing"
)

func TestTruncateCutsAllSeriesAtOneTimestamp(t *testing.T) {
	p := Panel{{Values: make([]float64, 50)}, {Values: make([]float64, 50), endOffset: 4}, {Values: make([]float64, 8)}}
	past := p.Truncate(Calendar{Step: 1}, 10)
	if actual := []int{len(past[0].Values), len(past[1].Values), len(past[2].Values)}; !slices.Equal(actual, []int{40, 44, 0}) {
		t.Errorf("got lengths %v, expected [40 44 0]", actual)
	}
}
