package promotion

import (
	"context"
	"math"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

// Each threshold trades missing a corrupt table against blocking an ordinary retrain.
const (
	// minRowsToCompare is the size below which a table is an exercise, whose statistics mean nothing.
	minRowsToCompare = 10
	// minRowRatio is the candidate's row count over the live version's, below which the table is
	// taken to be truncated.
	minRowRatio = 0.5
	// maxShift is the fraction of a feature's live distribution that may be absent from the new
	// table. A sliding window that keeps half of its rows never exceeds it.
	maxShift = 0.5
	// minScaleFactor is how much both the mean and the spread must grow or shrink to indicate other units.
	minScaleFactor = 5
	// maxTargetShift is how many live standard deviations a target's mean may move.
	maxTargetShift = 2
)

func (c *comparison) isWarmStart() bool {
	data := c.candidate.TrainingData()
	return data != nil && data.IsWarmStart
}

func (c *comparison) compareRowCounts() {
	live, candidate := c.live.Report().Rows, c.candidate.Report().Rows
	if live == candidate || c.isWarmStart() {
		return
	}
	blocked := live >= 2*minRowsToCompare && float64(candidate) < minRowRatio*float64(live)
	c.add(Change{Kind: RowCountChanged, Live: live, Candidate: candidate, Blocked: blocked}, "",
		"it was trained on %d rows, and the live version on %d", candidate, live)
}

func (c *comparison) compareTabular(ctx context.Context) error {
	live, err := c.live.Tabular()
	if err != nil {
		return err
	}
	candidate, err := c.candidate.Tabular()
	if err != nil || !c.compareClasses() {
		return err
	}
	if min(c.live.Report().Rows, c.candidate.Report().Rows) >= minRowsToCompare {
		c.compareTargets(live.State().Baseline, candidate.State().Baseline)
		c.compareFeatures(live)
	}
	return c.compareQuality(ctx, live, candidate)
}

// compareTargets compares the class frequencies, or each target's mean and standard deviation.
func (c *comparison) compareTargets(live, candidate eval.Baseline) {
	names := c.candidate.Report().Target
	if live.Variances == nil {
		distance := drift.ComputeShift(live.Means, candidate.Means, 1)
		if distance > maxShift+drift.EstimateShiftNoise(len(live.Means), c.live.Report().Rows, c.candidate.Report().Rows) {
			c.add(Change{Kind: TargetShifted, Live: live.Means, Candidate: candidate.Means, Blocked: true}, names[0],
				"the class frequencies differ from the live version's in %.0f%% of the rows", 100*distance)
		}
		return
	}
	for k, name := range names {
		before, after := moments{live.Means[k], math.Sqrt(live.Variances[k])}, moments{candidate.Means[k], math.Sqrt(candidate.Variances[k])}
		if hasOtherScale(before, after) || math.Abs(after.mean-before.mean) > maxTargetShift*before.spread {
			c.add(Change{Kind: TargetShifted, Live: before.mean, Candidate: after.mean, Blocked: true}, name,
				"the target %.80q has the mean %.4g, and had %.4g for the live version; check its units", name, after.mean, before.mean)
		}
	}
}

// moments holds a column's mean and a measure of its spread.
type moments struct{ mean, spread float64 }

// hasOtherScale reports whether the mean and the spread both grew, or both shrank, by minScaleFactor.
// Sampling noise can do that to either alone: to a mean near zero, or to the spread of a long tail.
func hasOtherScale(live, candidate moments) bool {
	mean, spread := math.Abs(candidate.mean/live.mean), candidate.spread/live.spread
	return eval.IsFinite(spread) && (min(mean, spread) >= minScaleFactor || max(mean, spread) <= 1.0/minScaleFactor)
}

// compareFeatures compares the distribution of each feature that both versions use. Times are exempt,
// since they always advance.
func (c *comparison) compareFeatures(live *tabular.Model) {
	liveReport, report := c.live.Report(), c.candidate.Report()
	var shifts []float64
	if data := c.candidate.TrainingData(); data != nil {
		shifts = live.MeasureShifts(data.SampleRows(), max(1, float64(report.Rows)/float64(liveReport.Rows)))
	}
	index := table.NewIndex(table.FieldNames(live.Fields(), nil))
	for _, feature := range report.Features {
		i := index.Find(feature.Name)
		if i < 0 || feature.Type == table.Time || feature.Type != liveReport.Features[i].Type {
			continue
		}
		before := liveReport.Features[i]
		c.compareCategories(before, feature)
		change := Change{Kind: FeatureShifted, Live: before.Mean, Candidate: feature.Mean, Blocked: true}
		switch {
		case hasOtherScale(getMoments(before), getMoments(feature)):
			c.add(change, feature.Name, "column %.80q has the mean %.4g, and had %.4g for the live version; check its units", feature.Name, *feature.Mean, *before.Mean)
		case shifts != nil && shifts[i] > maxShift:
			c.add(change, feature.Name, "at least %.0f%% of the values that column %.80q had for the live version have no counterpart in the new table; "+
				"check its units, spellings and empty cells", 100*shifts[i], feature.Name)
		}
	}
}

// getMoments returns a numeric feature's mean and range, or zeros for another feature.
func getMoments(f models.Feature) moments {
	if f.Mean == nil || f.Min == nil || f.Max == nil {
		return moments{}
	}
	return moments{*f.Mean, *f.Max - *f.Min}
}
