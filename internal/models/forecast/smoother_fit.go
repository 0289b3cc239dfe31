package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// decomposition is a series on the smoother's scale, with its seasonal components separated.
type decomposition struct {
	values      []float64 // in their own units, with gaps filled and outliers replaced
	transformed []float64
	adjusted    []float64           // transformed, minus the seasonal effects
	components  []seasonalComponent // with their phase at the first value
}

// decompose estimates the seasonal components of values. A series of under three periods uses those in
// fallback, if it is not nil.
func (sm *smoother) decompose(values []float64, fallback []seasonalComponent) decomposition {
	d := decomposition{values: slices.Clone(sm.fillGaps(values)), transformed: make([]float64, len(values))}
	for i, value := range d.values {
		d.transformed[i] = sm.transform(value)
	}
	sm.adjustSeasons(&d, fallback)
	if sm.replaceOutliers(d) {
		sm.adjustSeasons(&d, fallback)
	}
	return d
}

// adjustSeasons sets d.components and d.adjusted from d.transformed.
func (sm *smoother) adjustSeasons(d *decomposition, fallback []seasonalComponent) {
	d.adjusted, d.components = slices.Clone(d.transformed), nil
	for i, period := range sm.Periods {
		var pattern seasonalComponent
		if fallback != nil && float64(len(d.values)) < 3*period {
			pattern = fallback[i]
		} else {
			pattern, _ = estimateSeason(d.adjusted, period)
		}
		pattern.subtractFrom(d.adjusted)
		d.components = append(d.components, pattern)
	}
}

// initializeState returns the state before the first value of d.
func (sm *smoother) initializeState(d decomposition) state {
	s := state{Cycles: d.components, Low: d.values[0], High: d.values[0], Scale: 1}.clone()
	switch sm.Baseline {
	case noBaseline:
	case meanLevel:
		s.Level = mean(d.adjusted)
	case dampedTrend:
		s.Level, s.Trend = fitLine(d.adjusted[:min(len(d.adjusted), max(6, int(2/sm.Alpha), int(math.Sqrt(2/sm.Beta))))])
		s.Level -= s.Trend
	default:
		if !sm.Intermittent {
			_, s.Trend = fitLine(d.adjusted)
		}
		initialValues := d.adjusted[:min(len(d.adjusted), int(2/sm.Alpha-1))]
		s.Level = mean(initialValues) - s.Trend*float64(len(initialValues)+1)/2
	}
	return s
}

// computeFinalState returns the state after the last value of d, with all residuals.
func (sm *smoother) computeFinalState(d decomposition) state {
	s := sm.initializeState(d)
	s.Residuals = make([]float64, 0, len(d.values))
	sm.observeValues(&s, d.values)
	if sm.Baseline == noBaseline {
		return s
	}
	center, deviation := stat.PopMeanStdDev(s.Residuals, nil)
	s.Center, s.Persistence = center, 1
	if deviation > 0 && !sm.Unscaled {
		s.Scale = deviation
	}
	if sm.Baseline == dampedTrend || sm.Intermittent {
		s.Center = 0
	} else if drift, standardError := sm.estimateDrift(s); drift != 0 {
		// Positive-part shrinkage: a drift within one standard error of zero becomes zero.
		s.Persistence = max(0, 1-(standardError/drift)*(standardError/drift))
	}
	return s
}

// estimateDrift returns the mean change per step and its standard error, for a smoother with a fixed slope.
func (sm *smoother) estimateDrift(s state) (drift, standardError float64) {
	n := float64(s.Seen)
	return s.Trend + sm.Alpha*s.Center, stat.PopStdDev(s.Residuals, nil) * math.Sqrt(sm.Alpha*sm.Alpha/n+12/(n*n*n))
}

// restartState returns the state after a new history of a series from training. Estimates in stored, which are
// based on more values, are kept unless the history differs significantly.
func (sm *smoother) restartState(d decomposition, stored state) state {
	const significance = 3 // standard errors
	s := sm.computeFinalState(d)
	if s.Scale < significance*stored.Scale {
		s.Scale = stored.Scale
	}
	switch drift, standardError := sm.estimateDrift(s); {
	case sm.Baseline == meanLevel && s.Level >= sm.transform(stored.Low) && s.Level <= sm.transform(stored.High):
		floats.AddConst(s.Level-stored.Level, s.Residuals)
		s.Level, s.Center = stored.Level, stored.Center
	case sm.Phi == 1 && sm.Alpha > 0 && s.Seen < stored.Seen && math.Abs(drift-stored.Trend-sm.Alpha*stored.Center) < significance*standardError:
		s.Trend, s.Center, s.Persistence = stored.Trend, stored.Center, stored.Persistence
	default:
		return s
	}
	s.Low, s.High, s.Seen = min(s.Low, stored.Low), max(s.High, stored.High), max(s.Seen, stored.Seen)
	return s
}

// fitRates sets the smoothing rates by coordinate descent on a grid, minimizing the one-step loss. adaptive
// also fits γ.
func (sm *smoother) fitRates(all []decomposition, adaptive bool) {
	sm.Alpha, sm.Phi = 0, 1
	var searches []func()
	search := func(rate *float64, first float64, values ...float64) {
		*rate = first
		searches = append(searches, func() { sm.searchRate(all, rate, values) })
	}
	switch {
	case sm.Baseline == lastValue:
		sm.Alpha = 1
	case sm.Baseline == smoothedLevel && sm.Intermittent:
		search(&sm.Alpha, 0.1, 0.05, 0.1, 0.15, 0.2, 0.3)
	case sm.Baseline == smoothedLevel || sm.Baseline == dampedTrend:
		search(&sm.Alpha, 0.3, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1)
	}
	if sm.Baseline == dampedTrend {
		search(&sm.Beta, 0.02, 0.001, 0.004, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.7)
		search(&sm.Phi, 0.98, 0.8, 0.9, 0.95, 0.98, 0.995)
	}
	if adaptive {
		search(&sm.Gamma, 0.15, 0.08, 0.15, 0.3, 0.5, 0.8)
	}
	for range min(len(searches), 2) {
		for _, search := range searches {
			search()
		}
	}
}

func (sm *smoother) searchRate(all []decomposition, rate *float64, values []float64) {
	best, minLoss := *rate, math.Inf(1)
	for _, *rate = range values {
		// Outside these bounds the recursion may be unstable.
		if sm.Beta > sm.Alpha || sm.Alpha+sm.Gamma > 1.3 {
			continue
		}
		if loss := sm.computeOneStepLoss(all); loss < minLoss {
			best, minLoss = *rate, loss
		}
	}
	*rate = best
}

// computeOneStepLoss returns the Gaussian deviance Σ n·log(Σ residual²), with a separate variance per series.
func (sm *smoother) computeOneStepLoss(all []decomposition) (loss float64) {
	for _, d := range all {
		s := sm.initializeState(d)
		var squares float64
		for _, z := range d.transformed {
			residual := z - sm.predictNext(&s)
			sm.updateState(&s, residual)
			squares += residual * residual
		}
		loss += float64(len(d.transformed)) * math.Log(squares+math.SmallestNonzeroFloat64)
	}
	return loss
}

// tail returns the last n steps of d.
func (d decomposition) tail(n int) decomposition {
	skip := max(0, len(d.values)-n)
	cycles := slices.Clone(d.components)
	for i := range cycles {
		cycles[i].Next += skip
	}
	return decomposition{d.values[skip:], d.transformed[skip:], d.adjusted[skip:], cycles}
}
