package models

import (
	"reflect"
	"slices"

	"github.com/radialine/radialine/internal/table"
)

// InputColumn is one position in a row that is sent without column names.
type InputColumn struct {
	Name string `json:"name"`
	// Dropped is true if the column was excluded by an option or absent from the table, so that callers
	// who send names may have stopped sending it. A column that only had no signal is not dropped.
	Dropped bool `json:"dropped,omitempty"`
}

// ListColumnNames returns the names of columns, or nil if there are none.
func ListColumnNames(columns []InputColumn) (names []string) {
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

// inheritInputColumns returns the live version's input columns if the features are fewer and in the same
// order, so that its callers' rows still fit. Otherwise the features are the input columns, and it returns nil.
func (p *Plan) inheritInputColumns() []InputColumn {
	if len(p.Features) >= len(p.liveColumns) {
		return nil
	}
	columns := slices.Clone(p.liveColumns)
	index := table.NewIndex(ListColumnNames(columns))
	for i := range columns {
		columns[i].Dropped = true
	}
	for _, excluded := range p.Excluded {
		if i := index.Find(excluded.Name); i >= 0 {
			columns[i].Dropped = p.liveColumns[i].Dropped
		}
	}
	previous := -1
	for _, feature := range p.Features {
		i := index.Find(feature.Name)
		if i <= previous {
			return nil
		}
		columns[i], previous = InputColumn{Name: feature.Name}, i
	}
	return columns
}

// hasListParam reports whether a param is a list of numbers. Such a param may have an entry per input,
// in the order of the table's columns, which must then be kept.
func (o Options) hasListParam() bool {
	candidates, _ := parseCandidates(o.Algorithm, o.Params) // Check has validated the params.
	for _, candidate := range candidates {
		for _, value := range candidate.Params {
			if list := reflect.ValueOf(value); list.Kind() == reflect.Slice && (list.Len() > 1 || list.Type().Elem().Kind() == reflect.Slice && list.Index(0).Len() > 1) {
				return true
			}
		}
	}
	return false
}
