package inference

import (
	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/table"
)

// variableRows is the protocol's size for a dimension of any length.
const variableRows = -1

// platform has the protocol's form, <project>_<format>.
const platform = "radialine_model"

// ModelMetadata is the protocol's model metadata response.
type ModelMetadata struct {
	Name       string            `json:"name"`
	Versions   []string          `json:"versions,omitempty"`
	Platform   string            `json:"platform"`
	Inputs     []TensorMetadata  `json:"inputs"`
	Outputs    []TensorMetadata  `json:"outputs"`
	Parameters map[string]string `json:"parameters"`
}

// TensorMetadata describes an input or output tensor.
type TensorMetadata struct {
	Name     string `json:"name"`
	Datatype string `json:"datatype"`
	Shape    []int  `json:"shape"`
}

// DescribeModel returns a model's metadata, without Versions.
func DescribeModel(name string, model *tabular.Model) ModelMetadata {
	metadata := ModelMetadata{Name: name, Platform: platform, Parameters: model.OutputColumns()}
	for _, field := range model.Fields() {
		metadata.Inputs = append(metadata.Inputs, TensorMetadata{field.Name, selectInputDatatype(field.Type), []int{variableRows, 1}})
	}
	for _, output := range listOutputs(model, variableRows) {
		metadata.Outputs = append(metadata.Outputs, output.TensorMetadata)
	}
	return metadata
}

// selectInputDatatype returns a column type's preferred datatype. Requests may use any other
// datatype that can represent the values.
func selectInputDatatype(columnType table.Type) string {
	switch columnType {
	case table.Number:
		return FP64Tensor
	case table.Boolean:
		return BoolTensor
	default:
		return BytesTensor
	}
}

// Output is one of a model's output tensors.
type Output struct {
	TensorMetadata
	// labels is the model's TypedLabels for a tensor of class labels, and otherwise nil.
	labels   any
	isBinary bool
}

func listOutputs(model *tabular.Model, rowCount int) []Output {
	predictions := Output{TensorMetadata: TensorMetadata{tabular.PredictionsOutput, FP64Tensor, []int{rowCount}}}
	if targetCount := len(model.State().Target.Fields); targetCount > 1 {
		predictions.Shape = append(predictions.Shape, targetCount)
	}
	classCount := len(model.Labels())
	if classCount == 0 {
		return []Output{predictions}
	}
	predictions.labels = model.TypedLabels()
	switch predictions.labels.(type) {
	case []string:
		predictions.Datatype = BytesTensor
	case []int64:
		predictions.Datatype = Int64Tensor
	case []bool:
		predictions.Datatype = BoolTensor
	}
	return []Output{predictions, {TensorMetadata: TensorMetadata{tabular.ProbabilitiesOutput, FP64Tensor, []int{rowCount, classCount}}}}
}
