package forecast

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"

	"github.com/radialine/radialine/internal/table"
	"github.com/radialine/radialine/internal/timeseries"
)

// A Forecaster holds trained ensembles and the tail of each training series. It is immutable and safe for
// concurrent use.
type Forecaster struct {
	stored
	// indexByKey maps a folded key to an index in Series.
	indexByKey map[string]int
}

// stored is the serialized part of a Forecaster. Gob stores fields by name, so no exported field of this type,
// or of the types in it, can be renamed. A field that format 1 lacks is zero in its models.
type stored struct {
	Family   string
	Layout   timeseries.Schema
	Calendar timeseries.Calendar
	// Horizon is the tuned horizon, and GapFill the value of --max-gap-fill in training.
	Horizon, GapFill int
	// Groups[0] is trained on all series, and forecasts those that belong to no other group.
	Groups []*group
	Series []storedSeries
	// Effects is nil if there are neither covariates nor special dates.
	Effects *effectsModel
	// RawPeriod is the main period of the series before their effects are removed, or 0 if there are no Effects.
	RawPeriod int
	Direct    []*directNetwork
	// Robust enables the removal of structural breaks and of an incomplete last value.
	Robust bool
}

// storedSeries is what a forecaster stores of a training series.
type storedSeries struct {
	Recent timeseries.Series
	Floor  float64
	// Group indexes Groups.
	Group int
	// States holds each member's state after the last value.
	States  []state
	Effects seriesEffects
	// Adjusted holds Recent.Values without their effects, if the forecaster has Effects.
	Adjusted []float64
	// IncompleteEnd is set if the value after Recent was left out as incomplete.
	IncompleteEnd bool
}

func (f *Forecaster) indexSeries() {
	f.indexByKey = make(map[string]int, len(f.Series))
	for i, s := range f.Series {
		f.indexByKey[f.Layout.FoldKey(s.Recent.Key)] = i
	}
}

// findSeries returns the stored series with this key, or nil.
func (f *Forecaster) findSeries(key string) *storedSeries {
	if i, ok := f.indexByKey[f.Layout.FoldKey(key)]; ok {
		return &f.Series[i]
	}
	return nil
}

// findGroup returns the group that forecasts the series with this key, stored or not.
func (f *Forecaster) findGroup(key string) *group {
	if stored := f.findSeries(key); stored != nil {
		return f.Groups[stored.Group]
	}
	return f.Groups[0]
}

func (f *Forecaster) maxLag() (lag int) {
	for _, g := range f.Groups {
		lag = max(lag, g.maxLag())
	}
	return lag
}

// partitionByGroup yields each group that has cursors, with the indexes of those cursors.
func (f *Forecaster) partitionByGroup(cursors []cursor) iter.Seq2[*group, []int] {
	byGroup := map[*group][]int{}
	for i, c := range cursors {
		byGroup[c.group] = append(byGroup[c.group], i)
	}
	return func(yield func(*group, []int) bool) {
		for _, g := range f.Groups {
			if len(byGroup[g]) > 0 && !yield(g, byGroup[g]) {
				return
			}
		}
	}
}

// getRawPeriod returns the main period of the raw values of a group's series.
func (f *Forecaster) getRawPeriod(g *group) int { return cmp.Or(f.RawPeriod, g.seasons().mainPeriod()) }

// Algorithm returns the name of the members' algorithm.
func (f *Forecaster) Algorithm() string { return f.Family }

// Fields lists the columns of a history: the keys, the time, the covariates, then the target.
func (f *Forecaster) Fields() []table.Field { return f.Layout.Fields() }

// forecastOrigins returns the unlabeled path after each origin, whose series indexes cursors. getStates returns
// a member's state at each origin.
func (f *Forecaster) forecastOrigins(ctx context.Context, g *group, cursors []cursor, origins []origin, steps int, level float64, getStates func(member int) []state) ([]Path, error) {
	predictions, err := g.forecastFromStates(ctx, steps, getStates)
	if err != nil {
		return nil, err
	}
	if g.DirectWeight != 0 {
		pasts := make([][]float64, len(origins))
		for i, o := range origins {
			pasts[i], _ = f.removeBreaks(timeseries.Series{Values: o.past}.Tail(g.seasons().countStoredSteps()).Values, g.Intermittent)
		}
		for i, direct := range f.Direct[g.Direct].forecast(pasts) {
			blendDirect(predictions[i], direct, g.DirectWeight, g.seasons().mainPeriod())
		}
	}
	paths, getHalfWidths := make([]Path, len(origins)), g.makeHalfWidthFunc(steps, level)
	for i, o := range origins {
		c := cursors[o.series]
		floor := min(c.floor, timeseries.Series{Values: c.Values[c.position:len(o.past)]}.LowerBound())
		if f.Effects == nil {
			paths[i] = g.addIntervals(predictions[i], getHalfWidths(c), o.past, floor)
			continue
		}
		paths[i] = g.addIntervals(predictions[i], getHalfWidths(c), o.past, math.Inf(-1))
		for step, effect := range f.Effects.computeEffects(c.Series, f.Calendar, c.effects, len(o.past), len(o.past)+steps) {
			for _, values := range [][]float64{paths[i].Predictions, paths[i].Lower, paths[i].Upper} {
				values[step] = max(f.Effects.applyEffect(values[step], effect, c.effects.Scale), floor)
			}
		}
	}
	return paths, nil
}

// removeEffects returns the values of s without the effects of covariates and special dates.
func (f *Forecaster) removeEffects(s timeseries.Series, effects seriesEffects) []float64 {
	if f.Effects == nil {
		return s.Values
	}
	adjusted := f.Effects.computeEffects(s, f.Calendar, effects, 0, len(s.Values))
	for i, effect := range adjusted {
		adjusted[i] = f.Effects.applyEffect(s.Values[i], -effect, effects.Scale)
	}
	return adjusted
}

// removeBreaks applies the function of that name, if the forecaster is robust.
func (f *Forecaster) removeBreaks(values []float64, intermittent bool) (cleaned []float64, lastBreak int) {
	if !f.Robust || intermittent {
		return values, 0
	}
	return removeBreaks(values, listBreakPeriods(f.Calendar))
}

// formatTimes formats count consecutive timestamps, starting first steps after the last value of s.
func (f *Forecaster) formatTimes(s timeseries.Series, first, count int) []any {
	times := make([]any, count)
	for i := range times {
		times[i] = f.Layout.FormatTime(f.Calendar.AddSteps(s.Last, first+i), s.Offset)
	}
	return times
}

func (f *Forecaster) describeSeries(key string) string {
	if f.Layout.Key == nil {
		return fmt.Sprintf("%.80q", f.Layout.Target.Name)
	}
	return fmt.Sprintf("series %.80q", key)
}
