package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/timeseries"
)

const (
	// maxTunedLags limits the consecutive lags that tuning selects.
	maxTunedLags = 36
	// expensiveLagCount is the value of the lags option above which few candidates are tried, since each fit
	// is slow.
	expensiveLagCount = 200
	// shortlistSize is the number of smoother configurations tried with user params that may be slow.
	shortlistSize = 3
)

// listSmootherConfigs returns the configurations to backtest.
func (t *tuner) listSmootherConfigs() []smootherConfig {
	seasonal := len(t.seasons.periods) > 0
	switch {
	case t.options.Textbook:
		return []smootherConfig{{baseline: noBaseline}}
	case len(t.folds) == 0:
		return []smootherConfig{{baseline: smoothedLevel, seasonal: seasonal && !t.intermittent}}
	case t.intermittent && t.seasons.certain:
		return []smootherConfig{{baseline: smoothedLevel}, {baseline: smoothedLevel, seasonal: true}, {baseline: meanLevel, seasonal: true}}
	case t.intermittent:
		return []smootherConfig{{baseline: smoothedLevel}, {baseline: meanLevel}}
	case t.options.Lags > expensiveLagCount:
		return []smootherConfig{{baseline: meanLevel, seasonal: seasonal}, {baseline: smoothedLevel, seasonal: seasonal}}
	}
	var configs []smootherConfig
	for _, b := range []baseline{smoothedLevel, dampedTrend, lastValue, meanLevel} {
		if seasonal {
			configs = append(configs, smootherConfig{baseline: b, seasonal: true})
		}
		if seasonal && b != lastValue && t.seasons.mainPeriod() <= maxBins {
			configs = append(configs, smootherConfig{baseline: b, seasonal: true, adaptive: true})
		}
		if !t.seasons.certain || b == meanLevel {
			configs = append(configs, smootherConfig{baseline: b})
		}
	}
	// Over a narrow range the logarithm is nearly linear, and would duplicate the other configurations.
	if low, high := t.sample.ValueRange(); low > 0 && high > 1.25*low {
		for _, config := range configs {
			config.log = true
			configs = append(configs, config)
		}
	}
	return configs
}

// selectInitialLags returns the user's lags, or else the order of a linear autoregression on the smoother's
// residuals.
func (t *tuner) selectInitialLags(config smootherConfig) []int {
	folds := t.smoothed[config]
	if t.options.Lags > 0 || len(folds) == 0 || t.intermittent {
		return makeLags(max(t.options.Lags, 1))
	}
	pooled := make([]float64, min(maxTunedLags, t.maxLag)+1)
	var count int
	for _, s := range timeseries.SampleEvenly(folds[len(folds)-1].states, 16) {
		if centered := slices.Clone(takeLast(s.Residuals, 2000)); len(centered) > 0 {
			floats.AddConst(-mean(centered), centered)
			floats.AddScaled(pooled, float64(len(centered)), computeAutocorrelation(centered, len(pooled)))
			count += len(centered)
		}
	}
	return makeLags(selectAutoregressionOrder(pooled, count))
}

// selectAutoregressionOrder returns the order ≥ 1 that minimizes n·log(variance) + 3·order, by the
// Levinson-Durbin recursion on the autocovariances of n values.
func selectAutoregressionOrder(covariances []float64, n int) int {
	const penalty = 3
	best, minScore := 1, math.Inf(1)
	variance := covariances[0]
	var weights []float64
	for order := 1; order < len(covariances) && variance > 0; order++ {
		partial := covariances[order]
		for j, w := range weights {
			partial -= w * covariances[order-1-j]
		}
		partial /= variance
		reversed := slices.Clone(weights)
		slices.Reverse(reversed)
		floats.AddScaled(weights, -partial, reversed)
		weights = append(weights, partial)
		variance *= 1 - partial*partial
		if score := float64(n)*math.Log(variance) + penalty*float64(order); score < minScore {
			best, minScore = order, score
		}
	}
	return best
}

func makeLags(n int) []int {
	lags := make([]int, n)
	for i := range lags {
		lags[i] = i + 1
	}
	return lags
}

// listVariations returns candidates with other lags and params for the two best of sorted, and for the plain
// mean baseline, which leaves nonlinear dynamics to the network.
func (t *tuner) listVariations(sorted []*candidate) []*candidate {
	// On few values, further candidates only add selection noise. On intermittent demand, more lags or centers
	// would replay past spikes.
	const minSteps = 80
	if len(t.folds) == 0 || t.intermittent || t.sample.TotalSteps() < minSteps {
		return nil
	}
	bases := slices.Clone(sorted[:min(len(sorted), 2)])
	if i := slices.IndexFunc(sorted, func(c *candidate) bool { return c.config == smootherConfig{baseline: meanLevel} }); i >= len(bases) {
		bases = append(bases, sorted[i])
	}
	var variations []*candidate
	for _, base := range bases {
		for trial := range min(2, t.countTrials(base)) {
			for _, lags := range t.listLagSets(base) {
				if trial > 0 || !slices.Equal(lags, base.lags) {
					variations = append(variations, &candidate{config: base.config, lags: lags, learner: base.learner, trial: trial})
				}
			}
		}
	}
	return variations
}

func (t *tuner) countTrials(c *candidate) int {
	shape := learn.DatasetShape{Task: learn.Forecast, Rows: t.sample.TotalSteps(), Inputs: len(c.lags), Outputs: 1, Textbook: t.options.Textbook, Limits: t.options.Limits}
	return len(listTrials(c.learner.Algorithm, shape, c.learner.Params))
}

// listNextTrial returns the best candidate with the next trial's params, if it uses the latest trial and its
// loss is at least 3% below that of simpler trials. Otherwise it returns nil.
func (t *tuner) listNextTrial(sorted []*candidate, latest int) []*candidate {
	// A higher ratio tries larger networks for gains within backtest noise, at a cost in time.
	const maxLossRatio = 0.97
	best := sorted[0]
	simpler := slices.IndexFunc(sorted, func(c *candidate) bool { return c.trial < latest })
	if best.trial != latest || latest+1 == t.countTrials(best) || best.loss >= maxLossRatio*sorted[simpler].loss {
		return nil
	}
	return []*candidate{{config: best.config, lags: best.lags, learner: best.learner, trial: latest + 1}}
}

// listLagSets returns a candidate's lags and, unless the user set lags, a longer window, a shorter one, and
// one with the seasonal lags added.
func (t *tuner) listLagSets(c *candidate) [][]int {
	choices := [][]int{c.lags}
	if t.options.Lags > 0 {
		return choices
	}
	n := len(c.lags)
	if longer := min(max(2*n, n+4), maxTunedLags, t.maxLag); longer > n {
		choices = append(choices, makeLags(longer))
	}
	if n > 12 {
		choices = append(choices, makeLags(n/2))
	}
	if season := t.seasons.mainPeriod(); season > n+1 && season < t.maxLag {
		choices = append(choices, append(makeLags(n), season, season+1))
	}
	return choices
}
