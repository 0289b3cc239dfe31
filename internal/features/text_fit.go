package features

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/radialine/radialine/internal/table"
)

// The limits of a text encoding. They trade accuracy on a large corpus against model size, time and memory.
const (
	maxTerms       = 1 << 17
	maxTextWeights = 1 << 20
	// maxCorpusTerms bounds the term occurrences to learn from, and maxEpochCost that count times the outputs.
	maxCorpusTerms = 1 << 22
	maxEpochCost   = 1 << 24
)

// estimateCorpusBytes bounds the memory of buildCorpus.
func estimateCorpusBytes(column *table.Column) int64 {
	const bytesPerTerm, bytesPerRow = 24, 32
	size := 0
	for _, level := range column.Levels {
		size += len(level) / 2 // about one term per two bytes
	}
	return int64(bytesPerTerm*min(size, maxCorpusTerms) + bytesPerRow*len(column.Codes))
}

// document is one level of a text column, as the result of vocabulary.findTerms.
type document struct {
	terms       []uint32
	inverseNorm float64
}

// buildCorpus tokenizes the texts of a random sample of rows, within maxCorpusTerms and maxEpochCost. It returns
// their vocabulary, the sampled rows in random order, and a document for each level that they have.
func buildCorpus(ctx context.Context, cells cellBlock, outputCount int) (v vocabulary, sample []int, documents []*document) {
	documents, frequencies := make([]*document, len(cells.levels)), map[uint32]int32{}
	remainingTerms := min(maxCorpusTerms, maxEpochCost/outputCount)
	var t tokenizer
	for _, row := range rand.New(rand.NewPCG(0, 0)).Perm(len(cells.codes)) {
		code := cells.codes[row]
		if remainingTerms <= 0 || ctx.Err() != nil {
			break
		}
		if code < 0 {
			continue
		}
		if documents[code] == nil {
			t.tokenize(cells.levels[code])
			slices.Sort(t.terms)
			documents[code] = &document{terms: slices.Clone(slices.Compact(t.terms))}
		}
		for _, term := range documents[code].terms {
			frequencies[term]++
		}
		remainingTerms -= len(documents[code].terms) + 1
		sample = append(sample, row)
	}
	v = newVocabulary(frequencies, len(sample), min(maxTerms, maxTextWeights/outputCount))
	for _, d := range documents {
		if d != nil {
			d.terms, d.inverseNorm = v.findTerms(d.terms)
		}
	}
	return v, sample, documents
}

// newVocabulary keeps up to limit of the most frequent terms that occur in two documents, with
// idf = 1 + ln(documentCount / frequency).
func newVocabulary(frequencies map[uint32]int32, documentCount, limit int) vocabulary {
	maps.DeleteFunc(frequencies, func(_ uint32, frequency int32) bool { return frequency < 2 })
	terms := slices.SortedFunc(maps.Keys(frequencies), func(a, b uint32) int {
		return cmp.Or(cmp.Compare(frequencies[b], frequencies[a]), cmp.Compare(a, b))
	})
	v := vocabulary{Terms: terms[:min(len(terms), limit)]}
	slices.Sort(v.Terms)
	for _, term := range v.Terms {
		v.IDF = append(v.IDF, float32(1+math.Log(float64(documentCount)/float64(frequencies[term]))))
	}
	v.buildIndex()
	return v
}

func (e *textEncoding) newFitter(ctx context.Context, _ *Feature, cells cellBlock, targets *supervisedTargets, _ []int) func([]int) Encoding {
	v, sample, documents := buildCorpus(ctx, cells, targets.width)
	return func(rows []int) Encoding {
		fitted := &textEncoding{Outputs: e.Outputs, vocabulary: v, Weights: make([]float32, len(v.Terms)*targets.width), Bias: targets.computeMeans(rows)}
		isListed := make([]bool, len(cells.codes))
		for _, row := range rows {
			isListed[row] = true
		}
		// The order of sample is random, as the solver needs, and is also the documents' order in memory.
		examples, alphas := make([]textExample, 0, len(sample)), make([]float64, len(sample)*targets.width)
		for i, row := range sample {
			if isListed[row] {
				examples = append(examples, textExample{documents[cells.codes[row]], targets.getRow(row), alphas[i*targets.width:][:targets.width]})
			}
		}
		fitted.fitWeights(ctx, examples, targets.isClassification)
		return fitted
	}
}

