package madaline

import (
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// committee is the MADALINE of one output under Rule I: a layer of units and their fixed vote.
type committee struct {
	units *kernel.Units
	vote  kernel.Vote
	// nets holds the units' nets on the current pattern.
	nets []float64
	// indexBuffer backs the result of findWrongUnits.
	indexBuffer []int
}

// applyRuleI is MADALINE Rule I, for a pattern x with target t on which the vote is wrong: select the
// minimum number of wrong-signed units that would correct the vote, nearest to zero first, and update each by
//
//	w += α(t − net)x    b += α(t − net)
//
// Under or, that is the one unit nearest to zero for t = +1, and every positive unit for t = −1.
func (c *committee) applyRuleI(x []float64, t, alpha float64) {
	wrong := c.findWrongUnits(t, c.vote.Margin)
	for range len(wrong) - c.computeMaxWrongUnits(t) {
		nearest := findNearestToZero(wrong, c.nets, t)
		j := wrong[nearest]
		c.units.Update(j, alpha*(t-c.nets[j]), x)
		wrong = slices.Delete(wrong, nearest, nearest+1)
	}
}

// findWrongUnits lists the units whose net does not have the sign of t by at least margin.
func (c *committee) findWrongUnits(t, margin float64) []int {
	wrong, n := c.indexBuffer[:len(c.nets)], 0
	for j, net := range c.nets {
		wrong[n] = j
		if isWrong(net, t, margin) {
			n++
		}
	}
	return wrong[:n]
}

// computeMaxWrongUnits returns the number of wrong-signed units with which the vote still equals t.
func (c *committee) computeMaxWrongUnits(t float64) int {
	if t > 0 {
		return len(c.nets) - c.vote.Quorum
	}
	return c.vote.Quorum - 1
}

// findNearestToZero returns the index in wrong of the first unit with the largest t·net.
func findNearestToZero(wrong []int, nets []float64, t float64) (index int) {
	maxSignedNet := math.Inf(-1)
	for i, j := range wrong {
		if t*nets[j] > maxSignedNet {
			index, maxSignedNet = i, t*nets[j]
		}
	}
	return index
}

// trainPatterns applies Rule I to each pattern on which the vote is wrong. The kernel skips the others.
func (c *committee) trainPatterns(p *kernel.Patterns, step stepSize) (count epochCounts) {
	inputs := c.units.Inputs()
	for i := c.units.FindFirstError(c.nets, p, 0, c.vote); i < len(p.Rows); i = c.units.FindFirstError(c.nets, p, i+1, c.vote) {
		x, t := p.X[p.Rows[i]*inputs:][:inputs], p.T[p.Rows[i]*p.TargetCount+c.vote.TargetIndex]
		count.updates++
		if c.vote.Margin == 0 || len(c.findWrongUnits(t, 0)) > c.computeMaxWrongUnits(t) {
			count.signErrors++
		}
		c.applyRuleI(x, t, step.getRate(x))
	}
	return count
}

// ruleITrainer trains a committee for each output.
type ruleITrainer struct {
	net        *network
	committees []committee
	counts     []epochCounts
	cost       int
}

func newRuleITrainer(net *network, margin float64, cost int) *ruleITrainer {
	const cacheLine = 8 // padding against false sharing between committees
	r := &ruleITrainer{net: net, counts: make([]epochCounts, len(net.layers)), cost: cost}
	for output, units := range net.layers {
		vote, m := kernel.Vote{Quorum: net.quorum(), Margin: margin, TargetIndex: output}, units.Count()
		r.committees = append(r.committees, committee{units, vote, make([]float64, m, m+cacheLine), make([]int, m, m+cacheLine)})
	}
	return r
}

func (r *ruleITrainer) trainPatterns(ctx context.Context, patterns kernel.Patterns, step stepSize) (total epochCounts, err error) {
	const minParallelWork = 1 << 19
	committeesPerTask := 1 + minParallelWork*len(r.committees)/max(1, r.cost*len(patterns.Rows))
	err = parallel.ForBlocks(ctx, len(r.committees), committeesPerTask, func(from, to int) {
		for c := from; c < to; c++ {
			r.counts[c] = r.committees[c].trainPatterns(&patterns, step)
		}
	})
	for _, count := range r.counts {
		total.add(count)
	}
	return total, err
}

func (r *ruleITrainer) forward(x []float64) (hidden [][]float64, outputs []float64) {
	var first []float64
	for _, c := range r.committees {
		c.units.ComputeNets(c.nets, x)
		first = append(first, c.nets...)
		sum := r.net.computeVoteBias()
		for _, net := range c.nets {
			sum += learn.Sign(net) / 2
		}
		outputs = append(outputs, sum)
	}
	return [][]float64{first}, outputs
}
