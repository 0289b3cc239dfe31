package tabular

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/onnx"
	"github.com/radialine/radialine/internal/table"
)

// The names of a model's outputs as tensors.
const (
	PredictionsOutput   = "predictions"
	ProbabilitiesOutput = "probabilities"
)

// TypedLabels returns a classifier's labels as a []string, []int64, []float64 or []bool.
func (m *Model) TypedLabels() any { return m.target.TypedLabels() }

// OutputColumns names the columns of the outputs, for formats whose metadata is text: "classes" or
// "targets", as a JSON list. A stored threshold adds "positive" and "threshold", as JSON values.
func (m *Model) OutputColumns() map[string]string {
	key, names := "targets", any(table.FieldNames(m.target.Fields, nil))
	if m.classCount > 0 {
		key, names = "classes", m.target.ClassesJSON()
	}
	list, _ := json.Marshal(names) // Strings and valid literals always encode.
	metadata := map[string]string{key: string(list)}
	if decision := m.DescribeDecision(); decision.Threshold != nil {
		metadata["positive"], metadata["threshold"] = string(decision.Positive), strconv.FormatFloat(*decision.Threshold, 'g', -1, 64)
	}
	return metadata
}

// ONNX exports Predict, from columns to labels, as an ONNX file that computes in double
// precision. It first calls reserve with its estimated memory.
func (m *Model) ONNX(origin onnx.Origin, reserve func(bytes int64) error) ([]byte, error) {
	const copies = 3 // a constant, the graph and the file
	if err := reserve(copies * (m.Bytes() + m.encoder.ONNXBytes())); err != nil {
		return nil, err
	}
	g := onnx.NewGraph(origin.Name)
	inputs, err := m.encoder.ONNX(g)
	if err != nil {
		return nil, err
	}
	m.addONNXOutputs(g, m.network.ONNX(g, inputs))
	file := g.Model(origin, m.OutputColumns())
	if len(file) > math.MaxInt32 {
		return nil, fault.New(fault.Unprocessable, "the model is larger than 2 GiB, the most that an ONNX file can hold; use GET /models/{ref}/weights")
	}
	return file, nil
}

func (m *Model) addONNXOutputs(g *onnx.Graph, scores onnx.Value) {
	if m.nonNegative != nil {
		lowerBounds := make([]float64, m.outputCount)
		for k, isNonNegative := range m.nonNegative {
			if !isNonNegative {
				lowerBounds[k] = math.Inf(-1)
			}
		}
		scores = g.Op("Max", scores, g.Vector(lowerBounds))
	}
	switch {
	case m.classCount > 0:
		m.addONNXClasses(g, scores)
	case m.outputCount > 1:
		g.Output(PredictionsOutput, scores, onnx.Double, onnx.Rows, m.outputCount)
	default:
		g.Output(PredictionsOutput, g.GatherAt(scores, 1, 0), onnx.Double, onnx.Rows)
	}
}

// addONNXClasses is the ONNX form of Calibration.Classify.
func (m *Model) addONNXClasses(g *onnx.Graph, scores onnx.Value) {
	selectLastIndex := 0
	if m.outputCount == 1 {
		scores, selectLastIndex = g.Concat(g.Op("Neg", scores), scores), 1
	}
	logits := m.calibration.ONNXLogits(g, scores)
	classes := g.OpWith("ArgMax", []onnx.Value{logits}, onnx.Int("axis", 1), onnx.Int("keepdims", 0), onnx.Int("select_last_index", selectLastIndex))
	labels, probabilities := m.TypedLabels(), g.Op("Softmax", logits)
	if m.target.Threshold != nil {
		classes = m.addONNXThreshold(g, probabilities)
	}
	g.Output(PredictionsOutput, g.Gather(g.Constant(labels, m.classCount), 0, classes), onnx.TypeOf(labels), onnx.Rows)
	g.Output(ProbabilitiesOutput, probabilities, onnx.Double, onnx.Rows, m.classCount)
}

// addONNXThreshold is the ONNX form of Predictions.ApplyThreshold.
func (m *Model) addONNXThreshold(g *onnx.Graph, probabilities onnx.Value) onnx.Value {
	positive, offsets := *m.target.Positive, make([]float64, m.classCount)
	offsets[positive] = -2 // ranks it below every probability
	others := g.OpWith("ArgMax", []onnx.Value{g.Op("Add", probabilities, g.Vector(offsets))}, onnx.Int("axis", 1), onnx.Int("keepdims", 0))
	isBelow := g.Op("Less", g.GatherAt(probabilities, 1, positive), g.Scalar(*m.target.Threshold))
	return g.Op("Where", isBelow, others, g.Integers(int64(positive)))
}
