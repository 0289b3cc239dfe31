package models

import (
	"cmp"
	"context"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/forecast"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
	"github.com/radialine/radialine/internal/timeseries"
)

// ForecastModel is a model of task forecast.
type ForecastModel struct{ *forecast.Forecaster }

// LabeledFields returns the same columns as Fields, which include the target.
func (m *ForecastModel) LabeledFields() []table.Field { return m.Fields() }

// PredictionBytes estimates the memory that Evaluate needs for rowCount rows.
func (m *ForecastModel) PredictionBytes(rowCount int) int64 { return 32 * int64(rowCount) }

// Forecast continues the training series, or those in the request's history.
func (m *ForecastModel) Forecast(ctx context.Context, r forecast.Request) (response *forecast.Response, err error) {
	if r.History != nil {
		r.History, err = features.ConvertTable(r.History, m.Fields())
		if err != nil {
			return nil, err
		}
	}
	parallel.RequestYield()
	return m.Forecaster.Forecast(ctx, r)
}

// Evaluate is Backtest without a memory limit.
func (m *ForecastModel) Evaluate(ctx context.Context, t *table.Table) (*eval.Evaluation, error) {
	return m.Backtest(ctx, t, nil)
}

// Backtest scores the model on t. It reserves the memory that depends on the number and length of the series.
func (m *ForecastModel) Backtest(ctx context.Context, t *table.Table, reserve forecast.ReserveFunc) (*eval.Evaluation, error) {
	t, err := features.ConvertTable(t, m.Fields())
	if err != nil {
		return nil, err
	}
	scores, warnings, err := m.Forecaster.Evaluate(ctx, t, reserve)
	if err != nil {
		return nil, err
	}
	return &eval.Evaluation{Metrics: convertForecastScores(scores), Warnings: append([]string{}, warnings...)}, nil
}

func (o Options) checkForecast() error {
	switch {
	case o.Lags != nil && *o.Lags < 1:
		return fault.New(fault.Invalid, "lags must be 1 or more, not %d", *o.Lags)
	case o.Horizon != nil && *o.Horizon < 1:
		return fault.New(fault.Invalid, "horizon must be 1 or more, not %d", *o.Horizon)
	case o.Season != nil && *o.Season < 0:
		return fault.New(fault.Invalid, "season must be a number of steps, or 0 for none, not %d", *o.Season)
	}
	return timeseries.Options{Gaps: o.Gaps, Aggregate: o.Aggregate, Frequency: o.Frequency}.Check()
}

func (p *Plan) prepareForecast(ctx context.Context, t *table.Table) error {
	options, err := p.buildForecastOptions(t)
	if err != nil {
		return err
	}
	learners, err := p.selectForecastLearners()
	if err != nil {
		return err
	}
	f, err := forecast.Prepare(ctx, t, options, learners)
	if err != nil {
		return err
	}
	names := table.FieldNames(f.Fields, nil)
	p.forecast, p.Target, p.Rows, p.Inputs = f, names[len(names)-1:], f.Values, options.Lags
	p.Frequency, p.Validation, p.Memory, p.Warnings = f.Frequency, f.Validation, f.EstimateMemory(), prependWarnings(p.Warnings, f.Warnings)
	for _, field := range f.Fields {
		p.Features = append(p.Features, Feature{Name: field.Name, Type: field.Type})
	}
	for _, name := range f.Unused {
		p.Excluded = append(p.Excluded, features.ExcludedColumn{Name: name, Reason: "a forecast uses a column only if features names it"})
	}
	return nil
}

