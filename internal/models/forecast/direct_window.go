package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/timeseries"
)

const (
	// directLags is the number of recent values among a direct network's inputs.
	directLags = 24
	// radialLags is the number of those that the Gaussian units see too. More would dilute their distances.
	radialLags = 3
	// A window has three inputs for each of levelCount local regressions, and statisticCount statistics.
	levelCount, statisticCount = 4, 9
	// radialInputCount is the number of leading inputs that the Gaussian units see.
	radialInputCount = statisticCount + 3*levelCount + radialLags
	// maxSeasonInputs limits the upcoming seasonal effects among the inputs.
	maxSeasonInputs = 24
	// minDirectHistory is the minimum number of values in a window.
	minDirectHistory = 6
)

// A directWindow is the past of a series in a form that is comparable across series: seasonally adjusted,
// relative to its last value, and in units of its mean absolute step. It depends on no later value.
type directWindow struct {
	inputs []float64
	// A network output u at a step stands for the value (last + u·scale) · factors[step] + offsets[step].
	last, scale      float64
	factors, offsets []float64
}

func (w directWindow) decode(step int, output float64) float64 {
	return (w.last+output*w.scale)*w.factors[step] + w.offsets[step]
}

func (w directWindow) encode(step int, value float64) float64 {
	return ((value-w.offsets[step])/w.factors[step] - w.last) / w.scale
}

func (n *directNetwork) countInputs() int {
	return radialInputCount + directLags - radialLags + n.countSeasonInputs()
}

func (n *directNetwork) countSeasonInputs() int {
	if len(n.Periods) == 0 {
		return 0
	}
	return min(int(n.Periods[0]), maxSeasonInputs)
}

// makeWindow returns false if past is too short or constant.
func (n *directNetwork) makeWindow(past []float64) (w directWindow, ok bool) {
	seasons := seasonality{periods: n.Periods}
	past = timeseries.Series{Values: past}.Tail(seasons.countStoredSteps()).Values
	if len(past) < max(minDirectHistory, 2*seasons.mainPeriod()) {
		return w, false
	}
	adjusted := timeseries.FillGaps(past, seasons.mainPeriod())
	multiplicative := floats.Min(adjusted) > 0
	effects := n.removeSeasons(adjusted, multiplicative)
	w.last, w.scale = adjusted[len(adjusted)-1], timeseries.ComputeMeanChange(adjusted, 1)
	level := floats.Norm(takeLast(adjusted, 4), 1) / 4
	if !(w.scale > 1e-9*level) {
		return w, false
	}
	relativeScale := w.scale / max(level, w.scale/4)
	w.factors, w.offsets = slices.Repeat([]float64{1}, len(effects)), slices.Clone(effects)
	effectUnit := w.scale
	if multiplicative {
		w.factors, w.offsets, effectUnit = w.offsets, make([]float64, len(effects)), relativeScale
		kernel.Exp(w.factors, 1)
	}
	floats.AddConst(-w.last, adjusted)
	floats.Scale(1/w.scale, adjusted)
	effects = effects[:n.countSeasonInputs()]
	floats.Scale(1/effectUnit, effects)

	w.inputs = appendStatistics(make([]float64, 0, n.countInputs()), adjusted, effects, relativeScale, n.Steps)
	w.inputs = appendLevels(w.inputs, adjusted, n.Steps)
	for lag := 1; lag <= directLags; lag++ {
		w.inputs = append(w.inputs, adjusted[max(0, len(adjusted)-1-lag)])
	}
	w.inputs = append(w.inputs, effects...)
	// Clamping keeps one extreme window from dominating the linear tail.
	const maxInput = 60
	for i, v := range w.inputs {
		w.inputs[i] = clamp(v, -maxInput, maxInput)
	}
	return w, areAllFinite(w.inputs...)
}

// removeSeasons adjusts values in place, and returns the total seasonal effect at each upcoming step. If
// multiplicative is set, the effects are logarithms of factors.
func (n *directNetwork) removeSeasons(values []float64, multiplicative bool) (effects []float64) {
	effects = make([]float64, max(n.Steps, n.countSeasonInputs()))
	if len(n.Periods) == 0 {
		return effects
	}
	transformed := values
	if multiplicative {
		transformed = slices.Clone(values)
		kernel.Log(transformed)
	}
	for _, period := range n.Periods {
		if float64(len(values)) < 2*period {
			break
		}
		component, _ := estimateSeason(transformed, period)
		component.subtractFrom(transformed)
		for step := range effects {
			effects[step] += component.Effects[component.binIndex(len(values)+step)]
		}
	}
	if multiplicative {
		for i, z := range transformed {
			values[i] = math.Exp(z)
		}
	}
	return effects
}

// appendStatistics appends the statisticCount inputs that distinguish kinds of series: their noise, trend, length,
// recent volatility and seasonal strength.
func appendStatistics(inputs, adjusted, seasonalEffects []float64, relativeScale float64, steps int) []float64 {
	differences := computeLagDifferences(adjusted, 1)
	recent := takeLast(differences, max(3, steps/2))
	recentChange := floats.Norm(recent, 1) / float64(len(recent))
	meanChange, medianChange := mean(differences), computeMedian(differences)
	floats.AddConst(-meanChange, differences)
	energy := floats.Dot(differences, differences) + 1e-12
	seasonalAmplitude := floats.Norm(seasonalEffects, 2) / math.Sqrt(float64(max(1, len(seasonalEffects))))
	// The small constants keep the logarithms finite.
	return append(inputs,
		floats.Dot(differences[1:], differences[:len(differences)-1])/energy,
		meanChange,
		medianChange,
		math.Log(relativeScale+1e-4),
		math.Log(float64(len(adjusted))),
		math.Log(recentChange+0.1),
		math.Log(math.Sqrt(energy/float64(len(adjusted)))+0.05),
		math.Log(stat.PopStdDev(adjusted, nil)+0.1),
		math.Log(seasonalAmplitude+0.2),
	)
}

// appendLevels appends, for each of levelCount exponentially weighted linear regressions on time, the weighted
// mean, the fitted last value, and the fitted change over half the horizon.
func appendLevels(inputs, adjusted []float64, steps int) []float64 {
	for _, memory := range [levelCount]float64{2, 5, 15, 100} {
		var total, sumAge, sumValue, sumAgeSquared, sumProduct float64
		weight := 1.0
		for i, value := range slices.Backward(adjusted) {
			age := float64(len(adjusted) - 1 - i)
			total += weight
			sumAge += weight * age
			sumValue += weight * value
			sumAgeSquared += weight * age * age
			sumProduct += weight * age * value
			weight *= 1 - 1/memory
		}
		meanAge, level := sumAge/total, sumValue/total
		slope := -(sumProduct/total - meanAge*level) / (sumAgeSquared/total - meanAge*meanAge)
		inputs = append(inputs, level, level+slope*meanAge, slope*float64(steps)/2)
	}
	return inputs
}
