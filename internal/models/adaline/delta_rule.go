package adaline

import (
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// deltaRule applies the delta rule to units in the preconditioned space.
type deltaRule struct {
	units        *kernel.Units
	isNormalized bool
	// At rates above clipAbove, α is capped at 1/(1 + |x|²), so that an outlier cannot overshoot its target.
	clipAbove float64
	// meanSquaredNorm is the mean of 1 + |x|², which relates the normalized rule's rate to that of lms.
	meanSquaredNorm float64
	// penalty is the L2 coefficient of each weight, or nil, and decay the resulting factors 1 − α·penalty.
	penalty []float64
	decay   *kernel.Units

	batchSize, batchCount int
	// accumulator sums the updates of a mini-batch.
	accumulator   *kernel.Units
	squaredErrors []float64
}

func newDeltaRule(units *kernel.Units, cfg config, precond preconditioner, inputs learn.Moments) *deltaRule {
	d := &deltaRule{
		units: units, isNormalized: cfg.Rule == ruleNLMS, meanSquaredNorm: precond.meanSquaredNorm, penalty: precond.penalty,
		decay: kernel.NewUnits(1, units.Inputs()), batchSize: cfg.BatchSize,
		accumulator: kernel.NewUnits(units.Count(), units.Inputs()), squaredErrors: kernel.NewAligned(units.Count()),
	}
	switch {
	case !precond.isAutomatic:
		d.clipAbove = math.Inf(1)
	case precond.transform == nil:
		d.clipAbove = 1 / (1 + inputs.MaxSquaredNorm)
	}
	return d
}

// newKernelRule returns the delta rule at the learning rate α. For each pattern:
//
//	lms:   w += α(t − net)x               b += α(t − net)
//	nlms:  w += α(t − net)x / (1 + |x|²)  b += α(t − net) / (1 + |x|²)
//
// kernel.Units.ApplyDeltaRule is the inner loop.
func (d *deltaRule) newKernelRule(alpha float64, destination *kernel.Units) *kernel.DeltaRule {
	rule := &kernel.DeltaRule{Rate: alpha, Limit: math.Inf(1), Destination: destination, SquaredErrors: d.squaredErrors}
	switch {
	case d.isNormalized:
		rule.Rate, rule.Limit = math.Inf(1), alpha
	case alpha > d.clipAbove:
		rule.Limit = float64(d.batchSize)
	}
	return rule
}

// applyDeltaRule updates the units by w += α(t − net)x after each pattern, or by the mean of those updates
// after each mini-batch. If isLast is set, it also applies a partial mini-batch at the end.
func (d *deltaRule) applyDeltaRule(ctx context.Context, patterns kernel.Patterns, alpha float64, isLast bool) error {
	if d.batchSize == 1 {
		rule := d.newKernelRule(alpha, d.units)
		rule.Decay = d.computeDecay(alpha)
		return d.runKernel(ctx, &patterns, rule)
	}
	rule, decay := d.newKernelRule(alpha, d.accumulator), d.computeDecay(alpha)
	for rows := patterns.Rows; len(rows) > 0; {
		n := min(len(rows), d.batchSize-d.batchCount)
		patterns.Rows, rows = rows[:n], rows[n:]
		if err := d.runKernel(ctx, &patterns, rule); err != nil {
			return err
		}
		d.batchCount += n
		if d.batchCount == d.batchSize || isLast && len(rows) == 0 {
			d.applyBatch(decay)
		}
	}
	return nil
}

// runKernel runs rule on patterns, in parallel over the outputs if there is enough work.
func (d *deltaRule) runKernel(ctx context.Context, patterns *kernel.Patterns, rule *kernel.DeltaRule) error {
	const groupSize, minParallelWork = 8, 1 << 19 // a group's biases fill a cache line
	outputs := d.units.Count()
	if outputs < 2*groupSize || len(patterns.Rows)*outputs*estimatePatternCost(1, d.units.Inputs()) < minParallelWork {
		d.units.ApplyDeltaRule(0, outputs, patterns, rule)
		return nil
	}
	size := (outputs/parallel.PoolSize() + groupSize - 1) / groupSize * groupSize
	return parallel.ForBlocks(ctx, outputs, min(max(size, groupSize), 8*groupSize), func(from, to int) {
		d.units.ApplyDeltaRule(from, to, patterns, rule)
	})
}

// estimatePatternCost estimates the work on one pattern, in multiplications.
func estimatePatternCost(outputs, inputs int) int { return outputs * (2*inputs + 48) }

// computeDecay returns the weight decay factors 1 − α·penalty, or nil if l2 is 0.
func (d *deltaRule) computeDecay(alpha float64) *kernel.Units {
	if d.penalty == nil {
		return nil
	}
	if d.isNormalized {
		alpha /= d.meanSquaredNorm
	}
	for i, penalty := range d.penalty {
		d.decay.Weights(0)[i] = 1 - alpha*penalty
	}
	return d.decay
}

// applyBatch moves the units by the mean of the accumulated updates.
func (d *deltaRule) applyBatch(decay *kernel.Units) {
	inverseCount := 1 / float64(d.batchCount)
	for j := range d.units.Count() {
		w := d.units.Weights(j)
		if decay != nil {
			for i, factor := range decay.Weights(0) {
				w[i] *= factor
			}
		}
		kernel.Axpy(inverseCount, d.accumulator.Weights(j), w)
	}
	kernel.Axpy(inverseCount, d.accumulator.Bias(), d.units.Bias())
	d.accumulator.Clear()
	d.batchCount = 0
}

// drainErrors returns each output's mean squared error over the n patterns since the last call.
func (d *deltaRule) drainErrors(n int) []float64 {
	errors := slices.Clone(d.squaredErrors)
	for j := range errors {
		errors[j] /= float64(n)
	}
	clear(d.squaredErrors)
	return errors
}

// computeGradientNorms returns, for each output, the mean squared error on rows and the squared norm of the
// mean update at rate 1, which is zero at the optimum. It does not change the units.
func (d *deltaRule) computeGradientNorms(ctx context.Context, reader *learn.Reader, rows []int) (errors, gradientNorms []float64, err error) {
	rule := d.newKernelRule(d.meanSquaredNorm, d.accumulator)
	if !d.isNormalized {
		rule.Rate, rule.Limit = 1, math.Inf(1)
	}
	err = reader.ForEachBlock(ctx, rows, func(patterns kernel.Patterns, _, _ int) error { return d.runKernel(ctx, &patterns, rule) })
	n := float64(len(rows))
	for j, bias := range d.accumulator.Bias() {
		step := d.accumulator.Weights(j)
		for i, penalty := range d.penalty {
			step[i] -= n * penalty * d.units.Weights(j)[i]
		}
		gradientNorms = append(gradientNorms, (kernel.Dot(step, step)+bias*bias)/(n*n))
	}
	d.accumulator.Clear()
	return d.drainErrors(len(rows)), gradientNorms, err
}

func listTraceColumns(outputs int) []string {
	var columns []string
	for _, name := range []string{"target", "net", "y", "error", "squared_error"} {
		columns = append(columns, learn.MakeNames(name, outputs)...)
	}
	return columns
}

// computeTraceValues returns the trace values of the block's i-th pattern, before the update.
func (d *deltaRule) computeTraceValues(block learn.Block, i int, task learn.Task) []float64 {
	outputs, inputs, row := d.units.Count(), d.units.Inputs(), block.Rows[i]
	targets, nets := block.T[row*block.TargetCount:][:outputs], make([]float64, outputs)
	d.units.ComputeNets(nets, block.X[row*inputs:][:inputs])
	predictions, errors, squares := slices.Clone(nets), make([]float64, outputs), make([]float64, outputs)
	for j, net := range nets {
		if task == learn.Classification {
			predictions[j] = learn.Sign(net)
		}
		errors[j] = targets[j] - net
		squares[j] = errors[j] * errors[j]
	}
	return slices.Concat(targets, nets, predictions, errors, squares)
}
