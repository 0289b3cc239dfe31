// Package adaline trains Widrow and Hoff's adaptive linear unit, net = w·x + b, by the delta rule
// (delta_rule.go) or by solving for the optimum that the rule approaches (leastsquares.go). recursive.go
// updates a trained unit on new rows.
package adaline

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// Algorithm implements learn.Algorithm for ADALINE.
type Algorithm struct{}

const (
	ruleLMS          = "lms"
	ruleNLMS         = "nlms"
	ruleLeastSquares = "least_squares"
)

// The random streams, for TrainingSet.Rand.
const (
	streamOrder = iota
	streamSamples
)

// Describe lists the algorithm's tasks and parameters.
func (Algorithm) Describe() learn.Description {
	zero, one := new(0.0), new(1.0)
	return learn.Description{
		Name:              "adaline",
		Summary:           "A linear unit for each output, trained by the delta rule or solved exactly. The fastest algorithm, and the easiest to read.",
		Tasks:             []learn.Task{learn.Classification, learn.Regression, learn.Forecast},
		SupportsWarmStart: true, RefitsFromScratch: true,
		Params: []learn.ParamSpec{
			{Name: "rule", Kind: learn.Choice, Choices: []string{ruleLMS, ruleNLMS, ruleLeastSquares}, Default: ruleLMS,
				Description: "lms is the delta rule; nlms divides each step by 1 + |x|²; least_squares solves for the optimum."},
			{Name: "learning_rate", Kind: learn.Number, Minimum: zero, ExclusiveMinimum: true,
				Description: "A given rate stays constant. Otherwise a stable one is derived from the data, and decays."},
			{Name: "tolerance", Kind: learn.Number, Minimum: zero,
				Description: "Stop when no weight's net change over an epoch exceeds this. 0 runs all of max_epochs."},
			{Name: "max_epochs", Kind: learn.Integer, Minimum: one,
				Description: "The most passes over the rows. Unless given, 1,000, or fewer on a large table."},
			{Name: "batch_size", Kind: learn.Integer, Minimum: one, Default: 1,
				Description: "The number of patterns whose steps are averaged into one update."},
			{Name: "shuffle", Kind: learn.Boolean, Default: true, Description: "Present the rows in a new order in each epoch."},
			{Name: "l2", Kind: learn.Number, Minimum: zero,
				Description: "Minimize the mean squared error plus l2·|w|². The bias is not penalized. Unless given, 0, or chosen on a wide table."},
			{Name: "early_stopping", Kind: learn.Boolean, Default: false,
				Description: "Set a quarter of the rows aside, stop when their error no longer falls, and keep the best weights."},
			{Name: "initial_weights", Kind: learn.Matrix, Description: "A row for each output, or one flat list. Zero unless given."},
			{Name: "initial_bias", Kind: learn.Numbers,
				Description: "One for each output, or one for all. Unless given, zero, or the target's mean under an automatic rate."},
			{Name: "trace", Kind: learn.Boolean, Default: false, Description: "Record the textbook's table, pattern by pattern."},
			learn.ForgettingParam(),
		},
	}
}

// config holds the user's params. Training selects the value of a nil or zero field.
type config struct {
	learn.InitialWeights
	Rule          string   `json:"rule"`
	Rate          float64  `json:"learning_rate"`
	Tolerance     *float64 `json:"tolerance"`
	MaxEpochs     int      `json:"max_epochs"`
	BatchSize     int      `json:"batch_size"`
	Shuffle       bool     `json:"shuffle"`
	L2            float64  `json:"l2"`
	EarlyStopping bool     `json:"early_stopping"`
	Trace         bool     `json:"trace"`
	Forgetting    float64  `json:"forgetting"`
}

func decodeConfig(shape learn.DatasetShape, params learn.Params) (config, error) {
	cfg := config{Rule: ruleLMS, BatchSize: 1, Shuffle: !shape.Textbook, Forgetting: 1}
	if !shape.Loss.IsSquared() {
		cfg.Rule = ruleLeastSquares
	}
	if err := cmp.Or(params.Decode(&cfg), checkLoss(shape.Loss, params)); err != nil {
		return cfg, err
	}
	if cfg.EarlyStopping && cfg.Rule != ruleLeastSquares && shape.Rows < minRowsForHoldout {
		return cfg, fault.New(fault.Unprocessable, "params.early_stopping needs at least %d rows, and there are %d", minRowsForHoldout, shape.Rows)
	}
	if err := cfg.Check(shape.Outputs, shape.Inputs); err != nil {
		return cfg, err
	}
	return cfg, learn.CheckLimit("params.max_epochs", cfg.MaxEpochs, shape.Limits.MaxEpochs, "--max-epochs")
}

