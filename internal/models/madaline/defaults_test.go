package madaline_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/learn/learntest"
	"github.com/radialine/radialine/internal/models/madaline"
)

var bothRules = []string{`{"rule": "mr1"}`, `{"rule": "mr2"}`}

// sampleCurves samples rows from one curve per class, parameterized by position in [0, 1), plus noise.
func sampleCurves(rows, classes int, noise float64, curve func(class int, position float64) (x, y float64)) *learn.TrainingSet {
	rng := rand.New(rand.NewPCG(uint64(rows), 0))
	return learntest.NewClassification(rows, classes, func(i int) ([]float64, int) {
		class := i * classes / rows
		x, y := curve(class, rng.Float64())
		return []float64{x + noise*rng.NormFloat64(), y + noise*rng.NormFloat64()}, class
	})
}

func newMoonsSet(rows int) *learn.TrainingSet {
	return sampleCurves(rows, 2, 0.2, func(class int, position float64) (x, y float64) {
		y, x = math.Sincos(math.Pi * position)
		if class == 1 {
			return 1 - x, 0.5 - y
		}
		return x, y
	})
}

func newRingsSet(rows int) *learn.TrainingSet {
	return sampleCurves(rows, 2, 0.1, func(class int, position float64) (x, y float64) {
		y, x = math.Sincos(2 * math.Pi * position)
		return x / float64(1+class), y / float64(1+class)
	})
}

func newGridSet(rows int) *learn.TrainingSet {
	return sampleCurves(rows, 9, 0.15, func(class int, _ float64) (x, y float64) { return float64(class / 3), float64(class % 3) })
}

func newUnscaledMoonsSet(rows int) *learn.TrainingSet {
	p := newMoonsSet(rows)
	for _, row := range p.Rows {
		x := p.X.RawRowView(row)
		x[0], x[1] = 1e9+100*x[0], 1e-9*x[1]
	}
	return p
}

func TestDefaultsSolveXORFromEverySeed(t *testing.T) {
	for _, params := range bothRules {
		for seed := range uint64(100) {
			p := newXORSet()
			p.Seed = seed
			if errorRate := learntest.ComputeErrorRate(mustFit(t, p, params).Network, p); errorRate > 0 {
				t.Errorf("%s, seed %d: error rate %g", params, seed, errorRate)
			}
		}
	}
}

func TestDefaultsLearnNonlinearBoundaries(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for name, shape := range map[string]func(int) *learn.TrainingSet{"moons": newMoonsSet, "rings": newRingsSet, "grid": newGridSet, "raw moons": newUnscaledMoonsSet} {
		for _, params := range append(bothRules, `{"hidden": [32, 16]}`) {
			t.Run(name+params, func(t *testing.T) {
				t.Parallel()
				if errorRate := learntest.ComputeErrorRate(mustFit(t, shape(600), params).Network, shape(3000)); errorRate > 0.05 {
					t.Errorf("error rate on new rows is %g", errorRate)
				}
			})
		}
	}
}

// computeReferenceSigns computes the outputs' signs from the published weights alone.
func computeReferenceSigns(published map[string]any, x []float64) []float64 {
	first := learn.Layer{Weights: published["weights"].([][]float64), Bias: published["bias"].([]float64)}
	for _, layer := range append([]learn.Layer{first}, published["layers"].([]learn.Layer)...) {
		var z []float64
		for j, w := range layer.Weights {
			z = append(z, learn.Sign(floats.Dot(w, x)+layer.Bias[j]))
		}
		x = z
	}
	return x
}

