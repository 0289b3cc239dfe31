package features

import (
	"errors"
	"fmt"
	"slices"

	"github.com/radialine/radialine/internal/onnx"
	"github.com/radialine/radialine/internal/table"
)

// bipolarEncoding encodes two categories as one input: −1 for Levels[0] and +1 for Levels[1].
type bipolarEncoding struct {
	// Missing is the input for a missing cell, and Other for an unseen category.
	Missing float64 `json:"missing"`
	Other   float64 `json:"other"`
}

// fitBipolar imputes the mean or, if cells are often missing, 0 as a third value that the network can learn.
func fitBipolar(p *profile) (*Categories, Encoding) {
	codes := p.listSortedCodes()
	mean := float64(p.counts[codes[1]]-p.counts[codes[0]]) / float64(p.presentCount)
	e := &bipolarEncoding{Missing: mean, Other: mean}
	if p.isOftenMissing() {
		e.Missing = 0
	}
	return &Categories{Levels: table.Gather(p.levels, codes)}, e
}

func (*bipolarEncoding) Kind() string { return "bipolar" }

func (*bipolarEncoding) listInputs(f *Feature) []input {
	return []input{{name: f.Field.Name, scale: 1}}
}

func (e *bipolarEncoding) encode(dst []float64, stride int, _ *Feature, block cellBlock) (hasAnomaly bool) {
	for i, code := range block.codes {
		switch {
		case code < 0:
			dst[i*stride], hasAnomaly = e.Missing, true
		case block.categories[code] < 0:
			dst[i*stride], hasAnomaly = e.Other, true
		default:
			dst[i*stride] = float64(2*block.categories[code] - 1)
		}
	}
	return hasAnomaly
}

func (*bipolarEncoding) addONNX(g *onnx.Graph, f *Feature, column onnx.Value) (onnx.Value, error) {
	return addCategoryLookup(g, f, column)
}

func (*bipolarEncoding) validate(f *Feature) error { return f.validateCategorical() }

func (f *Feature) validateCategorical() error {
	if f.Field.Type != table.Text || f.Categories == nil {
		return errors.New("the field is not text, or has no categories")
	}
	return nil
}

// oneHotEncoding has a 0/1 input for each of Levels, then one for the rare categories if there are any,
// then the missing indicator. Two categories are then as far apart as two standardized numbers on average.
type oneHotEncoding struct {
	HasMissingIndicator bool `json:"missing_indicator,omitempty"`
	// Missing holds the inputs for a missing cell, and Other those for a category that is not in Levels.
	Missing []float64 `json:"missing"`
	Other   []float64 `json:"other"`
}

// fitOneHot encodes up to maxLevels categories individually. A cell that has no input of its own is
// encoded as the mean of the training rows.
func fitOneHot(p *profile, maxLevels int) (*Categories, Encoding) {
	categories, counts := p.selectCategories(maxLevels, minCommonCount)
	if categories.hasRare() {
		counts = append(counts, p.presentCount-Sum(counts))
	}
	e := &oneHotEncoding{HasMissingIndicator: p.isOftenMissing() || p.presentCount == 0}
	if e.HasMissingIndicator {
		counts = append(counts, p.missingCount)
	}
	frequencies, total := make([]float64, len(counts)), float64(Sum(counts))
	for i, count := range counts {
		frequencies[i] = float64(count) / total
	}
	e.Missing, e.Other = frequencies, frequencies
	if categories.hasRare() {
		e.Other = newOneHot(len(counts), len(categories.Levels))
	}
	if e.HasMissingIndicator {
		e.Missing = newOneHot(len(counts), len(counts)-1)
	}
	return categories, e
}

func newOneHot(width, index int) []float64 {
	inputs := make([]float64, width)
	inputs[index] = 1
	return inputs
}

func (*oneHotEncoding) Kind() string { return "one_hot" }

func (e *oneHotEncoding) listInputs(f *Feature) []input {
	names := slices.Clone(f.Categories.Levels)
	if f.Categories.hasRare() {
		names = append(names, "(other)")
	}
	if e.HasMissingIndicator {
		names = append(names, "(missing)")
	}
	inputs := make([]input, len(names))
	for i, name := range names {
		inputs[i] = input{name: f.Field.Name + "=" + name, scale: 1, continuesGroup: i > 0}
	}
	return inputs
}

func (e *oneHotEncoding) encode(dst []float64, stride int, f *Feature, block cellBlock) (hasAnomaly bool) {
	for i, code := range block.codes {
		inputs := dst[i*stride:][:f.Width]
		switch {
		case code < 0:
			hasAnomaly = true
			copy(inputs, e.Missing)
		case block.categories[code] < 0:
			hasAnomaly = hasAnomaly || block.categories[code] == unseenCategory
			copy(inputs, e.Other)
		default:
			clear(inputs)
			inputs[block.categories[code]] = 1
		}
	}
	return hasAnomaly
}

func (*oneHotEncoding) addONNX(g *onnx.Graph, f *Feature, column onnx.Value) (onnx.Value, error) {
	return addCategoryLookup(g, f, column)
}

func (e *oneHotEncoding) validate(f *Feature) error {
	if err := f.validateCategorical(); err != nil {
		return err
	}
	if width := len(e.listInputs(f)); width == 0 || len(e.Missing) != width || len(e.Other) != width {
		return fmt.Errorf("missing has %d values and other has %d, for %d inputs", len(e.Missing), len(e.Other), width)
	}
	return nil
}