func (p *Plan) buildForecastOptions(t *table.Table) (forecast.Options, error) {
	o, finder := p.options, features.NewColumnFinder(t)
	var err error
	findNames := func(option string, names Names) []string {
		indexes, findErr := finder.Find(option, names)
		err = cmp.Or(err, findErr)
		return table.Gather(finder.Names, indexes)
	}
	targets := findNames("target", o.Target)
	columns := timeseries.Options{
		Time: findNames("time", o.Time), Series: findNames("series", o.Series), Ignore: findNames("ignore", o.Ignore),
		Covariates: findNames("features", o.Features), Gaps: o.Gaps, Aggregate: o.Aggregate, Frequency: o.Frequency,
	}
	switch {
	case err != nil:
		return forecast.Options{}, err
	case p.from != nil:
		return forecast.Options{}, fault.New(fault.Unprocessable, "a forecast cannot be continued with from; send the new values to /forecast as history, or train without from")
	case len(targets) > 1:
		return forecast.Options{}, fault.New(fault.Unprocessable, "a forecast takes one target, not %d; train a model for each, or stack them in one column and name them with series", len(targets))
	}
	columns.Target = targets[0]
	columns.Covariates = slices.DeleteFunc(columns.Covariates, func(name string) bool { return slices.Contains(columns.Ignore, name) })
	options := forecast.Options{
		Options: columns,
		Lags:    *cmp.Or(o.Lags, new(0)), Horizon: *cmp.Or(o.Horizon, new(0)), Validation: o.Validation,
		Unscaled: !*cmp.Or(o.Scale, new(true)), Textbook: o.Preset == Textbook, Seed: uint64(o.Seed), Limits: p.limits,
	}
	if o.Season != nil {
		options.Season = max(*o.Season, 1)
	}
	return options, nil
}

// selectForecastLearners returns the requested algorithms that support forecasts, and sets Algorithm.
func (p *Plan) selectForecastLearners() (learners []forecast.Learner, err error) {
	candidates, err := parseCandidates(p.options.Algorithm, p.options.Params)
	if err != nil {
		return nil, err
	}
	p.Algorithm = cmp.Or(p.options.Algorithm, candidates[0].Name())
	for _, c := range candidates {
		if checkTask(c.Algorithm, learn.Forecast) == nil {
			learners = append(learners, forecast.Learner{Algorithm: c.Algorithm, Params: c.Params})
		}
	}
	if len(learners) == 0 {
		return nil, checkTask(candidates[0].Algorithm, learn.Forecast)
	}
	return learners, nil
}

func (p *Plan) trainForecast(ctx context.Context, observer learn.Observer) (*Model, *learn.Trace, error) {
	result, err := p.forecast.Train(ctx, observer)
	if err != nil {
		return nil, nil, err
	}
	f, leading := result.Forecaster, result.Leading
	report := &Report{
		Algorithm: f.Algorithm(), Task: p.Task, Target: p.Target, Features: p.Features, Rows: p.Rows,
		Params: leading.Params, Seed: p.options.Seed, Preset: p.options.Preset, Forecast: f.Summary(),
		Metrics: SplitMetrics{Train: convertForecastScores(result.Train), Validation: convertForecastScores(result.Validation)},
		Epochs:  leading.Epochs, StopReason: leading.StopReason, Warnings: prependWarnings(p.Warnings, result.Warnings),
	}
	skill := computeForecastSkill(cmp.Or(result.Validation, result.Train))
	if result.Validation != nil && skill.Skill < 0 {
		report.Warnings = prependWarnings(report.Warnings, []string{"on the latest values the model did worse than the trivial baseline, the seasonal-naive forecast"})
	}
	return &Model{taskModel: &ForecastModel{f}, report: report, skill: skill}, leading.Trace, nil
}

func convertForecastScores(s *forecast.Scores) *eval.Metrics {
	if s == nil {
		return nil
	}
	convertErrors := func(e forecast.Errors) eval.TaskMetrics {
		return eval.TaskMetrics{
			RegressionMetrics: &eval.RegressionMetrics{RMSE: eval.FiniteOrNil(e.RMSE), MAE: eval.FiniteOrNil(e.MAE), R2: eval.FiniteOrNil(e.R2)},
			ForecastMetrics:   &eval.ForecastMetrics{MASE: eval.FiniteOrNil(e.MASE)},
		}
	}
	metrics := &eval.Metrics{TaskMetrics: convertErrors(s.Errors), Rows: s.Forecasts, Baseline: new(convertErrors(s.Naive))}
	metrics.Coverage, metrics.Origins = eval.FiniteOrNil(s.Coverage), s.Origins
	return metrics
}

// computeForecastSkill uses the seasonal-naive forecast as the baseline. Backtest errors are correlated, so only
// a large skill is significant.
func computeForecastSkill(s *forecast.Scores) eval.SkillScore {
	const minSignificantSkill = 0.5
	if s == nil {
		return eval.SkillScore{}
	}
	return eval.SkillScore{Score: eval.FiniteOrNil(s.R2), BaselineScore: eval.FiniteOrNil(s.Naive.R2), Skill: s.Skill, Significant: s.Skill >= minSignificantSkill}
}
