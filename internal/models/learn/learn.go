// Package learn defines the interface that a training algorithm implements, and the code that the algorithms share.
package learn

import (
	"context"
	"encoding/json"
	"io"

	"github.com/radialine/radialine/internal/onnx"
)

// Task is the kind of prediction that a model makes.
type Task string

// The tasks. An Algorithm treats Forecast as a regression on lag windows.
const (
	Classification Task = "classification"
	Regression     Task = "regression"
	Forecast       Task = "forecast"
)

// Algorithm is one type of network with its training rules. It is stateless.
type Algorithm interface {
	Describe() Description
	// Check rejects params that are invalid for shape or exceed shape.Limits. Otherwise it returns the bytes
	// that Fit may allocate in addition to the training set.
	Check(shape DatasetShape, params Params) (memory int64, err error)
	// Fit trains a network. It uses the values in params unchanged and selects the others. The result is
	// deterministic for any thread count. Fit returns promptly after ctx is canceled.
	Fit(ctx context.Context, set *TrainingSet, params Params) (*Result, error)
	// Load reads what Network.Save wrote, and rejects any other input.
	Load(r io.Reader) (Network, error)
}

// Description is the public metadata of an Algorithm.
type Description struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Tasks   []Task `json:"tasks"`
	// SupportsWarmStart reports whether Fit accepts a TrainingSet.WarmStart.
	SupportsWarmStart bool        `json:"continues"`
	Params            []ParamSpec `json:"settings"`
	// RefitsFromScratch is true if Result.Refit is always nil, so that the final fit on all rows can run
	// concurrently with the validation fit.
	RefitsFromScratch bool `json:"-"`
}

// A Network is a trained function of encoded inputs. It is immutable and safe for concurrent use.
type Network interface {
	// Dims returns the numbers of inputs and outputs.
	Dims() (inputs, outputs int)
	// Scores writes the raw outputs for the rows of x into dst. Both are row-major and dense.
	// A row's scores do not depend, in any bit, on the other rows or their number.
	Scores(dst, x []float64)
	// Weights returns the parameters by their public names, ready for JSON.
	Weights() map[string]any
	// ONNX adds Scores to a graph, for a matrix x of doubles.
	ONNX(g *onnx.Graph, x onnx.Value) onnx.Value
	Save(w io.Writer) error
}

// Linear is a Network whose output k is weights[k]·x + bias[k], so that its coefficients can be
// restated in the table's own units.
type Linear interface {
	Coefficients() (weights [][]float64, bias []float64)
}

// StopReason is the reason that training ended.
type StopReason string

// The reasons to stop.
const (
	Converged StopReason = "converged"
	Stalled   StopReason = "stalled"
	MaxEpochs StopReason = "max_epochs"
)

// Result is a trained network and its training summary.
type Result struct {
	Network Network
	// Params holds the effective value of every parameter.
	Params Params
	// Epochs counts the epochs, or the steps, of the run that gave Network.
	Epochs     int
	StopReason StopReason
	Warnings   []string
	// Trace is set when params.trace is true.
	Trace *Trace
	// OutOfSample holds out-of-sample scores for rows of the training set, where tuning produced them.
	OutOfSample *RowScores
	// HasLogits is true if the class scores are fitted as logits: the probabilities are about their softmax or,
	// for a single output, its logistic function.
	HasLogits bool
	// RowWeights is set by a recursive update of TrainingSet.WarmStart.
	RowWeights RowWeights
	// Refit, if set, trains on the same training set with more rows, reusing this fit's tuning and
	// work. It may be called once. Without it, the caller runs Fit again.
	Refit func(ctx context.Context, set *TrainingSet) (*Result, error)
}

// RowScores holds a network's outputs, row-major, for the listed rows of a training set.
type RowScores struct {
	Rows   []int
	Scores []float64
}

// Trace is the textbook training table: a row per pattern presented or, for an RBF network, the matrix G.
type Trace struct {
	Columns []string    `json:"columns"`
	Rows    [][]float64 `json:"rows"`
	// Truncated is true if rows were omitted to stay within Limits.MaxTraceCells.
	Truncated bool `json:"truncated"`
	// InitialWeights has a row for each unit of the first layer: its weights, then its bias.
	InitialWeights [][]float64 `json:"initial_weights,omitempty"`
	// Inputs defines x1, x2, … in terms of the table's columns.
	Inputs []TraceInput `json:"inputs,omitempty"`
	// Classes lists the labels in output order. With two classes, the target is −1 for the first and +1 for the second.
	Classes []json.RawMessage `json:"classes,omitempty"`
}

// TraceInput describes an encoded input, which is (value − Center) / Scale.
type TraceInput struct {
	Name   string  `json:"name"`
	Center float64 `json:"center"`
	Scale  float64 `json:"scale"`
}
