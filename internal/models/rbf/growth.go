package rbf

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/radialine/radialine/internal/models/learn"
)

const (
	// maxGramFlops bounds the cost of GᵀG for the largest automatic network, and maxTuningFlops that of all
	// trials at one size. Both trade accuracy for time, and count operations so that results are
	// reproducible.
	maxGramFlops   = 85e9
	maxTuningFlops = 16e9
	// minInitialTrials is the minimum budget of a search that has no previous optimum to start from.
	minInitialTrials = 16
	// minGrowthGain is the relative loss reduction below which the center count stops doubling.
	minGrowthGain = 0.03
	// Below the final size, a network is tuned on this many rows for each center, or more.
	tuningRowsPerCenter = 24
	minTuningRows       = 12_000
	// maxTunedCenters is the largest size at which trials are made.
	maxTunedCenters = 2048
)

func computeMaxTrials(flopsPerTrial float64) int { return int(min(maxTuningFlops/flopsPerTrial, 40)) }

// computeMaxAutomaticCenters returns the largest center count that fits in maxGramFlops.
func computeMaxAutomaticCenters(shape learn.DatasetShape) int {
	// maxCenters keeps the normal equations and their factor within 150 MB.
	const minCenters, maxCenters = 400, 3072
	// A row costs centers² for GᵀG, and about 2·centers·inputs for its distances.
	inputs := float64(shape.Inputs)
	centers := int(math.Sqrt(maxGramFlops/float64(shape.Rows)+inputs*inputs) - inputs)
	return min(max(centers, minCenters), maxCenters, shape.Limits.MaxCenters)
}

func (tr *trainer) tunesCenterCount() bool { return tr.Centers == nil && tr.CenterMethod != allCenters }

// listCenterCounts returns the center counts to evaluate, each about twice the previous one.
func (tr *trainer) listCenterCounts() []int {
	maxCenters, minCenters := min(computeMaxAutomaticCenters(tr.shape), tr.distinctCount), 200
	switch {
	case !tr.tunesCenterCount():
		maxCenters = min(*cmp.Or(tr.Centers, &tr.distinctCount), tr.distinctCount)
	case tr.usesPseudoinverse():
		// With no ridge, only the center count limits overfitting.
		maxCenters, minCenters = min(maxCenters, tr.distinctCount/2, 512), 4
	}
	if !tr.tunesCenterCount() && tr.CenterMethod != greedyCenters {
		return slices.Compact([]int{min(maxCenters, maxTunedCenters/2), maxCenters})
	}
	sizes := []int{maxCenters}
	for size := maxCenters / 2; size >= minCenters; size /= 2 {
		// A center on every input costs no more to solve than centers on half of them.
		if size <= maxTunedCenters && (size < tr.distinctCount/2 || !tr.supportsKernelRidge()) {
			sizes = slices.Insert(sizes, 0, size)
		}
	}
	return sizes
}

// growCenters doubles the center count while the loss improves, or up to params.centers, tunes the spread
// and ridge at each count, and returns the best candidate.
func (tr *trainer) growCenters(ctx context.Context) (best candidate, err error) {
	sizes := tr.listCenterCounts()
	for i, size := range sizes {
		tr.observer.ReportProgress("centers", 0.3+0.2*float64(i)/float64(len(sizes)))
		isLast := i > 0 && i == len(sizes)-1
		if isLast && size == tr.distinctCount && tr.supportsKernelRidge() {
			return tr.newAllCentersCandidate(ctx, best.trial)
		}
		centers, err := tr.selectNextCenters(ctx, best, size)
		if err != nil {
			return best, err
		}
		if isLast && (size > maxTunedCenters || tr.computeTrialBudget(size) < 2) {
			return tr.extendCandidate(best, centers), nil
		}
		next, err := tr.tuneCenters(ctx, centers, best)
		if i > 0 && errors.Is(err, errNoTrial) && tr.tunesCenterCount() {
			break
		} else if err != nil {
			return best, err
		}
		// With few centers the loss is noisy, so only a large increase stops the growth.
		shouldStop := i > 0 && tr.tunesCenterCount() && next.loss > best.loss*(1-minGrowthGain) && (size > 64 || next.loss > 1.5*best.loss)
		if i == 0 || !tr.tunesCenterCount() || next.loss < best.loss {
			best = next
		}
		if shouldStop {
			break
		}
	}
	return best, nil
}

// pruneCenters returns a network on prunedCenters random inputs if its leave-one-out loss is within
// minGrowthGain of that of c, and otherwise c. On noisy targets most centers add only prediction time.
func (tr *trainer) pruneCenters(ctx context.Context, c candidate) (candidate, error) {
	const prunedCenters = 480
	if 2*c.centers.Rows < 3*prunedCenters || c.scores == nil {
		return c, nil
	}
	pruned := candidate{hiddenLayer: tr.newLayer(tr.sample.slice(0, prunedCenters).x, c.spread), rows: tr.sampleTuningData(tr.countTuningRows(prunedCenters))}
	pruned.equations = newNormalEquations(pruned.hiddenLayer, tr.Penalty, tr.scaler.origin)
	if err := pruned.equations.add(ctx, pruned.rows); err != nil {
		return c, err
	}
	var err error
	pruned.trial, err = pruned.equations.evaluate(ctx, tr.sample, c.ridge)
	if err != nil || !(pruned.loss < c.loss*(1+minGrowthGain)) {
		return c, ctx.Err() // any other error is a ridge too small for the normal equations
	}
	pruned.hyperparameters, tr.CenterMethod = c.hyperparameters, randomCenters
	return pruned, nil
}