// textExample is a training row with its dual variable α for each output.
type textExample struct {
	*document
	targets, alphas []float64
}

// fitWeights minimizes Σ loss(y, score) + λ‖w‖² by dual coordinate descent (Hsieh et al., 2008), with the squared
// loss for values and the squared hinge loss for classes. With w = Σ αᵢxᵢ and ‖xᵢ‖ = 1, each step is
//
//	αᵢ ← αᵢ + (yᵢ − scoreᵢ − λαᵢ) / (1 + λ)
//
// and the hinge loss constrains αᵢyᵢ ≥ 0. The bias stays at the mean target.
func (e *textEncoding) fitWeights(ctx context.Context, examples []textExample, isClassification bool) {
	// λ = 1 suits unit-norm documents over a wide range of corpus sizes, and then few epochs converge.
	const lambda, epochs = 1, 4
	steps := make([]float64, len(e.Bias))
	for epoch := 0; epoch < epochs && ctx.Err() == nil; epoch++ {
		for _, example := range examples {
			e.computeScores(steps, example.terms, example.inverseNorm)
			for k, y := range example.targets {
				alpha := example.alphas[k] + (y-steps[k]-lambda*example.alphas[k])/(1+lambda)
				if isClassification && alpha*y < 0 {
					alpha = 0
				}
				steps[k] = alpha - example.alphas[k]
				example.alphas[k] = alpha
			}
			for _, term := range example.terms {
				x, weights := float64(e.IDF[term])*example.inverseNorm, e.Weights[int(term)*len(steps):]
				for k, step := range steps {
					weights[k] += float32(step * x)
				}
			}
		}
	}
}

// isFreeText reports whether the column's first levels have at least two words on average. Punctuation
// alone does not separate words here, so that an id or an email address is not free text.
func isFreeText(column *table.Column) bool {
	const sampleSize = 200
	sample, spaceCount := column.Levels[:min(len(column.Levels), sampleSize)], 0
	for _, text := range sample {
		for _, r := range text {
			if r == ' ' || isUnspacedScript(r) {
				spaceCount++
			}
		}
	}
	return len(sample) > 0 && spaceCount >= len(sample)
}

// isTextInformative reports whether a text encoding's out-of-fold scores correlate with an output of the target
// by over minZ standard errors, on a sample of the rows.
func isTextInformative(ctx context.Context, column *table.Column, outcomes Outcomes, target *Target) bool {
	// minZ trades missed weak signal against encoding noise; maxRows trades statistical power against time.
	const minRows, maxRows, minZ = 50, 4000, 4.5
	if len(column.Codes) < minRows {
		return false
	}
	// Each text is sampled once, since a duplicate in another fold would be predicted from memory.
	var sample []int
	isSampled := map[int32]bool{-1: true}
	for _, row := range SampleIndexes(len(column.Codes), maxRows, rand.New(rand.NewPCG(0, 0))) {
		if !isSampled[column.Codes[row]] {
			isSampled[column.Codes[row]] = true
			sample = append(sample, row)
		}
	}
	if len(sample) < minRows {
		return false
	}
	encoder := newEncoder([]Feature{{Field: column.Field, Encoding: &textEncoding{Outputs: target.listOutputNames()}}})
	data := TrainingData{
		Columns: []*table.Column{column}, Rows: RowsFromIndexes(sample), Targets: target.Matrix(outcomes.Take(sample)),
		IsClassification: target.Labels != nil, TrainRows: Sequence(len(sample)), GetFold: func(row int) int { return row % FoldCount },
	}
	x, _, err := encoder.EncodeTraining(ctx, data)
	if err != nil {
		return false
	}
	sumZ := 0.0
	for k := range target.Outputs() {
		if r := stat.Correlation(mat.Col(nil, k, x), mat.Col(nil, k, data.Targets), nil); !math.IsNaN(r) {
			sumZ += r * math.Sqrt(float64(len(sample)))
		}
	}
	return sumZ/math.Sqrt(float64(target.Outputs())) > minZ
}
