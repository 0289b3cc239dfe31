package rbf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/learn"
)

// newRegression returns a training set of standard normal inputs, with targets from target.
func newRegression(rows, inputs int, target func(x []float64, rng *rand.Rand) float64) *learn.TrainingSet {
	rng := rand.New(rand.NewPCG(uint64(rows), uint64(inputs)))
	p := &learn.TrainingSet{Task: learn.Regression, X: mat.NewDense(rows, inputs, nil), T: mat.NewDense(rows, 1, nil), Limits: learn.DefaultLimits()}
	for i := range rows {
		for j := range inputs {
			p.X.Set(i, j, rng.NormFloat64())
		}
		p.T.Set(i, 0, target(p.X.RawRowView(i), rng))
		p.Rows = append(p.Rows, i)
	}
	return p
}

func wave(x []float64, _ *rand.Rand) float64 { return math.Sin(2*x[0]) + x[1]*x[1]/2 }

func noisyWave(x []float64, rng *rand.Rand) float64 { return wave(x, rng) + 0.2*rng.NormFloat64() }

func mustFit(t *testing.T, set *learn.TrainingSet, params learn.Params) *learn.Result {
	t.Helper()
	result, err := Algorithm{}.Fit(t.Context(), set, params)
	if err != nil {
		t.Fatalf("%v: %v", params, err)
	}
	return result
}

func computeScores(n learn.Network, set *learn.TrainingSet) []float64 {
	scores := make([]float64, len(set.T.RawMatrix().Data))
	n.Scores(scores, set.X.RawMatrix().Data)
	return scores
}

func computeRMSE(n learn.Network, set *learn.TrainingSet) float64 {
	return floats.Distance(computeScores(n, set), set.T.RawMatrix().Data, 2) / math.Sqrt(float64(len(set.Rows)))
}

// evaluateBasis is the reference formula of each basis function.
func evaluateBasis(name string, r, sigma, beta float64) float64 {
	return map[string]float64{
		"gaussian":                         math.Exp(-r * r / (2 * sigma * sigma)),
		"exponential":                      math.Exp(-r / sigma),
		"multiquadric":                     math.Sqrt(r*r + sigma*sigma),
		"generalized_multiquadric":         math.Pow(r*r+sigma*sigma, beta),
		"inverse_multiquadric":             1 / math.Sqrt(r*r+sigma*sigma),
		"generalized_inverse_multiquadric": math.Pow(r*r+sigma*sigma, -beta),
		"thin_plate_spline":                r * r * math.Log(max(r, math.SmallestNonzeroFloat64)),
		"cubic":                            r * r * r,
		"linear":                           r,
	}[name]
}

func buildReferenceG(x *mat.Dense, centers [][]float64, name string, sigma, beta float64) *mat.Dense {
	rows, _ := x.Dims()
	g := mat.NewDense(rows, len(centers)+1, nil)
	for i := range rows {
		for j, center := range centers {
			g.Set(i, j, evaluateBasis(name, floats.Distance(x.RawRowView(i), center, 2), sigma, beta))
		}
		g.Set(i, len(centers), 1)
	}
	return g
}

func TestEachBasisMatchesThePseudoinverse(t *testing.T) {
	const sigma, beta = 0.9, 0.3
	train, testSet := newRegression(60, 3, noisyWave), newRegression(25, 3, wave)
	for _, name := range listBasisNames() {
		for _, centers := range []learn.Params{
			{"center_method": "all"}, {"center_method": "random", "centers": 20}, {"center_method": "kmeans", "centers": 13},
		} {
			params := learn.Params{"basis": name, "spread": sigma, "exponent": beta, "ridge": 0, "linear_tail": false, "relevance": false}
			maps.Copy(params, centers)
			n := mustFit(t, train, params).Network
			selected := n.Weights()["centers"].([][]float64)
			var svd mat.SVD
			var w mat.Dense
			svd.Factorize(buildReferenceG(train.X, selected, name, sigma, beta), mat.SVDThin)
			svd.SolveTo(&w, train.T, svd.Rank(1e-15))
			for _, p := range []*learn.TrainingSet{train, testSet} { // the training rows include the centers
				var expected mat.Dense
				expected.Mul(buildReferenceG(p.X, selected, name, sigma, beta), &w)
				if maxDifference := floats.Distance(computeScores(n, p), expected.RawMatrix().Data, math.Inf(1)); !(maxDifference < 1e-7) {
					t.Errorf("%v: maximum difference %g", params, maxDifference)
				}
			}
		}
	}
}

