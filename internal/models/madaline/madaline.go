// Package madaline trains networks of many ADALINEs with sign outputs: under a fixed vote by Rule I
// (rule1.go), or in trained layers by Rule II (rule2.go).
package madaline

import (
	"context"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// Algorithm implements learn.Algorithm for MADALINE.
type Algorithm struct{}

const (
	ruleI  = "mr1"
	ruleII = "mr2"

	logicOr       = "or"
	logicAnd      = "and"
	logicMajority = "majority"

	// maxLayers bounds the hidden layers of Rule II, because each trial flip propagates through all of them.
	maxLayers = 16
)

// Describe lists the algorithm's tasks and parameters.
func (Algorithm) Describe() learn.Description {
	zero, one := new(0.0), new(1.0)
	return learn.Description{
		Name:              "madaline",
		Summary:           "Hidden ADALINEs with sign outputs, under a fixed vote (Rule I) or trained layers (Rule II). Class borders are made of flat pieces.",
		Tasks:             []learn.Task{learn.Classification},
		SupportsWarmStart: true,
		Params: []learn.ParamSpec{
			{Name: "rule", Kind: learn.Choice, Choices: []string{ruleI, ruleII}, Default: ruleI,
				Description: "mr1 trains the units under a fixed vote; mr2 trains every layer. Several hidden layers imply mr2."},
			{Name: "hidden", Kind: learn.Integers, Minimum: one,
				Description: "Hidden units: for each class under mr1; in each layer, as a list, under mr2."},
			{Name: "logic", Kind: learn.Choice, Choices: []string{logicOr, logicAnd, logicMajority},
				Description: "The vote of mr1: it fires when one, all, or more than half of the units do."},
			{Name: "learning_rate", Kind: learn.Number, Minimum: zero, ExclusiveMinimum: true,
				Description: "A given rate stays constant. Otherwise the step is divided by 1 + |x|², and decays."},
			{Name: "margin", Kind: learn.Number, Minimum: zero,
				Description: "An output counts as an error until its score is this far on the correct side. Below 1; 0, as in the textbook, if a rate or starting weights are given."},
			{Name: "tolerance", Kind: learn.Number, Minimum: zero, Default: defaultTolerance,
				Description: "Stop when no weight's net change over an epoch exceeds this. 0 turns the test off."},
			{Name: "max_epochs", Kind: learn.Integer, Minimum: one, Description: "The most passes over the rows in one run."},
			{Name: "restarts", Kind: learn.Integer, Minimum: zero,
				Description: "The most further runs from new random weights, while errors remain. The best run is kept."},
			{Name: "shuffle", Kind: learn.Boolean, Default: true, Description: "Present the rows in a new order in each epoch."},
			{Name: "initial_weights", Kind: learn.Matrix,
				Description: "The first hidden layer: a row for each unit, or one flat list. Small and random unless given."},
			{Name: "initial_bias", Kind: learn.Numbers, Description: "One for each unit of the first hidden layer, or one for all."},
			{Name: "trace", Kind: learn.Boolean, Default: false, Description: "Record the textbook's table, pattern by pattern."},
		},
	}
}

// config holds the user's params. Training selects the value of a nil or zero field.
type config struct {
	learn.InitialWeights
	architecture
	Rate      float64  `json:"learning_rate"`
	Margin    *float64 `json:"margin"`
	Tolerance float64  `json:"tolerance"`
	MaxEpochs int      `json:"max_epochs"`
	Restarts  *int     `json:"restarts"`
	Shuffle   bool     `json:"shuffle"`
	Trace     bool     `json:"trace"`
}

func decodeConfig(shape learn.DatasetShape, params learn.Params) (config, error) {
	cfg := config{Tolerance: defaultTolerance, Shuffle: !shape.Textbook}
	if err := params.Decode(&cfg); err != nil {
		return cfg, err
	}
	if cfg.Rule == "" && len(cfg.Hidden) > 1 {
		cfg.Rule = ruleII
	}
	count := cfg.UnitCount(shape.Inputs)
	if cfg.Hidden == nil && count > 0 {
		cfg.Hidden = []int{max(1, count/cfg.countParts(shape.Outputs))}
	}
	return cfg, cfg.check(shape)
}

func (cfg config) check(shape learn.DatasetShape) error {
	reject := func(format string, args ...any) error { return fault.New(fault.Unprocessable, format, args...) }
	switch {
	case shape.Task != learn.Classification:
		return reject("madaline only classifies; for a %s use algorithm=rbf or adaline", shape.Task)
	case cfg.Rule == ruleI && len(cfg.Hidden) > 1:
		return reject("Rule I has one hidden layer; give one count in params.hidden, or params.rule=mr2")
	case cfg.Rule == ruleII && cfg.Logic != "":
		return reject("Rule II trains its output layer; leave out params.logic, or give params.rule=mr1")
	case len(cfg.Hidden) > maxLayers:
		return reject("params.hidden lists %d layers; give at most %d", len(cfg.Hidden), maxLayers)
	case learn.ValueOr(cfg.Margin, 0) >= 1:
		return reject("params.margin must be below 1, the size of the targets")
	case cfg.Weights != nil && learn.ValueOr(cfg.Restarts, 0) > 0:
		return reject("params.initial_weights fixes the start, so there is nothing to restart; leave out params.restarts")
	}
	return cfg.checkSizes(shape)
}

func (cfg config) checkSizes(shape learn.DatasetShape) error {
	limits := shape.Limits
	if err := learn.CheckLimit("params.max_epochs", cfg.MaxEpochs, limits.MaxEpochs, "--max-epochs"); err != nil {
		return err
	}
	if err := learn.CheckLimit("params.restarts", learn.ValueOr(cfg.Restarts, 0), limits.MaxRestarts, "--max-restarts"); err != nil || cfg.Hidden == nil {
		return err
	}
	if err := learn.CheckLimit("params.hidden", slices.Max(cfg.Hidden), limits.MaxHidden, "--max-hidden"); err != nil {
		return err
	}
	if err := learn.CheckLimit("the number of hidden units in all", cfg.countUnits(shape.Outputs), limits.MaxHidden, "--max-hidden"); err != nil {
		return err
	}
	return cfg.Check(cfg.Hidden[0]*cfg.countParts(shape.Outputs), shape.Inputs)
}

// Check rejects parameters that are invalid for shape, and returns an upper bound on the memory of training.
func (Algorithm) Check(shape learn.DatasetShape, params learn.Params) (int64, error) {
	cfg, err := decodeConfig(shape, params)
	if err != nil {
		return 0, err
	}
	levels := buildSearchGrid(shape, cfg)
	lastLevel := levels[len(levels)-1]
	largest := lastLevel[len(lastLevel)-1]
	// A run holds five copies of the weights. Tuning has concurrent runs, and a final run follows the best so far.
	weightCopies := int64(5*min(len(lastLevel), parallel.PoolSize()) + 4)
	var memory int64
	for _, layer := range largest.listLayerShapes(shape) {
		memory += weightCopies * kernel.UnitsBytes(layer.units, layer.inputs)
	}
	memory += learn.LoopBytes(shape)
	if !cfg.Trace {
		return memory, nil
	}
	trace, err := learn.CheckTrace(shape, len(largest.listTraceColumns(shape.Outputs)), largest.Hidden[0]*largest.countParts(shape.Outputs))
	return memory + trace, err
}

// Fit selects the unset parts of the architecture, then trains it on all rows.
func (Algorithm) Fit(ctx context.Context, set *learn.TrainingSet, params learn.Params) (*learn.Result, error) {
	cfg, err := decodeConfig(set.Shape(), params)
	if err != nil {
		return nil, err
	}
	f, err := newFitter(ctx, set, cfg)
	if err != nil {
		return nil, err
	}
	selected, err := f.selectArchitecture(ctx)
	if err != nil {
		return nil, err
	}
	result, err := f.fit(ctx, selected)
	if err != nil {
		return nil, err
	}
	result.Refit = func(ctx context.Context, fullSet *learn.TrainingSet) (*learn.Result, error) {
		f, err := newFitter(ctx, fullSet, cfg)
		if err != nil {
			return nil, err
		}
		return f.fit(ctx, selected)
	}
	return result, nil
}
