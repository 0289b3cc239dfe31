package timeseries

import (
	"cmp"
	"math"
	"slices"
)

// A Series holds one value per calendar step, with NaN in the gaps. Its first and last values are observed.
type Series struct {
	Key    string
	Values []float64
	Last   Timestamp
	// Offset is the UTC offset of the last row in seconds, if the schema has LocalOffsets.
	Offset int
	// Covariates holds each covariate's values from the first step on, with NaN where one is missing. They may
	// extend beyond Values, into the future.
	Covariates [][]float64
	// endOffset is the number of steps by which the series ends before the latest series of its panel.
	endOffset int
}

// Tail returns the series with at most its last n steps.
func (s Series) Tail(n int) Series {
	skip := max(0, len(s.Values)-n)
	skip += max(0, slices.IndexFunc(s.Values[skip:], IsObserved))
	s.Values, s.Covariates = s.Values[skip:], slices.Clone(s.Covariates)
	for i, values := range s.Covariates {
		s.Covariates[i] = values[skip:]
	}
	return s
}

// EndOffset returns the number of steps by which the series ends before the latest series of its panel.
func (s Series) EndOffset() int { return s.endOffset }

// CountObserved returns the number of steps that are not gaps.
func (s Series) CountObserved() (n int) {
	for _, v := range s.Values {
		if IsObserved(v) {
			n++
		}
	}
	return n
}

// LowerBound returns the minimum permitted forecast: 0 if no value is negative, or else -Inf.
func (s Series) LowerBound() float64 {
	if slices.ContainsFunc(s.Values, func(v float64) bool { return v < 0 }) {
		return math.Inf(-1)
	}
	return 0
}

// LengthBefore returns the length of the series after dropping the panel's last stepsBack steps and any
// trailing gap.
func (s Series) LengthBefore(stepsBack int) int {
	n := max(0, len(s.Values)-max(0, stepsBack-s.endOffset))
	for n > 0 && !IsObserved(s.Values[n-1]) {
		n--
	}
	return n
}

// A Panel is a set of series that share a calendar.
type Panel []Series

// Truncate returns the panel without its last stepsBack steps. A series that starts later is empty.
func (p Panel) Truncate(c Calendar, stepsBack int) Panel {
	past := make(Panel, len(p))
	for i, s := range p {
		n := s.LengthBefore(stepsBack)
		past[i] = s
		past[i].Values, past[i].Last = s.Values[:n], c.AddSteps(s.Last, n-len(s.Values))
		past[i].endOffset = max(0, s.endOffset+len(s.Values)-n-stepsBack)
	}
	return past
}

// Select returns the series at indexes as a panel that ends with the latest of them.
func (p Panel) Select(indexes []int) Panel {
	selected, minimum := make(Panel, len(indexes)), math.MaxInt
	for i, index := range indexes {
		selected[i], minimum = p[index], min(minimum, p[index].endOffset)
	}
	for i := range selected {
		selected[i].endOffset -= minimum
	}
	return selected
}

// Span returns the median number of steps from the start of a series to the panel's end, weighted by series
// length.
func (p Panel) Span() int {
	startOffset := func(s Series) int { return len(s.Values) + s.endOffset }
	remaining := p.TotalSteps() / 2
	for _, s := range slices.SortedFunc(slices.Values(p), func(a, b Series) int { return cmp.Compare(startOffset(b), startOffset(a)) }) {
		remaining -= len(s.Values)
		if remaining < 0 {
			return startOffset(s)
		}
	}
	return 0
}

// TotalSteps returns the sum of the lengths of the series.
func (p Panel) TotalSteps() (steps int) {
	for _, s := range p {
		steps += len(s.Values)
	}
	return steps
}

// MaxLength returns the length of the longest series.
func (p Panel) MaxLength() int {
	return len(slices.MaxFunc(p, func(a, b Series) int { return cmp.Compare(len(a.Values), len(b.Values)) }).Values)
}

// ValueRange returns the minimum and maximum observed value.
func (p Panel) ValueRange() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, s := range p {
		for _, v := range s.Values {
			if IsObserved(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	return low, high
}

// MinPositive returns the smallest positive value, or 0 if there is none.
func (p Panel) MinPositive() (minimum float64) {
	for _, s := range p {
		for _, v := range s.Values {
			if v > 0 && (v < minimum || minimum == 0) {
				minimum = v
			}
		}
	}
	return minimum
}

// Sample returns a systematic sample of the series, longest first, with about steps values in total. Each
// series keeps at most its last steps values.
func (p Panel) Sample(steps int) Panel {
	const minSeries = 8
	var recent Panel
	for _, s := range p {
		if len(s.Values) > 0 {
			recent = append(recent, s.Tail(steps))
		}
	}
	slices.SortStableFunc(recent, func(a, b Series) int { return cmp.Compare(len(b.Values), len(a.Values)) })
	return SampleEvenly(recent, max(minSeries, len(recent)*steps/max(1, recent.TotalSteps())))
}

// SampleEvenly returns at most n evenly spaced items, starting with the first.
func SampleEvenly[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	selected := make([]T, n)
	for i := range selected {
		selected[i] = items[i*len(items)/n]
	}
	return selected
}

// IsObserved reports whether v is a value and not a gap.
func IsObserved(v float64) bool { return !math.IsNaN(v) }

// ComputeMeanChange returns the mean absolute difference between observed values lag steps apart, or 0 if
// there are none.
func ComputeMeanChange(values []float64, lag int) float64 {
	var sum, count float64
	for i := lag; i < len(values); i++ {
		if change := math.Abs(values[i] - values[i-lag]); IsObserved(change) {
			sum, count = sum+change, count+1
		}
	}
	return sum / max(count, 1)
}

// DropLast returns the series without its last value. The value before it must be observed.
func (s Series) DropLast(c Calendar) Series {
	s.Values, s.Last = s.Values[:len(s.Values)-1], c.AddSteps(s.Last, -1)
	s.endOffset++
	return s
}
