package features

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

// FoldCount is the number of folds for out-of-fold encoding. More folds make the training inputs closer to
// those at prediction, at the cost of one fit each.
const FoldCount = 10

// supervisedEncoding is an Encoding of a text column that is fitted to the target. SelectColumns leaves it
// unfitted, with only its width defined, until EncodeTraining.
type supervisedEncoding interface {
	Encoding
	// countBytes returns the memory of the fitted parameters.
	countBytes() int
	// newFitter returns a function that fits the encoding on the listed rows of cells and targets. The
	// function is safe for concurrent use. Hyperparameters may depend on the targets of trainRows only.
	newFitter(ctx context.Context, f *Feature, cells cellBlock, targets *supervisedTargets, trainRows []int) func(rows []int) Encoding
}

// TrainingData is the input of EncodeTraining. Its row indexes are positions in Rows.
type TrainingData struct {
	Columns []*table.Column
	Rows    Rows
	// Targets is the result of Target.Matrix.
	Targets          *mat.Dense
	IsClassification bool
	// TrainRows lists the rows that are not held out for validation.
	TrainRows []int
	// GetFold returns the fold of one of TrainRows, in [0, FoldCount).
	GetFold func(row int) int
}

// EncodeTraining fits the supervised encodings on data.TrainRows, and returns all rows encoded, and the fitted encoder.
// No row's inputs depend on its own target or on that of a validation row: a training row is encoded by a fit
// on the other folds, and a validation row by the returned encoder.
func (e *Encoder) EncodeTraining(ctx context.Context, data TrainingData) (*mat.Dense, *Encoder, error) {
	binding := e.Bind(data.Columns)
	x, err := binding.EncodeMatrix(ctx, data.Rows)
	if err != nil || !e.IsSupervised() {
		return x, e, err
	}
	// Fold FoldCount holds the validation rows.
	folds := slices.Repeat([]uint8{FoldCount}, data.Rows.Count)
	for _, row := range data.TrainRows {
		folds[row] = uint8(data.GetFold(row))
	}
	targets := newSupervisedTargets(data.Targets, data.IsClassification, data.TrainRows)
	if slices.ContainsFunc(e.Features, func(f Feature) bool { _, ok := f.Encoding.(*targetEncoding); return ok }) {
		// The supervised inputs of x are still 0.
		targets.residuals = targets.subtractLinearFit(x, data.TrainRows)
	}
	fitted := &Encoder{Features: slices.Clone(e.Features), Inputs: e.Inputs}
	for i := range e.Features {
		f := &e.Features[i]
		unfitted, ok := f.Encoding.(supervisedEncoding)
		if !ok {
			continue
		}
		cells := binding.getCells(i, data.Rows.selectCells(data.Columns[i]), 0, data.Rows.Count)
		fit := unfitted.newFitter(ctx, f, cells, targets, data.TrainRows)
		err := parallel.For(ctx, FoldCount+1, func(fold int) {
			fitRows := slices.DeleteFunc(slices.Clone(data.TrainRows), func(row int) bool { return int(folds[row]) == fold })
			encoding, cell := fit(fitRows), cells
			if fold == FoldCount {
				fitted.Features[i].Encoding = encoding
			}
			for row := range folds {
				if int(folds[row]) == fold {
					cell.codes = cells.codes[row : row+1]
					encoding.encode(x.RawRowView(row)[f.Offset:], e.Inputs, f, cell)
				}
			}
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return x, fitted, nil
}

// EstimateFitBytes bounds the memory of EncodeTraining in addition to its result. Features are fitted one at a
// time, and each keeps its fitted parameters.
func (e *Encoder) EstimateFitBytes(columns []*table.Column, rowCount int) (size int64) {
	var maxWorkingBytes int64
	for i, f := range e.Features {
		// A fit holds a list of rows, and per output its targets and either dual variables or sums by category.
		workingBytes := int64(parallel.PoolSize()) * int64(rowCount) * int64(80+16*f.Width)
		switch f.Encoding.(type) {
		case *targetEncoding:
			size += 4 * int64(f.Categories.Count()*f.Width)
			workingBytes += 8 * int64(min(rowCount*e.Inputs, maxLinearFitCells))
		case *textEncoding:
			corpusBytes := estimateCorpusBytes(columns[i])
			size += min(corpusBytes, 4*(maxTextWeights+3*maxTerms))
			workingBytes += corpusBytes
		default:
			continue
		}
		maxWorkingBytes = max(maxWorkingBytes, workingBytes)
	}
	return size + maxWorkingBytes
}

// IsSupervised reports whether any feature's encoding is fitted to the target.
func (e *Encoder) IsSupervised() bool { return slices.ContainsFunc(e.Features, Feature.IsSupervised) }

// IsSupervised reports whether the feature's encoding is fitted to the target.
func (f Feature) IsSupervised() bool {
	_, ok := f.Encoding.(supervisedEncoding)
	return ok
}

// listOutputNames names the columns of Target.Matrix.
func (t *Target) listOutputNames() []string {
	if t.Labels == nil {
		return table.FieldNames(t.Fields, nil)
	}
	var names []string
	for _, label := range t.Labels[len(t.Labels)-t.Outputs():] {
		names = append(names, label.Text)
	}
	return names
}

// listSupervisedInputs returns an input named column:statistic(output) for each output, then column:last.
func listSupervisedInputs(f *Feature, statistic string, outputs []string, last string) []input {
	var inputs []input
	for _, output := range outputs {
		inputs = append(inputs, input{name: f.Field.Name + ":" + statistic + "(" + output + ")", scale: 1})
	}
	return append(inputs, input{name: f.Field.Name + ":" + last, scale: 1})
}
