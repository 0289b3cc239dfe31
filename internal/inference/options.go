package inference

import (
	"encoding/json"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/tabular"
)

// maxOptionBytes bounds each member of a request other than inputs.
const maxOptionBytes = 64 << 10

// The outputs that the parameter level adds.
const lowerOutput, upperOutput = "lower", "upper"

// Options holds the members of a request other than inputs. Clients add their own members and
// parameters, so unknown ones are ignored.
type Options struct {
	ID         string
	Parameters struct {
		Strict       bool     `json:"strict"`
		Drift        *bool    `json:"drift"`
		Threshold    *float64 `json:"threshold"`
		Level        *float64 `json:"level"`
		BinaryOutput bool     `json:"binary_data_output"`
	}
	outputs []struct {
		Name       string `json:"name"`
		Parameters struct {
			Binary *bool `json:"binary_data"`
			// These belong to unsupported Triton extensions that change the meaning of the response.
			Classification int    `json:"classification"`
			SharedMemory   string `json:"shared_memory_region"`
		} `json:"parameters"`
	}
}

// DecodeOptions returns the request's id, parameters and requested outputs.
func (r *Request) DecodeOptions() (*Options, error) {
	options := new(Options)
	for _, member := range r.Envelope() {
		var target any
		var expected string
		switch member.Name {
		case "id":
			target, expected = &options.ID, "a string"
		case "parameters":
			target, expected = &options.Parameters, "an object, in which strict, drift and binary_data_output are booleans, and threshold and level are numbers"
		case "outputs":
			target, expected = &options.outputs, `a list such as [{"name": "predictions", "parameters": {"binary_data": true}}]`
		default:
			continue
		}
		if len(member.Value) > maxOptionBytes || json.Unmarshal(member.Value, target) != nil {
			return nil, fault.New(fault.Invalid, "%s must be %s, of up to %d bytes", member.Name, expected, maxOptionBytes)
		}
	}
	return options, nil
}

// GetPredictOptions returns the parameters that the model applies.
func (o *Options) GetPredictOptions() tabular.PredictOptions {
	return tabular.PredictOptions{Strict: o.Parameters.Strict, Threshold: o.Parameters.Threshold, Level: o.Parameters.Level}
}

// SelectOutputs returns the requested outputs in request order, or all of them by default.
func (o *Options) SelectOutputs(model *tabular.Model, rowCount int) ([]Output, error) {
	available := listOutputs(model, rowCount)
	if o.Parameters.Level != nil {
		for _, name := range []string{lowerOutput, upperOutput} {
			available = append(available, Output{TensorMetadata: TensorMetadata{name, FP64Tensor, available[0].Shape}})
		}
	}
	var names []string
	for i := range available {
		available[i].isBinary = o.Parameters.BinaryOutput
		names = append(names, available[i].Name)
	}
	if len(o.outputs) == 0 {
		return available, nil
	}
	var selected []Output
	for _, requested := range o.outputs {
		i := slices.Index(names, requested.Name)
		switch {
		case i < 0:
			return nil, fault.New(fault.Invalid, "the model has no output %.80q; it has %q", requested.Name, names)
		case slices.ContainsFunc(selected, func(output Output) bool { return output.Name == requested.Name }):
			return nil, fault.New(fault.Invalid, "the output %q is requested twice", requested.Name)
		case requested.Parameters.Classification != 0 || requested.Parameters.SharedMemory != "":
			return nil, fault.New(fault.Invalid, "output %q: the classification and shared memory extensions are not supported; request the plain tensor", requested.Name)
		case requested.Parameters.Binary != nil:
			available[i].isBinary = *requested.Parameters.Binary
		}
		selected = append(selected, available[i])
	}
	return selected, nil
}
