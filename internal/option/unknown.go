package option

import (
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
)

// NewUnknownError rejects an option, and suggests a known one that is a synonym or has a similar
// spelling. An algorithm's parameters are options with the prefix "params.".
func NewUnknownError(name string, known []string) error {
	if i := findIntended(name, known); i >= 0 {
		return fault.New(fault.Invalid, "unknown option %.80q; did you mean %q?", name, known[i])
	}
	return fault.New(fault.Invalid, "unknown option %.80q; /docs lists each route's options, and GET /algorithms the params.", name)
}

// findIntended returns an index of known, or -1. It ignores the prefix "params.".
func findIntended(name string, known []string) int {
	name = strings.TrimPrefix(name, "params.")
	bareNames := make([]string, len(known))
	for i, knownName := range known {
		bareNames[i] = strings.TrimPrefix(knownName, "params.")
	}
	for _, synonym := range append([]string{name}, listSynonyms(name)...) {
		if i := slices.Index(bareNames, synonym); i >= 0 {
			return i
		}
	}
	return fault.FindSimilar(name, bareNames)
}

// listSynonyms maps a name from textbooks or other tools to option names, the most likely first.
func listSynonyms(name string) []string {
	return map[string][]string{
		"data": {"instances"}, "inputs": {"instances"}, "records": {"instances"}, "rows": {"instances"},
		"name": {"model"}, "model_name": {"model"},
		"label": {"target"}, "y": {"target"},
		"drop": {"ignore"}, "exclude": {"ignore"},
		"delimiter": {"separator"}, "sep": {"separator"},
		"periods": {"horizon"}, "steps": {"horizon"},
		"test_size": {"validation"}, "random_state": {"seed"}, "timeout": {"wait"}, "status": {"state"},

		"alpha": {"learning_rate", "ridge"}, "eta": {"learning_rate"}, "lr": {"learning_rate"},
		"epochs": {"max_epochs"}, "iterations": {"max_epochs"}, "max_iter": {"max_epochs"},
		"weights": {"initial_weights"}, "bias": {"initial_bias"},
		"sigma": {"spread"}, "width": {"spread"}, "gamma": {"spread"},
		"k": {"centers"}, "units": {"hidden", "centers"}, "kernel": {"basis"},
		"beta": {"exponent"}, "lambda": {"ridge", "l2"},
	}[name]
}
