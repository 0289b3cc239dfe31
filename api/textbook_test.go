package api_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/servertest"
)

// runExample sends the curl commands under a heading of examples/README.md, and returns the responses.
func runExample(t *testing.T, s *servertest.Server, heading string) (responses []*servertest.Response) {
	t.Helper()
	_, section, _ := strings.Cut(servertest.ReadFile(t, "examples/README.md"), "\n## "+heading)
	section, _, _ = strings.Cut(section, "\n## ")
	curl := regexp.MustCompile(`curl (?:--data-binary @(\S+) )?'localhost:8080(\S+)'`)
	for _, command := range curl.FindAllStringSubmatch(section, -1) {
		if file, path := command[1], command[2]; file == "" {
			responses = append(responses, s.Get(path).RequireStatus(http.StatusOK))
		} else {
			responses = append(responses, s.Post(path, servertest.ReadFile(t, file)).RequireStatus(http.StatusOK))
		}
	}
	if len(responses) != 2 {
		t.Fatalf("found %d commands under %q, expected 2", len(responses), heading)
	}
	return responses
}

// formatWeights returns a response's weights and biases, rounded to the given number of decimals.
func formatWeights(response *servertest.Response, decimals int) string {
	var layer struct {
		Weights [][]float64
		Bias    []float64
	}
	response.Decode(&layer)
	return fmt.Sprintf("%.*f %.*f", decimals, layer.Weights, decimals, layer.Bias)
}

func getTrace(s *servertest.Server, job *servertest.Response) (columns string, rows [][]float64) {
	var trace struct {
		Columns []string
		Rows    [][]float64
	}
	s.Get("/jobs/" + job.Text("id") + "/trace").RequireStatus(http.StatusOK).Decode(&trace)
	return strings.Join(trace.Columns, " "), trace.Rows
}

func TestANDExampleMatchesTextbook(t *testing.T) {
	t.Parallel()
	servertest.RunOnEachDatabase(t, func(t *testing.T, s *servertest.Server) {
		responses := runExample(t, s, "AND")
		job := responses[0]
		assertEqual(t, "epochs", job.Number("epochs"), 4)
		assertEqual(t, "stop_reason", job.Text("stop_reason"), "converged")
		assertEqual(t, "weights", formatWeights(responses[1], 6), "[[0.400114 0.365009]] [-0.434128]")

		columns, rows := getTrace(s, job)
		assertEqual(t, "columns", columns, "epoch row x1 x2 target net y error squared_error w1 w2 b")
		assertEqual(t, "patterns", len(rows), 16)
		assertEqual(t, "after epoch 1", fmt.Sprintf("%.8g", rows[3][9:]), "[0.1779 0.1559 -0.1979]")
		assertEqual(t, "after epoch 2", fmt.Sprintf("%.8g", rows[7][9:]), "[0.28852339 0.25711319 -0.31780539]")

		epochs := "/jobs/" + job.Text("id") + "/epochs"
		history := s.Get(epochs).RequireStatus(http.StatusOK)
		assertEqual(t, "history", len(history.List("epochs")), 4)
		assertEqual(t, "the change in epoch 2", fmt.Sprintf("%.4f", history.Number("epochs.1.max_weight_change")), "0.1199")
		assertEqual(t, "next_after", s.Get(epochs+"?limit=3").RequireStatus(http.StatusOK).Number("next_after"), 3)
		assertEqual(t, "the epoch after 3", s.Get(epochs+"?after=3").RequireStatus(http.StatusOK).Number("epochs.0.epoch"), 4)
	})
}

func TestTraceAsCSV(t *testing.T) {
	t.Parallel()
	for cells, expected := range map[string]struct {
		rows      int
		truncated bool
	}{"1000": {16, false}, "24": {2, true}} {
		s := servertest.New(t, "--max-trace-cells="+cells)
		response := s.With("Accept", "text/csv").Get("/jobs/" + runExample(t, s, "AND")[0].Text("id") + "/trace").RequireStatus(http.StatusOK)
		lines := strings.Fields(string(response.Body))
		assertEqual(t, "header", lines[0], "epoch,row,x1,x2,target,net,y,error,squared_error,w1,w2,b")
		assertEqual(t, "the first pattern", lines[1], "1,1,1,1,1,0,1,1,1,0.1,0.1,0.1")
		assertEqual(t, "rows", len(lines)-1, expected.rows)
		assertEqual(t, "warned", strings.Contains(response.Header.Get("Radialine-Warnings"), "--max-trace-cells"), expected.truncated)
	}
}

const xorWeights = "[[1.3203125 -1.3390625] [-1.2921875 1.2859375]] [-1.0671875 -1.0765625]"

func TestXORExampleMatchesTextbook(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	responses := runExample(t, s, "XOR")
	assertEqual(t, "epochs", responses[0].Number("epochs"), 3)
	assertEqual(t, "stop_reason", responses[0].Text("stop_reason"), "converged")
	assertEqual(t, "weights", formatWeights(responses[1], 7), xorWeights)

	columns, rows := getTrace(s, responses[0])
	assertEqual(t, "columns", columns, "epoch row x1 x2 target net1 net2 z1 z2 y_in y error w1_1 w1_2 b1 w2_1 w2_2 b2")
	assertEqual(t, "the first pattern", fmt.Sprintf("%.8g", rows[0]), "[1 1 1 1 -1 0.55 0.45 1 1 1.5 1 -2 -0.725 -0.575 -0.475 -0.625 -0.525 -0.575]")
	predicted := s.Post("/predict?model=xor", servertest.ReadFile(t, "examples/xor.csv")).RequireStatus(http.StatusOK)
	assertEqual(t, "predictions", predicted.JSON("predictions"), "[-1,1,1,-1]")
}

func TestXORAsJSONNeedsNoPreset(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	s.Train("model=xor", object{
		"target": "t", "algorithm": "madaline",
		"columns": []string{"x1", "x2", "t"}, "instances": [][]int{{1, 1, -1}, {1, -1, 1}, {-1, 1, 1}, {-1, -1, -1}},
		"params": object{
			"learning_rate": 0.5, "tolerance": 0.1, "shuffle": false,
			"initial_weights": [][]float64{{0.05, 0.2}, {0.1, 0.2}}, "initial_bias": []float64{0.3, 0.15},
		},
	})
	assertEqual(t, "weights", formatWeights(s.Get("/models/xor/weights").RequireStatus(http.StatusOK), 7), xorWeights)
}

func TestLetterExampleClassifiesNoisyLetters(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	evaluation := runExample(t, s, "Letters")[1]
	assertEqual(t, "accuracy", evaluation.Number("metrics.accuracy"), 1)
	assertEqual(t, "rows", evaluation.Number("metrics.rows"), 12)

	const train = "/train?model=letters&target=letter&wait=30s&algorithm=adaline&preset=textbook&params.learning_rate="
	s.Post(train+"0.08", servertest.ReadFile(t, "examples/letters.csv")).AssertProblem(http.StatusUnprocessableEntity, "diverged", "0.03 would work")
}
