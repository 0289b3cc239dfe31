package adaptive

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/parallel"
)

// feature is the domain of one-dimensional functions that are stored as tables. A numeric input has
// a table entry for each knot. A one-hot code has one for each of its inputs, and a last one for
// rows in which no input is 1, such as those with an unseen category.
type feature struct {
	// Input is the index of the feature's first input.
	Input int `json:"input"`
	// Levels is the number of inputs of a one-hot code, and 0 for a numeric input.
	Levels int `json:"levels,omitempty"`
	// Knots holds the strictly increasing knots of a numeric input.
	Knots []float64 `json:"knots,omitempty"`
	// Slopes is nil, or holds the slope of each output beyond the outer knots.
	Slopes []float64 `json:"slopes,omitempty"`
}

func (f *feature) countEntries() int {
	if f.Levels > 0 {
		return f.Levels + 1
	}
	return len(f.Knots)
}

// locate returns the position of a row in the feature's tables: the index of an entry plus the
// fraction of the way to the next.
func (f *feature) locate(row []float64) float32 {
	if f.Levels == 0 {
		index, fraction := locateBetweenKnots(f.Knots, row[f.Input])
		return float32(index) + fraction
	}
	for level, value := range row[f.Input:][:f.Levels] {
		if value == 1 {
			return float32(level)
		}
	}
	return float32(f.Levels)
}

// computeExcess returns the signed distance by which x lies beyond the outer knots, limited to their
// span so that one mistyped value has a bounded effect.
func (f *feature) computeExcess(x float64) float64 {
	low, high := f.Knots[0], f.Knots[len(f.Knots)-1]
	switch {
	case x > high:
		return min(x-high, high-low)
	case x < low:
		return max(x-low, low-high)
	}
	return 0
}

// locateBetweenKnots returns index and fraction such that x, clamped to the outer knots, equals
// knots[index] + fraction·(knots[index+1] − knots[index]). There must be at least 2 knots.
func locateBetweenKnots(knots []float64, x float64) (index int, fraction float32) {
	for count := len(knots) - 1; count > 1; count -= count >> 1 {
		// Arithmetic in place of a branch, which would be mispredicted half of the time.
		var isAbove int
		if knots[index+count>>1] <= x {
			isAbove = 1
		}
		index += isAbove * (count >> 1)
	}
	exact := (x - knots[index]) / (knots[index+1] - knots[index])
	switch {
	case exact > 1:
		return index, 1
	case exact > 0:
		return index, float32(exact)
	}
	return index, 0
}

// findFeatures groups the inputs of x into features. sources gives the table column of each input,
// and may be nil. Knots come from the first sampleSize rows and the extremes of all. A constant input
// belongs to no feature.
func findFeatures(ctx context.Context, x blas64.General, rows, sources []int, maxKnots, sampleSize int) ([]feature, error) {
	sample := rows[:min(len(rows), sampleSize)]
	var features []feature
	for input := 0; input < x.Cols; {
		levels := countOneHotInputs(x, sample, sources, input)
		features = append(features, feature{Input: input, Levels: levels})
		input += max(levels, 1)
	}
	lows, highs := computeRanges(x, rows)
	err := parallel.For(ctx, len(features), func(i int) {
		f := &features[i]
		if f.Levels > 0 {
			return
		}
		values := append(make([]float64, 0, len(sample)+2), lows[f.Input], highs[f.Input])
		for _, row := range sample {
			values = append(values, x.Data[row*x.Stride+f.Input])
		}
		f.Knots = chooseKnots(values, maxKnots)
	})
	return slices.DeleteFunc(features, func(f feature) bool { return f.countEntries() < 2 }), err
}

func computeRanges(x blas64.General, rows []int) (lows, highs []float64) {
	lows, highs = slices.Clone(kernel.Row(x, rows[0])), slices.Clone(kernel.Row(x, rows[0]))
	for _, row := range rows {
		for j, value := range kernel.Row(x, row) {
			if value < lows[j] {
				lows[j] = value
			} else if value > highs[j] {
				highs[j] = value
			}
		}
	}
	return lows, highs
}

// countOneHotInputs returns the width of the one-hot code that starts at input, or 0 if there is
// none: the inputs of one column, non-negative and with a sum of 1 in every row.
func countOneHotInputs(x blas64.General, rows, sources []int, input int) int {
	if sources == nil || input > 0 && sources[input-1] == sources[input] {
		return 0
	}
	width := 1
	for input+width < x.Cols && sources[input+width] == sources[input] {
		width++
	}
	if width == 1 {
		return 0
	}
	const tolerance = 1e-9
	for _, row := range rows {
		sum := 0.0
		for _, value := range x.Data[row*x.Stride+input:][:width] {
			if value < 0 {
				return 0
			}
			sum += value
		}
		if sum < 1-tolerance || sum > 1+tolerance {
			return 0
		}
	}
	return width
}

// chooseKnots sorts values, and returns up to maxKnots of them, including the extremes. Knots are
// evenly spaced in the mean of two ranks, among all values and among distinct values, so that a
// frequent value such as 0 does not take the resolution from the rest.
func chooseKnots(values []float64, maxKnots int) []float64 {
	slices.Sort(values)
	distinct := slices.Compact(slices.Clone(values))
	if len(distinct) <= maxKnots {
		return slices.Clone(distinct)
	}
	knots := make([]float64, 0, maxKnots)
	rank, next := 0, 0.0
	for i, value := range distinct[:len(distinct)-1] {
		for values[rank] < value {
			rank++
		}
		position := (float64(rank)/float64(len(values)) + float64(i)/float64(len(distinct))) / 2
		if position >= next {
			knots = append(knots, value)
			next = position + 1/float64(maxKnots-1)
		}
	}
	return append(knots, distinct[len(distinct)-1])
}

// interpolate returns the value of a table at a position. Tables end with one entry of padding, so
// that the position of the last entry needs no special case.
func interpolate[T float32 | float64](table []T, position float32) T {
	index := int(position)
	return table[index] + T(position-float32(index))*(table[index+1]-table[index])
}
