package inference

import (
	"bufio"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/radialine/radialine/internal/encode"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/tabular"
)

// Response is an inference response: a JSON header, then the binary outputs in order.
type Response struct {
	ID           string
	ModelName    string
	ModelVersion int
	Labels       []features.Label
	Prediction   *tabular.Prediction
	Outputs      []Output
}

// HasBinaryOutputs reports whether any output uses the binary tensor extension.
func (r *Response) HasBinaryOutputs() bool {
	return slices.ContainsFunc(r.Outputs, func(output Output) bool { return output.isBinary })
}

// MeasureJSON returns the length of the JSON header, without holding it in memory.
func (r *Response) MeasureJSON() int {
	var length byteCounter
	w := encode.Writer{Writer: bufio.NewWriterSize(&length, 512)}
	r.writeJSON(w)
	return int(length) + w.Buffered()
}

type byteCounter int

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

// Write encodes the response.
func (r *Response) Write(w encode.Writer) {
	r.writeJSON(w)
	for _, output := range r.Outputs {
		if output.isBinary {
			r.writeBinary(w, output)
		}
	}
}

func (r *Response) writeJSON(w encode.Writer) {
	w.WriteRaw(`{"model_name":`)
	w.WriteJSONString(r.ModelName)
	w.WriteRaw(`,"model_version":`)
	w.WriteJSONString(strconv.Itoa(r.ModelVersion))
	w.WriteRaw(`,"id":`)
	w.WriteJSONString(r.ID)
	if warnings := r.Prediction.Warnings; len(warnings) > 0 {
		// A parameter must be a scalar, so the list is encoded inside a string.
		items := make([]string, len(warnings))
		for i, warning := range warnings {
			items[i] = string(encode.AppendJSONString(nil, warning))
		}
		w.WriteRaw(`,"parameters":{"warnings":`)
		w.WriteJSONString("[" + strings.Join(items, ",") + "]")
		w.WriteRaw("}")
	}
	w.WriteRaw(`,"outputs":`)
	w.WriteJSONList(len(r.Outputs), func(i int) { r.writeOutputJSON(w, r.Outputs[i]) })
	w.WriteRaw("}")
}

func (r *Response) writeOutputJSON(w encode.Writer, output Output) {
	w.WriteRaw(`{"name":`)
	w.WriteJSONString(output.Name)
	w.WriteRaw(`,"datatype":`)
	w.WriteJSONString(output.Datatype)
	w.WriteRaw(`,"shape":`)
	w.WriteJSONList(len(output.Shape), func(axis int) { w.WriteInt(output.Shape[axis]) })
	classes := r.Prediction.Classes
	if output.isBinary {
		w.WriteRaw(`,"parameters":{"binary_data_size":`)
		w.WriteInt(r.measureBinary(output))
		w.WriteRaw("}}")
		return
	}
	w.WriteRaw(`,"data":`)
	switch {
	case output.labels == nil:
		w.WriteJSONFloats(r.getFloats(output))
	case output.Datatype == BytesTensor:
		w.WriteJSONList(len(classes), func(row int) { w.WriteJSONString(r.Labels[classes[row]].Text) })
	default:
		w.WriteJSONList(len(classes), func(row int) { w.WriteBytes(r.Labels[classes[row]].JSON) })
	}
	w.WriteRaw("}")
}

// getFloats returns the data of an output that does not hold labels.
func (r *Response) getFloats(output Output) []float64 {
	switch output.Name {
	case tabular.ProbabilitiesOutput:
		return r.Prediction.Probabilities
	case lowerOutput:
		return r.Prediction.Lower
	case upperOutput:
		return r.Prediction.Upper
	default:
		return r.Prediction.Values
	}
}

func (r *Response) measureBinary(output Output) int {
	if output.labels == nil {
		return 8 * len(r.getFloats(output))
	}
	elements, size := encodeLabels(output.labels), 0
	for _, class := range r.Prediction.Classes {
		size += len(elements[class])
	}
	return size
}

func (r *Response) writeBinary(w encode.Writer, output Output) {
	if output.labels == nil {
		for _, value := range r.getFloats(output) {
			w.WriteBytes(binary.LittleEndian.AppendUint64(w.AvailableBuffer(), math.Float64bits(value)))
		}
		return
	}
	elements := encodeLabels(output.labels)
	for _, class := range r.Prediction.Classes {
		w.WriteBytes(elements[class])
	}
}

// encodeLabels returns the binary element of each label. A BYTES element has a 4-byte length prefix.
func encodeLabels(labels any) (elements [][]byte) {
	if texts, ok := labels.([]string); ok {
		for _, text := range texts {
			elements = append(elements, append(binary.LittleEndian.AppendUint32(nil, uint32(len(text))), text...))
		}
		return elements
	}
	data, _ := binary.Append(nil, binary.LittleEndian, labels) // The other label types have a fixed size.
	elementSize := 8
	if _, ok := labels.([]bool); ok {
		elementSize = 1
	}
	return slices.Collect(slices.Chunk(data, elementSize))
}
