package drift_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/radialine/radialine/internal/drift"
	"github.com/radialine/radialine/internal/features"
	"github.com/radialine/radialine/internal/table"
)

func generateWithSpike(fraction, value float64) columnGenerator {
	return generateNumbers(func(r *rand.Rand) float64 {
		if r.Float64() < fraction {
			return value
		}
		return r.NormFloat64()
	})
}

func generateUniformCategories(from, to int) columnGenerator {
	return generateCategories(func(r *rand.Rand) int { return from + r.IntN(to-from) })
}

func TestTrainingDistributionDoesNotDrift(t *testing.T) {
	generators := map[string]columnGenerator{
		"normal":        generateNormal(0, 1),
		"heavy tails":   generateNumbers(func(r *rand.Rand) float64 { return r.NormFloat64() / r.NormFloat64() }),
		"few values":    generateNumbers(func(r *rand.Rand) float64 { return float64(r.IntN(3)) }),
		"mostly zero":   generateWithSpike(0.8, 0),
		"missing cells": generateWithSpike(0.3, math.NaN()),
		"spikes": generateNumbers(func(r *rand.Rand) float64 {
			return float64(r.IntN(9)) + float64(r.IntN(20)/19)*r.Float64()
		}),
		"categories": generateUniformCategories(-1, 5),
		"hundreds":   generateUniformCategories(0, 300),
		"long tail":  generateCategories(func(r *rand.Rand) int { return int(math.Exp(8 * r.Float64())) }),
	}
	seedCount := uint64(10)
	if testing.Short() {
		seedCount = 2
	}
	for name, generate := range generators {
		trials, falsePositives := 0, 0
		for _, trained := range []int{30, 150, 5000} {
			for seed := range seedCount {
				random := newRandom(seed)
				m := trainModel(t, generate(random, trained))
				for _, recent := range []int{drift.MinWindowRows, 1000} {
					trials++
					if m.computeInputPSI(generate(random, recent)) > maxStablePSI {
						falsePositives++
					}
				}
			}
		}
		if falsePositives > 1 {
			t.Errorf("%s: %d of %d trials show drift", name, falsePositives, trials)
		}
	}
}

func TestEachKindOfChangeDrifts(t *testing.T) {
	for name, c := range map[string]struct{ trained, recent columnGenerator }{
		"the mean":           {generateNormal(0, 1), generateNormal(1, 1)},
		"the spread":         {generateNormal(0, 1), generateNormal(0, 3)},
		"a tiny scale":       {generateNormal(0, 1e-12), generateNormal(1e-12, 1e-12)},
		"a stuck value":      {generateNormal(0, 1), generateNormal(0, 0)},
		"a constant":         {generateNormal(5, 0), generateNormal(6, 0)},
		"a few outliers":     {generateNormal(0, 1), generateWithSpike(0.1, 1e6)},
		"new missing cells":  {generateNormal(0, 1), generateWithSpike(0.2, math.NaN())},
		"the categories":     {generateUniformCategories(0, 6), generateUniformCategories(0, 3)},
		"half of hundreds":   {generateUniformCategories(0, 150), generateUniformCategories(0, 75)},
		"new categories":     {generateUniformCategories(0, 6), generateUniformCategories(0, 8)},
		"missing categories": {generateUniformCategories(0, 6), generateUniformCategories(-2, 6)},
	} {
		random := newRandom(1)
		if psi := trainModel(t, c.trained(random, 2000)).computeInputPSI(c.recent(random, 500)); !(psi > minDriftPSI) {
			t.Errorf("%s changed, and the PSI is %v", name, psi)
		}
	}
}

func TestPSIEqualsFormulaMinusSamplingNoise(t *testing.T) {
	// newPeriodicColumn gives 1 to the first ones of every ten rows, and 0 to the rest.
	newPeriodicColumn := func(ones, rows int) *table.Column {
		row := -1
		return generateNumbers(func(*rand.Rand) float64 {
			row++
			return float64(min(ones/(row%10+1), 1))
		})(nil, rows)
	}
	const chiSquared = 10.83 // the 99.9th percentile at one degree of freedom
	expected := 0.3*math.Log(0.8/0.5) - 0.3*math.Log(0.2/0.5) - chiSquared*(1.0/4000+1.0/1000)
	if actual := trainModel(t, newPeriodicColumn(5, 4000)).computeInputPSI(newPeriodicColumn(8, 1000)); math.Abs(actual-expected) > 0.002 {
		t.Errorf("got %v, expected %v", actual, expected)
	}
}

func TestRoundingToFloat32IsNotDrift(t *testing.T) {
	for _, values := range []int{1, 4} {
		tenths := func(r *rand.Rand) float64 { return 0.1 * float64(1+r.IntN(values)) }
		rounded := generateNumbers(func(r *rand.Rand) float64 { return float64(float32(tenths(r))) })
		if psi := trainModel(t, generateNumbers(tenths)(newRandom(1), 1000)).computeInputPSI(rounded(newRandom(2), 1000)); psi > 0 {
			t.Errorf("%d values: PSI %v", values, psi)
		}
	}
}

func TestTimeFeatureIsMeasuredButNotRanked(t *testing.T) {
	dates := generateNormal(1e9, 1e6)(newRandom(1), 500)
	dates.Type = table.Time
	w := trainModel(t, dates).newWindow()
	w.Observe(newRequest(generateNormal(1.01e9, 10)(newRandom(2), 500)))
	if r := w.Read(); r.Features[0] < minDriftPSI || r.Input != 0 || len(r.Ranked) != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestOutputsMayMatchInSampleOrOutOfSampleDistribution(t *testing.T) {
	random := newRandom(1)
	input := generateNormal(0, 1)(random, 1000)
	outcomes := func(s columnGenerator, rows int) features.Outcomes {
		return features.Outcomes{Values: s(random, rows).Numbers}
	}
	for name, c := range map[string]struct {
		heldOut, recent columnGenerator
		drifts          bool
	}{
		"like the fitted":                    {generateNormal(0, 0.3), generateNormal(0, 1), false},
		"like the held out":                  {generateNormal(0, 0.3), generateNormal(0, 0.3), false},
		"like neither":                       {generateNormal(0, 0.3), generateNormal(2, 1), true},
		"within the noise of a few held out": {generateNormal(0, 1), generateNormal(0.7, 1), true},
	} {
		w := trainModel(t, input, func(training *drift.Training) {
			training.Classes, training.Targets = 0, 1
			training.Fitted, training.HeldOut = outcomes(generateNormal(0, 1), 1000), outcomes(c.heldOut, 60)
		}).newWindow()
		w.Observe(&table.Table{Rows: 1000, Columns: []*table.Column{input}}, outcomes(c.recent, 1000), nil)
		if psi := w.Read().Output; psi > minDriftPSI != c.drifts {
			t.Errorf("%s: PSI %v", name, psi)
		}
	}
}
