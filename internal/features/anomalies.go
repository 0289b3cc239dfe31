package features

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/radialine/radialine/internal/table"
)

// AnomalyKind is a way in which a cell differs from the training data.
type AnomalyKind int

// The kinds of anomaly.
const (
	noAnomaly AnomalyKind = iota
	Missing
	Unseen
	OutOfRange
)

// Anomaly counts one feature's cells of one AnomalyKind.
type Anomaly struct {
	Feature  int
	Kind     AnomalyKind
	Cells    int
	FirstRow int
}

// AnomalyCounter accumulates anomalies. The zero value is ready, and is safe for concurrent use.
type AnomalyCounter struct {
	mu        sync.Mutex
	anomalies map[[2]int]Anomaly
}

// List returns the anomalies in the order of the features.
func (c *AnomalyCounter) List() []Anomaly {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.anomalies == nil {
		return nil
	}
	return slices.SortedFunc(maps.Values(c.anomalies), func(a, b Anomaly) int {
		return cmp.Or(cmp.Compare(a.Feature, b.Feature), cmp.Compare(a.Kind, b.Kind))
	})
}

func (c *AnomalyCounter) countCells(b Binding, feature, from, to int) {
	var counts [OutOfRange + 1]Anomaly
	for row := to - 1; row >= from; row-- {
		kind := b.classifyCell(feature, row)
		counts[kind] = Anomaly{Feature: feature, Kind: kind, Cells: counts[kind].Cells + 1, FirstRow: row}
	}
	for _, anomaly := range counts[Missing:] {
		if anomaly.Cells > 0 {
			c.add(anomaly)
		}
	}
}

func (c *AnomalyCounter) add(anomaly Anomaly) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.anomalies == nil {
		c.anomalies = map[[2]int]Anomaly{}
	}
	key := [2]int{anomaly.Feature, int(anomaly.Kind)}
	if previous, ok := c.anomalies[key]; ok {
		anomaly.Cells += previous.Cells
		anomaly.FirstRow = min(anomaly.FirstRow, previous.FirstRow)
	}
	c.anomalies[key] = anomaly
}

func (b Binding) classifyCell(feature, row int) AnomalyKind {
	f, column := &b.encoder.Features[feature], b.columns[feature]
	if column.IsMissing(row) {
		return Missing
	}
	if column.Type == table.Text {
		if f.Categories != nil && b.categories[feature][column.Codes[row]] == unseenCategory {
			return Unseen
		}
		return noAnomaly
	}
	if low, high := f.Range.ExpectedBounds(); column.Numbers[row] < low || column.Numbers[row] > high {
		return OutOfRange
	}
	return noAnomaly
}

// Inspect returns the anomalies in the rows [0, rows).
func (b Binding) Inspect(rows int) []Anomaly {
	var anomalies AnomalyCounter
	for feature := range b.columns {
		anomalies.countCells(b, feature, 0, rows)
	}
	return anomalies.List()
}

// FindAnomaly returns the first anomaly of a row.
func (b Binding) FindAnomaly(row int) (anomaly Anomaly, ok bool) {
	for feature := range b.columns {
		kind := b.classifyCell(feature, row)
		if kind != noAnomaly {
			return Anomaly{Feature: feature, Kind: kind, Cells: 1, FirstRow: row}, true
		}
	}
	return Anomaly{}, false
}

// CountEmptyRows returns the number of rows in [0, rows) whose cells are all missing, and the first of them.
func (b Binding) CountEmptyRows(rows int) (count, firstRow int) {
	for row := rows - 1; row >= 0; row-- {
		if b.IsEmptyRow(row) {
			count, firstRow = count+1, row
		}
	}
	return count, firstRow
}

// IsEmptyRow reports whether all cells of a row are missing.
func (b Binding) IsEmptyRow(row int) bool {
	for _, column := range b.columns {
		if !column.IsMissing(row) {
			return false
		}
	}
	return true
}
