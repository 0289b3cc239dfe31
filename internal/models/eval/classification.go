package eval

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/features"
)

// ClassMetrics scores one class against the rest.
type ClassMetrics struct {
	Class json.RawMessage `json:"class"`
	// Rows counts the rows of the class.
	Rows             int      `json:"rows"`
	Precision        float64  `json:"precision"`
	Recall           float64  `json:"recall"`
	F1               float64  `json:"f1"`
	AUC              *float64 `json:"auc"`
	AveragePrecision *float64 `json:"average_precision"`
}

// classTotals holds, for each class, the weight of its actual, predicted and correctly predicted rows.
type classTotals struct{ actual, predicted, correct []float64 }

// sumByClass counts a row of an unknown class (-1) as misclassified.
func (s Set) sumByClass() classTotals {
	classCount := len(s.Baseline.Means)
	totals := classTotals{make([]float64, classCount), make([]float64, classCount), make([]float64, classCount)}
	for row, class := range s.Actual.Classes {
		totals.addPrediction(class, s.Predicted.Classes[row], s.Actual.GetWeight(row))
		if class >= 0 {
			totals.actual[class] += s.Actual.GetWeight(row)
		}
	}
	return totals
}

func (t classTotals) addPrediction(actual, predicted int, weight float64) {
	t.predicted[predicted] += weight
	if actual == predicted {
		t.correct[actual] += weight
	}
}

// divideOrZero defines 0/0 as 0, as scikit-learn does for precision and recall.
func divideOrZero(numerator, denominator float64) float64 {
	if denominator <= 0 {
		return 0
	}
	return numerator / denominator
}

func (t classTotals) computeAccuracy() float64 {
	return floats.Sum(t.correct) / floats.Sum(t.predicted)
}

func (t classTotals) computePrecision(k int) float64 {
	return divideOrZero(t.correct[k], t.predicted[k])
}

func (t classTotals) computeRecall(k int) float64 { return divideOrZero(t.correct[k], t.actual[k]) }

func (t classTotals) computeF1(k int) float64 {
	return divideOrZero(2*t.correct[k], t.actual[k]+t.predicted[k])
}

// computeMacroAverage averages a score over the classes that occur or are predicted.
func (t classTotals) computeMacroAverage(score func(k int) float64) float64 {
	var sum, count float64
	for k := range t.actual {
		if t.actual[k]+t.predicted[k] > 0 {
			sum += score(k)
			count++
		}
	}
	return sum / count
}

// computeBalancedAccuracy averages the recall over the classes that occur.
func (t classTotals) computeBalancedAccuracy() float64 {
	return classTotals{actual: t.actual, predicted: t.actual}.computeMacroAverage(t.computeRecall)
}

// computeClassificationMetrics also returns the metrics of each class. positive is -1 if there is no positive class.
func (s Set) computeClassificationMetrics(target *features.Target, positive int) (*ClassificationMetrics, []ClassMetrics) {
	totals, classes := s.sumByClass(), make([]ClassMetrics, len(s.Baseline.Means))
	var aucs, averagePrecisions []float64
	for k := range classes {
		c := ClassMetrics{Class: target.Labels[k].JSON, Precision: totals.computePrecision(k), Recall: totals.computeRecall(k), F1: totals.computeF1(k)}
		if totals.actual[k] > 0 {
			s.setRankingMetrics(&c, k)
			averagePrecisions = append(averagePrecisions, *c.AveragePrecision)
		}
		if c.AUC != nil {
			aucs = append(aucs, *c.AUC)
		}
		classes[k] = c
	}
	metrics := &ClassificationMetrics{
		Accuracy: FiniteOrNil(totals.computeAccuracy()), BalancedAccuracy: FiniteOrNil(totals.computeBalancedAccuracy()),
		F1: FiniteOrNil(totals.computeMacroAverage(totals.computeF1)), LogLoss: FiniteOrNil(s.computeLogLoss()), AUC: FiniteOrNil(stat.Mean(aucs, nil)),
		Precision: FiniteOrNil(totals.computeMacroAverage(totals.computePrecision)), Recall: FiniteOrNil(totals.computeMacroAverage(totals.computeRecall)),
		AveragePrecision: FiniteOrNil(stat.Mean(averagePrecisions, nil)),
	}
	if positive >= 0 {
		c := classes[positive]
		metrics.Precision, metrics.Recall, metrics.AveragePrecision = &c.Precision, &c.Recall, c.AveragePrecision
	}
	return metrics, classes
}

// computeLogLoss gives an unknown class the probability 0, and clips probabilities at minProbability.
func (s Set) computeLogLoss() float64 {
	const minProbability = 1e-15
	var loss, totalWeight float64
	for row, class := range s.Actual.Classes {
		probability := minProbability
		if class >= 0 {
			probability = max(s.getProbability(row, class), minProbability)
		}
		loss -= s.Actual.GetWeight(row) * math.Log(probability)
		totalWeight += s.Actual.GetWeight(row)
	}
	return loss / totalWeight
}

func (s Set) getProbability(row, class int) float64 {
	return s.Predicted.Probabilities[row*len(s.Baseline.Means)+class]
}

// setRankingMetrics sets the row count, AUC and average precision of a class that occurs. The AUC is the Mann-Whitney
// statistic P(p₊ > p₋) + P(p₊ = p₋)/2, and the average precision is Σ (Rₙ − Rₙ₋₁)·Pₙ over the thresholds. It sorts
// only the class's own probabilities, whereas stat.ROC would sort all rows once per class.
func (s Set) setRankingMetrics(c *ClassMetrics, class int) {
	var thresholds []float64
	for row, actual := range s.Actual.Classes {
		if actual == class {
			thresholds = append(thresholds, s.getProbability(row, class))
		}
	}
	c.Rows = len(thresholds)
	slices.Sort(thresholds)
	thresholds = slices.Compact(thresholds)
	// Bin i holds the weight of the positive and other rows at thresholds[i], and of the rows between it and the previous.
	bins := make([]struct{ positive, tied, below float64 }, len(thresholds)+1)
	for row, actual := range s.Actual.Classes {
		switch i, isTied := slices.BinarySearch(thresholds, s.getProbability(row, class)); {
		case actual == class:
			bins[i].positive += s.Actual.GetWeight(row)
		case isTied:
			bins[i].tied += s.Actual.GetWeight(row)
		default:
			bins[i].below += s.Actual.GetWeight(row)
		}
	}
	var positives, negatives, concordant, precisionSum float64
	for _, bin := range slices.Backward(bins) {
		concordant += bin.tied*(positives+bin.positive/2) + bin.below*(positives+bin.positive)
		positives += bin.positive
		negatives += bin.tied
		precisionSum += bin.positive * positives / cmp.Or(positives+negatives, 1)
		negatives += bin.below
	}
	c.AUC, c.AveragePrecision = FiniteOrNil(concordant/(positives*negatives)), new(precisionSum/positives)
}

// countConfusion counts rows, regardless of their weights.
func (s Set) countConfusion() [][]int {
	classCount := len(s.Baseline.Means)
	confusion := slices.Collect(slices.Chunk(make([]int, classCount*classCount), classCount))
	for row, class := range s.Actual.Classes {
		if class >= 0 {
			confusion[class][s.Predicted.Classes[row]]++
		}
	}
	return confusion
}
