package eval

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/features"
)

// generateIdealScores draws classes from random probabilities p, with the scores 2p − 1 that a perfect
// least-squares fit would give. It also returns the log loss of p itself.
func generateIdealScores(rows, classCount int, sharpness, imbalance float64, seed uint64) (scores []float64, classes []int, logLoss float64) {
	random, p := rand.New(rand.NewPCG(seed, 0)), make([]float64, classCount)
	for range rows {
		for k := range p {
			p[k] = math.Exp(sharpness*random.NormFloat64() - imbalance*float64(k))
		}
		floats.Scale(1/floats.Sum(p), p)
		class, _ := slices.BinarySearch(floats.CumSum(make([]float64, classCount), p)[:classCount-1], random.Float64())
		classes = append(classes, class)
		logLoss = logLoss - math.Log(p[class])/float64(rows)
		for _, probability := range p[max(3-classCount, 0):] {
			scores = append(scores, 2*probability-1)
		}
	}
	return scores, classes, logLoss
}

func fitCalibration(t *testing.T, classCount int, scores []float64, classes []int) *Calibration {
	calibration, err := Calibrator{ClassCount: classCount, Piecewise: true, FitBias: true}.Fit(t.Context(), scores, classes)
	if err != nil {
		t.Fatal(err)
	}
	return calibration
}

func computeMetrics(c *Calibration, classCount int, scores []float64, classes []int) *ClassificationMetrics {
	set := Set{Baseline: Baseline{Means: make([]float64, classCount)}}
	set.Actual.Classes = classes
	set.Predicted = Predictions{Classes: make([]int, len(classes)), Probabilities: make([]float64, classCount*len(classes))}
	c.Classify(set.Predicted.Classes, set.Predicted.Probabilities, scores)
	metrics, _ := set.computeClassificationMetrics(&features.Target{Labels: make([]features.Label, classCount)}, -1)
	return metrics
}

func TestCalibrationGradientMatchesFiniteDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, classCount := range []int{2, 4} {
		scores, classes, _ := generateIdealScores(60, classCount, 2, 0, 1)
		floats.Scale(1.3, scores)
		l := Calibrator{ClassCount: classCount, Piecewise: true}.newLikelihood(scores, classes)
		theta := make([]float64, len(l.knots)+1+classCount)
		for i := range theta {
			theta[i] = random.NormFloat64()
		}
		actual := make([]float64, len(theta))
		expected := fd.Gradient(nil, func(x []float64) float64 { return l.evaluate(actual, x) }, theta, &fd.Settings{Formula: fd.Central})
		l.evaluate(actual, theta)
		if !floats.EqualApprox(actual, expected, 1e-5) {
			t.Errorf("%d classes: actual %v, expected %v", classCount, actual, expected)
		}
	}
}

func TestCalibrationApproachesTrueProbabilities(t *testing.T) {
	for _, c := range []struct {
		classCount           int
		sharpness, imbalance float64
	}{{2, 0, 0}, {2, 1, 0}, {2, 3, 0}, {2, 0.7, 4}, {5, 0, 1}, {5, 2, 0}, {12, 3, 0.3}} {
		scores, classes, _ := generateIdealScores(1500, c.classCount, c.sharpness, c.imbalance, 1)
		newScores, newClasses, optimalLoss := generateIdealScores(4000, c.classCount, c.sharpness, c.imbalance, 2)
		if actual := *computeMetrics(fitCalibration(t, c.classCount, scores, classes), c.classCount, newScores, newClasses).LogLoss; actual > 1.03*optimalLoss {
			t.Errorf("%+v: the log loss is %g, and the optimum %g", c, actual, optimalLoss)
		}
	}
}

func TestCalibrationOfLogitsLearnsLabelNoise(t *testing.T) {
	for _, noise := range []float64{0, 0.05} {
		random := rand.New(rand.NewPCG(1, 1))
		logits, classes := make([]float64, 4000), make([]int, 4000)
		for i := range logits {
			logits[i] = 4 * random.NormFloat64()
			if random.Float64() < noise+(1-2*noise)/(1+math.Exp(-logits[i])) {
				classes[i] = 1
			}
		}
		calibration, err := Calibrator{ClassCount: 2, Piecewise: true, HasLogits: true}.Fit(t.Context(), logits, classes)
		if err != nil {
			t.Fatal(err)
		}
		probabilities := make([]float64, 2)
		for _, logit := range []float64{-7, -1, 2, 7} {
			calibration.Classify(make([]int, 1), probabilities, []float64{logit})
			if expected := noise + (1-2*noise)/(1+math.Exp(-logit)); math.Abs(probabilities[1]-expected) > 0.035 {
				t.Errorf("noise %g: logit %g has probability %g, expected %g", noise, logit, probabilities[1], expected)
			}
		}
	}
}

func TestCalibrationIsBoundedOnSeparableRows(t *testing.T) {
	for _, rows := range []int{2, 10, 1000} {
		for _, size := range []float64{1e-6, 1, 1e6} {
			scores, classes := slices.Repeat([]float64{-size, size}, rows/2), slices.Repeat([]int{0, 1}, rows/2)
			errorProbability := 1 - math.Exp(-*computeMetrics(fitCalibration(t, 2, scores, classes), 2, scores, classes).LogLoss)
			if expected := 1 / float64(rows+2); errorProbability < expected/2 || errorProbability > 2*expected {
				t.Errorf("%d rows scoring ±%g have an error probability of %g", rows, size, errorProbability)
			}
		}
	}
}

func TestCalibrationFitsBiasOnlyIfScoresAreBiased(t *testing.T) {
	scores, classes, _ := generateIdealScores(2000, 2, 2, 0, 3)
	if c := fitCalibration(t, 2, scores, classes); c.Biases != nil {
		t.Errorf("unbiased scores have the biases %v", c.Biases)
	}
	unbiasedAccuracy := *computeMetrics(fitCalibration(t, 2, scores, classes), 2, scores, classes).Accuracy
	floats.AddConst(-0.8, scores)
	if actual := *computeMetrics(fitCalibration(t, 2, scores, classes), 2, scores, classes).Accuracy; actual < unbiasedAccuracy-0.02 {
		t.Errorf("shifted scores have accuracy %g, and unbiased scores %g", actual, unbiasedAccuracy)
	}
}

func TestCalibrationIsMonotonicForInvertedAndExtremeScores(t *testing.T) {
	scores, classes := slices.Repeat([]float64{1, -1}, 100), slices.Repeat([]int{0, 1}, 100)
	p := Predictions{Classes: make([]int, 3), Probabilities: make([]float64, 6)}
	fitCalibration(t, 2, scores, classes).Classify(p.Classes, p.Probabilities, []float64{-1, 1, math.MaxFloat64})
	if !slices.Equal(p.Classes, []int{0, 1, 1}) || !IsFinite(floats.Sum(p.Probabilities)) || p.Probabilities[0] > 0.51 {
		t.Errorf("got classes %v with probabilities %v", p.Classes, p.Probabilities)
	}
}
