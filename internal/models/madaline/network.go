package madaline

import (
	"encoding/gob"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// network is a MADALINE. Its forward pass, where sign(0) = +1, is one of:
//
//	Rule I:   score[c] = the quorum-th largest of layers[c]'s nets on x
//	Rule II:  z = x; z = sign(layer's nets on z) for each layer but the last; scores = the last one's nets on z
//
// A Rule I score is at least zero exactly when the vote fires.
type network struct {
	architecture
	// layers has the shapes of architecture.layerShapes.
	layers []*kernel.Units
	// buffers pools the results of newScratchBuffer.
	buffers sync.Pool
}

func (n *network) Dims() (inputs, outputs int) {
	if n.Rule == ruleII {
		return n.layers[0].Inputs(), n.layers[len(n.layers)-1].Count()
	}
	return n.layers[0].Inputs(), len(n.layers)
}

// firstLayer returns the layers that read the inputs.
func (n *network) firstLayer() []*kernel.Units { return n.layers[:n.countParts(len(n.layers))] }

func (n *network) clone() *network {
	return &network{architecture: n.architecture, layers: learn.CloneLayers(n.layers)}
}

func (n *network) Scores(dst, x []float64) {
	buffer, _ := n.buffers.Get().(*[]float64)
	if buffer == nil {
		buffer = new(n.newScratchBuffer())
	}
	n.scoreWithBuffer(dst, x, *buffer)
	n.buffers.Put(buffer)
}

// newScratchBuffer returns a buffer for two layers' nets on one row, or on several if the layers are small.
func (n *network) newScratchBuffer() []float64 {
	return make([]float64, max(512, 2*slices.Max(n.Hidden)))
}

// scoreWithBuffer implements Scores, in tiles of as many rows as fit in buffer.
func (n *network) scoreWithBuffer(dst, x, buffer []float64) {
	inputs, outputs := n.Dims()
	maxWidth := slices.Max(n.Hidden)
	for tile := range slices.Chunk(x, len(buffer)/(2*maxWidth)*inputs) {
		rows := len(tile) / inputs
		if n.Rule == ruleII {
			n.scoreByLayers(dst, tile, rows, buffer)
		} else {
			n.scoreByVotes(dst, tile, buffer[:rows*maxWidth])
		}
		dst = dst[rows*outputs:]
	}
}

func (n *network) scoreByVotes(dst, x, nets []float64) {
	units, quorum, outputs := n.Hidden[0], n.quorum(), len(n.layers)
	for c, layer := range n.layers {
		layer.ComputeNets(nets, x)
		for i := range len(nets) / units {
			dst[i*outputs+c] = findKthLargest(nets[i*units:][:units], quorum)
		}
	}
}

// findKthLargest returns the k-th largest of values, and may reorder them.
func findKthLargest(values []float64, k int) float64 {
	switch k {
	case 1:
		return slices.Max(values)
	case len(values):
		return slices.Min(values)
	}
	slices.Sort(values)
	return values[len(values)-k]
}

func (n *network) scoreByLayers(dst, z []float64, rows int, scratch []float64) {
	for i, units := range n.Hidden {
		next := scratch[i%2*len(scratch)/2:][:rows*units]
		n.layers[i].ComputeNets(next, z)
		kernel.Signs(next, next)
		z = next
	}
	n.layers[len(n.Hidden)].ComputeNets(dst, z)
}

// Weights gives the first hidden layer as weights and bias, and those above it as layers. Under
// Rule I the first layer lists each class's units in turn, and the layer above is the fixed vote.
func (n *network) Weights() map[string]any {
	first := learn.NewLayer(n.firstLayer()...)
	published := learn.Params{"weights": first.Weights, "bias": first.Bias}
	n.addToParams(published)
	if n.Rule != ruleII {
		published["quorum"], published["layers"] = n.quorum(), []learn.Layer{n.buildVoteLayer()}
		return published
	}
	published["layers"] = n.exportLayers()[1:]
	return published
}

// computeVoteBias is the bias of the unit with all weights ½ that fires when at least k of its m inputs do.
func (a architecture) computeVoteBias() float64 {
	return float64(a.Hidden[0]+1)/2 - float64(a.quorum())
}

func (n *network) buildVoteLayer() learn.Layer {
	units, outputs := n.Hidden[0], len(n.layers)
	votes := learn.Layer{Bias: slices.Repeat([]float64{n.computeVoteBias()}, outputs)}
	for c := range outputs {
		row := make([]float64, units*outputs)
		copy(row[c*units:], slices.Repeat([]float64{0.5}, units))
		votes.Weights = append(votes.Weights, row)
	}
	return votes
}

// savedNetwork is the storage format; its field names must not change.
type savedNetwork struct {
	Rule, Logic string
	Hidden      []int
	Madaline    []learn.Layer
}

func (n *network) exportLayers() []learn.Layer {
	layers := make([]learn.Layer, len(n.layers))
	for i, units := range n.layers {
		layers[i] = learn.NewLayer(units)
	}
	return layers
}

func (n *network) Save(w io.Writer) error {
	return gob.NewEncoder(w).Encode(savedNetwork{n.Rule, n.Logic, n.Hidden, n.exportLayers()})
}

// Load reads a saved network.
func (Algorithm) Load(r io.Reader) (learn.Network, error) {
	n, err := load(r)
	if err != nil {
		return nil, fmt.Errorf("load MADALINE: %w", err)
	}
	return n, nil
}

func load(r io.Reader) (*network, error) {
	var s savedNetwork
	if err := gob.NewDecoder(r).Decode(&s); err != nil {
		return nil, err
	}
	n := &network{architecture: architecture{s.Rule, s.Hidden, s.Logic}}
	for _, layer := range s.Madaline {
		units, err := layer.Units()
		if err != nil {
			return nil, err
		}
		n.layers = append(n.layers, units)
	}
	if !n.isWellFormed() {
		return nil, fmt.Errorf("%d layers do not match rule=%q, hidden=%v, logic=%q", len(n.layers), s.Rule, s.Hidden, s.Logic)
	}
	return n, nil
}

func (n *network) isWellFormed() bool {
	isValidRuleI := n.Rule == ruleI && len(n.Hidden) == 1 && slices.Contains([]string{logicOr, logicAnd, logicMajority}, n.Logic)
	if len(n.layers) == 0 || len(n.Hidden) == 0 || !isValidRuleI && n.Rule != ruleII {
		return false
	}
	inputs, outputs := n.Dims()
	return slices.EqualFunc(n.layers, n.listLayerShapes(learn.DatasetShape{Inputs: inputs, Outputs: outputs}), func(u *kernel.Units, expected layerShape) bool {
		return layerShape{u.Count(), u.Inputs()} == expected
	})
}
