package api_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

// buildFraudCSV returns rows of which about 3% are "fraud", with a probability that stays under 0.3.
func buildFraudCSV(seed uint64, rowCount int, meanRisk float64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	return buildCSV("risk,noise,y", rowCount, func(int) string {
		risk, label := meanRisk+2*random.Float64()-1, "ok"
		if random.Float64() < 0.015*math.Exp(2*risk) {
			label = "fraud"
		}
		return fmt.Sprintf("%.4f,%.4f,%s", risk, random.Float64(), label)
	})
}

func assertWithin(t *testing.T, label string, actual, low, high float64) {
	t.Helper()
	if !(actual >= low && actual <= high) {
		t.Errorf("%s: got %v, expected %v to %v", label, actual, low, high)
	}
}

func TestThresholdIsSuggestedStoredAndOverridden(t *testing.T) {
	t.Parallel()
	s, rows := servertest.New(t), buildFraudCSV(1, 4000, 0)
	const options = "target=y&algorithm=adaline&params.rule=least_squares"
	assertContains(t, "first warning", s.Train("model=plain&"+options, rows).Text("warnings.0"), `never predicts the class "fraud"`, "threshold=0.")

	job := s.Train("model=m&threshold=auto&metric=balanced_accuracy&min_score=0.99&"+options, rows)
	assertContains(t, "reason", job.Text("not_promoted_reason"), "balanced_accuracy", "under min_score")
	assertWithin(t, "recall", job.Number("metrics.validation.recall"), 0.5, 1)
	model := s.Get("/models/m@1")
	assertEqual(t, "positive", model.Text("positive"), "fraud")
	assertWithin(t, "threshold", model.Number("threshold"), 0.005, 0.1)

	const probes = "risk,noise\n0.99,0.5\n-0.99,0.5\n"
	assertEqual(t, "stored", s.Post("/predict?model=m@1", probes).JSON("predictions"), `["fraud","ok"]`)
	assertEqual(t, "overridden", s.Post("/predict?model=m@1&threshold=0.9", probes).JSON("predictions"), `["ok","ok"]`)
	request := newInferenceRequest(newTensor("risk", "FP64", []float64{0.99}, 1), newTensor("noise", "FP64", []float64{0.5}, 1))
	assertEqual(t, "inference protocol", s.Post("/v2/models/m/versions/1/infer", request).JSON("outputs.0.data"), `["fraud"]`)
	evaluation := s.Post("/evaluate?model=plain&threshold=0.05", rows).RequireStatus(200)
	assertEqual(t, "the table's threshold", evaluation.Number("metrics.thresholds.5.threshold"), 0.05)
	assertEqual(t, "the table's recall", evaluation.Number("metrics.thresholds.5.recall"), evaluation.Number("metrics.recall"))

	s.Post("/predict?model=plain&threshold=2", probes).AssertProblem(400, "threshold")
	s.Post("/predict?model=plain&level=0.9", probes).AssertProblem(422, "regression")
	s.Post("/train?model=m&positive=spam&"+options, rows).AssertProblem(422, "positive", "fraud")
	s.Post("/train?model=m&metric=rmse&"+options, rows).AssertProblem(422, "metric", "recall")
	s.Post("/train?model=m&threshold=0.2&"+fastIrisOptions, readIris(t)).AssertProblem(422, "positive")
}

func TestOutputDriftFollowsProbabilities(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for model, meanRisk := range map[string]float64{"stable": 0, "shifted": 0.6} {
		s.Train("target=y&algorithm=adaline&model="+model, buildFraudCSV(1, 4000, 0))
		s.Post("/predict?model="+model, buildFraudCSV(2, 500, meanRisk)).RequireStatus(200)
		assertEqual(t, model, s.Get("/models/"+model+"/drift").Number("output_psi") > 0.1, meanRisk > 0)
	}
}

func TestIntervalsCoverAndFollowTheRow(t *testing.T) {
	t.Parallel()
	s, random := servertest.New(t), rand.New(rand.NewPCG(1, 1))
	var actual []float64
	buildRows := func(rowCount int) string {
		actual = nil
		return buildCSV("x,spread,y", rowCount, func(i int) string {
			x, spread := 100*random.Float64(), float64(i%2)*4+1+random.Float64()/10
			actual = append(actual, 50+x+spread*random.NormFloat64())
			return fmt.Sprint(x, ",", spread, ",", actual[i])
		})
	}
	s.Train("model=m&target=y&algorithm=adaline&validation=0.5", buildRows(4000))
	var result struct{ Lower, Upper []float64 }
	s.Post("/predict?model=m&level=0.9", buildRows(4000)).RequireStatus(200).Decode(&result)
	var coverage, width [2]float64
	for i, y := range actual {
		width[i%2] += result.Upper[i] - result.Lower[i]
		if y >= result.Lower[i] && y <= result.Upper[i] {
			coverage[i%2] += 1.0 / 2000
		}
	}
	assertWithin(t, "coverage at low noise", coverage[0], 0.86, 0.94)
	assertWithin(t, "coverage at high noise", coverage[1], 0.86, 0.94)
	assertWithin(t, "width ratio", width[1]/width[0], 3.5, 6.5)
	assertEqual(t, "lower bound", s.Post("/predict?model=m&level=90", "x,spread\n-49,5\n").Number("lower.0"), 0)
	request := newInferenceRequest(newTensor("x", "FP64", []float64{-49}, 1), newTensor("spread", "FP64", []float64{5}, 1))
	request["parameters"] = object{"level": 0.9}
	assertEqual(t, "inference protocol", s.Post("/v2/models/m/infer", request).JSON("outputs.1.data"), "[0]")

	s.Train(planeOptions+"&validation=0", buildPlaneCSV(50))
	s.Post("/predict?model=plane&level=0.9", "a,b\n1,1\n").AssertProblem(422, "validation")
}

