package drift

import (
	"math"

	"github.com/radialine/radialine/internal/features"
)

// The standard normal quantiles at 0.95 and 0.999.
const z95, z999 = 1.645, 3.09

// computePSI returns the population stability index of two histograms, Σ (q − p) ln(q/p) over the bins'
// frequencies, minus its sampling noise.
//
// For samples of m and n rows from one distribution, the index is about (1/m + 1/n) χ², with one
// degree of degreesOfFreedom fewer than there are bins in use. Its quantile at the standard score z is subtracted.
func computePSI(baseline, recent []int, z float64) float64 {
	m, n := float64(features.Sum(baseline)), float64(features.Sum(recent))
	// Both frequencies get the same additive smoothing, so that its effect is independent of the sample sizes.
	smoothing := 0.5 / min(m, n)
	index, usedBins := 0.0, 0
	for bin := range baseline {
		if baseline[bin]+recent[bin] > 0 {
			p, q := float64(baseline[bin])/m+smoothing, float64(recent[bin])/n+smoothing
			index += (q - p) * math.Log(q/p)
			usedBins++
		}
	}
	if usedBins < 2 {
		return 0
	}
	return max(index-(1/m+1/n)*approximateChiSquaredQuantile(float64(usedBins-1), z), 0)
}

// approximateChiSquaredQuantile returns the quantile of χ² at the standard score z, by Wilson and Hilferty's approximation.
func approximateChiSquaredQuantile(degreesOfFreedom, z float64) float64 {
	variance := 2 / (9 * degreesOfFreedom)
	root := 1 - variance + z*math.Sqrt(variance)
	return degreesOfFreedom * root * root * root
}

// setHeldOutIfDifferent stores out-of-sample counts if they differ from the in-sample ones, as for a network
// that interpolates. Otherwise their smaller sample would only reduce the sensitivity.
func (h *Histogram) setHeldOutIfDifferent(counts []int) {
	if computePSI(h.Counts, counts, z95) > 0 {
		h.HeldOut = counts
	}
}

// computeDistance returns the PSI of recent counts against the closer of Counts and HeldOut.
func (h *Histogram) computeDistance(recent []int) float64 {
	distance := computePSI(h.Counts, recent, z999)
	if h.HeldOut != nil {
		return min(distance, computePSI(h.HeldOut, recent, z999))
	}
	return distance
}
