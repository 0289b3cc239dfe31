package forecast

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

// maxBins limits the resolution of a seasonal component, and so the cost of its Fourier transforms.
const maxBins = 1440

// A seasonalComponent is a periodic pattern and a series' current phase in it.
type seasonalComponent struct {
	// Period is in steps and may be fractional.
	Period float64
	// Effects holds the additive effect of each bin of the period.
	Effects []float64
	// Next counts the steps from the start of a period to the next value.
	Next int
}

// binIndex returns the index in Effects of the value stepsAhead steps after the next one.
func (c *seasonalComponent) binIndex(stepsAhead int) int {
	periods := (float64(c.Next+stepsAhead) + 0.5) / c.Period
	return min(int((periods-math.Floor(periods))*float64(len(c.Effects))), len(c.Effects)-1)
}

// subtractFrom subtracts the effects from values, which start at the next step.
func (c *seasonalComponent) subtractFrom(values []float64) {
	for i := range values {
		values[i] -= c.Effects[c.binIndex(i)]
	}
}

// alignPhase sets Next to the phase that minimizes the squared error of the first differences of values.
func (c *seasonalComponent) alignPhase(values []float64) {
	best, minError := 0, math.Inf(1)
	for bin := range c.Effects {
		c.Next = int(float64(bin) * c.Period / float64(len(c.Effects)))
		var sum float64
		for i := 1; i < len(values); i++ {
			residual := values[i] - values[i-1] - c.Effects[c.binIndex(i)] + c.Effects[c.binIndex(i-1)]
			sum += residual * residual
		}
		if sum < minError {
			best, minError = c.Next, sum
		}
	}
	c.Next = best
}

// estimateSeason returns the seasonal component of values and each harmonic's signal-to-noise power ratio.
//
// The effects come from classical decomposition: the mean deviation from a centered moving average in each
// bin. Each harmonic is then multiplied by max(0, 1 − threshold/ratio), so that a long period or a short
// series gives a smooth pattern, and a non-seasonal series almost none.
func estimateSeason(values []float64, period float64) (c seasonalComponent, ratios []float64) {
	if len(values) < int(period)+minExtraValues {
		return seasonalComponent{Period: period, Effects: []float64{0}}, nil
	}
	c = seasonalComponent{Period: period, Effects: make([]float64, min(int(period), maxBins))}
	deviations := detrend(values, int(math.Round(period)))
	binCounts := make([]float64, len(c.Effects))
	for i, v := range deviations {
		bin := c.binIndex(i)
		binCounts[bin]++
		c.Effects[bin] += (v - c.Effects[bin]) / binCounts[bin]
	}
	c.subtractFrom(deviations)
	fft := fourier.NewFFT(len(c.Effects))
	harmonics := fft.Coefficients(nil, c.Effects)
	noise := c.estimateNoise(fft, deviations)
	// The maximum of n noise ratios grows as log n, and so does the threshold.
	threshold := max(1, math.Log(float64(len(harmonics)))*0.6)
	harmonics[0] = 0
	for k := 1; k < len(harmonics); k++ {
		const maxRatio = 1e6
		ratio := min(computeSquaredMagnitude(harmonics[k])/(noise[k]+math.SmallestNonzeroFloat64), maxRatio)
		ratios = append(ratios, ratio)
		if ratio < maxRatio {
			harmonics[k] *= complex(1-threshold/max(ratio, threshold), 0)
		}
		harmonics[k] /= complex(float64(len(c.Effects)), 0)
	}
	fft.Sequence(c.Effects, harmonics)
	return c, ratios
}

// estimateNoise returns the variance of each harmonic, from the averaged periodogram of residuals. With few
// periods, adjacent harmonics are pooled.
func (c *seasonalComponent) estimateNoise(fft *fourier.FFT, residuals []float64) []float64 {
	const maxPeriods, targetSamples = 32, 12
	bins := len(c.Effects)
	periods := float64(len(residuals)) / c.Period
	used := residuals[:min(len(residuals), int(maxPeriods*c.Period))]
	spectrum := make([]float64, bins/2+1)
	onePeriod, harmonics := make([]float64, bins), make([]complex128, len(spectrum))
	for chunk := range slices.Chunk(used, int(c.Period)) {
		clear(onePeriod)
		for i, v := range chunk {
			onePeriod[i*bins/int(c.Period)] += v * float64(bins) / math.Floor(c.Period)
		}
		for k, harmonic := range fft.Coefficients(harmonics, onePeriod) {
			spectrum[k] += computeSquaredMagnitude(harmonic)
		}
	}
	degreesOfFreedom := float64(len(used))/c.Period - 1
	radius := int(targetSamples / degreesOfFreedom / 2)
	variances := make([]float64, len(spectrum))
	ar1 := computeAR1Spectrum(used, len(spectrum), c.Period)
	floats.Div(spectrum, ar1)
	for k := 1; k < len(spectrum); k++ {
		variances[k] = ar1[k] * mean(spectrum[max(1, k-radius):min(len(spectrum), k+radius+1)]) / degreesOfFreedom / periods
	}
	return variances
}

// computeAR1Spectrum returns the spectrum 1/(1 + ρ² − 2ρ·cos ω) of an AR(1) fit to noise, at n harmonics of
// period. Dividing by it whitens the periodogram before adjacent harmonics are pooled.
func computeAR1Spectrum(noise []float64, n int, period float64) []float64 {
	var rho float64
	if energy := floats.Dot(noise, noise); energy > 0 {
		rho = min(max(floats.Dot(noise[1:], noise[:len(noise)-1])/energy, 0), 0.99)
	}
	ar1 := make([]float64, n)
	for k := range ar1 {
		ar1[k] = 1 / (1 + rho*rho - 2*rho*math.Cos(2*math.Pi*float64(k)/period))
	}
	return ar1
}

func computeSquaredMagnitude(c complex128) float64 { return real(c * cmplx.Conj(c)) }

// detrend subtracts the centered moving average over one period from values. At both ends the average is
// extrapolated linearly.
func detrend(values []float64, period int) []float64 {
	half := period / 2
	trend := make([]float64, len(values))
	var sum float64
	for i, v := range values {
		sum += v - values[0]
		if first := i - 2*half; first >= 0 {
			window := sum
			if period%2 == 0 {
				window -= (v + values[first] - 2*values[0]) / 2
			}
			trend[i-half] = values[0] + window/float64(period)
			sum -= values[first] - values[0]
		}
	}
	inner := trend[half : len(values)-half]
	edge := min(len(inner), period)
	_, startSlope := fitLine(inner[:edge])
	_, endSlope := fitLine(inner[len(inner)-edge:])
	for i := 1; i <= half; i++ {
		trend[half-i] = inner[0] - startSlope*float64(i)
		trend[half+len(inner)-1+i] = inner[len(inner)-1] + endSlope*float64(i)
	}
	for i, v := range values {
		trend[i] = v - trend[i]
	}
	return trend
}
