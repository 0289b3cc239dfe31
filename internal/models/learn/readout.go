package learn

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/kernel"
)

// Readout is a Network whose output weights can be updated while its hidden units stay fixed.
type Readout interface {
	Network
	// CountCoefficients returns the number of columns of Linearization.Jacobian.
	CountCoefficients() int
	// Linearize differentiates one output at the rows of x. The outputs of a classification share one Jacobian.
	Linearize(x blas64.General, output int) Linearization
}

// Linearization describes a Readout in terms of coefficients that are 0 at its current weights.
type Linearization struct {
	// Jacobian has a row for each input row, and a column for each coefficient. The coefficients are scaled so
	// that a typical row has a squared norm of the order of 1.
	Jacobian blas64.General
	// Apply returns a new network. coefficients has a row for each output, from the differentiated one on.
	Apply func(coefficients blas64.General) (Readout, error)
}

const (
	// A step's time is cubic in its rows. maxJacobianValues bounds its memory, down to minStepRows.
	minStepRows, maxStepRows, maxJacobianValues = 16, 1024, 1 << 22
	// maxStepCount bounds the time of an update. Beyond it, each step samples its span of the rows.
	maxStepCount = 32
)

// EstimateUpdateBytes bounds the memory of UpdateReadout for a network with at most coefficientCount coefficients.
func EstimateUpdateBytes(shape DatasetShape, coefficientCount int64) int64 {
	rows := int64(min(shape.Rows, maxStepRows))
	jacobianValues := max(min(rows*coefficientCount, maxJacobianValues), minStepRows*coefficientCount)
	return 8 * (2*jacobianValues + rows*(3*rows+int64(shape.Inputs+8*shape.Outputs)))
}

