package madaline

import (
	"context"
	"math"

	"github.com/radialine/radialine/internal/models/learn"
)

// losses holds a network's mean losses on a set of rows.
type losses struct {
	// errorRate is the fraction of rows misclassified, and signErrorRate that of outputs with the wrong sign.
	errorRate, signErrorRate float64
	// rampLoss is a continuous surrogate of errorRate, with less variance on few rows: it falls from 1 to 0
	// as the margin goes from −¼ to ¼.
	rampLoss float64
}

// computeLosses evaluates a network in the encoded space. The result is undefined if ctx is canceled.
func computeLosses(ctx context.Context, set *learn.TrainingSet, net *network, rows []int) (l losses) {
	const rowsPerCheck = 16
	_, outputs := net.Dims()
	scores, buffer := make([]float64, outputs), net.newScratchBuffer()
	for i, row := range rows {
		if i%rowsPerCheck == 0 && ctx.Err() != nil {
			break
		}
		net.scoreWithBuffer(scores, set.X.RawRowView(row), buffer)
		targets := set.T.RawRowView(row)
		errorCount, margin := countSignErrors(scores, targets), computeMargin(scores, targets)
		l.signErrorRate += float64(errorCount)
		if errorCount > 0 && !(margin > 0) {
			l.errorRate++
		}
		l.rampLoss += min(max(0.5-2*margin, 0), 1)
	}
	n := float64(len(rows))
	return losses{l.errorRate / n, l.signErrorRate / n / float64(outputs), l.rampLoss / n}
}

// computeMargin returns the true class's score minus the highest other score.
func computeMargin(scores, targets []float64) float64 {
	if len(scores) == 1 {
		return 2 * scores[0] * targets[0]
	}
	trueScore, maxOtherScore := 0.0, math.Inf(-1)
	for k, score := range scores {
		if targets[k] > 0 {
			trueScore = score
		} else if score > maxOtherScore {
			maxOtherScore = score
		}
	}
	return trueScore - maxOtherScore
}

func countSignErrors(scores, targets []float64) (errorCount int) {
	for k, score := range scores {
		if isWrong(score, targets[k], 0) {
			errorCount++
		}
	}
	return errorCount
}

// isWrong reports whether net fails to have the sign of t by at least margin.
func isWrong(net, t, margin float64) bool { return (net >= t*margin) != (t > 0) }
