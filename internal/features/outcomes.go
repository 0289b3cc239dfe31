package features

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/table"
)

// Outcomes holds a class or target values for each of a set of rows.
type Outcomes struct {
	// Classes indexes Target.Labels, with -1 for an unknown label. It is nil for regression.
	Classes []int
	// Values holds a regression's targets, row-major, with Width columns.
	Values []float64
	Width  int
	// Weights holds a positive weight for each row. Nil means equal weights.
	Weights []float64
}

// ReadOutcomes reads the target from columns that match its fields, in rows where none is missing.
func (t *Target) ReadOutcomes(columns []*table.Column, rows Rows) Outcomes {
	if t.Labels != nil {
		return Outcomes{Classes: t.readClasses(rows.selectCells(columns[0]))}
	}
	if len(columns) == 1 {
		return Outcomes{Values: rows.selectCells(columns[0]).Numbers, Width: 1}
	}
	outcomes := Outcomes{Values: make([]float64, rows.Count*len(columns)), Width: len(columns)}
	for k, column := range columns {
		for row, value := range rows.selectCells(column).Numbers {
			outcomes.Values[row*len(columns)+k] = value
		}
	}
	return outcomes
}

func (t *Target) readClasses(column *table.Column) []int {
	classes, byCode := make([]int, len(column.Codes)), t.findClasses(column.Levels)
	for row, code := range column.Codes {
		classes[row] = byCode[code]
	}
	return classes
}

// FindClass returns the index in Labels of text, or -1.
func (t *Target) FindClass(text string) int { return t.findClasses([]string{text})[0] }

// findClasses returns the index in Labels of each text, or -1.
func (t *Target) findClasses(texts []string) []int {
	labels := make([]string, len(t.Labels))
	for class, label := range t.Labels {
		labels[class] = label.Text
	}
	index, classes := table.NewLabelIndex(t.Fields[0], labels), make([]int, len(texts))
	for i, text := range texts {
		classes[i] = index.Find(text)
	}
	return classes
}

// Matrix returns the training targets: the values themselves, or ±1 for classes.
func (t *Target) Matrix(outcomes Outcomes) *mat.Dense {
	outputs := t.Outputs()
	if t.Labels == nil {
		return mat.NewDense(outcomes.RowCount(), outputs, outcomes.Values)
	}
	data := slices.Repeat([]float64{-1}, outcomes.RowCount()*outputs)
	for row, class := range outcomes.Classes {
		if outputs > 1 {
			data[row*outputs+class] = 1
		} else if class == 1 {
			data[row] = 1
		}
	}
	return mat.NewDense(outcomes.RowCount(), outputs, data)
}

// RowCount returns the number of rows.
func (o Outcomes) RowCount() int {
	if o.Classes != nil {
		return len(o.Classes)
	}
	return len(o.Values) / o.Width
}

// GetWeight returns a row's weight, which is 1 without Weights.
func (o Outcomes) GetWeight(row int) float64 {
	if o.Weights == nil {
		return 1
	}
	return o.Weights[row]
}

// Take returns the outcomes of the listed rows.
func (o Outcomes) Take(rows []int) Outcomes {
	if o.Weights != nil {
		o.Weights = table.Gather(o.Weights, rows)
	}
	if o.Classes != nil {
		return Outcomes{Classes: table.Gather(o.Classes, rows), Weights: o.Weights}
	}
	return Outcomes{Values: GatherRows(o.Values, o.Width, rows), Width: o.Width, Weights: o.Weights}
}

// SumWeights returns the total weight of the rows.
func (o Outcomes) SumWeights() float64 {
	if o.Weights == nil {
		return float64(o.RowCount())
	}
	return floats.Sum(o.Weights)
}

// ApplyWeights scales a value for each row, in place, so that their mean becomes their weighted mean.
func (o Outcomes) ApplyWeights(values []float64) {
	if o.Weights != nil {
		floats.Mul(values, o.Weights)
		floats.Scale(float64(len(values))/o.SumWeights(), values)
	}
}