func TestExplanationsAddUpInAnyBatch(t *testing.T) {
	t.Parallel()
	s, iris := servertest.New(t), readIris(t)
	lines := strings.Split(iris, "\n")
	for _, algorithm := range []string{"adaline", "madaline", "rbf"} {
		s.Train("target=species&algorithm="+algorithm+"&model="+algorithm, iris)
		batch := s.Post("/predict?explain=all&model="+algorithm, iris).RequireStatus(200)
		sum := batch.Number("explanations.3.base")
		for i := range 4 {
			sum += batch.Number(fmt.Sprintf("explanations.3.contributions.%d.contribution", i))
		}
		assertWithin(t, algorithm+" residual", sum-batch.Number("probabilities.3.0"), -1e-12, 1e-12)
		single := s.Post("/predict?explain=1&model="+algorithm, lines[0]+"\n"+lines[4]+"\n")
		assertEqual(t, algorithm+" alone", single.JSON("explanations.0.contributions"), "["+batch.JSON("explanations.3.contributions.0")+"]")
	}

	s.Train(planeOptions, buildPlaneCSV(143)) // The mean of a is 6.5.
	linear := s.Post("/predict?model=plane&explain=2&on_error=null", "a,b\n10,1\nx,1\n").RequireStatus(200)
	assertEqual(t, "largest", linear.Text("explanations.0.contributions.0.feature")+linear.JSON("explanations.0.contributions.0.value")+linear.JSON("explanations.1"), "a10null")
	assertWithin(t, "contribution", linear.Number("explanations.0.contributions.0.contribution"), 7-1e-9, 7+1e-9)
	s.Train("model=two&target=y,b&algorithm=adaline", buildPlaneCSV(143))
	s.Post("/predict?model=two&explain=1&level=0.8", "a\n1\n").RequireStatus(200).Number("explanations.0.1.base")
	assertContains(t, "CSV", string(s.With("Accept", "text/csv").Post("/predict?model=plane&explain=1&level=0.8", "a,b\n10,1\n").Body), "prediction,lower,upper,base,feature_1,contribution_1\n")
}

func TestIntegerWeightsEqualRepeatedRows(t *testing.T) {
	t.Parallel()
	s, random := servertest.New(t), rand.New(rand.NewPCG(2, 2))
	repeated := "x,y\n"
	weighted := buildCSV("x,y,w", 60, func(i int) string {
		row := fmt.Sprint(random.Float64(), ",", random.NormFloat64()+float64(i%4))
		repeated += strings.Repeat(row+"\n", i%4)
		return fmt.Sprint(row, ",", i%4)
	})
	const options = "&target=y&algorithm=adaline&params.rule=least_squares&validation=0"
	actual, expected := s.Train("model=weighted&weight=w"+options, weighted), s.Train("model=repeated"+options, repeated)
	for _, path := range []string{"metrics.train.rmse", "metrics.train.mae", "metrics.train.r2"} {
		assertWithin(t, path, actual.Number(path)-expected.Number(path), -1e-12, 1e-12)
	}
	assertWithin(t, "prediction", s.Post("/predict?model=weighted", "x\n0.9\n").Number("predictions.0")-s.Post("/predict?model=repeated", "x\n0.9\n").Number("predictions.0"), -1e-12, 1e-12)
	assertWithin(t, "evaluation", s.Post("/evaluate?model=repeated&weight=w", weighted).Number("metrics.rmse")-expected.Number("metrics.train.rmse"), -1e-12, 1e-12)
	s.Post("/train?model=m&weight=w"+options, weighted+"1,1,-1\n").AssertProblem(422, "line 62", "negative")
}

func TestEveryAlgorithmFollowsWeights(t *testing.T) {
	t.Parallel()
	s, random := servertest.New(t), rand.New(rand.NewPCG(3, 3))
	// One row in four has 97% of the weight, and the opposite label.
	rows := buildCSV("x,w,y", 240, func(i int) string {
		x := random.NormFloat64()
		if i%4 == 0 {
			return fmt.Sprint(x, ",100,", x > 0)
		}
		return fmt.Sprint(x, ",1,", x < 0)
	})
	for _, algorithm := range []string{"adaline", "adaline&params.rule=lms", "madaline", "rbf"} {
		s.Train("model=m&promote=true&target=y&weight=w&algorithm="+algorithm, rows)
		assertEqual(t, algorithm, s.Post("/predict?model=m", "x\n-0.7\n0.7\n").JSON("predictions"), "[false,true]")
	}
}
