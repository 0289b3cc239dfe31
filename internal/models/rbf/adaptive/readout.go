package adaptive

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/kernel/f32"
)

// The coefficients of an online update are, in order: one for the bias of all branches; for each feature, one for
// each table of its basis, which is added to the additive tables of all branches; and one for each Gaussian unit
// of each layer, last layer first. A unit of a coefficient changes a score by 1 / (the sum of the branches' scales).

// rampCount is the resolution of an update to a numeric feature's tables. More ramps make a step slower.
const rampCount = 8

// countBasisTables returns the number of coefficients of a feature.
func (f *feature) countBasisTables() int {
	if f.Levels > 0 {
		return f.countEntries()
	}
	return 1 + min(rampCount, len(f.Knots)-1)
}

// buildBasis returns padded tables, multiplied by factor: an indicator for each entry of a one-hot code, or else the
// standardized input and ramps between evenly spaced knots, under which a penalty favors a smooth change.
func (f *feature) buildBasis(factor float64) [][]float64 {
	entryCount, basis := f.countEntries(), make([][]float64, f.countBasisTables())
	for b := range basis {
		table, ramps := make([]float64, entryCount+1), float64(len(basis)-1)
		basis[b] = table
		switch {
		case f.Levels > 0:
			table[b] = factor
		case b == 0:
			mean, deviation := stat.PopMeanStdDev(f.Knots, nil)
			for j, knot := range f.Knots {
				table[j] = factor * (knot - mean) / max(deviation, math.SmallestNonzeroFloat64)
			}
		default:
			for j := range entryCount {
				height := float64(j)*ramps/float64(entryCount-1) - float64(b-1)
				table[j] = factor * (max(0, min(height, 1)) - 0.5) / math.Sqrt(ramps)
			}
		}
	}
	return basis
}

func (n *Network) getBasisFactor() float64 { return 1 / math.Sqrt(float64(len(n.Features))) }

// getLayerFactor returns the factor of a layer's coefficients. It gives all layers together about the prior variance
// of the additive tables, given that Differentiate multiplies by a branch's fraction of the scales.
func (n *Network) getLayerFactor(b *branch) float64 {
	return math.Sqrt(float64(len(n.Branches)) / float64(len(b.Layers)))
}

func (n *Network) sumScales(output int) (sum float64) {
	for _, b := range n.Branches {
		sum += b.Scale[output]
	}
	return sum
}

// CountCoefficients returns the number of coefficients that Differentiate and AddCoefficients take for an output.
func (n *Network) CountCoefficients() int {
	count := 1
	for f := range n.Features {
		count += n.Features[f].countBasisTables()
	}
	for _, b := range n.Branches {
		for _, l := range b.Layers {
			count += len(l.Scales[0])
		}
	}
	return count
}

// Differentiate writes the derivatives of one output at each row of x to the same row of jacobian.
func (n *Network) Differentiate(jacobian, x blas64.General, output int) {
	w := n.workspaces.Get().(*workspace)
	defer n.workspaces.Put(w)
	var bases [][][]float64
	for f := range n.Features {
		bases = append(bases, n.Features[f].buildBasis(n.getBasisFactor()))
	}
	unusedScores := make([]float64, blockRows*len(n.Bias))
	for from := 0; from < x.Rows; from += blockRows {
		block := kernel.Slice(jacobian, from, 0, min(blockRows, x.Rows-from), jacobian.Cols)
		n.locateRows(unusedScores, w.positions.SliceColumns(0, block.Rows), x.Data[from*x.Stride:])
		slopes := n.differentiateLayers(w, block, output)
		for i, slope := range slopes {
			row := append(kernel.Row(block, i)[:0], slope)
			for f, basis := range bases {
				for _, table := range basis {
					row = append(row, slope*interpolate(table, w.positions.Row(f)[i]))
				}
			}
		}
	}
}

// differentiateLayers fills the layers' columns of block, and returns each row's derivative by the bias coefficient.
func (n *Network) differentiateLayers(w *workspace, block blas64.General, output int) []float64 {
	totalSlopes, slopes, column := make([]float64, block.Rows), make([]float64, block.Rows), block.Cols
	for index := range n.Branches {
		b := &n.Branches[index]
		n.scoreBranch(w, index, block.Rows)
		for i := range slopes {
			slopes[i] = b.Scale[output] / n.sumScales(output)
			if b.MaxScores != nil {
				slopes[i] *= applyLink(w.scores.Row(output)[i], b.MaxScores, output)
			}
			totalSlopes[i] += slopes[i]
		}
		for _, l := range n.layers[index] {
			activations := f32.ViewMatrix(w.activations, block.Rows, l.weights.Cols)
			l.computeOutputs(w.outputs, activations, w.positions)
			column -= l.scales.Cols
			for i, slope := range slopes {
				for j, activation := range activations.Row(i)[:l.scales.Cols] {
					kernel.Row(block, i)[column+j] = slope * n.getLayerFactor(b) * float64(activation)
				}
			}
		}
	}
	return totalSlopes
}

// AddCoefficients returns an updated copy of n. coefficients has a row for each output, from firstOutput on.
func (n *Network) AddCoefficients(coefficients blas64.General, firstOutput int) (*Network, error) {
	p := n.Parameters
	p.Branches = slices.Clone(p.Branches)
	for index := range p.Branches {
		b := &p.Branches[index]
		b.Bias, b.Additive, b.Layers = slices.Clone(b.Bias), slices.Clone(b.Additive), slices.Clone(b.Layers)
		for l := range b.Layers {
			b.Layers[l].Weights = slices.Clone(b.Layers[l].Weights)
		}
	}
	for k := range coefficients.Rows {
		n.addToOutput(p.Branches, firstOutput+k, kernel.Row(coefficients, k))
	}
	return NewNetwork(p)
}

// addToOutput replaces the bias, the additive tables and the layers' weights of one output in branches.
func (n *Network) addToOutput(branches []branch, output int, coefficients []float64) {
	unit := 1 / n.sumScales(output)
	changes, remaining := make([][]float64, len(n.Features)), coefficients[1:]
	for f := range changes {
		changes[f] = make([]float64, n.Features[f].countEntries())
		for _, table := range n.Features[f].buildBasis(n.getBasisFactor()) {
			kernel.Axpy(remaining[0], table[:len(changes[f])], changes[f])
			remaining = remaining[1:]
		}
	}
	for index := range branches {
		b := &branches[index]
		b.Bias[output] += float32(unit * coefficients[0])
		b.Additive[output] = slices.Clone(b.Additive[output])
		for f, change := range changes {
			b.Additive[output][f] = addScaled(b.Additive[output][f], unit, change)
		}
		for _, l := range b.Layers {
			start := len(remaining) - len(l.Scales[0])
			l.Weights[output] = addScaled(l.Weights[output], unit*n.getLayerFactor(b), remaining[start:])
			remaining = remaining[:start]
		}
	}
}

// addScaled returns a copy of values, with factor·change added to its start.
func addScaled(values []float32, factor float64, change []float64) []float32 {
	sum := slices.Clone(values)
	for i, value := range change {
		sum[i] += float32(factor * value)
	}
	return sum
}
