package drift

import (
	"math"
	"slices"

	"github.com/radialine/radialine/internal/features"
)

const (
	// A histogram has about maxBins equal-frequency bins, or fewer so that each has minRowsPerBin.
	maxBins, minRowsPerBin = 10, 15
	// maxEdges exceeds the edges of any histogram: groupIntoBins makes at most 2 × maxBins + 1 bins.
	maxEdges = 32
	// float32Tolerance exceeds the relative error of rounding to float32.
	float32Tolerance = 1e-6
)

// Histogram is one column's training distribution. Its last bin counts the missing cells.
type Histogram struct {
	// Edges holds a number's ascending bin edges. For categories, Groups holds the bin of each instead.
	Edges  []float64 `json:"Edges,omitempty"`
	Groups []uint8   `json:"Groups,omitempty"`
	Counts []int     `json:"Counts"`
	// HeldOut holds an output's counts for out-of-sample rows. It is nil unless they differ significantly from Counts.
	HeldOut []int `json:"HeldOut,omitempty"`
}

func (h *Histogram) missingBin() int { return len(h.Counts) - 1 }

// countNumbers increments the bin of values[row × stride] for each row. A number's bin is the count of
// edges below it. The binary search is branchless, since half of its branches would be mispredicted.
func countNumbers[Count int | uint16](h *Histogram, counts []Count, values []float64, stride int, rows []int) {
	var edges [maxEdges]float64
	for i := copy(edges[:], h.Edges); i < maxEdges; i++ {
		edges[i] = math.Inf(1)
	}
	hasManyEdges := len(h.Edges) >= maxEdges/2
	for _, row := range rows {
		x := values[row*stride]
		bin := uint64(0)
		if hasManyEdges {
			bin = 16 * isAbove(x, edges[15])
		}
		bin += 8 * isAbove(x, edges[bin+7])
		bin += 4 * isAbove(x, edges[bin+3])
		bin += 2 * isAbove(x, edges[bin+1])
		bin += isAbove(x, edges[bin])
		if math.IsNaN(x) {
			counts[h.missingBin()]++
		} else {
			counts[min(bin, uint64(len(h.Edges)))]++
		}
	}
}

// isAbove returns 1 if x > edge, and otherwise 0. It reads a sign bit, because a comparison would create a
// false register dependency between consecutive rows.
func isAbove(x, edge float64) uint64 { return math.Float64bits(edge-x) >> 63 }

// newNumberHistogram returns empty bins at the quantiles of sample, which it overwrites. Edges are midpoints
// between values, so that rounding moves no value across one. The outermost bins start one range beyond
// the sample, and detect a change in a constant.
func newNumberHistogram(sample []float64) Histogram {
	sample = slices.DeleteFunc(sample, math.IsNaN)
	if len(sample) == 0 {
		return Histogram{Counts: make([]int, 2)}
	}
	slices.Sort(sample)
	values, counts := countRuns(sample)
	low, high := values[0], values[len(values)-1]
	margin := max(high-low, float32Tolerance*math.Abs(low), math.SmallestNonzeroFloat64)
	edges := []float64{max(low-margin, -math.MaxFloat64)}
	groups := groupIntoBins(counts)
	for i := 1; i < len(values); i++ {
		if groups[i] != groups[i-1] {
			edges = append(edges, values[i-1]/2+values[i]/2)
		}
	}
	edges = append(edges, min(high+margin, math.MaxFloat64))
	return Histogram{Edges: edges, Counts: make([]int, len(edges)+2)}
}

// countRuns returns the distinct values of a sorted list, which it overwrites, and their counts.
func countRuns(sorted []float64) (values []float64, counts []int) {
	values, counts = sorted[:0], make([]int, 0, len(sorted))
	for _, x := range sorted {
		if len(values) == 0 || x != values[len(values)-1] {
			values = append(values, x)
			counts = append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return values, counts
}

// newCategoryHistogram returns empty bins for categories with the given counts, followed by extraBins bins
// of one category each. Categories are grouped in index order, because grouping by frequency would
// concentrate the sampling error in a few bins.
func newCategoryHistogram(counts []int, extraBins int) Histogram {
	groups, bins := groupIntoBins(counts), 0
	if len(groups) > 0 {
		bins = int(groups[len(groups)-1]) + 1
	}
	for range extraBins {
		groups = append(groups, uint8(bins))
		bins++
	}
	return Histogram{Groups: groups, Counts: make([]int, bins+1)}
}

// groupIntoBins groups adjacent values with the given counts into bins of about equal frequency, and returns
// the bin of each. A value has its own bin if it fills one, or if there are no more values than bins.
func groupIntoBins(counts []int) []uint8 {
	rows := features.Sum(counts)
	bins := min(max(rows/minRowsPerBin, 2), maxBins)
	rowsPerBin := max((rows+bins-1)/bins, 1)
	groups := make([]uint8, len(counts))
	bin, binRows := uint8(0), 0
	for i, count := range counts {
		if i > 0 && (len(counts) <= bins || binRows >= rowsPerBin || count >= rowsPerBin) {
			bin, binRows = bin+1, 0
		}
		groups[i], binRows = bin, binRows+count
	}
	return groups
}
