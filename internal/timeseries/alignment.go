package timeseries

import (
	"iter"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// An extent locates a series' values among the step indexes of its rows.
type extent struct {
	// first and last are the indexes of the first and last value. last is first-1 if there is none.
	first, last int
	// end is one more than the last index that has a value or covariates.
	end int
	// lastTime is the timestamp at last.
	lastTime Timestamp
}

// buildPanel aligns each series to the calendar.
func (r *reader) buildPanel(admit AdmitFunc) (Panel, error) {
	extents := make([]extent, len(r.rows))
	earliest, latest := Timestamp(math.Inf(1)), Timestamp(math.Inf(-1))
	for series := range extents {
		extents[series] = r.findExtent(series)
		if e := extents[series]; e.last >= e.first {
			earliest, latest = min(earliest, r.times[series][0]), max(latest, e.lastTime)
		}
	}
	if r.schema.ZeroAbsent && r.time != nil {
		for series := range extents {
			r.extendWithZeros(series, &extents[series], earliest, latest)
		}
	}
	stepCount, err := r.checkGapFill(extents)
	if err == nil && admit != nil {
		err = admit(len(extents), stepCount)
	}
	if err != nil {
		return nil, err
	}
	covariates := r.encodeCovariates()
	p := make(Panel, len(extents))
	for series, e := range extents {
		p[series] = r.buildSeries(series, e, covariates)
		if r.time != nil && e.last >= e.first {
			p[series].endOffset = r.countSteps(e.lastTime, latest)
		}
	}
	return p, nil
}

func (r *reader) countSteps(from, to Timestamp) int {
	return int(min(math.Round(r.calendar.CountSteps(from, to)), maxSteps))
}

// findExtent excludes the empty rows before the first value. Those after the last value hold future covariates.
func (r *reader) findExtent(series int) extent {
	rows, indexes := r.rows[series], r.indexes[series]
	first, last := slices.IndexFunc(rows, r.hasValue), len(rows)-1
	if first < 0 {
		return extent{first: 0, last: -1, end: indexes[last] + 1, lastTime: r.calendar.AddSteps(r.times[series][0], -1)}
	}
	for !r.hasValue(rows[last]) {
		last--
	}
	e := extent{first: indexes[first], last: indexes[last], end: indexes[len(rows)-1] + 1, lastTime: r.times[series][last]}
	r.droppedCount += first
	if len(r.covariates) == 0 {
		r.droppedCount += len(rows) - 1 - last
		e.end = e.last + 1
	}
	return e
}

// extendWithZeros extends a series to the table's last value, since a log has no row for a time without events.
// It stops before a row with an empty target. In a history it also extends the series back to the table's start.
func (r *reader) extendWithZeros(series int, e *extent, earliest, latest Timestamp) {
	if e.last < e.first {
		return
	}
	steps := r.countSteps(e.lastTime, latest)
	if next, _ := slices.BinarySearch(r.indexes[series], e.last+1); next < len(r.indexes[series]) {
		steps = min(steps, r.indexes[series][next]-e.last-1)
	}
	e.last += steps
	e.end = max(e.end, e.last+1)
	e.lastTime = r.calendar.AddSteps(e.lastTime, steps)
	if r.isHistory && e.first == 0 {
		e.first = -r.countSteps(earliest, r.times[series][0])
	}
}

// checkGapFill returns the total number of steps. Interpolation may make each series maxGapFill times as long
// as its row count. Zeros are real values, so with them the limit applies to the whole table, and to no fewer
// than minRows rows.
func (r *reader) checkGapFill(extents []extent) (stepCount int, err error) {
	const minRows = 100_000
	for series, e := range extents {
		indexes := r.indexes[series]
		if !r.schema.ZeroAbsent && len(indexes) > 1 && float64(indexes[len(indexes)-1]) >= float64(r.maxGapFill)*float64(len(indexes)) {
			return 0, r.newGapError(series)
		}
		stepCount += e.end - e.first
	}
	if float64(stepCount) > float64(r.maxGapFill)*float64(max(r.source.Rows, minRows)) {
		return 0, fault.New(fault.Unprocessable, "filling the gaps with zeros at a step of %s would give %d values from %d rows (--max-gap-fill); pass a longer step, such as frequency=week",
			r.calendar, stepCount, r.source.Rows)
	}
	return stepCount, nil
}

// encodeCovariates returns each covariate's value by row.
func (r *reader) encodeCovariates() [][]float64 {
	encoded := make([][]float64, len(r.covariates))
	for i, c := range r.covariates {
		var unknown []string
		encoded[i], unknown = r.schema.Covariates[i].encodeColumn(c)
		if len(unknown) > 0 {
			r.warn("these labels in column %.80q were rare or absent in training, and have no effect of their own: %s", c.Name, fault.QuoteTruncated(unknown))
		}
	}
	return encoded
}

func (r *reader) buildSeries(series int, e extent, covariates [][]float64) Series {
	rows := r.rows[series]
	s := Series{Last: e.lastTime, Values: make([]float64, e.last+1-e.first)}
	if r.key != nil {
		s.Key = r.key.Levels[r.key.Codes[rows[0]]]
	}
	if r.schema.LocalOffsets != nil {
		s.Offset = r.getUTCOffset(rows[len(rows)-1])
	}
	// With ZeroAbsent, steps without a row keep their initial 0.
	if !r.schema.ZeroAbsent {
		fillWithNaN(s.Values)
	}
	for range covariates {
		s.Covariates = append(s.Covariates, fillWithNaN(make([]float64, e.end-e.first)))
	}
	absent := len(s.Values)
	for index, stepRows := range r.groupByStep(series) {
		if index < e.first || index >= e.end {
			continue
		}
		for i, values := range covariates {
			s.Covariates[i][index-e.first] = r.aggregateCovariate(i, values, stepRows)
		}
		if index <= e.last {
			s.Values[index-e.first] = r.aggregateTarget(stepRows)
			absent--
		}
	}
	r.filledCount += len(s.Values) - s.CountObserved()
	if r.schema.ZeroAbsent {
		r.zeroedCount += absent
	}
	return s
}

// groupByStep yields each step index of a series with its rows.
func (r *reader) groupByStep(series int) iter.Seq2[int, []int] {
	rows, indexes := r.rows[series], r.indexes[series]
	return func(yield func(int, []int) bool) {
		for from, to := 0, 0; from < len(rows); from = to {
			for to < len(rows) && indexes[to] == indexes[from] {
				to++
			}
			if !yield(indexes[from], rows[from:to]) {
				return
			}
		}
	}
}

func (r *reader) aggregateTarget(rows []int) float64 {
	sum, count := sumObserved(r.values, rows)
	if count > 0 && r.schema.Aggregate == Sum || count == 0 && r.schema.ZeroEmpty {
		return sum
	}
	return sum / count
}

// aggregateCovariate returns the mean of a numeric covariate, and the first label of a categorical one.
func (r *reader) aggregateCovariate(covariate int, values []float64, rows []int) float64 {
	if r.covariates[covariate].Type == table.Text {
		return values[rows[max(0, slices.IndexFunc(rows, func(row int) bool { return IsObserved(values[row]) }))]]
	}
	sum, count := sumObserved(values, rows)
	return sum / count
}

func sumObserved(values []float64, rows []int) (sum, count float64) {
	for _, row := range rows {
		if IsObserved(values[row]) {
			sum, count = sum+values[row], count+1
		}
	}
	return sum, count
}

func fillWithNaN(values []float64) []float64 {
	for i := range values {
		values[i] = math.NaN()
	}
	return values
}
