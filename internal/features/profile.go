package features

import (
	"math"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// MaxMagnitude bounds the numbers that training accepts, so that sums of their squares stay finite.
const MaxMagnitude = 1e140

// profile summarizes one column over the training rows.
type profile struct {
	field                      table.Field
	presentCount, missingCount int
	// missingHash is a hash of the indexes of the missing cells.
	missingHash uint64

	low, high, mean, stdDev float64
	// calendar is set for a time.
	calendar calendarCoverage
	// isFreeText selects the text encoding.
	isFreeText bool

	// counts holds the number of cells for each of levels, of which distinctCount are not zero.
	levels        []string
	counts        []int
	distinctCount int
}

func newProfile(column *table.Column) profile {
	p := profile{field: column.Field}
	if column.Type == table.Text {
		p.countLevels(column)
	} else {
		p.computeStatistics(column.Numbers)
	}
	if column.Type == table.Time {
		p.calendar = measureCalendarCoverage(column)
	}
	return p
}

func (p *profile) countLevels(column *table.Column) {
	p.levels, p.counts = column.Levels, make([]int, len(column.Levels))
	for _, code := range column.Codes {
		if code < 0 {
			p.missingCount++
			continue
		}
		p.counts[code]++
		if p.counts[code] == 1 {
			p.distinctCount++
		}
	}
	p.presentCount = len(column.Codes) - p.missingCount
}

// computeStatistics uses the corrected two-pass algorithm. The second pass sums differences from the
// first mean in units of the range, so it is accurate at any offset and scale.
func (p *profile) computeStatistics(values []float64) {
	low, high, sum := math.Inf(1), math.Inf(-1), 0.0
	for row, x := range values {
		if math.IsNaN(x) {
			p.missingCount++
			p.missingHash = (p.missingHash + uint64(row) + 1) * 0x9e3779b97f4a7c15
			continue
		}
		if x < low {
			low = x
		}
		if x > high {
			high = x
		}
		sum += x
	}
	p.presentCount = len(values) - p.missingCount
	if p.presentCount == 0 {
		return
	}
	p.low, p.high, p.mean = low, high, low
	if p.isConstant() {
		return
	}
	n := float64(p.presentCount)
	_, exponent := math.Frexp(high - low)
	mean, unit := sum/n, math.Ldexp(1, exponent)
	offsetSum, squares := computeCenteredSums(values, mean, 1/unit)
	p.mean = mean + unit*offsetSum/n
	p.stdDev = unit * math.Sqrt((squares-offsetSum*offsetSum/n)/n)
}

func computeCenteredSums(values []float64, center, factor float64) (sum, squares float64) {
	for _, x := range values {
		if d := (x - center) * factor; !math.IsNaN(d) {
			sum += d
			squares += d * d
		}
	}
	return sum, squares
}

// isConstant reports whether the cells that are present differ by no more than rounding.
func (p *profile) isConstant() bool {
	if p.field.Type == table.Text {
		return p.distinctCount <= 1
	}
	const rounding, minRange = 0x1p-51, 1e-300
	return p.high-p.low <= max(rounding*max(-p.low, p.high), minRange)
}

func (p *profile) checkMagnitude() error {
	for _, x := range []float64{p.low, p.high} {
		if math.Abs(x) > MaxMagnitude {
			return fault.New(fault.Unprocessable, "column %.80q holds %g, which is too large to compute with; "+
				"if it stands for a missing value, name it in the option missing", p.field.Name, x)
		}
	}
	return nil
}

// isOftenMissing reports whether enough cells are missing for a network to learn from their absence.
func (p *profile) isOftenMissing() bool {
	// Lower thresholds add indicator inputs whose weights are fitted to a few rows.
	const minCount, minFraction = 5, 0.01
	return p.presentCount > 0 && p.missingCount >= minCount && float64(p.missingCount) >= minFraction*float64(p.presentCount+p.missingCount)
}
