// Package drift measures the shift of a model's recent inputs and outputs from their training
// distribution. A Baseline is saved with the model, and a Window compares recent rows with it.
package drift

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

const (
	// MinTrainingRows is the minimum row count for a baseline.
	MinTrainingRows = 20
	// Numbers are counted on a sample of about sampleCells, within these bounds on its rows, which keeps
	// the baseline's cost small for a wide table.
	sampleCells, minSampleRows, maxSampleRows = 1 << 18, 512, 4096
	// One in rowsPerEdgeRow sampled rows, up to maxEdgeRows, determines the bin edges.
	rowsPerEdgeRow, maxEdgeRows = 8, 256
	// maxProbabilityClasses bounds the cost of a window that has a histogram for each class.
	maxProbabilityClasses = 32
	// Probabilities within minProbability of 0 or 1 share a bin, since differences there have no consequence.
	minProbability = 1e-4
)

// Baseline is the distribution of a model's inputs and outputs in training. It is immutable, and stored as JSON.
type Baseline struct {
	// Inputs has a histogram for each feature. Outputs has one for each target, or for each class's probability. In
	// format 1, and above maxProbabilityClasses, it has one for the predicted class.
	Inputs  []Histogram `json:"Inputs"`
	Outputs []Histogram `json:"Outputs"`
}

// Training is the input of NewBaseline.
type Training struct {
	Encoder *features.Encoder
	Columns []*table.Column
	Rows    features.Rows
	// Inherited means that the encoder was fitted on other rows, as in a warm start.
	Inherited bool
	// Classes counts a classification's classes, and Targets a regression's targets.
	Classes, Targets int
	// Fitted holds in-sample predictions, and HeldOut out-of-sample ones if there are any. In a classification,
	// their Values hold the probabilities.
	Fitted, HeldOut features.Outcomes
	Random          *rand.Rand
}

// NewBaseline summarizes training data of at least MinTrainingRows.
func NewBaseline(ctx context.Context, t Training) (*Baseline, error) {
	const columnsPerTask = 8
	sample := t.sampleRows(t.Rows, len(t.Columns))
	b := &Baseline{Inputs: make([]Histogram, len(t.Columns)), Outputs: t.summarizeOutputs()}
	return b, parallel.ForBlocks(ctx, len(t.Columns), columnsPerTask, func(from, to int) {
		for i := from; i < to; i++ {
			if categories := t.Encoder.Features[i].Categories; categories == nil {
				b.Inputs[i] = summarizeNumbers(listNumbers(t.Columns[i]), sample)
			} else {
				b.Inputs[i] = t.summarizeCategories(categories, t.Columns[i])
			}
		}
	})
}

// listNumbers returns a column's numbers or, for free text, the result of getTextLength for each row.
func listNumbers(column *table.Column) []float64 {
	if column.Type != table.Text {
		return column.Numbers
	}
	lengths := make([]float64, len(column.Codes))
	for row := range lengths {
		lengths[row] = getTextLength(column, row)
	}
	return lengths
}

// getTextLength returns a cell's length in bytes, or NaN if it is missing. The drift of free text is that of its length.
func getTextLength(column *table.Column, row int) float64 {
	if column.IsMissing(row) {
		return math.NaN()
	}
	return float64(len(column.Levels[column.Codes[row]]))
}

// rowSample holds the rows that determine a number's bin edges, and the ascending rows to count.
type rowSample struct{ edgeRows, countRows []int }

func (t *Training) sampleRows(rows features.Rows, columns int) rowSample {
	size := min(max(sampleCells/columns, minSampleRows), maxSampleRows)
	countRows := features.SampleIndexes(rows.Count, size, t.Random)
	for i, row := range countRows {
		countRows[i] = rows.Index(row)
	}
	edgeRows := slices.Clone(countRows[:min(len(countRows), size/rowsPerEdgeRow, maxEdgeRows)])
	slices.Sort(countRows)
	return rowSample{edgeRows, countRows}
}

