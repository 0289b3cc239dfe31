package adaptive

import (
	"cmp"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/kernel/f32"
)

const (
	// MaxMappedFeatures bounds the features that a layer reads, and with them its cost. The others
	// act through the additive model only.
	MaxMappedFeatures = 64
	// maxTwiceMappedFeatures is the number of the most important features that get two coordinates.
	maxTwiceMappedFeatures = 12
)

// initializeMaps sets t.initialMaps from the additive model, and returns the relative importance of
// each map. A numeric feature starts with its rank and its additive function as coordinates; a
// one-hot code, with its additive function and small random values.
func (t *layerTrainer) initializeMaps() (importances []float64) {
	// A higher minImportance helps features that matter only in interactions, and admits more noise.
	const minImportance, randomScale = 0.1, 0.3
	shapes, effects := t.summarizeAdditiveModel()
	meanEffect := 1e-12
	for _, effect := range effects {
		meanEffect += effect / float64(len(effects))
	}
	order := t.random.Perm(len(effects))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(effects[b], effects[a]) })
	for rank, f := range order[:min(len(order), MaxMappedFeatures)] {
		other := make([]float32, len(shapes[f]))
		tables := [][]float32{other, shapes[f]}
		if t.data.features[f].Levels > 0 {
			for j := range other {
				other[j] = randomScale * float32(t.random.NormFloat64())
			}
			t.standardize(shapes[f], f)
			slices.Reverse(tables)
		} else {
			for j := range other {
				other[j] = float32(j)
			}
			t.standardize(other, f)
			t.standardize(shapes[f], f)
		}
		if rank >= maxTwiceMappedFeatures || t.data.features[f].countEntries() == 2 {
			tables = tables[:1]
		}
		for _, table := range tables {
			t.initialMaps = append(t.initialMaps, coordinateMap{f, table})
			importances = append(importances, math.Sqrt(effects[f]/meanEffect+minImportance))
		}
	}
	return importances
}

// summarizeAdditiveModel returns a padded table for each feature, which is its additive function or
// a random combination of those of several outputs, and the root of their summed variances.
func (t *layerTrainer) summarizeAdditiveModel() (shapes [][]float32, effects []float64) {
	for f := range t.data.features {
		shape := make([]float32, t.data.features[f].countEntries()+1)
		table, variance := make([]float32, len(shape)), 0.0
		for _, smoothers := range t.additive.smoothers {
			coefficient := float32(t.random.NormFloat64())
			for j, value := range smoothers[f].table {
				table[j] = float32(value)
				shape[j] += coefficient * table[j]
			}
			_, deviation := t.data.computeMoments(table, f, t.rows)
			variance += deviation * deviation
		}
		shapes = append(shapes, shape)
		effects = append(effects, math.Sqrt(variance))
	}
	return shapes, effects
}

// standardize gives a padded table a mean of 0 and a deviation of 1 over the rows, or less where that
// would make its range exceed maxRange.
func (t *layerTrainer) standardize(table []float32, featureIndex int) {
	const maxRange, minDeviation = 6, 1e-9
	mean, deviation := t.data.computeMoments(table, featureIndex, t.rows)
	values := table[:len(table)-1]
	deviation = max(deviation, float64(slices.Max(values)-slices.Min(values))/maxRange, minDeviation)
	for j, value := range values {
		values[j] = float32((float64(value) - mean) / deviation)
	}
}

// initializeUnits draws the mixing matrix and the scales, and centers each unit on a training row.
// Scales are squares of normal variates, so each unit starts out sensitive to a few coordinates.
func (t *layerTrainer) initializeUnits(importances []float64) {
	const mixingDeviation = 0.4
	l := t.current
	for m, importance := range importances {
		for j := range mixedCount {
			l.mixing.Row(m)[j] = float32(t.random.NormFloat64() * mixingDeviation * importance / math.Sqrt(float64(len(importances))))
		}
	}
	importances = append(importances, slices.Repeat([]float64{1}, mixedCount)...)
	scales, activations := make([]float64, len(importances)), t.activations.SliceRows(1)
	t.buildMaps(l, t.mapOffsets.Values)
	for unit := range l.scales.Cols {
		t.gatherPositions(t.rows[unit%len(t.rows):][:1])
		l.computeCoordinates(activations, t.positions)
		for d, importance := range importances {
			variate := t.random.NormFloat64()
			scales[d] = importance * variate * variate
		}
		factor := math.Sqrt(t.sharpness / dot(scales, scales))
		for d, scale := range scales {
			l.scales.Row(d)[unit] = float32(factor * scale)
			l.shifts.Row(d)[unit] = float32(factor*scale) * activations.Data[l.scales.Cols+d]
		}
	}
}

// initializeOutputs makes the layer's scores equal additiveWeight times the additive model's, around
// their mean.
func (t *layerTrainer) initializeOutputs(additiveWeight float32) {
	t.additiveWeight.Values[0] = additiveWeight
	biases := t.current.weights.SliceColumns(t.current.scales.Cols+t.current.scales.Rows, 1)
	sample := t.rows[:min(len(t.rows), 16*f32.BlockSize)]
	for _, row := range sample {
		for k, score := range t.additive.scores.Row(int(row)) {
			biases.Row(k)[0] += (1 - additiveWeight) * score / float32(len(sample))
		}
	}
}
