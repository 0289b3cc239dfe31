package adaline

import "github.com/radialine/radialine/internal/models/learn"

// schedule is the learning rate schedule: constant if the user set a rate, otherwise derived and decaying.
type schedule struct {
	initialRate, rate float64
	isConstant        bool
	// contractionPerRate times the rate is the fraction of the distance to the optimum that one epoch covers
	// along the smallest eigenvector.
	contractionPerRate float64
	lastErrors         []float64
}

func newSchedule(inputs learn.Moments, rows int, cfg config, precond preconditioner) *schedule {
	batch := float64(min(cfg.BatchSize, rows))
	rateScale := 1.0
	if cfg.Rule == ruleNLMS {
		rateScale = precond.meanSquaredNorm
	}
	c := &schedule{initialRate: cfg.Rate, isConstant: cfg.Rate > 0, contractionPerRate: float64(rows) / batch * precond.minEigenvalue / rateScale}
	if !c.isConstant {
		// The mean step of a batch is stable below twice the inverse of this curvature. A rate that
		// covers the way to the optimum many times in one epoch would only add noise.
		const maxContraction = 8
		curvature := (precond.meanSquaredNorm + (batch-1)*precond.maxEigenvalue) / batch
		if !precond.isAutomatic {
			curvature += cfg.L2
		}
		c.initialRate = min(0.5*rateScale/curvature, maxContraction/c.contractionPerRate)
		if !precond.isAutomatic && cfg.Rule == ruleLMS {
			c.initialRate = min(c.initialRate, inputs.StableRate(cfg.L2))
		}
		c.initialRate = learn.RoundDown(c.initialRate)
	}
	c.rate = c.initialRate
	return c
}

// getRate returns the rate at progress, a fraction of max_epochs. A derived rate decays linearly to zero, so
// that a run that ends at max_epochs has little gradient noise.
func (s *schedule) getRate(progress float64) float64 {
	if s.isConstant {
		return s.rate
	}
	return s.rate * (1 - progress)
}

// getContraction returns the fraction of the distance to the optimum that the next epoch can cover.
func (s *schedule) getContraction() float64 { return min(1, s.rate*s.contractionPerRate) }

// update adapts the rate to each output's error over an epoch. The rate is kept while any error decreases
// quickly. After that, gradient noise dominates: the rate is halved while the contraction exceeds 2, and
// then decays as 1/epoch, slowly enough to still reach the optimum.
func (s *schedule) update(errors []float64) {
	isImproving := s.lastErrors == nil && s.getContraction() < 1
	for j, last := range s.lastErrors {
		isImproving = isImproving || errors[j] < (1-s.getContraction()/4)*last
	}
	s.lastErrors = errors
	switch {
	case s.isConstant || isImproving:
	case s.rate*s.contractionPerRate > 2:
		s.rate /= 2
	default:
		s.rate /= 1 + s.rate*s.contractionPerRate/2
	}
}
