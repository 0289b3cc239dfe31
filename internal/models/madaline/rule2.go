package madaline

import (
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/kernel"
)

// ruleIITrainer trains every layer by Rule II, the minimal disturbance principle.
type ruleIITrainer struct {
	layers []*kernel.Units
	margin float64
	step   stepSize
	// nets[l] holds layer l's nets on the current pattern, and z[l] its inputs: z[0] is the pattern.
	nets, z [][]float64
	// trialNets and trialZ hold the same under a trial flip.
	trialNets, trialZ [][]float64
	targets           []float64
	indexBuffer       []int
}

func newRuleIITrainer(net *network, margin float64) *ruleIITrainer {
	r := &ruleIITrainer{layers: net.layers, margin: margin}
	for _, layer := range net.layers {
		r.nets = append(r.nets, make([]float64, layer.Count()))
		r.trialNets = append(r.trialNets, make([]float64, layer.Count()))
		r.z = append(r.z, make([]float64, layer.Inputs()))
		r.trialZ = append(r.trialZ, make([]float64, layer.Inputs()))
	}
	return r
}

// applyRuleII is MADALINE Rule II, for a pattern on which some output is wrong. Layer by layer, try flipping the
// least confident units, singly and then in pairs. Keep a flip only if it lowers the output error.
// Then adapt the outputs that are still wrong.
func (r *ruleIITrainer) applyRuleII() {
	for l := range len(r.layers) - 1 {
		units := r.findLeastConfident(l)
		for _, j := range units {
			r.tryFlipping(l, j)
		}
		for a, j := range units {
			for _, k := range units[a+1:] {
				r.tryFlipping(l, j, k)
			}
		}
	}
	r.adaptOutputs()
}

// tryFlipping inverts the outputs of units in layer l, and commits the change if that lowers the output error.
func (r *ruleIITrainer) tryFlipping(l int, units ...int) {
	top := len(r.layers) - 1
	before := r.computeOutputError(r.nets[top])
	if before == 0 {
		return
	}
	nextLayer := r.trialNets[l+1]
	copy(nextLayer, r.nets[l+1])
	for _, j := range units {
		for k := range nextLayer {
			nextLayer[k] -= 2 * r.z[l+1][j] * r.layers[l+1].Weights(k)[j]
		}
	}
	r.propagate(l+1, r.trialNets, r.trialZ)
	if r.computeOutputError(r.trialNets[top]) >= before {
		return
	}
	for _, j := range units {
		r.commitFlip(l, j)
	}
	copy(r.nets[l+1], nextLayer)
	r.propagate(l+1, r.nets, r.z)
}

// commitFlip inverts unit j of layer l by the minimum-norm weight change, which is parallel to the unit's input z:
// w += (goal − net)z / (1 + |z|²), where goal has the opposite sign to net.
func (r *ruleIITrainer) commitFlip(l, j int) {
	z, goal := r.z[l], -r.z[l+1][j]*r.step.flipMargin
	r.layers[l].Update(j, (goal-r.nets[l][j])/(1+kernel.Dot(z, z)), z)
	r.nets[l][j], r.z[l+1][j] = goal, -r.z[l+1][j]
}

// adaptOutputs moves each wrong output unit by normalized LMS: w += α(t − net)z / (1 + |z|²).
func (r *ruleIITrainer) adaptOutputs() {
	top := len(r.layers) - 1
	z := r.z[top]
	for k, net := range r.nets[top] {
		if t := r.targets[k]; isWrong(net, t, r.margin) {
			r.layers[top].Update(k, r.step.alpha*(t-net)/float64(1+len(z)), z)
		}
	}
}

// computeOutputError is Σ (t − net)² over the wrong outputs.
func (r *ruleIITrainer) computeOutputError(nets []float64) (sum float64) {
	for k, net := range nets {
		if t := r.targets[k]; isWrong(net, t, r.margin) {
			sum += (t - net) * (t - net)
		}
	}
	return sum
}

// findLeastConfident lists up to maxCandidates units of layer l with |net| < maxFlipNet, smallest first.
func (r *ruleIITrainer) findLeastConfident(l int) []int {
	const maxCandidates = 5 // the number of pair trials is quadratic in this
	nets, units, maxFlipNet := r.nets[l], r.indexBuffer[:0], r.step.maxFlipNet
	for j, net := range nets {
		if math.Abs(net) >= maxFlipNet {
			continue
		}
		index := len(units)
		for index > 0 && math.Abs(net) < math.Abs(nets[units[index-1]]) {
			index--
		}
		units = slices.Insert(units, index, j)
		if len(units) > maxCandidates {
			units = units[:maxCandidates]
			maxFlipNet = math.Abs(nets[units[maxCandidates-1]])
		}
	}
	r.indexBuffer = units
	return units
}

// propagate computes the layers above l from layer l's nets.
func (r *ruleIITrainer) propagate(l int, nets, z [][]float64) {
	for l++; l < len(r.layers); l++ {
		kernel.Signs(z[l], nets[l-1])
		r.layers[l].ComputeNets(nets[l], z[l])
	}
}

func (r *ruleIITrainer) forward(x []float64) (hidden [][]float64, outputs []float64) {
	r.z[0] = x
	r.layers[0].ComputeNets(r.nets[0], x)
	r.propagate(0, r.nets, r.z)
	return r.nets[:len(r.nets)-1], r.nets[len(r.nets)-1]
}

func (r *ruleIITrainer) trainPatterns(_ context.Context, p kernel.Patterns, step stepSize) (count epochCounts, _ error) {
	r.step = step
	inputs := r.layers[0].Inputs()
	for _, row := range p.Rows {
		_, outputs := r.forward(p.X[row*inputs:][:inputs])
		r.targets = p.T[row*p.TargetCount:][:len(outputs)]
		if r.computeOutputError(outputs) == 0 {
			continue
		}
		count.updates++
		count.signErrors += countSignErrors(outputs, r.targets)
		r.applyRuleII()
	}
	return count, nil
}
