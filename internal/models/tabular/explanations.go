package tabular

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/explain"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

// maxExplainedRows bounds a request's time, since a row costs about a thousand predictions.
const maxExplainedRows = 100_000

// ExplainCount is the option explain: the number of contributions per explanation, or 0 for no explanations.
type ExplainCount int

// UnmarshalText reads a count, or "all".
func (c *ExplainCount) UnmarshalText(text []byte) error {
	if string(text) == "all" {
		*c = math.MaxInt
		return nil
	}
	count, err := strconv.Atoi(string(text))
	if err != nil || count < 0 {
		return errors.New("a number of features, or all")
	}
	*c = ExplainCount(count)
	return nil
}

// Explanation attributes one row's value of one target, or its probability of one class, to the features.
type Explanation struct {
	// Class is the class whose probability is explained, in a classification.
	Class int
	// Base is the result for the reference row.
	Base float64
	// Contributions is sorted by descending magnitude.
	Contributions []Contribution
}

// Contribution is the Shapley value of the feature at an index in Model.Fields.
type Contribution struct {
	Feature int
	Value   float64
}

// GetInput returns a feature's name, and its cell in a predicted row.
func (p *Prediction) GetInput(feature, row int) (name string, cell table.KeptCell) {
	column := p.table.Columns[feature]
	switch {
	case column.IsMissing(row):
		return column.Name, cell
	case column.Type == table.Number || column.Type == table.Boolean:
		cell.Type = table.JSONLiteral
	default:
		cell.Type = table.JSONString
	}
	cell.Text = features.FormatCell(column, row)
	return column.Name, cell
}

// encodeReferenceRow returns the inputs that stand for absent features: a number's training mean, an unseen category,
// and a missing time or text. They derive from the encoder alone, so they hold no training row.
func (m *Model) encodeReferenceRow() []float64 {
	columns := make([]*table.Column, len(m.fields))
	for i, f := range m.encoder.Features {
		columns[i] = &table.Column{Field: f.Field}
		switch {
		case f.Categories != nil:
			columns[i].Codes, columns[i].Levels = []int32{0}, []string{"\x00unseen category"}
		case f.Field.Type == table.Text:
			columns[i].Codes = []int32{-1}
		case f.Field.Type == table.Time && f.Encoding.Kind() == "calendar":
			columns[i].Numbers = []float64{math.NaN()}
		default:
			columns[i].Numbers = []float64{f.Range.Mean}
		}
	}
	inputs := make([]float64, m.inputCount)
	m.encoder.Bind(columns).Encode(inputs, 0, 1, nil)
	return inputs
}

func (m *Model) newExplainer() explain.Explainer {
	e := explain.Explainer{Reference: m.encodeReferenceRow(), OutputCount: len(m.target.Fields), BlockRows: m.blockRows()}
	for _, f := range m.encoder.Features {
		e.Features = append(e.Features, explain.Span{From: f.Offset, To: f.Offset + f.Width})
	}
	return e
}

// estimateExplanationBytes covers the results and each worker's buffers.
func (m *Model) estimateExplanationBytes(rowCount int, count ExplainCount) int64 {
	const bytesPerExplanation, bytesPerContribution = 48, 16
	explainer := m.newExplainer()
	perRow := int64(len(m.target.Fields) * (bytesPerExplanation + bytesPerContribution*min(int(count), len(m.fields))))
	perWorker := explainer.EstimateBytes() + m.PredictionBytes(m.blockRows())
	return int64(rowCount)*perRow + int64(min(rowCount, parallel.PoolSize()))*perWorker
}

// addExplanations sets p.Explanations.
func (m *Model) addExplanations(ctx context.Context, p *Prediction, binding features.Binding, count ExplainCount) error {
	const rowsPerTask = 4
	if p.Rows > maxExplainedRows {
		return fault.New(fault.TooLarge, "explain takes at most %d rows in a request, not %d", maxExplainedRows, p.Rows)
	}
	template, targetCount := m.newExplainer(), len(m.target.Fields)
	p.Explanations, p.ContributionCount = make([]Explanation, p.Rows*targetCount), min(int(count), len(m.fields))
	sums := make([]float64, p.Rows)
	err := parallel.ForBlocks(ctx, p.Rows, rowsPerTask, func(from, to int) {
		explainer, inputs := template, make([]float64, m.inputCount)
		for row := from; row < to; row++ {
			binding.Encode(inputs, row, row+1, nil)
			class := m.selectExplainedClass(p, row)
			base, contributions, err := explainer.Explain(ctx, inputs, m.newExplainedFunction(class))
			if err != nil {
				return // It is ctx's error.
			}
			for k := range targetCount {
				ranked := rankContributions(contributions[k:], targetCount)
				p.Explanations[row*targetCount+k] = Explanation{class, base[k], slices.Clone(ranked[:p.ContributionCount])}
			}
			for _, value := range slices.Concat(base, contributions) {
				sums[row] += value
			}
		}
	})
	return cmp.Or(err, ctx.Err(), checkFinite(p.table, sums))
}

// selectExplainedClass returns the positive of two classes, or the predicted one of more.
func (m *Model) selectExplainedClass(p *Prediction, row int) int {
	if m.classCount > 2 {
		return p.Classes[row]
	}
	return m.baseline.FindPositive(p.Target)
}

// newExplainedFunction returns the map from inputs to a regression's values, or to the probability of class.
func (m *Model) newExplainedFunction(class int) explain.Function {
	if m.classCount == 0 {
		return func(dst, inputs []float64) {
			m.network.Scores(dst, inputs)
			copy(dst, m.clampValues(dst))
		}
	}
	scores, probabilities := make([]float64, m.blockRows()*m.outputCount), make([]float64, m.blockRows()*m.classCount)
	classes := make([]int, m.blockRows())
	return func(dst, inputs []float64) {
		n := len(dst)
		m.network.Scores(scores[:n*m.outputCount], inputs)
		m.calibration.Classify(classes[:n], probabilities[:n*m.classCount], scores[:n*m.outputCount])
		for i := range dst {
			dst[i] = probabilities[i*m.classCount+class]
		}
	}
}

// rankContributions reads values[feature × stride] for each feature.
func rankContributions(values []float64, stride int) []Contribution {
	var ranked []Contribution
	for i := 0; i < len(values); i += stride {
		ranked = append(ranked, Contribution{i / stride, values[i]})
	}
	slices.SortStableFunc(ranked, func(a, b Contribution) int { return cmp.Compare(math.Abs(b.Value), math.Abs(a.Value)) })
	return ranked
}