// UpdateReadout updates start by recursive least squares where the scatter matrix of the earlier rows is unknown.
// The new rows' own scatter, times the ratio of the weights, stands for it. With α = RowWeights.BatchFraction, the
// change δ of the outputs then minimizes
//
//	Σ (α·residual − δ)² + λ·|coefficients|²
//
// The ridge λ maximizes the marginal likelihood of the residuals, so residuals that are only noise change almost
// nothing. If hasLogits is set, the loss is the cross-entropy with the targets α·label + (1 − α)·old probability.
func UpdateReadout(ctx context.Context, set *TrainingSet, start Readout, forgetting float64, hasLogits bool) (*Result, error) {
	const sampleStream = 1 << 61
	set, err := set.NormalizeWeights()
	if err != nil {
		return nil, err
	}
	rowCount, shape, random := len(set.Rows), set.Shape(), set.Rand(sampleStream)
	stepRows := max(minStepRows, min(maxJacobianValues/start.CountCoefficients(), maxStepRows))
	stepCount := min((rowCount+stepRows-1)/stepRows, maxStepCount)
	outputCount := 1
	if set.Task == Classification {
		outputCount = shape.Outputs
	}
	// Without forgetting the order has no meaning, and in a sorted table one step would see a single class.
	rows := slices.Clone(set.Rows)
	if forgetting == 1 {
		random.Shuffle(rowCount, func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	}
	weights := RowWeights{Retained: set.WarmStartRows}
	for i := range stepCount {
		span := rows[i*rowCount/stepCount : (i+1)*rowCount/stepCount]
		weights = ComputeRowWeights(weights.Total(), len(span), forgetting)
		step := newReadoutStep(set, SampleRows(span, stepRows, random), weights.BatchFraction(), hasLogits)
		for output := 0; output < shape.Outputs; output += outputCount {
			start, err = step.updateOutputs(ctx, start, output, outputCount)
			if err != nil {
				return nil, err
			}
		}
		set.Observer.ReportEpoch(Epoch{Phase: "update", Loss: step.computeLoss(start)})
		set.Observer.ReportProgress("training", float64(i+1)/float64(stepCount))
	}
	return &Result{
		Network: start, Params: Params{"forgetting": forgetting}, Epochs: stepCount, StopReason: Converged, HasLogits: hasLogits,
		RowWeights: ComputeRowWeights(set.WarmStartRows, rowCount, forgetting),
	}, ctx.Err()
}

// readoutStep is one step of UpdateReadout.
type readoutStep struct {
	set           *TrainingSet
	rows          []int
	x             blas64.General
	batchFraction float64
	hasLogits     bool
}

func newReadoutStep(set *TrainingSet, rows []int, batchFraction float64, hasLogits bool) readoutStep {
	x := kernel.NewMatrix(len(rows), set.Shape().Inputs)
	for i, row := range rows {
		copy(kernel.Row(x, i), set.X.RawRowView(row))
	}
	return readoutStep{set, rows, x, batchFraction, hasLogits}
}

// computeResiduals returns the scores of count outputs, and their residuals. Those of logits are probabilities.
func (s readoutStep) computeResiduals(network Network, first, count int) (scores, residuals blas64.General) {
	all := kernel.NewMatrix(len(s.rows), s.set.Shape().Outputs)
	network.Scores(all.Data, s.x.Data)
	scores, residuals = kernel.NewMatrix(all.Rows, count), kernel.NewMatrix(all.Rows, count)
	for i, row := range s.rows {
		predictions := kernel.Row(residuals, i)
		copy(kernel.Row(scores, i), kernel.Row(all, i)[first:])
		copy(predictions, kernel.Row(scores, i))
		if s.hasLogits {
			convertToProbabilities(predictions)
		}
		for k, target := range s.set.T.RawRowView(row)[first:][:count] {
			if s.hasLogits {
				target = (target + 1) / 2
			}
			predictions[k] = target - predictions[k]
		}
	}
	return scores, residuals
}

func (s readoutStep) computeLoss(network Network) float64 {
	_, residuals := s.computeResiduals(network, 0, s.set.Shape().Outputs)
	return ClampToFinite(floats.Dot(residuals.Data, residuals.Data) / float64(len(residuals.Data)))
}

// updateOutputs solves for count outputs in the dual form: coefficients = Jᵀc, with (JJᵀ + λI)·c = α·residuals.
func (s readoutStep) updateOutputs(ctx context.Context, network Readout, first, count int) (Readout, error) {
	scores, dual := s.computeResiduals(network, first, count)
	boundInfluence(dual.Data, s.set.Loss)
	for i, row := range s.rows {
		floats.Scale(s.batchFraction*s.set.GetWeight(row), kernel.Row(dual, i))
	}
	expectedChange := slices.Clone(dual.Data)
	linearization := network.Linearize(s.x, first)
	var transposed kernel.PackedMatrix
	transposed.PackTransposed(linearization.Jacobian)
	gram := kernel.NewMatrix(len(s.rows), len(s.rows))
	transposed.AddProduct(gram, linearization.Jacobian)
	ridge := selectRidge(ctx, gram, dual)
	var err error
	if s.hasLogits {
		err = solveCrossEntropy(ctx, gram, ridge, scores, dual)
	} else {
		err = factorizeWithRidge(ctx, gram, ridge)
		if err == nil {
			kernel.SolveCholesky(gram, dual)
		}
	}
	if err != nil {
		// Only inputs of extreme magnitude make the matrix indefinite. The step is then skipped.
		return network, ctx.Err()
	}
	coefficients := kernel.NewMatrix(count, linearization.Jacobian.Cols)
	blas64.Gemm(blas.Trans, blas.NoTrans, 1, dual, linearization.Jacobian, 0, coefficients)
	if s.hasLogits {
		return linearization.Apply(coefficients)
	}
	// A log link can overshoot, so the step is halved until it reduces the objective.
	const maxHalvings = 12
	for range maxHalvings {
		if updated, err := linearization.Apply(coefficients); err == nil {
			change, _ := s.computeResiduals(updated, first, count)
			floats.Sub(change.Data, scores.Data)
			if floats.Distance(change.Data, expectedChange, 2) <= floats.Norm(expectedChange, 2) {
				return updated, nil
			}
		}
		floats.Scale(0.5, coefficients.Data)
	}
	return network, ctx.Err()
}

// boundInfluence replaces residuals by the influence function of a robust loss, which gives a one-step M-estimate.
func boundInfluence(residuals []float64, loss Loss) {
	if loss != AbsoluteLoss && loss != HuberLoss {
		return
	}
	magnitudes := make([]float64, len(residuals))
	for i, residual := range residuals {
		magnitudes[i] = math.Abs(residual)
	}
	slices.Sort(magnitudes)
	median := magnitudes[(len(magnitudes)-1)/2]
	for i, residual := range residuals {
		// Huber's threshold of 1.345 standard deviations is twice the median absolute residual of normal noise.
		residuals[i] = max(-2*median, min(residual, 2*median))
		if loss == AbsoluteLoss && residual != 0 {
			residuals[i] = math.Copysign(median, residual)
		}
	}
}
