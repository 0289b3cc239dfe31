package drift

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

// ComputeShift returns Σᵢ max(0, pᵢ − growth·qᵢ) / Σᵢ pᵢ: the fraction of an earlier table's rows, with bin
// frequencies p, that have no counterpart in a later table with frequencies q and growth times as many
// rows. For growth 1 it is the total variation distance. Unlike PSI, it never exceeds the fraction of
// rows that were replaced, so a sliding window over ordered data has a small shift.
func ComputeShift(p, q []float64, growth float64) float64 {
	shift := 0.0
	for i := range p {
		shift += max(0, p[i]-growth*q[i])
	}
	return shift / floats.Sum(p)
}

// EstimateShiftNoise bounds the shift between samples of m and n rows from one distribution. Its
// expectation is at most √(binCount·(1/m + 1/n) / 2π), and this is about twice that.
func EstimateShiftNoise(binCount, m, n int) float64 {
	return 0.8 * math.Sqrt(float64(binCount)*(1/float64(m)+1/float64(n)))
}

// MeasureShift returns the shift, less its noise, from the values that feature i had in training to those
// in column, which has the feature's type. Missing cells are no counterpart of a value. Categories count
// only as known or unknown, since their frequencies do not change what they mean.
func (b *Baseline) MeasureShift(i int, feature *features.Feature, column *table.Column, growth float64) float64 {
	h := &b.Inputs[i]
	rowCount := max(len(column.Numbers), len(column.Codes))
	var trained, current []int
	switch {
	case h.Groups != nil:
		unseen := feature.Categories.Count() - 1
		trained, current = []int{features.Sum(h.Counts) - h.Counts[h.missingBin()] - h.Counts[h.Groups[unseen]]}, []int{0}
		for _, level := range countLevels(feature.Categories, column, features.Rows{Count: rowCount}) {
			if level.category != unseen {
				current[0] += level.rows
			}
		}
	case column.Type != table.Text:
		rows := make([]int, rowCount)
		for row := range rows {
			rows[row] = row
		}
		trained, current = h.Counts[:h.missingBin()], make([]int, len(h.Counts))
		countNumbers(h, current, column.Numbers, 1, rows)
		if hasSimilarMoments(feature.Range, column.Numbers) {
			trained, current = []int{features.Sum(trained)}, []int{rowCount - current[h.missingBin()]}
		}
	}
	trainedCount, valueCount := features.Sum(h.Counts), features.Sum(trained)
	if valueCount == 0 {
		return 0
	}
	shift := ComputeShift(toFrequencies(trained, trainedCount), toFrequencies(current, rowCount), growth)
	return shift - EstimateShiftNoise(len(trained), valueCount, max(1, rowCount*valueCount/trainedCount))
}

// hasSimilarMoments reports whether values have about the training mean and range. Only their missing cells
// are then compared, because a slight drift can carry a frequent value, such as 0, across a bin's edge.
func hasSimilarMoments(trained features.Range, values []float64) bool {
	const maxStdDevs, maxRangeRatio = 0.3, 3 // larger values would let a change of units pass
	values = slices.DeleteFunc(slices.Clone(values), math.IsNaN)
	if len(values) < 2 {
		return false
	}
	mean, stdDev := stat.MeanStdDev(values, nil)
	rangeRatio := (slices.Max(values) - slices.Min(values)) / (trained.Max - trained.Min)
	return math.Abs(mean-trained.Mean) <= maxStdDevs*stdDev && max(rangeRatio, 1/rangeRatio) <= maxRangeRatio
}

func toFrequencies(counts []int, total int) []float64 {
	frequencies := make([]float64, len(counts))
	for i, count := range counts {
		frequencies[i] = float64(count) / float64(total)
	}
	return frequencies
}
