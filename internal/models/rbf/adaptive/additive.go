package adaptive

import (
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/kernel/f32"
	"github.com/radialine/radialine/internal/parallel"
)

// additiveModel is a generalized additive model: score k = bias[k] + Σ_f table_fk(position_f).
type additiveModel struct {
	bias []float64
	// smoothers is indexed by output, then by feature.
	smoothers [][]smoother
	// scores holds the scores of every row of the dataset.
	scores f32.Matrix
}

// backfitter fits an additiveModel by Newton steps, one feature at a time (local scoring; Hastie
// and Tibshirani, 1990).
type backfitter struct {
	bias      []float64
	smoothers [][]smoother
	data      *dataset
	objective *objective
	rows      []int32
	// These have a column for each of rows, and a row for each feature or output.
	positions, residuals, curvatures f32.Matrix
	// scores has a row for each of rows.
	scores f32.Matrix
}

// getMaxAdditiveRows bounds the time of fitAdditive, which is proportional to rows·features·outputs.
func getMaxAdditiveRows(featureCount, outputCount int) int {
	const maxCells, minRows = 1 << 23, 4000
	return max(maxCells/max(featureCount*outputCount, 1), minRows)
}

// fitAdditive fits an additive model on the given rows of data, or on the first of them if they are
// more than getMaxAdditiveRows.
func fitAdditive(ctx context.Context, data *dataset, o *objective, rows []int32) (*additiveModel, error) {
	outputs := o.targets.Cols
	rows = rows[:min(len(rows), getMaxAdditiveRows(len(data.features), outputs))]
	b := &backfitter{
		data: data, objective: o, rows: rows, positions: f32.NewMatrix(len(data.features), len(rows)),
		residuals: f32.NewMatrix(outputs, len(rows)), curvatures: f32.NewMatrix(outputs, len(rows)), scores: f32.NewMatrix(len(rows), outputs),
	}
	b.bias = make([]float64, outputs)
	maxEntries := 0
	for i, row := range rows {
		for f, position := range data.positions.Row(int(row)) {
			b.positions.Row(f)[i] = position
		}
	}
	for range outputs {
		smoothers := make([]smoother, len(data.features))
		for f := range smoothers {
			smoothers[f] = newSmoother(&data.features[f])
			maxEntries = max(maxEntries, data.features[f].countEntries())
		}
		b.smoothers = append(b.smoothers, smoothers)
	}
	equations := newNormalEquations(maxEntries)
	const biasSteps, sweepCount = 4, 16
	for sweep := -biasSteps; sweep < sweepCount; sweep++ {
		b.linearize()
		for k := range outputs {
			if err := parallel.YieldIfRequested(ctx); err != nil {
				return nil, err
			}
			b.updateBias(k)
			if sweep >= 0 {
				b.updateTables(k, equations, sweep)
			}
		}
	}
	model := &additiveModel{bias: b.bias, smoothers: b.smoothers, scores: f32.NewMatrix(data.positions.Rows, outputs)}
	return model, parallel.ForBlocks(ctx, data.positions.Rows, 1024, func(from, to int) { model.scoreRows(data, from, to) })
}

// linearize sets residuals and curvatures to the quadratic approximation of the loss at the scores.
func (b *backfitter) linearize() {
	gradient := make([]float32, b.scores.Cols)
	for i, row := range b.rows {
		scores, targets, weight := b.scores.Row(i), b.objective.targets.Row(int(row)), b.data.weights[row]
		b.objective.differentiate(gradient, scores, targets)
		for k, derivative := range gradient {
			b.residuals.Row(k)[i] = -weight * derivative
			b.curvatures.Row(k)[i] = weight * b.objective.computeCurvature(derivative, scores[k], targets[k])
		}
	}
}

// getStepSize damps the steps of softmax outputs, which are taken as if they were independent.
func (b *backfitter) getStepSize() float64 {
	if b.objective.kind == logisticLoss && b.scores.Cols > 1 {
		return 0.5
	}
	return 1
}

func (b *backfitter) updateBias(output int) {
	residuals, curvatures := b.residuals.Row(output), b.curvatures.Row(output)
	residualSum, curvatureSum := 0.0, 1e-30
	for i, residual := range residuals {
		residualSum += float64(residual)
		curvatureSum += float64(curvatures[i])
	}
	step := residualSum / curvatureSum
	if b.objective.kind != huberLoss {
		step = max(-1.5, min(step*b.getStepSize(), 1.5))
	}
	b.bias[output] += step
	for i := range residuals {
		residuals[i] -= curvatures[i] * float32(step)
		b.scores.Row(i)[output] += float32(step)
	}
}

// estimateDispersion returns the noise variance of a regression: Pearson's χ² over the residual
// degrees of freedom.
func (b *backfitter) estimateDispersion(output int) float64 {
	if b.objective.kind == logisticLoss {
		return 1
	}
	sum, degrees := 0.0, float64(len(b.rows))
	for i, residual := range b.residuals.Row(output) {
		sum += float64(residual*residual) / float64(b.curvatures.Row(output)[i]+1e-30)
	}
	for _, s := range b.smoothers[output] {
		degrees -= s.degreesOfFreedom
		if s.feature.Levels == 0 && s.slope == 0 {
			degrees++ // the free constant, which the bias already provides
		}
	}
	const minDispersion = 1e-10
	return max(sum/max(degrees, float64(len(b.rows))/4), minDispersion)
}

// updateTables refits each feature's table for one output.
func (b *backfitter) updateTables(output int, equations *normalEquations, sweep int) {
	residuals, curvatures := b.residuals.Row(output), b.curvatures.Row(output)
	dispersion, searchRadius := b.estimateDispersion(output), 1
	if sweep < 2 {
		searchRadius = 4
	}
	const dampedSweepCount = 3
	stepSize := b.getStepSize()
	if sweep < dampedSweepCount {
		// Partial first steps share a common effect among correlated features.
		stepSize *= 0.5
	}
	changes := make([]float32, len(residuals))
	var previous []float64
	var steps []float32
	for f := range b.smoothers[output] {
		s, positions := &b.smoothers[output][f], b.positions.Row(f)
		previous = append(previous[:0], s.table...)
		equations.accumulate(s.table, positions, curvatures, residuals, dispersion)
		s.fit(equations, searchRadius)
		steps = slices.Grow(steps[:0], len(previous))[:len(previous)]
		for j := range previous {
			step := stepSize * (s.table[j] - previous[j])
			if b.objective.kind != huberLoss {
				step = math.Max(-2, math.Min(step, 2))
			}
			s.table[j], steps[j] = previous[j]+step, float32(step)
		}
		for i, position := range positions {
			change := interpolate(steps, position)
			residuals[i] -= curvatures[i] * change
			changes[i] += change
		}
	}
	for i, change := range changes {
		b.scores.Row(i)[output] += change
	}
}

// scoreRows fills m.scores for the rows in [from, to).
func (m *additiveModel) scoreRows(data *dataset, from, to int) {
	for row := from; row < to; row++ {
		positions := data.positions.Row(row)
		for k, smoothers := range m.smoothers {
			sum := m.bias[k]
			for f, position := range positions {
				sum += interpolate(smoothers[f].table, position)
			}
			m.scores.Row(row)[k] = float32(sum)
		}
	}
}