func TestFixedRidgeMatchesRidgeRegression(t *testing.T) {
	p := newRegression(2000, 3, noisyWave)
	// The smaller ridge is too small for Cholesky at this spread, so it goes through QR.
	for _, c := range []struct{ spread, ridge float64 }{{1, 0.5}, {6, 1e-13}} {
		n := mustFit(t, p, learn.Params{"centers": 30, "spread": c.spread, "ridge": c.ridge}).Network
		g := buildReferenceG(p.X, n.Weights()["centers"].([][]float64), gaussian, c.spread, 0)
		penalty := mat.NewDense(30, 31, nil)
		for j := range 30 {
			penalty.Set(j, j, math.Sqrt(c.ridge))
		}
		var a, b, w, expected mat.Dense
		a.Stack(g, penalty)
		b.Stack(p.T, mat.NewDense(30, 1, nil))
		if err := w.Solve(&a, &b); err != nil {
			t.Fatal(err)
		}
		expected.Mul(g, &w)
		if maxDifference := floats.Distance(computeScores(n, p), expected.RawMatrix().Data, math.Inf(1)); !(maxDifference < 1e-6) {
			t.Errorf("%+v: maximum difference %g", c, maxDifference)
		}
	}
}

func TestPublishedWeightsReproduceScores(t *testing.T) {
	p := newRegression(150, 3, noisyWave)
	for i := range p.Rows {
		p.X.Set(i, 0, math.Exp(2*p.X.At(i, 0)))
	}
	n := mustFit(t, p, learn.Params{"compression": true, "linear_tail": true}).Network
	w := n.Weights()
	compression := w["compression"].(map[string]any)
	medians, knees := compression["medians"].([]float64), compression["knees"].([]float64)
	z := func(x []float64) []float64 {
		mixed := make([]float64, len(x))
		for i, v := range x {
			if knees[i] > 0 {
				v = knees[i] * math.Asinh((v-medians[i])/knees[i])
			}
			floats.AddScaled(mixed, v*w["relevance"].([]float64)[i], w["mixing"].([][]float64)[i])
		}
		return mixed
	}
	for i, actual := range computeScores(n, p) {
		x := p.X.RawRowView(i)
		expected := w["bias"].([]float64)[0] + floats.Dot(w["linear_weights"].([][]float64)[0], x)
		for j, center := range w["centers"].([][]float64) {
			expected += w["weights"].([][]float64)[0][j] * evaluateBasis(gaussian, floats.Distance(z(x), z(center), 2), w["spread"].(float64), 0)
		}
		if !(math.Abs(actual-expected) < 1e-8) {
			t.Fatalf("row %d: %v from the weights, %v from the network", i, expected, actual)
		}
	}
}

func TestRandomParamCombinationsFitAndReload(t *testing.T) {
	rng, testSet := rand.New(rand.NewPCG(1, 1)), newRegression(200, 2, wave)
	options := map[string][]any{
		"basis":   {gaussian, multiquadric, inverseMultiquadric, thinPlateSpline, cubic, linear, generalizedMultiquadric},
		"centers": {40, 500}, "center_method": {"random", "kmeans", "greedy", "all"},
		"spread": {0.8}, "ridge": {0.01}, "linear_tail": {true, false}, "relevance": {true, false},
	}
	for range 40 {
		params := learn.Params{}
		for _, name := range []string{"basis", "centers", "center_method", "spread", "ridge", "linear_tail", "relevance"} {
			if values := options[name]; rng.IntN(2) == 0 {
				params[name] = values[rng.IntN(len(values))]
			}
		}
		result := mustFit(t, newRegression(130, 2, noisyWave), params)
		if loss := computeRMSE(result.Network, testSet); !(loss < 0.5) { // the target's deviation is 1
			t.Errorf("%v: error %g", params, loss)
		}
		for name, userValue := range params {
			capped := name == "centers" && (userValue == 500 || params["center_method"] == "all")
			if used, ok := result.Params[name]; ok && !capped && fmt.Sprint(used) != fmt.Sprint(userValue) {
				t.Errorf("%v: used %s=%v", params, name, used)
			}
		}
		var saved bytes.Buffer
		err := result.Network.Save(&saved)
		loaded, loadErr := Algorithm{}.Load(&saved)
		if err != nil || loadErr != nil || !slices.Equal(computeScores(loaded, testSet), computeScores(result.Network, testSet)) {
			t.Fatalf("%v: did not reload exactly: %v, %v", params, err, loadErr)
		}
	}
}

