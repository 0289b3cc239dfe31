// Package explain attributes a function's output to its features by Shapley values. It treats the function as a black
// box on encoded rows, in which an absent feature takes its inputs from a reference row.
package explain

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

const (
	// maxExactFeatures is the largest number of features whose coalitions are all evaluated.
	maxExactFeatures = 10
	// evaluationBudget is the approximate number of evaluations per row. It trades precision for latency.
	evaluationBudget = 1 << maxExactFeatures
)

// Span is the range [From, To) of one feature's inputs in an encoded row.
type Span struct{ From, To int }

// Function writes a row of outputs to dst for each row of inputs. Both are row-major.
type Function func(dst, inputs []float64)

// Explainer computes Shapley values. It reuses its buffers, so it is not safe for concurrent use.
type Explainer struct {
	Reference   []float64
	Features    []Span
	OutputCount int
	// BlockRows is the largest number of rows that one call of the Function receives.
	BlockRows int

	// coalition is the row being varied, and block holds its copies that await evaluation.
	coalition, block []float64
	// values holds the outputs of each evaluated coalition, in order.
	values []float64
}

// EstimateBytes bounds the memory that e uses.
func (e *Explainer) EstimateBytes() int64 {
	evaluationCount := evaluationBudget + 2*len(e.Features) + 2
	const growthFactor = 2
	return 8 * growthFactor * int64((e.BlockRows+1)*len(e.Reference)+evaluationCount*(e.OutputCount+1))
}

// Explain returns base = f(Reference), and a row of contributions for each feature. Their sum is f(row).
// The result depends only on row and f. It is exact for up to maxExactFeatures features that differ from the
// reference, and for any f whose interactions involve at most two features.
func (e *Explainer) Explain(ctx context.Context, row []float64, f Function) (base, contributions []float64, err error) {
	// A feature that equals its reference is a null player, whose value is 0.
	var players []int
	for feature, span := range e.Features {
		if !slices.Equal(row[span.From:span.To], e.Reference[span.From:span.To]) {
			players = append(players, feature)
		}
	}
	e.coalition = append(e.coalition[:0], e.Reference...)
	e.block, e.values = e.block[:0], e.values[:0]
	g := game{e, row, f, players, make([]float64, len(e.Features)*e.OutputCount)}
	g.enqueueCoalition(ctx)
	if len(players) <= maxExactFeatures {
		err = g.enumerateCoalitions(ctx)
	} else {
		err = g.samplePermutations(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	return slices.Clone(g.getValue(0)), g.contributions, nil
}

// game is the cooperative game of one row. Its first evaluation is that of the empty coalition.
type game struct {
	*Explainer
	row           []float64
	f             Function
	players       []int
	contributions []float64
}

// enumerateCoalitions computes φᵢ = Σ (v(S ∪ {i}) − v(S)) / (n·C(n−1, |S|)) over the coalitions S without i. It visits
// them in Gray code order, in which each step changes one player.
func (g game) enumerateCoalitions(ctx context.Context) error {
	n := len(g.players)
	steps := make([]int, 1<<n) // the evaluation index of each coalition, by bit mask
	for step := 1; step < len(steps); step++ {
		mask, player := step^step>>1, bits.TrailingZeros(uint(step))
		g.setPlayer(player, mask>>player&1 == 1)
		g.enqueueCoalition(ctx)
		steps[mask] = step
	}
	if err := g.flush(ctx); err != nil {
		return err
	}
	weights := make([]float64, n)
	for size := range weights {
		weights[size] = 1 / float64(n*combin.Binomial(n-1, size))
	}
	for mask, step := range steps {
		for player := range n {
			if mask>>player&1 == 0 {
				g.addMarginal(player, weights[bits.OnesCount(uint(mask))], steps[mask|1<<player], step)
			}
		}
	}
	return nil
}

// samplePermutations averages the marginal contributions along antithetic pairs of permutations. Adding the players
// in some order and then removing them in the same order evaluates that permutation and its reverse.
func (g game) samplePermutations(ctx context.Context) error {
	n := len(g.players)
	pairCount, random := max(evaluationBudget/(2*n), 1), rand.New(rand.NewPCG(0, 0))
	orders := make([][]int, pairCount)
	for pair := range orders {
		orders[pair] = random.Perm(n)
		for _, isPresent := range []bool{true, false} {
			for _, player := range orders[pair] {
				g.setPlayer(player, isPresent)
				g.enqueueCoalition(ctx)
			}
		}
	}
	if err := g.flush(ctx); err != nil {
		return err
	}
	weight := 1 / float64(2*pairCount)
	for pair, order := range orders {
		for i, player := range order {
			step := 2*n*pair + i
			g.addMarginal(player, weight, step+1, step)
			g.addMarginal(player, weight, step+n, step+n+1)
		}
	}
	return nil
}

func (g game) setPlayer(player int, isPresent bool) {
	span, source := g.Features[g.players[player]], g.Reference
	if isPresent {
		source = g.row
	}
	copy(g.coalition[span.From:span.To], source[span.From:])
}

func (g game) enqueueCoalition(ctx context.Context) {
	if len(g.block) == g.BlockRows*len(g.coalition) && g.flush(ctx) != nil {
		return // The final flush reports the error.
	}
	g.block = append(g.block, g.coalition...)
}

// flush evaluates the block, which must not be empty.
func (g game) flush(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	start, count := len(g.values), len(g.block)/len(g.coalition)*g.OutputCount
	g.values = slices.Grow(g.values, count)[:start+count]
	g.f(g.values[start:], g.block)
	g.block = g.block[:0]
	return nil
}

func (g game) getValue(step int) []float64 { return g.values[step*g.OutputCount:][:g.OutputCount] }

// addMarginal adds weight times the difference between two evaluations to a player's contributions.
func (g game) addMarginal(player int, weight float64, stepWith, stepWithout int) {
	dst, with, without := g.contributions[g.players[player]*g.OutputCount:], g.getValue(stepWith), g.getValue(stepWithout)
	for k := range with {
		dst[k] += weight * (with[k] - without[k])
	}
}
