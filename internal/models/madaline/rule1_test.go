package madaline_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/learn/learntest"
)

// runReferenceRuleI is one epoch of Rule I in scalar Go, written from the rule's definition. Each unit
// holds its weights, then its bias. It is the reference for results and for speed.
func runReferenceRuleI(units [][]float64, quorum int, alpha float64, set *learn.TrainingSet, order []int) {
	nets, wrong := make([]float64, len(units)), make([]int, 0, len(units))
	for _, row := range order {
		x, t, firing := set.X.RawRowView(row), set.T.RawRowView(row)[0], 0
		for j, w := range units {
			net := w[len(x)]
			for i, v := range x {
				net += w[i] * v
			}
			nets[j] = net
			if net >= 0 {
				firing++
			}
		}
		needed := quorum - firing
		if t < 0 {
			needed = firing - quorum + 1
		}
		if needed > 0 {
			updateReferenceUnits(units, nets, wrong, needed, alpha, x, t)
		}
	}
}

func updateReferenceUnits(units [][]float64, nets []float64, wrong []int, needed int, alpha float64, x []float64, t float64) {
	for j, net := range nets {
		if learn.Sign(net) != t {
			wrong = append(wrong, j)
		}
	}
	slices.SortStableFunc(wrong, func(a, b int) int { return cmp.Compare(math.Abs(nets[a]), math.Abs(nets[b])) })
	for _, j := range wrong[:needed] {
		step := alpha * (t - nets[j])
		for i, v := range x {
			units[j][i] += step * v
		}
		units[j][len(x)] += step
	}
}

// newCornerSet returns standard normal inputs whose class is 1 if either of the first two exceeds 0.5.
func newCornerSet(rows, inputs int) *learn.TrainingSet {
	rng := rand.New(rand.NewPCG(uint64(rows), uint64(inputs)))
	return learntest.NewClassification(rows, 2, func(int) ([]float64, int) {
		x := make([]float64, inputs)
		for i := range x {
			x[i] = rng.NormFloat64()
		}
		if max(x[0], x[1])+0.1*rng.NormFloat64() > 0.5 {
			return x, 1
		}
		return x, 0
	})
}

// newRandomWeights returns units for runReferenceRuleI, and the same as members of a params object.
func newRandomWeights(hidden, inputs int) (units [][]float64, params string) {
	rng := rand.New(rand.NewPCG(1, 1))
	var weights, bias []byte
	for range hidden {
		w := make([]float64, inputs+1)
		for i := range inputs {
			w[i] = 0.1 * rng.NormFloat64()
			weights = fmt.Append(weights, ",", w[i])
		}
		w[inputs] = 0.1 * rng.NormFloat64()
		units = append(units, w)
		bias = fmt.Append(bias, ",", w[inputs])
	}
	return units, fmt.Sprintf(`"initial_weights": [%s], "initial_bias": [%s]`, weights[1:], bias[1:])
}

func TestRuleIMatchesReferenceUnderEachLogic(t *testing.T) {
	p := newCornerSet(300, 5)
	for hidden := 1; hidden <= 7; hidden++ {
		for logic, quorum := range map[string]int{"or": 1, "and": hidden, "majority": hidden/2 + 1} {
			units, start := newRandomWeights(hidden, 5)
			result := mustFit(t, p, fmt.Sprintf(`{"logic": %q, "learning_rate": 0.05, "max_epochs": 1, "shuffle": false, %s}`, logic, start))
			runReferenceRuleI(units, quorum, 0.05, p, p.Rows)
			learntest.AssertClose(t, fmt.Sprint(hidden, logic), learntest.FlattenFirstLayer(result.Network), slices.Concat(units...), 1e-12)
		}
	}
}

// BenchmarkRuleIEpoch times complete fits, including setup and checkpointing, against the
// reference loop on the same rows.
func BenchmarkRuleIEpoch(b *testing.B) {
	const epochs = 20
	for _, shape := range [][3]int{{200_000, 32, 8}, {200_000, 32, 2}, {20_000, 32, 16}, {100_000, 2, 8}, {100_000, 7, 5}, {4000, 2000, 8}} {
		rows, inputs, hidden := shape[0], shape[1], shape[2]
		b.Run(fmt.Sprintf("%dx%d/hidden=%d", rows, inputs, hidden), func(b *testing.B) {
			p, rng, alpha := newCornerSet(rows, inputs), rand.New(rand.NewPCG(2, 2)), 0.1/float64(inputs)
			var fitTime, referenceTime time.Duration
			epochCount := 0
			for b.Loop() {
				units, _ := newRandomWeights(hidden, inputs)
				order, startTime := slices.Clone(p.Rows), time.Now()
				n := mustFit(b, p, fmt.Sprintf(`{"hidden": %d, "logic": "or", "restarts": 0, "learning_rate": %g, "max_epochs": %d}`, hidden, alpha, epochs)).Epochs
				fitTime, epochCount, startTime = fitTime+time.Since(startTime), epochCount+n, time.Now()
				for range n {
					rng.Shuffle(rows, func(i, j int) { order[i], order[j] = order[j], order[i] })
					runReferenceRuleI(units, 1, alpha, p, order)
				}
				referenceTime += time.Since(startTime)
			}
			b.ReportMetric(float64(fitTime.Nanoseconds())/float64(epochCount*rows), "ns/pattern")
			b.ReportMetric(float64(referenceTime)/float64(fitTime), "x-plain-go")
		})
	}
}
