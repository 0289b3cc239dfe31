package rbf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// maxRowsToRetune is the row count up to which a refit tunes from scratch: the added rows can still change
// the optimum, and tuning is cheap.
const maxRowsToRetune = 800

// trainer is the state of one call to fitTwoStage.
type trainer struct {
	config
	shape      learn.DatasetShape
	data       dataset
	scaler     targetScaler
	features   []int
	rng        *rand.Rand
	observer   learn.Observer
	epochCount int

	// sample is drawn only if a parameter is tuned. distinctCount is the number of distinct inputs if the
	// sample contains them all, and otherwise the row count.
	sample        sample
	distinctCount int
	metric        distanceMetric
	// initialHyperparameters comes from metric learning, and suits a Gaussian basis under the smoothness
	// penalty.
	initialHyperparameters hyperparameters
	// centerRows holds the rows that greedy selection has chosen as centers.
	centerRows []int
}

// candidate is a hidden layer with its hyperparameters, and the partial solution that tuning computed for
// it.
type candidate struct {
	hiddenLayer
	trial
	// At most one of equations and system is set; rows lists the rows added to it.
	equations *normalEquations
	system    *kernel.LeastSquares
	rows      dataset
	// hasAllCenters is true if every distinct input is a center.
	hasAllCenters bool
}

// fitTwoStage tunes the unset parameters, selects the centers and solves for the output weights.
func fitTwoStage(ctx context.Context, set *learn.TrainingSet, cfg config) (*learn.Result, error) {
	f := &trainer{config: cfg, features: set.FeatureIndexes, rng: set.Rand(1), distinctCount: len(set.Rows)}
	f.setTrainingSet(set)
	f.scaler = newTargetScaler(f.data, set.Task == learn.Classification)
	d, err := f.selectCandidate(ctx)
	if err != nil {
		return nil, err
	}
	result, err := f.buildResult(ctx, &d)
	if err == nil && len(set.Rows) > maxRowsToRetune {
		result.Refit = func(ctx context.Context, set *learn.TrainingSet) (*learn.Result, error) { return f.refit(ctx, set, d) }
	}
	return result, err
}

func (tr *trainer) setTrainingSet(set *learn.TrainingSet) {
	tr.shape, tr.data, tr.observer = set.Shape(), newDataset(set), set.Observer
	tr.observer.OnEpoch = func(e learn.Epoch) {
		tr.epochCount++
		set.Observer.ReportEpoch(e)
	}
}

// refit solves for the weights on more rows, with the tuned parameters of the first fit.
func (tr *trainer) refit(ctx context.Context, set *learn.TrainingSet, c candidate) (*learn.Result, error) {
	set, err := set.NormalizeWeights()
	if err != nil {
		return nil, err
	}
	tr.setTrainingSet(set)
	c.weights = blas64.General{}
	if c.hasAllCenters {
		c, err = tr.newAllCentersCandidate(ctx, c.trial)
		if err != nil {
			return nil, err
		}
	}
	return tr.buildResult(ctx, &c)
}

// newAllCentersCandidate returns a candidate with a center on each distinct input, up to the limit, and the
// hyperparameters of t.
func (tr *trainer) newAllCentersCandidate(ctx context.Context, t trial) (candidate, error) {
	tr.observer.ReportProgress("solving", 0.5)
	maxCenters := *cmp.Or(tr.Centers, &tr.shape.Limits.MaxCenters)
	all, err := newSample(ctx, tr.data, tr.scaler, maxCenters+1, tr.rng)
	if err != nil {
		return candidate{}, err
	}
	d := tr.newCandidate(all.slice(0, maxCenters).x, t)
	d.hasAllCenters = true
	if !tr.supportsKernelRidge() || all.size() > maxCenters {
		return d, nil
	}
	e := newKernelRidge(all, tr.metric)
	err = e.solve(ctx, d.basis, d.ridge)
	if errors.Is(err, kernel.ErrNotPositiveDefinite) {
		return d, nil // fall back to the normal equations, which add diagonal jitter
	}
	if err == nil {
		d.weights = e.outputWeights()
	}
	return d, err
}

