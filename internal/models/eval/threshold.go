package eval

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/radialine/radialine/internal/features"
)

// Decision describes how probabilities become classes. Without Threshold, the most probable class is predicted.
type Decision struct {
	// Positive is the positive class's label. It is nil if there is no such class.
	Positive  json.RawMessage `json:"positive,omitempty"`
	Threshold *float64        `json:"threshold,omitempty"`
}

// ThresholdMetrics scores the positive class, if it is predicted from a probability of Threshold upward.
type ThresholdMetrics struct {
	Threshold float64 `json:"threshold"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	// Flagged is the fraction of the rows that are predicted positive.
	Flagged float64 `json:"flagged"`
}

// FindPositive returns target's positive class, or else the rarer of two classes, or else -1.
func (b Baseline) FindPositive(target *features.Target) int {
	switch {
	case target.Positive != nil:
		return *target.Positive
	case len(target.Labels) != 2:
		return -1
	case b.Means[0] < b.Means[1]:
		return 0
	}
	return 1
}

// DescribeDecision returns the decision rule of target.
func (b Baseline) DescribeDecision(target *features.Target) Decision {
	if positive := b.FindPositive(target); positive >= 0 {
		return Decision{target.Labels[positive].JSON, target.Threshold}
	}
	return Decision{}
}

// ApplyThreshold returns p with the classes that target's threshold gives, if it has one.
func (p Predictions) ApplyThreshold(target *features.Target) Predictions {
	if target.Threshold != nil {
		p.Classes = p.classify(len(target.Labels), *target.Positive, *target.Threshold)
	}
	return p
}

// classify predicts positive where its probability is at least threshold, and elsewhere the most probable other class.
func (p Predictions) classify(classCount, positive int, threshold float64) []int {
	classes := make([]int, len(p.Classes))
	for row := range classes {
		probabilities, best := p.Probabilities[row*classCount:][:classCount], positive
		if probabilities[positive] < threshold {
			for k, probability := range probabilities {
				if k != positive && (best == positive || probability > probabilities[best]) {
					best = k
				}
			}
		}
		classes[row] = best
	}
	return classes
}

// tabulateThresholds scores a fixed grid of thresholds, and the one in use.
func (s Set) tabulateThresholds(positive int, current *float64) []ThresholdMetrics {
	thresholds := []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99}
	if current != nil && !slices.Contains(thresholds, *current) {
		thresholds = append(thresholds, *current)
		slices.Sort(thresholds)
	}
	flagged, correct := make([]float64, len(thresholds)), make([]float64, len(thresholds))
	var totalWeight, positiveWeight float64
	for row, class := range s.Actual.Classes {
		weight, weightIfPositive, probability := s.Actual.GetWeight(row), 0.0, s.getProbability(row, positive)
		if class == positive {
			weightIfPositive = weight
		}
		totalWeight += weight
		positiveWeight += weightIfPositive
		for i := 0; i < len(thresholds) && probability >= thresholds[i]; i++ {
			flagged[i] += weight
			correct[i] += weightIfPositive
		}
	}
	table := make([]ThresholdMetrics, len(thresholds))
	for i, threshold := range thresholds {
		table[i] = ThresholdMetrics{threshold, divideOrZero(correct[i], flagged[i]), divideOrZero(correct[i], positiveWeight), flagged[i] / totalWeight}
	}
	return table
}

// SelectThreshold returns the threshold that maximizes metric, among those that predict positive for some row. F1
// breaks ties, and replaces a metric that does not depend on the threshold.
func (s Set) SelectThreshold(positive int, metric Metric) float64 {
	const aboveAnyProbability, tolerance = 2, 1e-12
	s.Predicted.Classes = s.Predicted.classify(len(s.Baseline.Means), positive, aboveAnyProbability)
	totals, rows := s.sumByClass(), features.Sequence(s.Actual.RowCount())
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(s.getProbability(b, positive), s.getProbability(a, positive)) })
	var bestLow, bestHigh float64
	bestScore, bestF1 := -1.0, -1.0
	for i, row := range rows {
		totals.addPrediction(s.Actual.Classes[row], s.Predicted.Classes[row], -s.Actual.GetWeight(row))
		totals.addPrediction(s.Actual.Classes[row], positive, s.Actual.GetWeight(row))
		low, high := 0.0, s.getProbability(row, positive)
		if i+1 < len(rows) {
			low = s.getProbability(rows[i+1], positive)
		}
		if low == high {
			continue
		}
		f1 := totals.computeMacroAverage(totals.computeF1)
		score := totals.computeScore(metric, positive, f1)
		if score > bestScore+tolerance || score > bestScore-tolerance && f1 > bestF1 {
			bestScore, bestF1, bestLow, bestHigh = score, f1, low, high
		}
	}
	return roundMidpoint(bestLow, bestHigh)
}

func (t classTotals) computeScore(metric Metric, positive int, defaultScore float64) float64 {
	switch metric {
	case Accuracy:
		return t.computeAccuracy()
	case BalancedAccuracy:
		return t.computeBalancedAccuracy()
	case Precision:
		return t.computePrecision(positive)
	case Recall:
		return t.computeRecall(positive)
	default:
		return defaultScore
	}
}

// roundMidpoint returns the midpoint of (low, high], with as few digits as keep it in that range, and at least 2.
func roundMidpoint(low, high float64) float64 {
	const maxDigits = 17
	for digits := 2; digits <= maxDigits; digits++ {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat((low+high)/2, 'g', digits, 64), 64) // A formatted number parses.
		if rounded > low && rounded <= high {
			return rounded
		}
	}
	return high
}

// ListUnpredictedClasses returns the classes that have at least minRows rows, and that target's rule never predicts.
func (s Set) ListUnpredictedClasses(target *features.Target, minRows int) []int {
	rowCounts, isPredicted := make([]int, len(target.Labels)), make([]bool, len(target.Labels))
	for row, class := range s.Predicted.ApplyThreshold(target).Classes {
		isPredicted[class] = true
		rowCounts[s.Actual.Classes[row]]++
	}
	return slices.DeleteFunc(features.Sequence(len(rowCounts)), func(k int) bool { return isPredicted[k] || rowCounts[k] < minRows })
}
