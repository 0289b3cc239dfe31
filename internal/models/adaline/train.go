package adaline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

const (
	phaseTrain = "train"
	// The default max_epochs is the number that fits in trainingBudget multiplications (a few seconds),
	// clamped to [minDefaultEpochs, maxDefaultEpochs].
	minDefaultEpochs, maxDefaultEpochs, trainingBudget = 5, 1000, 1 << 33
	// maxEvaluationRows bounds the sample on which a loss is measured, trading its precision for time.
	maxEvaluationRows = 1024
)

// trainer runs the delta rule in the shared epoch loop.
type trainer struct {
	set             *learn.TrainingSet
	config          config
	rows            []int
	inputs, targets learn.Moments
	preconditioner  preconditioner
	rule            *deltaRule
	schedule        *schedule
	reader          *learn.Reader
	recorder        *learn.Recorder
	// encoded holds rule.units converted to the encoded input space.
	encoded *kernel.Units
	// validationRows are only reported on; holdoutRows, split from the training rows, decide early stopping.
	validationRows, holdoutRows []int
	best                        *checkpoint
	// baseline is the loss of the starting weights or of zero weights, whichever is larger.
	baseline, lastLoss float64
}

func fitByDeltaRule(ctx context.Context, set *learn.TrainingSet, cfg config) (*learn.Result, error) {
	t, loop, err := newTrainer(ctx, set, cfg)
	if err != nil {
		return nil, err
	}
	epochs, reason, err := loop.Run(ctx, t)
	if err != nil {
		return nil, err
	}
	units := t.Layers()[0]
	if cfg.EarlyStopping {
		units = t.best.units
	} else if t.hasDiverged(ctx, units) {
		return nil, t.newDivergenceError()
	}
	params := learn.Params{
		"rule": cfg.Rule, "learning_rate": t.schedule.initialRate, "tolerance": loop.Tolerance, "max_epochs": loop.MaxEpochs,
		"batch_size": cfg.BatchSize, "shuffle": cfg.Shuffle, "l2": cfg.L2, "early_stopping": cfg.EarlyStopping, "trace": cfg.Trace,
	}
	t.config.AddToParams(params)
	trained := &network{units: units}
	if needsStatistics(set) {
		trained.statistics, err = estimateStatistics(ctx, set, t.rows, t.inputs, cfg.L2)
	}
	result := &learn.Result{Network: trained, Params: params, Epochs: epochs, StopReason: reason, Trace: t.recorder.Trace()}
	if cfg.Forgetting < 1 {
		result.Warnings = []string{"params.forgetting has no effect under the delta rule; use params.rule=least_squares"}
	}
	return result, cmp.Or(err, ctx.Err())
}

func newTrainer(ctx context.Context, set *learn.TrainingSet, cfg config) (*trainer, *learn.Loop, error) {
	rng := set.Rand(streamSamples)
	t := &trainer{set: set, config: cfg, rows: set.Rows, validationRows: learn.SampleRows(set.ValidationRows, maxEvaluationRows, rng)}
	if cfg.EarlyStopping {
		t.rows, t.holdoutRows = set.SplitHoldout(8*maxEvaluationRows, rng)
	}
	var err error
	t.inputs, err = learn.ComputeMoments(ctx, set.X, t.rows)
	if err != nil {
		return nil, nil, err
	}
	t.targets, err = learn.ComputeMoments(ctx, set.T, t.rows)
	if err != nil {
		return nil, nil, err
	}
	t.limitWarmStartRate()
	t.preconditioner, err = selectPreconditioner(ctx, set, t.rows, t.config, t.inputs)
	if err != nil {
		return nil, nil, err
	}
	if err := t.initialize(ctx); err != nil {
		return nil, nil, err
	}
	data, err := learn.NewPatternSource(ctx, set, t.preconditioner.transform)
	if err != nil {
		return nil, nil, err
	}
	loop := t.newLoop(data)
	t.reader = loop.Source.NewReader(loop.Cost)
	return t, loop, nil
}

// limitWarmStartRate prevents catastrophic forgetting when a warm start has few new rows. They get one
// epoch, at the rate of a running mean in which the existing network has a weight of PriorRows.
func (t *trainer) limitWarmStartRate() {
	cfg, prior := &t.config, t.set.PriorRows()
	if len(t.rows) >= prior || cfg.Rate > 0 || cfg.MaxEpochs > 0 {
		return
	}
	cfg.MaxEpochs, cfg.Rate = 1, float64(len(t.inputs.Mean)+1)/float64(len(t.rows)+prior)
	if cfg.Rule == ruleLMS {
		cfg.Rate /= 1 + t.inputs.MaxSquaredNorm + cfg.L2
	}
	cfg.Rate = learn.RoundDown(cfg.Rate)
}

