package adaline

import (
	"encoding/gob"
	"fmt"
	"io"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/onnx"
)

// network is one ADALINE for each output: score[k] = w[k]·x + b[k].
type network struct {
	units *kernel.Units
	// statistics is nil in format 1, and unless needsStatistics held.
	statistics *inputStatistics
}

func (n *network) Dims() (inputs, outputs int) { return n.units.Inputs(), n.units.Count() }

func (n *network) Scores(dst, x []float64) { n.units.ComputeNets(dst, x) }

func (n *network) Coefficients() (weights [][]float64, bias []float64) {
	layer := learn.NewLayer(n.units)
	return layer.Weights, layer.Bias
}

func (n *network) Weights() map[string]any {
	weights, bias := n.Coefficients()
	return map[string]any{"weights": weights, "bias": bias}
}

// savedNetwork is the storage format. Its first field is named after the algorithm, so that gob rejects another
// algorithm's data.
type savedNetwork struct {
	Adaline    learn.Layer
	Statistics *inputStatistics
}

func (n *network) Save(w io.Writer) error {
	return gob.NewEncoder(w).Encode(savedNetwork{learn.NewLayer(n.units), n.statistics})
}

// Load reads a saved network.
func (Algorithm) Load(r io.Reader) (learn.Network, error) {
	var s savedNetwork
	if err := gob.NewDecoder(r).Decode(&s); err != nil {
		return nil, fmt.Errorf("load ADALINE: %w", err)
	}
	units, err := s.Adaline.Units()
	if err == nil {
		err = s.Statistics.validate(units.Inputs())
	}
	if err != nil {
		return nil, fmt.Errorf("load ADALINE: %w", err)
	}
	return &network{units, s.Statistics}, nil
}

func (n *network) ONNX(g *onnx.Graph, x onnx.Value) onnx.Value {
	return learn.NewLayer(n.units).ONNX(g, x)
}
