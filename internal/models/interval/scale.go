package interval

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/parallel"
)

// The settings of boosting. Larger counts give slightly narrower intervals and longer training.
const (
	foldCount, maxRounds, maxRoundsWithoutGain = 3, 80, 8
	maxBins, maxTerms, maxScreenedInputs       = 24, 16, 512
	learningRate                               = 0.3
	// minLeafRows is the size of the smallest leaf, and priorRows shrinks each leaf toward no change.
	minLeafRows, priorRows = 20, 10
	// maxErrorRatio clips |y − ŷ|/σ, so that a few outliers do not determine the scale.
	maxErrorRatio = 4
)

// predictionInput is the Term.Input that stands for the prediction.
const predictionInput = -1

// Term is a step function of one input. Its bin is the number of Edges below the input.
type Term struct {
	Input  int       `json:"input"`
	Edges  []float64 `json:"edges"`
	Values []float64 `json:"values"`
}

func (t *Term) getInput(inputs []float64, predicted float64) float64 {
	if t.Input == predictionInput {
		return predicted
	}
	return inputs[t.Input]
}

func (t *Term) findBin(inputs []float64, predicted float64) int {
	// Counting has no branch on the data, and so is faster than a binary search of these few edges.
	x, bin := t.getInput(inputs, predicted), 0
	for _, edge := range t.Edges {
		isAbove := 0
		if x > edge {
			isAbove = 1
		}
		bin += isAbove
	}
	return bin
}

// binnedTerm is a term with the bin of each sample.
type binnedTerm struct {
	Term
	bins []uint8
}

// newBinnedTerm puts the edges at the quantiles of the first samples, halfway between adjacent values.
func newBinnedTerm(samples []Sample, input int) *binnedTerm {
	const maxEdgeRows = 20 * maxBins
	t := &binnedTerm{Term{Input: input}, make([]uint8, len(samples))}
	values := make([]float64, min(len(samples), maxEdgeRows))
	for i := range values {
		values[i] = t.getInput(samples[i].Inputs, samples[i].Predicted)
	}
	slices.Sort(values)
	for i := 1; i < len(values); i++ {
		if values[i] > values[i-1] && i*maxBins >= (len(t.Edges)+1)*len(values) {
			t.Edges = append(t.Edges, values[i-1]/2+values[i]/2)
		}
	}
	t.Values = make([]float64, len(t.Edges)+1)
	for i, s := range samples {
		t.bins[i] = uint8(t.findBin(s.Inputs, s.Predicted))
	}
	return t
}

// newBinnedTerms returns a term for each input. It takes milliseconds, so it cannot be canceled.
func newBinnedTerms(samples []Sample, inputs []int) []*binnedTerm {
	terms := make([]*binnedTerm, len(inputs))
	_ = parallel.For(context.Background(), len(terms), func(i int) { terms[i] = newBinnedTerm(samples, inputs[i]) })
	return terms
}

// stump multiplies σ by factors[0] in a term's bins below split, and by factors[1] in the others.
type stump struct {
	term    *binnedTerm
	split   uint8
	factors [2]float64
	gain    float64
}

func (s stump) getSide(bin uint8) int {
	if bin < s.split {
		return 0
	}
	return 1
}

// booster fits σ on the samples outside [from, to), by gradient boosting of the Laplace likelihood.
type booster struct {
	from, to int
	// ratios holds |y − ŷ|/σ for every sample, and logScales log σ for those in [from, to).
	ratios, logScales []float64
	// clipped holds the ratios, limited to maxErrorRatio.
	clipped []float64
	// counts holds each term's number of training samples by bin.
	counts []binSums
}

// binSums has an element for each bin. Its length is a power of two, so that a mask replaces the bounds check.
type binSums [32]float64

func newBooster(terms []*binnedTerm, from, to int, ratios, logScales []float64) *booster {
	b := &booster{from: from, to: to, ratios: slices.Clone(ratios), logScales: logScales, clipped: slices.Repeat([]float64{1}, len(ratios))}
	for _, term := range terms {
		b.counts = append(b.counts, b.sumByBin(term))
	}
	for i, ratio := range ratios {
		b.clipped[i] = min(ratio, maxErrorRatio)
	}
	return b
}

// sumByBin sums the clipped ratios of the training samples.
func (b *booster) sumByBin(term *binnedTerm) (sums binSums) {
	for _, rows := range [][2]int{{0, b.from}, {b.to, len(b.clipped)}} {
		clipped := b.clipped[rows[0]:rows[1]]
		for i, bin := range term.bins[rows[0]:rows[1]] {
			sums[int(bin)%len(sums)] += clipped[i]
		}
	}
	return sums
}

// findStump returns the term's best split, by the reduction in the squared error of the clipped ratios.
func (b *booster) findStump(term *binnedTerm, counts *binSums) stump {
	sums := b.sumByBin(term)
	best := stump{term: term, factors: [2]float64{1, 1}}
	sum, count := floats.Sum(sums[:]), floats.Sum(counts[:])
	var leftSum, leftCount float64
	for bin := range term.Edges {
		leftSum += sums[bin]
		leftCount += counts[bin]
		rightCount := count - leftCount
		left, right := (leftSum+priorRows)/(leftCount+priorRows), (sum-leftSum+priorRows)/(rightCount+priorRows)
		gain := (left - right) * (left - right) * leftCount * rightCount
		if gain > best.gain && min(leftCount, rightCount) >= minLeafRows {
			best = stump{term, uint8(bin + 1), [2]float64{left, right}, gain}
		}
	}
	return best
}

