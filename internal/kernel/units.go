package kernel

// unitLanes is the multiple to which Units zero-pads its row length and row count, so that the vector
// kernels need no tail handling for weights.
const unitLanes = 4

// Units is a layer of linear units on the same inputs: net[j] = Weights(j)·x + Bias()[j].
type Units struct {
	count, inputs int
	stride        int // offset between the weights of consecutive units
	weights, bias []float64
}

// NewUnits returns count units with zero weights and biases.
func NewUnits(count, inputs int) *Units {
	rows, stride := padToLanes(count), padToLanes(inputs)
	return &Units{count, inputs, stride, NewAligned(rows * stride), NewAligned(rows)}
}

// NewAligned returns n zeros in an allocation of whole cache lines, so that goroutines that write to
// different groups of 8 values cause no false sharing.
func NewAligned(n int) []float64 { return make([]float64, n, (n+7)&^7) }

// UnitsBytes returns the bytes allocated by NewUnits(count, inputs).
func UnitsBytes(count, inputs int) int64 {
	return 8 * int64(padToLanes(count)) * int64(padToLanes(inputs)+1)
}

func padToLanes(n int) int { return (n + unitLanes - 1) / unitLanes * unitLanes }

// Count returns the number of units.
func (u *Units) Count() int { return u.count }

// Inputs returns the number of weights of each unit.
func (u *Units) Inputs() int { return u.inputs }

// Weights returns unit j's weights, sharing their memory.
func (u *Units) Weights(j int) []float64 { return u.weights[j*u.stride:][:u.inputs:u.inputs] }

// Bias returns a bias for each unit, sharing their memory.
func (u *Units) Bias() []float64 { return u.bias[:u.count:u.count] }

// Clone returns a copy that shares no memory with u.
func (u *Units) Clone() *Units {
	clone := NewUnits(u.count, u.inputs)
	clone.Set(u)
	return clone
}

// Set copies other, which has the same shape, into u.
func (u *Units) Set(other *Units) {
	copy(u.weights, other.weights)
	copy(u.bias, other.bias)
}

// Clear sets all weights and biases to zero.
func (u *Units) Clear() {
	clear(u.weights)
	clear(u.bias)
}

// Update adds step·x to unit j's weights and step to its bias.
func (u *Units) Update(j int, step float64, x []float64) {
	Axpy(step, x[:u.inputs], u.Weights(j))
	u.bias[j] += step
}

// ComputeNets writes every unit's net for each row of x into dst. Both are row-major and dense.
// A row's nets do not depend on the other rows.
func (u *Units) ComputeNets(dst, x []float64) {
	rowCount := len(x) / u.inputs
	// computeNets reads the weights of four units at a time, which costs a single wide unit more than a call per row.
	const minDotInputs = 64
	if u.count == 1 && u.inputs >= minDotInputs {
		for i := range rowCount {
			dst[i] = Dot(u.Weights(0), x[i*u.inputs:]) + u.bias[0]
		}
	} else if rowCount > 0 {
		kernels.computeNets(u, dst[:rowCount*u.count], x, rowCount)
	}
}

// Patterns selects Rows, in presentation order, from a table of TableRows rows. Row i's inputs are the i-th
// dense row of X, and its targets start at T[i·TargetCount].
type Patterns struct {
	X, T                   []float64
	TargetCount, TableRows int
	Rows                   []int
}

// Slice returns the patterns with indices in [from, to).
func (p Patterns) Slice(from, to int) Patterns {
	p.Rows = p.Rows[from:to]
	return p
}

// Vote is a fixed threshold output unit: it fires when at least Quorum of its input units fire.
type Vote struct {
	Quorum int
	// Margin shifts the firing threshold: a unit fires if net ≥ target·Margin, with target = ±1.
	Margin float64
	// TargetIndex is the column of the patterns' targets that the vote must match.
	TargetIndex int
}

// FindFirstError returns the index of the first pattern at or after from whose vote differs from its target,
// and leaves that pattern's nets in dst. It returns len(p.Rows) if there is none.
func (u *Units) FindFirstError(dst []float64, p *Patterns, from int, vote Vote) int {
	if from == len(p.Rows) {
		return from
	}
	return from + kernels.findFirstError(u, dst[:u.count], p, p.Rows[from:], vote)
}

func findFirstErrorGo(u *Units, dst []float64, p *Patterns, rows []int, vote Vote) int {
	for i, row := range rows {
		computeNetsGo(u, dst, p.X[row*u.inputs:], 1)
		target := p.T[row*p.TargetCount+vote.TargetIndex]
		threshold, firing := target*vote.Margin, 0
		for _, net := range dst {
			if net >= threshold {
				firing++
			}
		}
		if (firing >= vote.Quorum) != (target > 0) {
			return i
		}
	}
	return len(rows)
}

// computeNetsGo processes four units at a time, for instruction-level parallelism.
func computeNetsGo(u *Units, dst, x []float64, rows int) {
	for i := range rows {
		in, out := x[i*u.inputs:][:u.inputs], dst[i*u.count:][:u.count]
		for j := 0; j < u.count; j += unitLanes {
			w0, w1, w2, w3 := u.Weights(j), u.Weights(j+1), u.Weights(j+2), u.Weights(j+3)
			s0, s1, s2, s3 := u.bias[j], u.bias[j+1], u.bias[j+2], u.bias[j+3]
			for k, v := range in {
				s0, s1, s2, s3 = s0+v*w0[k], s1+v*w1[k], s2+v*w2[k], s3+v*w3[k]
			}
			copy(out[j:], []float64{s0, s1, s2, s3})
		}
	}
}

// Signs computes dst[i] = +1 if x[i] ≥ 0, else −1. dst may be x.
func Signs(dst, x []float64) { kernels.signs(dst[:len(x)], x) }

func signsGo(dst, x []float64) {
	for i, v := range x {
		firing := 0
		if v >= 0 {
			firing = 1
		}
		dst[i] = float64(2*firing - 1)
	}
}
