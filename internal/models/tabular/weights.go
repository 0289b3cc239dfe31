package tabular

import (
	"maps"
	"math"

	"github.com/radialine/radialine/internal/models/learn"
)

// Weights returns the values that reproduce a prediction, for JSON: the network's
// parameters, the inputs' names, their scaling, as input = (x − input_center) / input_scale, and the
// calibration. A linear network adds coefficients and intercept, which apply to x itself.
func (m *Model) Weights() map[string]any {
	weights := maps.Clone(m.network.Weights())
	names, center, scale := m.encoder.DescribeInputs()
	weights["input_names"], weights["input_center"], weights["input_scale"] = names, center, scale
	if encodings := m.encoder.DescribeEncodings(); len(encodings) > 0 {
		weights["encodings"] = encodings
	}
	if m.nonNegative != nil {
		weights["non_negative"] = m.nonNegative
	}
	if m.calibration != nil {
		weights["classes"], weights["calibration"] = m.target.ClassesJSON(), m.calibration
	}
	if linear, ok := m.network.(learn.Linear); ok {
		weights["coefficients"], weights["intercept"] = unscaleCoefficients(linear, center, scale)
	}
	return weights
}

// unscaleCoefficients rewrites Σ w(x − center)/scale + b as Σ (w/scale)x + (b − Σ w·center/scale).
func unscaleCoefficients(linear learn.Linear, center, scale []float64) (coefficients [][]float64, intercept []float64) {
	weights, bias := linear.Coefficients()
	for k, unit := range weights {
		row, constant := make([]float64, len(unit)), bias[k]
		for j, w := range unit {
			row[j] = w / scale[j]
			constant = math.FMA(-row[j], center[j], constant)
		}
		coefficients = append(coefficients, row)
		intercept = append(intercept, constant)
	}
	return coefficients, intercept
}
