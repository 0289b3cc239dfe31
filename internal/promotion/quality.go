package promotion

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

// Losses here are those of eval.Set.ComputeLosses, with each target in the live version's standard
// deviations. The live version's gain is its baseline's loss minus its own.
const (
	// minStandardErrors makes a one-sided test fail by chance in 0.6% of retrains.
	minStandardErrors = 2.5
	// minStandardErrorsAfterLoss applies if a column was lost, which already explains a higher loss.
	minStandardErrorsAfterLoss = 1
	// A loss may always rise by relativeTolerance of itself plus absoluteTolerance of the baseline's,
	// which covers the variation between two fits, however many rows there are.
	relativeTolerance, absoluteTolerance = 0.03, 0.001
	// maxCandidateGainLost is the fraction of the gain that the candidate may lose on rows that are
	// equally hard for the live version. Beyond it, corrupt targets are likelier than a harder period.
	maxCandidateGainLost = 1.0 / 3
	// maxLiveGainLost is the fraction of its gain that the live version may lose on the new rows. It
	// is high, because a retrain exists to follow drift.
	maxLiveGainLost = 2.0 / 3
	// maxRowLoss, times the baseline's loss, caps each row's loss at an error of three standard
	// deviations, so that a few outliers neither decide the test nor widen its standard error.
	maxRowLoss = 9
	// minValidationRows is the number of rows below which no standard error can be estimated.
	minValidationRows = 8
)

// lossEstimate is a mean loss over some rows, and the standard deviation of one row's loss.
type lossEstimate struct {
	mean, stdDev float64
	rowCount     int
}

// reference is the live version's recorded validation loss.
type reference struct {
	loss, baselineLoss float64
	rowCount           int
}

func (r reference) gain() float64 { return max(r.baselineLoss-r.loss, 0) }

// isExceededBy reports whether e is above the reference by more than both allowance and sampling noise.
// The reference's standard deviation is not stored, so e's stands for both.
func (r reference) isExceededBy(e lossEstimate, standardErrors, allowance float64) bool {
	noise := standardErrors * e.stdDev * math.Sqrt(1/float64(e.rowCount)+1/float64(r.rowCount))
	tolerance := relativeTolerance*r.loss + absoluteTolerance*r.baselineLoss
	return e.mean-r.loss > max(noise+tolerance, allowance)
}

// compareQuality compares the live version's recorded validation loss with both versions' losses on the
// candidate's validation rows.
//
// The live version has usually been trained on most of those rows, so its loss there is biased low.
// That loss can therefore show that the data has changed, or explain a higher loss of the candidate, but a candidate is
// never blocked only for exceeding it.
func (c *comparison) compareQuality(ctx context.Context, live, candidate *tabular.Model) error {
	ref, data := getReference(c.live, live), c.candidate.TrainingData()
	if data == nil || ref.rowCount < minValidationRows {
		c.addScoreChange(data == nil && c.isStoredLossHigher(ref, candidate))
		return nil
	}
	rows, validationSet := data.SampleValidationRows()
	// The live version has not seen a warm start's rows, so all of them can test it if few were held out.
	if c.isWarmStart() && rows.Rows < minValidationRows {
		rows, validationSet = data.SampleRows(), nil
	}
	servedSet, err := c.predictWithLiveWeights(ctx, candidate, rows)
	if err != nil || rows.Rows < minValidationRows {
		c.addScoreChange(false)
		return ctx.Err()
	}
	baseline := live.State().Baseline
	// The served network was refitted on all rows, so outliers among the validation rows harm it alone.
	candidateLoss := ref.estimateLoss(servedSet, baseline)
	if validationSet != nil && c.hasSameSplit() {
		if validationLoss := ref.estimateLoss(*validationSet, baseline); validationLoss.mean > candidateLoss.mean {
			candidateLoss = validationLoss
		}
	}
	isWorse := ref.isExceededBy(candidateLoss, minStandardErrors, 0)
	// If the live version cannot read the rows, a change of columns has been recorded already.
	if liveSet, err := c.predictWithLiveWeights(ctx, live, rows); err == nil {
		liveLoss := ref.estimateLoss(liveSet, baseline)
		hasLostGain := ref.isExceededBy(liveLoss, minStandardErrors, max(maxLiveGainLost*ref.gain(), ref.loss/4))
		c.addLiveScoreChange(live, liveSet, hasLostGain || c.isLiveWorseThanBaseline(ctx, live))
		if candidateLoss.mean <= liveLoss.mean {
			isWorse = ref.isExceededBy(candidateLoss, minStandardErrors, maxCandidateGainLost*ref.gain())
		}
	}
	c.addScoreChange(isWorse || c.hasLostColumn && ref.isExceededBy(candidateLoss, minStandardErrorsAfterLoss, 0))
	return ctx.Err()
}

// predictWithLiveWeights weights the rows as the live version's recorded loss did, if they have valid weights.
func (c *comparison) predictWithLiveWeights(ctx context.Context, model *tabular.Model, rows *table.Table) (eval.Set, error) {
	name := c.live.Report().Weight
	if j := table.FindName(rows.Names(), name); name != "" && j >= 0 {
		if set, _, err := model.PredictWeighted(ctx, rows, rows.Columns[j]); err == nil {
			return set, nil
		}
	}
	set, _, err := model.PredictLabeled(ctx, rows)
	return set, err
}

