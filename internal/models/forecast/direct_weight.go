package forecast

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/timeseries"
)

// directWeightSteps is the number of intervals in the grid of direct weights from 0 to 1.
const directWeightSteps = 10

// addDirectNetworks fits one direct network to the regular series and one to the intermittent ones.
func (f *Forecaster) addDirectNetworks(ctx context.Context, all timeseries.Panel, intermittent []bool, groups []groupFit, maxWindows int) error {
	for _, kind := range []bool{false, true} {
		var p timeseries.Panel
		for i, s := range all {
			if intermittent[i] == kind {
				p = append(p, s)
			}
		}
		periods := groups[0].Periods
		if kind && !groups[0].tuner.seasons.certain {
			periods = nil
		}
		matching := slices.DeleteFunc(slices.Clone(groups), func(g groupFit) bool { return g.Intermittent != kind })
		if err := f.addDirectNetwork(ctx, p, periods, matching, maxWindows); err != nil {
			return err
		}
	}
	return nil
}

// addDirectNetwork fits one direct network to p, the series of the given groups, and sets each group's weight
// for it by backtest: a network fitted without the latest steps competes with the group's own forecasts there.
func (f *Forecaster) addDirectNetwork(ctx context.Context, p timeseries.Panel, periods []float64, groups []groupFit, maxWindows int) error {
	// minWeight omits a network that would cost time and change little.
	const minWeight = 0.05
	if len(p) < 2 || len(groups) == 0 {
		return nil
	}
	squared, span := groups[0].Intermittent, p.Span()
	stepsBack := max(1, span/6)
	backtestNetwork, err := fitDirectNetwork(ctx, p.Truncate(f.Calendar, stepsBack), periods, f.Horizon, maxWindows/2, squared)
	if backtestNetwork == nil || err != nil {
		return err
	}
	losses, pooled := make([][]float64, len(groups)), make([]float64, directWeightSteps+1)
	for i, g := range groups {
		losses[i] = g.computeBlendLosses(backtestNetwork, stepsBack)
		floats.Add(pooled, losses[i])
	}
	var used []groupFit
	for i, g := range groups {
		weight, lossRatio := selectDirectWeight(losses[i], pooled)
		if weight >= minWeight {
			g.DirectWeight, g.Direct = weight, len(f.Direct)
			floats.Scale(lossRatio, g.Band.Typical)
			used = append(used, g)
		}
	}
	if len(used) == 0 {
		return nil
	}
	network, err := fitDirectNetwork(ctx, p, periods, f.Horizon, maxWindows, squared)
	f.Direct = append(f.Direct, cmp.Or(network, backtestNetwork))
	return err
}

// computeBlendLosses returns the total scaled error of the group's backtest forecasts in the panel's last
// stepsBack steps, blended with the network's at each weight of the grid.
func (g groupFit) computeBlendLosses(network *directNetwork, stepsBack int) []float64 {
	t := g.tuner
	var pasts [][]float64
	var indexes []int
	for i, o := range t.origins {
		if len(o.future)+t.sample[o.series].EndOffset()+g.endOffset <= stepsBack && t.scales[o.series] > 0 {
			pasts = append(pasts, o.past)
			indexes = append(indexes, i)
		}
	}
	losses := make([]float64, directWeightSteps+1)
	for i, direct := range network.forecast(pasts) {
		o, local := t.origins[indexes[i]], g.paths[indexes[i]]
		for step, actual := range o.future[:min(len(o.future), len(direct), len(local))] {
			for k := 0; k < len(losses) && timeseries.IsObserved(actual); k++ {
				blended := local[step] + float64(k)/directWeightSteps*(direct[step]-local[step])
				losses[k] += t.computeScaledError(o.series, actual, blended)
			}
		}
	}
	return losses
}

// selectDirectWeight returns the mean of the grid's weights under the density exp(−sharpness · relative loss),
// where the relative loss mixes a group's own with that of all groups. It is near ½ unless the backtest clearly
// favors one side. lossRatio is the pooled loss at that weight over the loss at weight 0.
func selectDirectWeight(groupLosses, pooled []float64) (weight, lossRatio float64) {
	// The backtest is biased against the network, which it trains on less data, so sharpness is low.
	const sharpness, groupFraction = 15, 0.3
	if !(floats.Min(pooled) > 0) || !areAllFinite(pooled...) {
		return 0, 1
	}
	if !(floats.Min(groupLosses) > 0) {
		groupLosses = pooled
	}
	relative := make([]float64, len(pooled))
	for k := range relative {
		relative[k] = groupFraction*groupLosses[k]/floats.Min(groupLosses) + (1-groupFraction)*pooled[k]/floats.Min(pooled)
	}
	var total float64
	for k, loss := range relative {
		density := math.Exp(-sharpness * (loss - floats.Min(relative)))
		weight, total = weight+density*float64(k)/directWeightSteps, total+density
	}
	weight /= total
	return weight, min(1, pooled[int(math.Round(weight*directWeightSteps))]/pooled[0])
}
