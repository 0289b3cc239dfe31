package kernel

import "math"

// DeltaRule holds the parameters of the delta (least-mean-squares) rule. For each pattern and unit:
//
//	e = t − (w·x + b)
//	α = min(Rate, Limit / (1 + |x|²))
//	w = Decay∘w + α·e·x
//	b = b + α·e
//
// An infinite Limit gives the plain rule, and an infinite Rate the normalized one.
type DeltaRule struct {
	Rate, Limit float64
	// Decay is nil, or a single unit whose weights are the per-weight decay factors.
	Decay *Units
	// Destination receives the updates: the units being trained, or an accumulator for a mini-batch.
	Destination *Units
	// SquaredErrors accumulates e² for each unit.
	SquaredErrors []float64
}

// ApplyDeltaRule updates the units in [from, to) with each pattern, in order. Unit j learns target j. Units
// are independent, so calls on disjoint ranges may run concurrently.
func (u *Units) ApplyDeltaRule(from, to int, p *Patterns, rule *DeltaRule) {
	if rule.Destination.count != u.count || rule.Destination.inputs != u.inputs || rule.Decay != nil && rule.Decay.inputs != u.inputs {
		panic("kernel: rule.Destination or rule.Decay does not match the shape of the units")
	}
	if len(rule.SquaredErrors[from:to:u.count]) > 0 && len(p.Rows) > 0 {
		kernels.applyDeltaRule(u, from, to, p, rule)
	}
}

func applyDeltaRuleGo(u *Units, from, to int, p *Patterns, rule *DeltaRule) {
	applyDeltaRuleWith(dotGo, axpyGo, u, from, to, p, rule)
}

// applyDeltaRuleWith is the delta rule, w += α(t − net)x and b += α(t − net), as DeltaRule specifies it.
func applyDeltaRuleWith(dot func(x, y []float64) float64, axpy func(alpha float64, x, y []float64),
	u *Units, from, to int, p *Patterns, rule *DeltaRule) {
	for _, row := range p.Rows {
		x, rate := p.X[row*u.inputs:][:u.inputs], rule.Rate
		if !math.IsInf(rule.Limit, 1) {
			rate = min(rate, rule.Limit/(1+dot(x, x)))
		}
		for j := from; j < to; j++ {
			e := p.T[row*p.TargetCount+j] - u.bias[j] - dot(x, u.Weights(j))
			rule.SquaredErrors[j] += e * e
			w := rule.Destination.Weights(j)
			if rule.Decay != nil {
				for k, factor := range rule.Decay.Weights(0) {
					w[k] *= factor
				}
			}
			axpy(rate*e, x, w)
			rule.Destination.bias[j] += rate * e
		}
	}
}

// ColumnSums holds the sufficient statistics from which a learning rate is derived.
type ColumnSums struct {
	// Sums and Squares hold Σ d and Σ d² for each column, where d = x − origin.
	Sums, Squares []float64
	// MaxSquaredNorm is the largest |x|².
	MaxSquaredNorm float64
}

// SumColumns sums the listed rows of x, which is dense with len(origin) columns. rows must not be empty.
func SumColumns(x []float64, rows []int, origin []float64) ColumnSums {
	const originRow, sumsRow, squaresRow = 0, 1, 2
	work := NewUnits(3, len(origin))
	copy(work.Weights(originRow), origin)
	maxSquaredNorm := kernels.sumColumns(work, x, rows)
	return ColumnSums{work.Weights(sumsRow), work.Weights(squaresRow), maxSquaredNorm}
}

func sumColumnsGo(work *Units, x []float64, rows []int) (maxSquaredNorm float64) {
	origin, sums, squares := work.Weights(0), work.Weights(1), work.Weights(2)
	for _, row := range rows {
		in := x[row*work.inputs:][:work.inputs]
		maxSquaredNorm = max(maxSquaredNorm, dotGo(in, in))
		for i, v := range in {
			d := v - origin[i]
			sums[i] += d
			squares[i] += d * d
		}
	}
	return maxSquaredNorm
}