// isLiveWorseThanBaseline reports whether a live version that had skill is significantly worse than its
// baseline on the candidate's rows. This paired test uses all rows and no recorded loss, so it detects
// flipped labels in a table whose validation rows are too few.
func (c *comparison) isLiveWorseThanBaseline(ctx context.Context, live *tabular.Model) bool {
	set, err := c.predictWithLiveWeights(ctx, live, c.candidate.TrainingData().SampleRows())
	if err != nil || !c.live.Signature().Significant {
		return false
	}
	excess := set.ComputeLosses()
	floats.Sub(excess, set.PredictBaseline().ComputeLosses())
	mean, stdDev := stat.MeanStdDev(excess, nil)
	return mean > minStandardErrors*stat.StdErr(stdDev, float64(len(excess)))
}

// getReference recovers a version's validation loss from its skill score, 1 − loss / baseline loss.
func getReference(version *models.Model, model *tabular.Model) reference {
	report, baseline := version.Report(), model.State().Baseline
	ref := reference{baselineLoss: float64(len(baseline.Variances)), rowCount: report.Rows}
	if baseline.Variances == nil {
		ref.baselineLoss = 1 - floats.Dot(baseline.Means, baseline.Means)
	}
	ref.loss = (1 - version.Signature().Skill) * ref.baselineLoss
	if validation := report.Metrics.Validation; validation != nil {
		ref.rowCount = validation.Rows
		// The validation rows' variance can differ widely from the table's, so RMSE is more exact.
		if len(baseline.Variances) == 1 && validation.RegressionMetrics != nil && validation.RMSE != nil {
			ref.loss = *validation.RMSE * *validation.RMSE / cmp.Or(baseline.Variances[0], 1)
		}
	}
	return ref
}

func (r reference) estimateLoss(set eval.Set, liveBaseline eval.Baseline) lossEstimate {
	weighted := set.Actual
	set.Baseline, set.Actual.Weights = liveBaseline, nil // The cap applies before the weights.
	losses := set.ComputeLosses()
	if liveBaseline.Variances != nil {
		for i, loss := range losses {
			losses[i] = min(loss, maxRowLoss*r.baselineLoss)
		}
	}
	weighted.ApplyWeights(losses)
	mean, stdDev := stat.MeanStdDev(losses, nil)
	return lossEstimate{mean, stdDev, len(losses)}
}

// isStoredLossHigher compares two recorded validation losses, for a candidate that has no rows. It takes
// the standard deviation of a row's loss to be that of a squared normal error, √2 times the mean.
func (c *comparison) isStoredLossHigher(ref reference, candidate *tabular.Model) bool {
	candidateReference := getReference(c.candidate, candidate)
	loss := candidateReference.loss / candidateReference.baselineLoss * ref.baselineLoss
	return c.hasSameSplit() && ref.isExceededBy(lossEstimate{loss, math.Sqrt2 * loss, candidateReference.rowCount}, minStandardErrors, 0)
}

// addScoreChange records the validation scores. It also blocks a candidate that is not better than its
// baseline where the live version is, which needs no standard error and so covers the smallest tables.
func (c *comparison) addScoreChange(isWorse bool) {
	live, candidate := c.live.Signature().SkillScore, c.candidate.Signature().SkillScore
	name := getScoreName(c.candidate)
	change := Change{Kind: ScoreChanged, Live: live.Score, Candidate: candidate.Score, Blocked: true}
	// Half of all models without skill exceed the baseline by chance, so that alone is not enough.
	lacksSkill := live.Significant && !candidate.Significant && candidate.Skill < live.Skill/2 && !c.isWarmStart() &&
		(candidate.Skill <= 0 || live.Skill-candidate.Skill > minSkillLost)
	switch {
	case lacksSkill && c.hasSameSplit():
		c.add(change, "", "it scores no better than the trivial baseline (%s %s against %s), and the live version does",
			name, formatScore(candidate.Score), formatScore(candidate.BaselineScore))
	case isWorse:
		c.add(change, "", "its errors are larger than the live version's by more than chance explains (%s %s against %s)",
			name, formatScore(candidate.Score), formatScore(live.Score))
	default:
		change.Blocked = false
		c.add(change, "", "its %s is %s, and the live version's is %s", name, formatScore(candidate.Score), formatScore(live.Score))
	}
}

// minSkillLost keeps a weak live version, whose own significance was marginal, from blocking its equals.
const minSkillLost = 0.15

func (c *comparison) addLiveScoreChange(live *tabular.Model, set eval.Set, blocked bool) {
	recorded, current := c.live.Signature().Score, set.ComputeMetrics(live.State().Target).PrimaryScore()
	reason := "the live version has %s %s on the new rows, and had %s in validation"
	if blocked {
		reason += ", so the target no longer relates to the features as it did; check its labels and units"
	}
	c.add(Change{Kind: LiveScoreChanged, Live: recorded, Candidate: current, Blocked: blocked}, "",
		reason, getScoreName(c.live), formatScore(current), formatScore(recorded))
}

// hasSameSplit reports whether both versions were validated by the same method, with the same weights. A split by
// time or group gives a lower score than a random one for an equally good model.
func (c *comparison) hasSameSplit() bool {
	// Format 1 records no split, and its splits were random.
	getSplit := func(model *models.Model) tabular.Split {
		return *cmp.Or(model.Report().Split, &tabular.Split{Method: tabular.RandomSplit})
	}
	live, candidate := getSplit(c.live), getSplit(c.candidate)
	return live.Method == candidate.Method && live.Column == candidate.Column && c.live.Report().Weight == c.candidate.Report().Weight
}
