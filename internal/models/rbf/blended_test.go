package rbf

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/rbf/adaptive"
	"github.com/radialine/radialine/internal/parallel"
)

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("trains adaptive networks")
	}
}

// threshold has a step and an interaction of steps, which one global width cannot resolve.
func threshold(x []float64, _ *rand.Rand) float64 {
	return max(0, math.Copysign(2, x[0]-0.3)) + max(0, math.Copysign(1, x[1]))*max(0, math.Copysign(2, x[2]))
}

func noisyThreshold(x []float64, rng *rand.Rand) float64 {
	return threshold(x, rng) + 0.5*rng.NormFloat64()
}

func predictRow(n learn.Network, x ...float64) float64 {
	scores := make([]float64, 1)
	n.Scores(scores, x)
	return scores[0]
}

func TestDefaultNetworkBeatsTheTwoStageNetworkOnThresholds(t *testing.T) {
	skipIfShort(t)
	train, test := newRegression(1500, 5, noisyThreshold), newRegression(1000, 5, threshold)
	twoStage := computeRMSE(mustFit(t, train, learn.Params{"adaptive": false}).Network, test)
	if blended := computeRMSE(mustFit(t, train, nil).Network, test); !(blended < 0.8*twoStage) {
		t.Errorf("RMSE %g by default, %g with adaptive=false", blended, twoStage)
	}
}

func TestDefaultNetworkStaysPreciseOnNoiselessData(t *testing.T) {
	skipIfShort(t)
	plane := func(x []float64, _ *rand.Rand) float64 { return math.Sin(x[0]/2) * x[1] }
	for _, rowCount := range []int{400, 3100} {
		if rmse := computeRMSE(mustFit(t, newRegression(rowCount, 2, plane), nil).Network, newRegression(100, 2, plane)); !(rmse < 0.005) {
			t.Errorf("%d rows: RMSE %g", rowCount, rmse)
		}
	}
}

func TestAdaptiveNetworkExtrapolatesALinearTrend(t *testing.T) {
	skipIfShort(t)
	line := func(x []float64, rng *rand.Rand) float64 { return 20 + 3*x[0] + 0.3*rng.NormFloat64() }
	n := mustFit(t, newRegression(400, 1, line), learn.Params{"adaptive": true}).Network
	if prediction := predictRow(n, 7); !(math.Abs(prediction-41) < 1.5) {
		t.Errorf("predicted %g at x=7, expected 41", prediction)
	}
}

func TestLossSelectsTheMeanOrTheMedian(t *testing.T) {
	skipIfShort(t)
	skewed := func(x []float64, rng *rand.Rand) float64 { return math.Exp(x[0]/2) * rng.ExpFloat64() }
	for loss, expected := range map[learn.Loss]float64{learn.SquaredLoss: 1, learn.PoissonLoss: 1, learn.AbsoluteLoss: math.Ln2, learn.HuberLoss: 0.83} {
		set := newRegression(3000, 1, skewed)
		set.Loss = loss
		if prediction := predictRow(mustFit(t, set, learn.Params{"adaptive": true}).Network, 0); !(math.Abs(prediction-expected) < 0.1) {
			t.Errorf("loss=%s: predicted %g at x=0, expected %g", loss, prediction, expected)
		}
	}
}

func TestRowWeightsGiveTheWeightedMean(t *testing.T) {
	skipIfShort(t)
	row := -1
	set := newRegression(330, 1, func(x []float64, _ *rand.Rand) float64 {
		row++
		return x[0] + []float64{0, 4, 1000}[row%3]
	})
	set.Weights = slices.Repeat([]float64{30, 10, 0}, 110)
	for _, params := range []learn.Params{{"adaptive": true}, {"centers": 3, "ridge": 0, "spread": 3}, {"centers": 3, "ridge": 0.01, "spread": 3}, nil} {
		if prediction := predictRow(mustFit(t, set, params).Network, 0); !(math.Abs(prediction-1) < 0.4) {
			t.Errorf("%v: predicted %g at x=0, expected 1", params, prediction)
		}
	}
}

func TestAdaptiveNetworkFitsDegenerateTables(t *testing.T) {
	skipIfShort(t)
	constantInputs := newRegression(40, 2, noisyWave)
	constantInputs.X.Zero()
	for name, set := range map[string]*learn.TrainingSet{
		"one row": newRegression(1, 2, wave), "two rows": newRegression(2, 2, wave), "constant inputs": constantInputs,
		"zero target": newRegression(40, 2, func([]float64, *rand.Rand) float64 { return 0 }),
	} {
		for _, loss := range []learn.Loss{learn.SquaredLoss, learn.AbsoluteLoss} {
			set.Loss = loss
			if rmse := computeRMSE(mustFit(t, set, learn.Params{"adaptive": true}).Network, set); !(rmse < 1.5) {
				t.Errorf("%s, loss=%s: RMSE %g", name, loss, rmse)
			}
		}
	}
}

