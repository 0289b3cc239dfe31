package learn

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Limits bounds the size of one job. The tags declare each field as a server flag.
type Limits struct {
	MaxClasses    int `name:"max-classes" type:"count" help:"Maximum classes in a target."`
	MaxCenters    int `name:"max-centers" type:"count" help:"Maximum centers of an RBF network."`
	MaxHidden     int `name:"max-hidden" type:"count" help:"Maximum hidden units of a MADALINE."`
	MaxEpochs     int `name:"max-epochs" type:"count" help:"Maximum epochs of a job."`
	MaxRestarts   int `name:"max-restarts" type:"count" help:"Maximum random restarts of a training run."`
	MaxTraceCells int `name:"max-trace-cells" type:"count" help:"Maximum cells in a job's trace."`
	MaxLags       int `name:"max-lags" type:"count" help:"Maximum lags of a forecast."`
	MaxHorizon    int `name:"max-horizon" type:"count" help:"Maximum steps of a forecast."`
	MaxGapFill    int `name:"max-gap-fill" type:"count" help:"Maximum factor by which gap filling may lengthen a series."`
	// WorkspaceBytes, unless it is 0, bounds the memory of a size that training selects itself, such as a
	// center count or a sample. It never changes a size that the user gave.
	WorkspaceBytes int64 `kong:"-"`
}

// ClampToWorkspace reduces an automatic count to what WorkspaceBytes can hold.
func (l Limits) ClampToWorkspace(count int, bytesPerItem int64) int {
	if l.WorkspaceBytes == 0 {
		return count
	}
	return int(min(int64(count), l.WorkspaceBytes/bytesPerItem))
}

// DefaultLimits returns the limits that apply unless a flag changes them.
func DefaultLimits() Limits {
	return Limits{
		MaxClasses: 1000, MaxCenters: 20_000, MaxHidden: 4096, MaxEpochs: 1_000_000, MaxRestarts: 100,
		MaxTraceCells: 1_000_000, MaxLags: 10_000, MaxHorizon: 10_000, MaxGapFill: 10,
	}
}

// Loss is the error measure that a regression minimizes. The zero value means SquaredLoss.
type Loss string

// The values of the option loss.
const (
	SquaredLoss  Loss = "squared"
	AbsoluteLoss Loss = "absolute"
	HuberLoss    Loss = "huber"
	PoissonLoss  Loss = "poisson"
)

// IsSquared reports whether l is the squared error, by name or by default.
func (l Loss) IsSquared() bool { return l == "" || l == SquaredLoss }

// DatasetShape describes a training set before its table is encoded.
type DatasetShape struct {
	Task                  Task
	Rows, Inputs, Outputs int
	// HeldOutRows is the largest number of Rows that a fit of the job leaves out, and Columns counts the table columns
	// of the inputs. Both are set only for Algorithm.Check, and may be 0.
	HeldOutRows, Columns int
	// Textbook selects the unmodified textbook rules: no shuffling, restarts, ridge or relevance.
	Textbook bool
	Loss     Loss
	// IsWeighted is true if the rows have weights.
	IsWeighted bool
	Limits     Limits
}

// TrainingSet is an encoded table to train on. Algorithms never change it.
type TrainingSet struct {
	Task Task
	// X holds the encoded inputs, all finite, with a stride equal to its width.
	X *mat.Dense
	// T holds a row of targets for each row of X: ±1 for classes, in one column if there are two
	// and in a column each if more; otherwise the values in their own units.
	T *mat.Dense
	// Rows lists the rows to train on, in ascending order.
	Rows []int
	// ValidationRows lists rows whose loss may be reported in the history. They must not affect the fit.
	ValidationRows []int
	// Labels holds the class of each row of X, and is nil unless the task is classification.
	Labels []int
	// FeatureIndexes gives, for each input, the index of the table column that it came from: the inputs
	// of one one-hot code share an index. Nil means a column for each input.
	FeatureIndexes []int
	// Weights holds a finite, non-negative weight for each row of X. Nil means equal weights.
	Weights []float64
	Loss    Loss
	// Groups holds a group id for each row of X, or is nil. A split for tuning keeps a group together.
	Groups []int32
	// Times holds a time for each row of X, or is nil. A split for tuning then holds out the latest rows first.
	Times []float64
	// WillRefit is true if the caller only scores this fit, and then calls Result.Refit for the final
	// network. An algorithm may then return the networks that it tuned on.
	WillRefit bool
	// WarmStart is a network of the same algorithm to warm-start from, or nil.
	WarmStart Network
	// WarmStartRows is the effective number of rows that WarmStart was trained on.
	WarmStartRows float64
	Seed          uint64
	Textbook      bool
	Limits        Limits
	Observer      Observer
}

// Shape returns the training set's shape.
func (set *TrainingSet) Shape() DatasetShape {
	_, inputs := set.X.Dims()
	_, outputs := set.T.Dims()
	return DatasetShape{
		Task: set.Task, Rows: len(set.Rows), Inputs: inputs, Outputs: outputs,
		Textbook: set.Textbook, Loss: set.Loss, IsWeighted: set.Weights != nil, Limits: set.Limits,
	}
}

// Rand returns the generator for one use of the training set's seed. Different streams are independent.
func (set *TrainingSet) Rand(stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(set.Seed, stream))
}

// Epoch is one entry of a job's history: a pass over the rows, a k-means iteration or a tuning step. Its
// metrics are finite, and nil where they do not apply.
type Epoch struct {
	Phase           string
	Loss            float64
	ValidationLoss  *float64
	MaxWeightChange *float64
}

// Observer receives a fit's history and progress. Calls come from one goroutine at a time, in an
// order that the seed fixes. The zero Observer discards them.
type Observer struct {
	OnEpoch    func(Epoch)
	OnProgress func(phase string, fraction float64)
}

// ReportEpoch reports a history entry.
func (o Observer) ReportEpoch(e Epoch) {
	if o.OnEpoch != nil {
		o.OnEpoch(e)
	}
}

// ReportProgress reports the completed fraction of the fit, from 0 to 1.
func (o Observer) ReportProgress(phase string, fraction float64) {
	if o.OnProgress != nil {
		o.OnProgress(phase, fraction)
	}
}

// IsWide reports whether an unregularized linear fit would overfit: its excess error on new rows is inputs / (rows
// − inputs) times the noise variance. Small tables are excluded, as are forecasts, which select their own inputs.
func (s DatasetShape) IsWide() bool {
	const minRows, minInputs, rowsPerInput = 20, 10, 5
	return s.Task != Forecast && s.Rows >= minRows && s.Inputs >= minInputs && s.Rows < rowsPerInput*s.Inputs
}
