package rbf

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/learn"
)

// updateNetwork continues set.WarmStart by updating its output weights. Fixed hidden units cannot follow every change
// of concept, so where the new rows carry enough weight it also trains a new network on them, and returns that if
// it is significantly better.
func updateNetwork(ctx context.Context, set *learn.TrainingSet, params learn.Params, forgetting float64) (*learn.Result, error) {
	// Without forgetting, the earlier rows may be discarded only once they are a small part of all rows.
	const minRows, minFractionWithForgetting, minFraction = 100, 0.25, 0.9
	start, ok := set.WarmStart.(learn.Readout)
	if !ok {
		return nil, fmt.Errorf("rbf: set.WarmStart is a %T, expected an RBF network", set.WarmStart)
	}
	_, isAdaptive := start.(*blendedNetwork)
	updated, err := learn.UpdateReadout(ctx, set, start, forgetting, isAdaptive && set.Task == learn.Classification)
	if err != nil {
		return nil, err
	}
	params = maps.Clone(params)
	delete(params, "forgetting")
	fraction := updated.RowWeights.BatchFraction()
	if len(set.Rows) >= minRows && !set.HasOneClass() && (fraction >= minFraction || forgetting < 1 && fraction >= minFractionWithForgetting) {
		newSet := *set
		newSet.WarmStart, newSet.WillRefit, newSet.Observer = nil, false, learn.Observer{}
		retrained, err := Algorithm{}.Fit(ctx, &newSet, params)
		if err != nil {
			return nil, err
		}
		if isSignificantlyBetter(set, retrained.OutOfSample, updated.Network) {
			retrained.Refit, retrained.Epochs, retrained.Params["forgetting"] = nil, updated.Epochs, forgetting
			retrained.RowWeights = learn.RowWeights{Batch: updated.RowWeights.Batch}
			retrained.Warnings = append(retrained.Warnings, "the network was retrained from scratch on these rows, which was clearly more accurate than updating the model in from")
			return retrained, nil
		}
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		updated.Warnings = append(updated.Warnings, "params."+name+" has no effect: from keeps the earlier network's hidden units")
	}
	return updated, nil
}

// isSignificantlyBetter reports whether outOfSample has a lower error than updated, by a paired test. The test favors
// updated, which was trained on these rows.
func isSignificantlyBetter(set *learn.TrainingSet, outOfSample *learn.RowScores, updated learn.Network) bool {
	// A lower threshold replaces the updated network more often by chance; a higher one adapts later.
	const minStandardErrors = 2.5
	if outOfSample == nil {
		return false
	}
	outputCount := set.Shape().Outputs
	scores, gains := make([]float64, outputCount), make([]float64, len(outOfSample.Rows))
	for i, row := range outOfSample.Rows {
		updated.Scores(scores, set.X.RawRowView(row))
		gains[i] = computeRowError(set, row, scores) - computeRowError(set, row, outOfSample.Scores[i*outputCount:][:outputCount])
	}
	mean, stdDev := stat.MeanStdDev(gains, nil)
	return mean > minStandardErrors*stat.StdErr(stdDev, float64(len(gains)))
}

// computeRowError returns a regression's Euclidean error, or else 1 for a wrong class, which needs no calibration.
func computeRowError(set *learn.TrainingSet, row int, scores []float64) float64 {
	targets := set.T.RawRowView(row)
	switch {
	case set.Task != learn.Classification:
		return floats.Distance(scores, targets, 2)
	case len(scores) == 1:
		return (1 - learn.Sign(scores[0])*targets[0]) / 2
	}
	return (1 - targets[floats.MaxIdx(scores)]) / 2
}

func (n *network) CountCoefficients() int { return n.width() }

