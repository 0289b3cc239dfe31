package features

import (
	"cmp"
	"fmt"
	"math"

	"github.com/radialine/radialine/internal/onnx"
	"github.com/radialine/radialine/internal/table"
)

// scaledEncoding encodes a number as (x − Center) / Scale, with x = Imputed for a missing cell.
type scaledEncoding struct {
	Imputed float64 `json:"imputed"`
	Center  float64 `json:"center"`
	Scale   float64 `json:"scale"`
	// HasMissingIndicator adds a second input, which is 1 for a missing cell and 0 otherwise.
	HasMissingIndicator bool `json:"missing_indicator,omitempty"`
}

func fitScaled(p *profile, standardize, hasMissingIndicator bool) *scaledEncoding {
	e := &scaledEncoding{Imputed: p.mean, Scale: 1, HasMissingIndicator: hasMissingIndicator}
	if standardize {
		e.Center, e.Scale = p.mean, cmp.Or(p.stdDev, 1)
	}
	return e
}

// fitBoolean encodes false as −1 and true as +1, and imputes as fitBipolar does.
func fitBoolean(p *profile) *scaledEncoding {
	e := &scaledEncoding{Imputed: p.mean, Center: 0.5, Scale: 0.5}
	if p.isOftenMissing() {
		e.Imputed = 0.5
	}
	return e
}

func (*scaledEncoding) Kind() string { return "scaled" }

func (e *scaledEncoding) listInputs(f *Feature) []input {
	inputs := []input{{name: f.Field.Name, center: e.Center, scale: e.Scale, imputed: e.Imputed}}
	if e.HasMissingIndicator {
		inputs = append(inputs, input{name: f.Field.Name + "=(missing)", scale: 1, continuesGroup: true})
	}
	return inputs
}

func (e *scaledEncoding) encode(dst []float64, stride int, f *Feature, block cellBlock) (hasAnomaly bool) {
	low, high := f.Range.ExpectedBounds()
	center, scale := e.Center, e.Scale
	for i, x := range block.numbers {
		if !(x >= low && x <= high) {
			hasAnomaly = true
			if math.IsNaN(x) {
				x = e.Imputed
			}
		}
		dst[i*stride] = (x - center) / scale
	}
	if e.HasMissingIndicator {
		for i, x := range block.numbers {
			dst[i*stride+1] = 0
			if math.IsNaN(x) {
				dst[i*stride+1] = 1
			}
		}
	}
	return hasAnomaly
}

func (e *scaledEncoding) addONNX(g *onnx.Graph, f *Feature, x onnx.Value) (onnx.Value, error) {
	// A time's missing-value markers are not in Unix seconds, so they cannot match.
	if f.Field.Type != table.Time {
		for _, sentinel := range table.ParseSentinels(f.Field.ParseFormat().Missing) {
			x = g.Op("Where", g.Op("Equal", x, g.Scalar(sentinel)), g.Scalar(math.NaN()), x)
		}
	}
	if e.HasMissingIndicator {
		x = g.Concat(x, g.Op("Where", g.Op("IsNaN", x), g.Scalar(1), g.Scalar(0)))
	}
	return x, nil
}

func (e *scaledEncoding) validate(f *Feature) error {
	if !isNumeric(f.Field.Type) || f.Categories != nil {
		return fmt.Errorf("type %.80q is not numeric, or has categories", f.Field.Type)
	}
	if !(e.Scale > 0) {
		return fmt.Errorf("scale is %g, expected a positive number", e.Scale)
	}
	return nil
}
