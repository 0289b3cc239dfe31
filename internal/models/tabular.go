package models

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

func (p *Plan) prepareTabular(ctx context.Context, t *table.Table) (err error) {
	o := p.options
	options := tabular.Options{
		Task: p.Task, HasExplicitTask: o.Task != "", Target: o.Target, Features: o.Features, Ignore: o.Ignore, Categorical: o.Categorical,
		Text: o.Text, Group: o.Group, OrderBy: o.OrderBy, IsSplitRandom: o.Split == string(tabular.RandomSplit),
		Weight: o.Weight, Decision: tabular.DecisionOptions{Positive: o.Positive, Threshold: o.parseThreshold()},
		IsThresholdAutomatic: o.Threshold == automaticThreshold, Metric: o.Metric,
		Loss: o.Loss, Live: p.describeLiveColumns(),
		Scale: o.Scale, Validation: o.Validation, Seed: uint64(o.Seed), Textbook: o.Preset == Textbook, Limits: p.limits,
	}
	if !o.hasListParam() {
		options.ColumnOrder = ListColumnNames(p.liveColumns)
	}
	p.Algorithm = o.Algorithm
	if p.from != nil {
		options.From, err = p.getWarmStartModel()
		if err != nil {
			return err
		}
		p.Algorithm, options.FromRows = p.from.report.Algorithm, p.from.report.Rows
		if o.Params["rule"] == nil {
			p.options.Loss = cmp.Or(o.Loss, p.from.report.Loss)
			options.Loss = p.options.Loss
		}
	} else if o.Params["forgetting"] != nil {
		p.Warnings = append(p.Warnings, "params.forgetting has no effect without from")
		p.options.Params = maps.Clone(o.Params)
		delete(p.options.Params, "forgetting")
	}
	plan, err := tabular.Prepare(ctx, t, options)
	if err != nil {
		return err
	}
	p.tabular, p.Task, p.Rows, p.Validation = plan, plan.Task, plan.Rows.Count, plan.ValidationFraction
	p.Target, p.Classes = table.FieldNames(plan.Target.Fields, nil), plan.Target.ClassesJSON()
	p.Features, p.Inputs = describeFeatures(plan.Encoder), plan.Encoder.Inputs
	if p.Validation > 0 {
		p.Split = &plan.Split
	}
	p.Excluded = append(p.Excluded, plan.Excluded...)
	p.Warnings = prependWarnings(p.Warnings, plan.Warnings)
	return p.selectCandidates()
}

// describeLiveColumns returns nil if there is no live version.
func (p *Plan) describeLiveColumns() *features.LiveColumns {
	if p.liveColumns == nil {
		return nil
	}
	sent := slices.DeleteFunc(slices.Clone(p.liveColumns), func(column InputColumn) bool { return column.Dropped })
	return &features.LiveColumns{Sent: table.NewIndex(ListColumnNames(sent)), Excluded: table.NewIndex(p.liveExcluded)}
}

// getWarmStartModel returns the model that the option from names, if the other options are compatible with it.
func (p *Plan) getWarmStartModel() (*tabular.Model, error) {
	previous, o := p.from.report, p.options
	switch {
	case o.Algorithm != "" && o.Algorithm != previous.Algorithm:
		return nil, fault.New(fault.Unprocessable, "from names a model of algorithm %s, so algorithm cannot be %s", previous.Algorithm, o.Algorithm)
	case p.Task != previous.Task:
		return nil, fault.New(fault.Unprocessable, "from names a model of task %s, so task cannot be %s", previous.Task, p.Task)
	case !HaveSameNames(o.Target, previous.Target):
		return nil, fault.New(fault.Unprocessable, "from names a model whose target is %.80q, so target cannot be %.80q", previous.Target, o.Target)
	}
	return p.from.Tabular()
}

// selectCandidates keeps the requested algorithms that accept the task and the data, and estimates the memory.
func (p *Plan) selectCandidates() error {
	candidates, err := parseCandidates(p.Algorithm, p.options.Params)
	if err != nil {
		return err
	}
	p.Algorithm = cmp.Or(p.Algorithm, candidates[0].Name())
	var firstErr error
	for _, c := range candidates {
		var memory int64
		err := checkTask(c.Algorithm, p.Task)
		if err == nil {
			memory, err = p.tabular.EstimateMemory(c, len(candidates) > 1)
		}
		if err != nil {
			firstErr = cmp.Or(firstErr, err)
			continue
		}
		p.candidates = append(p.candidates, c)
		p.Memory = max(p.Memory, memory)
	}
	if len(p.candidates) == 0 {
		return firstErr
	}
	return nil
}

// inheritValidation gives a refinement with too few validation rows the earlier model's validation metrics, since
// promotion and monitoring compare later rows with them. It returns the skill score to record.
func (p *Plan) inheritValidation(report *Report, skill eval.SkillScore) eval.SkillScore {
	const minValidationRows = 50
	validation, previous := report.Metrics.Validation, p.from.report
	if previous.Metrics.Validation == nil || p.options.Validation != nil || validation != nil && validation.Rows >= minValidationRows {
		skill.Significant = skill.Significant || p.from.skill.Significant
		return skill
	}
	report.Metrics.Validation, report.Metrics.KnownGroups, report.Split = previous.Metrics.Validation, previous.Metrics.KnownGroups, previous.Split
	report.Importance, report.ActualVsPredicted = previous.Importance, previous.ActualVsPredicted
	report.Warnings = append(report.Warnings, "there are too few new rows to validate on, so the validation metrics are those of the model in from")
	return p.from.skill
}

func (p *Plan) trainTabular(ctx context.Context, observer learn.Observer) (*Model, *learn.Trace, error) {
	r, err := p.tabular.Train(ctx, p.candidates, observer)
	if err != nil {
		return nil, nil, err
	}
	r.Model.AddTraceEncoding(r.Trace)
	report := &Report{
		Algorithm: r.Algorithm, Task: p.Task, Target: p.Target, Features: p.Features, Classes: p.Classes, Rows: p.Rows,
		Params: r.Fit.Params, Seed: p.options.Seed, Preset: p.options.Preset, Metrics: SplitMetrics{Train: r.TrainMetrics},
		Decision: r.Model.DescribeDecision(), Weight: p.tabular.WeightColumn,
		Loss: p.options.Loss, Split: p.Split, Excluded: p.tabular.Excluded,
		Importance: r.Importance, ActualVsPredicted: r.ActualVsPredicted, Candidates: r.Candidates,
		Epochs: r.Fit.Epochs, StopReason: r.Fit.StopReason, Warnings: prependWarnings(p.Warnings, r.Warnings),
	}
	report.InputColumns = p.inheritInputColumns()
	if r.Validation != nil {
		report.Metrics.Validation = r.Validation.Metrics
	}
	if r.KnownGroups != nil {
		report.Metrics.KnownGroups = r.KnownGroups.Metrics
	}
	skill := r.Skill
	if r.IsRefinement {
		skill = p.inheritValidation(report, skill)
	}
	data := &TrainingData{IsWarmStart: p.from != nil, table: p.table, options: p.options, rows: p.tabular.Rows, holdout: r.Validation}
	return &Model{taskModel: r.Model, report: report, skill: skill, trainingData: data}, r.Trace, nil
}
