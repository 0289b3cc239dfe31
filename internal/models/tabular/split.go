package tabular

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/radialine/radialine/internal/features"
)

// minRowsToSplit is the smallest row count for which validation rows are held out.
const minRowsToSplit = 30

// chooseValidationFraction defaults to 0.2 and, from 22,500 rows, to 30√rows validation rows, which
// estimate accuracy to within 1%.
func (p *Plan) chooseValidationFraction() {
	requested := p.options.Validation
	switch {
	case !p.canSplit():
		if requested != nil && *requested > 0 {
			p.addWarning("there is no validation score: a table is not split if it has under %d rows, or one row per class", minRowsToSplit)
		}
	case requested != nil:
		p.ValidationFraction = *requested
	case !p.options.Textbook:
		p.ValidationFraction = min(0.2, 30/math.Sqrt(float64(p.Rows.Count)))
	}
}

func (p *Plan) canSplit() bool {
	return p.Rows.Count >= minRowsToSplit && p.Rows.Count > len(p.Target.Labels)
}

// splitter draws holdout splits: by time if it has times, else by group if keepsGroupsWhole, else stratified at random.
type splitter struct {
	times []float64
	// groups holds the first row of each row's group, or is nil if rows are independent. Unless keepsGroupsWhole,
	// the groups are duplicate rows, which are separated if they are too large to hold out.
	groups           []int32
	keepsGroupsWhole bool
	// classes holds each row's class, and is nil for a regression.
	classes []int
	// strata holds each row's stratum, or is nil if there is only one.
	strata []int
}

// partition holds the two sides of a split, each in ascending order.
type partition struct{ train, validation []int }

func partitionRows(rows []int, isHeldOut func(row int) bool) partition {
	p := partition{train: make([]int, 0, len(rows))}
	for _, row := range rows {
		if isHeldOut(row) {
			p.validation = append(p.validation, row)
		} else {
			p.train = append(p.train, row)
		}
	}
	return p
}

// computeStrata returns the classes or, for a regression of up to maxRows, the quintiles of the first target.
func computeStrata(outcomes features.Outcomes) []int {
	const bins, maxRows = 5, 5000
	rows := outcomes.RowCount()
	if outcomes.Classes != nil || rows > maxRows {
		return outcomes.Classes
	}
	order := features.Sequence(rows)
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(outcomes.Values[a*outcomes.Width], outcomes.Values[b*outcomes.Width])
	})
	strata := make([]int, rows)
	for rank, row := range order {
		strata[row] = rank * bins / rows
	}
	return strata
}

// split partitions ascending rows, holding out about fraction of them. In a random split, each stratum keeps a training row.
func (s splitter) split(rows []int, fraction float64, random *rand.Rand) partition {
	switch {
	case s.times != nil:
		return s.splitByTime(rows, fraction)
	case s.keepsGroupsWhole:
		return s.splitByGroup(rows, fraction, random)
	}
	quotas, targetCount := s.computeQuotas(rows, fraction)
	selected, count := s.sampleGroups(rows, quotas, targetCount, random)
	if 2*count < targetCount && s.groups != nil {
		// The groups are too large for the quotas, so duplicates are normal for this table.
		return splitter{strata: s.strata}.split(rows, fraction, random)
	}
	return partitionRows(rows, func(row int) bool { return selected[s.getGroup(row)] })
}

// computeQuotas returns the validation row count of each stratum, and their sum. Rounding errors carry over
// to the next stratum, so that small strata contribute too.
func (s splitter) computeQuotas(rows []int, fraction float64) (quotas []int, targetCount int) {
	var sizes []int
	for _, row := range rows {
		for s.getStratum(row) >= len(sizes) {
			sizes = append(sizes, 0)
		}
		sizes[s.getStratum(row)]++
	}
	fraction = max(fraction, 1/float64(len(rows)))
	quotas = make([]int, len(sizes))
	remainder := 0.0
	for stratum, size := range sizes {
		exactQuota := remainder + fraction*float64(size)
		quotas[stratum] = max(min(int(math.Round(exactQuota)), size-1), 0)
		remainder = min(exactQuota-float64(quotas[stratum]), 0.5)
		targetCount += quotas[stratum]
	}
	return quotas, targetCount
}

// sampleGroups visits the groups in random order, and selects each that fits its stratum's remaining quota.
func (s splitter) sampleGroups(rows, quotas []int, targetCount int, random *rand.Rand) (selected []bool, count int) {
	groupSizes := make([]int32, rows[len(rows)-1]+1)
	groups := make([]int32, 0, len(rows))
	for _, row := range rows {
		group := s.getGroup(row)
		groupSizes[group]++
		if groupSizes[group] == 1 {
			groups = append(groups, int32(group))
		}
	}
	selected = make([]bool, len(groupSizes))
	for remaining := len(groups); remaining > 0 && count < targetCount; remaining-- {
		i := random.IntN(remaining)
		row := groups[i]
		groups[i] = groups[remaining-1]
		if size, stratum := int(groupSizes[row]), s.getStratum(int(row)); stratum < len(quotas) && size <= quotas[stratum] {
			selected[row] = true
			quotas[stratum] -= size
			count += size
		}
	}
	return selected, count
}

func (s splitter) getStratum(row int) int {
	if s.strata == nil {
		return 0
	}
	return s.strata[row]
}

func (s splitter) getGroup(row int) int {
	if s.groups == nil {
		return row
	}
	return int(s.groups[row])
}
