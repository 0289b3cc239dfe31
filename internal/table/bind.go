package table

import (
	"context"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/parallel"
)

// BindFields appends to positions the index in names of each field. It fails if a field has no column.
func BindFields(names []string, fields []Field, positions []int) ([]int, error) {
	const maxLinearSearch = 64 // Up to this many names, a linear search is faster than building an Index.
	var index *Index
	positions = slices.Grow(positions, len(fields))
	for i, f := range fields {
		j := i
		if i >= len(names) || names[i] != f.Name {
			j = slices.Index(names[:min(len(names), maxLinearSearch)], f.Name)
		}
		if j < 0 {
			if index == nil {
				index = new(NewIndex(names))
			}
			j = index.Find(f.Name)
		}
		if j < 0 || names[j] != f.Name && matchesOtherField(fields, f.Name, names[j]) {
			return nil, fault.New(fault.Unprocessable, "column %q is absent, and the model needs it%s", fault.Truncate(f.Name), suggestUnusedColumn(f.Name, names, fields))
		}
		positions = append(positions, j)
	}
	return positions, nil
}

// matchesOtherField reports whether column, which matched name only case-insensitively, also matches another
// field.
func matchesOtherField(fields []Field, name, column string) bool {
	return slices.ContainsFunc(fields, func(f Field) bool {
		return len(f.Name) == len(column) && f.Name != name && strings.EqualFold(f.Name, column) && NormalizeName(name) != NormalizeName(column)
	})
}

func suggestUnusedColumn(name string, names []string, fields []Field) string {
	const limit = 1000
	requested := map[string]bool{"": true}
	for _, f := range fields {
		requested[f.Name] = true
	}
	unused := slices.DeleteFunc(slices.Clone(names[:min(len(names), limit)]), func(n string) bool { return requested[n] })
	return fault.Suggest(name, unused)
}

// BuildAs parses the columns named by fields into t, which then shares the builder's memory.
func (b *Builder) BuildAs(ctx context.Context, o *Options, fields []Field, t *Table) error {
	if err := b.checkRowErrors(); err != nil {
		return err
	}
	var buffer [32]int
	names := b.ResolveNames()
	indexes, err := BindFields(names, fields, buffer[:0])
	if err != nil {
		return err
	}
	t.Reset(b.Rows, len(fields))
	t.positions = b.Positions
	if err := b.copyKeptColumns(t, o, names, func(j int) *RawColumn { return &b.Columns[j] }); err != nil {
		return err
	}
	for i, j := range indexes {
		if other, isDuplicate := b.duplicates[j]; isDuplicate {
			return b.newDuplicateNameError(j, other)
		}
		b.Columns[j].parseStrings()
		// A column that also had decimal commas in training is no evidence about the others.
		if fields[i].Type == Number && b.Columns[j].hasDecimalComma() && fields[i].ParseFormat().Decimal == "" {
			b.hasDecimalCommas = true
		}
	}
	if err := b.rejectNonDataRows(fields, indexes); err != nil {
		return err
	}
	if err := b.convertColumns(ctx, o, fields, indexes, t); err != nil {
		return err
	}
	t.Warnings = b.Warnings()
	return b.removeRejectedRows(t)
}

// convertColumns parses the column at indexes[i] as fields[i], in parallel if the table is large.
func (b *Builder) convertColumns(ctx context.Context, o *Options, fields []Field, indexes []int, t *Table) error {
	const minParallelRows = 4096 // Below this, a column takes about as long as scheduling it.
	if b.Rows >= minParallelRows && !hasDuplicates(indexes) {
		return b.convertInParallel(ctx, *o, fields, slices.Clone(indexes), t)
	}
	for i, j := range indexes {
		if usePlainNumbers(t.Columns[i], &b.Columns[j], o, &fields[i]) {
			continue
		}
		if err := b.mergeResult(fields[i].Name, b.parseColumn(t.Columns[i], &b.Columns[j], o, &fields[i])); err != nil {
			return err
		}
		if b.Rows > 1 && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// convertInParallel requires distinct indexes, because parsing modifies the raw column.
func (b *Builder) convertInParallel(ctx context.Context, o Options, fields []Field, indexes []int, t *Table) error {
	results := make([]parseResult, len(fields))
	err := parallel.For(ctx, len(fields), func(i int) {
		results[i] = b.parseColumn(t.Columns[i], &b.Columns[indexes[i]], &o, &fields[i])
	})
	for i := 0; i < len(results) && err == nil; i++ {
		err = b.mergeResult(fields[i].Name, results[i])
	}
	return err
}

// parseResult is the outcome of parsing one column as a trained field.
type parseResult struct {
	warnings  []string
	rowErrors []RowError
	err       error
}

func (b *Builder) mergeResult(name string, result parseResult) error {
	b.columnWarnings.addAll(name, result.warnings)
	b.rowErrors = append(b.rowErrors, result.rowErrors...)
	return result.err
}

// ConvertColumn parses source as the trained field f, and stores the result in c.
func (b *Builder) ConvertColumn(c *Column, source *RawColumn, o *Options, f *Field) error {
	source.parseStrings()
	return b.mergeResult(f.Name, b.parseColumn(c, source, o, f))
}

// parseColumn does not modify b, so it can run concurrently for different columns.
func (b *Builder) parseColumn(c *Column, source *RawColumn, o *Options, f *Field) parseResult {
	if usePlainNumbers(c, source, o, f) {
		return parseResult{}
	}
	r := columnParser{RawColumn: source, builder: b, name: f.Name, options: o, trained: f, format: f.ParseFormat()}
	r.missing = slices.Concat(r.format.Missing, o.Missing)
	r.keepsCase = r.format.KeepCase
	err := r.parseAsTrained(c)
	return parseResult{r.warnings, r.rowErrors, err}
}

// usePlainNumbers is the fast path for numbers that need no conversion. It reports whether it applied.
func usePlainNumbers(c *Column, source *RawColumn, o *Options, f *Field) bool {
	isPlain := f.Notation == nil || len(f.Notation.Missing) == 0 && f.Notation.Unit != "%"
	if f.Type != Number || !isPlain || len(o.Missing) > 0 || source.hasKind(needsConversion) {
		return false
	}
	c.Field, c.Numbers = *f, source.Values
	return true
}

// hasDecimalComma reports whether a numeric cell has a comma that cannot be a thousands separator.
func (c *RawColumn) hasDecimalComma() bool {
	if !c.HasStrings && c.HasLiterals || !c.hasKind(func(k CellKind) bool { return k&commaFlag != 0 }) {
		return false
	}
	for row, k := range c.Kinds {
		if k&commaFlag != 0 && getDecimalStyle(k, c.Values[row]) == decimalComma {
			return true
		}
	}
	return false
}

// needsConversion is false for an empty cell, and for a number that has one value under either decimal separator.
func needsConversion(k CellKind) bool { return k > EmptyCell || hasThreeDecimals(k) }

func hasDuplicates(indexes []int) bool {
	sorted := slices.Clone(indexes)
	slices.Sort(sorted)
	return len(slices.Compact(sorted)) < len(indexes)
}
