package forecast

import (
	"cmp"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/timeseries"
)

// SeriesComparison describes how a forecaster's stored series differ from those of the live one.
type SeriesComparison struct {
	// LastTime and LiveLastTime are the latest time of any series, as responses write it.
	LastTime, LiveLastTime any
	// EndsEarlier is true if LastTime, or the end of most series that both have, is earlier than the live one's.
	EndsEarlier bool
	// CurrentCount counts the live series that reach LiveLastTime. Removed lists those of them that are absent.
	CurrentCount int
	Removed      []string
	// OverlapRatios holds, for each series, the ratio of the mean magnitudes at the times that both
	// store. LevelRatios holds the same over all stored values.
	OverlapRatios, LevelRatios []float64
}

// CompareSeries compares f with a live forecaster of the same frequency.
func (f *Forecaster) CompareSeries(live *Forecaster) SeriesComparison {
	latest, liveLatest := f.findLatestSeries(), live.findLatestSeries()
	last, liveLast := latest.Last, liveLatest.Last
	c := SeriesComparison{LastTime: f.formatTimes(latest, 0, 1)[0], LiveLastTime: live.formatTimes(liveLatest, 0, 1)[0]}
	sharedCount, earlierCount := 0, 0
	for _, stored := range live.Series {
		liveSeries, candidateSeries := stored.Recent, f.findSeries(stored.Recent.Key)
		if liveSeries.Last == liveLast {
			c.CurrentCount++
			if candidateSeries == nil {
				c.Removed = append(c.Removed, liveSeries.Key)
			}
		}
		if candidateSeries == nil {
			continue
		}
		series := candidateSeries.Recent
		sharedCount++
		if series.Last < liveSeries.Last {
			earlierCount++
		}
		c.LevelRatios = appendMagnitudeRatio(c.LevelRatios, series.Values, liveSeries.Values)
		newSteps := int(math.Round(f.Calendar.CountSteps(liveSeries.Last, series.Last)))
		const minOverlap = 3 // Fewer values would mistake a completed last period for other units.
		if overlap := min(len(series.Values)-newSteps, len(liveSeries.Values)); f.Layout.Time != nil && newSteps >= 0 && overlap >= minOverlap {
			c.OverlapRatios = appendMagnitudeRatio(c.OverlapRatios, takeLast(series.Values, overlap+newSteps)[:overlap], takeLast(liveSeries.Values, overlap))
		}
	}
	c.EndsEarlier = last < liveLast || 2*earlierCount > sharedCount
	return c
}

func (f *Forecaster) findLatestSeries() timeseries.Series {
	return slices.MaxFunc(f.Series, func(a, b storedSeries) int { return cmp.Compare(a.Recent.Last, b.Recent.Last) }).Recent
}

// appendMagnitudeRatio appends mean |values| / mean |liveValues|, over observed values, where that is defined.
func appendMagnitudeRatio(ratios, values, liveValues []float64) []float64 {
	if ratio := computeMeanMagnitude(values) / computeMeanMagnitude(liveValues); ratio <= math.MaxFloat64 {
		return append(ratios, ratio)
	}
	return ratios
}