// computeColumnScales returns a factor for each column of G, under which the basis functions together, and the linear
// tail together, have a variance of 1 over a sample of the centers.
func (n *network) computeColumnScales() []float64 {
	// minVariance bounds the factor of a single center, or of a basis that is nearly constant.
	const maxSampleRows, minVariance = 64, 0.01
	centerCount := n.centers.Rows
	sample := kernel.NewMatrix(min(centerCount, maxSampleRows), n.centers.Cols)
	for i := range sample.Rows {
		copy(kernel.Row(sample, i), kernel.Row(n.centers, i*centerCount/sample.Rows))
	}
	var g mat.Dense
	g.SetRawMatrix(n.activate(sample, new(scratch)))
	variances, column := make([]float64, n.width()-1), make([]float64, sample.Rows)
	for j := range variances {
		variances[j] = stat.PopVariance(mat.Col(column, j, &g), nil)
	}
	scales := slices.Repeat([]float64{1 / math.Sqrt(max(floats.Sum(variances[:centerCount]), minVariance))}, centerCount)
	for _, variance := range variances[centerCount:] {
		scales = append(scales, 1/math.Sqrt(max(variance, 1)*float64(n.centers.Cols)))
	}
	return append(scales, 1)
}

// differentiate writes the rows of G for x to jacobian, with each column multiplied by its scale.
func (n *network) differentiate(jacobian, x blas64.General, scales []float64) {
	var s scratch
	for from := 0; from < x.Rows; from += n.blockRows() {
		g := n.activate(kernel.Slice(x, from, 0, min(n.blockRows(), x.Rows-from), x.Cols), &s)
		for i := range g.Rows {
			floats.MulTo(kernel.Row(jacobian, from+i), kernel.Row(g, i), scales)
		}
	}
}

// addCoefficients returns an updated copy of n. coefficients has a row for each output, from firstOutput on.
func (n *network) addCoefficients(coefficients blas64.General, firstOutput int, scales []float64) *network {
	weights := kernel.NewMatrix(n.w.Cols, n.w.Rows)
	kernel.Transpose(weights, n.w)
	for k := range coefficients.Rows {
		for j, scale := range scales {
			kernel.Row(weights, j)[firstOutput+k] += scale * kernel.Row(coefficients, k)[j]
		}
	}
	return newNetwork(n.hiddenLayer, weights)
}

func (n *network) Linearize(x blas64.General, output int) learn.Linearization {
	jacobian, scales := kernel.NewMatrix(x.Rows, n.width()), n.computeColumnScales()
	n.differentiate(jacobian, x, scales)
	return learn.Linearization{Jacobian: jacobian, Apply: func(coefficients blas64.General) (learn.Readout, error) {
		return n.addCoefficients(coefficients, output, scales), nil
	}}
}

func (n *blendedNetwork) CountCoefficients() int {
	if n.twoStage == nil {
		return n.adaptive.CountCoefficients()
	}
	return n.adaptive.CountCoefficients() + n.twoStage.width()
}

// Linearize puts the adaptive network's coefficients first.
func (n *blendedNetwork) Linearize(x blas64.General, output int) learn.Linearization {
	jacobian, adaptiveCount := kernel.NewMatrix(x.Rows, n.CountCoefficients()), n.adaptive.CountCoefficients()
	n.adaptive.Differentiate(kernel.Slice(jacobian, 0, 0, x.Rows, adaptiveCount), x, output)
	var scales []float64
	if n.twoStage != nil {
		scales = n.twoStage.computeColumnScales()
		n.twoStage.differentiate(kernel.Slice(jacobian, 0, adaptiveCount, x.Rows, len(scales)), x, scales)
	}
	return learn.Linearization{Jacobian: jacobian, Apply: func(coefficients blas64.General) (learn.Readout, error) {
		var updated blendedNetwork
		var err error
		updated.adaptive, err = n.adaptive.AddCoefficients(kernel.Slice(coefficients, 0, 0, coefficients.Rows, adaptiveCount), output)
		if n.twoStage != nil {
			updated.twoStage = n.twoStage.addCoefficients(kernel.Slice(coefficients, 0, adaptiveCount, coefficients.Rows, len(scales)), output, scales)
		}
		return &updated, err
	}}
}
