package features

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/radialine/radialine/internal/table"
)

// Label is one class.
type Label struct {
	// Text is the label as it was written, and JSON the same as a JSON string, number or boolean.
	Text string          `json:"Text"`
	JSON json.RawMessage `json:"JSON"`
}

// sortLabels orders codes by their texts: as numbers if all are numbers, otherwise byte by byte.
func sortLabels(codes []int, texts []string) {
	numbers := make(map[int]float64)
	for _, code := range codes {
		number, err := strconv.ParseFloat(texts[code], 64)
		if err != nil {
			clear(numbers)
			break
		}
		numbers[code] = number
	}
	slices.SortFunc(codes, func(a, b int) int {
		return cmp.Or(cmp.Compare(numbers[a], numbers[b]), strings.Compare(texts[a], texts[b]))
	})
}

// TypedLabels returns the classes as a tensor holds them: a []bool, []int64 or []float64 if they
// were written as such and stay distinct that way, and otherwise a []string.
func (t *Target) TypedLabels() any {
	switch t.Fields[0].Labels {
	case table.Boolean:
		if values, ok := parseLabels(t.Labels, strconv.ParseBool); ok {
			return values
		}
	case table.Number:
		if values, ok := parseLabels(t.Labels, func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }); ok {
			return values
		}
		if values, ok := parseLabels(t.Labels, func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }); ok {
			return values
		}
	}
	texts, _ := parseLabels(t.Labels, func(text string) (string, error) { return text, nil })
	return texts
}

// parseLabels fails if a label does not parse, or if two become one. They are in sort order.
func parseLabels[T comparable](labels []Label, parse func(string) (T, error)) ([]T, bool) {
	values := make([]T, len(labels))
	for i, label := range labels {
		var err error
		values[i], err = parse(label.Text)
		if err != nil {
			return nil, false
		}
	}
	return values, len(slices.Compact(values)) == len(labels)
}

// ClassesJSON returns each label as a JSON literal, or nil for a regression.
func (t *Target) ClassesJSON() []json.RawMessage {
	var classes []json.RawMessage
	for _, label := range t.Labels {
		classes = append(classes, label.JSON)
	}
	return classes
}
