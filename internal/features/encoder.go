// Package features converts a table's columns to a network's inputs and targets. It selects the columns,
// imputes missing cells, and encodes numbers, categories and labels.
//
// To add an encoding, implement Encoding, list it in newEncoding and select it in newFeature.
package features

import (
	"slices"

	"github.com/radialine/radialine/internal/onnx"
	"github.com/radialine/radialine/internal/table"
)

// Encoding converts the cells of one column to inputs. It is immutable, and stored as JSON.
type Encoding interface {
	// Kind returns the encoding's name in stored models and in the API.
	Kind() string
	// listInputs describes each input.
	listInputs(f *Feature) []input
	// encode writes the inputs of cell i to dst[i*stride:], and reports whether any cell has an anomaly.
	encode(dst []float64, stride int, f *Feature, block cellBlock) (hasAnomaly bool)
	// addONNX adds encode to a graph, without the imputation and scaling that listInputs describes.
	addONNX(g *onnx.Graph, f *Feature, column onnx.Value) (onnx.Value, error)
	// validate checks a loaded encoding against f, so that the other methods cannot panic.
	validate(f *Feature) error
}

// input describes one network input, which is (x − center) / scale, with x = imputed if x is NaN.
type input struct {
	name                   string
	center, scale, imputed float64
	// continuesGroup puts the input in the same group as the previous one, as in a one-hot code.
	continuesGroup bool
}

// cellBlock holds consecutive cells of a column: numbers or, for text, codes into levels.
type cellBlock struct {
	numbers []float64
	codes   []int32
	levels  []string
	// categories holds the result of Categories.find for each of levels.
	categories []int32
}

// Feature is a column with its training statistics and its encoding.
type Feature struct {
	Field table.Field `json:"field"`
	// Range describes a number, boolean or time.
	Range Range `json:"range,omitzero"`
	// Categories is nil unless the column is categorical.
	Categories *Categories `json:"categories,omitempty"`
	Encoding   Encoding    `json:"-"`
	// The column's inputs have the indexes [Offset, Offset+Width).
	Offset int `json:"-"`
	Width  int `json:"-"`
}

// Range summarizes a numeric column's training values.
type Range struct {
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	Max  float64 `json:"max"`
}

// ExpectedBounds returns the range widened by its own length on each side. A value outside is OutOfRange.
func (r Range) ExpectedBounds() (low, high float64) {
	span := r.Max - r.Min
	return r.Min - span, r.Max + span
}

// Encoder maps table rows to rows of inputs. It is immutable and safe for concurrent use.
type Encoder struct {
	Features []Feature
	// Inputs is the width of an encoded row.
	Inputs int
}

// newEncoder assigns consecutive inputs to the features.
func newEncoder(features []Feature) *Encoder {
	e := &Encoder{Features: features}
	for i := range features {
		f := &features[i]
		f.Offset, f.Width = e.Inputs, len(f.Encoding.listInputs(f))
		e.Inputs += f.Width
		if f.Categories != nil {
			f.Categories.buildIndex(f.Field)
		}
	}
	return e
}

// Fields returns the columns that the encoder reads, in order.
func (e *Encoder) Fields() []table.Field {
	fields := make([]table.Field, len(e.Features))
	for i := range e.Features {
		fields[i] = e.Features[i].Field
	}
	return fields
}

func (e *Encoder) listInputs() []input {
	inputs := make([]input, 0, e.Inputs)
	for i := range e.Features {
		inputs = append(inputs, e.Features[i].Encoding.listInputs(&e.Features[i])...)
	}
	return inputs
}

// InputGroups returns a group number for each input, from 0. The inputs of a one-hot code share a group,
// as do a number and its missing indicator.
func (e *Encoder) InputGroups() []int {
	groups, group := make([]int, e.Inputs), -1
	for i, in := range e.listInputs() {
		if !in.continuesGroup {
			group++
		}
		groups[i] = group
	}
	return groups
}

// DescribeInputs returns each input's name, and its center and scale in input = (x − center) / scale.
func (e *Encoder) DescribeInputs() (names []string, centers, scales []float64) {
	for _, in := range e.listInputs() {
		names = append(names, in.name)
		centers = append(centers, in.center)
		scales = append(scales, in.scale)
	}
	return names, centers, scales
}

// DescribeEncodings returns the stored form of each feature whose inputs DescribeInputs does not fully define.
func (e *Encoder) DescribeEncodings() map[string]any {
	described := map[string]any{}
	for _, f := range e.Features {
		switch f.Encoding.(type) {
		case *calendarEncoding:
			described[f.Field.Name] = map[string]any{"encoding": f.Encoding.Kind(), "params": f.Encoding, "utc_offset": f.Field.ParseFormat().Offset}
		case *targetEncoding:
			described[f.Field.Name] = map[string]any{"encoding": f.Encoding.Kind(), "params": f.Encoding, "categories": f.Categories.Levels}
		case *textEncoding:
			described[f.Field.Name] = map[string]any{"encoding": f.Encoding.Kind(), "params": f.Encoding}
		}
	}
	return described
}

// Bytes estimates the memory that the encoder holds.
func (e *Encoder) Bytes() int64 {
	const perFeature, perCategory = 512, 128
	size := perFeature * len(e.Features)
	for i := range e.Features {
		if c := e.Features[i].Categories; c != nil {
			for _, category := range slices.Concat(c.Levels, c.Rare) {
				size += perCategory + 2*len(category)
			}
		}
		if supervised, ok := e.Features[i].Encoding.(supervisedEncoding); ok {
			size += supervised.countBytes()
		}
	}
	return int64(size)
}
