package tabular

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/kernel"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

// Importance is a feature's permutation importance: the increase in squared error when its values are permuted,
// as a fraction of the baseline's squared error. For a regression it is the decrease in r².
type Importance struct {
	Name       string  `json:"name"`
	Importance float64 `json:"importance"`
	// Shared reports that the table was too wide to permute each feature separately. The features least
	// correlated with the target were permuted together, and divide the result equally.
	Shared bool `json:"shared,omitempty"`
}

// permutationImportance scores rows[i] with feature values taken from permutedRows[i].
type permutationImportance struct {
	*training
	predictor          *predictor
	rows, permutedRows []int
}

// computeImportance measures the features' importance to p on rows, and sorts them in descending order.
func (t *training) computeImportance(ctx context.Context, p *predictor, rows []int, baseline eval.Baseline, epochs int) ([]Importance, error) {
	samples, individualCount := computeImportanceBudget(p.estimateRowCost(), t.Rows.Count, epochs, len(t.Encoder.Features))
	s := permutationImportance{training: t, predictor: p}
	s.sampleRows(rows, samples)
	original, err := p.scoreRows(ctx, t.data.X, s.rows)
	if err != nil {
		return nil, err
	}
	before := t.newEvaluationSet(p, original, baseline)
	originalLoss, baselineLoss := floats.Sum(before.ComputeLosses()), floats.Sum(before.PredictBaseline().ComputeLosses())

	groups := s.groupFeatures(individualCount)
	importances := make([]Importance, len(t.Encoder.Features))
	err = parallel.For(ctx, len(groups), func(i int) {
		after := before
		after.Predicted = p.predictFromScores(s.scorePermuted(ctx, groups[i]))
		increase := *cmp.Or(eval.FiniteOrNil((floats.Sum(after.ComputeLosses())-originalLoss)/baselineLoss), new(0.0))
		for _, feature := range groups[i] {
			importances[feature] = Importance{t.Encoder.Features[feature].Field.Name, increase / float64(len(groups[i])), len(groups[i]) > 1}
		}
	})
	slices.SortStableFunc(importances, func(a, b Importance) int { return cmp.Compare(b.Importance, a.Importance) })
	return importances, err
}

// computeImportanceBudget returns the sample size per feature, and the number of features to permute separately.
// The budget is 1/16 of the rows that the fit processed, and at least minWork multiplications.
func computeImportanceBudget(estimateRowCost, rows, epochs, featureCount int) (samples, individualCount int) {
	const minWork, maxEpochs, minSamples, maxSamples, minIndividualCount = 1 << 26, 32, 32, 1000, 64
	const rowOverhead = 512 // gathering, calibrating and scoring a row, as multiplications
	budget := max(minWork/(estimateRowCost+rowOverhead), rows*min(epochs, maxEpochs)/16)
	if rows > trainSampleRows {
		budget = min(budget, max(minWork/(estimateRowCost+rowOverhead), rows/8))
	}
	samples = min(max(budget/featureCount, minSamples), maxSamples)
	return samples, max(budget/samples, minIndividualCount)
}

// sampleRows draws up to samples rows. If there are fewer, each is repeated with different permuted rows.
func (pi *permutationImportance) sampleRows(rows []int, samples int) {
	const maxRepeats = 8
	random := pi.data.Rand(importanceStream)
	distinct := table.Gather(rows, features.SampleIndexes(len(rows), samples, random))
	pi.rows = slices.Repeat(distinct, min(samples/len(distinct), maxRepeats))
	for range pi.rows {
		pi.permutedRows = append(pi.permutedRows, random.IntN(pi.Rows.Count))
	}
}

// groupFeatures returns the sets of features to permute together: individualCount singletons, then the rest.
func (pi *permutationImportance) groupFeatures(individualCount int) [][]int {
	order := features.Sequence(len(pi.Encoder.Features))
	if len(order) <= individualCount+1 {
		return slices.Collect(slices.Chunk(order, 1))
	}
	maxCorrelations := pi.computeMaxCorrelations()
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(maxCorrelations[b], maxCorrelations[a]) })
	return append(slices.Collect(slices.Chunk(order[:individualCount], 1)), order[individualCount:])
}

// computeMaxCorrelations returns each feature's largest absolute correlation between one of its inputs and
// one of the first maxTargets outputs, on a sample of the rows.
func (pi *permutationImportance) computeMaxCorrelations() []float64 {
	const cells, minRows, maxTargets = 1 << 20, 200, 10
	rows := features.SampleIndexes(pi.Rows.Count, max(cells/pi.Encoder.Inputs, minRows), pi.data.Rand(importanceStream))
	x, t := standardizeColumns(pi.data.X, rows, pi.Encoder.Inputs), standardizeColumns(pi.data.T, rows, min(pi.Target.Outputs(), maxTargets))
	var correlations mat.Dense
	correlations.Mul(x.T(), t)
	maxCorrelations := make([]float64, len(pi.Encoder.Features))
	for feature, f := range pi.Encoder.Features {
		for input := f.Offset; input < f.Offset+f.Width; input++ {
			maxCorrelations[feature] = max(maxCorrelations[feature], floats.Norm(correlations.RawRowView(input), math.Inf(1)))
		}
	}
	return maxCorrelations
}

// standardizeColumns returns the first columns of the listed rows, centered and scaled to unit norm.
func standardizeColumns(m *mat.Dense, rows []int, columns int) *mat.Dense {
	means, squares := make([]float64, columns), make([]float64, columns)
	for _, row := range rows {
		kernel.Axpy(1/float64(len(rows)), m.RawRowView(row)[:columns], means)
	}
	result := mat.NewDense(len(rows), columns, nil)
	for i, row := range rows {
		for j, value := range floats.SubTo(result.RawRowView(i), m.RawRowView(row)[:columns], means) {
			squares[j] += value * value
		}
	}
	for j, square := range squares {
		squares[j] = cmp.Or(math.Sqrt(square), 1)
	}
	for i := range rows {
		floats.Div(result.RawRowView(i), squares)
	}
	return result
}

// scorePermuted scores the rows with a group of features permuted. It returns early if ctx is canceled.
func (pi *permutationImportance) scorePermuted(ctx context.Context, group []int) []float64 {
	p := pi.predictor
	scores := make([]float64, len(pi.rows)*p.outputCount)
	for from := 0; from < len(pi.rows) && ctx.Err() == nil; from += p.blockRows() {
		to := min(from+p.blockRows(), len(pi.rows))
		p.scoreBlock(scores[from*p.outputCount:to*p.outputCount], func(inputs []float64) {
			for i := from; i < to; i++ {
				pi.permuteRow(inputs[(i-from)*p.inputCount:], i, group)
			}
		})
	}
	return scores
}

func (pi *permutationImportance) permuteRow(dst []float64, sample int, group []int) {
	copy(dst, pi.data.X.RawRowView(pi.rows[sample]))
	source := pi.data.X.RawRowView(pi.permutedRows[sample])
	for _, feature := range group {
		f := &pi.Encoder.Features[feature]
		copy(dst[f.Offset:], source[f.Offset:][:f.Width])
	}
}