// newCandidate returns an unsolved candidate with the hyperparameters and out-of-sample scores of t.
func (tr *trainer) newCandidate(centers blas64.General, t trial) candidate {
	t.weights = blas64.General{}
	return candidate{hiddenLayer: tr.newLayer(centers, t.spread), trial: t}
}

func (tr *trainer) newLayer(centers blas64.General, spread float64) hiddenLayer {
	b := tr.basis()
	b.Spread = spread
	return newHiddenLayer(b, tr.metric, centers, *tr.LinearTail)
}

// buildResult solves for the output weights and assembles the result.
func (tr *trainer) buildResult(ctx context.Context, c *candidate) (*learn.Result, error) {
	const lossRows = 1024
	if err := tr.solveOutputWeights(ctx, c); err != nil {
		return nil, err
	}
	n := newNetwork(c.hiddenLayer, c.weights)
	squaredErrors, err := tr.computeSquaredErrors(ctx, n, tr.data.sampleRows(lossRows, tr.rng).rows)
	if err != nil {
		return nil, err
	}
	loss := floats.Sum(squaredErrors) / float64(len(squaredErrors)*tr.shape.Outputs)
	magnitude := loss + floats.Norm(n.w.Data, 1)
	if math.IsNaN(magnitude) || math.IsInf(magnitude, 0) {
		return nil, errOverflow
	}
	tr.observer.ReportEpoch(learn.Epoch{Phase: "solve", Loss: loss})
	result := &learn.Result{Network: n, Params: tr.collectParams(*c), Epochs: tr.epochCount, StopReason: learn.Converged}
	if tr.Centers != nil && *tr.Centers > n.centers.Rows {
		result.Warnings = []string{fmt.Sprintf("params.centers is %d, but there are only %d distinct rows, so each is a center", *tr.Centers, n.centers.Rows)}
	}
	if c.scores != nil {
		result.OutOfSample = &learn.RowScores{Rows: tr.sample.rows[:len(c.scores)/tr.shape.Outputs], Scores: slices.Clone(c.scores)}
		tr.scaler.unscale(result.OutOfSample.Scores)
	}
	if tr.Trace {
		result.Trace = n.buildTrace(tr.data, tr.shape.Limits.MaxTraceCells)
	}
	return result, nil
}

// computeSquaredErrors returns the squared error of n on each row, in standardized target units.
func (tr *trainer) computeSquaredErrors(ctx context.Context, n *network, rows []int) ([]float64, error) {
	squaredErrors, outputs := make([]float64, len(rows)), tr.shape.Outputs
	err := parallel.ForBlocks(ctx, len(rows), 128, func(from, to int) {
		scores := make([]float64, (to-from)*outputs)
		n.Scores(scores, tr.data.gatherInputs(rows[from:to]).Data)
		for i, row := range rows[from:to] {
			for k, target := range kernel.Row(tr.data.t, row) {
				residual := tr.scaler.computeResidual(target, scores[i*outputs+k]) / tr.scaler.unit[k]
				squaredErrors[from+i] += residual * residual
			}
		}
	})
	return squaredErrors, err
}

// collectParams returns the effective value of every parameter of c.
func (tr *trainer) collectParams(c candidate) learn.Params {
	params := learn.Params{
		"basis": tr.Basis, "centers": c.centers.Rows, "center_method": tr.CenterMethod, "ridge": c.ridge, "penalty": tr.Penalty,
		"linear_tail": c.tail, "relevance": *tr.Relevance, "mixing": c.metric.Mixing != nil, "compression": c.metric.Knees != nil,
		"adaptive": false, "trace": tr.Trace,
	}
	if c.basis.usesSpread() {
		params["spread"] = c.basis.Spread
	}
	if c.basis.usesExponent() {
		params["exponent"] = c.basis.Exponent
	}
	return params
}
