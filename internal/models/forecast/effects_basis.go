package forecast

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/table"
	"github.com/radialine/radialine/internal/timeseries"
)

const (
	// maxKnots is the number of one-dimensional units for a numeric covariate.
	maxKnots = 8
	// maxUnitFeatures and maxIndicatorFeatures bound the features of all numeric and of all categorical covariates.
	maxUnitFeatures, maxIndicatorFeatures = 200, 300
	// maxInteractionCenters is the number of Gaussian units on all numeric covariates together.
	maxInteractionCenters = 48
	// annualHarmonics resolves a yearly pattern to about a month.
	annualHarmonics = 6
	// clockInputCount is the number of calendar inputs of the Gaussian units.
	clockInputCount = 5
)

// An effectsBasis is the feature map of an effectsModel, an RBF network. In order, the features are:
//
//   - the main effects: each numeric covariate, an indicator per label, and an indicator per special date;
//   - for each numeric covariate, units |x − knot|, and the same for its value one step earlier;
//   - harmonics of the day of the year;
//   - Gaussian units on all numeric covariates and the time, for their interactions.
type effectsBasis struct {
	Covariates []covariateBasis
	Dates      []dateKey
	// Annual enables the harmonics.
	Annual bool
	// Centers holds the center of each Gaussian unit.
	Centers [][]float64
}

// covariateBasis describes the features of one covariate.
type covariateBasis struct {
	// LevelCount is the number of indicators of a categorical covariate, and 0 for a numeric one.
	LevelCount int
	// Mean and Factor standardize a numeric covariate. Low and High clamp the result.
	Mean, Factor, Low, High float64
	Knots                   []float64
}

// newEffectsBasis places the units among the covariate values of p.
func newEffectsBasis(p timeseries.Panel, schema timeseries.Schema, c timeseries.Calendar) effectsBasis {
	const minAnnualDays = 500
	b := effectsBasis{Annual: countDays(p, c) >= minAnnualDays}
	numericCount := 0
	for i, covariate := range schema.Covariates {
		if covariate.Field.Type == table.Text {
			b.Covariates = append(b.Covariates, covariateBasis{LevelCount: min(len(covariate.Levels), max(12, maxIndicatorFeatures/len(schema.Covariates)))})
			continue
		}
		var values []float64
		for _, s := range p {
			values = append(values, s.Covariates[i][:len(s.Values)]...)
		}
		b.Covariates = append(b.Covariates, newNumericBasis(values, min(maxKnots, maxUnitFeatures/len(schema.Covariates))))
		numericCount++
	}
	if numericCount > 1 || numericCount == 1 && c.HasDays() {
		for _, w := range findWindows(p, 0, min(maxInteractionCenters, p.TotalSteps()/10)) {
			b.Centers = append(b.Centers, b.appendPoint(nil, p[w.series], c, w.index))
		}
	}
	return b
}

// newNumericBasis puts knots at the quantiles of values. It modifies values.
func newNumericBasis(values []float64, knotCount int) covariateBasis {
	values = slices.DeleteFunc(values, math.IsNaN)
	slices.Sort(values)
	if len(values) == 0 || values[0] == values[len(values)-1] {
		return covariateBasis{}
	}
	center, deviation := stat.PopMeanStdDev(values, nil)
	b := covariateBasis{Mean: center, Factor: 1 / max(deviation, 1e-150)}
	floats.AddConst(-center, values)
	floats.Scale(b.Factor, values)
	low, high := values[0], values[len(values)-1]
	// Effects extrapolate linearly for twice the range seen, which a trending covariate needs.
	b.Low, b.High = low-2*(high-low), high+2*(high-low)
	// Quantiles of the distinct values also suit a covariate that is mostly 0, such as a discount.
	values = slices.Compact(values)
	for k := range knotCount {
		knot := values[(2*k+1)*len(values)/(2*knotCount)]
		if knot > low && knot < high && !slices.Contains(b.Knots, knot) {
			b.Knots = append(b.Knots, knot)
		}
	}
	return b
}

// standardize returns 0, the mean, for a missing value.
func (b covariateBasis) standardize(value float64) float64 {
	if !timeseries.IsObserved(value) {
		return 0
	}
	return clamp((value-b.Mean)*b.Factor, b.Low, b.High)
}

// getCovariate returns NaN for a step that s does not cover.
func getCovariate(s timeseries.Series, covariate, step int) float64 {
	if step < 0 || step >= len(s.Covariates[covariate]) {
		return math.NaN()
	}
	return s.Covariates[covariate][step]
}

// getTime returns the wall-clock time of a step of s.
func getTime(s timeseries.Series, c timeseries.Calendar, step int) time.Time {
	return c.AddSteps(s.Last, step+1-len(s.Values)).ToTime()
}

func toIndicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func getYearAngle(t time.Time) float64 { return 2 * math.Pi * float64(t.YearDay()) / 365.25 }

// appendPoint appends the inputs of the Gaussian units.
func (b *effectsBasis) appendPoint(point []float64, s timeseries.Series, c timeseries.Calendar, step int) []float64 {
	const maxDeviations = 3 // A rare flag would otherwise be far from every center.
	for i, covariate := range b.Covariates {
		point = append(point, clamp(covariate.standardize(getCovariate(s, i, step)), -maxDeviations, maxDeviations))
	}
	var clock [clockInputCount]float64
	if c.HasDays() {
		t := getTime(s, c, step)
		clock[0] = 2 * toIndicator(!isBusinessDay(t))
		clock[1], clock[2] = math.Sincos(2 * math.Pi * float64(60*t.Hour()+t.Minute()) / (24 * 60))
		floats.Scale(2, clock[1:3])
		if b.Annual {
			clock[3], clock[4] = math.Sincos(getYearAngle(t))
		}
	}
	return append(point, clock[:]...)
}

// appendFeatures appends the features at a step of s.
func (b *effectsBasis) appendFeatures(features []float64, s timeseries.Series, c timeseries.Calendar, step int) []float64 {
	var t time.Time
	if c.HasDays() {
		t = getTime(s, c, step)
	}
	for i, covariate := range b.Covariates {
		value := getCovariate(s, i, step)
		for level := range covariate.LevelCount {
			features = append(features, toIndicator(value == float64(level)))
		}
		features = append(features, covariate.standardize(value))
	}
	if len(b.Dates) > 0 {
		keys := listDateKeys(t)
		for _, key := range b.Dates {
			features = append(features, toIndicator(slices.Contains(keys[:], key)))
		}
	}
	for i, covariate := range b.Covariates {
		current, previous := covariate.standardize(getCovariate(s, i, step)), covariate.standardize(getCovariate(s, i, max(step-1, 0)))
		for _, knot := range covariate.Knots {
			features = append(features, math.Abs(current-knot))
		}
		features = append(features, previous)
		for _, knot := range covariate.Knots {
			features = append(features, math.Abs(previous-knot))
		}
	}
	for k := 1.0; k <= annualHarmonics && b.Annual; k++ {
		sin, cos := math.Sincos(k * getYearAngle(t))
		features = append(features, sin/k, cos/k)
	}
	if len(b.Centers) == 0 {
		return features
	}
	point := b.appendPoint(make([]float64, 0, len(b.Centers[0])), s, c, step)
	for _, center := range b.Centers {
		var squaredDistance float64
		for j, x := range point {
			squaredDistance += (x - center[j]) * (x - center[j])
		}
		features = append(features, math.Exp(-0.5*squaredDistance/float64(len(b.Covariates)+2)))
	}
	return features
}

// listBlocks returns the penalty block of each feature, in the order of appendFeatures. Blocks ascend from 0.
func (b *effectsBasis) listBlocks() (blocks []int) {
	block := 0
	addBlock := func(size int) {
		blocks = append(blocks, slices.Repeat([]int{block}, size)...)
		block += min(size, 1)
	}
	for _, covariate := range b.Covariates {
		addBlock(covariate.LevelCount + 1)
	}
	addBlock(len(b.Dates))
	for _, covariate := range b.Covariates {
		addBlock(len(covariate.Knots))
		addBlock(len(covariate.Knots) + 1)
	}
	if b.Annual {
		addBlock(2 * annualHarmonics)
	}
	addBlock(len(b.Centers))
	return blocks
}

// countMainEffects returns the number of leading features that are main effects.
func (b *effectsBasis) countMainEffects() int {
	count := len(b.Dates)
	for _, covariate := range b.Covariates {
		count += covariate.LevelCount + 1
	}
	return count
}

func (b *effectsBasis) isValid(covariateCount int) bool {
	return len(b.Covariates) == covariateCount && len(b.Dates) <= maxSpecialDates && len(b.Centers) <= maxInteractionCenters &&
		!slices.ContainsFunc(b.Covariates, func(c covariateBasis) bool {
			return c.LevelCount < 0 || c.LevelCount > maxIndicatorFeatures || len(c.Knots) > maxKnots
		}) &&
		!slices.ContainsFunc(b.Centers, func(center []float64) bool { return len(center) != covariateCount+clockInputCount })
}

// countDays returns the number of days that p spans, or 0 unless its steps are days or shorter.
func countDays(p timeseries.Panel, c timeseries.Calendar) float64 {
	if !c.HasDays() {
		return 0
	}
	return float64(p[0].Last-c.AddSteps(p[0].Last, -p.Span())) / (24 * 60 * 60)
}