func TestEveryArchitectureReloadsAndMatchesPublishedWeights(t *testing.T) {
	p := newGridSet(90)
	for _, architecture := range []string{
		`"hidden": 3, "logic": "or"`, `"hidden": 4, "logic": "and"`, `"hidden": 4, "logic": "majority"`,
		`"hidden": 131, "logic": "majority"`, `"hidden": 300, "rule": "mr2"`, `"hidden": [7, 5, 3]`,
	} {
		result := mustFit(t, p, `{"max_epochs": 3, "restarts": 0, "trace": true, `+architecture+`}`)
		if width := len(result.Trace.Columns); len(result.Trace.Rows[0]) != width {
			t.Errorf("%s: the trace has %d values under %d columns", architecture, len(result.Trace.Rows[0]), width)
		}
		var saved bytes.Buffer
		if err := result.Network.Save(&saved); err != nil {
			t.Fatal(err)
		}
		loaded, err := madaline.Algorithm{}.Load(&saved)
		if err != nil {
			t.Fatal(err)
		}
		batch, single := learntest.ComputeScores(result.Network, p), make([]float64, 9)
		for _, row := range p.Rows {
			loaded.Scores(single, p.X.RawRowView(row))
			learntest.AssertClose(t, architecture, single, batch.RawRowView(row), 0)
			for k, sign := range computeReferenceSigns(loaded.Weights(), p.X.RawRowView(row)) {
				if sign != learn.Sign(single[k]) {
					t.Fatalf("%s: output %d is %g from the weights, but Scores returns %g", architecture, k, sign, single[k])
				}
			}
		}
	}
}

func TestTheBestWeightsSeenAreKept(t *testing.T) {
	p, minErrorRate := newMoonsSet(200), 1.0
	for epochs := 1; epochs <= 15; epochs++ {
		params := fmt.Sprintf(`{"hidden": 3, "logic": "or", "learning_rate": 0.2, "restarts": 0, "max_epochs": %d}`, epochs)
		errorRate := learntest.ComputeErrorRate(mustFit(t, p, params).Network, p)
		if errorRate > minErrorRate {
			t.Fatalf("error rate %g after %d epochs, expected at most %g", errorRate, epochs, minErrorRate)
		}
		minErrorRate = errorRate
	}
}

func TestRestartsRecoverFromBadInitialization(t *testing.T) {
	failures := map[int]int{}
	for _, restarts := range []int{0, 20} {
		for seed := range uint64(40) {
			p := newXORSet()
			p.Seed = seed
			var last learn.Epoch
			p.Observer.OnEpoch = func(entry learn.Epoch) { last = entry }
			result := mustFit(t, p, fmt.Sprintf(`{"rule": "mr2", "hidden": 2, "learning_rate": 0.5, "restarts": %d}`, restarts))
			if learntest.ComputeErrorRate(result.Network, p) > 0 {
				failures[restarts]++
			} else if result.StopReason == learn.Converged && last.Loss != 0 {
				t.Errorf("seed %d: the history does not end with the run that was kept", seed)
			}
		}
	}
	if failures[0] == 0 || failures[20] > 0 {
		t.Errorf("failures by restarts: %v", failures)
	}
}

func TestValidationRowsDoNotAffectWeights(t *testing.T) {
	for _, params := range bothRules {
		learntest.AssertNoValidationLeak(t, madaline.Algorithm{}, newMoonsSet(200), params)
	}
}

