package features

import (
	"math"
	"strconv"
)

// Round returns a range that discloses no training value. Min and Max are rounded outward to a multiple
// of the largest power of ten that fits in the range, and Mean to a tenth of that.
func (r Range) Round() Range {
	span := r.Max - r.Min
	if span == 0 {
		span = math.Abs(r.Max)
	}
	exponent := math.Floor(math.Log10(span))
	if math.IsInf(exponent, 0) || math.IsNaN(exponent) {
		return Range{}
	}
	return Range{
		Min:  roundToPowerOfTen(r.Min, int(exponent), math.Floor),
		Mean: roundToPowerOfTen(r.Mean, int(exponent)-1, math.Round),
		Max:  roundToPowerOfTen(r.Max, int(exponent), math.Ceil),
	}
}

// roundToPowerOfTen returns round(value / 10^exponent) × 10^exponent. The product is parsed from its
// decimal form, so that 3 × 10^-1 is 0.3 and not 0.30000000000000004.
func roundToPowerOfTen(value float64, exponent int, round func(float64) float64) float64 {
	multiple := round(value/math.Pow10(exponent)) + 0 // Adding 0 turns -0 into 0.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(multiple, 'f', 0, 64)+"e"+strconv.Itoa(exponent), 64)
	return max(-math.MaxFloat64, min(rounded, math.MaxFloat64))
}
