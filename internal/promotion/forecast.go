package promotion

import (
	"math"
	"slices"
)

const (
	// maxSeriesRemoved is the fraction of the live version's current series that the candidate may lack.
	// It allows for discontinued items, but not for a missing store.
	maxSeriesRemoved = 0.1
	// maxRevision is the factor by which the values at the same times may differ, which allows for
	// corrections and for a last period that has since been completed.
	maxRevision = 1.5
	// maxErrorRatio bounds the candidate's MASE over the live version's. Backtests have few, correlated
	// errors, so only a large ratio is beyond noise.
	maxErrorRatio = 2
)

func (c *comparison) compareForecasts() error {
	live, err := c.live.Forecaster()
	if err != nil {
		return err
	}
	candidate, err := c.candidate.Forecaster()
	if err != nil {
		return err
	}
	before, after := c.live.Report().Forecast, c.candidate.Report().Forecast
	if before.Frequency != after.Frequency {
		c.add(Change{Kind: FrequencyChanged, Live: before.Frequency, Candidate: after.Frequency, Blocked: true}, after.Time,
			"its step is %s, and the live version's is %s", after.Frequency, before.Frequency)
		return nil
	}
	d := candidate.CompareSeries(live.Forecaster)
	if len(d.Removed) > 0 {
		c.add(Change{Kind: SeriesRemoved, Live: before.SeriesCount, Candidate: after.SeriesCount, Blocked: float64(len(d.Removed)) > maxSeriesRemoved*float64(d.CurrentCount)}, after.Series,
			"it lacks %d of the live version's series, such as %.80q", len(d.Removed), d.Removed[0])
	}
	// Without a time column, a series is numbered from its first row, so a sliding window has no last time.
	if after.Time != "" && (d.EndsEarlier || d.LastTime != d.LiveLastTime) {
		c.add(Change{Kind: LastTimeChanged, Live: d.LiveLastTime, Candidate: d.LastTime, Blocked: d.EndsEarlier}, after.Time,
			"its series end at %v, and the live version's at %v", d.LastTime, d.LiveLastTime)
	}
	c.compareLevels(d.OverlapRatios, maxRevision)
	if len(d.OverlapRatios) == 0 {
		c.compareLevels(d.LevelRatios, minScaleFactor)
	}
	c.compareBacktests()
	return nil
}

// compareLevels blocks the candidate if the median of the series' ratios is beyond maxFactor in either direction.
func (c *comparison) compareLevels(ratios []float64, maxFactor float64) {
	if len(ratios) == 0 {
		return
	}
	slices.Sort(ratios)
	median, target := ratios[len(ratios)/2], c.candidate.Report().Target[0]
	if math.Abs(math.Log(median)) > math.Log(maxFactor) {
		c.add(Change{Kind: TargetShifted, Live: 1, Candidate: median, Blocked: true}, target,
			"the values of %.80q are %.3g times the live version's; check its units", target, median)
	}
}

// compareBacktests compares scaled errors, which weight stacked series equally. MASE is relative to the series'
// own noise, so it misses a series that has become noise; the skill score catches that.
func (c *comparison) compareBacktests() {
	live, candidate := c.live.Report().Metrics.Validation, c.candidate.Report().Metrics.Validation
	if live == nil || candidate == nil || live.ForecastMetrics == nil || candidate.ForecastMetrics == nil || live.MASE == nil || candidate.MASE == nil {
		return
	}
	liveSkill, skill := c.live.Signature().SkillScore, c.candidate.Signature().SkillScore
	isWorse := *candidate.MASE > maxErrorRatio**live.MASE && *candidate.MASE > 1 && skill.Skill < liveSkill.Skill
	lacksSkill := liveSkill.Significant && skill.Skill <= 0
	reason := "its MASE is %.4g, and the live version's is %.4g"
	if lacksSkill {
		reason = "it scores no better than the trivial baseline, and the live version does (MASE %.4g against %.4g)"
	}
	c.add(Change{Kind: ScoreChanged, Live: live.MASE, Candidate: candidate.MASE, Blocked: isWorse || lacksSkill}, "", reason, *candidate.MASE, *live.MASE)
}
