package rbf

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/rbf/adaptive"
)

// savedNetwork is the serialized network; its field names are part of the storage format. Output k for the
// input x is
//
//	Σ_j W[k][j]·φ(|z(x) − z(c_j)|) + Σ_i W[k][centers+i]·x_i + W[k][last]
//
// where z is the map of Space, and the second sum is present only if Tail is set. If Adaptive is set, its
// outputs are added, and the other fields may be empty.
type savedNetwork struct {
	Inputs, Outputs int
	Basis           basis
	Space           distanceMetric
	// Centers holds a row of Inputs values for each center.
	Centers []float64
	Tail    bool
	// W holds a row for each output, with a weight for each column of G.
	W        []float64
	Adaptive *adaptive.Parameters
}

func (n *network) toSaved() savedNetwork {
	return savedNetwork{
		Inputs: n.centers.Cols, Outputs: n.w.Rows, Basis: n.basis, Space: n.metric,
		Centers: n.centers.Data, Tail: n.tail, W: n.w.Data,
	}
}

func (n *network) Save(w io.Writer) error { return gob.NewEncoder(w).Encode(n.toSaved()) }

// Load reads a saved network. It checks every dimension, since the data may be untrusted.
func (Algorithm) Load(r io.Reader) (learn.Network, error) {
	var saved savedNetwork
	if err := gob.NewDecoder(r).Decode(&saved); err != nil {
		return nil, err
	}
	n, err := saved.toNetwork()
	if err != nil {
		return nil, fmt.Errorf("load RBF network: %w", err)
	}
	return n, nil
}

func (saved *savedNetwork) toNetwork() (learn.Network, error) {
	if saved.Adaptive == nil {
		return saved.toTwoStageNetwork()
	}
	var n blendedNetwork
	var err error
	n.adaptive, err = adaptive.NewNetwork(*saved.Adaptive)
	if err != nil || saved.Centers == nil {
		return &n, err
	}
	if inputs, outputs := n.Dims(); inputs != saved.Inputs || outputs != saved.Outputs {
		return nil, fmt.Errorf("the adaptive part has %d inputs and %d outputs, expected %d and %d", inputs, outputs, saved.Inputs, saved.Outputs)
	}
	n.twoStage, err = saved.toTwoStageNetwork()
	return &n, err
}

func (saved *savedNetwork) toTwoStageNetwork() (*network, error) {
	if saved.Inputs < 1 || saved.Outputs < 1 || len(saved.Centers) == 0 || len(saved.Centers)%saved.Inputs != 0 ||
		!saved.Space.isValid(saved.Inputs) || !slices.Contains(listBasisNames(), saved.Basis.Name) {
		return nil, fmt.Errorf("inconsistent inputs=%d, outputs=%d, len(centers)=%d, basis=%.40q or metric",
			saved.Inputs, saved.Outputs, len(saved.Centers), saved.Basis.Name)
	}
	isNotFinite := func(value float64) bool { return !(math.Abs(value) <= math.MaxFloat64) }
	for _, values := range [][]float64{saved.Centers, saved.W, saved.Space.Medians, saved.Space.Knees, saved.Space.Relevance, saved.Space.Mixing, {saved.Basis.Spread, saved.Basis.Exponent}} {
		if slices.ContainsFunc(values, isNotFinite) {
			return nil, errors.New("a parameter is not finite")
		}
	}
	l := newHiddenLayer(saved.Basis, saved.Space.withMixing(saved.Space.Mixing), kernel.Matrix(saved.Centers, len(saved.Centers)/saved.Inputs, saved.Inputs), saved.Tail)
	if len(saved.W)%l.width() != 0 || len(saved.W)/l.width() != saved.Outputs {
		return nil, fmt.Errorf("got %d weights, expected %d for each of %d outputs", len(saved.W), l.width(), saved.Outputs)
	}
	weights := kernel.NewMatrix(l.width(), saved.Outputs)
	kernel.Transpose(weights, kernel.Matrix(saved.W, saved.Outputs, l.width()))
	return newNetwork(l, weights), nil
}