// initialize creates the initial weights and the state that depends on them.
func (t *trainer) initialize(ctx context.Context) (err error) {
	if t.preconditioner.isAutomatic && t.set.WarmStart == nil && !t.config.IsSet() {
		t.config.Bias = t.targets.Mean
	}
	t.encoded, err = newInitialUnits(t.set, t.config)
	if err != nil {
		return err
	}
	t.rule = newDeltaRule(t.preconditioner.transform.TransformWeights(t.encoded), t.config, t.preconditioner, t.inputs)
	t.schedule = newSchedule(t.inputs, len(t.rows), t.config, t.preconditioner)
	t.best = &checkpoint{loss: math.Inf(1)}
	if t.config.EarlyStopping {
		t.best.update(computeMSE(ctx, t.set, t.encoded, t.holdoutRows), t.encoded)
	}
	if t.config.Trace {
		t.recorder = learn.NewRecorder(t.set, listTraceColumns(t.encoded.Count()), t.encoded.Count())
		t.recorder.SetInitialWeights(t.encoded)
	}
	zeroWeightLoss := stat.Mean(t.targets.Variance, nil) + kernel.Dot(t.targets.Mean, t.targets.Mean)/float64(len(t.targets.Mean))
	t.baseline = max(zeroWeightLoss, t.computeSampleLoss(ctx, t.encoded))
	return nil
}

func (t *trainer) newLoop(data *learn.PatternSource) *learn.Loop {
	cfg, shape := t.config, t.set.Shape()
	loop := &learn.Loop{
		Source: data, Rows: t.rows, MaxEpochs: cfg.MaxEpochs,
		Cost: estimatePatternCost(shape.Outputs, shape.Inputs), Observer: t.set.Observer,
	}
	if t.preconditioner.transform != nil && t.preconditioner.transform.Rotation != nil {
		loop.Cost += shape.Inputs * shape.Inputs / 8 // a multiplication in a matrix product is about 8 times cheaper
	}
	if cfg.Shuffle {
		loop.Shuffle = t.set.Rand(streamOrder)
	}
	if cfg.MaxEpochs == 0 {
		loop.MaxEpochs = min(max(trainingBudget/(2*len(t.rows)*loop.Cost), minDefaultEpochs), maxDefaultEpochs, shape.Limits.MaxEpochs)
	}
	// The default tolerance is a weight change that is negligible relative to the scales of inputs and targets.
	const relativeTolerance = 1e-8
	weightScale := math.Sqrt(slices.Min(t.targets.Variance) / max(1, slices.Max(t.inputs.Variance)))
	epochRate := min(1, t.schedule.initialRate*float64(len(t.rows)))
	loop.Tolerance = learn.ValueOr(cfg.Tolerance, learn.RoundDown(max(relativeTolerance*weightScale*epochRate, 1e-300)))
	return loop
}

func (t *trainer) Layers() []*kernel.Units {
	t.preconditioner.transform.InverseTransformWeights(t.encoded, t.rule.units)
	return []*kernel.Units{t.encoded}
}

func (t *trainer) TrainBatch(ctx context.Context, block learn.Block) error {
	alpha, n, i := t.schedule.getRate(block.Progress), len(block.Rows), 0
	for ; i < n && t.recorder.HasCapacity(); i++ {
		values := t.rule.computeTraceValues(block, i, t.set.Task)
		if err := t.rule.applyDeltaRule(ctx, block.Slice(i, i+1), alpha, block.IsLast && i == n-1); err != nil {
			return err
		}
		t.recorder.Add(block, i, values, t.Layers()...)
	}
	return t.rule.applyDeltaRule(ctx, block.Slice(i, n), alpha, block.IsLast)
}

// EndEpoch reports the mean squared error of the epoch's patterns, each as it was presented.
func (t *trainer) EndEpoch(ctx context.Context, belowTolerance bool) (learn.Epoch, learn.StopReason, error) {
	const maxLossGrowth = 1e12
	errors := t.rule.drainErrors(len(t.rows))
	t.lastLoss = stat.Mean(errors, nil)
	if !(t.lastLoss <= learn.ClampToFinite(maxLossGrowth*t.baseline)) {
		return learn.Epoch{}, "", t.newDivergenceError()
	}
	entry := learn.Epoch{Phase: phaseTrain, Loss: t.lastLoss}
	if len(t.validationRows) > 0 {
		entry.ValidationLoss = new(computeMSE(ctx, t.set, t.encoded, t.validationRows))
	}
	t.schedule.update(errors)
	reason, err := t.checkStopping(ctx, belowTolerance)
	return entry, reason, err
}

func (t *trainer) newDivergenceError() error {
	stableRate := t.inputs.StableRate(t.config.L2)
	if t.config.Rule == ruleNLMS {
		stableRate = learn.RoundDown(0.5 / (1 + t.config.L2/t.preconditioner.meanSquaredNorm))
	}
	return learn.NewDivergenceError(t.schedule.initialRate, stableRate)
}

func (t *trainer) computeSampleLoss(ctx context.Context, units *kernel.Units) float64 {
	return computeMSE(ctx, t.set, units, learn.SampleRows(t.rows, maxEvaluationRows, t.set.Rand(streamSamples)))
}

// computeMSE returns the finite, weighted mean of (t − net)² over rows and outputs. The result is undefined if ctx is canceled.
func computeMSE(ctx context.Context, set *learn.TrainingSet, units *kernel.Units, rows []int) float64 {
	nets, sum, totalWeight := make([]float64, units.Count()), 0.0, 0.0
	for i, row := range rows {
		if i%16 == 0 && ctx.Err() != nil {
			break
		}
		units.ComputeNets(nets, set.X.RawRowView(row))
		for j, target := range set.T.RawRowView(row) {
			sum += set.GetWeight(row) * (target - nets[j]) * (target - nets[j])
		}
		totalWeight += set.GetWeight(row)
	}
	return learn.ClampToFinite(sum / (totalWeight * float64(len(nets))))
}