func summarizeNumbers(values []float64, sample rowSample) Histogram {
	var buffer [maxEdgeRows]float64
	edgeRows := buffer[:len(sample.edgeRows)]
	for i, row := range sample.edgeRows {
		edgeRows[i] = values[row]
	}
	h := newNumberHistogram(edgeRows)
	countNumbers(&h, h.Counts, values, 1, sample.countRows)
	return h
}

func (t *Training) summarizeCategories(categories *features.Categories, column *table.Column) Histogram {
	levels := countLevels(categories, column, t.Rows)
	counts := make([]int, categories.Count())
	if t.Inherited {
		for _, level := range levels {
			counts[level.category] += level.rows
		}
	} else {
		countLeaveOneOut(counts, categories, levels)
	}
	h := newCategoryHistogram(counts[:len(categories.Levels)], len(counts)-len(categories.Levels))
	h.Counts = h.sumByBin(counts)
	h.Counts[h.missingBin()] = t.Rows.Count - features.Sum(counts)
	return h
}

// sumByBin turns counts by category into counts by bin.
func (h *Histogram) sumByBin(counts []int) []int {
	bins := make([]int, len(h.Counts))
	for category, count := range counts {
		bins[h.Groups[category]] += count
	}
	return bins
}

func (t *Training) summarizeOutputs() []Histogram {
	if t.Classes > maxProbabilityClasses || t.Fitted.Values == nil {
		return []Histogram{t.summarizeClasses()}
	}
	width := cmp.Or(t.Classes, t.Targets)
	sample := func(values []float64) rowSample {
		return t.sampleRows(features.Rows{Count: len(values) / width}, width)
	}
	outputs, fitted, heldOut := make([]Histogram, width), sample(t.Fitted.Values), sample(t.HeldOut.Values)
	for k := range outputs {
		edgeValues := make([]float64, len(fitted.edgeRows))
		for i, row := range fitted.edgeRows {
			edgeValues[i] = t.Fitted.Values[row*width+k]
			if t.Classes > 0 {
				edgeValues[i] = min(max(edgeValues[i], minProbability), 1-minProbability)
			}
		}
		h := newNumberHistogram(edgeValues)
		countNumbers(&h, h.Counts, t.Fitted.Values[k:], width, fitted.countRows)
		if t.HeldOut.Values != nil {
			counts := make([]int, len(h.Counts))
			countNumbers(&h, counts, t.HeldOut.Values[k:], width, heldOut.countRows)
			h.setHeldOutIfDifferent(counts)
		}
		outputs[k] = h
	}
	return outputs
}

func (t *Training) summarizeClasses() Histogram {
	count := func(classes []int) []int {
		counts := make([]int, t.Classes)
		for _, class := range classes {
			counts[class]++
		}
		return counts
	}
	fitted := count(t.Fitted.Classes)
	h := newCategoryHistogram(fitted, 0)
	h.Counts = h.sumByBin(fitted)
	if t.HeldOut.Classes != nil {
		h.setHeldOutIfDifferent(h.sumByBin(count(t.HeldOut.Classes)))
	}
	return h
}

// histograms yields the inputs' histograms and then the outputs'. A nil baseline has none.
func (b *Baseline) histograms(yield func(*Histogram) bool) {
	if b == nil {
		return
	}
	for _, list := range [][]Histogram{b.Inputs, b.Outputs} {
		for i := range list {
			if !yield(&list[i]) {
				return
			}
		}
	}
}

// Bytes estimates the memory of the baseline and of one Window on it.
func (b *Baseline) Bytes() int64 {
	const perHistogram, perBin = 128, 3*8 + 2*ringSize
	size := 0
	for h := range b.histograms {
		size += perHistogram + perBin*len(h.Counts) + len(h.Groups)
	}
	return int64(size)
}
