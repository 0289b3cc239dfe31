package tabular

import (
	"cmp"
	"context"
	"slices"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
)

// trainSampleRows bounds the rows on which the training metrics are measured.
const trainSampleRows = 10_000

// validation is a fit on training rows, evaluated on validation rows.
type validation struct {
	fit       *learn.Result
	predictor *predictor
	// scores and set cover the validation rows.
	scores *learn.RowScores
	set    eval.Set
}

func (t *training) validate(ctx context.Context, c Candidate, subset *learn.TrainingSet) (*validation, error) {
	fit, err := c.Algorithm.Fit(ctx, subset, c.Params)
	if err != nil {
		return nil, err
	}
	v := &validation{fit: fit}
	v.predictor, err = newPredictor(fit.Network, t.Target)
	if err != nil {
		return nil, err
	}
	v.scores, err = v.predictor.scoreRows(ctx, t.data.X, subset.ValidationRows)
	if err != nil {
		return nil, err
	}
	v.set = eval.Set{Actual: t.outcomes.Take(subset.ValidationRows), Baseline: t.newBaseline(fit, t.outcomes.Take(subset.Rows))}
	if t.Task == learn.Classification && !fit.HasLogits && !t.isRefinement(fit) && !hasEnoughScores(fit.OutOfSample) {
		// Only the validation rows have out-of-sample scores, so their calibration is cross-fitted.
		v.set.Predicted, v.predictor.calibration, err = t.newCalibrator(v.set.Actual.Weights).CrossFit(ctx, v.scores.Scores, v.set.Actual.Classes)
		return v, err
	}
	v.predictor.calibration, err = t.calibrate(ctx, fit, fit.OutOfSample, true)
	if err != nil {
		return nil, err
	}
	v.set.Predicted = v.predictor.predictFromScores(v.scores.Scores)
	return v, nil
}

// hasEnoughScores reports whether out-of-sample scores can be calibrated on. In a table as small as XOR's,
// leave-one-out scores do not represent the fit on all rows.
func hasEnoughScores(outOfSample *learn.RowScores) bool {
	return outOfSample != nil && len(outOfSample.Rows) >= minRowsToSplit && areAllFinite(outOfSample.Scores)
}

func (t *training) newCalibrator(weights []float64) eval.Calibrator {
	o := t.options
	return eval.Calibrator{ClassCount: len(t.Target.Labels), Piecewise: !o.Textbook, FitBias: !o.Textbook && o.From == nil, Weights: weights}
}

// calibrate returns nil for a regression. In-sample scores support only a single slope. A warm start on
// too few rows or classes keeps the earlier calibration.
func (t *training) calibrate(ctx context.Context, fit *learn.Result, scores *learn.RowScores, isOutOfSample bool) (*eval.Calibration, error) {
	if t.Task != learn.Classification {
		return nil, nil
	}
	hasTooFewRows := !isOutOfSample && t.Rows.Count < minRowsToSplit
	if from := t.options.From; from != nil && !t.options.Textbook && (hasTooFewRows || t.isRefinement(fit) || t.data.HasOneClass()) {
		return from.calibration, nil
	}
	if fit.HasLogits && !hasEnoughScores(fit.OutOfSample) {
		return eval.NewLogitCalibration(len(t.Target.Labels)), nil
	}
	outcomes := t.outcomes.Take(scores.Rows)
	calibrator := eval.Calibrator{ClassCount: len(t.Target.Labels), Weights: outcomes.Weights}
	switch {
	case fit.HasLogits:
		calibrator.Piecewise, calibrator.HasLogits = true, true
	case isOutOfSample:
		calibrator = t.newCalibrator(outcomes.Weights)
	}
	return calibrator.Fit(ctx, scores.Scores, outcomes.Classes)
}

func (t *training) newEvaluationSet(p *predictor, scores *learn.RowScores, baseline eval.Baseline) eval.Set {
	return eval.Set{Predicted: p.predictFromScores(scores.Scores), Actual: t.outcomes.Take(scores.Rows), Baseline: baseline}
}

