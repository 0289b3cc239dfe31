package forecast

import (
	"math"
	"slices"

	"github.com/radialine/radialine/internal/timeseries"
)

// A cursor is a series with each member's state after its first position values.
type cursor struct {
	timeseries.Series
	// adjusted holds the values without their effects. The states follow it.
	adjusted []float64
	effects  seriesEffects
	group    *group
	floor    float64
	states   []state
	position int
	// skipsStep is set if the step after the last value was left out as incomplete. It is not forecast either.
	skipsStep bool
}

func (c cursor) countSkippedSteps() int { return int(toIndicator(c.skipsStep)) }

func (f *Forecaster) newStoredCursor(stored *storedSeries) cursor {
	adjusted := stored.Recent.Values
	if f.Effects != nil {
		adjusted = stored.Adjusted
	}
	return cursor{
		Series: stored.Recent, adjusted: adjusted, effects: stored.Effects, group: f.Groups[stored.Group],
		floor: stored.Floor, states: stored.States, position: len(stored.Recent.Values), skipsStep: stored.IncompleteEnd,
	}
}

// newCursor returns a cursor without states, positioned after the first position values of s.
func (f *Forecaster) newCursor(s timeseries.Series, position int) cursor {
	past := timeseries.Series{Values: s.Values[:position]}
	c := cursor{Series: s, group: f.findGroup(s.Key), floor: past.LowerBound(), position: position}
	if stored := f.findSeries(s.Key); stored != nil {
		c.effects, c.floor = stored.Effects, min(c.floor, stored.Floor)
	} else if f.Effects != nil {
		c.effects = seriesEffects{Scale: computeScale(past.Values), Bias: f.Effects.Bias}
	}
	c.adjusted = f.removeEffects(s, c.effects)
	return c
}

// advanceToEnd returns the cursor at the end of a history, with covariates for at most horizon future steps.
func (f *Forecaster) advanceToEnd(s timeseries.Series, horizon int) cursor {
	if len(s.Values) == 0 {
		return f.joinFuture(s, horizon)
	}
	s = s.Tail(f.findGroup(s.Key).Remembered)
	c, joined := f.joinStored(s)
	if !joined {
		c = f.newCursor(s, len(s.Values))
	}
	if (!joined || len(c.Values) > c.position) && f.Robust && f.endsIncomplete(c) {
		c.Series, c.adjusted, c.skipsStep = c.DropLast(f.Calendar), c.adjusted[:len(c.adjusted)-1], true
	}
	firstNew := c.position
	c.position, c.floor = len(c.Values), min(c.floor, s.LowerBound())
	if !joined || firstNew < c.position && f.hasBreakAfter(c, firstNew) {
		return f.restartStates(c)
	}
	c.states = slices.Clone(c.states)
	for i, m := range c.group.Members {
		c.states[i] = c.states[i].clone()
		m.Filter.observeValues(&c.states[i], m.Filter.fillGaps(c.adjusted)[firstNew:])
		c.states[i].trimResiduals(m.maxLag())
	}
	return c
}

// endsIncomplete requires that the last value is anomalous both with and without its effects, so that a holiday
// is not taken for an incomplete day.
func (f *Forecaster) endsIncomplete(c cursor) bool {
	period := f.getRawPeriod(c.group)
	return hasIncompleteEnd(c.Values, period) && hasIncompleteEnd(c.adjusted, period)
}

// hasBreakAfter reports whether a structural break has appeared that the stored states do not account for.
func (f *Forecaster) hasBreakAfter(c cursor, index int) bool {
	_, lastBreak := f.removeBreaks(c.adjusted, c.group.Intermittent)
	return lastBreak > 0 && lastBreak > index-minBreakDuration
}

// restartStates runs the members from scratch up to the cursor's position. For a stored series they keep the
// estimates that the history is too short for, such as seasonal effects.
func (f *Forecaster) restartStates(c cursor) cursor {
	past, _ := f.removeBreaks(c.adjusted[:c.position], c.group.Intermittent)
	stored := f.findSeries(c.Key)
	c.states = make([]state, len(c.group.Members))
	for i, m := range c.group.Members {
		if stored == nil {
			c.states[i] = m.Filter.computeFinalState(m.Filter.decompose(past, nil))
		} else {
			c.states[i] = m.Filter.restartState(m.Filter.decompose(past, f.alignStoredSeasons(stored, i, c)), stored.States[i])
		}
		c.states[i].trimResiduals(m.maxLag())
	}
	return c
}

// alignStoredSeasons returns a member's stored seasonal components, with their phase at the cursor's first value.
func (f *Forecaster) alignStoredSeasons(stored *storedSeries, member int, c cursor) []seasonalComponent {
	components := slices.Clone(stored.States[member].Cycles)
	for i := range components {
		if f.Layout.Time == nil {
			start := c.adjusted[:min(c.position, 2*maxBins)]
			components[i].alignPhase(c.group.Members[member].Filter.decompose(start, nil).transformed)
		} else {
			elapsedSteps := math.Round(f.Calendar.CountSteps(stored.Recent.Last, c.Last))
			components[i].Next += int(clamp(elapsedSteps, math.MinInt32, math.MaxInt32)) - len(c.Values)
		}
	}
	return components
}
