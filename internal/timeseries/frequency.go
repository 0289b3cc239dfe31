package timeseries

import (
	"iter"
	"maps"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
)

// stepTolerance is the maximum deviation from a whole number of steps for two timestamps to count as regular.
const stepTolerance = 0.25

// timeline holds the ascending timestamps of each series.
type timeline [][]Timestamp

// adjacentPairs yields each pair of consecutive, distinct timestamps.
func (t timeline) adjacentPairs() iter.Seq2[Timestamp, Timestamp] {
	return func(yield func(from, to Timestamp) bool) {
		for _, times := range t {
			for i := 1; i < len(times); i++ {
				if times[i] != times[i-1] && !yield(times[i-1], times[i]) {
					return
				}
			}
		}
	}
}

// inferCalendar returns the calendar that best fits the timestamps. hasDates is false for plain numbers.
func inferCalendar(t timeline, hasDates bool) Calendar {
	if !hasDates {
		return t.refineStep(t.inferFixedStep(Numbers))
	}
	fixed := t.inferFixedStep(Seconds)
	if fixed.Step >= day {
		t.snapToDays()
		fixed = t.inferFixedStep(Seconds)
	}
	if fixed.Step >= 27*day {
		return t.refineStep(t.inferMonthly(fixed))
	}
	if halfMonthly, ok := t.inferHalfMonthly(fixed.Step); ok {
		return halfMonthly
	}
	fixed = t.refineStep(fixed)
	// Rare weekdays and hours are closed if the remaining slots are nearly all filled.
	const minFilledFraction = 0.9
	business := Calendar{Unit: WeeklySlots, Step: fixed.Step, Slots: t.inferWeeklySlots(fixed.Step, true)}
	if business.Slots != nil && t.computeFraction(business, func(steps float64) bool { return steps <= 1 }) >= minFilledFraction {
		return business
	}
	business.Slots = t.inferWeeklySlots(fixed.Step, false)
	if business.Slots != nil {
		return business
	}
	return fixed
}

// refineStep handles a sparse log, in which few rows are one step apart. If many distances are not multiples
// of c.Step, but all are multiples of the shortest one, and that occurs repeatedly, it becomes the step.
func (t timeline) refineStep(c Calendar) Calendar {
	// Higher minRegularFraction or lower minOccurrences lets a few irregular timestamps shorten the step.
	const minRegularFraction, minOccurrences = 0.9, 2
	if t.computeFraction(c, isWholeSteps) >= minRegularFraction {
		return c
	}
	unit := c
	unit.Step = 1
	shortest, occurrences := math.Inf(1), 0
	for from, to := range t.adjacentPairs() {
		switch distance := unit.CountSteps(from, to); {
		case distance > 0 && distance < shortest:
			shortest, occurrences = distance, 1
		case distance == shortest:
			occurrences++
		}
	}
	unit.Step = shortest
	if occurrences < minOccurrences || t.computeFraction(unit, isWholeSteps) < 1 {
		return c
	}
	return unit
}

// snapToDays sets every timestamp to the latest one's time of day. A timestamp keeps its date, unless a
// daylight saving transition moved it across midnight.
func (t timeline) snapToDays() {
	latest := t.findLatest()
	timeOfDay := latest - latest.truncateToDay()
	for _, times := range t {
		for i, m := range times {
			times[i] = (m - timeOfDay + day/2).truncateToDay() + timeOfDay
			if math.Abs(float64(times[i]-m)) > hour {
				times[i] = m.truncateToDay() + timeOfDay
			}
		}
	}
}

func (t timeline) findLatest() Timestamp {
	latest := t[0][0]
	for _, times := range t {
		latest = max(latest, times[len(times)-1])
	}
	return latest
}

// inferFixedStep estimates the step of equally spaced timestamps. It starts from the lower quartile of the
// distances, which is robust to gaps and to a few irregular timestamps.
func (t timeline) inferFixedStep(u Unit) Calendar {
	c := Calendar{Unit: u, Step: 1}
	var distances []float64
	for from, to := range t.adjacentPairs() {
		if distance := c.CountSteps(from, to); distance > 0 {
			distances = append(distances, distance)
		}
	}
	if len(distances) == 0 {
		return c
	}
	slices.Sort(distances)
	quartile := distances[len(distances)/4]
	from, _ := slices.BinarySearch(distances, quartile*(1-stepTolerance))
	to, _ := slices.BinarySearch(distances, quartile*1.5)
	singleSteps := distances[from:max(to, from+1)]
	c.Step = singleSteps[len(singleSteps)/2]
	if singleSteps[len(singleSteps)/4] != singleSteps[len(singleSteps)*3/4] {
		c.Step = stat.Mean(singleSteps, nil)
	}
	if u != Numbers {
		c.Step = roundDuration(c.Step)
	}
	return c
}

