package learn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/onnx"
)

// Layer is the serialized form of a layer of linear units: a row of weights and a bias for each unit.
type Layer struct {
	Weights [][]float64 `json:"weights"`
	Bias    []float64   `json:"bias"`
}

// NewLayer returns a copy of the units of parts, concatenated.
func NewLayer(parts ...*kernel.Units) Layer {
	var l Layer
	for _, units := range parts {
		for j := range units.Count() {
			l.Weights = append(l.Weights, slices.Clone(units.Weights(j)))
		}
		l.Bias = append(l.Bias, units.Bias()...)
	}
	return l
}

// Units converts the layer to kernel.Units. It rejects a layer that is empty, ragged or not finite.
func (l Layer) Units() (*kernel.Units, error) {
	if len(l.Weights) == 0 || len(l.Weights) != len(l.Bias) || len(l.Weights[0]) == 0 ||
		slices.ContainsFunc(l.Weights, func(w []float64) bool { return len(w) != len(l.Weights[0]) }) {
		return nil, fmt.Errorf("layer has %d weight rows and %d biases, expected one non-empty, equal-length row per bias", len(l.Weights), len(l.Bias))
	}
	units := kernel.NewUnits(len(l.Weights), len(l.Weights[0]))
	for j, w := range l.Weights {
		copy(units.Weights(j), w)
	}
	copy(units.Bias(), l.Bias)
	if !(MaxAbsWeight(units) <= math.MaxFloat64) {
		return nil, errors.New("layer has a NaN or infinite weight")
	}
	return units, nil
}

// MaxAbsWeight returns the magnitude of the largest weight or bias, or NaN if one is NaN.
func MaxAbsWeight(layers ...*kernel.Units) (maxAbs float64) {
	for _, units := range layers {
		for j, bias := range units.Bias() {
			maxAbs = max(maxAbs, math.Abs(bias))
			for _, w := range units.Weights(j) {
				maxAbs = max(maxAbs, math.Abs(w))
			}
		}
	}
	return maxAbs
}

// CloneLayers returns a copy of each layer.
func CloneLayers(layers []*kernel.Units) []*kernel.Units {
	clones := make([]*kernel.Units, len(layers))
	for i, layer := range layers {
		clones[i] = layer.Clone()
	}
	return clones
}

// InitialWeights holds the parameters initial_weights and initial_bias. Either may be nil.
type InitialWeights struct {
	Weights [][]float64 `json:"initial_weights"`
	Bias    []float64   `json:"initial_bias"`
}

// IsSet reports whether either parameter is set.
func (initial InitialWeights) IsSet() bool { return initial.Weights != nil || initial.Bias != nil }

// UnitCount returns the number of units that the parameters imply, or 0 if they imply none.
func (initial InitialWeights) UnitCount(inputs int) int {
	if initial.Weights != nil {
		return max(len(initial.Weights), len(initial.Weights[0])/inputs)
	}
	if len(initial.Bias) > 1 {
		return len(initial.Bias)
	}
	return 0
}

// Check rejects parameters that do not match a layer of units × inputs. The weights are a row for each unit,
// or one flat list of those rows; the bias is a value for each unit, or one for all.
func (initial InitialWeights) Check(units, inputs int) error {
	flat := len(initial.Weights) == 1 && len(initial.Weights[0]) == units*inputs
	rows := len(initial.Weights) == units && !slices.ContainsFunc(initial.Weights, func(w []float64) bool { return len(w) != inputs })
	if initial.Weights != nil && !flat && !rows {
		return fault.New(fault.Unprocessable,
			"params.initial_weights must hold %d weight(s), one for each encoded input, for each of %d unit(s); biases go in params.initial_bias",
			inputs, units)
	}
	if len(initial.Bias) > 1 && len(initial.Bias) != units {
		return fault.New(fault.Unprocessable, "params.initial_bias has %d values for %d unit(s)", len(initial.Bias), units)
	}
	const maxMagnitude = 1e100 // so that no squared error overflows
	if slices.ContainsFunc(append(slices.Concat(initial.Weights...), initial.Bias...), func(v float64) bool { return math.Abs(v) > maxMagnitude }) {
		return fault.New(fault.Unprocessable, "params.initial_weights and params.initial_bias must lie within ±%g", maxMagnitude)
	}
	return nil
}

// Apply copies the values that are set into parts, whose combined shape must have passed Check.
func (initial InitialWeights) Apply(parts ...*kernel.Units) {
	flat, unit := slices.Concat(initial.Weights...), 0
	for _, units := range parts {
		for j := range units.Count() {
			flat = flat[copy(units.Weights(j), flat):]
			if initial.Bias != nil {
				units.Bias()[j] = initial.Bias[unit%len(initial.Bias)]
			}
			unit++
		}
	}
}

// AddToParams adds the values that are set to params.
func (initial InitialWeights) AddToParams(params Params) {
	if initial.Weights != nil {
		params["initial_weights"] = initial.Weights
	}
	if initial.Bias != nil {
		params["initial_bias"] = initial.Bias
	}
}

// CheckLimit returns an error that names the option and its server flag if value exceeds limit.
func CheckLimit(option string, value, limit int, flag string) error {
	if value <= limit {
		return nil
	}
	return fault.New(fault.Unprocessable, "%s is %d, past the limit of %d (%s)", option, value, limit, flag)
}

// ValueOr returns *value, or fallback if value is nil.
func ValueOr[T any](value *T, fallback T) T {
	if value != nil {
		return *value
	}
	return fallback
}

// ONNX adds the layer to a graph, and returns its nets for the rows of x.
func (l Layer) ONNX(g *onnx.Graph, x onnx.Value) onnx.Value {
	return g.Dense(x, slices.Concat(l.Weights...), l.Bias)
}
