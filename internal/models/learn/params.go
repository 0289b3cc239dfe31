package learn

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/option"
)

// ParamKind is the type of a parameter's value.
type ParamKind string

// The kinds of parameter.
const (
	Boolean  ParamKind = "boolean"
	Choice   ParamKind = "choice"
	Integer  ParamKind = "integer"
	Number   ParamKind = "number"
	Integers ParamKind = "integers" // a list; one value is a list of one
	Numbers  ParamKind = "numbers"  // a list; one value is a list of one
	Matrix   ParamKind = "matrix"   // a list of rows; a flat list is one row
)

// ParamSpec describes one entry of an algorithm's params.
type ParamSpec struct {
	Name    string    `json:"name"`
	Kind    ParamKind `json:"type"`
	Choices []string  `json:"choices,omitempty"`
	// Minimum is the optional lower bound of each number; ExclusiveMinimum makes the bound strict.
	Minimum          *float64 `json:"minimum,omitempty"`
	ExclusiveMinimum bool     `json:"exclusive_minimum,omitempty"`
	// Maximum is the optional upper bound, which Description states.
	Maximum *float64 `json:"-"`
	// Default is nil where training chooses the value.
	Default     any    `json:"default"`
	Description string `json:"description"`
}

// Params holds parameters by name, as JSON-encodable values.
type Params map[string]any

// ParseParams checks raw against parameters and returns it with each value coerced to its ParamKind.
// A raw value is decoded JSON, or text from a query or form. A null is treated as unset.
func ParseParams(specs []ParamSpec, raw map[string]any) (Params, error) {
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = "params." + spec.Name
	}
	params := Params{}
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		i := slices.Index(names, "params."+name)
		if i < 0 {
			return nil, option.NewUnknownError("params."+name, names)
		}
		if raw[name] == nil {
			continue
		}
		value, ok := specs[i].parse(raw[name])
		if !ok {
			encoded, _ := json.Marshal(raw[name])
			return nil, fault.New(fault.Invalid, "%s must be %s, not %.80s", names[i], specs[i].describeExpected(), encoded)
		}
		params[name] = value
	}
	return params, nil
}

// Decode fills an algorithm's configuration struct, by its JSON tags.
func (p Params) Decode(config any) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, config)
}

func (s ParamSpec) parse(raw any) (any, bool) {
	switch s.Kind {
	case Boolean:
		return option.ParseBool(option.FormatScalar(raw))
	case Choice:
		text, _ := raw.(string)
		return text, slices.Contains(s.Choices, text)
	case Integer, Number:
		return s.parseNumber(raw)
	case Integers, Numbers:
		return parseEach(option.ParseList(raw), s.parseNumber)
	default:
		rows := option.ParseList(raw)
		if len(rows) > 0 && len(option.ParseList(rows[0])) == 1 {
			if _, nested := rows[0].([]any); !nested {
				rows = []any{rows}
			}
		}
		return parseEach(rows, func(row any) ([]float64, bool) { return parseEach(option.ParseList(row), s.parseNumber) })
	}
}

func (s ParamSpec) parseNumber(raw any) (float64, bool) {
	text := option.FormatScalar(raw)
	value, ok := option.ParseFloat(text)
	if s.Kind == Integer || s.Kind == Integers {
		integer, isInteger := option.ParseInt(text)
		ok = isInteger && integer >= -option.MaxExactInteger && integer <= option.MaxExactInteger
	}
	if s.Minimum != nil {
		ok = ok && (value > *s.Minimum || value == *s.Minimum && !s.ExclusiveMinimum)
	}
	return value, ok && (s.Maximum == nil || value <= *s.Maximum)
}

func parseEach[T any](list []any, parse func(any) (T, bool)) ([]T, bool) {
	values := make([]T, len(list))
	for i, item := range list {
		value, ok := parse(item)
		if !ok {
			return nil, false
		}
		values[i] = value
	}
	return values, len(values) > 0
}

func (s ParamSpec) describeExpected() string {
	text := map[ParamKind]string{
		Boolean:  "true or false",
		Choice:   "one of " + strings.Join(s.Choices, ", "),
		Integer:  "a whole number",
		Number:   "a number",
		Integers: "one or more whole numbers",
		Numbers:  "one or more numbers",
		Matrix:   "a list of numbers, or a list of such lists",
	}[s.Kind]
	switch {
	case s.Minimum != nil && s.ExclusiveMinimum:
		text += fmt.Sprintf(" above %g", *s.Minimum)
	case s.Minimum != nil:
		text += fmt.Sprintf(" of %g or more", *s.Minimum)
	}
	if s.Maximum != nil {
		text += fmt.Sprintf(" and at most %g", *s.Maximum)
	}
	return text
}
