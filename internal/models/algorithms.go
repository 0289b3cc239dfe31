// Package models is the entry point to training and to trained models. It holds the training options, the
// algorithm registry, the report, the saved format and the promotion rule. Packages tabular and forecast
// implement the two kinds of model.
package models

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/models/adaline"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/models/madaline"
	"github.com/radialine/radialine/internal/models/rbf"
	"github.com/radialine/radialine/internal/models/tabular"
)

// Auto is the algorithm name that compares all algorithms and selects the best.
const Auto = "auto"

// listAlgorithms is the algorithm registry. The first entry is the default.
func listAlgorithms() []learn.Algorithm {
	return []learn.Algorithm{
		rbf.Algorithm{},
		adaline.Algorithm{},
		madaline.Algorithm{},
	}
}

// Algorithms describes each algorithm.
func Algorithms() []learn.Description {
	var descriptions []learn.Description
	for _, algorithm := range listAlgorithms() {
		descriptions = append(descriptions, algorithm.Describe())
	}
	return descriptions
}

func findAlgorithm(name string) (learn.Algorithm, error) {
	var names []string
	for _, algorithm := range listAlgorithms() {
		if algorithm.Describe().Name == name {
			return algorithm, nil
		}
		names = append(names, algorithm.Describe().Name)
	}
	return nil, fault.New(fault.Invalid, "algorithm must be one of %s or %s, not %.80q%s",
		strings.Join(names, ", "), Auto, name, fault.Suggest(name, append(names, Auto)))
}

func checkTask(algorithm learn.Algorithm, task learn.Task) error {
	if slices.Contains(algorithm.Describe().Tasks, task) {
		return nil
	}
	var supporting []string
	for _, description := range Algorithms() {
		if slices.Contains(description.Tasks, task) {
			supporting = append(supporting, description.Name)
		}
	}
	return fault.New(fault.Unprocessable, "algorithm %s cannot do task %s; use %s", algorithm.Describe().Name, task, strings.Join(supporting, " or "))
}

// parseCandidates returns the named algorithm with its params: the default for "", and all for Auto.
func parseCandidates(name string, raw map[string]any) ([]tabular.Candidate, error) {
	if name == Auto {
		return parseAutoCandidates(raw)
	}
	algorithm, err := findAlgorithm(cmp.Or(name, listAlgorithms()[0].Describe().Name))
	if err != nil {
		return nil, err
	}
	params, err := learn.ParseParams(algorithm.Describe().Params, raw)
	if err != nil {
		return nil, addAlgorithmHint(err, algorithm.Describe(), raw)
	}
	return []tabular.Candidate{{Algorithm: algorithm, Params: params}}, nil
}

// addAlgorithmHint extends err with the name of another algorithm that accepts all the params, if there is one.
func addAlgorithmHint(err error, chosen learn.Description, raw map[string]any) error {
	known := filterKnownParams(chosen.Params, raw)
	for _, other := range Algorithms() {
		if len(known) < len(raw) && len(filterKnownParams(other.Params, raw)) == len(raw) {
			return fault.New(fault.Invalid, "%s (the algorithm is %s; these params go with algorithm=%s)", fault.Message(err), chosen.Name, other.Name)
		}
	}
	return err
}

// parseAutoCandidates passes each algorithm the params that it declares. An algorithm that rejects a value,
// such as another algorithm's rule, is omitted.
func parseAutoCandidates(raw map[string]any) ([]tabular.Candidate, error) {
	var candidates []tabular.Candidate
	var accepted []learn.ParamSpec
	var parseErr error
	for _, algorithm := range listAlgorithms() {
		specs := algorithm.Describe().Params
		params, err := learn.ParseParams(specs, filterKnownParams(specs, raw))
		if err != nil {
			parseErr = err
			continue
		}
		candidates = append(candidates, tabular.Candidate{Algorithm: algorithm, Params: params})
		accepted = append(accepted, specs...)
	}
	if len(filterKnownParams(accepted, raw)) == len(raw) {
		return candidates, nil
	}
	if parseErr == nil {
		_, parseErr = learn.ParseParams(accepted, filterUnknownParams(accepted, raw))
	}
	return nil, parseErr
}

func filterKnownParams(specs []learn.ParamSpec, raw map[string]any) map[string]any {
	known := map[string]any{}
	for _, spec := range specs {
		if value, ok := raw[spec.Name]; ok {
			known[spec.Name] = value
		}
	}
	return known
}

func filterUnknownParams(specs []learn.ParamSpec, raw map[string]any) map[string]any {
	unknown := maps.Clone(raw)
	for _, spec := range specs {
		delete(unknown, spec.Name)
	}
	return unknown
}
