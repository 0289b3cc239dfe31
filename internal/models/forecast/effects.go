package forecast

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/timeseries"
)

// An effectsModel is a regression of the target on its covariates and the calendar date. Its effect g is removed
// from a series before any other modeling, and restored in the forecast:
//
//	additive:        adjusted = value − scale·g
//	multiplicative:  adjusted = (value + Shift·scale)·exp(−g) − Shift·scale
//
// scale is the series' mean magnitude, and g is linear in the features of an effectsBasis.
type effectsModel struct {
	Basis          effectsBasis
	Multiplicative bool
	Shift          float64
	// Weights is shared by all series. Bias centers g for a series that was not in training.
	Weights []float64
	Bias    float64
}

// seriesEffects is the part of an effectsModel that belongs to one series.
type seriesEffects struct {
	Scale, Bias float64
	// Weights is added to the first of the shared weights.
	Weights []float64
}

// computeScale returns the mean magnitude of the observed values, or 1 if that is 0.
func computeScale(values []float64) float64 { return cmp.Or(computeMeanMagnitude(values), 1) }

// computeEffects returns g at the steps [from, to) of s, which may lie beyond its values.
func (m *effectsModel) computeEffects(s timeseries.Series, c timeseries.Calendar, seriesPart seriesEffects, from, to int) []float64 {
	weights := slices.Clone(m.Weights)
	floats.Add(weights[:len(seriesPart.Weights)], seriesPart.Weights)
	effects := make([]float64, to-from)
	var features []float64
	for i := range effects {
		features = m.Basis.appendFeatures(features[:0], s, c, from+i)
		effects[i] = seriesPart.Bias + floats.Dot(weights, features)
	}
	return effects
}

// applyEffect adds an effect to a value. The negated effect removes it.
func (m *effectsModel) applyEffect(value, effect, scale float64) float64 {
	const maxLogFactor = 10
	if m.Multiplicative {
		return (value+m.Shift*scale)*math.Exp(clamp(effect, -maxLogFactor, maxLogFactor)) - m.Shift*scale
	}
	return value + scale*effect
}

// transform returns a value on the scale on which effects add.
func (m *effectsModel) transform(value, scale float64) float64 {
	if m.Multiplicative {
		return math.Log(value/scale + m.Shift)
	}
	return value / scale
}

func (m *effectsModel) isValid(covariateCount int) bool {
	return m.Basis.isValid(covariateCount) && len(m.Weights) == len(m.Basis.listBlocks())
}

// describe returns the form of the effects and their special dates, for JSON.
func (m *effectsModel) describe() map[string]any {
	dates := make([]string, len(m.Basis.Dates))
	for i, key := range m.Basis.Dates {
		dates[i] = key.String()
	}
	return map[string]any{"multiplicative": m.Multiplicative, "special_dates": dates}
}
