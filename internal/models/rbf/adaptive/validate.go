package adaptive

import (
	"cmp"
	"fmt"
	"math"

	"github.com/radialine/radialine/internal/kernel/f32"
)

// maxEntries keeps positions exact in float32, and an untrusted file from declaring oversized inputs.
const maxEntries = 1 << 20

// validate checks every dimension, and that every number is finite.
func (p *Parameters) validate() error {
	if p.Inputs < 1 || len(p.Bias) == 0 || len(p.Branches) == 0 || len(p.Features) > p.Inputs {
		return fmt.Errorf("inconsistent inputs=%d, outputs=%d, branches=%d, features=%d", p.Inputs, len(p.Bias), len(p.Branches), len(p.Features))
	}
	err := validateVector("bias", p.Bias, len(p.Bias))
	for i := range p.Features {
		err = cmp.Or(err, p.validateFeature(&p.Features[i]))
	}
	for i := range p.Branches {
		err = cmp.Or(err, p.validateBranch(&p.Branches[i]))
	}
	return err
}

func (p *Parameters) validateFeature(f *feature) error {
	isOneHot := f.Levels > 0 && f.Knots == nil && f.Slopes == nil
	isNumeric := f.Levels == 0 && len(f.Knots) > 1
	if !isOneHot && !isNumeric || max(f.Levels, len(f.Knots)) > maxEntries || f.Input < 0 || f.Input > p.Inputs-max(f.Levels, 1) {
		return fmt.Errorf("inconsistent feature: input=%d of %d, levels=%d, knots=%d", f.Input, p.Inputs, f.Levels, len(f.Knots))
	}
	for j := 1; j < len(f.Knots); j++ {
		if !(f.Knots[j] > f.Knots[j-1]) {
			return fmt.Errorf("knot %d of input %d is %g, not above %g", j, f.Input, f.Knots[j], f.Knots[j-1])
		}
	}
	if f.Slopes != nil {
		if err := validateVector("slopes", f.Slopes, len(p.Bias)); err != nil {
			return err
		}
	}
	return validateVector("knots", f.Knots, len(f.Knots))
}

func (p *Parameters) validateBranch(b *branch) error {
	outputCount := len(p.Bias)
	err := cmp.Or(validateVector("scale", b.Scale, outputCount), validateVector("branch bias", b.Bias, outputCount),
		validateLength("additive", len(b.Additive), outputCount))
	if b.MaxScores != nil {
		err = cmp.Or(err, validateVector("max_scores", b.MaxScores, outputCount))
	}
	for _, tables := range b.Additive {
		if err := validateLength("additive tables", len(tables), len(p.Features)); err != nil {
			return err
		}
		for f, table := range tables {
			err = cmp.Or(err, validateVector("additive table", table, p.Features[f].countEntries()))
		}
	}
	for i := range b.Layers {
		err = cmp.Or(err, p.validateLayer(&b.Layers[i]))
	}
	return err
}

func (p *Parameters) validateLayer(l *layerParameters) error {
	if len(l.Maps) == 0 || len(l.Scales) == 0 || len(l.Scales[0]) == 0 || len(l.Scales[0])%f32.BlockSize != 0 {
		return fmt.Errorf("a layer needs a map and a positive multiple of %d units", f32.BlockSize)
	}
	for _, m := range l.Maps {
		if m.Feature < 0 || m.Feature >= len(p.Features) {
			return fmt.Errorf("a map refers to feature %d of %d", m.Feature, len(p.Features))
		}
		if err := validateVector("map", m.Values, p.Features[m.Feature].countEntries()); err != nil {
			return err
		}
	}
	unitCount, dimension := len(l.Scales[0]), len(l.Maps)+mixedCount
	return cmp.Or(validateMatrix("mixing", l.Mixing, len(l.Maps), mixedCount), validateMatrix("scales", l.Scales, dimension, unitCount),
		validateMatrix("shifts", l.Shifts, dimension, unitCount), validateMatrix("weights", l.Weights, len(p.Bias), unitCount+dimension+1))
}

func validateMatrix(name string, rows [][]float32, rowCount, columnCount int) error {
	err := validateLength(name, len(rows), rowCount)
	for _, row := range rows {
		err = cmp.Or(err, validateVector(name, row, columnCount))
	}
	return err
}

func validateVector[T float32 | float64](name string, values []T, length int) error {
	for _, value := range values {
		if !(math.Abs(float64(value)) <= math.MaxFloat64) {
			return fmt.Errorf("%s holds %g, expected a finite number", name, float64(value))
		}
	}
	return validateLength(name, len(values), length)
}

func validateLength(name string, actual, expected int) error {
	if actual != expected {
		return fmt.Errorf("%s has length %d, expected %d", name, actual, expected)
	}
	return nil
}