func TestAdaptiveNetworkRejectsTwoStageParams(t *testing.T) {
	shape := learn.DatasetShape{Task: learn.Regression, Rows: 1000, Inputs: 3, Outputs: 1, Limits: learn.DefaultLimits()}
	if _, err := (Algorithm{}).Check(shape, learn.Params{"adaptive": true, "spread": 1}); err == nil || !strings.Contains(err.Error(), "params.spread") {
		t.Errorf("adaptive=true with spread: got %v", err)
	}
	shape.Loss = learn.HuberLoss
	if _, err := (Algorithm{}).Check(shape, learn.Params{"centers": 5}); err == nil || !strings.Contains(err.Error(), "loss=huber") {
		t.Errorf("loss=huber with centers: got %v", err)
	}
}

func TestDefaultTrainingOfAMidSizedTableFitsASmallServer(t *testing.T) {
	const budget = 512 << 20 * 6 / 10
	for rowCount := 2000; rowCount <= 20_000; rowCount += 1000 {
		shape := learn.DatasetShape{Task: learn.Regression, Rows: rowCount, Inputs: 8, Outputs: 1, Limits: learn.DefaultLimits()}
		if bytes, err := (Algorithm{}).Check(shape, nil); err != nil || bytes > budget*8/10 {
			t.Errorf("%d rows: needs %d MiB, %v", rowCount, bytes>>20, err)
		}
	}
}

func TestCancellingStopsAdaptiveTraining(t *testing.T) {
	for _, phase := range []string{"search", "train"} {
		ctx, cancel := context.WithCancel(t.Context())
		set, laterEpochs := newRegression(100, 2, noisyThresholdOfTwo), 0
		set.Observer.OnEpoch = func(epoch learn.Epoch) {
			if ctx.Err() != nil {
				laterEpochs++
			}
			if epoch.Phase == phase {
				cancel()
			}
		}
		if _, err := (Algorithm{}).Fit(ctx, set, learn.Params{"adaptive": true}); !errors.Is(err, context.Canceled) || laterEpochs > 0 {
			t.Errorf("cancelled in %s: ran %d more epochs and returned %v", phase, laterEpochs, err)
		}
		cancel()
	}
}

func noisyThresholdOfTwo(x []float64, rng *rand.Rand) float64 {
	return noisyThreshold([]float64{x[0], x[1], x[0]}, rng)
}

// newBlendedNetwork returns a network with both parts, and with identity and log links.
func newBlendedNetwork(t *testing.T) (*blendedNetwork, *learn.TrainingSet) {
	t.Helper()
	set := newRegression(120, 2, func(x []float64, rng *rand.Rand) float64 { return 5 + noisyThresholdOfTwo(x, rng) })
	n := mustFit(t, set, learn.Params{"adaptive": true}).Network.(*blendedNetwork)
	n.twoStage = mustFit(t, set, learn.Params{"centers": 5}).Network.(*network)
	return n, set
}

func TestBlendedNetworkReloadsAndIgnoresItsBatch(t *testing.T) {
	n, set := newBlendedNetwork(t)
	var saved bytes.Buffer
	if err := n.Save(&saved); err != nil {
		t.Fatal(err)
	}
	loaded, err := Algorithm{}.Load(&saved)
	if err != nil {
		t.Fatal(err)
	}
	for row, expected := range computeScores(n, set) {
		if actual := predictRow(loaded, set.X.RawRowView(row)...); actual != expected {
			t.Fatalf("row %d: %v alone after loading, %v in a batch", row, actual, expected)
		}
	}
}

func TestAdaptiveNetworkDoesNotDependOnTheThreadCount(t *testing.T) {
	skipIfShort(t)
	set := newRegression(400, 3, noisyThreshold)
	expected := computeScores(mustFit(t, set, nil).Network, set)
	for range parallel.PoolSize() { // leaves no slot for a second goroutine
		t.Cleanup(parallel.AcquireSlot())
	}
	if actual := computeScores(mustFit(t, set, nil).Network, set); !slices.Equal(actual, expected) {
		t.Error("the scores on one thread differ from those on several")
	}
}