func TestRelevanceIgnoresNoiseInputs(t *testing.T) {
	train, testSet := newRegression(250, 10, noisyWave), newRegression(300, 10, wave)
	plain := computeRMSE(mustFit(t, train, learn.Params{"relevance": false}).Network, testSet)
	if tuned := computeRMSE(mustFit(t, train, nil).Network, testSet); !(tuned < 0.4*plain) {
		t.Errorf("error %g with relevance, %g without", tuned, plain)
	}
}

func TestDuplicateRowsDoNotBiasTuning(t *testing.T) {
	original, testSet := newRegression(120, 2, noisyWave), newRegression(300, 2, wave)
	triplicated := *original
	triplicated.Rows = nil
	triplicated.X, triplicated.T = mat.NewDense(360, 2, nil), mat.NewDense(360, 1, nil)
	for i := range 360 {
		triplicated.X.SetRow(i, original.X.RawRowView(i%120))
		triplicated.T.SetRow(i, original.T.RawRowView(i%120))
		triplicated.Rows = append(triplicated.Rows, i)
	}
	for _, params := range []learn.Params{nil, {"centers": 60}} {
		expected, actual := computeRMSE(mustFit(t, original, params).Network, testSet), computeRMSE(mustFit(t, &triplicated, params).Network, testSet)
		if !(actual < 1.3*expected) {
			t.Errorf("%v: error %g with duplicates, %g without", params, actual, expected)
		}
	}
}

func TestFitsLowSignalToNoiseRatio(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	signal := func(x []float64, _ *rand.Rand) float64 { return 0.25 * x[0] }
	noisy := func(x []float64, rng *rand.Rand) float64 { return signal(x, rng) + rng.NormFloat64() }
	for _, params := range []learn.Params{nil, {"relevance": false}} {
		const tables = 5
		var rmse float64
		for i := range tables {
			rmse += computeRMSE(mustFit(t, newRegression(500+i, 6, noisy), params).Network, newRegression(300, 6, signal)) / tables
		}
		if !(rmse < 0.19) {
			t.Errorf("%v: RMSE %g; a constant has RMSE 0.25", params, rmse)
		}
	}
}

func TestSmoothsSmallNoisyRegression(t *testing.T) {
	line := func(x []float64, _ *rand.Rand) float64 { return x[0] }
	noisy := func(x []float64, rng *rand.Rand) float64 { return x[0] + 0.5*rng.NormFloat64() }
	var rmse float64
	for rows := 9; rows < 17; rows++ {
		rmse += computeRMSE(mustFit(t, newRegression(rows, 1, noisy), nil).Network, newRegression(300, 1, line)) / 8
	}
	if !(rmse < 0.5) {
		t.Errorf("RMSE %g exceeds the noise level 0.5", rmse)
	}
}

func TestInterpolatesUpToFiveRows(t *testing.T) {
	for name, c := range map[string]struct{ targets, at, expected []float64 }{
		"linear extrapolation": {[]float64{2, 4, 6, 8, 10}, []float64{2.5, 6}, []float64{7, 14}},
		"no trend":             {[]float64{1.5, 3.2, 2.1, 4.4}, []float64{1, 2}, []float64{3.2, 2.1}},
	} {
		row := -1
		p := newRegression(len(c.targets), 1, func(x []float64, _ *rand.Rand) float64 {
			row++
			x[0] = float64(row)
			return c.targets[row]
		})
		actual := make([]float64, len(c.at))
		mustFit(t, p, nil).Network.Scores(actual, c.at)
		if !floats.EqualApprox(actual, c.expected, 0.05) {
			t.Errorf("%s: got %v, expected %v", name, actual, c.expected)
		}
	}
}

func TestFarMoreInputsThanRows(t *testing.T) {
	skipIfShort(t)
	signal := func(x []float64, _ *rand.Rand) float64 { return floats.Sum(x) / 20 }
	noisy := func(x []float64, rng *rand.Rand) float64 { return signal(x, rng) + rng.NormFloat64() }
	if rmse := computeRMSE(mustFit(t, newRegression(300, 600, noisy), nil).Network, newRegression(500, 600, signal)); !(rmse < 1.2) {
		t.Errorf("RMSE %g; a constant has RMSE 1.22", rmse)
	}
}

