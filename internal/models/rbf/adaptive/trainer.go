package adaptive

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/radialine/radialine/internal/kernel/f32"
	"github.com/radialine/radialine/internal/parallel"
)

// schedule sizes the layers and their training.
type schedule struct {
	// layerCount is the number of layers of a final network without an external model. Accuracy improves
	// slowly with it, while the cost of training and of a prediction is proportional.
	layerCount           int
	unitCount, batchSize int
	// stepCount is the length of the cosine decay of the learning rate. Training may stop earlier.
	stepCount int
}

// newSchedule returns the full schedule for a number of rows. The rows presented grow as the square
// root of that number, and linearly from 4 epochs on.
func newSchedule(rowCount int) schedule {
	const presentationsPerRootRow, minEpochs = 8000, 4
	s := schedule{layerCount: 6, unitCount: f32.BlockSize, batchSize: 128}
	switch {
	case rowCount < 2500:
		s.batchSize = 64
	case rowCount >= 250_000:
		s.layerCount, s.unitCount, s.batchSize = 4, 3*f32.BlockSize, 256
	case rowCount >= 40_000:
		s.layerCount, s.unitCount = 4, 2*f32.BlockSize
	}
	presentations := max(presentationsPerRootRow*math.Sqrt(float64(rowCount)), minEpochs*float64(rowCount))
	s.stepCount = int(presentations) / s.batchSize
	return s
}

// layerTrainer trains one layer by mini-batch AdamW. The score that it fits is the layer's output
// plus additiveWeight times the score of a fixed additive model.
type layerTrainer struct {
	schedule
	data      *dataset
	objective *objective
	additive  *additiveModel
	random    *rand.Rand
	sharpness float64
	// rows is the current epoch's order, of which cursor have been presented.
	rows   []int32
	cursor int
	step   int

	// A map is its initial table plus a learned offset; buildMaps gives the parametrization.
	initialMaps                                        []coordinateMap
	mapOffsets, mixing, units, weights, additiveWeight *f32.Adam
	// current, averaged and gradient are views of the optimizers' Values, Averages and Gradients.
	current, averaged, gradient *layer

	batch []int32
	// positions and outputs have a column for each row of a batch; the others have a row.
	positions, outputs                     f32.Matrix
	activations, activationGradients       f32.Matrix
	scoreGradients, powers, powerGradients f32.Matrix
	// These are the workspace of backpropagateUnits and backpropagateMixing.
	moments, coefficients, transposedMixing f32.Matrix
	scores                                  []float32
}

func newLayerTrainer(data *dataset, o *objective, additive *additiveModel, rows []int32, s schedule, v variant, random *rand.Rand) *layerTrainer {
	t := &layerTrainer{schedule: s, data: data, objective: o, additive: additive, random: random, sharpness: v.sharpness, rows: slices.Clone(rows)}
	t.shuffleRows()
	importances := t.initializeMaps()
	t.allocate()
	t.initializeUnits(importances)
	t.initializeOutputs(v.additiveWeight)
	return t
}

func (t *layerTrainer) allocate() {
	mapCount, outputCount, entryCount := len(t.initialMaps), t.objective.targets.Cols, 0
	for _, m := range t.initialMaps {
		entryCount += len(m.Values)
	}
	dimension, width := mapCount+mixedCount, getActivationWidth(t.unitCount, mapCount)
	t.mapOffsets, t.mixing = f32.NewAdam(entryCount), f32.NewAdam(mapCount*f32.Alignment)
	t.units, t.weights, t.additiveWeight = f32.NewAdam(2*dimension*t.unitCount), f32.NewAdam(outputCount*width), f32.NewAdam(1)
	newView := func(tables []float32, getVector func(*f32.Adam) []float32) *layer {
		l := &layer{
			mixing:  f32.ViewMatrix(getVector(t.mixing), mapCount, f32.Alignment),
			scales:  f32.ViewMatrix(getVector(t.units), dimension, t.unitCount),
			shifts:  f32.ViewMatrix(getVector(t.units)[dimension*t.unitCount:], dimension, t.unitCount),
			weights: f32.ViewMatrix(getVector(t.weights), outputCount, width),
		}
		for _, m := range t.initialMaps {
			l.maps = append(l.maps, coordinateMap{m.Feature, tables[:len(m.Values)]})
			tables = tables[len(m.Values):]
		}
		return l
	}
	t.current = newView(make([]float32, entryCount), func(a *f32.Adam) []float32 { return a.Values })
	t.averaged = newView(make([]float32, entryCount), func(a *f32.Adam) []float32 { return a.Averages })
	t.gradient = newView(t.mapOffsets.Gradients, func(a *f32.Adam) []float32 { return a.Gradients })

	t.positions, t.outputs = f32.NewMatrix(len(t.data.features), t.batchSize), f32.NewMatrix(outputCount, t.batchSize)
	t.activations, t.activationGradients = f32.NewMatrix(t.batchSize, width), f32.NewMatrix(t.batchSize, width)
	t.scoreGradients, t.scores = f32.NewMatrix(t.batchSize, outputCount), make([]float32, outputCount)
	t.powers, t.powerGradients = f32.NewMatrix(t.batchSize, 2*dimension+1), f32.NewMatrix(t.batchSize, f32.Align(2*dimension))
	t.moments, t.coefficients = f32.NewMatrix(2*dimension+1, t.unitCount), f32.NewMatrix(t.unitCount, f32.Align(2*dimension))
	t.transposedMixing = f32.NewMatrix(mixedCount, f32.Align(mapCount))
}