func TestRefitReusesArchitecture(t *testing.T) {
	p := newRingsSet(300)
	subset := *p
	subset.Rows, _ = p.SplitHoldout(60, p.Rand(0))
	first := mustFit(t, &subset, `{}`)
	var phases []string
	p.Observer.OnEpoch = func(entry learn.Epoch) { phases = append(phases, entry.Phase) }
	second, err := first.Refit(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	if slices.Contains(phases, "tune") || len(phases) < second.Epochs || !reflect.DeepEqual(first.Params, second.Params) {
		t.Errorf("refitted %v as %v, in phases %v", first.Params, second.Params, slices.Compact(phases))
	}
}

func TestWarmStartImprovesWithoutModifyingStart(t *testing.T) {
	for _, architecture := range []string{`"hidden": 5, "logic": "majority"`, `"hidden": 32, "rule": "mr2"`} {
		smallSet, largeSet, testSet := newUnscaledMoonsSet(12), newUnscaledMoonsSet(600), newUnscaledMoonsSet(3000)
		largeSet.WarmStart = mustFit(t, smallSet, `{`+architecture+`}`).Network
		before, errorRate := largeSet.WarmStart.Weights(), learntest.ComputeErrorRate(largeSet.WarmStart, testSet)
		newErrorRate := learntest.ComputeErrorRate(mustFit(t, largeSet, `{}`).Network, testSet)
		if newErrorRate >= errorRate || !reflect.DeepEqual(before, largeSet.WarmStart.Weights()) {
			t.Errorf("%s: the error rate went from %g to %g, or the earlier network changed", architecture, errorRate, newErrorRate)
		}
		learntest.RequireRejected(t, madaline.Algorithm{}, largeSet, `{"hidden": 7}`, "from gives the design")
	}
}

func TestWarmStartOnOneClassPreservesAccuracy(t *testing.T) {
	for _, params := range bothRules {
		smallSet, testSet := newMoonsSet(40), newMoonsSet(3000)
		smallSet.Rows, smallSet.WarmStart = smallSet.Rows[:15], mustFit(t, newMoonsSet(600), params).Network
		if errorRate := learntest.ComputeErrorRate(mustFit(t, smallSet, `{}`).Network, testSet); errorRate > 0.06 {
			t.Errorf("%s: the error rate rose to %g", params, errorRate)
		}
	}
}

func TestDivergenceErrorSuggestsStableRate(t *testing.T) {
	learntest.AssertSuggestsStableRate(t, madaline.Algorithm{}, newMoonsSet(200), `{"learning_rate": %s}`, "5")
	learntest.AssertSuggestsStableRate(t, madaline.Algorithm{}, newUnscaledMoonsSet(200), `{"learning_rate": %s, "hidden": 2}`, "0.1")
	learntest.AssertSuggestsStableRate(t, madaline.Algorithm{}, newMoonsSet(200), `{"learning_rate": %s, "rule": "mr2"}`, "1e300")
}

func TestInvalidParamsErrorNamesCause(t *testing.T) {
	for params, expected := range map[string]string{
		`{"hidden": [2, 2], "rule": "mr1"}`:          "one hidden layer",
		`{"logic": "or", "rule": "mr2"}`:             "leave out params.logic",
		`{"hidden": 9e15}`:                           "--max-hidden",
		`{"hidden": [4000, 4000]}`:                   "--max-hidden",
		`{"restarts": 101}`:                          "--max-restarts",
		`{"max_epochs": 2e6}`:                        "--max-epochs",
		`{"margin": 1}`:                              "below 1",
		`{"initial_weights": [1, 2, 3]}`:             "params.initial_weights must hold",
		`{"initial_weights": [1], "hidden": 3}`:      "params.initial_weights must hold",
		`{"initial_weights": [1, 2], "restarts": 2}`: "nothing to restart",
		`{"initial_bias": [1, 2, 3], "hidden": 2}`:   "3 values for 2 unit",
	} {
		learntest.RequireRejected(t, madaline.Algorithm{}, newXORSet(), params, expected)
	}
}

func BenchmarkScores(b *testing.B) {
	p := newCornerSet(1000, 32)
	for _, architecture := range []string{`"hidden": 16, "logic": "or"`, `"hidden": 17, "logic": "majority"`, `"hidden": 256, "rule": "mr2"`} {
		network, scores := mustFit(b, p, `{"max_epochs": 2, `+architecture+`}`).Network, make([]float64, 1000)
		for _, rows := range []int{1, 1000} {
			b.Run(fmt.Sprint(architecture, "/rows=", rows), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					network.Scores(scores[:rows], p.X.RawMatrix().Data[:32*rows])
				}
			})
		}
	}
}

func BenchmarkDefaultFitOnASmallTable(b *testing.B) {
	p := sampleCurves(150, 3, 0.3, func(class int, position float64) (x, y float64) { return float64(class - 1), 2 * position })
	p.Rows, p.ValidationRows = p.SplitHoldout(30, p.Rand(0))
	for _, params := range bothRules {
		b.Run(params, func(b *testing.B) {
			for b.Loop() {
				mustFit(b, p, params)
			}
		})
	}
}
