package forecast

import (
	"cmp"
	"slices"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// The memory of a backtested step in all smoothed folds, and of a cell of the effects' design matrix with its copies.
const bytesPerBacktestStep, bytesPerEffectsCell = 800, 20

// SetWorkspaceBytes sets learn.Limits.WorkspaceBytes for EstimateMemory and Train.
func (p *Plan) SetWorkspaceBytes(bytes int64) { p.options.Limits.WorkspaceBytes = bytes }

// computeMinBacktestSteps returns the size of the backtested sample, unless a long season needs more.
func (o Options) computeMinBacktestSteps() int { return max(6000, 4*o.Lags, 3*o.Horizon) }

func (o Options) limitBacktestSteps(steps int) int {
	return max(o.Limits.ClampToWorkspace(steps, bytesPerBacktestStep), o.computeMinBacktestSteps())
}

// estimateDirectWindowBytes returns the memory of a window's inputs and features, and of six values per step.
func (p *Plan) estimateDirectWindowBytes() int64 {
	return 3400 + 6*8*int64(min(p.options.Horizon, maxDirectSteps))
}

func (p *Plan) computeMaxDirectWindows() int {
	return p.options.Limits.ClampToWorkspace(maxDirectWindows, p.estimateDirectWindowBytes())
}

func (p *Plan) computeMaxEffectsCells() int {
	return p.options.Limits.ClampToWorkspace(maxEffectsCells, bytesPerEffectsCell)
}

// checkLearner returns the memory of the largest fit of l, or the algorithm's rejection of its params.
func (p *Plan) checkLearner(l Learner) (bytes int64, err error) {
	o := p.options
	lags := cmp.Or(o.Lags, min(maxTunedLags, o.Limits.MaxLags))
	shape := learn.DatasetShape{
		Task: learn.Forecast, Rows: min(p.panel.TotalSteps(), computeMaxFinalWindows(lags)), Inputs: lags, Outputs: 1, Textbook: o.Textbook, Limits: o.Limits,
	}
	trials := listTrials(l.Algorithm, shape, l.Params)
	bytes, err = l.Algorithm.Check(shape, trials[len(trials)-1])
	return bytes + 8*int64(shape.Rows)*int64(lags), err
}

// removeInvalidLearners removes the learners that checkLearner rejects, and fails if that leaves none.
func (p *Plan) removeInvalidLearners() (firstErr error) {
	p.learners = slices.DeleteFunc(slices.Clone(p.learners), func(l Learner) bool {
		_, err := p.checkLearner(l)
		firstErr = cmp.Or(firstErr, err)
		return err != nil
	})
	if len(p.learners) > 0 {
		return nil
	}
	return firstErr
}

// EstimateMemory returns the bytes that training needs in addition to the table.
func (p *Plan) EstimateMemory() int64 {
	const bytesPerStep, bytesPerSeries = 120, 4000
	// A backtest also keeps each configuration's state at each origin, and each candidate's forecasts.
	const bytesPerOriginStep, maxOriginBytes = 8000, 8 << 20
	var fitBytes, directBytes, effectsBytes int64
	for _, l := range p.learners {
		bytes, _ := p.checkLearner(l) // Prepare has removed the invalid ones.
		fitBytes = max(fitBytes, bytes)
	}
	steps, covariateCount := int64(p.panel.TotalSteps()), int64(len(p.schema.Covariates))
	backtestSteps := min(steps, int64(p.options.limitBacktestSteps(max(maxCleanedSteps, 5*p.options.Season))))
	backtestBytes := bytesPerBacktestStep*backtestSteps + min(maxOriginBytes, bytesPerOriginStep*steps)
	tuningBytes := int64(min(parallel.PoolSize(), maxMembers))*fitBytes + backtestBytes
	if len(p.panel) > 1 {
		directBytes = p.estimateDirectWindowBytes() * min(steps, int64(p.computeMaxDirectWindows()))
	}
	if covariateCount > 0 || p.calendar.HasDays() {
		effectsBytes = bytesPerEffectsCell * min(int64(p.computeMaxEffectsCells()), (maxSeasonIndicators+100*covariateCount)*min(steps, maxEffectsSteps))
	}
	// The three stages run in sequence.
	return (bytesPerStep+16*covariateCount)*steps + bytesPerSeries*int64(len(p.panel)) + max(effectsBytes, tuningBytes, directBytes)
}
