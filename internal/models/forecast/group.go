package forecast

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/radialine/radialine/internal/timeseries"
)

// A group is the ensemble and interval model shared by some of the series.
type group struct {
	Periods []float64
	Members []*member
	Band    intervalModel
	// Remembered is the maximum number of a series' latest steps that affect a forecast.
	Remembered int
	// Intermittent is set if the group's series are intermittent demand.
	Intermittent bool
	// DirectWeight, if not 0, is the weight of the direct network at index Direct against the members' mean.
	DirectWeight float64
	Direct       int
}

// clusterSeries partitions stacked series into at most 16 clusters, by quartiles of two variance ratios, since
// one ensemble cannot suit both smooth trends and seasonal noise. With 16 or fewer series, each cluster has
// one. Intermittent series form one further cluster, since each alone has too few demands to tune on. Series too
// short for tuning are omitted. season may be 1.
func clusterSeries(p timeseries.Panel, intermittent []bool, season, lags int) (clusters [][]int) {
	const quantiles, minLength, maxSteps = 4, 30, 1000
	if len(p) == 1 {
		return nil
	}
	stride := season
	if stride == 1 {
		stride = 12
	}
	var eligible, sparse []int
	smoothness, persistence := make([]float64, len(p)), make([]float64, len(p))
	for i, s := range p {
		if intermittent[i] && s.CountObserved() >= max(minValues, 3*lags) {
			sparse = append(sparse, i)
		} else if s.CountObserved() >= max(minLength, 2*season, 3*lags) {
			recent := takeLast(s.Values, max(maxSteps, 4*stride))
			change := timeseries.ComputeMeanChange(recent, stride)
			smoothness[i], persistence[i] = change/timeseries.ComputeMeanChange(recent, 1), timeseries.ComputeMeanChange(recent, 2*stride)/change
			eligible = append(eligible, i)
		}
	}
	for _, part := range splitByQuantile(eligible, smoothness, quantiles) {
		clusters = append(clusters, splitByQuantile(part, persistence, quantiles)...)
	}
	if len(sparse) > 0 {
		clusters = append(clusters, sparse)
	}
	return clusters
}

// splitByQuantile sorts indexes by measure, and splits them into at most n parts of about equal size.
func splitByQuantile(indexes []int, measure []float64, n int) [][]int {
	slices.SortStableFunc(indexes, func(a, b int) int { return cmp.Compare(measure[a], measure[b]) })
	return slices.Collect(slices.Chunk(indexes, max(1, (len(indexes)+n-1)/n)))
}

func (g *group) seasons() seasonality { return seasonality{periods: g.Periods} }

func (g *group) maxLag() (lag int) {
	for _, m := range g.Members {
		lag = max(lag, m.maxLag())
	}
	return lag
}

// minHistory returns the minimum length of a history.
func (g *group) minHistory() int {
	if g.Members[0].Filter.Baseline == noBaseline {
		return g.maxLag()
	}
	return max(g.maxLag(), minExtraValues)
}

// computeMinGrowth returns the lower bound of intervalModel.Growth: ½ if every member follows the last value,
// as for a random walk, and 0 if all revert to a fixed mean.
func (g *group) computeMinGrowth() (power float64) {
	for _, m := range g.Members {
		power += m.Weight * math.Sqrt(m.Filter.Alpha) / 2
	}
	return power
}

// forecastFromStates returns the ensemble's forecasts from the states that getStates returns for each member.
func (g *group) forecastFromStates(ctx context.Context, steps int, getStates func(member int) []state) ([][]float64, error) {
	paths, weights := make([][][]float64, len(g.Members)), make([]float64, len(g.Members))
	for i, m := range g.Members {
		var err error
		paths[i], err = m.forecast(ctx, getStates(i), steps)
		if err != nil {
			return nil, err
		}
		weights[i] = m.Weight
	}
	return averagePaths(paths, weights), nil
}

// makeHalfWidthFunc returns a function that gives a cursor's half-widths, in units of volatility. The interval
// model was fitted on series with seasonal effects, so a series too short for those gets at least a random
// walk's.
func (g *group) makeHalfWidthFunc(steps int, level float64) func(cursor) []float64 {
	tested := g.Band.computeHalfWidths(steps, level)
	widened := sync.OnceValue(func() []float64 {
		widths := newRandomWalkIntervals().computeHalfWidths(steps, level)
		for step := range widths {
			widths[step] = max(widths[step], tested[step])
		}
		return widths
	})
	return func(c cursor) []float64 {
		if slices.ContainsFunc(c.states, state.lacksSeasonalEffects) {
			return widened()
		}
		return tested
	}
}

// addIntervals returns predictions with their intervals, all clamped to floor.
func (g *group) addIntervals(predictions, halfWidths, past []float64, floor float64) Path {
	path := Path{Predictions: predictions, Lower: make([]float64, len(predictions)), Upper: make([]float64, len(predictions))}
	volatility := estimateVolatility(past, g.seasons().mainPeriod(), g.Intermittent)
	for step, v := range predictions {
		v = max(v, floor)
		predictions[step], path.Lower[step], path.Upper[step] = v, max(v-volatility*halfWidths[step], floor), v+volatility*halfWidths[step]
	}
	return path
}

// isIntermittent reports whether a series is demand that occurs at irregular times, with zeros between.
// Such a series is forecast by its mean, without trend: its median, which minimizes absolute error, is 0.
// Zeros that follow the season, as at night, or that form a few long runs do not count.
func isIntermittent(values []float64, period int) bool {
	// minZeroFraction is a mean interval of 1.33 steps between demands, the usual threshold.
	const minZeroFraction, mostlyZero, maxSteps = 0.25, 0.75, 2000
	values = takeLast(values, max(maxSteps, 3*period))
	var zeros, observed float64
	for _, v := range values {
		if v < 0 {
			return false
		}
		if v == 0 {
			zeros++
		}
		if timeseries.IsObserved(v) {
			observed++
		}
	}
	fraction := zeros / observed
	// isRegular compares how often zero and nonzero values are lag steps apart with independent draws.
	isRegular := func(lag int) bool {
		var mismatches, pairs float64
		for i := lag; i < len(values); i++ {
			pairs++
			if (values[i] == 0) != (values[i-lag] == 0) {
				mismatches++
			}
		}
		return mismatches < 0.3*2*fraction*(1-fraction)*pairs
	}
	if fraction < minZeroFraction || period > 1 && len(values) >= 2*period && isRegular(period) {
		return false
	}
	return fraction >= mostlyZero || !isRegular(1)
}