// extendCandidate returns a candidate for centers with the hyperparameters of a smaller network.
func (tr *trainer) extendCandidate(previous candidate, centers blas64.General) candidate {
	t := previous.trial
	if tr.Ridge == nil && tr.Penalty == weightPenalty {
		t.ridge *= float64(centers.Rows) / float64(previous.centers.Rows) // as GGᵀ grows
	}
	d := tr.newCandidate(centers, t)
	d.hasAllCenters = tr.requestsMoreThan(centers.Rows)
	return d
}

// requestsMoreThan reports whether the params request more than this number of centers.
func (tr *trainer) requestsMoreThan(centers int) bool {
	return tr.CenterMethod == allCenters || tr.Centers != nil && *tr.Centers > centers
}

func (tr *trainer) countTuningRows(centers int) int {
	return min(max(minTuningRows, tuningRowsPerCenter*centers), len(tr.data.rows))
}

func (tr *trainer) computeTrialBudget(centers int) int {
	return computeMaxTrials(float64(tr.countTuningRows(centers)+2*tr.sample.size()+centers) * float64(centers) * float64(centers+2*tr.shape.Inputs))
}

// tuneCenters searches spread and ridge for the given centers, near those of the previous candidate.
func (tr *trainer) tuneCenters(ctx context.Context, centers blas64.General, previous candidate) (c candidate, err error) {
	rows, s := tr.sampleTuningData(tr.countTuningRows(centers.Rows)), tr.newPatternSearch(tr.computeTrialBudget(centers.Rows))
	// Only a new spread needs new equations. Those of the best trial and the latest are kept.
	equations := map[float64]*normalEquations{}
	s.evaluate = func(ctx context.Context, b basis, ridge float64) (trial, error) {
		if equations[b.Spread] == nil {
			maps.DeleteFunc(equations, func(spread float64, _ *normalEquations) bool { return spread != s.best.spread })
			equations[b.Spread] = newNormalEquations(tr.newLayer(centers, b.Spread), tr.Penalty, tr.scaler.origin)
			if err := equations[b.Spread].add(ctx, rows); err != nil {
				return trial{}, err
			}
		}
		return equations[b.Spread].evaluate(ctx, tr.sample, ridge)
	}
	if previous.scores != nil {
		c.trial, err = s.run(ctx, []hyperparameters{tr.extendCandidate(previous, centers).hyperparameters}, 0.5)
	} else {
		s.budget = max(s.budget, minInitialTrials)
		c.trial, err = s.run(ctx, tr.listSearchStarts(centers.Rows), 1, 0.5)
	}
	if err != nil {
		return c, err
	}
	c.equations, c.rows, c.hasAllCenters = equations[c.spread], rows, tr.requestsMoreThan(centers.Rows)
	c.hiddenLayer = c.equations.hiddenLayer
	return c, nil
}

// sampleTuningData returns about count rows, among them all that the sample represents.
func (tr *trainer) sampleTuningData(count int) dataset {
	if 3*count >= 2*len(tr.data.rows) {
		return tr.data
	}
	rows := append(tr.data.sampleRows(count-tr.sample.size(), tr.rng).rows, tr.sample.members...)
	slices.Sort(rows)
	return tr.data.withRows(slices.Compact(rows))
}

// selectNextCenters returns the centers of the next size.
func (tr *trainer) selectNextCenters(ctx context.Context, previous candidate, size int) (blas64.General, error) {
	switch {
	case tr.CenterMethod == allCenters && size < tr.distinctCount:
		return selectCenters(ctx, tr.data, randomCenters, size, tr.metric, tr.rng, tr.observer)
	case tr.CenterMethod != greedyCenters:
		return selectCenters(ctx, tr.data, tr.CenterMethod, size, tr.metric, tr.rng, tr.observer)
	}
	candidates := shuffleLazily(tr.data.rows, tr.rng)
	if previous.scores != nil {
		const minCandidates = 50_000
		rows, err := tr.sampleByError(ctx, newNetwork(previous.hiddenLayer, previous.weights), max(minCandidates, 4*size))
		if err != nil {
			return blas64.General{}, err
		}
		candidates = slices.Values(slices.Concat(tr.centerRows, rows))
	}
	tr.centerRows = tr.data.findDistinctRows(candidates, size)
	return tr.data.gatherInputs(tr.centerRows), nil
}

// sampleByError samples count rows and orders them randomly, with probability proportional to their squared
// error under n. In classification the first rows are near the decision boundary.
func (tr *trainer) sampleByError(ctx context.Context, n *network, count int) ([]int, error) {
	rows := tr.data.sampleRows(count, tr.rng).rows
	squaredErrors, err := tr.computeSquaredErrors(ctx, n, rows)
	if err != nil {
		return nil, err
	}
	type keyedRow struct {
		key float64
		row int
	}
	// Sorting by an exponential variate over the weight draws without replacement.
	keyedRows := make([]keyedRow, len(rows))
	for i, row := range rows {
		keyedRows[i] = keyedRow{tr.rng.ExpFloat64() / (squaredErrors[i] + 1e-300), row}
	}
	slices.SortFunc(keyedRows, func(a, b keyedRow) int { return cmp.Compare(a.key, b.key) })
	ordered := make([]int, len(keyedRows))
	for i, t := range keyedRows {
		ordered[i] = t.row
	}
	return ordered, nil
}
