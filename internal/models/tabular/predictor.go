package tabular

import (
	"context"
	"math/bits"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
)

// predictor maps encoded rows to predictions.
type predictor struct {
	network learn.Network
	// calibration is nil for regression.
	calibration                         *eval.Calibration
	inputCount, outputCount, classCount int
	// nonNegative is Target.NonNegative.
	nonNegative []bool
	// savedBytes is the size of the network's saved form.
	savedBytes int64
	// blockPool holds unused blocks of inputs, as *[]float64.
	blockPool sync.Pool
}

func newPredictor(network learn.Network, target *features.Target) (*predictor, error) {
	var size byteCounter
	if err := network.Save(&size); err != nil {
		return nil, err
	}
	inputs, outputs := network.Dims()
	return &predictor{network: network, inputCount: inputs, outputCount: outputs, classCount: len(target.Labels), nonNegative: target.NonNegative, savedBytes: int64(size)}, nil
}

type byteCounter int64

func (c *byteCounter) Write(data []byte) (int, error) {
	*c += byteCounter(len(data))
	return len(data), nil
}

// estimateRowCost estimates the multiplications per row, at one per parameter. It is rounded up to a power of two,
// so that it is insensitive to small changes in savedBytes.
func (p *predictor) estimateRowCost() int {
	return 1 << bits.Len64(uint64(p.savedBytes)/12+uint64(p.inputCount))
}

// blockRows returns the rows per parallel task. It trades scheduling overhead against cancellation latency.
func (p *predictor) blockRows() int {
	const workPerBlock, minRows, maxRows = 1 << 21, 24, 240
	return min(max(workPerBlock/p.estimateRowCost(), minRows), maxRows)
}

// scoreBlock writes the outputs for a block of rows to dst. fill must write all their inputs.
func (p *predictor) scoreBlock(dst []float64, fill func(inputs []float64)) {
	size := len(dst) / p.outputCount * p.inputCount
	block, _ := p.blockPool.Get().(*[]float64)
	if block == nil || len(*block) < size {
		block = new(make([]float64, size))
	}
	fill((*block)[:size])
	p.network.Scores(dst, (*block)[:size])
	p.blockPool.Put(block)
}

// scoreRows returns the network's outputs for the listed rows of x.
func (p *predictor) scoreRows(ctx context.Context, x *mat.Dense, rows []int) (*learn.RowScores, error) {
	scores := make([]float64, len(rows)*p.outputCount)
	err := parallel.ForBlocks(ctx, len(rows), p.blockRows(), func(from, to int) {
		p.scoreBlock(scores[from*p.outputCount:to*p.outputCount], func(inputs []float64) {
			for i, row := range rows[from:to] {
				copy(inputs[i*p.inputCount:], x.RawRowView(row))
			}
		})
	})
	if err == nil && !areAllFinite(scores) {
		err = fault.New(fault.Unprocessable, "training gave a network whose outputs are not finite; try scale=true, or other params")
	}
	return &learn.RowScores{Rows: rows, Scores: scores}, err
}

// predictFromScores converts network outputs to values, or to classes and probabilities.
func (p *predictor) predictFromScores(scores []float64) eval.Predictions {
	if p.classCount == 0 {
		return eval.Predictions{Values: p.clampValues(scores)}
	}
	rowCount := len(scores) / p.outputCount
	predicted := eval.Predictions{Classes: make([]int, rowCount), Probabilities: make([]float64, rowCount*p.classCount)}
	p.calibration.Classify(predicted.Classes, predicted.Probabilities, scores)
	return predicted
}

// clampValues returns scores, or a copy if a nonnegative target's must be raised to 0.
func (p *predictor) clampValues(scores []float64) []float64 {
	values := scores
	for k, isNonNegative := range p.nonNegative {
		for i := k; isNonNegative && i < len(scores); i += p.outputCount {
			if scores[i] < 0 {
				if &values[0] == &scores[0] {
					values = slices.Clone(scores)
				}
				values[i] = 0
			}
		}
	}
	return values
}

func findNonFinite(values []float64) int {
	return slices.IndexFunc(values, func(x float64) bool { return !eval.IsFinite(x) })
}

func areAllFinite(values []float64) bool { return findNonFinite(values) < 0 }
