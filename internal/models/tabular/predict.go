package tabular

import (
	"context"
	"fmt"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/models/eval"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

// PredictOptions holds the options of a prediction, under the API's names.
type PredictOptions struct {
	// Strict rejects a missing value, an unseen category or a value far outside the training range.
	Strict bool `json:"strict"`
	// RejectsEmptyRows rejects a row without any value, as Strict does.
	RejectsEmptyRows bool `json:"-"`
	// Scores keeps the network's raw outputs.
	Scores bool `json:"scores"`
	// DecisionOptions overrides the model's own.
	DecisionOptions
	// Level is the coverage, in (0, 1), of a regression's intervals. Nil requests none.
	Level   *float64     `json:"level"`
	Explain ExplainCount `json:"explain"`
}

// Prediction is the result of Predict.
type Prediction struct {
	eval.Predictions
	Rows int
	// Target describes the classes or the columns of Values.
	Target *features.Target
	// Scores has a column per network output, if PredictOptions.Scores is set.
	Scores []float64
	// Lower and Upper have the shape of Values, if PredictOptions.Level is set.
	Lower, Upper []float64
	// Explanations has an entry for each row and target, if PredictOptions.Explain is set. Each has ContributionCount
	// contributions.
	Explanations      []Explanation
	ContributionCount int
	// Anomalies counts the missing, unseen and out-of-range cells. Warnings describes the first few,
	// before the table's own warnings.
	Anomalies []features.Anomaly
	Warnings  []string

	anomalyCounter features.AnomalyCounter
	table          *table.Table
}

// Predict predicts each row of t. A row's result is bit-identical in any batch. An error that is specific to
// some rows is an *InvalidRowsError.
func (m *Model) Predict(ctx context.Context, t *table.Table, o PredictOptions) (*Prediction, error) {
	t, err := features.ConvertTable(t, m.fields)
	if err != nil {
		return nil, err
	}
	if t.Rows == 0 && len(t.RowErrors) == 0 {
		return nil, fault.New(fault.Unprocessable, "the table has no rows to predict")
	}
	binding := m.encoder.Bind(t.Columns)
	emptyCount, firstEmptyRow := binding.CountEmptyRows(t.Rows)
	if emptyCount > 0 && (emptyCount == t.Rows || o.Strict || o.RejectsEmptyRows) {
		return nil, m.newEmptyRowsError(t, binding, firstEmptyRow)
	}
	p, err := m.predict(ctx, t, binding)
	if err != nil {
		return nil, err
	}
	if o.Strict && len(p.Anomalies) > 0 {
		return nil, m.newStrictError(t, binding, p.Anomalies[0])
	}
	if emptyCount > 0 {
		warning := fmt.Sprintf("%s has no values in any of the model's columns (%s in all); all its inputs were imputed",
			t.DescribeRow(firstEmptyRow), features.FormatCount(emptyCount, "row"))
		p.Warnings = slices.Concat([]string{warning}, p.Warnings)
	}
	if err := m.applyOptions(ctx, p, binding, o); err != nil {
		return nil, err
	}
	return p, nil
}

func (m *Model) applyOptions(ctx context.Context, p *Prediction, binding features.Binding, o PredictOptions) (err error) {
	if !o.Scores {
		p.Scores = nil
	}
	p.Target, err = o.apply(m.target, m.baseline)
	if err != nil {
		return err
	}
	p.Predictions = p.ApplyThreshold(p.Target)
	if o.Level != nil {
		err = m.addIntervals(ctx, p, binding, *o.Level)
	}
	if err == nil && o.Explain > 0 {
		err = m.addExplanations(ctx, p, binding, o.Explain)
	}
	return err
}

// EstimateOptionBytes returns the memory that o adds to PredictionBytes.
func (m *Model) EstimateOptionBytes(rowCount int, o PredictOptions) (bytes int64) {
	if o.Level != nil {
		bytes = 8 * int64(2*rowCount*m.outputCount+min(rowCount, m.blockRows()*parallel.PoolSize())*m.inputCount)
	}
	if o.Explain > 0 {
		bytes += m.estimateExplanationBytes(rowCount, o.Explain)
	}
	return bytes
}

// PredictionBytes estimates the memory that Predict or Evaluate needs for a table of the given row count.
func (m *Model) PredictionBytes(rows int) int64 {
	return 8 * int64(rows) * int64(m.outputCount+len(m.nonNegative)+2*m.classCount+4)
}

func (m *Model) predict(ctx context.Context, t *table.Table, binding features.Binding) (*Prediction, error) {
	parallel.RequestYield()
	buffer := make([]float64, t.Rows*(m.outputCount+m.classCount))
	p := &Prediction{Rows: t.Rows, Target: m.target, Scores: buffer[: t.Rows*m.outputCount : t.Rows*m.outputCount], Warnings: t.Warnings, table: t}
	if m.classCount > 0 {
		p.Classes, p.Probabilities = make([]int, t.Rows), buffer[len(p.Scores):]
	}
	if t.Rows > 0 && t.Rows <= m.blockRows() {
		m.predictBlock(p, binding, 0, t.Rows)
	} else if err := m.predictBlocks(ctx, p, binding); err != nil {
		return nil, err
	}
	if err := checkFinite(t, p.Scores); err != nil {
		return nil, err
	}
	if m.classCount == 0 {
		p.Values = m.clampValues(p.Scores)
	}
	p.Anomalies = p.anomalyCounter.List()
	if p.Anomalies != nil {
		p.Warnings = slices.Concat(m.describeAnomalies(t, p.Anomalies), t.Warnings)
	}
	return p, nil
}

func (m *Model) predictBlocks(ctx context.Context, p *Prediction, binding features.Binding) error {
	return parallel.ForBlocks(ctx, p.Rows, m.blockRows(), func(from, to int) { m.predictBlock(p, binding, from, to) })
}

func (m *Model) predictBlock(p *Prediction, binding features.Binding, from, to int) {
	scores := p.Scores[from*m.outputCount : to*m.outputCount]
	m.scoreBlock(scores, func(inputs []float64) { binding.Encode(inputs, from, to, &p.anomalyCounter) })
	if m.classCount > 0 {
		m.calibration.Classify(p.Classes[from:to], p.Probabilities[from*m.classCount:to*m.classCount], scores)
	}
}

func (m *Model) describeAnomalies(t *table.Table, anomalies []features.Anomaly) []string {
	return features.TruncateWarnings(anomalies, func(a features.Anomaly) string {
		handling := map[features.AnomalyKind]string{
			features.Missing:    "it was imputed",
			features.Unseen:     "it was taken as no category in particular",
			features.OutOfRange: "the prediction may be unreliable",
		}
		return m.describeAnomaly(t, a) + "; " + handling[a.Kind]
	})
}

func (m *Model) describeAnomaly(t *table.Table, a features.Anomaly) string {
	f, column := &m.encoder.Features[a.Feature], t.Columns[a.Feature]
	location := t.DescribeRow(a.FirstRow)
	if a.Cells > 1 {
		location += fmt.Sprintf(" (and %s)", features.FormatCount(a.Cells-1, "more row"))
	}
	switch a.Kind {
	case features.Missing:
		return fmt.Sprintf("%s: column %.80q has a missing value", location, f.Field.Name)
	case features.Unseen:
		return fmt.Sprintf("%s: column %.80q has a category unseen in training, %.80q", location, f.Field.Name, features.FormatCell(column, a.FirstRow))
	}
	rounded := f.Range.Round() // Any key that may predict reads this text.
	return fmt.Sprintf("%s: column %.80q holds %s, far outside the training range of about %s to %s", location, f.Field.Name,
		features.FormatCell(column, a.FirstRow), features.FormatValue(f.Field, rounded.Min), features.FormatValue(f.Field, rounded.Max))
}
