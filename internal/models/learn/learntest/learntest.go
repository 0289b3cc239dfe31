// Package learntest provides training sets and assertions for the algorithms' tests.
package learntest

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/learn"
)

// NewRegression returns a training set of n rows, with inputs and targets from row.
func NewRegression(n int, row func(i int) (x, t []float64)) *learn.TrainingSet {
	set := &learn.TrainingSet{Task: learn.Regression, Limits: learn.DefaultLimits()}
	for i := range n {
		x, t := row(i)
		if i == 0 {
			set.X, set.T = mat.NewDense(n, len(x), nil), mat.NewDense(n, len(t), nil)
		}
		set.X.SetRow(i, x)
		set.T.SetRow(i, t)
		set.Rows = append(set.Rows, i)
	}
	return set
}

// NewClassification returns a training set of n rows, with inputs and class from row.
func NewClassification(n, classes int, row func(i int) (x []float64, class int)) *learn.TrainingSet {
	var labels []int
	set := NewRegression(n, func(i int) (x, t []float64) {
		x, class := row(i)
		labels = append(labels, class)
		t = slices.Repeat([]float64{-1}, classes)
		t[class] = 1
		if classes == 2 {
			return x, t[1:]
		}
		return x, t
	})
	set.Task, set.Labels = learn.Classification, labels
	return set
}

// NewTruthTable returns the truth table of two bipolar inputs, in the textbook's order, with these classes.
func NewTruthTable(classes ...int) *learn.TrainingSet {
	inputs := [][]float64{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}}
	return NewClassification(4, 2, func(i int) ([]float64, int) { return inputs[i], classes[i] })
}

// ParseParams parses a JSON object as the algorithm's params.
func ParseParams(t testing.TB, algorithm learn.Algorithm, object string) learn.Params {
	t.Helper()
	var raw map[string]any
	if err := json.Unmarshal([]byte(object), &raw); err != nil {
		t.Fatal(err)
	}
	params, err := learn.ParseParams(algorithm.Describe().Params, raw)
	if err != nil {
		t.Fatal(err)
	}
	return params
}

// TryFit checks and fits the training set with params given as a JSON object.
func TryFit(t testing.TB, algorithm learn.Algorithm, set *learn.TrainingSet, params string) (*learn.Result, error) {
	t.Helper()
	parsed := ParseParams(t, algorithm, params)
	if _, err := algorithm.Check(set.Shape(), parsed); err != nil {
		return nil, err
	}
	return algorithm.Fit(t.Context(), set, parsed)
}

// Fit is TryFit for a fit that must succeed.
func Fit(t testing.TB, algorithm learn.Algorithm, set *learn.TrainingSet, params string) *learn.Result {
	t.Helper()
	result, err := TryFit(t, algorithm, set, params)
	if err != nil {
		t.Fatalf("%s: %v", params, err)
	}
	return result
}

// ComputeScores returns the network's outputs for all rows of the training set.
func ComputeScores(network learn.Network, set *learn.TrainingSet) *mat.Dense {
	rows, outputs := set.T.Dims()
	scores := mat.NewDense(rows, outputs, nil)
	network.Scores(scores.RawMatrix().Data, set.X.RawMatrix().Data)
	return scores
}

// ComputeErrorRate returns the fraction of the rows of set that network misclassifies.
func ComputeErrorRate(network learn.Network, set *learn.TrainingSet) float64 {
	scores, errorCount := ComputeScores(network, set), 0
	for row, label := range set.Labels {
		s := scores.RawRowView(row)
		if len(s) == 1 && (s[0] >= 0) != (label == 1) || len(s) > 1 && slices.Index(s, slices.Max(s)) != label {
			errorCount++
		}
	}
	return float64(errorCount) / float64(len(set.Labels))
}

// AssertClose fails the test unless actual and expected differ elementwise by at most tolerance.
func AssertClose(t testing.TB, label string, actual, expected []float64, tolerance float64) {
	t.Helper()
	if !slices.EqualFunc(actual, expected, func(a, b float64) bool { return math.Abs(a-b) <= tolerance }) {
		t.Errorf("%s: got %v, expected %v", label, actual, expected)
	}
}

// FlattenFirstLayer returns a network's first layer as one list: each unit's weights, then its bias.
func FlattenFirstLayer(network learn.Network) []float64 {
	var flat []float64
	weights := network.Weights()
	for j, w := range weights["weights"].([][]float64) {
		flat = append(append(flat, w...), weights["bias"].([]float64)[j])
	}
	return flat
}

// AssertNoValidationLeak holds out a quarter of the rows, and fails the test if corrupting them changes
// anything but the reported validation loss.
func AssertNoValidationLeak(t *testing.T, algorithm learn.Algorithm, set *learn.TrainingSet, params string) {
	t.Helper()
	set.Rows, set.ValidationRows = set.SplitHoldout(len(set.Rows), set.Rand(0))
	var last learn.Epoch
	set.Observer.OnEpoch = func(entry learn.Epoch) { last = entry }
	before, loss := Fit(t, algorithm, set, params).Network.Weights(), *last.ValidationLoss
	for _, row := range set.ValidationRows {
		floats.Scale(3, set.X.RawRowView(row))
		floats.Scale(-1, set.T.RawRowView(row))
	}
	if after := Fit(t, algorithm, set, params).Network.Weights(); !reflect.DeepEqual(before, after) || *last.ValidationLoss <= loss {
		t.Errorf("%s: validation loss went from %g to %g; same weights: %t", params, loss, *last.ValidationLoss, reflect.DeepEqual(before, after))
	}
}

// RequireRejected fails the test unless the fit returns an Unprocessable error that contains expected. It
// returns the error message.
func RequireRejected(t *testing.T, algorithm learn.Algorithm, set *learn.TrainingSet, params, expected string) string {
	t.Helper()
	_, err := TryFit(t, algorithm, set, params)
	if fault.KindOf(err) != fault.Unprocessable || !strings.Contains(err.Error(), expected) {
		t.Fatalf("%s returned %v, expected an error that contains %q", params, err, expected)
	}
	return err.Error()
}

// AssertSuggestsStableRate checks that params, with %s for the learning rate, diverge at rate and succeed at
// the rate that the error suggests.
func AssertSuggestsStableRate(t *testing.T, algorithm learn.Algorithm, set *learn.TrainingSet, params, rate string) {
	t.Helper()
	_, hint, _ := strings.Cut(RequireRejected(t, algorithm, set, fmt.Sprintf(params, rate), "diverged"), "; ")
	Fit(t, algorithm, set, fmt.Sprintf(params, strings.Fields(hint)[0]))
}
