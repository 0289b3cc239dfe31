package forecast

import (
	"math"
	"slices"

	"github.com/radialine/radialine/internal/timeseries"
)

// baseline identifies the level and trend model that a smoother subtracts from a series.
type baseline string

const (
	noBaseline    baseline = "none"           // raw values: a tapped delay line
	meanLevel     baseline = "mean"           // levels
	lastValue     baseline = "last_value"     // differences, with drift
	smoothedLevel baseline = "smoothed_level" // differences from a weighted mean of the past, with drift
	dampedTrend   baseline = "damped_trend"   // the same, with an adaptive, damped slope
)

// A smoother is an additive exponential smoothing model in error-correction form. It converts a series to
// stationary residuals for a network, and forecast residuals back to values. With z a value or its logarithm:
//
//	residual = z − (level + φ·trend + seasonal effects)
//	level ← level + φ·trend + α·residual
//	trend ← φ·trend + β·residual
//	effect ← effect + γ·residual, for the shortest season
//
// α = 0 gives levels and α = 1 differences; γ = 1 is seasonal differencing.
type smoother struct {
	Baseline baseline
	// LogAbove, if positive, enables the log transform. Below it the transform continues linearly, so that a
	// later zero or negative value stays finite.
	LogAbove                float64
	Periods                 []float64
	Alpha, Beta, Gamma, Phi float64
	Unscaled                bool
	// Intermittent disables drift and outlier replacement, and keeps forecasts within the observed range.
	Intermittent bool
}

// state is a smoother's state for one series after some value.
type state struct {
	Level, Trend float64
	Cycles       []seasonalComponent
	// Residuals holds the latest residuals, oldest first.
	Residuals []float64
	// Center and Scale standardize residuals for the network.
	Center, Scale float64
	// Persistence is the shrinkage factor, in [0, 1], of Trend and Center in forecasts.
	Persistence float64
	// Low, High and Seen are the range and the number of the values so far.
	Low, High float64
	Seen      int
}

// clone returns a copy of s that can be updated without changing s.
func (s state) clone() state {
	s.Residuals = slices.Clip(s.Residuals)
	s.Cycles = slices.Clone(s.Cycles)
	if len(s.Cycles) > 0 {
		s.Cycles[0].Effects = slices.Clone(s.Cycles[0].Effects)
	}
	return s
}

// trimResiduals keeps the latest count residuals, and frees the others.
func (s *state) trimResiduals(count int) { s.Residuals = slices.Clone(takeLast(s.Residuals, count)) }

// lacksSeasonalEffects reports whether the smoother is seasonal but the series was too short to estimate the
// effects.
func (s state) lacksSeasonalEffects() bool { return len(s.Cycles) > 0 && len(s.Cycles[0].Effects) == 1 }

// transform returns log(value), continued below c = LogAbove by its tangent log(c) + value/c − 1, or value if c is 0.
func (sm *smoother) transform(value float64) float64 {
	switch {
	case sm.LogAbove == 0:
		return value
	case value < sm.LogAbove:
		return math.Log(sm.LogAbove) + value/sm.LogAbove - 1
	default:
		return math.Log(value)
	}
}

func (sm *smoother) inverseTransform(z float64) float64 {
	if sm.LogAbove == 0 {
		return z
	}
	if value := math.Exp(z); value >= sm.LogAbove {
		return value
	}
	return (z - math.Log(sm.LogAbove) + 1) * sm.LogAbove
}

// predictNext returns the one-step prediction on the transformed scale.
func (sm *smoother) predictNext(s *state) float64 {
	z := s.Level + sm.Phi*s.Trend
	for i := range s.Cycles {
		z += s.Cycles[i].Effects[s.Cycles[i].binIndex(0)]
	}
	return z
}

// updateState advances s by one step with the given residual.
func (sm *smoother) updateState(s *state, residual float64) {
	s.Level += sm.Phi*s.Trend + sm.Alpha*residual
	s.Trend = sm.Phi*s.Trend + sm.Beta*residual
	if sm.Gamma > 0 {
		s.Cycles[0].Effects[s.Cycles[0].binIndex(0)] += sm.Gamma * residual
	}
	for i := range s.Cycles {
		s.Cycles[i].Next++
	}
}

// observeValues advances s over values, which must have no gaps.
func (sm *smoother) observeValues(s *state, values []float64) {
	for _, value := range values {
		residual := sm.transform(value) - sm.predictNext(s)
		sm.updateState(s, residual)
		s.Residuals = append(s.Residuals, residual)
		s.Low, s.High = min(s.Low, value), max(s.High, value)
	}
	s.Seen += len(values)
}

// timeseries.FillGaps interpolates the gaps in values, using the shortest season.
func (sm *smoother) fillGaps(values []float64) []float64 {
	return timeseries.FillGaps(values, seasonality{periods: sm.Periods}.mainPeriod())
}

// extrapolate converts standardized residuals to the values that follow s, in place.
//
// Beyond half the series' length the trend decays geometrically, so that its total is that of one series
// length. Values are clamped to a multiple of the observed range, whatever the network outputs.
func (sm *smoother) extrapolate(s state, path []float64) {
	s = s.clone()
	s.Trend *= s.Persistence
	drift := s.Center * s.Persistence
	length := float64(max(s.Seen, 24))
	for step, standardized := range path {
		if float64(step) > length/2 {
			s.Trend *= 1 - 2/length
			drift *= 1 - 2/length
		}
		residual := drift + standardized*s.Scale
		path[step] = sm.inverseTransform(sm.predictNext(&s) + residual)
		sm.updateState(&s, residual)
		if sm.Baseline != noBaseline {
			margin := (s.High - s.Low) * (1 + 4*min(float64(step+1)/float64(s.Seen), 2))
			if sm.Intermittent {
				margin = 0
			}
			path[step] = min(max(path[step], s.Low-margin), s.High+margin)
		}
	}
}
