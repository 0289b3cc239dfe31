// Package adaptive implements the default RBF network for tables, in which everything is learned: a
// piecewise-linear map of each feature, and the center and the widths of each Gaussian unit.
//
// Training fits an additive model in closed form (additive.go), and then small layers of normalized
// Gaussian units by gradient descent (trainer.go). Search selects the training length of each variant
// of a layer on held-out rows, Blend weights the variants, and Blend.Train trains the final layers.
package adaptive

import (
	"math"
	"sync"

	"github.com/radialine/radialine/internal/kernel/f32"
)

// Parameters is a network as it is stored and shown; its field names are part of the storage format.
// Output k is
//
//	Bias[k] + Σ_branches Scale[k]·link(score_k) + Σ_features Slopes[k]·excess
//
// where excess is the value of feature.computeExcess.
type Parameters struct {
	Inputs   int       `json:"inputs"`
	Features []feature `json:"features"`
	Bias     []float64 `json:"bias"`
	Branches []branch  `json:"branches"`
}

// branch is a sum of additive functions and layers: score_k is Bias[k], plus Additive[k][f] at the
// row's position for each feature f, plus output k of each layer.
type branch struct {
	// MaxScores is nil for the identity link. Otherwise link(s) is exp(min(s, MaxScores[k])).
	MaxScores []float32         `json:"max_scores,omitempty"`
	Scale     []float64         `json:"scale"`
	Bias      []float32         `json:"bias"`
	Additive  [][][]float32     `json:"additive"`
	Layers    []layerParameters `json:"layers"`
}

// blockRows is the number of rows scored at once. Their activations fit the L1 cache.
const blockRows = 48

// Network scores rows. It is immutable and safe for concurrent use.
type Network struct {
	Parameters
	// layers and additive hold the padded form of each branch's Layers and Additive.
	layers          [][]*layer
	additive        [][][][]float32
	activationWidth int
	workspaces      sync.Pool
}

// workspace is the memory of one call to AddScores.
type workspace struct {
	// These have a column for each row of a block, and a row for each feature or output.
	positions, scores, outputs f32.Matrix
	activations                []float32
}

// NewNetwork returns the network of p, which it keeps. It fails if p is inconsistent.
func NewNetwork(p Parameters) (*Network, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	n := &Network{Parameters: p, layers: make([][]*layer, len(p.Branches))}
	for i, b := range p.Branches {
		for _, parameters := range b.Layers {
			l := newLayer(parameters)
			n.layers[i] = append(n.layers[i], l)
			n.activationWidth = max(n.activationWidth, l.weights.Cols)
		}
		additive := make([][][]float32, len(b.Additive))
		for k, tables := range b.Additive {
			for _, table := range tables {
				additive[k] = append(additive[k], padTable(table))
			}
		}
		n.additive = append(n.additive, additive)
	}
	n.workspaces.New = func() any {
		return &workspace{
			positions: f32.NewMatrix(len(p.Features), blockRows), activations: make([]float32, blockRows*n.activationWidth),
			scores: f32.NewMatrix(len(p.Bias), blockRows), outputs: f32.NewMatrix(len(p.Bias), blockRows),
		}
	}
	return n, nil
}

// AddScores adds the outputs for the rows of x to dst. Both are row-major and dense. A row's outputs
// do not depend on the other rows.
func (n *Network) AddScores(dst, x []float64) {
	w := n.workspaces.Get().(*workspace)
	defer n.workspaces.Put(w)
	for len(x) > 0 {
		rowCount := min(len(x)/n.Inputs, blockRows)
		block := dst[:rowCount*len(n.Bias)]
		n.locateRows(block, w.positions.SliceColumns(0, rowCount), x)
		for i := range n.Branches {
			n.scoreBranch(w, i, rowCount)
			n.Branches[i].addLinkedScores(block, w.scores.SliceColumns(0, rowCount))
		}
		dst, x = dst[len(block):], x[rowCount*n.Inputs:]
	}
}

// locateRows fills positions, and adds the bias and the linear extrapolation to dst.
func (n *Network) locateRows(dst []float64, positions f32.Matrix, x []float64) {
	outputCount := len(n.Bias)
	for i := range positions.Cols {
		row, outputs := x[i*n.Inputs:][:n.Inputs], dst[i*outputCount:][:outputCount]
		for k, bias := range n.Bias {
			outputs[k] += bias
		}
		for f := range n.Features {
			feature := &n.Features[f]
			positions.Data[f*positions.Stride+i] = feature.locate(row)
			for k, slope := range feature.Slopes {
				outputs[k] += slope * feature.computeExcess(row[feature.Input])
			}
		}
	}
}

// scoreBranch sets w.scores from w.positions.
func (n *Network) scoreBranch(w *workspace, branchIndex, rowCount int) {
	for k, tables := range n.additive[branchIndex] {
		scores := w.scores.Row(k)[:rowCount]
		for i := range scores {
			scores[i] = n.Branches[branchIndex].Bias[k]
		}
		for f, table := range tables {
			for i, position := range w.positions.Row(f)[:len(scores)] {
				scores[i] += interpolate(table, position)
			}
		}
	}
	for _, l := range n.layers[branchIndex] {
		l.computeOutputs(w.outputs, f32.ViewMatrix(w.activations, rowCount, l.weights.Cols), w.positions)
		for k := range w.outputs.Rows {
			scores := w.scores.Row(k)
			for i, output := range w.outputs.Row(k)[:rowCount] {
				scores[i] += output
			}
		}
	}
}

func (b *branch) addLinkedScores(dst []float64, scores f32.Matrix) {
	for k, scale := range b.Scale {
		for i, score := range scores.Row(k) {
			dst[i*len(b.Scale)+k] += scale * applyLink(score, b.MaxScores, k)
		}
	}
}

// applyLink returns link(score) for an output, as branch.MaxScores defines it.
func applyLink(score float32, maxScores []float32, output int) float64 {
	if maxScores == nil {
		return float64(score)
	}
	return math.Exp(float64(min(score, maxScores[output])))
}