// addStump applies the best stump of all terms, with shrinkage, and returns it.
func (b *booster) addStump(terms []*binnedTerm) stump {
	var best stump
	for j, term := range terms {
		if s := b.findStump(term, &b.counts[j]); j == 0 || s.gain > best.gain {
			best = s
		}
	}
	for side, factor := range best.factors {
		best.factors[side] = math.Pow(factor, learningRate)
	}
	logFactors := [2]float64{math.Log(best.factors[0]), math.Log(best.factors[1])}
	for i, bin := range best.term.bins {
		ratio := b.ratios[i] / best.factors[best.getSide(bin)]
		b.ratios[i], b.clipped[i] = ratio, ratio
		if ratio > maxErrorRatio { // min is slower, because it handles NaN and −0
			b.clipped[i] = maxErrorRatio
		}
	}
	for i, bin := range best.term.bins[b.from:b.to] {
		b.logScales[i] += logFactors[best.getSide(bin)]
	}
	return best
}

// computeHeldOutLoss returns Σ log σ + ρ(|y − ŷ|/σ), where ρ is linear up to maxErrorRatio and then logarithmic.
func (b *booster) computeHeldOutLoss() float64 {
	loss := floats.Sum(b.logScales)
	for _, ratio := range b.ratios[b.from:b.to] {
		if ratio > maxErrorRatio {
			ratio = maxErrorRatio * (1 + math.Log(ratio/maxErrorRatio))
		}
		loss += ratio
	}
	return loss
}

// fitScale returns the mean of the folds' scale models, and each sample's log σ from the fold that held it out.
// It stops early if ctx is canceled.
func fitScale(ctx context.Context, samples []Sample) (terms []Term, logScales []float64) {
	ratios, logScales := make([]float64, len(samples)), make([]float64, len(samples))
	for i, s := range samples {
		ratios[i] = math.Abs(s.Actual - s.Predicted)
	}
	meanError := floats.Sum(ratios) / float64(len(ratios))
	if len(samples) < 4*minLeafRows || math.IsInf(1/meanError, 0) {
		return nil, logScales
	}
	floats.Scale(1/meanError, ratios)
	candidates := selectTerms(samples, ratios)
	for _, s := range boost(ctx, candidates, ratios, logScales) {
		for bin := range s.term.Values {
			s.term.Values[bin] += math.Log(s.factors[s.getSide(uint8(bin))]) / foldCount
		}
	}
	for _, term := range candidates {
		if floats.Norm(term.Values, 1) > 0 {
			terms = append(terms, term.Term)
		}
	}
	return terms, logScales
}

// selectTerms returns the terms of the prediction and of the inputs that best explain the ratios on their own.
func selectTerms(samples []Sample, ratios []float64) []*binnedTerm {
	const maxScreeningRows = 2000
	rowCount := min(len(samples), maxScreeningRows)
	inputs := make([]int, min(len(samples[0].Inputs), maxScreenedInputs))
	for input := range inputs {
		inputs[input] = input
	}
	candidates := newBinnedTerms(samples[:rowCount], inputs)
	screener, stumps := newBooster(candidates, 0, 0, ratios[:rowCount], nil), make([]stump, len(candidates))
	for input, term := range candidates {
		stumps[input] = screener.findStump(term, &screener.counts[input])
	}
	slices.SortStableFunc(stumps, func(a, b stump) int { return cmp.Compare(b.gain, a.gain) })
	selected := []int{predictionInput}
	for _, s := range stumps[:min(len(stumps), maxTerms-1)] {
		selected = append(selected, s.term.Input)
	}
	return newBinnedTerms(samples, selected)
}

// boost advances all folds together. It returns their stumps up to the round with the lowest held-out loss, and
// writes that round's held-out log σ to logScales.
func boost(ctx context.Context, terms []*binnedTerm, ratios, logScales []float64) []stump {
	var boosters [foldCount]*booster
	current, bestLoss := make([]float64, len(ratios)), 0.0
	for fold := range boosters {
		from, to := fold*len(ratios)/foldCount, (fold+1)*len(ratios)/foldCount
		boosters[fold] = newBooster(terms, from, to, ratios, current[from:to])
		bestLoss += boosters[fold].computeHeldOutLoss()
	}
	var stumps []stump
	bestRound := 0
	for round := 1; round <= min(maxRounds, bestRound+maxRoundsWithoutGain); round++ {
		var added [foldCount]stump
		var losses [foldCount]float64
		err := parallel.For(ctx, foldCount, func(fold int) {
			added[fold] = boosters[fold].addStump(terms)
			losses[fold] = boosters[fold].computeHeldOutLoss()
		})
		if err != nil {
			break
		}
		stumps = append(stumps, added[:]...)
		if loss := floats.Sum(losses[:]); loss < bestLoss {
			bestLoss, bestRound = loss, round
			copy(logScales, current)
		}
	}
	return stumps[:bestRound*foldCount]
}
