package adaptive

import (
	"slices"

	"github.com/radialine/radialine/internal/kernel/f32"
)

const (
	// mixedCount is the number of coordinates that are linear combinations of the mapped ones.
	mixedCount = 8
	// background is added to the sum of a group of Gaussians, so that its activations decay to 0 far
	// from all of its centers.
	background = 0.01
)

// layerParameters is a layer of normalized Gaussian units as it is stored and shown. For a row,
//
//	u_m = the table of Maps[m] at the row's position
//	z   = u followed by u·Mixing
//	g_j = exp(−Σ_d (z_d·Scales[d][j] − Shifts[d][j])²)
//	a_j = g_j / (background + the sum of g over j's group)
//
// and output k is the dot product of Weights[k] with a, z and 1. Unit j has its center at
// Shifts[d][j] / Scales[d][j] in coordinate d. f32.BlockSize describes the groups.
type layerParameters struct {
	Maps    []coordinateMap `json:"maps"`
	Mixing  [][]float32     `json:"mixing"`
	Scales  [][]float32     `json:"scales"`
	Shifts  [][]float32     `json:"shifts"`
	Weights [][]float32     `json:"weights"`
}

// coordinateMap is a function of one feature, with a value for each entry of the feature.
type coordinateMap struct {
	Feature int       `json:"feature"`
	Values  []float32 `json:"values"`
}

// layer holds layerParameters in the padded form that the kernels take.
type layer struct {
	// maps have one value of padding each.
	maps                            []coordinateMap
	mixing, scales, shifts, weights f32.Matrix
}

// getActivationWidth returns the padded length of a row of activations: the units, the mapped
// coordinates, and one aligned run for the mixed coordinates and the constant 1.
func getActivationWidth(unitCount, mapCount int) int {
	return f32.Align(unitCount + mapCount + f32.Alignment)
}

func newLayer(p layerParameters) *layer {
	unitCount := len(p.Scales[0])
	l := &layer{
		mixing: packRows(p.Mixing, f32.Alignment), scales: packRows(p.Scales, unitCount), shifts: packRows(p.Shifts, unitCount),
		weights: packRows(p.Weights, getActivationWidth(unitCount, len(p.Maps))),
	}
	for _, m := range p.Maps {
		l.maps = append(l.maps, coordinateMap{m.Feature, padTable(m.Values)})
	}
	return l
}

func padTable(values []float32) []float32 { return append(slices.Clone(values), 0) }

// packRows copies rows into a matrix with columnCount columns, padded with zeros.
func packRows(rows [][]float32, columnCount int) f32.Matrix {
	m := f32.NewMatrix(len(rows), columnCount)
	for i, row := range rows {
		copy(m.Row(i), row)
	}
	return m
}

// unpackRows copies the first columnCount columns of m, multiplied by factor.
func unpackRows(m f32.Matrix, columnCount int, factor float32) [][]float32 {
	rows := make([][]float32, m.Rows)
	for i := range rows {
		for _, value := range m.Row(i)[:columnCount] {
			rows[i] = append(rows[i], factor*value)
		}
	}
	return rows
}

// exportParameters returns a copy of the layer whose outputs are multiplied by factor.
func (l *layer) exportParameters(factor float32) layerParameters {
	unitCount := l.scales.Cols
	p := layerParameters{
		Mixing: unpackRows(l.mixing, mixedCount, 1), Scales: unpackRows(l.scales, unitCount, 1), Shifts: unpackRows(l.shifts, unitCount, 1),
		Weights: unpackRows(l.weights, unitCount+l.scales.Rows+1, factor),
	}
	for _, m := range l.maps {
		p.Maps = append(p.Maps, coordinateMap{m.Feature, slices.Clone(m.Values[:len(m.Values)-1])})
	}
	return p
}

// computeCoordinates writes z and the constant 1 to each row of activations. positions has a row for
// each feature, and a column for each row of activations.
func (l *layer) computeCoordinates(activations, positions f32.Matrix) {
	unitCount, mapCount := l.scales.Cols, len(l.maps)
	for d, m := range l.maps {
		column := activations.Data[unitCount+d:]
		for i, position := range positions.Row(m.Feature)[:activations.Rows] {
			column[i*activations.Stride] = interpolate(m.Values, position)
		}
	}
	f32.Multiply(activations.SliceColumns(unitCount+mapCount, f32.Alignment), activations.SliceColumns(unitCount, mapCount), l.mixing)
	for i := range activations.Rows {
		activations.Row(i)[unitCount+l.scales.Rows] = 1
	}
}

// computeOutputs fills activations, whose padding must be finite, and writes the layer's outputs to
// outputs, which has a row for each output and a column for each row of activations.
func (l *layer) computeOutputs(outputs, activations, positions f32.Matrix) {
	l.computeCoordinates(activations, positions)
	units := activations.SliceColumns(0, l.scales.Cols)
	f32.ComputeGaussians(units, activations.SliceColumns(units.Cols, l.scales.Rows), l.scales, l.shifts)
	f32.NormalizeGroups(units, background)
	for k := range l.weights.Rows {
		f32.DotRows(outputs.Row(k)[:activations.Rows], activations, l.weights.Row(k))
	}
}