// buildResult calibrates and measures the network that was fitted on all rows. v is nil without validation.
func (t *training) buildResult(ctx context.Context, c Candidate, fit *learn.Result, v *validation) (*Result, error) {
	t.observer.ReportProgress("scoring", fittedProgress)
	p, err := newPredictor(fit.Network, t.Target)
	if err != nil {
		return nil, err
	}
	sample := features.SampleIndexes(t.Rows.Count, trainSampleRows, t.data.Rand(sampleStream))
	slices.Sort(sample)
	trainScores, err := p.scoreRows(ctx, t.finalX, sample)
	if err != nil {
		return nil, err
	}
	calibrationScores := trainScores
	if hasEnoughScores(fit.OutOfSample) {
		calibrationScores = fit.OutOfSample
	} else if v != nil {
		calibrationScores = v.scores
	}
	p.calibration, err = t.calibrate(ctx, fit, calibrationScores, calibrationScores != trainScores)
	if err != nil {
		return nil, err
	}
	m := &Model{predictor: p, encoder: t.Encoder, fields: t.Encoder.Fields(), baseline: t.newBaseline(fit, t.outcomes)}
	if t.options.From != nil {
		m.effectiveRows = min(t.getRowWeights(fit).Total(), maxEffectiveRows)
	}
	outOfSample := t.newEvaluationSet(p, calibrationScores, m.baseline)
	if t.options.IsThresholdAutomatic {
		t.Target = cmp.Or(t.getInheritedDecision(fit), t.selectThreshold(outOfSample, v))
	}
	m.target = t.Target
	m.driftBaseline, err = t.buildDriftBaseline(ctx, fit, p, trainScores, calibrationScores)
	if err != nil {
		return nil, err
	}
	m.intervals, err = t.fitIntervals(ctx, p, t.collectOutOfSample(fit, v))
	if err != nil {
		return nil, err
	}

	trainSet := t.newEvaluationSet(p, trainScores, m.baseline)
	r := &Result{Model: m, Algorithm: c.Name(), Fit: fit, Trace: fit.Trace, TrainMetrics: trainSet.ComputeMetrics(t.Target), Warnings: slices.Clone(fit.Warnings)}
	r.TrainMetrics.Sampled = len(sample) < t.Rows.Count
	if v == nil {
		r.Skill = outOfSample.ComputeSkill(outOfSample.ComputeMetrics(t.Target))
		r.ActualVsPredicted = trainSet.SampleValues(t.Target)
		r.Importance, err = t.computeImportance(ctx, p, sample, m.baseline, fit.Epochs)
	} else {
		outOfSample, r.TrainMetrics.Thresholds = v.set, nil
		err = t.addValidation(ctx, r, v)
	}
	r.IsRefinement = t.isRefinement(fit)
	r.prependQualityWarnings(t.describeUnpredictedClass(trainSet, outOfSample))
	return r, err
}

// prependQualityWarnings takes the result of describeUnpredictedClass.
func (r *Result) prependQualityWarnings(unpredictedClass string) {
	if !r.IsRefinement && !r.Skill.Significant && r.Skill.Score != nil {
		r.Warnings = slices.Insert(r.Warnings, 0, "the model is not clearly better than the trivial baseline; it may need more rows, other columns or another algorithm")
	}
	if unpredictedClass != "" {
		r.Warnings = slices.Insert(r.Warnings, 0, unpredictedClass)
	}
}

// addValidation adds the measurements on the validation rows to r.
func (t *training) addValidation(ctx context.Context, r *Result, v *validation) (err error) {
	if r.Trace == nil {
		r.Trace = v.fit.Trace
	}
	r.Validation = t.newHoldout(v.scores.Rows, v.set)
	r.Skill = v.set.ComputeSkill(r.Validation.Metrics)
	r.ActualVsPredicted = v.set.SampleValues(t.Target)
	importanceRows := v.scores.Rows
	if len(t.knownGroupRows) > 0 {
		scores, err := v.predictor.scoreRows(ctx, t.data.X, t.knownGroupRows)
		if err != nil {
			return err
		}
		r.KnownGroups = t.newHoldout(t.knownGroupRows, t.newEvaluationSet(v.predictor, scores, v.set.Baseline))
		// On new entities, the entity column would have no importance however much the model uses it.
		importanceRows = t.knownGroupRows
	}
	r.Importance, err = t.computeImportance(ctx, v.predictor, importanceRows, r.Model.baseline, r.Fit.Epochs)
	return err
}

func (t *training) newHoldout(rows []int, set eval.Set) *Holdout {
	return &Holdout{TableRows: t.Rows.Subset(rows).Indexes, Set: set, Metrics: set.ComputeMetrics(t.Target)}
}
