package madaline

import (
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// ruleTrainer updates a network on the patterns that it misclassifies, by Rule I or Rule II.
type ruleTrainer interface {
	trainPatterns(ctx context.Context, patterns kernel.Patterns, step stepSize) (epochCounts, error)
	// forward returns the nets of each hidden layer, and those of the output units.
	forward(x []float64) (hidden [][]float64, outputs []float64)
}

// epochCounts counts the outputs with the wrong sign, and the updates, which include margin violations.
type epochCounts struct{ signErrors, updates int }

func (c *epochCounts) add(other epochCounts) {
	c.signErrors += other.signErrors
	c.updates += other.updates
}

// run is the training of one network from one initialization. It keeps the best weights seen (the pocket algorithm).
type run struct {
	*fitter
	rule ruleTrainer
	// transformed is the network in training, and encoded its conversion to the encoded input space.
	transformed, encoded *network
	attempt              int
	rows                 []int
	// checkpointRows are the training rows on which weights are compared; validationRows are only reported on.
	checkpointRows, validationRows []int
	recorder                       *learn.Recorder
	// checkpointFrom is the progress from which each epoch's weights are candidates for the best.
	checkpointFrom float64
	// maxWeight is the weight magnitude above which the run has diverged.
	maxWeight float64

	count    epochCounts
	progress float64

	best          *network
	bestErrorRate float64
	epochs        int
	reason        learn.StopReason
}

// newRun prepares a run whose weights and order of rows depend on the seed and the attempt.
func (f *fitter) newRun(a architecture, rows []int, attempt int) *run {
	const maxWeightGrowth = 1e9
	r := &run{fitter: f, attempt: attempt, rows: rows, maxWeight: math.MaxFloat64}
	r.transformed = f.newInitialNetwork(a, f.set.Rand(streamRuns+2*uint64(attempt)))
	r.encoded = r.transformed.clone()
	if f.Rate > 0 {
		r.maxWeight = learn.ClampToFinite(maxWeightGrowth * (1 + learn.MaxAbsWeight(r.transformed.layers...)))
	}
	if a.Rule == ruleII {
		r.rule = newRuleIITrainer(r.transformed, f.getMargin())
	} else {
		r.rule = newRuleITrainer(r.transformed, f.getMargin(), a.estimateCost(f.shape))
	}
	return r
}

// newFinalRun prepares a run on all rows.
func (f *fitter) newFinalRun(a architecture, attempt int) *run {
	r, rng := f.newRun(a, f.set.Rows, attempt), f.set.Rand(streamSamples)
	r.enableCheckpoints(maxEvaluationRows, 0.8)
	r.validationRows = learn.SampleRows(f.set.ValidationRows, min(maxEvaluationRows/4, len(r.rows)/16+64), rng)
	if f.Trace {
		r.recorder = learn.NewRecorder(f.set, a.listTraceColumns(f.shape.Outputs), a.Hidden[0]*a.countParts(f.shape.Outputs))
		r.recorder.SetInitialWeights(r.Layers()[:len(r.transformed.firstLayer())]...)
	}
	return r
}

// enableCheckpoints makes the run compare weights on sampleSize rows after each epoch. With a decaying rate
// and at least minRowsForHoldout rows, it starts at minProgress: earlier low errors are noise.
func (r *run) enableCheckpoints(sampleSize int, minProgress float64) {
	r.checkpointRows = learn.SampleRows(r.rows, sampleSize, r.set.Rand(streamSamples))
	if r.Rate == 0 && len(r.set.Rows) >= minRowsForHoldout {
		r.checkpointFrom = minProgress
	}
}

func (r *run) train(ctx context.Context, epochs int, observer learn.Observer) (err error) {
	loop := learn.Loop{Source: r.data, Rows: r.rows, MaxEpochs: epochs, Tolerance: r.Tolerance, Cost: r.transformed.estimateCost(r.shape), Observer: observer}
	if r.Shuffle {
		loop.Shuffle = r.set.Rand(streamRuns + 2*uint64(r.attempt) + 1)
	}
	r.epochs, r.reason, err = loop.Run(ctx, r)
	if err != nil || r.best != nil {
		return err
	}
	return r.updateCheckpoint(ctx)
}

func (r *run) Layers() []*kernel.Units {
	for i, layer := range r.transformed.layers {
		if i < len(r.transformed.firstLayer()) {
			r.transform.InverseTransformWeights(r.encoded.layers[i], layer)
		} else {
			r.encoded.layers[i].Set(layer)
		}
	}
	return r.encoded.layers
}

func (r *run) TrainBatch(ctx context.Context, block learn.Block) error {
	r.progress = block.Progress
	n, i := len(block.Rows), 0
	for ; i < n && r.recorder.HasCapacity(); i++ {
		values := r.computeTraceValues(block, i)
		if err := r.trainPatterns(ctx, block.Slice(i, i+1)); err != nil {
			return err
		}
		r.recorder.Add(block, i, values, r.Layers()[:len(r.transformed.firstLayer())]...)
	}
	return r.trainPatterns(ctx, block.Slice(i, n))
}

func (r *run) trainPatterns(ctx context.Context, patterns kernel.Patterns) error {
	count, err := r.rule.trainPatterns(ctx, patterns, r.computeStepSize(r.transformed.architecture, r.progress))
	r.count.add(count)
	return err
}

// computeTraceValues returns the trace values of the block's i-th pattern, before the update.
func (r *run) computeTraceValues(block learn.Block, i int) []float64 {
	inputs, outputs := r.transformed.Dims()
	row := block.Rows[i]
	targets := block.T[row*block.TargetCount:][:outputs]
	hidden, nets := r.rule.forward(block.X[row*inputs:][:inputs])
	values := slices.Clone(targets)
	for _, layer := range append(slices.Clone(hidden), nets) {
		values = append(append(values, layer...), layer...)
		kernel.Signs(values[len(values)-len(layer):], layer)
	}
	for k, t := range targets {
		values = append(values, t-learn.Sign(nets[k]))
	}
	return values
}

// EndEpoch reports the fraction of outputs that had the wrong sign when their pattern was presented.
func (r *run) EndEpoch(ctx context.Context, _ bool) (learn.Epoch, learn.StopReason, error) {
	count := r.count
	r.count = epochCounts{}
	entry := learn.Epoch{Phase: phaseTrain, Loss: float64(count.signErrors) / float64(len(r.rows)*r.shape.Outputs)}
	if r.attempt > 0 {
		entry.Phase = phaseRestart
	}
	if !(learn.MaxAbsWeight(r.encoded.layers...) <= r.maxWeight) {
		return entry, "", r.newDivergenceError()
	}
	if len(r.validationRows) > 0 {
		entry.ValidationLoss = new(computeLosses(ctx, r.set, r.encoded, r.validationRows).signErrorRate)
	}
	switch {
	case count.updates == 0:
		r.best, r.bestErrorRate = r.encoded, 0
		return entry, learn.Converged, ctx.Err()
	case r.progress >= r.checkpointFrom:
		return entry, "", r.updateCheckpoint(ctx)
	}
	return entry, "", nil
}

// updateCheckpoint keeps the current weights if their error rate is the lowest so far, or ties with it.
func (r *run) updateCheckpoint(ctx context.Context) error {
	errorRate := computeLosses(ctx, r.set, r.encoded, r.checkpointRows).errorRate
	if r.best == nil || errorRate <= r.bestErrorRate {
		r.best, r.bestErrorRate = r.encoded.clone(), errorRate
	}
	return ctx.Err()
}

func (r *run) newDivergenceError() error {
	if r.Rate == 0 {
		return fault.New(fault.Unprocessable, "the weights overflowed; leave scale=true, or give smaller params.initial_weights")
	}
	stableRate := 0.5
	if r.transformed.Rule == ruleI {
		stableRate = r.moments.StableRate(0)
	}
	return learn.NewDivergenceError(r.Rate, stableRate)
}
