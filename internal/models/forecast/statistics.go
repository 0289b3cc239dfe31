package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/timeseries"
)

func computeMedian(values []float64) float64 { return sortAndGetMedian(slices.Clone(values)) }

// sortAndGetMedian sorts values in place. It returns NaN if there are none.
func sortAndGetMedian(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// computeLagDifferences returns values[i+lag] − values[i] for each i.
func computeLagDifferences(values []float64, lag int) []float64 {
	return floats.SubTo(make([]float64, len(values)-lag), values[lag:], values[:len(values)-lag])
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func areAllFinite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !isFinite(v) })
}

func clamp(v, low, high float64) float64 { return min(max(v, low), high) }

func takeLast[T any](items []T, n int) []T { return items[max(0, len(items)-n):] }

func mean(values []float64) float64 { return stat.Mean(values, nil) }

// fitLine returns the intercept at index 0 and the slope of the least-squares line through values.
func fitLine(values []float64) (intercept, slope float64) {
	n := float64(len(values))
	average, middle := mean(values), (n-1)/2
	if n < 2 {
		return average, 0
	}
	for i, v := range values {
		slope += (float64(i) - middle) * (v - average)
	}
	slope /= n * (n*n - 1) / 12
	return average - slope*middle, slope
}

func computeRMS(values []float64) float64 {
	return floats.Norm(values, 2) / math.Sqrt(float64(len(values)))
}

func computeMeanMagnitude(values []float64) float64 {
	sum, count := 0.0, 0.0
	for _, value := range values {
		if timeseries.IsObserved(value) {
			sum += math.Abs(value)
			count++
		}
	}
	return sum / count
}

// computeMagnitudeQuantile returns the quantile of the absolute values at a fraction below 1.
func computeMagnitudeQuantile(values []float64, fraction float64) float64 {
	sizes := make([]float64, len(values))
	for i, value := range values {
		sizes[i] = math.Abs(value)
	}
	slices.Sort(sizes)
	return sizes[int(fraction*float64(len(sizes)))]
}