func TestFitsDifferenceOfCollinearInputs(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	contrast := func(x []float64, rng *rand.Rand) float64 {
		difference, common := x[0]-x[1], rng.NormFloat64()
		floats.Scale(0.01, x)
		floats.AddConst(common, x)
		return difference + 0.1*rng.NormFloat64()
	}
	for rows := 200; rows < 208; rows++ {
		if rmse := computeRMSE(mustFit(t, newRegression(rows, 60, contrast), nil).Network, newRegression(300, 60, contrast)); !(rmse < 0.3) {
			t.Errorf("%d rows: RMSE %g; a constant has RMSE 1.41", rows, rmse)
		}
	}
}

func TestSmoothsSmallNoisyClassification(t *testing.T) {
	noisy := func(x []float64, rng *rand.Rand) float64 { return math.Copysign(1, x[0]+0.7*rng.NormFloat64()) }
	var rmse float64
	for rows := 11; rows < 17; rows++ {
		p := newRegression(rows, 1, noisy)
		p.Task = learn.Classification
		rmse += computeRMSE(mustFit(t, p, nil).Network, newRegression(300, 1, noisy)) / 6
	}
	if !(rmse < 1.1) {
		t.Errorf("test RMSE %g; a constant score of 0 has RMSE 1", rmse)
	}
}

func TestInterpolatesNumericTruthTable(t *testing.T) {
	row := 0
	parity := newRegression(16, 4, func(x []float64, _ *rand.Rand) float64 {
		for j := range x {
			x[j] = float64(row>>j&1*2 - 1)
		}
		row++
		return floats.Prod(x)
	})
	if rmse := computeRMSE(mustFit(t, parity, nil).Network, parity); !(rmse < 0.2) {
		t.Errorf("RMSE %g on parity, expected below 0.2", rmse)
	}
}

func TestWideTableDoesNotOverfit(t *testing.T) {
	signal := func(x []float64, _ *rand.Rand) float64 { return floats.Sum(x[:10]) / 2 }
	noisy := func(x []float64, rng *rand.Rand) float64 { return signal(x, rng) + rng.NormFloat64() }
	for maxRMSE, params := range map[float64]learn.Params{1.13: nil, 1.3: {"basis": thinPlateSpline, "relevance": false}} {
		const tables = 4
		var rmse float64
		for i := range tables {
			rmse += computeRMSE(mustFit(t, newRegression(100+i, 90, noisy), params).Network, newRegression(300, 90, signal)) / tables
		}
		if !(rmse < maxRMSE) {
			t.Errorf("%v: RMSE %g; a constant has RMSE 1.58", params, rmse)
		}
	}
}

func TestInterpolatesLogicGates(t *testing.T) {
	for _, targets := range [][]float64{{-1, 1, 1, -1}, {1, -1, -1, -1}} {
		for _, textbook := range []bool{false, true} {
			p := &learn.TrainingSet{
				Task: learn.Classification, X: mat.NewDense(4, 2, []float64{1, 1, 1, -1, -1, 1, -1, -1}), T: mat.NewDense(4, 1, targets),
				Rows: []int{0, 1, 2, 3}, Textbook: textbook, Limits: learn.DefaultLimits(),
			}
			result := mustFit(t, p, learn.Params{"trace": true})
			if loss := computeRMSE(result.Network, p); !(loss < 0.01) {
				t.Errorf("%v, textbook %v: error %g", targets, textbook, loss)
			}
			if g := result.Trace.Rows; len(g) != 4 || g[2][2] != 1 || math.Abs(g[0][1]-math.Exp(-1)) > 1e-12 || g[0][4] != 1 {
				t.Errorf("G is %v", g)
			}
		}
	}
}