// roundDuration removes clock jitter from a step: 59.98 seconds becomes a minute.
func roundDuration(length float64) float64 {
	for _, size := range []float64{day, hour, minute, 1, 1e-3} {
		if rounded := math.Round(length/size) * size; math.Abs(rounded-length) <= 0.01*length {
			return rounded
		}
	}
	return length
}

// computeFraction returns the fraction of adjacent pairs whose distance in steps satisfies matches.
func (t timeline) computeFraction(c Calendar, matches func(steps float64) bool) float64 {
	var matching, all float64
	for from, to := range t.adjacentPairs() {
		all++
		if matches(c.CountSteps(from, to)) {
			matching++
		}
	}
	return matching / max(all, 1)
}

func isWholeSteps(steps float64) bool { return steps >= 1 && steps == math.Round(steps) }

// inferMonthly returns a calendar of months, or fixed if that fits better, as for a step of 28 days.
func (t timeline) inferMonthly(fixed Calendar) Calendar {
	monthly := Calendar{Unit: Months, Step: math.Round(fixed.Step / (year / 12))}
	var dates []time.Time
	var days []int
	for _, to := range t.adjacentPairs() {
		dates = append(dates, to.ToTime())
		days = append(days, to.ToTime().Day())
	}
	slices.Sort(days)
	best := -1
	for _, dayRule := range []int{lastDay, days[len(days)/2], lastWeekday, firstWeekday} {
		matches := 0
		for _, date := range dates {
			if resolveDay(date, dayRule) == date.Day() {
				matches++
			}
		}
		if matches > best {
			monthly.Day, best = dayRule, matches
		}
	}
	if fixedFraction := t.computeFraction(fixed, isWholeSteps); fixedFraction > 0.9 && fixedFraction > float64(best)/float64(len(dates)) {
		return fixed
	}
	return monthly
}

// inferHalfMonthly returns a calendar of half months, if step is about 15 days and all timestamps fall on two
// days of the month.
func (t timeline) inferHalfMonthly(step float64) (c Calendar, ok bool) {
	if step < 12*day || step > 18*day {
		return c, false
	}
	seen := map[int]bool{}
	for _, to := range t.adjacentPairs() {
		if date := to.ToTime(); date.Day() == resolveDay(date, lastDay) {
			seen[lastDay] = true
		} else {
			seen[date.Day()] = true
		}
	}
	days := slices.Sorted(maps.Keys(seen))
	return Calendar{Unit: HalfMonths, Step: 0.5, Day: days[0], LateDay: days[len(days)-1]}, len(days) == 2
}

// inferWeeklySlots returns the offsets within the week that have values, if some weekdays or times of day are
// skipped repeatedly and never have one. Otherwise it returns nil. With skipRare, a rare weekday or time of day counts as skipped.
func (t timeline) inferWeeklySlots(step float64, skipRare bool) []float64 {
	days, timesOfDay := map[float64]int{}, map[float64]int{}
	for _, times := range t {
		for _, m := range times {
			_, offset := m.splitWeek()
			days[offset-math.Mod(offset, day)]++
			timesOfDay[math.Mod(offset, day)]++
		}
	}
	if skipRare {
		deleteRareKeys(days)
		deleteRareKeys(timesOfDay)
	}
	perDay := math.Ceil(day / step)
	if step < minute || step > 3*day || float64(len(timesOfDay)) > perDay {
		return nil
	}
	weekends, nights := t.countGaps(step)
	if weekends < 2 {
		for weekday := range 7 {
			days[float64(weekday)*day]++
		}
	}
	closesDaily := float64(len(timesOfDay)) < perDay
	if closesDaily && nights < 3 || !closesDaily && len(days) == 7 {
		return nil
	}
	var slots []float64
	for _, midnight := range slices.Sorted(maps.Keys(days)) {
		for _, timeOfDay := range slices.Sorted(maps.Keys(timesOfDay)) {
			slots = append(slots, midnight+timeOfDay)
		}
	}
	return slots
}

// countGaps returns the maximum, over the series, of the number of gaps that skip a whole day and of all gaps.
func (t timeline) countGaps(step float64) (maxDayGaps, all int) {
	for _, times := range t {
		var gaps, dayGaps int
		for from, to := range (timeline{times}).adjacentPairs() {
			if float64(to-from) > step*(1+stepTolerance) {
				gaps++
				if to.truncateToDay()-from.truncateToDay() > day {
					dayGaps++
				}
			}
		}
		maxDayGaps, all = max(maxDayGaps, dayGaps), max(all, gaps)
	}
	return maxDayGaps, all
}

// deleteRareKeys deletes the keys that occur once, or a tenth as often as the median key.
func deleteRareKeys(counts map[float64]int) {
	const minMedian = 4
	median := slices.Sorted(maps.Values(counts))[len(counts)/2]
	maps.DeleteFunc(counts, func(_ float64, count int) bool { return median >= minMedian && count <= max(1, median/10) })
}
