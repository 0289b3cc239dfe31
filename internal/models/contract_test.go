package models_test

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/radialine/radialine/internal/models"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/tabular"
)

// testCase is one algorithm on one kind of problem.
type testCase struct {
	data, options string
	model         *models.Model
}

// TestAlgorithmContract runs on each entry of the registry, so a new algorithm is
// covered automatically.
func TestAlgorithmContract(t *testing.T) {
	problems := []struct {
		name, data string
		task       learn.Task
	}{
		{"three classes", generateBlobs(270), learn.Classification},
		{"two classes", strings.ReplaceAll(generateBlobs(270), "green", "red"), learn.Classification},
		{"regression", generatePlane(270), learn.Regression},
	}
	if testing.Short() {
		problems = problems[1:2]
	}
	checks := map[string]func(*testing.T, testCase){
		"accuracy": checkAccuracy, "determinism": checkDeterminism, "round trip": checkRoundTrip,
		"corruption": checkCorruptionIsRejected, "batch invariance": checkBatchInvariance,
		"concurrency": checkConcurrentPrediction, "cancellation": checkCancellation,
	}
	for _, algorithm := range models.Algorithms() {
		for _, problem := range problems {
			if !slices.Contains(algorithm.Tasks, problem.task) {
				continue
			}
			t.Run(algorithm.Name+"/"+problem.name, func(t *testing.T) {
				t.Parallel()
				s := testCase{data: problem.data, options: `"seed": 5, "algorithm": "` + algorithm.Name + `"`}
				s.model = trainModel(t, s.data, s.options)
				for name, check := range checks {
					t.Run(name, func(t *testing.T) { check(t, s) })
				}
			})
		}
	}
}

func saveModel(t testing.TB, m *models.Model) []byte {
	var buffer bytes.Buffer
	if err := m.Save(&buffer); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func checkAccuracy(t *testing.T, c testCase) {
	assertAtLeast(t, "the validation score", getScore(c.model), 0.88)
	if importance := c.model.Report().Importance; importance[0].Name == "noise" || len(importance) != 3 {
		t.Errorf("importance is %v", importance)
	}
	p := predictRows(t, c.model, c.data)
	for row, class := range p.Classes {
		probabilities := p.Probabilities[row*len(must(c.model.Tabular()).Labels()):][:len(must(c.model.Tabular()).Labels())]
		assertNear(t, "the sum of the probabilities", floats.Sum(probabilities), 1, 1e-12)
		assertAtLeast(t, "the predicted class's probability", probabilities[class], slices.Max(probabilities))
	}
}

func checkDeterminism(t *testing.T, c testCase) {
	if !bytes.Equal(saveModel(t, c.model), saveModel(t, trainModel(t, c.data, c.options))) {
		t.Error("the same seed produced another model")
	}
}

func checkRoundTrip(t *testing.T, c testCase) {
	loaded := must(models.Load(bytes.NewReader(saveModel(t, c.model))))
	view := func(m *models.Model) string {
		return toJSON([]any{predictRows(t, m, c.data), evaluateRows(t, m, c.data), m.Weights(), m.Report(), m.Signature(), m.Bytes()})
	}
	if view(loaded) != view(c.model) {
		t.Error("the loaded model differs from the one saved")
	}
}

func checkCorruptionIsRejected(t *testing.T, c testCase) {
	saved := saveModel(t, c.model)
	for offset := 0; offset < len(saved); offset += 1 + (len(saved)-offset)/20 {
		if _, err := models.Load(bytes.NewReader(saved[:offset])); err == nil {
			t.Fatalf("loaded the first %d of %d bytes", offset, len(saved))
		}
		changed := slices.Clone(saved)
		changed[offset] ^= 1
		if _, err := models.Load(bytes.NewReader(changed)); err == nil {
			t.Fatalf("loaded with byte %d changed", offset)
		}
	}
	var network bytes.Buffer
	algorithm := must(models.FindAlgorithm(c.model.Report().Algorithm))
	if err := must(c.model.Tabular()).Network().Save(&network); err != nil {
		t.Fatal(err)
	}
	for offset := 0; offset < network.Len(); offset += 1 + (network.Len()-offset)/10 {
		if _, err := algorithm.Load(bytes.NewReader(network.Bytes()[:offset])); err == nil {
			t.Fatalf("the algorithm loaded the first %d of %d bytes", offset, network.Len())
		}
	}
}

func checkBatchInvariance(t *testing.T, c testCase) {
	batch := predictRows(t, c.model, c.data)
	lines := strings.Split(strings.TrimSpace(c.data), "\n")
	var scores, probabilities []float64
	for _, line := range lines[1:] {
		singleRow := predictRows(t, c.model, lines[0]+"\n"+line)
		scores = append(scores, singleRow.Scores...)
		probabilities = append(probabilities, singleRow.Probabilities...)
	}
	if !slices.Equal(scores, batch.Scores) || !slices.Equal(probabilities, batch.Probabilities) {
		t.Error("single-row predictions differ from the batch")
	}
}

func checkConcurrentPrediction(t *testing.T, c testCase) {
	rows := must(readTable(t, c.data).ConvertTo(c.model.Fields()))
	expected := predictRows(t, c.model, c.data).Scores
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			if p, err := must(c.model.Tabular()).Predict(t.Context(), rows, tabular.PredictOptions{Scores: true}); err != nil || !slices.Equal(p.Scores, expected) {
				t.Errorf("a concurrent prediction differed, with error %v", err)
			}
		})
	}
	callers.Wait()
}

func checkCancellation(t *testing.T, c testCase) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var phases []string
	observer := learn.Observer{OnEpoch: func(e learn.Epoch) { cancel(); phases = append(phases, e.Phase) }}
	_, _, err := must(preparePlan(t, c.data, c.options)).Train(ctx, observer)
	if !errors.Is(err, context.Canceled) || len(phases) == 0 || strings.HasPrefix(phases[len(phases)-1], "refit") {
		t.Errorf("canceled in the first epoch, it ran the phases %q and returned %v", phases, err)
	}
}
