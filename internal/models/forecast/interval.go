package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// An intervalModel gives prediction intervals from backtest errors:
//
//	half-width = volatility · Typical[step] · quantile(Ratios, level)
//
// Ratios pools all steps, so that its quantiles are based on enough errors.
type intervalModel struct {
	// Typical holds the non-decreasing mean absolute error at each step, in units of volatility.
	Typical []float64
	// Growth is the exponent of the step by which errors grow beyond the end of Typical.
	Growth float64
	// Ratios holds evenly spaced quantiles of the absolute error divided by Typical.
	Ratios []float64
}

// newRandomWalkIntervals returns the model for a series too short for a backtest.
func newRandomWalkIntervals() intervalModel {
	b := intervalModel{Typical: []float64{1.25}, Growth: 0.5}
	for i := range 100 {
		b.Ratios = append(b.Ratios, computeNormalRatio(float64(i)/100))
	}
	return b
}

// computeNormalRatio returns a quantile of |x| / E|x| for normal x.
func computeNormalRatio(level float64) float64 {
	return distuv.UnitNormal.Quantile(0.5+level/2) * math.Sqrt(math.Pi/2)
}

// fitIntervals fits absolute errors, indexed [step][origin], in units of volatility. minGrowth is the lower
// bound of Growth, and the intervals are multiplied by 1 + inflation.
func fitIntervals(errorsByStep [][]float64, minGrowth, inflation float64) intervalModel {
	const minErrors, quantiles = 3, 200
	var b intervalModel
	var ratios []float64
	var maxMAE float64
	for _, atStep := range errorsByStep {
		if len(atStep) < minErrors {
			break
		}
		maxMAE = max(maxMAE, mean(atStep), math.SmallestNonzeroFloat64)
		b.Typical = append(b.Typical, maxMAE*(1+inflation))
		for _, e := range atStep {
			ratios = append(ratios, e/maxMAE)
		}
	}
	if len(ratios) == 0 {
		return newRandomWalkIntervals()
	}
	slices.Sort(ratios)
	for i := range quantiles {
		b.Ratios = append(b.Ratios, stat.Quantile(float64(i)/quantiles, stat.Empirical, ratios, nil))
	}
	b.Growth = minGrowth
	if n := len(b.Typical); n >= 4 {
		observed := math.Log(b.Typical[n-1]/b.Typical[n/2-1]) / math.Log(float64(n)/float64(n/2))
		b.Growth = min(max(observed, minGrowth), 1)
	}
	return b
}

// computeHalfWidths returns the half-width at each step, in units of volatility, for the coverage level.
// Backtests have few tail errors, so above 90% the width grows at least as for a normal distribution.
func (m intervalModel) computeHalfWidths(steps int, level float64) []float64 {
	ratio := m.Ratios[int(level*float64(len(m.Ratios)))]
	if level > DefaultLevel {
		ratio = max(ratio, m.Ratios[int(DefaultLevel*float64(len(m.Ratios)))]*computeNormalRatio(level)/computeNormalRatio(DefaultLevel))
	}
	widths := make([]float64, steps)
	for step := range widths {
		tested := min(step+1, len(m.Typical))
		widths[step] = ratio * m.Typical[tested-1] * math.Pow(float64(step+1)/float64(tested), m.Growth)
	}
	return widths
}
