package features

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/onnx"
	"github.com/radialine/radialine/internal/table"
)

// textEncoding encodes free text as the scores of a linear model on its hashed terms, one per output:
//
//	Bias + Σₜ IDF[t]·Weights[t] / √(Σₜ IDF[t]²)
//
// over its distinct terms that are in the vocabulary, followed by log(1 + word count) / 2. The network then
// needs a few inputs and not one per term.
type textEncoding struct {
	Outputs []string `json:"outputs"`
	vocabulary
	// Weights has a row for each term, with a column per output. Weights and Bias are nil until fitted.
	Weights []float32 `json:"weights"`
	Bias    []float64 `json:"bias"`
}

// vocabulary lists term hashes in ascending order, with their inverse document frequencies.
type vocabulary struct {
	Terms []uint32  `json:"terms"`
	IDF   []float32 `json:"idf"`

	// The terms whose hash>>shift is i are Terms[bucketStarts[i]:bucketStarts[i+1]].
	bucketStarts []int32
	shift        int
}

func (v *vocabulary) buildIndex() {
	bucketBits := bits.Len(uint(len(v.Terms)))
	v.shift, v.bucketStarts = 32-bucketBits, make([]int32, 1<<bucketBits+1)
	for _, term := range v.Terms {
		v.bucketStarts[term>>v.shift+1]++
	}
	for i := 1; i < len(v.bucketStarts); i++ {
		v.bucketStarts[i] += v.bucketStarts[i-1]
	}
}

// findTerms overwrites hashes with the distinct indexes in Terms of those that are there, and returns them
// with the reciprocal of their norm.
func (v *vocabulary) findTerms(hashes []uint32) (indexes []uint32, inverseNorm float64) {
	indexes = hashes[:0]
	for _, hash := range hashes {
		start, end := v.bucketStarts[hash>>v.shift], v.bucketStarts[hash>>v.shift+1]
		if i, found := slices.BinarySearch(v.Terms[start:end], hash); found {
			indexes = append(indexes, uint32(start)+uint32(i))
		}
	}
	slices.Sort(indexes)
	indexes = slices.Compact(indexes)
	squaredNorm := 0.0
	for _, index := range indexes {
		squaredNorm += float64(v.IDF[index]) * float64(v.IDF[index])
	}
	if squaredNorm == 0 {
		return nil, 0
	}
	return indexes, 1 / math.Sqrt(squaredNorm)
}

func (*textEncoding) Kind() string { return "text" }

func (e *textEncoding) countBytes() int {
	return 4 * (len(e.Weights) + 2*len(e.Terms) + len(e.bucketStarts))
}

func (e *textEncoding) listInputs(f *Feature) []input {
	return listSupervisedInputs(f, "score", e.Outputs, "length")
}

func (e *textEncoding) encode(dst []float64, stride int, f *Feature, block cellBlock) (hasAnomaly bool) {
	if e.Bias == nil {
		return false
	}
	var t tokenizer
	for i, code := range block.codes {
		text := ""
		if code < 0 {
			hasAnomaly = true
		} else {
			text = block.levels[code]
		}
		t.tokenize(text)
		inputs := dst[i*stride:][:f.Width]
		terms, inverseNorm := e.findTerms(t.terms)
		e.computeScores(inputs[:len(e.Bias)], terms, inverseNorm)
		inputs[len(e.Bias)] = math.Log1p(float64(t.wordCount)) / 2
	}
	return hasAnomaly
}

func (e *textEncoding) computeScores(scores []float64, terms []uint32, inverseNorm float64) {
	copy(scores, e.Bias)
	for _, term := range terms {
		x := float64(e.IDF[term]) * inverseNorm
		for k, weight := range e.Weights[int(term)*len(scores):][:len(scores)] {
			scores[k] += x * float64(weight)
		}
	}
}

func (*textEncoding) addONNX(_ *onnx.Graph, f *Feature, _ onnx.Value) (onnx.Value, error) {
	return "", fault.New(fault.Unprocessable, "the model has no ONNX form, because column %.80q is encoded as hashed words, "+
		"which standard ONNX operators cannot compute; train with that column in the option ignore, or use POST /predict", f.Field.Name)
}

// validate also builds the index, which is not stored.
func (e *textEncoding) validate(f *Feature) error {
	switch {
	case f.Field.Type != table.Text || f.Categories != nil:
		return errors.New("the field is not text, or has categories")
	case len(e.Bias) == 0 || len(e.Bias) != len(e.Outputs) || len(e.IDF) != len(e.Terms) || len(e.Weights) != len(e.Terms)*len(e.Bias):
		return fmt.Errorf("there are %d terms, %d idf values, %d weights and %d biases, for %d outputs", len(e.Terms), len(e.IDF), len(e.Weights), len(e.Bias), len(e.Outputs))
	case !slices.IsSorted(e.Terms):
		return errors.New("the terms are not sorted")
	}
	e.buildIndex()
	return nil
}
