package learn_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/learn"
)

var allKinds = []learn.ParamSpec{
	{Name: "shuffle", Kind: learn.Boolean},
	{Name: "rule", Kind: learn.Choice, Choices: []string{"lms", "nlms"}},
	{Name: "centers", Kind: learn.Integer, Minimum: new(1.0)},
	{Name: "rate", Kind: learn.Number, Minimum: new(0.0), ExclusiveMinimum: true},
	{Name: "hidden", Kind: learn.Integers, Minimum: new(1.0)},
	{Name: "weights", Kind: learn.Matrix},
}

func TestParamsReadTheSameFromJSONAndText(t *testing.T) {
	for _, c := range []struct {
		name, expected string
		forms          []any
	}{
		{"shuffle", "false", []any{false, "false"}},
		{"centers", "256", []any{256.0, "256"}},
		{"hidden", "[4]", []any{4.0, "4", "[4]"}},
		{"hidden", "[4,2]", []any{[]any{4.0, 2.0}, []any{"4", "2"}, "4, 2", "[4,2]"}},
		{"weights", "[[1,2]]", []any{[]any{1.0, 2.0}, "1,2", "[[1,2]]"}},
		{"weights", "[[1],[2]]", []any{"[[1],[2]]"}},
		{"weights", "[[1,2],[3,4]]", []any{"[[1,2],[3,4]]", []any{"1,2", "3,4"}}},
	} {
		for _, form := range c.forms {
			params, err := learn.ParseParams(allKinds, map[string]any{c.name: form})
			if actual, _ := json.Marshal(params[c.name]); err != nil || string(actual) != c.expected {
				t.Errorf("%s=%v returned %s, %v; expected %s", c.name, form, actual, err, c.expected)
			}
		}
	}
}

func TestInvalidParamsErrorStatesExpectedValue(t *testing.T) {
	for _, c := range []struct {
		name     string
		value    any
		expected string
	}{
		{"centres", 3.0, `did you mean "params.centers"`},
		{"centers", 2.5, "a whole number of 1 or more"},
		{"centers", 1e300, "a whole number"},
		{"rate", 0.0, "above 0"},
		{"rate", "NaN", "a number"},
		{"rule", "sgd", "one of lms, nlms"},
		{"hidden", "[", "whole numbers"},
		{"shuffle", 2.0, "true or false"},
	} {
		_, err := learn.ParseParams(allKinds, map[string]any{c.name: c.value})
		if fault.KindOf(err) != fault.Invalid || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s=%v returned %v, expected %q", c.name, c.value, err, c.expected)
		}
	}
}
