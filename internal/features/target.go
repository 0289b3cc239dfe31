package features

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// Target describes what a model predicts.
type Target struct {
	Fields []table.Field `json:"Fields"`
	// Labels holds the classes in sort order, and is nil for regression.
	Labels []Label `json:"Labels"`
	// NonNegative marks each regression target whose predictions are clamped at 0. It is nil if none is.
	NonNegative []bool `json:"NonNegative,omitempty"`
	// Positive is the index in Labels of the class that Threshold, precision and recall refer to, or nil.
	Positive *int `json:"Positive,omitempty"`
	// Threshold is the probability from which Positive is predicted. If it is nil, the most probable class is.
	Threshold *float64 `json:"Threshold,omitempty"`
}

// LooksLikeLabels reports whether a target column defaults to classification:
// it is text or codes, has two values, or has at most ten integers that occur twice each on average.
func LooksLikeLabels(column *table.Column, rows Rows) bool {
	const maxClasses = 10
	if column.Type == table.Text || column.IsCode() || column.ParseFormat().Domain == table.PaddedDomain {
		return true
	}
	values := listDistinctValues(rows.selectCells(column).Numbers, maxClasses)
	return len(values) == 2 || len(values) > 2 && len(values) <= maxClasses && rows.Count >= 2*len(values) && areAllIntegers(values)
}

// listDistinctValues returns the distinct values in ascending order, stopping at limit + 1.
func listDistinctValues(values []float64, limit int) []float64 {
	seen := map[float64]bool{}
	for _, x := range values {
		seen[x] = true
		if len(seen) > limit {
			break
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// NewClassTarget finds the classes of a text column, of which there must be between two and limit.
func NewClassTarget(column *table.Column, rows Rows, limit int) (*Target, error) {
	p := newProfile(rows.selectCells(column))
	if p.distinctCount > limit {
		return nil, fault.New(fault.Unprocessable, "target %.80q has %d classes, and the limit set by --max-classes is %d; "+
			"if it holds quantities, send task=regression", column.Name, p.distinctCount, limit)
	}
	if p.distinctCount == 1 {
		return nil, fault.New(fault.Unprocessable, "target %.80q is constant: it has only one class, %.80q, "+
			"and training needs rows of at least two", column.Name, FormatCell(column, rows.Index(0)))
	}
	target := &Target{Fields: []table.Field{column.Field}}
	for _, text := range table.Gather(p.levels, p.listSortedCodes()) {
		label := Label{Text: text, JSON: []byte(text)}
		if column.Labels == "" {
			label.JSON, _ = json.Marshal(text) // a string always encodes
		}
		target.Labels = append(target.Labels, label)
	}
	return target, nil
}

// NewNumericTarget checks that each column holds quantities that vary.
func NewNumericTarget(columns []*table.Column, rows Rows) (*Target, error) {
	target := &Target{}
	for _, column := range columns {
		if column.Type == table.Text {
			return nil, fault.New(fault.Unprocessable, "target %.80q holds text, such as %.80q, and regression needs numbers; "+
				"to predict its labels, send it as the only target with task=classification", column.Name, FormatCell(column, rows.Index(0)))
		}
		p := newProfile(rows.selectCells(column))
		if err := p.checkMagnitude(); err != nil {
			return nil, err
		}
		if p.isConstant() {
			return nil, fault.New(fault.Unprocessable, "target %.80q is constant: it has only one value, %g, "+
				"so there is nothing to learn", column.Name, p.low)
		}
		target.Fields = append(target.Fields, column.Field)
	}
	return target, nil
}

// WithLowerBounds returns a copy of a regression's t in which NonNegative marks the targets that are never negative
// in outcomes. If isInherited, a target must already be marked in t too.
func (t *Target) WithLowerBounds(outcomes Outcomes, isInherited bool) *Target {
	bounded := &Target{Fields: t.Fields, NonNegative: slices.Repeat([]bool{!isInherited}, len(t.Fields))}
	copy(bounded.NonNegative, t.NonNegative)
	for i, value := range outcomes.Values {
		if value < 0 {
			bounded.NonNegative[i%outcomes.Width] = false
		}
	}
	if !slices.Contains(bounded.NonNegative, true) {
		bounded.NonNegative = nil
	}
	return bounded
}

// Validate checks a loaded target: one text field with at least two labels, or numeric fields with none.
func (t *Target) Validate() error {
	isClassification := t.Labels != nil
	if len(t.Fields) == 0 || isClassification && (len(t.Fields) > 1 || len(t.Labels) < 2) {
		return fmt.Errorf("the target has %d fields and %d labels", len(t.Fields), len(t.Labels))
	}
	if t.NonNegative != nil && (isClassification || len(t.NonNegative) != len(t.Fields)) {
		return fmt.Errorf("the target has %d NonNegative flags for %d fields and %d labels", len(t.NonNegative), len(t.Fields), len(t.Labels))
	}
	for _, field := range t.Fields {
		if isClassification && field.Type != table.Text || !isClassification && !isNumeric(field.Type) {
			return fmt.Errorf("target %.80q has type %.80q and %d labels", field.Name, field.Type, len(t.Labels))
		}
	}
	if i := slices.IndexFunc(t.Labels, func(label Label) bool { return len(label.JSON) == 0 }); i >= 0 {
		return fmt.Errorf("label %d has no JSON form", i)
	}
	return t.validateDecision()
}

func (t *Target) validateDecision() error {
	if t.Positive != nil && (*t.Positive < 0 || *t.Positive >= len(t.Labels)) {
		return fmt.Errorf("the positive class has index %d, and the target has %d labels", *t.Positive, len(t.Labels))
	}
	if t.Threshold != nil && (t.Positive == nil || *t.Threshold < 0 || *t.Threshold > 1) {
		return fmt.Errorf("the threshold %g must be from 0 to 1, and needs a positive class", *t.Threshold)
	}
	return nil
}

func isNumeric(t table.Type) bool { return t == table.Number || t == table.Boolean || t == table.Time }

// Outputs returns how many outputs a network needs: one for two classes, else one per class or target.
func (t *Target) Outputs() int {
	if len(t.Labels) > 2 {
		return len(t.Labels)
	}
	return len(t.Fields)
}

// areAllIntegers reports whether every value that is present is an integer.
func areAllIntegers(values []float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) && !math.IsNaN(x) })
}