func (t *layerTrainer) shuffleRows() {
	t.random.Shuffle(len(t.rows), func(i, j int) { t.rows[i], t.rows[j] = t.rows[j], t.rows[i] })
	t.cursor = 0
}

func (t *layerTrainer) gatherPositions(rows []int32) {
	for i, row := range rows {
		column := t.positions.Data[i:]
		for f, position := range t.data.positions.Row(int(row)) {
			column[f*t.batchSize] = position
		}
	}
}

// buildMaps sets the maps of l from the optimizer's offsets. Those of a numeric feature are the
// increments of a centered cumulative sum, so that a step changes a map smoothly.
func (t *layerTrainer) buildMaps(l *layer, offsets []float32) {
	for m, initial := range t.initialMaps {
		table, mapOffsets := l.maps[m].Values, offsets[:len(initial.Values)]
		offsets = offsets[len(mapOffsets):]
		if t.data.features[initial.Feature].Levels > 0 {
			for j, offset := range mapOffsets {
				table[j] = initial.Values[j] + offset
			}
			continue
		}
		var sum, total float32
		for j, increment := range mapOffsets {
			sum += increment
			table[j] = sum
			total += sum
		}
		mean, scale := total/float32(len(mapOffsets)), 1/float32(math.Sqrt(float64(len(mapOffsets))))
		for j, value := range initial.Values {
			table[j] = value + scale*(table[j]-mean)
		}
	}
}

// train runs steps until t.step reaches lastStep, and returns the mean loss of their batches.
func (t *layerTrainer) train(ctx context.Context, lastStep int) (loss float64) {
	stepCount := lastStep - t.step
	for t.step < lastStep && parallel.YieldIfRequested(ctx) == nil {
		t.batch = t.batch[:0]
		for range t.batchSize {
			if t.cursor == len(t.rows) {
				t.shuffleRows()
			}
			t.batch = append(t.batch, t.rows[t.cursor])
			t.cursor++
		}
		loss += t.computeGradient() / float64(stepCount)
		t.updateParameters()
	}
	return loss
}

// updateParameters takes one AdamW step, with a linear warm-up and a cosine decay of the rate.
func (t *layerTrainer) updateParameters() {
	const warmupSteps, finalRateFraction = 30, 0.05
	const meanRate, squareRate, epsilon = 0.1, 0.02, 1e-8
	// The average spans about the last seventh of the steps so far.
	const averageRateNumerator = 7
	t.step++
	step := float64(t.step)
	decay := (1 + math.Cos(math.Pi*step/float64(t.stepCount))) / 2
	rateFactor := min(1, step/warmupSteps) * (finalRateFraction + (1-finalRateFraction)*decay)
	coefficients := f32.AdamStep{
		Epsilon: epsilon, AverageRate: float32(min(1, averageRateNumerator/step)),
		MeanRate: float32(meanRate / (1 - math.Pow(1-meanRate, step))), SquareRate: float32(squareRate / (1 - math.Pow(1-squareRate, step))),
	}
	update := func(parameters *f32.Adam, rate, weightDecay float64) {
		coefficients.Rate, coefficients.Retention = float32(rateFactor*rate), float32(1-rateFactor*rate*weightDecay)
		parameters.Update(coefficients)
	}
	// Higher rates and less decay reach a lower error on large tables, and overfit small ones.
	const referenceRows, maxSizeFactor = 2500, 2.4
	sizeFactor := max(1, min(math.Sqrt(float64(len(t.rows))/referenceRows), maxSizeFactor))
	update(t.units, 0.02, 0.12/(sizeFactor*sizeFactor))
	// Wide units vary little, so they need larger output weights.
	update(t.weights, 0.006/math.Sqrt(min(t.sharpness, 1)), 0.01)
	update(t.mapOffsets, 0.006*sizeFactor, 0.01)
	update(t.mixing, 0.003*sizeFactor, 0.01)
	update(t.additiveWeight, 0.004, 0)
}

// trainedLayer is a snapshot of a layerTrainer's averaged parameters.
type trainedLayer struct {
	layer          *layer
	additiveWeight float32
}

func (t *layerTrainer) takeSnapshot() trainedLayer {
	t.buildMaps(t.averaged, t.mapOffsets.Averages)
	return trainedLayer{newLayer(t.averaged.exportParameters(1)), t.additiveWeight.Averages[0]}
}

// computeScores returns the scores of the averaged parameters for rows, row-major.
func (t *layerTrainer) computeScores(rows []int32) []float32 {
	t.buildMaps(t.averaged, t.mapOffsets.Averages)
	scores := make([]float32, 0, len(rows)*t.outputs.Rows)
	for batch := range slices.Chunk(rows, t.batchSize) {
		t.gatherPositions(batch)
		t.averaged.computeOutputs(t.outputs, t.activations.SliceRows(len(batch)), t.positions)
		for i, row := range batch {
			for k, additiveScore := range t.additive.scores.Row(int(row)) {
				scores = append(scores, t.outputs.Row(k)[i]+t.additiveWeight.Averages[0]*additiveScore)
			}
		}
	}
	return scores
}
