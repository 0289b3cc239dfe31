package madaline

import (
	"cmp"
	"context"

	"github.com/radialine/radialine/internal/models/learn"
)

const (
	defaultTolerance = 1e-9
	// trainingBudget is the number of multiplications that the final runs of a default fit may take.
	trainingBudget = 1 << 33
	// maxEvaluationRows bounds the sample on which a network is evaluated, trading precision for time.
	maxEvaluationRows = 4096

	phaseTune    = "tune"
	phaseTrain   = "train"
	phaseRestart = "restart"
)

// The random streams, for TrainingSet.Rand. Each attempt takes the next two from streamRuns on.
const (
	streamSamples = iota
	streamRuns
)

// fitter holds what all the runs on one training set share.
type fitter struct {
	config
	set     *learn.TrainingSet
	shape   learn.DatasetShape
	moments learn.Moments
	// isAutomatic is true if the user set no learning rate, initial weights or textbook mode.
	isAutomatic bool
	transform   *learn.InputTransform
	data        *learn.PatternSource
	// start is the warm-start network, or nil.
	start *network
	// progress is the fraction of the fit that is done before the final runs.
	progress float64
}

func newFitter(ctx context.Context, set *learn.TrainingSet, cfg config) (*fitter, error) {
	set, err := set.ResampleByWeight()
	if err != nil {
		return nil, err
	}
	f := &fitter{config: cfg, set: set, shape: set.Shape(), isAutomatic: cfg.Rate == 0 && !cfg.IsSet() && !set.Textbook}
	if err := f.loadWarmStart(); err != nil {
		return nil, err
	}
	f.moments, err = learn.ComputeMoments(ctx, set.X, set.Rows)
	if err != nil {
		return nil, err
	}
	standard := set.Standardize(f.moments, 0)
	if len(set.Rows) < set.PriorRows() {
		// A few new rows give a poor variance estimate, and must not cause catastrophic forgetting.
		f.MaxEpochs = cmp.Or(f.MaxEpochs, 1)
	} else if f.isAutomatic && !standard.IsNearIdentity() {
		f.transform = standard
	}
	f.data, err = learn.NewPatternSource(ctx, set, f.transform)
	return f, err
}

// fit trains the architecture on all rows, restarting while errors remain, and keeps the best run.
// The history streams the first run, and includes a restart only if it is better.
func (f *fitter) fit(ctx context.Context, a architecture) (*learn.Result, error) {
	epochs, restarts := f.computeTrainingBudget(a)
	var best *run
	for attempt := 0; attempt <= restarts && (best == nil || best.bestErrorRate > 0); attempt++ {
		var history []learn.Epoch
		observer := f.set.Observer
		if attempt > 0 {
			observer.OnEpoch = func(entry learn.Epoch) { history = append(history, entry) }
		}
		observer.OnProgress = func(phase string, progress float64) {
			f.set.Observer.ReportProgress(phase, f.progress+(1-f.progress)*(float64(attempt)+progress)/float64(restarts+1))
		}
		r := f.newFinalRun(a, attempt)
		if err := r.train(ctx, epochs, observer); err != nil {
			return nil, err
		}
		if best == nil || r.bestErrorRate < best.bestErrorRate {
			best = r
			for _, entry := range history {
				f.set.Observer.ReportEpoch(entry)
			}
		}
	}
	params := learn.Params{
		"learning_rate": f.computeStepSize(a, 0).alpha, "margin": f.getMargin(), "tolerance": f.Tolerance, "max_epochs": epochs,
		"restarts": restarts, "shuffle": f.Shuffle, "trace": f.Trace,
	}
	a.addToParams(params)
	f.AddToParams(params)
	return &learn.Result{Network: best.best, Params: params, Epochs: best.epochs, StopReason: best.reason, Trace: best.recorder.Trace()}, nil
}

// computeTrainingBudget returns the maximum epochs per run and the maximum restarts, so that a default fit
// takes at most a few seconds, or a few epochs on a very large table.
func (f *fitter) computeTrainingBudget(a architecture) (epochs, restarts int) {
	const restartBudget = trainingBudget / 32
	rows, maxRestarts := len(f.set.Rows), 2
	if rows < minRowsForHoldout {
		maxRestarts = 30
	}
	epochs = f.computeMaxEpochs(a, rows, trainingBudget)
	if f.Weights == nil && f.start == nil && !f.set.Textbook {
		restarts = min(restartBudget/epochs/(rows*a.estimateCost(f.shape)), maxRestarts, f.shape.Limits.MaxRestarts)
	}
	return epochs, learn.ValueOr(f.Restarts, restarts)
}

// computeMaxEpochs returns params.max_epochs if set, and otherwise enough epochs to converge, limited to
// work multiplications.
func (f *fitter) computeMaxEpochs(a architecture, rows, work int) int {
	const minEpochs, typicalEpochs, maxEpochs, targetPatterns = 3, 40, 60, 300_000
	if f.MaxEpochs > 0 {
		return f.MaxEpochs
	}
	targetEpochs := min(max(targetPatterns/rows, typicalEpochs), maxEpochs)
	return min(max(work/(rows*a.estimateCost(f.shape)), minEpochs), targetEpochs, f.shape.Limits.MaxEpochs)
}
