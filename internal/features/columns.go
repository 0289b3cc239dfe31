package features

import (
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/table"
)

// ColumnFinder resolves the column names in options against a table.
type ColumnFinder struct {
	// Names lists the table's columns.
	Names []string
	index table.Index
}

// NewColumnFinder indexes the columns of t.
func NewColumnFinder(t *table.Table) ColumnFinder {
	names := t.Names()
	return ColumnFinder{names, table.NewIndex(names)}
}

// Find returns the distinct indexes of the columns that an option names. A name is split at commas
// unless the table has a column of exactly that name.
func (f ColumnFinder) Find(option string, names []string) ([]int, error) {
	if i := f.index.Find(strings.Join(names, ",")); i >= 0 && len(names) > 1 {
		return []int{i}, nil
	}
	var indexes []int
	seen := map[int]bool{}
	for _, name := range names {
		parts := []string{name}
		if f.index.Find(name) < 0 {
			parts = strings.Split(name, ",")
		}
		for _, part := range parts {
			matches := f.findMatches(option, part)
			if len(matches) == 0 {
				return nil, fault.New(fault.Unprocessable, "the option %s names %.80q, but the table has no such column%s", option, part, fault.Suggest(part, f.Names))
			}
			for _, i := range matches {
				if !seen[i] {
					seen[i] = true
					indexes = append(indexes, i)
				}
			}
		}
	}
	return indexes, nil
}

// findMatches returns the column with this name or else, for the option ignore, the columns name.key of a
// flattened JSON object.
func (f ColumnFinder) findMatches(option, name string) (indexes []int) {
	if i := f.index.Find(name); i >= 0 {
		return []int{i}
	}
	for i, column := range f.Names {
		if option == "ignore" && strings.HasPrefix(column, name+".") {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// ConvertTable returns t with exactly these fields, in order. It does not copy a table that already matches.
func ConvertTable(t *table.Table, fields []table.Field) (*table.Table, error) {
	matches := func(c *table.Column, f table.Field) bool { return c.Name == f.Name && c.Type == f.Type }
	if slices.EqualFunc(t.Columns, fields, matches) {
		return t, nil
	}
	return t.ConvertTo(fields)
}