// Check rejects parameters that are invalid for shape, and returns an upper bound on the memory of training.
func (Algorithm) Check(shape learn.DatasetShape, params learn.Params) (int64, error) {
	cfg, err := decodeConfig(shape, params)
	if err != nil {
		return 0, err
	}
	const weightCopies = 8
	memory := weightCopies*kernel.UnitsBytes(shape.Outputs, shape.Inputs) + learn.LoopBytes(shape) + estimateStatisticsBytes(shape)
	if !shape.Loss.IsSquared() {
		memory += 8 * int64(shape.Rows) * int64(shape.Outputs+3) // the residuals and weights of fitByIRLS
	}
	if cfg.Rule == ruleLeastSquares {
		return memory + kernel.LeastSquaresBytes(shape.Inputs+1, shape.Outputs), nil
	}
	if shape.IsWeighted { // see prefersLeastSquares
		memory += kernel.LeastSquaresBytes(min(shape.Inputs, shape.Rows/minRowsPerInput)+1, shape.Outputs)
	}
	memory += estimateWhiteningBytes(shape) + estimatePenaltyBytes(shape)
	if !cfg.Trace {
		return memory, nil
	}
	trace, err := learn.CheckTrace(shape, len(listTraceColumns(shape.Outputs)), shape.Outputs)
	return memory + trace, err
}

// Fit trains one ADALINE for each output.
func (Algorithm) Fit(ctx context.Context, set *learn.TrainingSet, params learn.Params) (*learn.Result, error) {
	cfg, err := decodeConfig(set.Shape(), params)
	if err != nil {
		return nil, err
	}
	set, err = set.NormalizeWeights()
	if err != nil {
		return nil, err
	}
	var result *learn.Result
	switch {
	case cfg.isRecursive(set, params):
		result, err = fitRecursively(ctx, set, cfg, params)
	case cfg.Rule != ruleLeastSquares && !prefersLeastSquares(set, params):
		set, err = set.ResampleByWeight()
		if err != nil {
			return nil, err
		}
		if _, hasL2 := params["l2"]; !hasL2 && cfg.needsAutomaticL2(set) {
			cfg.L2, err = selectL2(ctx, set)
			if err != nil {
				return nil, err
			}
		}
		return fitByDeltaRule(ctx, set, cfg)
	case set.Loss.IsSquared():
		result, err = fitByLeastSquares(ctx, set, cfg.L2)
	default:
		result, err = fitByIRLS(ctx, set, cfg.L2)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if _, isUsed := result.Params[name]; !isUsed {
			result.Warnings = append(result.Warnings, "params."+name+" has no effect under params.rule=least_squares")
		}
	}
	return result, nil
}

// minRowsPerInput is the ratio from which least squares needs no penalty.
const minRowsPerInput = 10

// prefersLeastSquares reports whether to solve a default fit of weighted rows exactly. The delta rule only
// approximates the weights, by resampling.
func prefersLeastSquares(set *learn.TrainingSet, params learn.Params) bool {
	return set.Weights != nil && len(params) == 0 && set.WarmStart == nil && !set.Textbook && len(set.Rows) >= minRowsPerInput*set.Shape().Inputs
}

// newInitialUnits returns the initial weights, in the encoded space.
func newInitialUnits(set *learn.TrainingSet, cfg config) (*kernel.Units, error) {
	shape := set.Shape()
	if set.WarmStart == nil {
		units := kernel.NewUnits(shape.Outputs, shape.Inputs)
		cfg.Apply(units)
		return units, nil
	}
	if cfg.IsSet() {
		return nil, fault.New(fault.Unprocessable, "from gives the starting weights; leave out params.initial_weights and params.initial_bias")
	}
	start, err := getStart(set)
	if err != nil {
		return nil, err
	}
	return start.units.Clone(), nil
}
