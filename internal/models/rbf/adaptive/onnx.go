package adaptive

import (
	"slices"

	"github.com/radialine/radialine/internal/kernel/f32"
	"github.com/radialine/radialine/internal/onnx"
)

// AddToGraph adds the network to g in double precision, and returns its outputs for the rows of x.
// Every table is linear in a basis of ramps, one for each segment between knots and each category,
// so all look-ups become matrix products.
func (n *Network) AddToGraph(g *onnx.Graph, x onnx.Value) onnx.Value {
	ramps := n.addRamps(g, x)
	total := n.addExtrapolation(g, x)
	for _, b := range n.Branches {
		var weights, biases []float64
		for k, tables := range b.Additive {
			row, bias := n.expressInRamps(func(f int) []float32 { return tables[f] })
			weights = append(weights, row...)
			biases = append(biases, bias+float64(b.Bias[k]))
		}
		scores := g.Dense(ramps, weights, biases)
		for _, l := range b.Layers {
			scores = g.Op("Add", scores, n.addLayer(g, ramps, l))
		}
		if b.MaxScores != nil {
			scores = g.Op("Exp", g.Op("Min", scores, g.Vector(widen(b.MaxScores))))
		}
		total = g.Op("Add", total, g.Op("Mul", scores, g.Vector(b.Scale)))
	}
	return total
}

// addRamps adds clip((x_input − start) / width, 0, 1) for each ramp. The first is unused, and keeps
// the matrix from being empty.
func (n *Network) addRamps(g *onnx.Graph, x onnx.Value) onnx.Value {
	const oneHotWidth = 0x1p-40 // the ramp is 1 for an input of 1, and 0 for a category's frequency
	inputs, starts, widths := []int64{0}, []float64{0}, []float64{1}
	for _, f := range n.Features {
		for level := range f.Levels {
			inputs = append(inputs, int64(f.Input+level))
			starts = append(starts, 1-oneHotWidth)
			widths = append(widths, oneHotWidth)
		}
		for j := 1; j < len(f.Knots); j++ {
			inputs = append(inputs, int64(f.Input))
			starts = append(starts, f.Knots[j-1])
			widths = append(widths, f.Knots[j]-f.Knots[j-1])
		}
	}
	fractions := g.Op("Div", g.Op("Sub", g.Gather(x, 1, g.Integers(inputs...)), g.Vector(starts)), g.Vector(widths))
	return g.Op("Min", g.Op("Max", fractions, g.Scalar(0)), g.Scalar(1))
}

// expressInRamps returns the sum of the features' tables as weights of the ramps and a bias.
// getTable returns nil for a feature that does not contribute.
func (n *Network) expressInRamps(getTable func(featureIndex int) []float32) (weights []float64, bias float64) {
	weights = []float64{0}
	for i, f := range n.Features {
		table := make([]float64, f.countEntries())
		copy(table, widen(getTable(i)))
		bias += table[f.Levels]
		for _, value := range table[:f.Levels] {
			weights = append(weights, value-table[f.Levels])
		}
		for j := 1; j < len(f.Knots); j++ {
			weights = append(weights, table[j]-table[j-1])
		}
	}
	return weights, bias
}

// addExtrapolation adds Bias + Σ Slopes·excess.
func (n *Network) addExtrapolation(g *onnx.Graph, x onnx.Value) onnx.Value {
	lows, highs, slopes := make([]float64, n.Inputs), make([]float64, n.Inputs), make([]float64, len(n.Bias)*n.Inputs)
	for _, f := range n.Features {
		for k, slope := range f.Slopes {
			lows[f.Input], highs[f.Input], slopes[k*n.Inputs+f.Input] = f.Knots[0], f.Knots[len(f.Knots)-1], slope
		}
	}
	low, high := g.Vector(lows), g.Vector(highs)
	excess := g.Op("Sub", x, g.Op("Min", g.Op("Max", x, low), high))
	excess = g.Op("Min", g.Op("Max", excess, g.Op("Sub", low, high)), g.Op("Sub", high, low))
	return g.Dense(excess, slopes, n.Bias)
}

func (n *Network) addLayer(g *onnx.Graph, ramps onnx.Value, l layerParameters) onnx.Value {
	var mapWeights, mapBiases []float64
	for _, m := range l.Maps {
		weights, bias := n.expressInRamps(func(f int) []float32 {
			if f != m.Feature {
				return nil
			}
			return m.Values
		})
		mapWeights = append(mapWeights, weights...)
		mapBiases = append(mapBiases, bias)
	}
	mapped := g.Dense(ramps, mapWeights, mapBiases)
	var mixing []float64
	for j := range mixedCount {
		for _, row := range l.Mixing {
			mixing = append(mixing, float64(row[j]))
		}
	}
	coordinates := g.Concat(mapped, g.Dense(mapped, mixing, make([]float64, mixedCount)))
	var weights, biases []float64
	for _, row := range l.Weights {
		weights = append(weights, widen(row[:len(row)-1])...)
		biases = append(biases, float64(row[len(row)-1]))
	}
	return g.Dense(g.Concat(addUnits(g, coordinates, l), coordinates), weights, biases)
}

// addUnits adds the normalized activations. It expands −(s·z − h)² to −s²·z² + 2sh·z − h².
func addUnits(g *onnx.Graph, coordinates onnx.Value, l layerParameters) onnx.Value {
	unitCount, dimension := len(l.Scales[0]), len(l.Scales)
	weights, biases := make([]float64, unitCount*2*dimension), make([]float64, unitCount)
	groups := make([]float64, unitCount*unitCount)
	for j := range unitCount {
		for d := range dimension {
			scale, shift := float64(l.Scales[d][j]), float64(l.Shifts[d][j])
			weights[j*2*dimension+d] = -scale * scale
			weights[j*2*dimension+dimension+d] = 2 * scale * shift
			biases[j] -= shift * shift
		}
		blockStart := j / f32.BlockSize * f32.BlockSize
		for i := blockStart + j%f32.GroupsPerBlock; i < blockStart+f32.BlockSize; i += f32.GroupsPerBlock {
			groups[j*unitCount+i] = 1
		}
	}
	gaussians := g.Op("Exp", g.Dense(g.Concat(g.Op("Mul", coordinates, coordinates), coordinates), weights, biases))
	return g.Op("Div", gaussians, g.Dense(gaussians, groups, slices.Repeat([]float64{background}, unitCount)))
}

func widen(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}
