package adaline

import (
	"context"
	"math"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

const (
	// minRowsForHoldout is the minimum row count for early stopping.
	minRowsForHoldout = 8
	// maxStaleEpochs is the number of epochs without a new best loss after which a run has stalled.
	maxStaleEpochs = 10
	// maxCheapEpochCost is the multiplication count below which an epoch is cheap enough for a tighter tolerance.
	maxCheapEpochCost = 1 << 20
)

// checkStopping returns the reason to stop after this epoch, or "". A user's tolerance is the only criterion
// apart from early stopping. Without one, an automatic rate also stops at the optimum, and a constant rate,
// which oscillates around it, stops once the loss no longer decreases.
func (t *trainer) checkStopping(ctx context.Context, belowTolerance bool) (learn.StopReason, error) {
	cfg, isToleranceUnset := t.config, t.config.Tolerance == nil
	switch {
	case cfg.EarlyStopping:
		t.best.update(computeMSE(ctx, t.set, t.encoded, t.holdoutRows), t.encoded)
	case t.schedule.isConstant && isToleranceUnset && cfg.Shuffle && cfg.MaxEpochs == 0:
		t.best.update(t.lastLoss, t.encoded)
	}
	switch {
	case t.schedule.isConstant && belowTolerance:
		return learn.Converged, nil
	case t.best.staleEpochs >= maxStaleEpochs:
		return learn.Stalled, nil
	case t.schedule.isConstant || !belowTolerance && !isToleranceUnset:
		return "", nil
	}
	return t.checkConvergence(ctx, belowTolerance)
}

// checkConvergence bounds each output's excess loss by |gradient|² / minEigenvalue, and returns Converged if
// all bounds are small. The threshold is looser if belowTolerance ends the run anyway.
func (t *trainer) checkConvergence(ctx context.Context, belowTolerance bool) (learn.StopReason, error) {
	// The allowed excess is a fraction of the loss plus, for a fit that can be exact, a fraction of the variance.
	lossFraction, varianceFraction := 1e-5, 1e-16
	switch {
	case belowTolerance:
		lossFraction = 1e-2
	case !t.preconditioner.isMeasured:
		lossFraction, varianceFraction = 1e-3, 1e-10 // minEigenvalue is an underestimate
	case len(t.rows)*estimatePatternCost(t.encoded.Count(), t.encoded.Inputs()) < maxCheapEpochCost:
		lossFraction = 1e-6
	}
	errors, gradientNorms, err := t.rule.computeGradientNorms(ctx, t.reader, t.rows)
	for j, gradientNorm := range gradientNorms {
		rounding := 1e-30 * t.targets.Mean[j] * t.targets.Mean[j]
		if gradientNorm/t.preconditioner.minEigenvalue > lossFraction*errors[j]+varianceFraction*t.targets.Variance[j]+rounding {
			return "", err
		}
	}
	return learn.Converged, err
}

// hasDiverged detects divergence in a run too short to overflow: the rate is above the stable limit and the
// loss is far above its initial value.
func (t *trainer) hasDiverged(ctx context.Context, units *kernel.Units) bool {
	const maxLossRatio = 10
	if !(learn.MaxAbsWeight(units) <= math.MaxFloat64) {
		return true
	}
	if !t.schedule.isConstant || t.computeSampleLoss(ctx, units) <= maxLossRatio*t.baseline {
		return false
	}
	if t.config.Rule == ruleNLMS {
		return t.config.Rate*(1+t.config.L2/t.preconditioner.meanSquaredNorm) > 1
	}
	return t.config.Rate > t.inputs.StableRate(t.config.L2)
}

// checkpoint holds the weights with the lowest loss, and the number of epochs since a significant improvement.
type checkpoint struct {
	loss        float64
	units       *kernel.Units
	staleEpochs int
}

func (c *checkpoint) update(loss float64, units *kernel.Units) {
	const improvementRatio = 1 - 1e-5
	c.staleEpochs++
	if loss < improvementRatio*c.loss {
		c.staleEpochs = 0
	}
	if loss < c.loss {
		c.loss, c.units = loss, units.Clone()
	}
}