func TestLargeTablesGrowCentersAndRefit(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	all, testSet := newRegression(2600, 2, noisyWave), newRegression(300, 2, wave)
	for _, params := range []learn.Params{{"relevance": false}, {"centers": 50, "ridge": 0, "relevance": false}} {
		part := *all
		part.Rows = all.Rows[:2100]
		first := mustFit(t, &part, params)
		second, err := first.Refit(t.Context(), all)
		if err != nil {
			t.Fatal(err)
		}
		if loss := computeRMSE(second.Network, testSet); !(loss < 0.2) || second.Params["centers"].(int) > 1100 {
			t.Errorf("error %g with %v", loss, second.Params)
		}
		// With a free bias, the errors over exactly the rows fitted sum to zero.
		if sum := floats.Sum(computeScores(second.Network, all)) - mat.Sum(all.T); !(math.Abs(sum) < 1e-4) {
			t.Errorf("%v: the errors on all rows sum to %g", params, sum)
		}
	}
}

func TestRefitKeepsACenterOnEveryRow(t *testing.T) {
	all := newRegression(860, 2, noisyWave)
	part := *all
	part.Rows = all.Rows[:maxRowsToRetune+1]
	params := learn.Params{"center_method": "all", "spread": 1, "ridge": 0.1, "penalty": "smoothness"}
	second, err := mustFit(t, &part, params).Refit(t.Context(), all)
	if err != nil || second.Params["centers"] != 860 || !(computeRMSE(second.Network, all) < 0.25) {
		t.Errorf("got %v, %v", second, err)
	}
}

func TestInputsFarFromTheOrigin(t *testing.T) {
	computeLoss := func(params learn.Params, offset float64) float64 {
		train, testSet := newRegression(200, 2, noisyWave), newRegression(100, 2, wave)
		for _, p := range []*learn.TrainingSet{train, testSet} {
			floats.AddConst(offset, p.X.RawMatrix().Data)
			floats.AddConst(offset, p.T.RawMatrix().Data)
		}
		return computeRMSE(mustFit(t, train, params).Network, testSet)
	}
	for _, params := range []learn.Params{nil, {"centers": 50, "spread": 1, "ridge": 0.01}} {
		expected := computeLoss(params, 0)
		for _, offset := range []float64{1e6, 1e9, 1.1e9} {
			if loss := computeLoss(params, offset); !(loss < min(0.3, 1.01*expected)) {
				t.Errorf("%v, offset %g: RMSE %g, expected %g", params, offset, loss, expected)
			}
		}
	}
}

func TestCancellationStopsEveryPhase(t *testing.T) {
	for _, params := range []learn.Params{nil, {"centers": 20}} {
		for stopAt := range mustFit(t, newRegression(80, 2, noisyWave), params).Epochs - 1 {
			ctx, cancel := context.WithCancel(t.Context())
			p, epochs := newRegression(80, 2, noisyWave), 0
			p.Observer.OnEpoch = func(learn.Epoch) {
				epochs++
				if epochs > stopAt {
					cancel()
				}
			}
			if _, err := (Algorithm{}).Fit(ctx, p, params); !errors.Is(err, context.Canceled) || epochs > stopAt+1 {
				t.Errorf("%v, cancelled after step %d: ran %d and returned %v", params, stopAt+1, epochs, err)
			}
			cancel()
		}
	}
}

func TestInvalidParamsErrorNamesParameter(t *testing.T) {
	shape := learn.DatasetShape{Task: learn.Regression, Rows: 30_000, Inputs: 3, Outputs: 1, Limits: learn.DefaultLimits()}
	for expected, params := range map[string]learn.Params{
		"params.exponent":  {"basis": generalizedMultiquadric, "exponent": 1},
		"params.spread":    {"spread": 1e-200},
		"params.penalty":   {"basis": cubic, "penalty": "smoothness"},
		"params.mixing":    {"relevance": false, "mixing": true},
		"(--max-centers)":  {"centers": 20_001},
		"kmeans or random": {"center_method": "all"},
	} {
		if _, err := (Algorithm{}).Check(shape, params); fault.KindOf(err) != fault.Unprocessable || !strings.Contains(err.Error(), expected) {
			t.Errorf("%v: got %v, expected %q", params, err, expected)
		}
	}
	overflowing := newRegression(50, 2, wave)
	overflowing.X.Scale(1e160, overflowing.X)
	for _, params := range []learn.Params{{"basis": cubic, "relevance": false}, {"basis": cubic, "centers": 5, "center_method": "random", "ridge": 0, "relevance": false}} {
		if _, err := (Algorithm{}).Fit(t.Context(), overflowing, params); !errors.Is(err, errOverflow) {
			t.Errorf("%v on huge inputs: got %v", params, err)
		}
	}
}
