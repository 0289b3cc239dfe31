package forecast

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/timeseries"
)

// maxPeriodCount is the maximum number of seasons in one model.
const maxPeriodCount = 3

// Thresholds of the seasonality test statistic, roughly in standard deviations.
const (
	// weakEvidence suffices for a calendar period; the backtest then decides whether to use it.
	weakEvidence = 3
	// strongEvidence is required for a period selected from all lags.
	strongEvidence = 8
)

// seasonality holds the detected periods of a panel, shortest first.
type seasonality struct {
	periods []float64
	// certain is set if a period from the calendar or the user has strong evidence.
	certain bool
}

// mainPeriod returns the period of the seasonal-naive forecast, or 1 if there is no season.
func (s seasonality) mainPeriod() int {
	if len(s.periods) == 0 {
		return 1
	}
	return int(math.Round(s.periods[0]))
}

// extendToCover returns steps, or five times the longest period if that is more.
func (s seasonality) extendToCover(steps int) int {
	for _, period := range s.periods {
		steps = max(steps, 5*int(period))
	}
	return steps
}

// countStoredSteps returns the number of a series' latest values that a forecaster stores.
func (s seasonality) countStoredSteps() int { return max(minStoredValues, 2*s.mainPeriod()) }

// listCommonPeriods returns the usual periods of quarterly, daily, monthly, hourly and weekly data.
func listCommonPeriods() []int { return []int{4, 7, 12, 24, 52} }

// detectSeasons tests each calendar period after removing the shorter ones. If none passes, it searches the
// data for periods. A positive userPeriod is used untested.
func detectSeasons(p timeseries.Panel, c timeseries.Calendar, userPeriod int) (found seasonality) {
	const maxSeries = 8
	if userPeriod == 1 {
		return found
	}
	var all, residuals [][]float64
	for _, s := range timeseries.SampleEvenly(p, maxSeries) {
		values := timeseries.FillGaps(s.Values, 1)
		all = append(all, values)
		residuals = append(residuals, removeOutliers(values, slices.Concat(c.ListPeriods()...)))
	}
	if userPeriod > 1 {
		period, evidence := selectPeriod(all, []float64{float64(userPeriod)})
		return seasonality{[]float64{period}, evidence >= strongEvidence}
	}
	for _, candidates := range c.ListPeriods() {
		if period, evidence := selectPeriod(residuals, candidates); evidence >= weakEvidence && len(found.periods) < maxPeriodCount {
			found.periods = append(found.periods, period)
			found.certain = found.certain || evidence >= strongEvidence
			residuals = removePeriod(residuals, period)
		}
	}
	if len(found.periods) == 0 {
		found.periods = searchPeriods(all) // Spikes may be the season here.
	}
	return found
}

// searchPeriods returns up to two periods, from the common ones and the autocorrelation peaks.
func searchPeriods(all [][]float64) (periods []float64) {
	const shortPeriod = 24
	candidates := slices.Concat(findAutocorrelationPeaks(all, removeMovingAverage), findAutocorrelationPeaks(all, computeDifferences))
	for _, period := range listCommonPeriods() {
		candidates = append(candidates, float64(period))
	}
	// A season is not identifiable from under two periods. all[0] is the longest series.
	candidates = slices.DeleteFunc(candidates, func(period float64) bool { return 2*period > float64(len(all[0])) })
	slices.Sort(candidates)
	candidates = slices.Compact(candidates)
	for residuals := all; len(periods) < 2 && len(candidates) > 0; {
		period, evidence := selectPeriod(residuals, candidates)
		if evidence < strongEvidence {
			break
		}
		period = findFundamental(residuals, period)
		residuals = removePeriod(residuals, period)
		periods = append(periods, period)
		// A pattern that changes slowly leaves residual power at the neighboring periods, which are not seasons.
		candidates = slices.DeleteFunc(candidates, func(p float64) bool { return math.Abs(p-period) <= 0.1*period })
		if period == 24 {
			candidates = append(candidates, 7*24)
		}
	}
	slices.Sort(periods)
	// A short period can represent its divisor's pattern with few extra parameters.
	if len(periods) == 2 && periods[1] <= shortPeriod && math.Mod(periods[1], periods[0]) == 0 {
		return periods[1:]
	}
	return slices.Compact(periods)
}

