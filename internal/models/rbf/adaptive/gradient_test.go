package adaptive

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/kernel/f32"
	"github.com/radialine/radialine/internal/models/learn"
)

// newMixedSet returns rows of two numbers and a one-hot code of three levels, with non-negative targets
// or classes that depend on all of them.
func newMixedSet(rowCount int, task learn.Task, outputCount int) *learn.TrainingSet {
	random := rand.New(rand.NewPCG(1, 1))
	set := &learn.TrainingSet{Task: task, X: mat.NewDense(rowCount, 5, nil), T: mat.NewDense(rowCount, outputCount, nil), FeatureIndexes: []int{0, 1, 2, 2, 2}}
	for row := range rowCount {
		x, level := set.X.RawRowView(row), random.IntN(3)
		x[0], x[1], x[2+level] = random.NormFloat64(), random.NormFloat64(), 1
		signal := math.Abs(x[0]*x[1]+float64(level)) + random.Float64()
		for k := range outputCount {
			switch {
			case task == learn.Regression:
				set.T.Set(row, k, signal)
			case int(signal)%max(outputCount, 2) == k:
				set.T.Set(row, k, 1)
			default:
				set.T.Set(row, k, -1)
			}
		}
		set.Rows = append(set.Rows, row)
	}
	return set
}

func newTestTrainer(t *testing.T, set *learn.TrainingSet, kind lossKind) *layerTrainer {
	t.Helper()
	data, err := newDataset(t.Context(), set)
	if err != nil {
		t.Fatal(err)
	}
	o := newObjective(data, kind, set.Loss)
	additive, err := fitAdditive(t.Context(), data, o, data.listRows())
	if err != nil {
		t.Fatal(err)
	}
	return newLayerTrainer(data, o, additive, data.listRows(), schedule{unitCount: f32.BlockSize, batchSize: 32, stepCount: 100}, variant{kind, 0.5, 1}, set.Rand(0))
}

func TestGradientsArePositiveMultiplesOfFiniteDifferences(t *testing.T) {
	for name, trainer := range map[string]*layerTrainer{
		"squared":  newTestTrainer(t, newMixedSet(200, learn.Regression, 1), huberLoss),
		"logistic": newTestTrainer(t, newMixedSet(200, learn.Classification, 1), logisticLoss),
		"softmax":  newTestTrainer(t, newMixedSet(200, learn.Classification, 3), logisticLoss),
	} {
		trainer.train(t.Context(), 60)
		firstNumericMap := trainer.initialMaps[0].Values
		for group, c := range map[string]struct {
			parameters *f32.Adam
			count      int
		}{
			"units":   {trainer.units, len(trainer.units.Values)},
			"weights": {trainer.weights, f32.BlockSize},
			"mixing":  {trainer.mixing, mixedCount},
			"map":     {trainer.mapOffsets, len(firstNumericMap)},
		} {
			trainer.computeGradient()
			analytic, numeric := widen(c.parameters.Gradients[:c.count]), make([]float64, c.count)
			for i, value := range c.parameters.Values[:c.count] {
				const step = 0.01
				c.parameters.Values[i] = value + step
				numeric[i] = trainer.computeGradient()
				c.parameters.Values[i] = value - step
				numeric[i] -= trainer.computeGradient()
				c.parameters.Values[i] = value
			}
			cosine := floats.Dot(analytic, numeric) / floats.Norm(analytic, 2) / floats.Norm(numeric, 2)
			if !(cosine > 0.999) {
				t.Errorf("%s loss, %s: the cosine between the gradients is %g, expected 1", name, group, cosine)
			}
		}
	}
}

func TestSmootherSolvesThePenalizedNormalEquations(t *testing.T) {
	const knotCount, rowCount, variance = 6, 50, 0.7
	random := rand.New(rand.NewPCG(2, 2))
	s := newSmoother(&feature{Knots: []float64{0, 1, 2, 3, 4, 5}})
	basis, targets := mat.NewDense(rowCount, knotCount, nil), mat.NewVecDense(rowCount, nil)
	var positions, curvatures, residuals []float32
	for i := range rowCount {
		knot, fraction, target := random.IntN(knotCount-1), float32(random.IntN(4))/4, float32(random.NormFloat64())
		positions = append(positions, float32(knot)+fraction)
		curvatures = append(curvatures, 1)
		residuals = append(residuals, target)
		basis.Set(i, knot, float64(1-fraction))
		basis.Set(i, knot+1, float64(fraction))
		targets.SetVec(i, float64(target))
	}
	equations := newNormalEquations(knotCount)
	equations.accumulate(s.table, positions, curvatures, residuals, 1)
	s.solve(equations, variance)

	differences := mat.NewDense(knotCount-1, knotCount, nil)
	for j := range knotCount - 1 {
		differences.Set(j, j, -math.Sqrt(knotCount/variance))
		differences.Set(j, j+1, math.Sqrt(knotCount/variance))
	}
	var stacked mat.Dense
	var expected mat.VecDense
	stacked.Stack(basis, differences)
	if err := expected.SolveVec(&stacked, mat.NewVecDense(rowCount+knotCount-1, append(targets.RawVector().Data, make([]float64, knotCount-1)...))); err != nil {
		t.Fatal(err)
	}
	if actual := equations.solution[:knotCount]; !floats.EqualApprox(actual, expected.RawVector().Data, 1e-6) {
		t.Errorf("got %v, expected %v", actual, expected.RawVector().Data)
	}
}
