package madaline

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/kernel"
)

// loadWarmStart takes the architecture from set.WarmStart, if it is set.
func (f *fitter) loadWarmStart() error {
	if f.set.WarmStart == nil {
		return nil
	}
	start, ok := f.set.WarmStart.(*network)
	inputs, outputs := f.set.WarmStart.Dims()
	if !ok || inputs != f.shape.Inputs || outputs != f.shape.Outputs {
		return fmt.Errorf("madaline: set.WarmStart is not a MADALINE with %d inputs and %d outputs", f.shape.Inputs, f.shape.Outputs)
	}
	differs := f.Rule != "" && f.Rule != start.Rule || f.Logic != "" && f.Logic != start.Logic ||
		f.Hidden != nil && !slices.Equal(f.Hidden, start.Hidden)
	if differs || f.IsSet() {
		return fault.New(fault.Unprocessable,
			"from gives the design and the starting weights; leave out params.rule, hidden, logic, initial_weights and initial_bias")
	}
	f.start, f.architecture = start, start.architecture
	return nil
}

// newInitialNetwork returns the initial network, in the transformed input space.
func (f *fitter) newInitialNetwork(a architecture, rng *rand.Rand) *network {
	if f.start != nil {
		net := f.start.clone()
		for i, part := range net.firstLayer() {
			net.layers[i] = f.transform.TransformWeights(part)
		}
		return net
	}
	net := &network{architecture: a}
	for i, shape := range a.listLayerShapes(f.shape) {
		// Rule II updates a hidden unit only if its net is near zero, so most initial nets must be large.
		netScale := 0.1
		if f.isAutomatic && a.Rule == ruleII && i < len(a.Hidden) {
			netScale = 1
		}
		net.layers = append(net.layers, newRandomUnits(shape, netScale, rng))
	}
	f.Apply(net.firstLayer()...)
	return net
}

// newRandomUnits returns units whose nets on standardized inputs have a standard deviation of about netScale.
func newRandomUnits(shape layerShape, netScale float64, rng *rand.Rand) *kernel.Units {
	units, deviation := kernel.NewUnits(shape.units, shape.inputs), netScale/math.Sqrt(float64(shape.inputs))
	for j := range shape.units {
		for i := range shape.inputs {
			units.Weights(j)[i] = deviation * rng.NormFloat64()
		}
		units.Bias()[j] = deviation * rng.NormFloat64()
	}
	return units
}