// findFundamental returns the smallest divisor of period that explains as much, since every multiple of a true
// period also fits.
func findFundamental(all [][]float64, period float64) float64 {
	for divisor := 2.0; divisor <= period/2; divisor++ {
		if math.Mod(period, divisor) != 0 {
			continue
		}
		if _, remaining := selectPeriod(removePeriod(all, divisor), []float64{period}); remaining < strongEvidence {
			return divisor
		}
	}
	return period
}

func removePeriod(all [][]float64, period float64) [][]float64 {
	residuals := make([][]float64, len(all))
	for i, values := range all {
		pattern, _ := estimateSeason(values, period)
		residuals[i] = slices.Clone(values)
		pattern.subtractFrom(residuals[i])
	}
	return residuals
}

// selectPeriod returns the candidate with the highest mean evidence over the series.
func selectPeriod(all [][]float64, candidates []float64) (period, evidence float64) {
	period = candidates[0]
	for _, candidate := range candidates {
		var sum float64
		for _, values := range all {
			if float64(len(values)) >= 1.5*candidate {
				_, ratios := estimateSeason(values, candidate)
				sum += computeSeasonEvidence(ratios)
			}
		}
		if average := sum / float64(len(all)); average > evidence {
			period, evidence = candidate, average
		}
	}
	return period, evidence
}

// computeSeasonEvidence returns the test statistic of harmonic ratios, which are Exp(1) without a season.
// Their sum detects an irregular pattern, and their maximum a smooth one.
func computeSeasonEvidence(ratios []float64) float64 {
	n := float64(len(ratios))
	if n == 0 {
		return 0
	}
	return max(0, (floats.Sum(ratios)-n)/math.Sqrt(n), (floats.Max(ratios)-math.Log(n))/2)
}

// findAutocorrelationPeaks returns the lags around the highest autocorrelation peak, and around the first peak
// that is nearly as high. removeTrend is applied first.
func findAutocorrelationPeaks(all [][]float64, removeTrend func([]float64) []float64) (lags []float64) {
	maxLag := min(len(all[0])/3, timeseries.MaxPeriod)
	pooled := make([]float64, maxLag+2)
	for _, values := range all {
		if len(values) > max(2*maxLag, minValues) {
			floats.Add(pooled, computeAutocorrelation(removeTrend(values), len(pooled)))
		}
	}
	var peaks []int
	for lag := 2; lag <= maxLag; lag++ {
		if pooled[lag] > max(0, pooled[lag-1], pooled[lag+1]) {
			peaks = append(peaks, lag)
		}
	}
	if len(peaks) == 0 {
		return nil
	}
	highest := slices.MaxFunc(peaks, func(a, b int) int { return cmp.Compare(pooled[a], pooled[b]) })
	first := peaks[slices.IndexFunc(peaks, func(lag int) bool { return pooled[lag] >= 0.7*pooled[highest] })]
	for _, lag := range []int{first, highest} {
		lags = append(lags, float64(max(lag-1, 2)), float64(lag), float64(lag+1))
	}
	return lags
}

// removeMovingAverage subtracts a moving average over a third of the values. It preserves long, smooth
// seasons.
func removeMovingAverage(values []float64) []float64 { return detrend(values, len(values)/3) }

// computeDifferences returns the centered first differences. They preserve short seasons under a nonlinear
// trend.
func computeDifferences(values []float64) []float64 {
	differences := computeLagDifferences(values, 1)
	floats.AddConst(-mean(differences), differences)
	return differences
}

// computeAutocorrelation returns the uncentered autocorrelation of values at lags 0 to n−1, by FFT.
func computeAutocorrelation(values []float64, n int) []float64 {
	padded := make([]float64, 1<<bits.Len(uint(len(values)+n)))
	copy(padded, values)
	fft := fourier.NewFFT(len(padded))
	spectrum := fft.Coefficients(nil, padded)
	for k, c := range spectrum {
		spectrum[k] = complex(computeSquaredMagnitude(c), 0)
	}
	correlations := fft.Sequence(padded, spectrum)[:n]
	if correlations[0] > 0 {
		floats.Scale(1/correlations[0], correlations)
	}
	return correlations
}