func TestLoadRejectsInconsistentAdaptiveNetworks(t *testing.T) {
	n, _ := newBlendedNetwork(t)
	var valid bytes.Buffer
	if err := n.Save(&valid); err != nil {
		t.Fatal(err)
	}
	for name, corrupt := range map[string]func(p *adaptive.Parameters){
		"inputs":         func(p *adaptive.Parameters) { p.Inputs++ },
		"outputs":        func(p *adaptive.Parameters) { p.Bias = append(p.Bias, 0) },
		"feature input":  func(p *adaptive.Parameters) { p.Features[0].Input = math.MaxInt },
		"levels":         func(p *adaptive.Parameters) { p.Features[0].Levels = -1 },
		"knot order":     func(p *adaptive.Parameters) { slices.Reverse(p.Features[0].Knots) },
		"slopes":         func(p *adaptive.Parameters) { p.Features[0].Slopes = []float64{1, 2} },
		"additive table": func(p *adaptive.Parameters) { p.Branches[0].Additive[0][1] = []float32{1} },
		"map feature":    func(p *adaptive.Parameters) { p.Branches[0].Layers[0].Maps[0].Feature = 2 },
		"ragged shifts":  func(p *adaptive.Parameters) { p.Branches[0].Layers[0].Shifts[1] = []float32{1} },
		"NaN weight":     func(p *adaptive.Parameters) { p.Branches[0].Layers[0].Weights[0][0] = float32(math.NaN()) },
	} {
		var saved savedNetwork
		var corrupted bytes.Buffer
		if err := gob.NewDecoder(bytes.NewReader(valid.Bytes())).Decode(&saved); err != nil {
			t.Fatal(err)
		}
		corrupt(saved.Adaptive)
		if err := gob.NewEncoder(&corrupted).Encode(saved); err != nil {
			t.Fatal(err)
		}
		if _, err := (Algorithm{}).Load(&corrupted); err == nil {
			t.Errorf("%s: the corrupt network loaded", name)
		}
	}
}

// documentedNetwork decodes /weights by the names in docs/models.md.
type documentedNetwork struct {
	Bias     []float64
	Features []struct{ Knots []float64 }
	Branches []struct {
		MaxScores   []float64 `json:"max_scores"`
		Scale, Bias []float64
		Additive    [][][]float64
		Layers      []documentedLayer
	}
}

type documentedLayer struct {
	Maps []struct {
		Feature int
		Values  []float64
	}
	Mixing, Scales, Shifts, Weights [][]float64
}

func (l documentedLayer) computeOutput(lookUp func(feature int, table []float64) float64) float64 {
	var z []float64
	mixed := make([]float64, len(l.Mixing[0]))
	for i, m := range l.Maps {
		z = append(z, lookUp(m.Feature, m.Values))
		floats.AddScaled(mixed, z[i], l.Mixing[i])
	}
	z = append(z, mixed...)
	activations, sums := make([]float64, 64), make([]float64, 8)
	for j := range activations {
		var distance float64
		for d := range z {
			difference := z[d]*l.Scales[d][j] - l.Shifts[d][j]
			distance += difference * difference
		}
		activations[j] = math.Exp(-distance)
		sums[j%8] += activations[j]
	}
	for j := range activations {
		activations[j] /= 0.01 + sums[j%8]
	}
	return floats.Dot(l.Weights[0], slices.Concat(activations, z, []float64{1}))
}

func TestWeightsReproduceAnAdaptiveNetworkByHand(t *testing.T) {
	n, set := newBlendedNetwork(t)
	n.twoStage = nil
	var w documentedNetwork
	encoded, err := json.Marshal(n.Weights()["adaptive"])
	err = errors.Join(err, json.Unmarshal(encoded, &w))
	if err != nil {
		t.Fatal(err)
	}
	for row, actual := range computeScores(n, set) {
		lookUp := func(feature int, table []float64) float64 {
			knots, x := w.Features[feature].Knots, set.X.At(row, feature)
			upper, _ := slices.BinarySearch(knots[1:], x)
			return table[upper] + (x-knots[upper])/(knots[upper+1]-knots[upper])*(table[upper+1]-table[upper])
		}
		expected := w.Bias[0]
		for _, branch := range w.Branches {
			score := branch.Bias[0]
			for feature, table := range branch.Additive[0] {
				score += lookUp(feature, table)
			}
			for _, l := range branch.Layers {
				score += l.computeOutput(lookUp)
			}
			if branch.MaxScores != nil {
				score = math.Exp(min(score, branch.MaxScores[0]))
			}
			expected += branch.Scale[0] * score
		}
		if !(math.Abs(actual-expected) < 1e-4) {
			t.Fatalf("row %d: %v by hand, %v from the network", row, expected, actual)
		}
	}
}

func BenchmarkDefaultNetworkScores(b *testing.B) {
	set := newRegression(4000, 10, noisyThreshold)
	result, err := Algorithm{}.Fit(b.Context(), set, nil)
	if err != nil {
		b.Fatal(err)
	}
	for _, rowCount := range []int{1, 1000} {
		b.Run(fmt.Sprint("rows=", rowCount), func(b *testing.B) {
			scores := make([]float64, rowCount)
			for b.Loop() {
				result.Network.Scores(scores, set.X.RawMatrix().Data[:rowCount*10])
			}
		})
	}
}
