package tabular

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

// inheritColumns plans a warm start, which reuses the encoder and the classes of Options.From.
func (p *Plan) inheritColumns(t *table.Table) (roles columnRoles, err error) {
	o := p.options
	if _, err := roles.assignSplitColumns(t, o); err != nil {
		return roles, err
	}
	t, err = features.ConvertTable(t, o.From.LabeledFields())
	if err != nil {
		return roles, err
	}
	p.Encoder, p.Target = o.From.encoder, o.From.target
	p.columns = t.Columns[:len(p.Encoder.Features)]
	targets := t.Columns[len(p.columns):]
	p.Rows, p.Warnings, err = findWeightedRows(t, targets, roles.weights)
	if err != nil {
		return roles, err
	}
	p.outcomes = p.Target.ReadOutcomes(targets, p.Rows)
	if i := slices.Index(p.outcomes.Classes, -1); i >= 0 {
		row := p.Rows.Index(i)
		return roles, fault.New(fault.Unprocessable, "%s: the model named by from has no class %.80q, and cannot gain one; train without from to add it",
			t.DescribeRow(row), features.FormatCell(targets[0], row))
	}
	roles.inputs = p.columns
	p.excludeOutliers(t, targets, p.columns)
	if len(o.Features)+len(o.Ignore)+len(o.Categorical)+len(o.Text) > 0 || o.Scale != nil {
		p.addWarning("features, ignore, categorical, text and scale have no effect with from: the earlier model's columns and scaling are kept")
	}
	p.Warnings = append(p.Warnings, o.From.describeAnomalies(t, p.Encoder.Bind(p.columns).Inspect(t.Rows))...)
	return roles, nil
}

// setInitialNetwork starts data at the network of Options.From. It checks magnitudes here, because the
// inherited encoder has not profiled these rows.
func (p *Plan) setInitialNetwork(data *learn.TrainingSet) error {
	for _, m := range []*mat.Dense{data.X, data.T} {
		if floats.Norm(m.RawMatrix().Data, math.Inf(1)) > features.MaxMagnitude {
			return fault.New(fault.Unprocessable, "the rows hold a number too large for the model named by from; "+
				"if it stands for a missing value, name it in the option missing")
		}
	}
	data.WarmStart = p.options.From.network
	data.WarmStartRows = cmp.Or(p.options.From.effectiveRows, float64(max(p.options.FromRows, 1)))
	return nil
}

// maxEffectiveRows is the largest count that a float64 holds exactly.
const maxEffectiveRows = float64(1 << 53)

// getRowWeights returns how much the earlier rows and the new rows count in fit. An algorithm without a recursive
// update retains the earlier rows only against fewer than TrainingSet.PriorRows.
func (t *training) getRowWeights(fit *learn.Result) learn.RowWeights {
	switch {
	case fit.RowWeights.Batch > 0:
		return fit.RowWeights
	case t.Rows.Count < t.data.PriorRows():
		return learn.RowWeights{Retained: t.data.WarmStartRows, Batch: float64(t.Rows.Count)}
	}
	return learn.RowWeights{Batch: float64(t.Rows.Count)}
}

// isRefinement reports whether fit is a warm start on so few rows that the earlier model's calibration and other
// estimates are better than theirs. Under forgetting those go out of date, so a smaller fraction replaces them.
func (t *training) isRefinement(fit *learn.Result) bool {
	// Lower fractions keep the estimates more current, but base them on fewer rows.
	const minFraction, minFractionWithForgetting, minRowsWithForgetting = 0.5, 0.2, 400
	weights := t.getRowWeights(fit)
	if weights.Retained < t.data.WarmStartRows && t.Rows.Count >= minRowsWithForgetting {
		return weights.BatchFraction() < minFractionWithForgetting
	}
	return weights.BatchFraction() < minFraction
}

// getInheritedDecision returns the earlier model's target if fit is a refinement and that has a threshold for the
// same positive class, and otherwise nil.
func (t *training) getInheritedDecision(fit *learn.Result) *features.Target {
	if !t.isRefinement(fit) {
		return nil
	}
	earlier := t.options.From.target
	if earlier.Threshold == nil || learn.ValueOr(earlier.Positive, -1) != *t.Target.Positive {
		return nil
	}
	return earlier
}

// newBaseline returns the baseline of outcomes, pooled with that of the earlier rows that fit retains.
func (t *training) newBaseline(fit *learn.Result, outcomes features.Outcomes) eval.Baseline {
	baseline, weights := eval.NewBaseline(t.Target, outcomes), t.getRowWeights(fit)
	if weights.Retained == 0 {
		return baseline
	}
	earlier, fraction := t.options.From.baseline, weights.BatchFraction()
	for k, mean := range earlier.Means {
		shift := baseline.Means[k] - mean
		baseline.Means[k] = mean + fraction*shift
		if baseline.Variances != nil {
			baseline.Variances[k] = fraction*baseline.Variances[k] + (1-fraction)*(earlier.Variances[k]+fraction*shift*shift)
		}
	}
	return baseline
}
