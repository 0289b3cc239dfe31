package adaptive

import (
	"slices"

	"github.com/radialine/radialine/internal/kernel/f32"
)

// computeGradient returns the weighted mean loss of t.batch, and sets every optimizer's Gradients.
// Each is the gradient up to a positive factor per parameter, to which Adam is invariant.
func (t *layerTrainer) computeGradient() (loss float64) {
	t.buildMaps(t.current, t.mapOffsets.Values)
	t.gatherPositions(t.batch)
	t.current.computeOutputs(t.outputs, t.activations, t.positions)
	loss = t.differentiateLoss()
	f32.MultiplyTransposed(t.gradient.weights, t.scoreGradients, t.activations)
	f32.Multiply(t.activationGradients, t.scoreGradients, t.current.weights)
	t.backpropagateUnits()
	t.backpropagateMixing()
	t.backpropagateMaps()
	return loss
}

// differentiateLoss sets scoreGradients and the gradient of additiveWeight.
func (t *layerTrainer) differentiateLoss() (loss float64) {
	var additiveGradient float32
	additiveWeight, batchWeight := t.additiveWeight.Values[0], 1/float32(len(t.batch))
	for i, row := range t.batch {
		additiveScores, gradient := t.additive.scores.Row(int(row)), t.scoreGradients.Row(i)
		for k, additiveScore := range additiveScores {
			t.scores[k] = t.outputs.Data[k*t.batchSize+i] + additiveWeight*additiveScore
		}
		weight := t.data.weights[row] * batchWeight
		loss += float64(weight) * t.objective.differentiate(gradient, t.scores, t.objective.targets.Row(int(row)))
		for k, additiveScore := range additiveScores {
			gradient[k] *= weight
			additiveGradient += gradient[k] * additiveScore
		}
	}
	t.additiveWeight.Gradients[0] = additiveGradient
	return loss
}

// backpropagateUnits sets the gradients of the scales s and shifts h, and adds the units' part to
// those of the coordinates z. With e the derivative by log g = −Σ(s·z − h)², and M_p = Σ_rows e·zᵖ,
//
//	∂s = 2(h·M₁ − s·M₂),  ∂h = 2(s·M₁ − h·M₀),  ∂z = 2(Σ_units e·s·h − z·Σ_units e·s²),
//
// so both sums are matrix products.
func (t *layerTrainer) backpropagateUnits() {
	unitCount, dimension := t.unitCount, t.current.scales.Rows
	logGradients := t.activationGradients.SliceColumns(0, unitCount)
	f32.BackpropagateGroups(logGradients, t.activations.SliceColumns(0, unitCount))
	for i := range t.batchSize {
		coordinates, powers := t.activations.Row(i)[unitCount:][:dimension], t.powers.Row(i)
		squares := powers[copy(powers, coordinates):][:len(coordinates)]
		for d, z := range coordinates {
			squares[d] = z * z
		}
		powers[2*dimension] = 1
	}
	f32.MultiplyTransposed(t.moments, t.powers, logGradients)
	for d := range dimension {
		scales := t.current.scales.Row(d)
		n := len(scales)
		shifts, scaleGradients, shiftGradients := t.current.shifts.Row(d)[:n], t.gradient.scales.Row(d)[:n], t.gradient.shifts.Row(d)[:n]
		moment0, moment1, moment2 := t.moments.Row(2 * dimension)[:n], t.moments.Row(d)[:n], t.moments.Row(dimension + d)[:n]
		for j, scale := range scales {
			scaleGradients[j] = shifts[j]*moment1[j] - scale*moment2[j]
			shiftGradients[j] = scale*moment1[j] - shifts[j]*moment0[j]
		}
		column, stride := t.coefficients.Data[d:], t.coefficients.Stride
		for j, scale := range scales {
			column[j*stride] = 2 * scale * shifts[j]
			column[j*stride+dimension] = 2 * scale * scale
		}
	}
	f32.Multiply(t.powerGradients, logGradients, t.coefficients)
	for i := range t.batchSize {
		gradients := t.activationGradients.Row(i)[unitCount:][:dimension]
		n := len(gradients)
		coordinates, linear, quadratic := t.powers.Row(i)[:n], t.powerGradients.Row(i)[:n], t.powerGradients.Row(i)[n:][:n]
		for d := range gradients {
			gradients[d] += linear[d] - coordinates[d]*quadratic[d]
		}
	}
}

// backpropagateMixing sets the gradient of the mixing matrix, and leaves in powerGradients the part
// that the mixed coordinates add to the gradients of the mapped ones.
func (t *layerTrainer) backpropagateMixing() {
	mapCount := len(t.initialMaps)
	mixedGradients := t.activationGradients.SliceColumns(t.unitCount+mapCount, f32.Alignment)
	f32.MultiplyTransposed(t.gradient.mixing, t.activations.SliceColumns(t.unitCount, mapCount), mixedGradients)
	for m := range mapCount {
		clear(t.gradient.mixing.Row(m)[mixedCount:])
		for j, value := range t.current.mixing.Row(m)[:mixedCount] {
			t.transposedMixing.Row(j)[m] = value
		}
	}
	f32.Multiply(t.powerGradients.SliceColumns(0, t.transposedMixing.Cols), mixedGradients.SliceColumns(0, mixedCount), t.transposedMixing)
}

// backpropagateMaps sets the gradients of the map offsets, by the transpose of buildMaps.
func (t *layerTrainer) backpropagateMaps() {
	for m, gradient := range t.gradient.maps {
		table := gradient.Values
		clear(table)
		direct, mixed := t.activationGradients.Data[t.unitCount+m:], t.powerGradients.Data[m:]
		directStride, mixedStride := t.activationGradients.Stride, t.powerGradients.Stride
		var total float32
		for i, position := range t.positions.Row(gradient.Feature) {
			j, value := int(position), direct[i*directStride]+mixed[i*mixedStride]
			upper := (position - float32(j)) * value
			table[j] += value - upper
			table[j+1] += upper
			total += value
		}
		if t.data.features[gradient.Feature].Levels > 0 {
			continue
		}
		mean, sum := total/float32(len(table)), float32(0)
		for j, value := range slices.Backward(table) {
			sum += value - mean
			table[j] = sum
		}
		table[0] = 0 // exactly 0 but for rounding, which Adam would amplify
	}
}
