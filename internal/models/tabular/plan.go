package tabular

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/table"
)

// Options configures training. A zero field selects the default.
type Options struct {
	// Task is inferred from the target if it is empty.
	Task learn.Task
	// HasExplicitTask is true if the request gave Task, as opposed to an earlier version.
	HasExplicitTask bool
	// These name columns, as the API options of the same names do.
	Target, Features, Ignore, Categorical, Text []string
	Group, OrderBy, Weight                      string
	// IsSplitRandom disables the detection of a time or entity split.
	IsSplitRandom bool
	// Loss is empty for the algorithm's default.
	Loss     learn.Loss
	Decision DecisionOptions
	// IsThresholdAutomatic selects the threshold that maximizes Metric.
	IsThresholdAutomatic bool
	Metric               eval.Metric
	// Live is nil if there is no live version.
	Live *features.LiveColumns

	// ColumnOrder names the columns that come first among the features, in order.
	ColumnOrder []string

	Scale      *bool
	Validation *float64
	Seed       uint64
	Textbook   bool
	Limits     learn.Limits
	// From is the model to warm-start from. Its encoder and classes are reused.
	From *Model
	// FromRows is the number of rows in the last fit of From.
	FromRows int
}

// Plan is a validated training request. It refers to the table's columns and does not copy them.
type Plan struct {
	Task learn.Task
	// Rows lists the table rows that have a target. Training indexes rows by their position in this list.
	Rows     features.Rows
	Target   *features.Target
	Encoder  *features.Encoder
	Excluded []features.ExcludedColumn
	// ValidationFraction is the fraction of Rows to hold out.
	ValidationFraction float64
	Split              Split
	// WeightColumn is "" if the rows have equal weights.
	WeightColumn string
	Warnings     []string

	options  Options
	outcomes features.Outcomes
	// splitter is zero for a random split, which Train sets up.
	splitter splitter
	// columns holds the column of each of Encoder.Features.
	columns []*table.Column
}

// Prepare infers the task and selects the rows and columns of t.
func Prepare(ctx context.Context, t *table.Table, o Options) (*Plan, error) {
	p := &Plan{Task: o.Task, options: o}
	var roles columnRoles
	var err error
	if o.From != nil {
		roles, err = p.inheritColumns(t)
	} else {
		roles, err = p.selectColumns(ctx, t)
	}
	if err != nil {
		return nil, err
	}
	if roles.weights != nil {
		p.WeightColumn, p.outcomes.Weights = roles.weights.Name, readWeights(roles.weights, p.Rows)
	}
	if err := cmp.Or(p.checkLoss(), p.planDecision(), ctx.Err()); err != nil {
		return nil, err
	}
	if p.Task == learn.Regression && !o.Textbook {
		p.Target = p.Target.WithLowerBounds(p.outcomes, o.From != nil)
	}
	p.chooseValidationFraction()
	if err := p.chooseSplit(ctx, roles); err != nil {
		return nil, err
	}
	return p, ctx.Err()
}

func (p *Plan) addWarning(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

func (p *Plan) selectColumns(ctx context.Context, t *table.Table) (columnRoles, error) {
	o := p.options
	roles, err := assignRoles(t, o, p.Task)
	if err != nil {
		return roles, err
	}
	p.Rows, p.Warnings, err = findWeightedRows(t, roles.targets, roles.weights)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return roles, err
	}
	p.Warnings = append(p.Warnings, roles.warnings...)
	if !o.HasExplicitTask && !o.Textbook {
		for _, column := range roles.targets {
			if err := features.CheckAmbiguousTarget(column, p.Rows); err != nil {
				return roles, err
			}
		}
	}
	if err := cmp.Or(p.buildTarget(roles.targets), ctx.Err()); err != nil {
		return roles, err
	}
	p.excludeOutliers(t, roles.targets, roles.inputs)
	selectionOptions := features.SelectionOptions{
		Target: p.Target, TextColumns: roles.text, Live: o.Live,
		Scale: !o.Textbook, KeepAll: o.Textbook || len(o.Features) > 0, Textbook: o.Textbook,
	}
	if o.Scale != nil {
		selectionOptions.Scale = *o.Scale
	}
	selection, err := features.SelectColumns(ctx, roles.inputs, p.Rows, p.outcomes, selectionOptions)
	if err != nil {
		return roles, err
	}
	p.Encoder, p.columns, p.Excluded = selection.Encoder, selection.Columns, selection.Excluded
	p.Warnings = append(p.Warnings, selection.Warnings...)
	return roles, nil
}

// findLabeledRows returns the rows that have a value in every target column.
func findLabeledRows(targets []*table.Column, rowCount int) (rows features.Rows, warnings []string, err error) {
	rows = features.FindCompleteRows(targets, rowCount)
	if rows.Count == 0 {
		return rows, nil, fault.New(fault.Unprocessable, "the table has no rows with a value for the target %.80q", targets[0].Name)
	}
	if rows.Count < rowCount {
		warnings = []string{fmt.Sprintf("left out %s with a missing target", features.FormatCount(rowCount-rows.Count, "row"))}
	}
	return rows, warnings, nil
}

// buildTarget infers the task if necessary, and reads the outcomes.
func (p *Plan) buildTarget(columns []*table.Column) (err error) {
	if p.Task == "" {
		p.Task = learn.Regression
		if len(columns) == 1 && features.LooksLikeLabels(columns[0], p.Rows) {
			p.Task = learn.Classification
		}
	}
	switch {
	case p.Task == learn.Regression:
		p.Target, err = features.NewNumericTarget(columns, p.Rows)
	case len(columns) > 1:
		err = fault.New(fault.Unprocessable, "classification takes one target, not %d; train a model for each, or send task=regression", len(columns))
	default:
		columns[0] = columns[0].AsText()
		p.Target, err = features.NewClassTarget(columns[0], p.Rows, p.options.Limits.MaxClasses)
	}
	if err == nil {
		p.outcomes = p.Target.ReadOutcomes(columns, p.Rows)
	}
	return err
}

func (p *Plan) checkLoss() error {
	switch loss := p.options.Loss; {
	case loss != "" && p.Task != learn.Regression:
		return fault.New(fault.Unprocessable, "loss=%s applies to a regression, but the task is %s; leave it out, or send task=regression", loss, p.Task)
	case loss == learn.PoissonLoss && slices.Min(p.outcomes.Values) < 0:
		return fault.New(fault.Unprocessable, "loss=poisson needs a target that is never negative, but it has the value %g", slices.Min(p.outcomes.Values))
	}
	return nil
}
