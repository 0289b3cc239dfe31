package features

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/onnx"
)

// The limits of target encoding, which bound the size of a model.
const (
	maxTargetOutputs = 32
	maxTargetLevels  = 200_000
	maxTargetValues  = 1 << 20
)

// targetEncoding encodes a category by the mean of y, the residual of the target after a linear fit on the other
// columns, shrunk toward the overall mean ȳ:
//
//	Σ (y − ȳ) / (n + σ²/τ²)
//
// over its n rows, where σ² is the variance within categories and τ² that between them (the empirical Bayes
// estimate of a random effect). There is one such input per output, and then log(1 + n), mapped to [0, 1].
// An unseen category has n = 0, so all its inputs are 0.
type targetEncoding struct {
	Outputs []string `json:"outputs"`
	// Values has a row of inputs for each of Levels, and one for a missing cell. It is nil until fitted.
	Values []float32 `json:"values"`
}

func newTargetEncoding(p *profile, target *Target) (*Categories, Encoding) {
	categories, _ := p.selectCategories(min(maxTargetLevels, maxTargetValues/(target.Outputs()+1)), 1)
	return categories, &targetEncoding{Outputs: target.listOutputNames()}
}

func (*targetEncoding) Kind() string { return "target" }

func (e *targetEncoding) countBytes() int { return 4 * len(e.Values) }

func (e *targetEncoding) listInputs(f *Feature) []input {
	return listSupervisedInputs(f, "mean", e.Outputs, "count")
}

// findValueRow returns the row of Values for a cell, or a negative number for a rare or unseen category.
func findValueRow(f *Feature, block cellBlock, code int32) int {
	if code < 0 {
		return len(f.Categories.Levels)
	}
	return int(block.categories[code])
}

func (e *targetEncoding) encode(dst []float64, stride int, f *Feature, block cellBlock) (hasAnomaly bool) {
	for i, code := range block.codes {
		inputs, valueRow := dst[i*stride:][:f.Width], findValueRow(f, block, code)
		hasAnomaly = hasAnomaly || code < 0 || valueRow == int(unseenCategory)
		if valueRow < 0 || e.Values == nil {
			clear(inputs)
			continue
		}
		for j, value := range e.Values[valueRow*f.Width:][:f.Width] {
			inputs[j] = float64(value)
		}
	}
	return hasAnomaly
}

// categorySums holds, for each row of targetEncoding.Values, n and Σ (y − ȳ) of each output.
type categorySums struct {
	counts, sums []float64
	// squares holds Σ (y − ȳ)² of each output over all categories.
	squares []float64
}

func sumByCategory(f *Feature, cells cellBlock, targets *supervisedTargets, rows []int) categorySums {
	categoryCount, means := len(f.Categories.Levels)+1, targets.computeMeans(rows)
	s := categorySums{make([]float64, categoryCount), make([]float64, categoryCount*targets.width), make([]float64, targets.width)}
	for _, row := range rows {
		category := findValueRow(f, cells, cells.codes[row])
		if category < 0 {
			continue
		}
		s.counts[category]++
		for k, y := range targets.getRow(row) {
			s.sums[category*targets.width+k] += y - means[k]
			s.squares[k] += (y - means[k]) * (y - means[k])
		}
	}
	return s
}

// estimateShrinkage returns σ²/τ² and the standard deviation of one output, by one-way analysis of variance.
func (s categorySums) estimateShrinkage(output int) (shrinkage, stdDev float64) {
	// The bounds keep a noisy estimate from trusting one row fully, or from erasing frequent categories.
	const minShrinkage, maxShrinkage = 0.25, 50
	var rowCount, categoryCount, squaredCounts, betweenSquares float64
	for category, count := range s.counts {
		if count > 0 {
			sum := s.sums[category*len(s.squares)+output]
			rowCount += count
			categoryCount++
			squaredCounts += count * count
			betweenSquares += sum * sum / count
		}
	}
	if !(s.squares[output] > 0) {
		return maxShrinkage, 1
	}
	stdDev = math.Sqrt(s.squares[output] / rowCount)
	within := (s.squares[output] - betweenSquares) / (rowCount - categoryCount)
	between := (betweenSquares - (categoryCount-1)*within) / (rowCount - squaredCounts/rowCount)
	if !(between > within/maxShrinkage) {
		return maxShrinkage, stdDev
	}
	return max(within/between, minShrinkage), stdDev
}

// findMinCount returns the count that maps to the input 0: one less than the 5th percentile over the rows of their
// category's count. Training rows then reach 0 too, so that an unseen category is no extrapolation.
func (s categorySums) findMinCount() float64 {
	const percentile = 0.05
	remainingRows := percentile * floats.Sum(s.counts)
	for _, count := range slices.Sorted(slices.Values(s.counts)) {
		remainingRows -= count
		if remainingRows < 0 {
			return count - 1
		}
	}
	return 0
}

func (e *targetEncoding) newFitter(_ context.Context, f *Feature, cells cellBlock, targets *supervisedTargets, trainRows []int) func([]int) Encoding {
	targets = targets.residuals
	// All folds share the hyperparameters, so that their inputs are on one scale.
	trainSums := sumByCategory(f, cells, targets, trainRows)
	shrinkages, stdDevs := make([]float64, targets.width), make([]float64, targets.width)
	for k := range targets.width {
		shrinkages[k], stdDevs[k] = trainSums.estimateShrinkage(k)
	}
	// Counts are extrapolated to all rows, so that they do not depend on the size of a fold.
	totalRows := float64(len(cells.codes))
	minCount := trainSums.findMinCount() * totalRows / float64(len(trainRows))
	return func(rows []int) Encoding {
		s := sumByCategory(f, cells, targets, rows)
		fitted := &targetEncoding{Outputs: e.Outputs, Values: make([]float32, len(s.counts)*f.Width)}
		for category, count := range s.counts {
			inputs := fitted.Values[category*f.Width:][:f.Width]
			for k := range targets.width {
				inputs[k] = float32(s.sums[category*targets.width+k] / (count + shrinkages[k]) / stdDevs[k])
			}
			totalCount := count * totalRows / float64(max(len(rows), 1))
			inputs[targets.width] = float32(max(math.Log((1+totalCount)/(1+minCount)), 0) / math.Log1p(totalRows))
		}
		return fitted
	}
}

func (*targetEncoding) addONNX(g *onnx.Graph, f *Feature, column onnx.Value) (onnx.Value, error) {
	return addCategoryLookup(g, f, column)
}

func (e *targetEncoding) validate(f *Feature) error {
	if err := f.validateCategorical(); err != nil {
		return err
	}
	if expected := (len(f.Categories.Levels) + 1) * (len(e.Outputs) + 1); len(e.Values) != expected {
		return fmt.Errorf("there are %d values, expected %d", len(e.Values), expected)
	}
	return nil
}
