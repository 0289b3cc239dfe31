package learn_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/learn/learntest"
)

// blockObserver is a Learner that only passes each block to a callback.
type blockObserver func(learn.Block)

func (o blockObserver) TrainBatch(_ context.Context, block learn.Block) error { o(block); return nil }
func (blockObserver) Layers() []*kernel.Units                                 { return nil }
func (blockObserver) EndEpoch(context.Context, bool) (learn.Epoch, learn.StopReason, error) {
	return learn.Epoch{}, "", nil
}

// newIndexedLoop returns a loop of two shuffled epochs over rows whose first input and target equal the row
// index, under a transform that doubles the inputs.
func newIndexedLoop(t *testing.T, rows, inputs int) learn.Loop {
	p := &learn.TrainingSet{X: mat.NewDense(rows, inputs, nil), T: mat.NewDense(rows, 1, nil)}
	for row := range rows {
		p.X.Set(row, 0, float64(row))
		p.T.Set(row, 0, float64(row))
		p.Rows = append(p.Rows, row)
	}
	data, err := learn.NewPatternSource(t.Context(), p, &learn.InputTransform{Center: make([]float64, inputs), Scale: slices.Repeat([]float64{2}, inputs)})
	if err != nil {
		t.Fatal(err)
	}
	return learn.Loop{Source: data, Rows: p.Rows, Shuffle: p.Rand(0), MaxEpochs: 2, Cost: inputs}
}

func TestEachEpochIsWellMixedPermutation(t *testing.T) {
	const inputs = 64
	for _, rows := range []int{2000, 132_001} { // a cached table, and one that is transformed on read and block-shuffled
		loop, orders := newIndexedLoop(t, rows, inputs), [2][]int{}
		_, reason, err := loop.Run(t.Context(), blockObserver(func(block learn.Block) {
			for i, row := range block.Rows {
				if expected := float64(block.TrainingRows[i]); block.X[row*inputs] != 2*expected || block.T[row] != expected {
					t.Errorf("row %g has input %g and target %g", expected, block.X[row*inputs], block.T[row])
					return
				}
			}
			orders[block.Epoch-1] = append(orders[block.Epoch-1], block.TrainingRows...)
		}))
		if err != nil || reason != learn.MaxEpochs || slices.Equal(orders[0], orders[1]) {
			t.Fatalf("%d rows: reason %s, error %v; expected max_epochs and two different orders", rows, reason, err)
		}
		for _, order := range orders {
			for window := range slices.Chunk(order[:rows/1000*1000], 50) {
				mixed := slices.ContainsFunc(window, func(row int) bool { return row%2 != window[0]%2 })
				if !mixed || slices.Min(window) > rows/2 || slices.Max(window) < rows/2 {
					t.Fatalf("%d rows: 50 consecutive rows are all odd, all even or from one half of the table", rows)
				}
			}
			if !slices.Equal(slices.Sorted(slices.Values(order)), loop.Rows) {
				t.Errorf("%d rows: an epoch is not a permutation of the rows", rows)
			}
		}
	}
}

func TestCancellationStopsWithinEpoch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	blocks := 0
	_, _, err := newIndexedLoop(t, 100_000, 1).Run(ctx, blockObserver(func(learn.Block) { blocks++; cancel() }))
	if !errors.Is(err, context.Canceled) || blocks != 1 {
		t.Errorf("%v after %d blocks", err, blocks)
	}
}

func TestInputTransformPreservesNets(t *testing.T) {
	transform := &learn.InputTransform{Center: []float64{5, -3}, Scale: []float64{0.5, 8}, Rotation: mat.NewDense(2, 2, []float64{2, 1, 1, 1}), Inverse: mat.NewDense(2, 2, []float64{1, -1, -1, 2})}
	encoded, _ := learn.Layer{Weights: [][]float64{{0.3, -2}}, Bias: []float64{7}}.Units()
	transformed, restored := transform.TransformWeights(encoded), kernel.NewUnits(1, 2)
	transform.InverseTransformWeights(restored, transformed)
	p := learntest.NewRegression(1, func(int) (x, t []float64) { return []float64{10, 1}, []float64{0} })
	data, err := learn.NewPatternSource(t.Context(), p, transform)
	if err != nil {
		t.Fatal(err)
	}
	net := make([]float64, 1)
	if err := data.NewReader(1).ForEachBlock(t.Context(), p.Rows, func(u kernel.Patterns, _, _ int) error { transformed.ComputeNets(net, u.X); return nil }); err != nil {
		t.Fatal(err)
	}
	learntest.AssertClose(t, "net", net, []float64{8}, 1e-13)
	learntest.AssertClose(t, "weights", append(restored.Weights(0), restored.Bias()...), []float64{0.3, -2, 7}, 1e-13)
}

func TestMomentsAreExactFarFromZero(t *testing.T) {
	p := learntest.NewRegression(1000, func(i int) (x, t []float64) { return []float64{14.62, 1e9 + float64(i%2)}, []float64{0} })
	m, err := learn.ComputeMoments(t.Context(), p.X, p.Rows)
	if err != nil {
		t.Fatal(err)
	}
	learntest.AssertClose(t, "moments", slices.Concat(m.Mean, m.Variance), []float64{14.62, 1e9 + 0.5, 0, 0.25}, 0)
}

func TestLayerRejectsInvalidShapesAndValues(t *testing.T) {
	for _, layer := range []learn.Layer{
		{}, {Weights: [][]float64{{}}, Bias: []float64{0}}, {Weights: [][]float64{{1}}}, {Weights: [][]float64{{1}, {1, 2}}, Bias: []float64{0, 0}},
		{Weights: [][]float64{{math.NaN()}}, Bias: []float64{0}}, {Weights: [][]float64{{1}}, Bias: []float64{math.Inf(-1)}},
	} {
		if _, err := layer.Units(); err == nil {
			t.Errorf("accepted %v", layer)
		}
	}
}
