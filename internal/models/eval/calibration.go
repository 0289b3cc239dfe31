package eval

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/onnx"
)

// Calibration maps a network's scores s to probabilities:
//
//	p = softmax over classes k of g(s[k]) + Biases[k]
//
// g is continuous, increasing and piecewise linear: g(s) = Slopes[j]·s + Intercepts[j], where j counts
// the Knots below s. Two classes have one output s, and use the scores (−s, s).
type Calibration struct {
	Knots      []float64 `json:"knots"`
	Slopes     []float64 `json:"slopes"`
	Intercepts []float64 `json:"intercepts"`
	Biases     []float64 `json:"biases,omitempty"`
}

// newCalibration computes the intercepts that make g continuous.
func newCalibration(knots, slopes, biases []float64) *Calibration {
	intercepts := make([]float64, len(slopes))
	for j, knot := range knots {
		intercepts[j+1] = intercepts[j] + (slopes[j]-slopes[j+1])*knot
	}
	return &Calibration{Knots: knots, Slopes: slopes, Intercepts: intercepts, Biases: biases}
}

// NewLogitCalibration returns the calibration of scores that are logits already. For two classes the slope is
// 1/2, since softmax(−s/2, s/2) is the logistic function of s.
func NewLogitCalibration(classCount int) *Calibration {
	if classCount == 2 {
		return newCalibration([]float64{}, []float64{0.5}, nil)
	}
	return newCalibration([]float64{}, []float64{1}, nil)
}

// Validate checks the dimensions of a loaded calibration. c must be nil if and only if classCount is 0.
func (c *Calibration) Validate(classCount int) error {
	switch {
	case (c == nil) != (classCount == 0):
		return errors.New("a calibration is required for a classification, and invalid for a regression")
	case c == nil:
		return nil
	case len(c.Slopes) != len(c.Knots)+1 || len(c.Intercepts) != len(c.Slopes) || c.Biases != nil && len(c.Biases) != classCount:
		return fmt.Errorf("the calibration has %d knots, %d slopes, %d intercepts and %d biases, for %d classes",
			len(c.Knots), len(c.Slopes), len(c.Intercepts), len(c.Biases), classCount)
	}
	return nil
}

func findSegment(knots []float64, score float64) int {
	j := 0
	for j < len(knots) && score > knots[j] {
		j++
	}
	return j
}

func (c *Calibration) computeLogit(class int, score float64) float64 {
	const maxScore = 1e200 // keeps the logit of any finite score finite
	if math.Abs(score) > maxScore {
		score = math.Copysign(maxScore, score)
	}
	j := findSegment(c.Knots, score)
	logit := c.Slopes[j]*score + c.Intercepts[j]
	if c.Biases != nil {
		logit += c.Biases[class]
	}
	return logit
}

// Classify writes each row's probabilities and its most probable class.
func (c *Calibration) Classify(classes []int, probabilities, scores []float64) {
	if len(classes) == 0 {
		return
	}
	classCount, outputCount := len(probabilities)/len(classes), len(scores)/len(classes)
	for row := range classes {
		logits := probabilities[row*classCount:][:classCount]
		classes[row] = c.computeLogits(logits, scores[row*outputCount:][:outputCount])
		floats.AddConst(-logits[classes[row]], logits)
	}
	kernel.Exp(probabilities, 1)
	for row := range classes {
		p, sum := probabilities[row*classCount:][:classCount], 0.0
		for _, weight := range p {
			sum += weight
		}
		for k := range p {
			p[k] /= sum
		}
	}
}

// computeLogits writes the logits to dst and returns their argmax. A binary tie gives class 1, as sign(0) = +1.
func (c *Calibration) computeLogits(dst, scores []float64) int {
	if len(scores) > 1 {
		for k, score := range scores {
			dst[k] = c.computeLogit(k, score)
		}
		return floats.MaxIdx(dst)
	}
	dst[0], dst[1] = c.computeLogit(0, -scores[0]), c.computeLogit(1, scores[0])
	if dst[1] >= dst[0] {
		return 1
	}
	return 0
}

// ONNXLogits adds computeLogits to a graph. scores has a column per class.
func (c *Calibration) ONNXLogits(g *onnx.Graph, scores onnx.Value) onnx.Value {
	addSegment := func(j int) onnx.Value {
		return g.Op("Add", g.Op("Mul", scores, g.Scalar(c.Slopes[j])), g.Scalar(c.Intercepts[j]))
	}
	logits := addSegment(0)
	for j, knot := range c.Knots {
		logits = g.Op("Where", g.Op("Greater", scores, g.Scalar(knot)), addSegment(j+1), logits)
	}
	if c.Biases != nil {
		logits = g.Op("Add", logits, g.Vector(c.Biases))
	}
	return logits
}
