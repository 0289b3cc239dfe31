package adaptive

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/kernel/f32"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// The random streams of the training set's seed. Stream 1 belongs to the closed-form network.
const (
	shuffleStream = 2 + iota
	foldStream
	// firstLayerStream is followed by a stream for each further layer.
	firstLayerStream
)

// More knots resolve finer detail, and make every training step slower.
const minKnots, maxKnots, rowsPerKnot = 8, 96, 24

// dataset holds the rows of a training set as positions in the features' tables. Its rows are in
// random order, so any prefix is a sample.
type dataset struct {
	set *learn.TrainingSet
	// rows maps each row of the dataset to its row of set.X.
	rows     []int
	features []feature
	// positions has a column for each feature.
	positions f32.Matrix
	// weights has a mean of 1.
	weights []float32
}

// newDataset converts the rows of set, whose weights must be normalized.
func newDataset(ctx context.Context, set *learn.TrainingSet) (*dataset, error) {
	const maxKnotRows = 1 << 15
	d := &dataset{set: set, rows: slices.Clone(set.Rows)}
	set.Rand(shuffleStream).Shuffle(len(d.rows), func(i, j int) { d.rows[i], d.rows[j] = d.rows[j], d.rows[i] })
	for _, row := range d.rows {
		d.weights = append(d.weights, float32(set.GetWeight(row)))
	}
	knotCount := max(minKnots, min(len(d.rows)/rowsPerKnot, maxKnots))
	var err error
	d.features, err = findFeatures(ctx, set.X.RawMatrix(), d.rows, set.FeatureIndexes, knotCount, maxKnotRows)
	if err != nil {
		return nil, err
	}
	d.positions = f32.NewMatrix(len(d.rows), len(d.features))
	return d, parallel.ForBlocks(ctx, len(d.rows), 1024, func(from, to int) {
		for i := from; i < to; i++ {
			inputs, positions := set.X.RawRowView(d.rows[i]), d.positions.Row(i)
			for f := range positions {
				positions[f] = d.features[f].locate(inputs)
			}
		}
	})
}

func (d *dataset) listRows() []int32 {
	rows := make([]int32, len(d.rows))
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// fold is a split of a dataset's rows for tuning.
type fold struct{ training, holdout []int32 }

// CountHoldoutRows returns the size of one fold's holdout. A larger one measures more precisely, and leaves the search
// fewer rows than the final training has.
func CountHoldoutRows(rowCount int) int {
	const holdoutDivisor, maxHoldoutRows = 6, 8000
	return max(1, min(rowCount/holdoutDivisor, maxHoldoutRows))
}

// splitIntoFolds returns up to maxFolds folds with disjoint holdouts. It holds out the latest rows
// first if the rows have times, and otherwise preferredRows, which are rows of set.X.
func (d *dataset) splitIntoFolds(maxFolds int, preferredRows []int) []fold {
	// Folds are added until sufficientRows are held out.
	const sufficientRows = 4000
	size := CountHoldoutRows(len(d.rows))
	keys, order := d.computeSplitKeys(preferredRows), d.listRows()
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	var folds []fold
	for start := 0; start < min(sufficientRows, len(order)) && len(folds) < maxFolds; {
		// Rows with equal keys stay together, unless that would hold out too many.
		end := min(start+size, len(order))
		for end < min(start+2*size, len(order)) && keys[order[end]] == keys[order[end-1]] {
			end++
		}
		training := slices.Concat(order[:start], order[end:])
		if len(training) == 0 {
			training = slices.Clone(order)
		}
		slices.Sort(training)
		folds = append(folds, fold{training, order[start:end]})
		start = end
	}
	return folds
}

// computeSplitKeys returns a sort key for each row. It is equal within a group and, in a table that
// was oversampled or copied, among duplicates, which would otherwise reward memorization.
func (d *dataset) computeSplitKeys(preferredRows []int) []float64 {
	// Outside this range of rows per distinct input, duplicates are taken to recur in later data too:
	// below it they are occasional repeats, and above it the inputs have few possible values.
	const minRowsPerInput, maxRowsPerInput = 1.4, 4
	keys := make([]float64, len(d.rows))
	if d.set.Times != nil {
		for i, row := range d.rows {
			keys[i] = -d.set.Times[row]
		}
		return keys
	}
	getGroup := d.set.HashInputs
	if d.set.Groups != nil {
		getGroup = func(row int) uint64 { return uint64(d.set.Groups[row]) }
	}
	random, keyByGroup := d.set.Rand(foldStream), map[uint64]float64{}
	for _, row := range preferredRows {
		keyByGroup[getGroup(row)] = random.Float64() - 1
	}
	for i, row := range d.rows {
		group := getGroup(row)
		if _, ok := keyByGroup[group]; !ok {
			keyByGroup[group] = random.Float64()
		}
		keys[i] = keyByGroup[group]
	}
	rowsPerInput := float64(len(keys)) / float64(len(keyByGroup))
	if d.set.Groups == nil && (rowsPerInput < minRowsPerInput || rowsPerInput > maxRowsPerInput) {
		for i := range keys {
			keys[i] = math.Floor(keys[i]) + random.Float64() // preferred rows stay negative
		}
	}
	return keys
}

// hasNonNegativeTargets reports whether a log link can represent the targets.
func (d *dataset) hasNonNegativeTargets() bool {
	return !slices.ContainsFunc(d.rows, func(row int) bool { return slices.Min(d.set.T.RawRowView(row)) < 0 })
}

// computeMoments returns the mean and standard deviation of a table of a feature over a sample of rows.
func (d *dataset) computeMoments(table []float32, featureIndex int, rows []int32) (mean, deviation float64) {
	const maxRows = 1000
	rows = rows[:min(len(rows), maxRows)]
	var squareMean float64
	for _, row := range rows {
		value := float64(interpolate(table, d.positions.Row(int(row))[featureIndex]))
		mean += value
		squareMean += value * value
	}
	mean /= float64(len(rows))
	return mean, math.Sqrt(max(squareMean/float64(len(rows))-mean*mean, 0))
}

// EstimateBytes bounds the memory of a search and the final training, beyond the training set itself.
func EstimateBytes(shape learn.DatasetShape) int64 {
	// A row has a position for each feature, in the search and again in the final training. It also has
	// indices, split keys and a map entry, and a target and an additive score for each link and fold.
	const indexBytes, scoreCopies = 160, 10
	rows, inputs, outputs := int64(shape.Rows), int64(shape.Inputs), int64(shape.Outputs)
	rowBytes := rows * (2*4*inputs + indexBytes + 4*scoreCopies*outputs)
	// A table entry is stored per output in several additive models, and is copied into the network.
	entryBytes := inputs * min(rows/rowsPerKnot+minKnots, maxKnots) * outputs * 16 * (1 + min(6, 12_000/(rows+1)))
	backfitRows := min(rows, int64(getMaxAdditiveRows(shape.Inputs, shape.Outputs)))
	backfitBytes := int64(min(parallel.PoolSize(), maxSearchLayers)) * backfitRows * 4 * (inputs + 3*outputs)
	const layerBytes = 1 << 20
	return rowBytes + entryBytes + backfitBytes + maxSearchLayers*(layerBytes+1024*(inputs+10*outputs))
}
