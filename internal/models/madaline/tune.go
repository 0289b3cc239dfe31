package madaline

import (
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

const (
	// minRowsForHoldout is the row count from which architectures are compared on a holdout. Below it, the
	// smallest architecture that fits all rows is selected.
	minRowsForHoldout = 40
	// tuningBudget is the number of multiplications that the trials of one size may take.
	tuningBudget = trainingBudget / 2
	// tuningProgress is the fraction of a fit's reported progress that tuning represents.
	tuningProgress = 0.6
)

// buildSearchGrid lists the architectures that cfg allows, grouped into levels of increasing size.
func buildSearchGrid(shape learn.DatasetShape, cfg config) [][]architecture {
	rule, sizes, logics := ruleI, []int{2, 4, 8, 16, 32}, []string{logicOr, logicAnd, logicMajority}
	isTextbook := shape.Textbook || cfg.IsSet()
	switch {
	case cfg.Rule == ruleII:
		rule, sizes, logics = ruleII, []int{4, 16, 64, 256, 1024}, []string{""}
		// A narrow layer of sign outputs cannot separate many classes.
		sizes = slices.DeleteFunc(sizes, func(size int) bool { return size < min(shape.Outputs, 64) })
	case cfg.Logic != "":
		logics = []string{cfg.Logic}
	case isTextbook || slices.Equal(cfg.Hidden, []int{1}):
		logics = logics[:1]
	}
	if cfg.Hidden != nil || isTextbook && rule == ruleI {
		sizes = sizes[:1]
	}
	var levels [][]architecture
	for i, size := range sizes {
		var level []architecture
		for _, logic := range logics {
			d := architecture{rule, cfg.Hidden, logic}
			if d.Hidden == nil {
				d.Hidden = []int{computeUnitCount(logic, size, shape.Limits.MaxHidden/d.countParts(shape.Outputs))}
			}
			level = append(level, d)
		}
		if i > 0 && (level[0].Hidden[0] < size || !fitsBudget(shape, level[0])) {
			break
		}
		levels = append(levels, level)
	}
	return levels
}

// computeUnitCount returns size, made odd for a majority vote and clamped to [1, limit].
func computeUnitCount(logic string, size, limit int) int {
	if logic == logicMajority {
		size++
	}
	return max(1, min(size, limit))
}

// fitsBudget reports whether there are enough rows for a, and its training cost is within trainingBudget
// and its weights within the workspace.
func fitsBudget(shape learn.DatasetShape, a architecture) bool {
	const minEpochs, maxPatterns = 10, 200_000
	const bytesPerWeight = 9 * 8 // see Check
	if cost := a.estimateCost(shape); shape.Limits.ClampToWorkspace(cost, bytesPerWeight) < cost {
		return false
	}
	maxUnits := max(17, shape.Rows/16)
	if a.Rule == ruleII {
		maxUnits = max(64, shape.Rows)
	}
	return a.Hidden[0] <= maxUnits && a.estimateCost(shape)*max(min(minEpochs*shape.Rows, maxPatterns), shape.Rows) <= trainingBudget
}

// selectArchitecture evaluates the grid level by level, until two levels in a row fail to improve the holdout loss.
func (f *fitter) selectArchitecture(ctx context.Context) (architecture, error) {
	// A ratio nearer 1 selects larger networks for gains within holdout noise.
	const improvementRatio = 0.98
	levels := buildSearchGrid(f.shape, f.config)
	best, minLoss, staleLevels := levels[0][0], math.Inf(1), 0
	if len(levels) == 1 && len(levels[0]) == 1 {
		return best, nil
	}
	trainRows, holdoutRows := f.set.Rows, f.set.Rows
	if len(trainRows) >= minRowsForHoldout {
		trainRows, holdoutRows = f.set.SplitHoldout(maxEvaluationRows, f.set.Rand(streamSamples))
	}
	for i := 0; i < len(levels) && staleLevels < 2 && minLoss > 0; i++ {
		trials, err := f.evaluateCandidates(ctx, levels[i], trainRows, holdoutRows)
		if err != nil {
			return best, err
		}
		staleLevels++
		for j, t := range trials {
			f.set.Observer.ReportEpoch(learn.Epoch{Phase: phaseTune, Loss: t.errorRate})
			loss := t.rampLoss
			if len(f.set.Rows) < minRowsForHoldout || !f.isAutomatic {
				loss = t.errorRate
			}
			if loss < improvementRatio*minLoss {
				best, minLoss, staleLevels = levels[i][j], loss, 0
			}
		}
		f.set.Observer.ReportProgress(phaseTune, tuningProgress*float64(i+1)/float64(len(levels)))
	}
	f.progress = tuningProgress
	return best, nil
}

// evaluateCandidates trains the candidates in parallel on trainRows, subsampled to the tuning budget, and
// returns their losses on holdoutRows.
func (f *fitter) evaluateCandidates(ctx context.Context, candidates []architecture, trainRows, holdoutRows []int) ([]losses, error) {
	const minEpochs, maxEpochs, minRows, maxRows = 8, 20, 2000, 20_000
	work := tuningBudget / len(candidates)
	budgetRows := work / minEpochs / candidates[0].estimateCost(f.shape)
	rows := learn.SampleRows(trainRows, min(max(budgetRows, minRows), maxRows), f.set.Rand(streamSamples))
	epochs := min(f.computeMaxEpochs(candidates[0], len(rows), work), max(maxEpochs, minRows/len(rows)))
	results := make([]losses, len(candidates))
	return results, parallel.TryFor(ctx, len(candidates), func(i int) error {
		r := f.newRun(candidates[i], rows, 0)
		r.enableCheckpoints(maxEvaluationRows/16, 1)
		err := r.train(ctx, epochs, learn.Observer{})
		if err == nil {
			results[i] = computeLosses(ctx, f.set, r.best, holdoutRows)
		}
		return err
	})
}
